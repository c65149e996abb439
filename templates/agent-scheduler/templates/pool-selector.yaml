{{- $pool := .Values.nodePool }}
{{- if and $pool.label (ne .Values.squatters.enforce "none") }}
{{- $label := toJson $pool.label -}}
# The agent scheduler exits if it sees a pod on a node that --node-selector hides. So each pod must select the pool instead.
{{ include "volchart.validatingPolicy" (dict "root" . "values" .Values "component" "pool"
  "name" (printf "%s-pool-selector" .Release.Name) "action" (title .Values.squatters.enforce)) }}
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    {{- include "volchart.userNamespaces" . | nindent 4 }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
  matchConditions:
    - name: its-pods
      expression: object.spec.schedulerName == {{ toJson .Values.schedulerName }} && !has(object.spec.nodeName)
  variables:
    - name: terms
      expression: >-
        object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.orValue([])
  validations:
    - expression: >-
        object.spec.?nodeSelector[?{{ $label }}].orValue("") in {{ toJson $pool.values }}
        || size(variables.terms) > 0 && variables.terms.all(term, term.?matchExpressions.orValue([]).exists(rule,
        rule.key == {{ $label }} && rule.operator == "In" && rule.values.all(value, value in {{ toJson $pool.values }})))
      reason: Forbidden
      message: >-
        the scheduler {{ .Values.schedulerName }} may use only its node pool; give the pod
        `nodeSelector: { {{- $pool.label }}: {{ first $pool.values | quote }}}`
{{- end }}

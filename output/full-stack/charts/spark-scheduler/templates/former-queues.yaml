{{- if ne .Values.ownership.enforce "none" }}
{{- $name := printf "%s-former-queues" .Release.Name }}
{{- $this := dict "root" . "values" .Values "component" "ownership" "name" $name "action" "Deny" }}
{{- $declared := list }}
{{- range .Values.queues }}{{ $declared = append $declared .name }}{{ end -}}
# A Queue that leaves a chart stays in the cluster. This policy reads who was shut out from the Queue itself.
{{ include "volchart.validatingPolicy" (merge (dict "binding" (include "volchart.disownedQueues" .)) $this) }}
  paramKind: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue}
  {{- include "volchart.submissions" . | nindent 2 }}
  variables:
    {{- include "volchart.enteringVariables" . | nindent 4 }}
    - name: isConcerned
      expression: variables.queue == params.metadata.name && variables.enters
    - name: allowed
      expression: string(params.metadata.?annotations[?"volchart.io/namespaces"].orValue(""))
  validations:
    - expression: >-
        !variables.isConcerned || !params.metadata.?annotations[?"volchart.io/state"].orValue("").endsWith("closed")
        || {{ include "volchart.continuesWork" . }}
      reason: Forbidden
      messageExpression: >-
        "the queue " + variables.queue + " is closed, and takes no new work; choose another queue"
    - expression: >-
        !variables.isConcerned || variables.allowed == "" || request.namespace in variables.allowed.split(",")
      reason: Forbidden
      messageExpression: >-
        "the queue " + variables.queue + " takes no work from the namespace " + request.namespace
        + "; choose another queue"
---
# Helm, Argo CD and Flux leave such a Queue with this scheduler's labels.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}-kept
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector:
      matchExpressions:
        - {key: volchart.io/restricted, operator: Exists}
        - {key: volchart.io/scheduler, operator: In, values: [{{ toJson .Values.schedulerName }}]}
        {{- with $declared }}
        - {key: volchart.io/restricted, operator: NotIn, values: {{ toJson . }}}
        {{- end }}
  {{- if gt (len $declared) 100 }}
  # The API server runs the selector ahead of any filter. One this long is kept from pods, which need a PodGroup to start.
  matchResources:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      {{ include "volchart.rule" (list "batch.volcano.sh" "jobs" "CREATE") }}
      {{ include "volchart.rule" (list "scheduling.volcano.sh" "podgroups" "CREATE") }}
  {{- end }}
{{- end }}

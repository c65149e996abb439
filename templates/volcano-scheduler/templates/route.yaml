{{- if and .Values.route.namespaces (eq .Values.route.via "policy") }}
{{- $this := dict "root" . "values" .Values "component" "route" "name" (printf "%s-route" .Release.Name) -}}
{{ include "volchart.mutatingPolicy" $this }}
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    {{- include "volchart.onlyNamespaces" .Values.route.namespaces | nindent 4 }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
  matchConditions:
    - name: volcano-pods
      expression: >-
        object.spec.schedulerName == "volcano"
        || has(object.metadata.annotations) && "scheduling.k8s.io/group-name" in object.metadata.annotations
        && object.spec.schedulerName in ["default-scheduler", {{ toJson .Values.schedulerName }}]
  variables:
    {{- include "volchart.handOverVariables" . | nindent 4 }}
  mutations:
    {{- if not .Values.nodePool.dedicated }}
    {{- include "volchart.dropToleration" `object.spec.schedulerName == "volcano"` | nindent 4 }}
    {{- end }}
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          [JSONPatch{op: "add", path: "/spec/schedulerName", value: {{ toJson .Values.schedulerName }}}]
    {{- if or .Values.nodePool.dedicated .Values.nodePool.taints }}
    {{- include "volchart.poolMutations" . | nindent 4 }}
    {{- end }}
{{- end }}

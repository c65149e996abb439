{{- if and .Values.route.namespaces (eq .Values.route.via "policy") }}
{{- $this := dict "root" . "values" .Values "component" "route" }}
{{- $stable := .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}
{{- $apiVersion := printf "admissionregistration.k8s.io/%s" (ternary "v1" "v1beta1" $stable) -}}
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-route
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
spec:
  failurePolicy: Ignore
  # An operator's webhook may name volcano after this has run. It then runs again, but only if it ran before.
  reinvocationPolicy: IfNeeded
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ toJson .Values.route.namespaces }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
  matchConditions:
    - name: volcano-pods
      expression: >-
        object.spec.schedulerName == "volcano"
        || has(object.metadata.annotations) && "scheduling.k8s.io/group-name" in object.metadata.annotations
        && object.spec.schedulerName in ["default-scheduler", {{ toJson .Values.schedulerName }}]
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          [JSONPatch{op: "add", path: "/spec/schedulerName", value: {{ toJson .Values.schedulerName }}}]
---
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-route
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
spec:
  policyName: {{ .Release.Name }}-route
{{- end }}

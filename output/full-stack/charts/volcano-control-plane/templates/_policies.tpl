{{/* The requests that a policy sees. Takes a list: the API group, the resource and the operations. */}}
{{- define "volchart.requests" -}}
matchPolicy: Equivalent
objectSelector: {}
resourceRules:
  - {apiGroups: [{{ index . 0 | quote }}], apiVersions: ["*"], resources: [{{ index . 1 }}], operations: [{{ index . 2 }}], scope: "*"}
{{- end }}

{{/* Check only changes to the spec, so that an older invalid object can still lose a finalizer or get a label. */}}
{{- define "volchart.specChanges" -}}
matchConditions:
  - name: new-spec
    expression: oldObject == null || object.?spec != oldObject.?spec
{{- end }}

{{/* Every namespace but those of a list, and kube-system. */}}
{{- define "volchart.otherNamespaces" -}}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ prepend . "kube-system" | uniq | toJson }}
{{- end }}

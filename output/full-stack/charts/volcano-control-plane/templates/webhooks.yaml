{{- $values := .Values.admission }}
{{- if $values.enabled }}
{{- $name := include "volchart.admissionName" . }}
{{- $this := dict "root" . "values" $values "component" "admission" "name" $name -}}
# Admission writes each configuration's caBundle when it starts, so the chart leaves that field out.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-webhooks
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames:
      {{- range $values.webhooks }}
      - {{ include "volchart.webhookConfiguration" . }}
      {{- end }}
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-webhooks
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}-webhooks
{{ include "volchart.subjects" $this }}
{{- range $values.webhooks }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ hasSuffix "/mutate" .path | ternary "Mutating" "Validating" }}WebhookConfiguration
metadata:
  name: {{ include "volchart.webhookConfiguration" . }}
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
  annotations:
    # Without this, AKS adds to each namespaceSelector, and a server-side upgrade then conflicts with its change.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: {{ .name | quote }}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    failurePolicy: {{ .failurePolicy }}
    {{- if eq .path "/pods/mutate" }}
    # An operator's own webhook may run later and set the scheduler name again.
    reinvocationPolicy: IfNeeded
    {{- end }}
    clientConfig:
      service:
        name: {{ $name }}-service
        namespace: {{ $.Release.Namespace | quote }}
        path: {{ .path | quote }}
        port: {{ int $values.servicePort }}
    rules:
      - {{ toJson (merge (dict "scope" "*") .rule) }}
    {{- with .condition }}
    matchConditions:
      - name: volcano-pods
        expression: {{ toJson . }}
    {{- end }}
    namespaceSelector:
      {{- with $values.namespaceSelector.matchLabels }}
      matchLabels:
        {{- include "volchart.data" . | nindent 8 }}
      {{- end }}
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ list $.Release.Namespace "kube-system" | uniq | toJson }}
        {{- with .namespaces }}
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ toJson . }}
        {{- end }}
        {{- with $values.namespaceSelector.matchExpressions }}{{ include "volchart.items" . | nindent 8 }}{{ end }}
{{- end }}
{{- end }}

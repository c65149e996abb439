{{- with $monitoring := .Values.monitoring }}
{{- $release := printf "%s/%s" $.Release.Namespace $.Release.Name }}
{{- if and .ruleGroups (ne .madeFor $release) }}
  {{- fail (printf "monitoring.ruleGroups watch the release %s, not %s; install it as that, or change the profile" .madeFor $release) }}
{{- end }}
{{- $this := dict "root" $ "values" ($.Values.controller | default $.Values) "component" "monitoring" }}
{{- with .ruleGroups }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $.Release.Name | quote }}
  {{- include "volchart.place" (set $this "labels" $monitoring.ruleLabels) | nindent 2 }}
spec:
  groups:
    {{- include "volchart.data" . | nindent 4 }}
{{- end }}
{{- with .dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-dashboard
  namespace: {{ $monitoring.dashboardNamespace | default $.Release.Namespace | quote }}
  labels:
    {{- include "volchart.labels" (set $this "labels" $monitoring.dashboardLabels) | nindent 4 }}
  {{- with $monitoring.dashboardAnnotations }}
  annotations:
    {{- include "volchart.data" . | nindent 4 }}
  {{- end }}
data:
  {{ $.Release.Name }}.json: |
    {{- toPrettyJson . | nindent 4 }}
{{- end }}
{{- end }}

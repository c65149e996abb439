{{- $values := .Values.controller }}
{{- if and $values.enabled $values.shardingConfig }}
{{- $prefix := trimSuffix "-controllers" ($values.fullnameOverride | default "volcano-controllers") -}}
# The sharding controller reads changes to this without a restart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $prefix }}-sharding-configmap
  {{- include "volchart.place" (dict "root" . "values" $values "component" "controller") | nindent 2 }}
data:
  sharding.yaml: |
    {{- include "volchart.data" $values.shardingConfig | nindent 4 }}
{{- end }}

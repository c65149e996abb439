{{- define "volchart.admissionName" -}}
{{- .Values.admission.fullnameOverride | default "volcano-admission" -}}
{{- end }}

{{/* Admission finds a webhook's configuration by this name, and no flag can change that. Takes the webhook. */}}
{{- define "volchart.webhookConfiguration" -}}
{{- printf "volcano-admission-service%s" (replace "/" "-" .path) | toJson -}}
{{- end }}

{{- define "volchart.admissionName" -}}
{{- .Values.admission.fullnameOverride | default "volcano-admission" -}}
{{- end }}

{{/* Admission looks a webhook's configuration up by this name, and no flag changes it. Takes the webhook. */}}
{{- define "volchart.webhookConfiguration" -}}
{{- printf "volcano-admission-service%s" (replace "/" "-" .path) | toJson -}}
{{- end }}

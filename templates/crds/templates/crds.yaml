{{- $this := dict "root" . "values" .Values "component" "crds" }}
{{- range $name, $enabled := .Values.crds }}
{{- if $enabled }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ $name | quote }}
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
  annotations:
    {{- include "volchart.keep" . | nindent 4 }}
    {{- /* Argo CD does not notice a CRD becoming ready, and would wait for its next poll. */}}
    argocd.argoproj.io/ignore-healthcheck: "true"
    volchart.io/schema: {{ $.Values.schemas }}
spec:
  {{- $spec := $.Files.Get (printf "specs/%s.yaml" $name) }}
  {{- required (printf "crds.%s: this chart has no such CRD" $name) $spec | trimSuffix "\n" | nindent 2 }}
{{- end }}
{{- end }}

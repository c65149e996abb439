{{- range .Values.queues }}
{{- if eq .name "root" }}{{ fail "queues: root belongs to Volcano; declare a parent queue instead" }}{{ end }}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: {{ .name | quote }}
  labels:
    {{- /* Leave out the version labels, so that an upgrade need not send every Queue through admission. */}}
    {{- $labels := include "volchart.labels" (dict "root" $ "values" $.Values "component" "queue" "labels" .labels) }}
    {{- omit (fromYaml $labels) "app.kubernetes.io/version" "helm.sh/chart" | toYaml | nindent 4 }}
    {{- include "volchart.ownerLabels" $ | nindent 4 }}
    {{- with .team }}
    volchart.io/team: {{ quote . }}
    {{- end }}
    {{- if or (hasSuffix "closed" .state) (and .namespaces (eq $.Values.ownership.enforce "deny")) }}
    volchart.io/restricted: {{ .name | quote }}
    {{- end }}
  annotations:
    {{- include "volchart.keep" . | nindent 4 }}
    argocd.argoproj.io/sync-wave: {{ int .depth | quote }}
    {{- with .namespaces }}
    volchart.io/namespaces: {{ join "," . | quote }}
    {{- end }}
    {{- with .state }}
    volchart.io/state: {{ quote . }}
    {{- end }}
    {{- range $key, $value := .annotations }}
    {{ toJson $key }}: {{ toJson $value }}
    {{- end }}
spec:
  {{- include "volchart.data" .spec | nindent 2 }}
{{- end }}

{{/*
Set a lease name. With the default, this scheduler would compete for the lease of the cluster's own kube-scheduler.
*/}}
{{- define "volchart.schedulerConfig" -}}
{{- $pluginConfig := .Values.pluginConfig }}
{{- with .Values.nodePool }}
  {{- if .label }}
    {{- $term := dict "matchExpressions" (list (dict "key" .label "operator" "In" "values" .values)) }}
    {{- $affinity := dict "requiredDuringSchedulingIgnoredDuringExecution" (dict "nodeSelectorTerms" (list $term)) }}
    {{- $pluginConfig = append $pluginConfig (dict "name" "NodeAffinity" "args" (dict "addedAffinity" $affinity)) }}
  {{- end }}
{{- end -}}
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: {{ .Values.leaderElection }}
  resourceName: {{ .Values.fullnameOverride | default .Release.Name | quote }}
  resourceNamespace: {{ .Release.Namespace | quote }}
profiles:
  - schedulerName: {{ .Values.schedulerName | quote }}
    {{- with .Values.plugins }}
    plugins:
      {{- include "volchart.data" . | nindent 6 }}
    {{- end }}
    {{- with $pluginConfig }}
    pluginConfig:
      {{- include "volchart.data" . | nindent 6 }}
    {{- end }}
{{- end }}

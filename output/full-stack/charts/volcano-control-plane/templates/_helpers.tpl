{{/*
Like toYaml, for values that may contain free text. If a string needs an escape, this writes JSON instead,
because Helm trims line ends and removes the words "<no value>" from its output.
*/}}
{{- define "volchart.data" -}}
{{- $json := toJson . -}}
{{- if contains "\\" $json }}{{ $json }}{{ else }}{{ toYaml . }}{{ end -}}
{{- end }}

{{/*
The labels of an object. Takes a dict with "root" (the chart's context), "values", "component"
and, optionally, more "labels".
*/}}
{{- define "volchart.labels" -}}
{{- $root := .root -}}
{{- /* With a shared chart, use the release's name, as a chart made for this release would. */ -}}
{{- $shared := eq (index $root.Chart.Annotations "volchart.io/shared") "true" -}}
{{- $labels := dict
  "app.kubernetes.io/name" (ternary $root.Release.Name $root.Chart.Name $shared)
  "app.kubernetes.io/instance" $root.Release.Name
  "app.kubernetes.io/component" .component
  "app.kubernetes.io/version" (include "volchart.labelValue" $root.Chart.AppVersion)
  "app.kubernetes.io/managed-by" $root.Release.Service
  "helm.sh/chart" (include "volchart.labelValue" (printf "%s-%s" $root.Chart.Name $root.Chart.Version))
  "volchart.io/profile" $root.Values.profile
-}}
{{- with index $root.Chart.Annotations "volchart.io/volcano-like" }}
{{- $_ := set $labels "volchart.io/volcano-like" . }}
{{- end }}
{{- toYaml (merge $labels (.labels | default dict) .values.commonLabels) -}}
{{- end }}

{{- define "volchart.labelValue" -}}
{{- . | replace "+" "_" | trunc 63 | trimAll "-_." -}}
{{- end }}

{{/* Annotations that stop Helm, Flux and Argo CD from deleting an object with its release. */}}
{{- define "volchart.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}

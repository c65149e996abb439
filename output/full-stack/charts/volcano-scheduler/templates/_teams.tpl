{{/* The selector of all the teams' namespaces. */}}
{{- define "volchart.teamNamespaces" -}}
{{- $namespaces := dict }}
{{- range .Values.teams }}{{ range .namespaces }}{{ $_ := set $namespaces . "" }}{{ end }}{{ end }}
{{- include "volchart.onlyNamespaces" (keys (omit $namespaces "kube-system") | sortAlpha) }}
{{- end }}

{{/* A list of groups as a binding's subjects. */}}
{{- define "volchart.groupSubjects" -}}
{{- $subjects := list }}
{{- range . }}{{ $subjects = append $subjects (dict "apiGroup" "rbac.authorization.k8s.io" "kind" "Group" "name" .) }}{{ end }}
{{- include "volchart.items" $subjects }}
{{- end }}

{{/* CEL variables for the team of the request's namespace. */}}
{{- define "volchart.teamVariables" -}}
{{- $teams := dict }}
{{- $defaults := dict }}
{{- $capturing := dict }}
{{- range $team := .Values.teams }}
  {{- range .namespaces }}{{ $_ := set $teams . $team.name }}{{ end }}
  {{- $_ := set $defaults .name (concat .queues .sharedQueues | first | required "teams: each needs a queue") }}
  {{- if eq .capture "all" }}{{ $_ := set $capturing .name "" }}{{ end }}
{{- end -}}
{{ include "volchart.table" (dict "name" "teams" "table" $teams) }}
{{ include "volchart.table" (dict "name" "defaults" "table" $defaults) }}
{{ include "volchart.table" (dict "name" "capturing" "table" $capturing) }}
- name: team
  expression: {{ include "volchart.entry" (list "teams" "request.namespace") }}
- name: defaultQueue
  expression: {{ include "volchart.entry" (list "defaults" "variables.team") }}
- name: capturesAll
  expression: request.kind.kind != "DaemonSet" && variables.capturing.exists(part, variables.team in part)
# The scheduler names that are known to belong to Volcano schedulers.
- name: volcanoNames
  expression: {{ concat (include "volchart.names" . | fromJsonArray) .Values.ownership.primaryNames (list "volcano") | uniq | toJson | squote }}
{{- end }}

{{/*
CEL for whether a controller created the object from a template. A team's policies act on the template instead. That way,
new pods of a workload that is older than the team keep its queue and scheduler, and rejoin its PodGroup.
*/}}
{{- define "volchart.isCopy" -}}
object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
&& (owner.apiVersion.split("/")[0] + "/" + owner.kind) in {
"Pod": ["apps/ReplicaSet", "apps/StatefulSet", "apps/DaemonSet", "batch/Job", "v1/ReplicationController",
"batch.volcano.sh/Job", "v1/Node"],
"PodGroup": ["apps/ReplicaSet", "apps/StatefulSet", "apps/DaemonSet", "batch/Job", "v1/ReplicationController",
"batch.volcano.sh/Job", "v1/Pod"],
"ReplicaSet": ["apps/Deployment"],
"Job": ["batch/CronJob", "batch.volcano.sh/CronJob"]
}[?request.kind.kind].orValue([]))
{{- end }}

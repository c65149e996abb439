{{- $everyGroup := dict }}
{{- range $team := .Values.teams }}
{{- $name := printf "%s-team-%s" $.Release.Name .name }}
{{- /* Leave out the version labels, so that an upgrade need not rewrite every team's objects. */}}
{{- $all := include "volchart.labels" (dict "root" $ "values" $.Values "component" "team" "labels" (dict "volchart.io/team" .name)) }}
{{- $labels := omit (fromYaml $all) "app.kubernetes.io/version" "helm.sh/chart" | toYaml }}
{{- $facts := dict "scheduler" $.Values.schedulerName "placed" (not (empty (include "volchart.mutatingVersion" $))) }}
---
# volchart reads the team's settings back from this ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- $labels | nindent 4 }}
  annotations:
    volchart.io/team-spec: {{ merge $facts (pick . "namespaces" "queues" "sharedQueues" "capture" "groups") | toJson | toJson }}
{{- if .groups }}
{{- range .groups }}{{ $_ := set $everyGroup . "" }}{{ end }}
{{- $subjects := include "volchart.groupSubjects" .groups }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- $labels | nindent 4 }}
rules:
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    resourceNames: {{ concat .queues .sharedQueues .parentQueues | toJson }}
    verbs: [get, list, watch]
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ $name }}], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  {{- $subjects | nindent 2 }}
{{- range .namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
  labels:
    {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $.Release.Name }}-teams}
subjects:
  {{- $subjects | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
{{- if $everyGroup }}
{{- $labels := include "volchart.labels" (dict "root" . "values" .Values "component" "team") }}
{{- $scheduler := .Values.fullnameOverride | default .Release.Name }}
{{- $read := "get, list, watch" }}
{{- $write := "get, list, watch, create, update, patch, delete, deletecollection" }}
---
# What a team's groups may do in its namespaces. They may not create Commands, because a Command can close any Queue.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-teams
  labels:
    {{- $labels | nindent 4 }}
rules:
  - {apiGroups: [batch.volcano.sh], resources: [jobs, cronjobs], verbs: [{{ $write }}]}
  - {apiGroups: [flow.volcano.sh], resources: [jobflows, jobtemplates], verbs: [{{ $write }}]}
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [{{ $write }}]}
  - {apiGroups: [""], resources: [pods], verbs: [{{ $write }}]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [{{ $write }}]}
  - {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [{{ $write }}]}
  - {apiGroups: [apps], resources: [deployments/scale, statefulsets/scale], verbs: [get, update, patch]}
  - {apiGroups: [apps], resources: [replicasets, daemonsets], verbs: [{{ $read }}]}
  - apiGroups: [""]
    resources: [namespaces, events, pods/log, replicationcontrollers, resourcequotas, persistentvolumeclaims]
    verbs: [{{ $read }}]
---
# Lets the groups see why their work waits, by reading the nodes and this scheduler. It shows no other team's work.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-observers
  labels:
    {{- $labels | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list]}
  - {apiGroups: [apps], resources: [deployments], resourceNames: [{{ quote $scheduler }}], verbs: [get, list]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ $scheduler }}-configmap], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ quote $scheduler }}], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-observers
  labels:
    {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-observers}
subjects:
  {{- include "volchart.groupSubjects" (keys $everyGroup | sortAlpha) | nindent 2 }}
{{- end }}

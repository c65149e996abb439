{{- $values := .Values.controller }}
{{- $this := dict "root" . "values" $values "component" "user-roles" "labels" $values.userRoleLabels -}}
# For people who submit jobs. Nothing in this chart binds these roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vcjob-editor-role
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
rules:
  - apiGroups: [batch.volcano.sh]
    resources: [jobs]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [bus.volcano.sh]
    resources: [commands]
    verbs: [get, list, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vcjob-viewer-role
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
rules:
  - apiGroups: [batch.volcano.sh]
    resources: [jobs]
    verbs: [get, list, watch]

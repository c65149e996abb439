{{- /* Bind Kubernetes' own roles, because it keeps them up to date and a copy would fall behind. */}}
{{- $name := .Values.fullnameOverride | default .Release.Name }}
{{- $this := dict "root" . "values" .Values "component" "scheduler" "name" $name }}
{{- range list "kube-scheduler" "volume-scheduler" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-{{ . }}
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:{{ . }}
{{ include "volchart.subjects" $this }}
---
{{ end -}}
{{- if .Values.authenticationLookup -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-authentication-reader
  namespace: kube-system
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: extension-apiserver-authentication-reader
{{ include "volchart.subjects" $this }}
{{- end }}

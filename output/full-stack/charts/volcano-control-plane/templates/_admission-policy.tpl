{{/* What admission policies share. "root", "values", "component" and the policy's "name" describe one. */}}

{{/* The API version of MutatingAdmissionPolicy, or nothing where the cluster does not serve it. */}}
{{- define "volchart.mutatingVersion" -}}
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}v1
{{- else if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy" }}v1beta1
{{- end }}
{{- end }}

{{/* A validating policy's binding, and the policy as far as its spec. Also reads the binding's "action", and more of its spec from "binding". */}}
{{- define "volchart.validatingPolicy" -}}
{{- include "volchart.policy" (merge (dict "kind" "ValidatingAdmissionPolicy" "version" "v1") .) }}
{{- end }}

{{/* The same for a mutating policy. */}}
{{- define "volchart.mutatingPolicy" -}}
{{- $version := include "volchart.mutatingVersion" .root | default "v1beta1" }}
{{- include "volchart.policy" (merge (dict "kind" "MutatingAdmissionPolicy" "version" $version) .) }}
  # An operator's webhook may name volcano after this has run. It then runs again, but only if it ran before.
  reinvocationPolicy: IfNeeded
{{- end }}

{{- define "volchart.policy" -}}
apiVersion: admissionregistration.k8s.io/{{ .version }}
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  labels:
    {{- include "volchart.labels" . | nindent 4 }}
spec:
  policyName: {{ .name }}
  {{- with .action }}
  validationActions: [{{ . }}]
  {{- end }}
  {{- with .binding }}{{ nindent 2 . }}{{ end }}
---
apiVersion: admissionregistration.k8s.io/{{ .version }}
kind: {{ .kind }}
metadata:
  name: {{ .name }}
  labels:
    {{- include "volchart.labels" . | nindent 4 }}
spec:
  # A fault in the policy must never stop the cluster's other work.
  failurePolicy: Ignore
{{- end }}

{{/* Every namespace but kube-system. */}}
{{- define "volchart.userNamespaces" -}}
namespaceSelector:
  matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
{{- end }}

{{/* Only the namespaces of a list. Pods elsewhere then cost no CEL at all. */}}
{{- define "volchart.onlyNamespaces" -}}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: In
      values: {{ toJson . }}
{{- end }}

{{/*
A "table" of strings as the CEL variable "name", which is a list of maps.
One expression holds 100,000 characters at most, so each map is a variable of its own.
*/}}
{{- define "volchart.table" -}}
{{- $parts := list }}
{{- $part := dict }}
{{- $size := 0 }}
{{- range $key, $value := .table }}
  {{- if or (not $parts) (gt $size 30000) }}
    {{- $part = dict }}
    {{- $parts = append $parts $part }}
    {{- $size = 0 }}
  {{- end }}
  {{- $_ := set $part $key $value }}
  {{- $size = add $size (len $key) (len $value) 6 }}
{{- end }}
{{- $names := list }}
{{- range $index, $each := $parts }}
{{- $names = append $names (printf "variables.%s%d" $.name $index) -}}
- name: {{ $.name }}{{ $index }}
  expression: {{ toJson $each | squote }}
{{ end -}}
- name: {{ .name }}
  expression: {{ printf "[%s]" (join ", " $names) | squote }}
{{- end }}

{{/* CEL for a table's value, or "" if it has none. Takes a list: the table's name, and CEL for the key. */}}
{{- define "volchart.entry" -}}
variables.{{ first . }}.map(part, string(part[?{{ last . }}].orValue(""))).join("")
{{- end }}

{{/* The first ten of a list of names, for a message. */}}
{{- define "volchart.someOf" -}}
{{- if gt (len .) 10 }}{{ join ", " (slice . 0 10) }} and others{{ else }}{{ join ", " . }}{{ end -}}
{{- end }}

{{/*
Shared parts of admission policies. A policy is described by a dict with "root", "values", "component" and "name".
*/}}

{{/* The API version of MutatingAdmissionPolicy, or an empty string if the cluster does not serve it. */}}
{{- define "volchart.mutatingVersion" -}}
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}v1
{{- else if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy" }}v1beta1
{{- end }}
{{- end }}

{{/*
A validating policy's binding, and the start of the policy. The dict also needs "action", and may have "binding": extra YAML
for the binding's spec.
*/}}
{{- define "volchart.validatingPolicy" -}}
{{- include "volchart.policy" (merge (dict "kind" "ValidatingAdmissionPolicy" "version" "v1") .) }}
{{- end }}

{{/* The same for a mutating policy. */}}
{{- define "volchart.mutatingPolicy" -}}
{{- $version := include "volchart.mutatingVersion" .root | default "v1beta1" }}
{{- include "volchart.policy" (merge (dict "kind" "MutatingAdmissionPolicy" "version" $version) .) }}
  # An operator's webhook may set the scheduler name volcano after this policy has run, so it may need to run again.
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
  # An error in the policy must never block the cluster's other work.
  failurePolicy: Ignore
{{- end }}

{{/* Every namespace but kube-system. */}}
{{- define "volchart.userNamespaces" -}}
namespaceSelector:
  matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
{{- end }}

{{/* Selects only the listed namespaces. The API server then evaluates no CEL for pods in other namespaces. */}}
{{- define "volchart.onlyNamespaces" -}}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: In
      values: {{ toJson . }}
{{- end }}

{{/*
Writes the dict of strings "table" as the CEL variable "name", which is a list of maps.
A CEL expression may have at most 100,000 characters, so the dict is split into one variable for each map.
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

{{/*
CEL that looks up a key in a table, and gives "" if it is missing. Takes a list: the table's name, and CEL for the key.
*/}}
{{- define "volchart.entry" -}}
variables.{{ first . }}.map(part, string(part[?{{ last . }}].orValue(""))).join("")
{{- end }}

{{/* The first ten of a list of names, for a message. */}}
{{- define "volchart.someOf" -}}
{{- if gt (len .) 10 }}{{ join ", " (slice . 0 10) }} and others{{ else }}{{ join ", " . }}{{ end -}}
{{- end }}

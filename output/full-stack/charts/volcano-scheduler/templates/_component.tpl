{{/*
The parts that every component shares. Each takes a dict that describes the component:

  root       the chart's context
  values     the component's values
  component  its app.kubernetes.io/component label
  name       the name of its Deployment and ServiceAccount
  app        its default selector is app=<this>
  lease      the name of its lease, if that differs from its own name
  config     its config; the pods restart when this changes
*/}}

{{- define "volchart.selector" -}}
{{- toYaml (.values.selectorLabels | default (dict "app" .app)) -}}
{{- end }}

{{/* The namespace and labels of a namespaced object. */}}
{{- define "volchart.place" -}}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "volchart.labels" . | nindent 2 }}
{{- end }}

{{- define "volchart.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ .name | quote }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{/* The start of a Deployment's spec. The caller adds the containers and volumes. */}}
{{- define "volchart.deploymentSpec" -}}
{{- $values := .values -}}
{{- $unelected := and (hasKey $values "leaderElection") (not $values.leaderElection) -}}
{{- if and $unelected (gt (int $values.replicas) 1) -}}
  {{- fail (printf "%s: replicas above 1 needs leaderElection, or they would all act at once" .name) -}}
{{- end -}}
{{- $selector := include "volchart.selector" . | fromYaml -}}
{{- $identity := dict "app.kubernetes.io/instance" .root.Release.Name "app.kubernetes.io/component" .component -}}
replicas: {{ int $values.replicas }}
{{- if or $unelected $values.hostNetwork }}
# An old and a new pod cannot run side by side.
strategy:
  rollingUpdate:
    maxSurge: 0
    maxUnavailable: 1
{{- end }}
selector:
  matchLabels:
    {{- toYaml $selector | nindent 4 }}
template:
  metadata:
    labels:
      {{- toYaml (mergeOverwrite (deepCopy $values.commonLabels) $values.podLabels $identity $selector) | nindent 6 }}
    annotations:
      {{- $checksum := dict "checksum/config" (toJson .config | sha256sum) }}
      {{- include "volchart.data" (merge $checksum $values.podAnnotations) | nindent 6 }}
  spec:
    serviceAccountName: {{ .name | quote }}
    {{- with $values.priorityClassName }}
    priorityClassName: {{ quote . }}
    {{- end }}
    {{- range $key := list "imagePullSecrets" "securityContext" "nodeSelector" "tolerations" "affinity" }}
    {{- with get $values $key }}
    {{ $key }}:
      {{- include "volchart.data" . | nindent 6 }}
    {{- end }}
    {{- end }}
    {{- if $values.topologySpreadConstraints }}
    topologySpreadConstraints:
      {{- include "volchart.data" $values.topologySpreadConstraints | nindent 6 }}
    {{- else if gt (int $values.replicas) 1 }}
    topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            {{- toYaml $selector | nindent 12 }}
      {{- end }}
    {{- end }}
{{- end }}

{{/* A container's image, resources and security context. Takes the component's values. */}}
{{- define "volchart.container" -}}
image: {{ .image | quote }}
imagePullPolicy: {{ .imagePullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- with .resources }}
resources:
  {{- include "volchart.data" . | nindent 2 }}
{{- end }}
{{- with .containerSecurityContext }}
securityContext:
  {{- include "volchart.data" . | nindent 2 }}
{{- end }}
{{- end }}

{{/* Appends items to a list. Include it after the list's last item, at the same indentation. */}}
{{- define "volchart.items" -}}
{{- range $index, $item := . }}{{ if $index }}{{ "\n" }}{{ end }}- {{ toJson $item }}{{ end -}}
{{- end }}

{{/*
Each Volcano program needs its own lease name and namespace. With the defaults, all of them would share one lease.
*/}}
{{- define "volchart.electionArgs" -}}
- --leader-elect={{ .values.leaderElection }}
- --leader-elect-resource-name={{ .lease | default .name }}
- --leader-elect-resource-namespace={{ .root.Release.Namespace }}
{{- end }}

{{/* Probes of a port named "health". Takes its scheme. A scheduler can wait two minutes for admission at start-up. */}}
{{- define "volchart.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: health, scheme: {{ . }}}
  periodSeconds: 2
  failureThreshold: 150
livenessProbe:
  httpGet: {path: /healthz, port: health, scheme: {{ . }}}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /healthz, port: health, scheme: {{ . }}}
  timeoutSeconds: 5
{{- end }}

{{/* The component's ServiceAccount and RBAC, and the objects that its pod settings need. */}}
{{- define "volchart.support" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name | quote }}
  {{- include "volchart.place" . | nindent 2 }}
{{- if .values.rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .name | quote }}
  labels:
    {{- include "volchart.labels" . | nindent 4 }}
rules:
  {{- include "volchart.items" .values.rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .name }}-role
  labels:
    {{- include "volchart.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .name | quote }}
{{ include "volchart.subjects" . }}
{{- end }}
{{- if .values.leaderElection }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .name }}-lease
  {{- include "volchart.place" . | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ .lease | default .name | quote }}]
    verbs: [get, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .name }}-lease
  {{- include "volchart.place" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ .name }}-lease
{{ include "volchart.subjects" . }}
{{- end }}
{{- if gt (int .values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .name | quote }}
  {{- include "volchart.place" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "volchart.selector" . | nindent 6 }}
{{- end }}
{{- if hasPrefix "system-" .values.priorityClassName }}
---
# GKE allows a system priority class only in a namespace with a quota for it. This quota is too large to limit anything.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: {{ .name | quote }}
  {{- include "volchart.place" . | nindent 2 }}
spec:
  hard:
    pods: 1G
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [{{ .values.priorityClassName | quote }}]
{{- end }}
{{- end }}

{{/* The IP families of a Service's spec. Takes the component's values. */}}
{{- define "volchart.ipFamilies" -}}
{{- with .service.ipFamilyPolicy }}
  ipFamilyPolicy: {{ . }}
{{- end }}
{{- with .service.ipFamilies }}
  ipFamilies: {{ toJson . }}
{{- end }}
{{- end }}

{{/* A Service for the metrics port, and its ServiceMonitor. Also reads "service", "metricsPort" and "https". */}}
{{- define "volchart.metrics" -}}
{{- if .values.metricsEnabled -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ .service | quote }}
  {{- include "volchart.place" . | nindent 2 }}
  {{- if not .https }}
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/path: /metrics
    prometheus.io/port: {{ .metricsPort | quote }}
  {{- end }}
spec:
  {{- include "volchart.ipFamilies" .values }}
  selector:
    {{- include "volchart.selector" . | nindent 4 }}
  ports:
    - name: metrics
      protocol: TCP
      port: {{ .metricsPort }}
      targetPort: {{ .metricsPort }}
{{- if .values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .name | quote }}
  {{- include "volchart.place" (set (omit . "labels") "labels" .values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
      app.kubernetes.io/component: {{ .component }}
  endpoints:
    - port: metrics
      interval: {{ .values.serviceMonitor.interval | quote }}
      {{- if .https }}
      # kube-scheduler signs its own certificate, and asks for a token.
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        insecureSkipVerify: true
      {{- end }}
{{- end }}
{{- end }}
{{- end }}

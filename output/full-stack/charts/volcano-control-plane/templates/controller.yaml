{{- $values := .Values.controller }}
{{- if $values.enabled }}
{{- $name := $values.fullnameOverride | default "volcano-controllers" }}
{{- $this := dict "root" . "values" $values "component" "controller" "name" $name "app" "volcano-controller"
  "lease" "vc-controller-manager" "config" $values.config "service" (printf "%s-service" $name) "metricsPort" 8081 }}
{{- /* The controller finds its ConfigMap as <HELM_RELEASE_NAME>-controller-configmap. */}}
{{- $prefix := trimSuffix "-controllers" $name -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name | quote }}
  {{- include "volchart.place" $this | nindent 2 }}
  {{- if or .Values.admission.policies.mutating $values.shardingConfig }}
  annotations:
    {{- if .Values.admission.policies.mutating }}
    volchart.io/namespace-queues: "true"
    {{- end }}
    {{- with $values.shardingConfig.schedulerConfigs }}
    {{- $shards := list }}{{ range . }}{{ $shards = append $shards .name }}{{ end }}
    volchart.io/shards: {{ join "," $shards | quote }}
    {{- end }}
  {{- end }}
spec:
  {{- include "volchart.deploymentSpec" $this | nindent 2 }}
      containers:
        - name: {{ $name | quote }}
          {{- include "volchart.container" $values | nindent 10 }}
          args:
            {{- range .Values.schedulerNames }}
            - {{ printf "--scheduler-name=%s" . | toJson }}
            {{- end }}
            {{- include "volchart.electionArgs" $this | nindent 12 }}
            - --enable-healthz=true
            - --enable-metrics={{ $values.metricsEnabled }}
            - -v={{ int $values.logLevel }}
            {{- if $values.shardingConfig }}
            - --sharding-configmap={{ $prefix }}-sharding-configmap
            - --sharding-configmap-namespace={{ .Release.Namespace }}
            {{- end }}
            {{- with $values.shardingArgs }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
            {{- with $values.extraArgs }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
          env:
            - name: KUBE_POD_NAMESPACE
              value: {{ .Release.Namespace | quote }}
            - name: HELM_RELEASE_NAME
              value: {{ $prefix | quote }}
            {{- with $values.env }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
          ports:
            - {name: health, containerPort: 11251, protocol: TCP}
            - {name: metrics, containerPort: 8081, protocol: TCP}
          {{- include "volchart.probes" "HTTP" | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- with $values.extraVolumeMounts }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
      volumes:
        - name: tmp
          emptyDir: {}
        {{- with $values.extraVolumes }}{{ include "volchart.items" . | nindent 8 }}{{ end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $prefix }}-controller-configmap
  {{- include "volchart.place" $this | nindent 2 }}
data:
  {{- if $values.config }}
  volcano-controller.conf: |
    {{- include "volchart.data" $values.config | nindent 4 }}
  {{- else }}
  volcano-controller.conf: ""
  {{- end }}
---
{{ include "volchart.support" $this }}
---
{{ include "volchart.metrics" $this }}
{{- end }}

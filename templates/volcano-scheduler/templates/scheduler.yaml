{{- $name := .Values.fullnameOverride | default .Release.Name }}
{{- $private := eq .Values.ownership.view "private" }}
{{- $view := ternary (print (include "volchart.viewConfig" .) (include "volchart.viewKubeconfig" .)) "" $private }}
{{- $this := dict "root" . "values" .Values "component" "scheduler" "name" $name "app" .Release.Name
  "config" (list .Values.config $view) "service" (printf "%s-service" $name) "metricsPort" 8080 }}
{{- if and .Values.nodePool.label (not .Values.nodePool.values) }}
  {{- fail "nodePool.label needs nodePool.values, or the scheduler would use every node" }}
{{- else if and (eq .Values.ownership.dispatch "queue") (not $private) }}
  {{- fail "ownership.dispatch: queue needs ownership.view: private, or several schedulers would bind one pod" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name | quote }}
  {{- include "volchart.place" $this | nindent 2 }}
    {{- include "volchart.ownerLabels" . | nindent 4 }}
    volchart.io/view: {{ .Values.ownership.view }}
  annotations:
    volchart.io/enforce: {{ .Values.ownership.enforce }}
    {{- if eq .Values.ownership.dispatch "queue" }}
    volchart.io/dispatch: queue
    {{- end }}
    {{- with include "volchart.poolAnnotations" .Values.nodePool }}{{ nindent 4 . }}{{ end }}
    {{- with .Values.route.namespaces }}
    volchart.io/routed-namespaces: {{ join "," . | quote }}
    {{- end }}
spec:
  {{- include "volchart.deploymentSpec" $this | nindent 2 }}
      {{- if $private }}
      initContainers:
        {{- include "volchart.viewContainer" . | nindent 8 }}
      {{- end }}
      containers:
        - name: {{ $name | quote }}
          {{- include "volchart.container" .Values | nindent 10 }}
          args:
            {{- range include "volchart.names" . | fromJsonArray }}
            - --scheduler-name={{ . }}
            {{- end }}
            - --scheduler-conf=/volcano.scheduler/volcano-scheduler.conf
            {{- range .Values.nodePool.values }}
            - {{ printf "--node-selector=%s:%s" $.Values.nodePool.label . | toJson }}
            {{- end }}
            {{- with .Values.ignoredProvisioners }}
            - {{ printf "--ignored-provisioners=%s" (join "," .) | toJson }}
            {{- end }}
            {{- if $private }}
            - --kubeconfig=/volcano.scheduler/kubeconfig
            {{- end }}
            {{- include "volchart.electionArgs" $this | nindent 12 }}
            - --enable-healthz=true
            - --enable-metrics={{ .Values.metricsEnabled }}
            - -v={{ int .Values.logLevel }}
            {{- with concat .Values.versionArgs .Values.extraArgs }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
          {{- with .Values.env }}
          env:
            {{- include "volchart.items" . | nindent 12 }}
          {{- end }}
          ports:
            - {name: health, containerPort: 11251, protocol: TCP}
            - {name: metrics, containerPort: 8080, protocol: TCP}
          {{- include "volchart.probes" "HTTP" | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: scheduler-config, mountPath: /volcano.scheduler, readOnly: true}
            {{- with .Values.extraVolumeMounts }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: scheduler-config
          configMap:
            name: {{ $name }}-configmap
        {{- if $private }}
        - name: view
          emptyDir: {}
        - name: view-config
          configMap:
            name: {{ $name }}-view
        {{- end }}
        {{- with .Values.extraVolumes }}{{ include "volchart.items" . | nindent 8 }}{{ end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-configmap
  {{- include "volchart.place" $this | nindent 2 }}
data:
  volcano-scheduler.conf: |
    {{- include "volchart.data" .Values.config | nindent 4 }}
{{- if $private }}
  kubeconfig: |
    {{- include "volchart.viewKubeconfig" . | nindent 4 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-view
  {{- include "volchart.place" $this | nindent 2 }}
data:
  Caddyfile: |
    {{- include "volchart.viewConfig" . | nindent 4 }}
{{- end }}
---
{{ include "volchart.support" $this }}
---
{{ include "volchart.metrics" $this }}

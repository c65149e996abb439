{{- $name := .Values.fullnameOverride | default .Release.Name }}
{{- $this := dict "root" . "values" .Values "component" "agent-scheduler" "name" $name "app" .Release.Name
  "config" .Values.config }}
{{- if and .Values.nodePool.label (not .Values.nodePool.values) }}
  {{- fail "nodePool.label needs nodePool.values, or the scheduler would use every node" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name | quote }}
  {{- include "volchart.place" $this | nindent 2 }}
    volchart.io/scheduler: {{ .Values.schedulerName | quote }}
    volchart.io/secondary: "true"
  {{- $pool := .Values.nodePool }}
  {{- if $pool.label }}
  {{- $entries := list }}{{ range $pool.values }}{{ $entries = append $entries (printf "%s:%s" $pool.label .) }}{{ end }}
  annotations:
    volchart.io/pool: {{ join "," $entries | quote }}
    {{- include "volchart.poolAnnotations" $pool | nindent 4 }}
  {{- end }}
spec:
  {{- include "volchart.deploymentSpec" $this | nindent 2 }}
      containers:
        - name: {{ $name | quote }}
          {{- include "volchart.container" .Values | nindent 10 }}
          args:
            - --scheduler-name={{ .Values.schedulerName }}
            - --scheduler-conf=/volcano.scheduler/agent-scheduler.conf
            - --disable-default-scheduler-config=true
            - --scheduler-worker-count={{ int .Values.workers }}
            {{- include "volchart.electionArgs" $this | nindent 12 }}
            - --enable-healthz=true
            - -v={{ int .Values.logLevel }}
            {{- with concat .Values.shardingArgs .Values.extraArgs }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
          {{- with .Values.env }}
          env:
            {{- include "volchart.items" . | nindent 12 }}
          {{- end }}
          ports:
            - {name: health, containerPort: 11251, protocol: TCP}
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
        {{- with .Values.extraVolumes }}{{ include "volchart.items" . | nindent 8 }}{{ end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-configmap
  {{- include "volchart.place" $this | nindent 2 }}
data:
  agent-scheduler.conf: |
    {{- include "volchart.data" .Values.config | nindent 4 }}
---
{{ include "volchart.support" $this }}

{{- $values := .Values.podGroupController }}
{{- if $values.enabled }}
{{- $app := printf "%s-podgroups" .Release.Name }}
{{- $name := $values.fullnameOverride | default $app }}
{{- $this := dict "root" . "values" $values "component" "podgroup-controller" "name" $name "app" $app
  "service" $name "metricsPort" 8081 -}}
# The cluster's own controller makes PodGroups only for the scheduler names that it was given.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name | quote }}
  {{- include "volchart.place" $this | nindent 2 }}
spec:
  {{- include "volchart.deploymentSpec" $this | nindent 2 }}
      containers:
        - name: podgroup-controller
          {{- include "volchart.container" $values | nindent 10 }}
          args:
            - --controllers=pg-controller
            {{- range prepend (without .Values.aliases "volcano") .Values.schedulerName }}
            - --scheduler-name={{ . }}
            {{- end }}
            {{- include "volchart.electionArgs" $this | nindent 12 }}
            - --enable-healthz=true
            - --enable-metrics={{ $values.metricsEnabled }}
            - -v={{ int $values.logLevel }}
            {{- with $values.extraArgs }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
          {{- with $values.env }}
          env:
            {{- include "volchart.items" . | nindent 12 }}
          {{- end }}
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
{{ include "volchart.support" $this }}
---
{{ include "volchart.metrics" $this }}
{{- end }}

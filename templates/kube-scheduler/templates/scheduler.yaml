{{- $name := .Values.fullnameOverride | default .Release.Name }}
{{- if eq $name "kube-scheduler" }}
  {{- fail "the name kube-scheduler would take over Kubernetes' own scheduler; choose another release name" }}
{{- end }}
{{- $config := include "volchart.schedulerConfig" . }}
{{- $this := dict "root" . "values" .Values "component" "scheduler" "name" $name "app" .Release.Name
  "config" $config "service" (printf "%s-service" $name) "metricsPort" 10259 "https" true -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name | quote }}
  {{- include "volchart.place" $this | nindent 2 }}
    volchart.io/scheduler: {{ .Values.schedulerName | quote }}
    volchart.io/secondary: "true"
  {{- with include "volchart.poolAnnotations" .Values.nodePool }}
  annotations:
    {{- nindent 4 . }}
  {{- end }}
spec:
  {{- include "volchart.deploymentSpec" $this | nindent 2 }}
      containers:
        - name: {{ $name | quote }}
          {{- include "volchart.container" .Values | nindent 10 }}
          command: [kube-scheduler]
          args:
            - --config=/etc/kube-scheduler/config.yaml
            {{- if not .Values.authenticationLookup }}
            - --authentication-skip-lookup=true
            {{- end }}
            - -v={{ int .Values.logLevel }}
            {{- with .Values.extraArgs }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
          {{- with .Values.env }}
          env:
            {{- include "volchart.items" . | nindent 12 }}
          {{- end }}
          ports:
            - {name: health, containerPort: 10259, protocol: TCP}
          {{- include "volchart.probes" "HTTPS" | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: scheduler-config, mountPath: /etc/kube-scheduler, readOnly: true}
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
  config.yaml: |
    {{- $config | nindent 4 }}
---
{{ include "volchart.support" $this }}
---
{{ include "volchart.metrics" $this }}

{{- $values := .Values.admission }}
{{- if $values.enabled }}
{{- $name := include "volchart.admissionName" . }}
{{- $certificate := $values.certificate }}
{{- $generated := eq $certificate.mode "generated" }}
{{- $this := dict "root" . "values" $values "component" "admission" "name" $name "app" "volcano-admission"
  "config" (list $values.config $certificate.revision) }}
{{- $paths := list }}
{{- range $values.webhooks }}{{ $paths = append $paths .path }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name | quote }}
  {{- include "volchart.place" $this | nindent 2 }}
spec:
  {{- include "volchart.deploymentSpec" $this | nindent 2 }}
      {{- if $values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- if $generated }}
      initContainers:
        - name: certificate
          {{- $context := $values.initContainerSecurityContext | default $values.containerSecurityContext }}
          {{- include "volchart.container" (set (omit $values "containerSecurityContext") "containerSecurityContext" $context) | nindent 10 }}
          command: [sh, /scripts/certificate.sh]
          env:
            - name: NAMESPACE
              value: {{ .Release.Namespace | quote }}
            - name: SERVICE
              value: {{ $name }}-service
            - name: SECRET
              value: {{ $certificate.secretName | quote }}
            - name: REVISION
              value: {{ int $certificate.revision | quote }}
            - name: DESTINATION
              value: /etc/volcano/tls
            - name: HOME
              value: /tmp
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: certificate, mountPath: /etc/volcano/tls}
            - {name: certificate-script, mountPath: /scripts, readOnly: true}
      {{- end }}
      containers:
        - name: admission
          {{- include "volchart.container" $values | nindent 10 }}
          args:
            - {{ printf "--enabled-admission=%s" (join "," $paths) | toJson }}
            {{- range .Values.schedulerNames }}
            - {{ printf "--scheduler-name=%s" . | toJson }}
            {{- end }}
            - --admission-conf=/etc/volcano/admission/volcano-admission.conf
            - --ca-cert-file=/etc/volcano/tls/ca.crt
            - --tls-cert-file=/etc/volcano/tls/tls.crt
            - --tls-private-key-file=/etc/volcano/tls/tls.key
            - --webhook-namespace={{ .Release.Namespace }}
            - --webhook-service-name={{ $name }}-service
            - --port={{ int $values.port }}
            {{- with int $values.healthPort }}
            - --enable-healthz=true
            - --healthz-address=:{{ . }}
            {{- end }}
            - -v={{ int $values.logLevel }}
            {{- with $values.extraArgs }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
          {{- with $values.env }}
          env:
            {{- include "volchart.items" . | nindent 12 }}
          {{- end }}
          ports:
            - {name: webhook, containerPort: {{ int $values.port }}, protocol: TCP}
            {{- $probe := "tcpSocket: {port: webhook}" }}
            {{- with int $values.healthPort }}
            {{- $probe = "httpGet: {path: /healthz, port: health, scheme: HTTPS}" }}
            - {name: health, containerPort: {{ . }}, protocol: TCP}
            {{- end }}
          # The health endpoint answers before the webhooks do, so the startup probe checks the webhook port. Later probes
          # avoid that port, because admission logs each bare connection as a TLS error.
          startupProbe:
            tcpSocket: {port: webhook}
            periodSeconds: 2
            failureThreshold: 180
          readinessProbe:
            {{ $probe }}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if $generated }}
          livenessProbe:
            {{ $probe }}
            timeoutSeconds: 5
            failureThreshold: 6
          {{- else }}
          # Admission reads its certificate only once. This hook and probe restart it when the Secret is renewed.
          lifecycle:
            postStart:
              exec:
                command: [sh, -c, "cat /etc/volcano/tls/ca.crt /etc/volcano/tls/tls.crt >/tmp/served.crt"]
          livenessProbe:
            exec:
              command: [sh, -c, "cat /etc/volcano/tls/ca.crt /etc/volcano/tls/tls.crt | cmp - /tmp/served.crt"]
            periodSeconds: 30
            timeoutSeconds: 5
          {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: certificate, mountPath: /etc/volcano/tls, readOnly: true}
            - {name: admission-config, mountPath: /etc/volcano/admission, readOnly: true}
            {{- with $values.extraVolumeMounts }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: admission-config
          configMap:
            name: {{ $name }}-configmap
        {{- if $generated }}
        - name: certificate
          emptyDir: {medium: Memory}
        - name: certificate-script
          configMap:
            name: {{ $name }}-certificate
        {{- else }}
        - name: certificate
          secret:
            secretName: {{ $certificate.secretName | quote }}
        {{- end }}
        {{- with $values.extraVolumes }}{{ include "volchart.items" . | nindent 8 }}{{ end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-configmap
  {{- include "volchart.place" $this | nindent 2 }}
data:
  volcano-admission.conf: |
    {{- include "volchart.data" $values.config | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-service
  {{- include "volchart.place" $this | nindent 2 }}
spec:
  {{- include "volchart.ipFamilies" $values }}
  selector:
    {{- include "volchart.selector" $this | nindent 4 }}
  ports:
    - protocol: TCP
      port: {{ int $values.servicePort }}
      targetPort: {{ int $values.port }}
---
{{ include "volchart.support" $this }}
{{- end }}

{{- $name := .Values.fullnameOverride | default "volcano-agent" }}
{{- $this := dict "root" . "values" .Values "component" "agent" "name" $name }}
{{- $selector := .Values.selectorLabels | default (dict "name" "volcano-agent") }}
{{- $identity := dict "app.kubernetes.io/instance" .Release.Name "app.kubernetes.io/component" "agent" }}
{{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/path" "/metrics" "prometheus.io/port" "3300" -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name | quote }}
  {{- include "volchart.place" $this | nindent 2 }}
spec:
  # The agent listens on the node's network, so an old and a new pod cannot run side by side.
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 10%
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- toYaml (mergeOverwrite (deepCopy .Values.commonLabels) .Values.podLabels $identity $selector) | nindent 8 }}
      annotations:
        {{- include "volchart.data" (mergeOverwrite $scrape .Values.podAnnotations) | nindent 8 }}
    spec:
      serviceAccountName: {{ $name | quote }}
      hostNetwork: true
      dnsPolicy: Default
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- range $key := list "imagePullSecrets" "securityContext" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}:
        {{- include "volchart.data" . | nindent 8 }}
      {{- end }}
      {{- end }}
      initContainers:
        # Prepares the agent's log folder, and turns on the kernel's QoS settings if the kernel has them.
        - name: volcano-agent-init
          {{- $init := pick .Values "image" "imagePullPolicy" "resources" }}
          {{- include "volchart.container" (set $init "containerSecurityContext" .Values.initContainerSecurityContext) | nindent 10 }}
          command: [/bin/sh, -c, /usr/local/bin/install.sh]
          volumeMounts:
            {{- range .Values.hostMounts }}{{ if .atStart }}
            - {name: {{ quote .name }}, mountPath: {{ quote .mountPath }}}
            {{- end }}{{ end }}
      containers:
        - name: volcano-agent
          {{- include "volchart.container" .Values | nindent 10 }}
          command: [/vc-agent]
          args:
            - --v={{ int .Values.logLevel }}
            {{- with concat .Values.args .Values.extraArgs }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
          env:
            - {name: SYS_FS_PATH, value: /host/sys/fs}
            - {name: CNI_CONF_FILE_PATH, value: {{ print "/host" .Values.cniConfigPath | toJson }}}
            - name: KUBE_NODE_NAME
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}
            - name: KUBE_POD_NAME
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}
            - name: KUBE_POD_NAMESPACE
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}
            {{- with .Values.env }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
          ports:
            - {name: metrics, containerPort: 3300, protocol: TCP}
          livenessProbe:
            httpGet: {path: /healthz, port: 3300, scheme: HTTP}
            initialDelaySeconds: 60
            timeoutSeconds: 5
            failureThreshold: 5
          volumeMounts:
            {{- range .Values.hostMounts }}
            - name: {{ quote .name }}
              mountPath: {{ quote .mountPath }}
              {{- if not .writable }}
              readOnly: true
              {{- end }}
              {{- if eq .hostPath "/sys/fs" }}
              # The cgroup and BPF file systems may be mounted after the agent has started.
              mountPropagation: HostToContainer
              {{- end }}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ include "volchart.items" . | nindent 12 }}{{ end }}
      volumes:
        {{- range .Values.hostMounts }}
        - name: {{ quote .name }}
          hostPath: {path: {{ quote .hostPath }}, type: {{ quote .type }}}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ include "volchart.items" . | nindent 8 }}{{ end }}
---
# The agent looks for this name in its own namespace.
apiVersion: v1
kind: ConfigMap
metadata:
  name: volcano-agent-configuration
  {{- include "volchart.place" $this | nindent 2 }}
data:
  colocation-config: |
    {{- toPrettyJson .Values.config | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-config
  {{- include "volchart.place" $this | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [volcano-agent-configuration]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-config
  {{- include "volchart.place" $this | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}-config
{{ include "volchart.subjects" $this }}
---
{{ include "volchart.support" $this }}

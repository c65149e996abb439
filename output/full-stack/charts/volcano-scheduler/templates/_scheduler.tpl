{{/* The labels that tie a Deployment or a Queue to this scheduler. */}}
{{- define "volchart.ownerLabels" -}}
volchart.io/scheduler: {{ .Values.schedulerName | quote }}
{{- if not .Values.primary }}
volchart.io/secondary: "true"
{{- end }}
{{- end }}

{{/* The sidecar of the private view. It starts before the scheduler, which would exit without it. */}}
{{- define "volchart.viewContainer" -}}
- name: view
  restartPolicy: Always
  {{- $settings := pick .Values "imagePullPolicy" "containerSecurityContext" }}
  {{- include "volchart.container" (merge $settings .Values.viewProxy) | nindent 2 }}
  # The image's own binary carries a file capability, and cannot start once all are dropped. A copy can.
  command:
    - sh
    - -c
    - cp /usr/bin/caddy /run/view/caddy && exec /run/view/caddy run --config /etc/view/Caddyfile --adapter caddyfile
  env:
    - {name: XDG_CONFIG_HOME, value: /run/view}
    - {name: XDG_DATA_HOME, value: /run/view}
  startupProbe:
    exec:
      command: [wget, -q, -O, /dev/null, "http://127.0.0.1:18443/version"]
    periodSeconds: 1
    timeoutSeconds: 5
    failureThreshold: 120
  volumeMounts:
    - {name: view, mountPath: /run/view}
    - {name: view-config, mountPath: /etc/view, readOnly: true}
{{- end }}

{{/* Adds a label selector to every list and watch of Queues, and passes all else through. */}}
{{- define "volchart.viewConfig" -}}
{{- $selector := ternary "!volchart.io/secondary" (printf "volchart.io/scheduler=%s" .Values.schedulerName) .Values.primary -}}
{
  admin off
  auto_https off
  persist_config off
  grace_period 1s
}

http://127.0.0.1:18443 {
  # Any other address would hand the scheduler's rights to the pod network.
  bind 127.0.0.1

  @queues {
    method GET
    path /apis/scheduling.volcano.sh/v1beta1/queues
  }
  uri @queues query labelSelector {{ quote $selector }}

  # The brackets suit IPv4 and IPv6 alike, and the trust pool turns TLS on.
  reverse_proxy [{$KUBERNETES_SERVICE_HOST}]:{$KUBERNETES_SERVICE_PORT} {
    # Read for each request, so that a rotated token is picked up.
    header_up Authorization "Bearer {file./var/run/secrets/kubernetes.io/serviceaccount/token}"
    flush_interval -1
    transport http {
      tls_trust_pool file /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    }
  }
}
{{- end }}

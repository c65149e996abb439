{{/* The labels that tie a Deployment or a Queue to this scheduler. */}}
{{- define "volchart.ownerLabels" -}}
volchart.io/scheduler: {{ .Values.schedulerName | quote }}
{{- if not .Values.primary }}
volchart.io/secondary: "true"
{{- end }}
{{- end }}

{{/*
The schedulerName that work for this scheduler should use. The name volcano lets work follow its queue when it moves.
*/}}
{{- define "volchart.writtenName" -}}
{{- ternary "volcano" .Values.schedulerName (eq .Values.ownership.dispatch "queue") -}}
{{- end }}

{{/* The sidecar of the private view. It starts before the scheduler, which would exit without it. */}}
{{- define "volchart.viewContainer" -}}
- name: view
  restartPolicy: Always
  {{- $context := deepCopy (.Values.containerSecurityContext | default dict) }}
  {{- $settings := dict "imagePullPolicy" .Values.imagePullPolicy "containerSecurityContext" $context }}
  {{- $capabilities := $context.capabilities | default dict }}
  {{- $copied := or .Values.viewProxy.runCopy (has "NET_BIND_SERVICE" ($capabilities.drop | default list)) }}
  {{- if not $copied }}
  {{- $_ := set $capabilities "add" (append ($capabilities.add | default list) "NET_BIND_SERVICE" | uniq) }}
  {{- $_ := set $context "capabilities" $capabilities }}
  {{- end }}
  {{- include "volchart.container" (merge $settings .Values.viewProxy) | nindent 2 }}
  # The image's binary has the file capability NET_BIND_SERVICE, and starts only if the container has it too. A copy of the
  # binary needs no capability, but cannot run on a node that mounts volumes with noexec. The data folder is deleted first,
  # because an interrupted start may have left half a certificate.
  command:
    - sh
    - -c
    - >-
      rm -rf /run/view/data &&{{ if $copied }} cp /usr/bin/caddy /run/view/caddy &&{{ end }}
      exec {{ ternary "/run/view" "/usr/bin" $copied }}/caddy run --config /etc/view/Caddyfile --adapter caddyfile
  env:
    - {name: XDG_CONFIG_HOME, value: /run/view/data}
    - {name: XDG_DATA_HOME, value: /run/view/data}
  startupProbe:
    exec:
      # Without -Y off, BusyBox would use http_proxy, whatever no_proxy says.
      command: [wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:18080/"]
    periodSeconds: 1
    timeoutSeconds: 5
    failureThreshold: 120
  volumeMounts:
    - {name: view, mountPath: /run/view}
    - {name: view-config, mountPath: /etc/view, readOnly: true}
{{- end }}

{{/*
The sidecar's config. It adds a label selector to every list and watch of Queues, and passes all other requests through. The
pod's checksum covers this text, so even a changed comment restarts the scheduler.
*/}}
{{- define "volchart.viewConfig" -}}
{{- $selector := ternary "!volchart.io/secondary" (printf "volchart.io/scheduler=%s" .Values.schedulerName) .Values.primary -}}
{
  admin off
  auto_https disable_redirects
  skip_install_trust
  persist_config off
  grace_period 1s
  # Nothing but the scheduler beside it has any business here.
  default_bind 127.0.0.1
  servers {
    protocols h1 h2
  }
}

# Over TLS the scheduler uses HTTP/2 and sends its own token, so the sidecar needs none.
https://127.0.0.1:18443 {
  tls internal

  @queues {
    method GET
    path /apis/scheduling.volcano.sh/v1beta1/queues
  }
  uri @queues query labelSelector {{ quote $selector }}
  {{- if not .Values.primary }}
  {{- range .Values.config.tiers }}{{ range .plugins }}
  {{- if and (eq .name "capacity") .enableHierarchy }}{{ include "volchart.ownRoot" . | nindent 2 }}{{ end }}
  {{- end }}{{ end }}
  {{- end }}

  # The brackets suit IPv4 and IPv6 alike, and the trust pool turns TLS on.
  reverse_proxy [{$KUBERNETES_SERVICE_HOST}]:{$KUBERNETES_SERVICE_PORT} {
    transport http {
      tls_trust_pool file /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    }
  }
}

# The start-up probe goes the scheduler's way. It has no token, so a refusal also shows that the way is open.
http://127.0.0.1:18080 {
  rewrite * /version
  reverse_proxy https://127.0.0.1:18443 {
    header_up Host {upstream_hostport}
    transport http {
      tls_insecure_skip_verify
    }
    @refused status 401 403
    replace_status @refused 200
  }
}
{{- end }}

{{/*
Gives a secondary its own `root` queue for its queue tree. Schedulers that shared the real one would overwrite each other's
changes to it.
*/}}
{{- define "volchart.ownRoot" -}}
{{- $queues := "/apis/scheduling.volcano.sh/v1beta1/queues" }}
{{- $root := dict "apiVersion" "scheduling.volcano.sh/v1beta1" "kind" "Queue" "metadata" (dict "name" "root")
  "spec" (dict "weight" 1 "reclaimable" false) "status" (dict "state" "Open") | toJson -}}
# The queue tree hangs from a root that exists only here. Each list gets it, and writes to it go no further.
@list {
  method GET
  path {{ $queues }}
  not query watch=*
  not header Caddy-Templates-Include *
}
handle @list {
  header Content-Type application/json
  # What is included is read as a template too, and valid JSON never has three quotes in a row.
  templates {
    mime application/json
    between `"""` %%
  }
  respond `""" $list := httpInclude "{{ $queues }}" | mustFromJson %%""" mustFromJson {{ toJson $root }} | append $list.items | set $list "items" | toJson %%`
}
@root {
  method PUT PATCH
  path {{ $queues }}/root {{ $queues }}/root/status
}
handle @root {
  header Content-Type application/json
  respond `{{ $root }}`
}
# Nothing can be added to a streamed list. A client that is refused one asks for a plain list.
@streamed {
  path {{ $queues }}
  query sendInitialEvents=true
}
respond @streamed "the private view does not stream this list" 400
{{- end }}

{{/* Points the scheduler at the sidecar. */}}
{{- define "volchart.viewKubeconfig" -}}
apiVersion: v1
kind: Config
current-context: view
contexts:
  - name: view
    context: {cluster: view, user: pod}
clusters:
  - name: view
    # This hop never leaves the pod. The sidecar makes its own certificate, and checks the API server's.
    cluster: {server: "https://127.0.0.1:18443", insecure-skip-tls-verify: true}
users:
  - name: pod
    user: {tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token}
{{- end }}

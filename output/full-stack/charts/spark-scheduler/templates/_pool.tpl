{{/* Every schedulerName that this scheduler answers to, its own first, as a JSON list. */}}
{{- define "volchart.names" -}}
{{- $names := prepend (.Values.aliases | default list) .Values.schedulerName }}
{{- if eq (get (.Values.ownership | default dict) "dispatch") "queue" }}{{ $names = append $names "volcano" }}{{ end }}
{{- toJson (uniq $names) }}
{{- end }}

{{/* Annotations that describe the pool on a scheduler's Deployment. */}}
{{- define "volchart.poolAnnotations" -}}
{{- $annotations := dict }}
{{- if .dedicated }}{{ $_ := set $annotations "volchart.io/dedicated" "true" }}{{ end }}
{{- if .selector }}{{ $_ := set $annotations "volchart.io/pool-selector" "true" }}{{ end }}
{{- with .taints }}{{ $_ := set $annotations "volchart.io/pool-taints" (toJson .) }}{{ end }}
{{- with $annotations }}{{ toYaml . }}{{ end }}
{{- end }}

{{/*
The policy that adds tolerations and a selector to a pool's pods. Takes "root" and, optionally, "known" (see below).
*/}}
{{- define "volchart.poolPolicy" -}}
{{- $pool := .root.Values.nodePool }}
{{- if and (or $pool.dedicated $pool.taints $pool.selector) (or (not $pool.webhook) (include "volchart.mutatingVersion" .root)) }}
{{- $name := printf "%s-pool" .root.Release.Name }}
{{- include "volchart.mutatingPolicy" (dict "root" .root "values" .root.Values "component" "pool" "name" $name) }}
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    {{- include "volchart.userNamespaces" . | nindent 4 }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
  matchConditions:
    # A pod with a PodGroup or a queue may get its scheduler name from a later webhook or policy.
    - name: its-pods
      expression: >-
        object.spec.schedulerName in {{ include "volchart.names" .root }}
        || has(object.metadata.annotations) && ("scheduling.k8s.io/group-name" in object.metadata.annotations
        || "scheduling.volcano.sh/queue-name" in object.metadata.annotations)
  variables:
    {{- include "volchart.poolVariables" . | nindent 4 }}
  mutations:
    {{- include "volchart.poolMutations" .root | nindent 4 }}
{{- end }}
{{- end }}

{{/*
CEL variables for the mutations below. "known" must define `poolIsKnown`, which is true if only this scheduler can bind the
pod.
*/}}
{{- define "volchart.poolVariables" -}}
- name: namesThis
  expression: request.kind.kind == "Pod" && object.spec.schedulerName in {{ include "volchart.names" .root }}
{{- if .root.Values.nodePool.selector }}
{{ .known | default "- name: poolIsKnown\n  expression: 'true'" }}
{{- end }}
{{- end }}

{{/* Adds the tolerations that a pod lacks, and the pool's selector. Running this again changes nothing. */}}
{{- define "volchart.poolMutations" -}}
{{- $pool := .Values.nodePool }}
{{- $taints := $pool.taints }}
{{- if $pool.dedicated }}{{ $taints = prepend $taints (dict "key" "volchart.io/dedicated" "effect" "NoSchedule") }}{{ end }}
{{- $tolerations := list }}
{{- range $taints }}
  {{- $match := ternary (dict "operator" "Exists") (dict "operator" "Equal" "value" .value) (empty .value) }}
  {{- $tolerations = append $tolerations (merge $match (pick . "key" "effect")) }}
{{- end }}
{{- if $tolerations -}}
- patchType: JSONPatch
  jsonPatch:
    expression: >-
      !variables.namesThis ? []
      : !has(object.spec.tolerations) ? [JSONPatch{op: "add", path: "/spec/tolerations", value: {{ toJson $tolerations }}}]
      : {{ toJson $tolerations }}.filter(wanted,
      !object.spec.tolerations.exists(held, ["key", "operator", "value", "effect"].all(field,
      held[?field].orValue("") == wanted[?field].orValue("")))).map(wanted,
      JSONPatch{op: "add", path: "/spec/tolerations/-", value: wanted})
{{- end }}
{{- if $pool.selector }}
{{- $label := toJson $pool.label }}
# An autoscaler cannot see which nodes the scheduler uses. A pod that already selects on this label is not changed.
- patchType: JSONPatch
  jsonPatch:
    expression: >-
      !variables.namesThis || !variables.poolIsKnown || object.spec.?nodeSelector[?{{ $label }}].hasValue() ? []
      {{- if eq (len $pool.values) 1 }}
      {{- $value := toJson (first $pool.values) }}
      : has(object.spec.nodeSelector)
      ? [JSONPatch{op: "add", path: "/spec/nodeSelector/" + jsonpatch.escapeKey({{ $label }}), value: {{ $value }}}]
      : [JSONPatch{op: "add", path: "/spec/nodeSelector", value: { {{- $label }}: {{ $value }}}}]
      {{- else }}
      {{- $key := "requiredDuringSchedulingIgnoredDuringExecution" }}
      {{- $rule := printf `{"key": dyn(%s), "operator": dyn("In"), "values": dyn(%s)}` $label (toJson $pool.values) }}
      {{- $required := printf `{"nodeSelectorTerms": [{"matchExpressions": [%s]}]}` $rule }}
      : !has(object.spec.affinity)
      ? [JSONPatch{op: "add", path: "/spec/affinity", value: {"nodeAffinity": {"{{ $key }}": {{ $required }}}}}]
      : !has(object.spec.affinity.nodeAffinity)
      ? [JSONPatch{op: "add", path: "/spec/affinity/nodeAffinity", value: {"{{ $key }}": {{ $required }}}}]
      : !has(object.spec.affinity.nodeAffinity.{{ $key }})
      ? [JSONPatch{op: "add", path: "/spec/affinity/nodeAffinity/{{ $key }}", value: {{ $required }}}]
      : object.spec.affinity.nodeAffinity.{{ $key }}.nodeSelectorTerms.transformList(number, term,
      !term.?matchExpressions.orValue([]).exists(rule, rule.key == {{ $label }} && rule.operator == "In"),
      JSONPatch{op: "add", path: "/spec/affinity/nodeAffinity/{{ $key }}/nodeSelectorTerms/" + string(number)
      + (has(term.matchExpressions) ? "/matchExpressions/-" : "/matchExpressions"),
      value: has(term.matchExpressions) ? dyn({{ $rule }}) : dyn([{{ $rule }}])})
      {{- end }}
{{- end }}
{{- end }}

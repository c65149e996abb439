{{- if ne .Values.ownership.enforce "none" }}
{{- $name := printf "%s-ownership" .Release.Name }}
{{- $this := dict "root" . "values" .Values "component" "ownership" "name" $name "action" (title .Values.ownership.enforce) }}
{{- /* Many queues have the same namespaces, so each distinct list is written once and referred to by a number. */}}
{{- $numbers := dict }}
{{- $lists := dict }}
{{- $members := dict }}
{{- $listed := dict }}
{{- $examples := list }}
{{- range .Values.queues }}
  {{- if .namespaces }}
    {{- $key := join " " .namespaces }}
    {{- if not (hasKey $numbers $key) }}
      {{- $number := len $numbers | toString }}
      {{- $_ := set $numbers $key $number }}
      {{- $_ := set $listed $number (include "volchart.someOf" .namespaces | replace ", " " or ") }}
      {{- range .namespaces }}{{ $_ := set $members (printf "%s/%s" $number .) "" }}{{ end }}
    {{- end }}
    {{- $_ := set $lists .name (get $numbers $key) }}
  {{- end }}
  {{- if le (len $examples) 10 }}{{ $examples = append $examples .name }}{{ end }}
{{- end }}
{{- /* If other schedulers may share a name, refuse it only in `default`, and only if the primary lacks that name. */}}
{{- $names := include "volchart.names" . | fromJsonArray }}
{{- $withoutDefault := list }}
{{- range ternary $names (list .Values.schedulerName) (not (empty .Values.ownership.primaryNames)) }}
  {{- if not (or (eq . "volcano") (has . $.Values.ownership.primaryNames)) }}{{ $withoutDefault = append $withoutDefault . }}{{ end }}
{{- end -}}
{{ include "volchart.validatingPolicy" $this }}
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    {{- include "volchart.userNamespaces" . | nindent 4 }}
    resourceRules:
      # Pods and Volcano jobs cannot change their queue or scheduler, so their updates are not matched.
      {{ include "volchart.rule" (list "" "pods" "CREATE") }}
      {{ include "volchart.rule" (list "batch.volcano.sh" "jobs" "CREATE") }}
      {{ include "volchart.rule" (list "scheduling.volcano.sh" "podgroups" (ternary "CREATE" "CREATE, UPDATE" (empty $lists))) }}
      {{- include "volchart.templateRules" . | trim | nindent 6 }}
  matchConditions:
    # For work of the default scheduler, the API server evaluates only this condition.
    - name: may-be-volcanos
      expression: >-
        request.kind.group.endsWith(".volcano.sh") ? request.kind.kind != "PodGroup" || {{ include "volchart.queueMayChange" . }}
        : {{ include "volchart.podOf" . }}.spec.schedulerName != "default-scheduler"
        {{- with .Values.route.namespaces }}
        || request.namespace in {{ toJson . }}
        {{- end }}
  variables:
    {{- include "volchart.ownershipVariables" . | nindent 4 }}
    - name: strangers
      expression: variables.schedulers.filter(name, !(name in variables.names) && name != "default-scheduler")
    {{- if $lists }}
    {{- include "volchart.table" (dict "name" "lists" "table" $lists) | nindent 4 }}
    {{- include "volchart.table" (dict "name" "members" "table" $members) | nindent 4 }}
    {{- include "volchart.table" (dict "name" "listed" "table" $listed) | nindent 4 }}
    - name: list
      expression: {{ include "volchart.entry" (list "lists" "variables.queue") }}
    {{- end }}
  validations:
    - expression: variables.unchanged || !variables.isOwned || size(variables.strangers) == 0
      reason: Forbidden
      messageExpression: >-
        "the queue " + variables.queue + " belongs to the scheduler " + variables.self + ", not to "
        + variables.strangers[0] + "; set schedulerName: {{ include "volchart.writtenName" . }}, or choose another queue"
    {{- if and (not .Values.primary) .Values.queues }}
    - expression: >-
        variables.unchanged || variables.queue == "" || variables.isOwned
        || !(variables.queue == "default" && variables.schedulers.exists(name, name in {{ toJson $withoutDefault }}))
        {{- if not .Values.ownership.sharedName }}
        && !(variables.self in variables.schedulers)
        {{- end }}
      reason: Forbidden
      messageExpression: >-
        "the scheduler " + variables.self + " does not own the queue " + variables.queue + "; name one of its own "
        + "({{ include "volchart.someOf" $examples }}) in "
        + (variables.isVolcanoKind ? "the job's spec.queue" : "the pod's annotation scheduling.volcano.sh/queue-name")
        {{- if .Values.ownership.namespaceQueues }}
        + (variables.ignoresNamespace ? ", as Volcano ignores a namespace's queue for Deployments and StatefulSets" : "")
        {{- end }}
    {{- end }}
    {{- if $lists }}
    - expression: >-
        variables.unchanged || variables.list == ""
        || variables.members.exists(part, (variables.list + "/" + request.namespace) in part)
        || request.kind.kind != "PodGroup" && !variables.schedulers.exists(name, name in variables.names)
      reason: Forbidden
      messageExpression: >-
        "the queue " + variables.queue + " of the scheduler " + variables.self + " takes no work from the namespace "
        + request.namespace + "; submit from " + {{ include "volchart.entry" (list "listed" "variables.list") }}
        + ", or choose another queue"
    {{- end }}
{{- end }}

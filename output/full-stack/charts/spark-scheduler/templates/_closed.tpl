{{/* What the policies for closed queues and for queues that left the chart share. */}}

{{/* The requests that put work into a queue, with those for pods if "pods" is set, and a filter that spares other work. */}}
{{- define "volchart.submissions" -}}
matchConstraints:
  matchPolicy: Equivalent
  objectSelector: {}
  {{- include "volchart.userNamespaces" . | nindent 2 }}
  resourceRules:
    {{- if .pods }}
    {{ include "volchart.rule" (list "" "pods" "CREATE") }}
    {{- end }}
    {{ include "volchart.rule" (list "batch.volcano.sh" "jobs" "CREATE") }}
    {{ include "volchart.rule" (list "scheduling.volcano.sh" "podgroups" "CREATE, UPDATE") }}
    {{- include "volchart.templateRules" . | trim | nindent 4 }}
matchConditions:
  # A pod that has a PodGroup is in that group's queue, and the group is judged instead.
  - name: may-enter-a-queue
    expression: >-
      request.kind.group.endsWith(".volcano.sh") ? request.kind.kind != "PodGroup" || {{ include "volchart.queueMayChange" . }}
      : {{ include "volchart.podOf" . }}.spec.schedulerName != "default-scheduler"
      && {{ include "volchart.podOf" . }}.?metadata.?annotations[?"scheduling.k8s.io/group-name"].orValue("") == ""
{{- end }}

{{/* CEL for whether a workload that was admitted made this object. What a CronJob or an operator makes is new work. */}}
{{- define "volchart.continuesWork" -}}
(oldObject == null && object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ["Pod", "Job", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "ReplicationController"]))
{{- end }}

{{/* The variables of ownership, without the table of queues, and whether the object enters `variables.queue`. */}}
{{- define "volchart.enteringVariables" -}}
{{ include "volchart.ownershipVariables" (dict "Values" (omit .Values "queues")) }}
# Pods of other engines name no queue either, and are not in `default`.
- name: enters
  expression: >-
    (oldObject == null || variables.namedQueues[0] != variables.namedQueues[1])
    && (variables.queue != "default" || variables.isVolcanoKind || variables.schedulers.exists(name, name in variables.names))
{{- end }}

{{/* A binding's parameters: the restricted Queues that this scheduler's chart had, and has no more. */}}
{{- define "volchart.keptQueues" -}}
{{- $declared := list }}
{{- range .Values.queues }}{{ $declared = append $declared .name }}{{ end -}}
paramRef:
  parameterNotFoundAction: Allow
  selector:
    matchExpressions:
      - {key: volchart.io/restricted, operator: Exists}
      - {key: volchart.io/scheduler, operator: In, values: [{{ toJson .Values.schedulerName }}]}
      {{- with $declared }}
      - {key: volchart.io/restricted, operator: NotIn, values: {{ toJson . }}}
      {{- end }}
{{- if or (not .Values.primary) (gt (len $declared) 100) }}
# Narrow, so that other workloads do not pay for each scheduler, or for a long selector.
matchResources:
  matchPolicy: Equivalent
  namespaceSelector: {}
  objectSelector: {}
  resourceRules:
    {{ include "volchart.rule" (list "batch.volcano.sh" "jobs" "CREATE") }}
    {{ include "volchart.rule" (list "scheduling.volcano.sh" "podgroups" "CREATE") }}
{{- end }}
{{- end }}

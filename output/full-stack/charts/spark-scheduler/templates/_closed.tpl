{{/* Shared parts of the policies for closed queues and for queues that were removed from the chart. */}}

{{/* Matches the requests that put work into a queue, and skips other work. Pods are included only if "pods" is set. */}}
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
  # A pod that has a PodGroup is in that group's queue, so the PodGroup is checked instead of the pod.
  - name: may-enter-a-queue
    expression: >-
      request.kind.group.endsWith(".volcano.sh") ? request.kind.kind != "PodGroup" || {{ include "volchart.queueMayChange" . }}
      : {{ include "volchart.podOf" . }}.spec.schedulerName != "default-scheduler"
      && {{ include "volchart.podOf" . }}.?metadata.?annotations[?"scheduling.k8s.io/group-name"].orValue("") == ""
{{- end }}

{{/*
CEL for whether an admitted workload created this object. What a CronJob or an operator creates counts as new work.
*/}}
{{- define "volchart.continuesWork" -}}
(oldObject == null && object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ["Pod", "Job", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "ReplicationController"]))
{{- end }}

{{/* The ownership variables without the table of queues, and `enters`: whether the request puts work into the queue. */}}
{{- define "volchart.enteringVariables" -}}
{{ include "volchart.ownershipVariables" (dict "Values" (omit .Values "queues")) }}
# Pods of other kinds of scheduler also name no queue, but they are not in `default`.
- name: enters
  expression: >-
    (oldObject == null || variables.namedQueues[0] != variables.namedQueues[1])
    && (variables.queue != "default" || variables.isVolcanoKind || variables.schedulers.exists(name, name in variables.names))
{{- end }}

{{/* A binding's parameters: this scheduler's restricted Queues that are no longer in the chart. */}}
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
# Match only jobs and PodGroups, so that many schedulers or a long selector do not slow down other workloads.
matchResources:
  matchPolicy: Equivalent
  namespaceSelector: {}
  objectSelector: {}
  resourceRules:
    {{ include "volchart.rule" (list "batch.volcano.sh" "jobs" "CREATE") }}
    {{ include "volchart.rule" (list "scheduling.volcano.sh" "podgroups" "CREATE") }}
{{- end }}
{{- end }}

{{/*
This scheduler's queues as the table `owned`. `default` is left out, because all work that names no queue goes there.
*/}}
{{- define "volchart.ownedQueues" -}}
{{- $owned := dict }}
{{- range .Values.queues }}{{ $_ := set $owned .name "" }}{{ end }}
{{- include "volchart.table" (dict "name" "owned" "table" (omit $owned "default")) }}
{{- end }}

{{/* Resource rules for the kinds that have a pod template, which an update can change. */}}
{{- define "volchart.templateRules" -}}
{{- range $group, $resources := dict "" "replicationcontrollers" "apps" "deployments replicasets statefulsets daemonsets"
  "batch" "jobs cronjobs" "batch.volcano.sh" "cronjobs" "flow.volcano.sh" "jobtemplates" }}
- apiGroups: [{{ quote $group }}]
  apiVersions: ["*"]
  resources: [{{ replace " " ", " $resources }}]
  operations: [CREATE, UPDATE]
  scope: Namespaced
{{- end }}
{{- end }}

{{/* A rule for one resource. Takes a list: its group, its name, and the operations. */}}
{{- define "volchart.rule" -}}
- {apiGroups: [{{ first . | quote }}], apiVersions: ["*"], resources: [{{ index . 1 }}], operations: [{{ last . }}], scope: Namespaced}
{{- end }}

{{/* CEL for the object's pod or pod template. It is not a variable, because match conditions cannot use variables. */}}
{{- define "volchart.podOf" -}}
(request.kind.kind == "Pod" ? object : request.kind.kind == "CronJob" ? object.spec.jobTemplate.spec.template : object.spec.template)
{{- end }}

{{/* CEL that is false for updates that keep the queue, such as the frequent status updates of a PodGroup. */}}
{{- define "volchart.queueMayChange" -}}
(oldObject == null || object.spec.?queue.orValue("") != oldObject.spec.?queue.orValue(""))
{{- end }}

{{/* CEL variables for the queue and the schedulers that a workload names. */}}
{{- define "volchart.workloadVariables" -}}
- name: self
  expression: {{ toJson .Values.schedulerName | squote }}
- name: names
  expression: {{ include "volchart.names" . | squote }}
- name: isVolcanoKind
  expression: request.kind.group.endsWith(".volcano.sh")
# Each list below has an entry for the new object and, on an update, one for the old.
- name: objects
  expression: 'oldObject == null ? [object] : [object, oldObject]'
- name: specs
  expression: >-
    variables.objects.map(o, request.kind.kind == "CronJob" ? o.spec.jobTemplate.spec : o.spec)
- name: pods
  expression: >-
    request.kind.kind == "Pod" ? variables.objects : variables.specs.map(spec, spec.template)
- name: groups
  expression: >-
    variables.isVolcanoKind ? variables.objects.map(o, "")
    : variables.pods.map(pod, string(pod.?metadata.?annotations[?"scheduling.k8s.io/group-name"].orValue("")))
# A pod that has a PodGroup and does not name a queue itself gets "", because its queue is not known here.
- name: namedQueues
  expression: >-
    variables.isVolcanoKind
    ? variables.specs.map(spec, spec.?queue.orValue("") == "" ? "default" : string(spec.queue))
    : variables.pods.map(pod, pod.?metadata.?annotations[?"scheduling.k8s.io/group-name"].orValue("") != ""
    ? string(pod.metadata.annotations[?"volcano.sh/queue-name"].orValue(
    pod.metadata.?labels[?"volcano.sh/queue-name"].orValue("")))
    : pod.?metadata.?annotations[?"scheduling.volcano.sh/queue-name"].orValue("") == "" ? "default"
    : string(pod.metadata.annotations["scheduling.volcano.sh/queue-name"]))
- name: namedSchedulers
  expression: >-
    variables.isVolcanoKind
    ? variables.specs.map(spec, spec.?tasks.orValue([]).map(task,
    task.?template.?spec.?schedulerName.orValue("") != "" ? string(task.template.spec.schedulerName)
    : spec.?schedulerName.orValue("") != "" ? string(spec.schedulerName)
    : {{ ternary "variables.self" (quote "volcano") (and .Values.primary (eq .Values.ownership.dispatch "name")) }}))
    : variables.pods.map(pod, [string(pod.spec.?schedulerName.orValue("default-scheduler"))])
# Work that was admitted earlier must still be able to scale down, finish and be deleted.
- name: unchanged
  expression: >-
    oldObject != null && variables.namedQueues[0] == variables.namedQueues[1]
    && variables.namedSchedulers[0].all(name, name in variables.namedSchedulers[1])
{{- end }}

{{/* The workload variables, and variables for the queue and the schedulers that the workload will really get. */}}
{{- define "volchart.ownershipVariables" -}}
{{ include "volchart.workloadVariables" . }}
{{ include "volchart.ownedQueues" . }}
- name: routed
  expression: {{ printf "request.namespace in %s" (toJson .Values.route.namespaces) | squote }}
{{- if .Values.ownership.namespaceQueues }}
# Volcano's controller rewrites the PodGroups of these kinds from their pods, so the namespace's queue has no effect.
- name: ignoresNamespace
  expression: >-
    request.kind.kind in ["Deployment", "ReplicaSet", "StatefulSet"] || request.kind.kind == "Pod"
    && object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ["ReplicaSet", "StatefulSet"])
- name: queue
  expression: >-
    variables.namedQueues[0] == "default" && !variables.ignoresNamespace && has(namespaceObject.metadata.annotations)
    && "scheduling.volcano.sh/queue-name" in namespaceObject.metadata.annotations
    ? namespaceObject.metadata.annotations["scheduling.volcano.sh/queue-name"] : variables.namedQueues[0]
{{- else }}
- name: queue
  expression: variables.namedQueues[0]
{{- end }}
- name: isOwned
  expression: variables.owned.exists(part, variables.queue in part)
- name: schedulers
  expression: >-
    variables.namedSchedulers[0].map(name, variables.routed
    && (name == "volcano" || name == "default-scheduler" && variables.groups[0] != "") ? variables.self : name)
{{- end }}

{{/* The CEL variable `poolIsKnown`, which is true if only this scheduler can bind the pod. */}}
{{- define "volchart.poolIsKnown" -}}
{{ include "volchart.ownedQueues" . }}
- name: podQueue
  expression: >-
    object.metadata.?annotations[?"scheduling.k8s.io/group-name"].orValue("") != ""
    ? string(object.metadata.annotations[?"volcano.sh/queue-name"].orValue(
    object.metadata.?labels[?"volcano.sh/queue-name"].orValue("")))
    {{- /* A team's policy may still give a queue to a pod without one, but never to a pod of these controllers. */}}
    : string(object.metadata.?annotations[?"scheduling.volcano.sh/queue-name"].orValue(
    object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ["ReplicaSet", "StatefulSet", "Job"])
    ? "default" : ""))
- name: poolIsKnown
  expression: >-
    variables.owned.exists(part, variables.podQueue in part)
    {{- if and .Values.primary (not .Values.ownership.namespaceQueues) }}
    || variables.podQueue == "default"
    {{- end }}
    {{- $mayShare := ternary (eq .Values.ownership.view "private") .Values.ownership.sharedName .Values.primary }}
    {{- if not (or $mayShare (eq .Values.schedulerName "volcano")) }}
    || variables.podQueue == "" && object.spec.schedulerName == {{ toJson .Values.schedulerName }}
    {{- end }}
{{- end }}

{{/*
Variables for a policy that sends pods to this scheduler. Mutating policies run in no fixed order, so that policy must
also add the pool's tolerations itself.
*/}}
{{- define "volchart.handOverVariables" -}}
{{ include "volchart.poolVariables" (dict "root" . "known" (include "volchart.poolIsKnown" .)) }}
- name: dedicatedAt
  expression: >-
    object.spec.?tolerations.orValue([]).map(each, string(each.?key.orValue(""))).indexOf("volchart.io/dedicated")
{{- end }}

{{/*
Removes the dedicated toleration that a pod got while it named volcano. Takes CEL for whether the pod loses that name.
*/}}
{{- define "volchart.dropToleration" -}}
- patchType: JSONPatch
  jsonPatch:
    expression: >-
      {{ . }} && variables.dedicatedAt >= 0
      ? [JSONPatch{op: "remove", path: "/spec/tolerations/" + string(variables.dedicatedAt)}] : []
{{- end }}

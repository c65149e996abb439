{{- if and .Values.teams (ne .Values.ownership.enforce "none") }}
{{- $name := printf "%s-teams" .Release.Name }}
{{- $this := dict "root" . "values" .Values "component" "team" "name" $name "action" (title .Values.ownership.enforce) }}
{{- $usable := dict }}
{{- $listed := dict }}
{{- $others := dict }}
{{- range $team := .Values.teams }}
  {{- $queues := concat .queues .sharedQueues }}
  {{- range $queues }}{{ $_ := set $usable (printf "%s/%s" $team.name .) "" }}{{ end }}
  {{- range .otherSchedulers }}{{ $_ := set $others (printf "%s/%s" $team.name .) "" }}{{ end }}
  {{- $_ := set $listed .name (include "volchart.someOf" $queues) }}
{{- end }}
{{- $written := include "volchart.writtenName" . -}}
# Keeps each team's work in the team's queues.
{{ include "volchart.validatingPolicy" $this }}
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    {{- include "volchart.teamNamespaces" . | nindent 4 }}
    resourceRules:
      {{ include "volchart.rule" (list "" "pods, pods/resize, pods/binding, bindings" "CREATE, UPDATE") }}
      {{ include "volchart.rule" (list "batch.volcano.sh" "jobs" "CREATE, UPDATE") }}
      {{ include "volchart.rule" (list "scheduling.volcano.sh" "podgroups" "CREATE, UPDATE, DELETE") }}
      {{- include "volchart.templateRules" . | trim | nindent 6 }}
  matchConditions:
    - name: not-a-status
      expression: request.kind.kind != "PodGroup" || object == null || {{ include "volchart.queueMayChange" . }}
  variables:
    {{- include "volchart.workloadVariables" . | nindent 4 }}
    {{- include "volchart.teamVariables" . | nindent 4 }}
    {{- include "volchart.table" (dict "name" "usable" "table" $usable) | nindent 4 }}
    {{- include "volchart.table" (dict "name" "listed" "table" $listed) | nindent 4 }}
    {{- include "volchart.table" (dict "name" "others" "table" $others) | nindent 4 }}
    # True for schedulers and controllers, which may do this in every namespace. A team's members may not.
    - name: clusterWide
      expression: >-
        authorizer.group(request.resource.group).resource(request.resource.resource)
        .subresource(request.?subResource.orValue(""))
        .check(request.operation == "DELETE" ? "delete" : request.?subResource.orValue("") == "resize" ? "patch" : "create")
        .allowed()
    - name: besideQueue
      expression: request.kind.kind == "Binding" || request.?subResource.orValue("") == "resize"
    - name: isWork
      expression: object != null && !variables.besideQueue
    - name: isCopy
      expression: >-
        {{- include "volchart.isCopy" . | nindent 8 }}
    # Anyone can write an owner reference, so it counts only if a controller sent the request. Updates to pods that have a
    # PodGroup are skipped, because Volcano's controller makes one to link a pod to its PodGroup.
    - name: judged
      expression: >-
        variables.isWork && !(variables.isCopy && variables.clusterWide)
        && !(request.kind.kind == "Pod" && oldObject != null && variables.groups[0] != "")
    - name: queue
      expression: variables.namedQueues[0]
    - name: strangers
      expression: >-
        variables.namedSchedulers[0].filter(name, !(name in variables.volcanoNames)
        && !variables.others.exists(part, (variables.team + "/" + name) in part))
    # A pod that has a PodGroup is in that PodGroup's queue, and the PodGroup is checked separately.
    - name: wrongQueue
      expression: >-
        variables.groups[0] == "" && !variables.usable.exists(part, (variables.team + "/" + variables.queue) in part)
        && (variables.isVolcanoKind || size(variables.strangers) == 0
        || variables.queue != "default" && variables.strangers != ["default-scheduler"])
    # Volcano's controller may rewrite a PodGroup from this annotation, even if the pod already has that PodGroup.
    - name: annotated
      expression: >-
        variables.pods.map(pod, string(pod.?metadata.?annotations[?"scheduling.volcano.sh/queue-name"].orValue("")))
    - name: wrongAnnotation
      expression: >-
        variables.isWork && variables.groups[0] != ""
        && variables.annotated[0] != (oldObject == null ? "" : variables.annotated[1])
        && !variables.usable.exists(part, (variables.team + "/" + variables.annotated[0]) in part)
        && !((variables.isCopy || request.kind.kind == "Pod") && variables.clusterWide)
    - name: wrongScheduler
      expression: variables.capturesAll && size(variables.strangers) > 0
    - name: nodeNames
      expression: >-
        variables.isVolcanoKind
        ? variables.specs.map(spec, spec.?tasks.orValue([]).map(task, task.?template.?spec.?nodeName.orValue("")))
        : variables.pods.map(pod, [pod.spec.?nodeName.orValue("")])
    - name: pinned
      expression: variables.capturesAll && variables.nodeNames[0].exists(name, name != "")
    - name: sizes
      expression: >-
        variables.specs.map(spec, has(spec.tasks) ? spec.tasks.map(task, int(task.?replicas.orValue(0))).sum()
        : int(spec.?replicas.orValue(spec.?parallelism.orValue(1))))
    # Work that is older than the team may be updated, but it may not grow.
    - name: tolerated
      expression: >-
        !variables.judged || variables.unchanged && variables.sizes[0] <= variables.sizes[1]
        && variables.nodeNames[0] == variables.nodeNames[1]
    - name: queues
      expression: {{ include "volchart.entry" (list "listed" "variables.team") }}
    - name: lines
      expression: >-
        request.kind.kind == "PodGroup" ? "set spec.queue: " + variables.defaultQueue
        : variables.isVolcanoKind ? "in the job's spec, set queue: " + variables.defaultQueue + " and schedulerName: {{ $written }}"
        : "on the pod" + (request.kind.kind == "Pod" ? "" : " template") + ", set the annotation scheduling.volcano.sh/queue-name: "
        + variables.defaultQueue + " and schedulerName: {{ $written }}"
  validations:
    - expression: variables.tolerated || !variables.wrongQueue
      reason: Forbidden
      messageExpression: >-
        "the team " + variables.team + " may use its queues (" + variables.queues + ") and not " + variables.queue
        + "; " + variables.lines
    - expression: '!variables.wrongAnnotation'
      reason: Forbidden
      messageExpression: >-
        "the team " + variables.team + " may use its queues (" + variables.queues + ") and not "
        + (variables.annotated[0] == "" ? "default" : variables.annotated[0]) + "; " + variables.lines
    - expression: variables.tolerated || !variables.wrongScheduler
      reason: Forbidden
      messageExpression: >-
        "every pod of the team " + variables.team + " goes through its queues (" + variables.queues + "), which "
        + variables.strangers[0] + " ignores; " + variables.lines
    - expression: variables.tolerated || !variables.pinned
      reason: Forbidden
      messageExpression: >-
        "every pod of the team " + variables.team + " goes through its queues (" + variables.queues
        + "), which nodeName bypasses; remove it, and choose nodes with a nodeSelector"
    - expression: >-
        !variables.isWork || request.kind.kind != "Pod" || oldObject == null
        || variables.groups[1] in ["", variables.groups[0]]
      reason: Forbidden
      messageExpression: >-
        "this pod counts against a queue of the team " + variables.team + " (" + variables.queues + ") through its PodGroup"
        + "; leave the annotation scheduling.k8s.io/group-name as it is, or make a new pod"
    - expression: '!variables.besideQueue || !variables.capturesAll || variables.clusterWide'
      reason: Forbidden
      messageExpression: >-
        "every pod of the team " + variables.team + " goes through its queues (" + variables.queues + "); "
        + (request.kind.kind == "Binding" ? "leave the binding to the scheduler" : "make a new pod instead of resizing this one")
    - expression: >-
        object != null || !variables.capturesAll || oldObject.?status.?running.orValue(0) == 0 || variables.clusterWide
      reason: Forbidden
      messageExpression: >-
        "running pods count against a queue of the team " + variables.team + " (" + variables.queues
        + ") through this PodGroup; delete them first"
{{- end }}

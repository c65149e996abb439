{{- if .Values.admission.policies.validating }}
{{- $this := dict "root" . "values" .Values.admission "component" "admission-policy" "action" "Deny" -}}
# These policies do the checks of Volcano's validating webhooks, except those that need to read other objects.
{{ include "volchart.validatingPolicy" (set $this "name" "volcano-check-jobs") }}
  matchConstraints:
    namespaceSelector: {}
    {{- include "volchart.requests" (list "batch.volcano.sh" "jobs" "CREATE, UPDATE") | nindent 4 }}
  {{- include "volchart.specChanges" . | nindent 2 }}
  variables:
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: tasks
      expression: variables.spec.?tasks.orValue([])
    - name: names
      expression: variables.tasks.map(task, task.?name.orValue("")).filter(name, name != "")
    - name: volumes
      expression: variables.spec.?volumes.orValue([])
    # The job's lifecycle policies and each task's, as one list for each.
    - name: policyLists
      expression: '[variables.spec.?policies.orValue([])] + variables.tasks.map(task, task.?policies.orValue([]))'
    # The same lists, with each policy replaced by its events.
    - name: eventLists
      expression: >-
        variables.policyLists.map(policies, policies.map(policy,
        (policy.?events.orValue([]) + [policy.?event.orValue("")]).filter(event, event != "")))
  validations:
    - expression: size(variables.tasks) > 0
      message: a job needs a task
    - expression: variables.names.all(name, variables.names.exists_one(other, other == name))
      message: two tasks have the same name
    - expression: variables.names.all(name, name.matches("^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))
      message: a task's name may have only lower-case letters, digits and hyphens
    - expression: variables.names.all(name, size(object.metadata.name) + size(name) <= 60)
      message: the names of a job and of its task may have 60 characters together, as both go into a pod's name
    - expression: >-
        ["minAvailable", "maxRetry", "ttlSecondsAfterFinished"].all(key, variables.spec[?key].orValue(0) >= 0)
        && variables.tasks.all(task, task.?replicas.orValue(0) >= 0 && task.?minAvailable.orValue(0) >= 0)
      message: replicas, minAvailable, maxRetry and ttlSecondsAfterFinished may not be negative
    - expression: variables.tasks.all(task, task.?minAvailable.orValue(0) <= task.?replicas.orValue(0))
      message: a task's minAvailable is above its replicas
    - expression: >-
        size(variables.tasks) == 0
        || variables.spec.?minAvailable.orValue(0) <= variables.tasks.map(task, int(task.?replicas.orValue(0))).sum()
      message: the job's minAvailable is above the replicas of all its tasks
    - expression: >-
        variables.tasks.all(task, !has(task.partitionPolicy) || task.?replicas.orValue(0)
        == task.partitionPolicy.totalPartitions * task.partitionPolicy.partitionSize)
      message: a task's replicas must be its totalPartitions times its partitionSize
    - expression: variables.tasks.all(task, size(task.?template.?spec.?containers.orValue([])) > 0)
      message: a task's template needs a container
    - expression: >-
        variables.tasks.all(task, task.?dependsOn.?name.orValue([]).all(name,
        name in variables.names && name != task.?name.orValue("")))
      message: a task can depend only on other tasks of its job
    - expression: oldObject != null || variables.spec.?queue.orValue("") != "root"
      message: the queue root takes no work
    - expression: >-
        variables.policyLists.all(policies, policies.all(policy,
        has(policy.exitCode) != (policy.?event.orValue("") != "" || size(policy.?events.orValue([])) > 0)))
      message: a lifecycle policy needs either events or an exitCode
    - expression: >-
        variables.policyLists.all(policies, policies.all(policy, !has(policy.exitCode) || policy.exitCode != 0
        && policies.exists_one(other, other.?exitCode.orValue(0) == policy.exitCode)))
      message: an exitCode may not be 0, or be in two lifecycle policies
    - expression: >-
        variables.eventLists.all(policies, policies.all(events, events.all(event,
        event in ["*", "PodFailed", "PodEvicted", "PodPending", "Unknown", "TaskCompleted", "TaskFailed", "JobUpdated"])))
      message: >-
        a lifecycle policy's event must be *, PodFailed, PodEvicted, PodPending, Unknown, TaskCompleted, TaskFailed
        or JobUpdated
    - expression: >-
        variables.policyLists.all(policies, policies.all(policy, has(policy.exitCode) || policy.?action.orValue("") in
        ["AbortJob", "CompleteJob", "RestartJob", "RestartPartition", "RestartPod", "RestartTask", "ResumeJob", "TerminateJob"]))
      message: >-
        a lifecycle policy's action must be AbortJob, CompleteJob, RestartJob, RestartPartition, RestartPod, RestartTask,
        ResumeJob or TerminateJob
    - expression: >-
        variables.eventLists.all(policies, policies.all(events, events.all(event,
        policies.exists_one(others, event in others)
        && (event == "*" || !policies.exists(others, "*" in others)))))
      message: an event may be in one lifecycle policy only, and * stands for them all
    - expression: >-
        variables.volumes.all(volume, volume.?mountPath.orValue("") != ""
        && variables.volumes.exists_one(other, other.?mountPath == volume.?mountPath))
      message: each volume needs a mountPath of its own
    # The controller adds volumeClaimName when it creates a claim, so an update may have both fields.
    - expression: >-
        variables.volumes.all(volume, volume.?volumeClaimName.orValue("") == ""
        ? has(volume.volumeClaim) : oldObject != null || !has(volume.volumeClaim))
      message: a volume needs either a volumeClaim or a volumeClaimName
    - expression: >-
        oldObject == null || size(variables.tasks) == size(dyn(oldObject).?spec.?tasks.orValue([]))
        && variables.spec.?queue.orValue("default") == dyn(oldObject).?spec.?queue.orValue("default")
      message: a job can change neither its queue nor its number of tasks
---
{{ include "volchart.validatingPolicy" (set $this "name" "volcano-check-queues") }}
  matchConstraints:
    namespaceSelector: {}
    {{- include "volchart.requests" (list "scheduling.volcano.sh" "queues" "CREATE, UPDATE, DELETE") | nindent 4 }}
  variables:
    # Only what this request changes is checked, so that an existing mistake does not block other updates.
    - name: spec
      expression: >-
        object == null || oldObject != null && object.?spec == oldObject.?spec ? dyn({}) : dyn(object).?spec.orValue({})
    - name: annotations
      expression: >-
        object == null || oldObject != null && object.metadata.?annotations == oldObject.metadata.?annotations
        ? dyn({}) : dyn(object).metadata.?annotations.orValue({})
    - name: guarantee
      expression: variables.spec.?guarantee.?resource.orValue({})
    - name: deserved
      expression: variables.spec.?deserved.orValue({})
    - name: capability
      expression: variables.spec.?capability.orValue({})
    - name: levels
      expression: string(variables.annotations[?"volcano.sh/hierarchy"].orValue(""))
    - name: weights
      expression: string(variables.annotations[?"volcano.sh/hierarchy-weights"].orValue(""))
  validations:
    - expression: object != null || !(oldObject.metadata.name in ["default", "root"])
      message: the queues default and root cannot be deleted
    - expression: >-
        [variables.guarantee, variables.deserved, variables.capability].all(amounts,
        amounts.all(name, !string(amounts[name]).startsWith("-")))
      message: an amount may not be negative
    - expression: >-
        variables.deserved.all(name, !(name in variables.capability)
        || !quantity(string(variables.deserved[name])).isGreaterThan(quantity(string(variables.capability[name]))))
      message: deserved is above capability
    - expression: >-
        variables.guarantee.all(name, name in variables.deserved
        && !quantity(string(variables.guarantee[name])).isGreaterThan(quantity(string(variables.deserved[name]))))
      message: each guaranteed resource needs a deserved amount that is at least as large
    - expression: >-
        variables.levels + variables.weights == "" || size(variables.levels.split("/")) == size(variables.weights.split("/"))
        && variables.weights.split("/").all(weight, weight.matches("^[0-9]*[.]?[0-9]+$") && double(weight) > 0.0)
      message: volcano.sh/hierarchy-weights needs a number above 0 for each level of volcano.sh/hierarchy
---
{{ include "volchart.validatingPolicy" (set $this "name" "volcano-check-pods") }}
  matchConstraints:
    {{- include "volchart.userNamespaces" . | nindent 4 }}
    {{- include "volchart.requests" (list "" "pods" "CREATE") | nindent 4 }}
  matchConditions:
    - name: volcano-pods
      expression: {{ printf "object.spec.schedulerName in %s" (toJson .Values.schedulerNames) | toJson }}
  variables:
    - name: budgets
      expression: >-
        ["volcano.sh/jdb-min-available", "volcano.sh/jdb-max-unavailable"].map(key,
        object.metadata.?annotations[?key].hasValue(), object.metadata.annotations[key])
  validations:
    - expression: size(variables.budgets) < 2
      message: a pod takes volcano.sh/jdb-min-available or volcano.sh/jdb-max-unavailable, and not both
    - expression: variables.budgets.all(budget, budget.matches("^0*([1-9][0-9]*|[1-9][0-9]?%)$"))
      message: a volcano.sh/jdb annotation must be a whole number above 0, or from 1% to 99%
---
{{ include "volchart.validatingPolicy" (set $this "name" "volcano-check-hypernodes") }}
  matchConstraints:
    namespaceSelector: {}
    {{- include "volchart.requests" (list "topology.volcano.sh" "hypernodes" "CREATE, UPDATE") | nindent 4 }}
  {{- include "volchart.specChanges" . | nindent 2 }}
  variables:
    - name: selectors
      expression: dyn(object).?spec.?members.orValue([]).map(member, member.?selector.orValue({}))
  validations:
    - expression: size(variables.selectors) > 0
      message: a HyperNode needs a member
    - expression: >-
        variables.selectors.all(selector, ["exactMatch", "regexMatch", "labelMatch"].exists_one(key, key in selector))
      message: a member's selector needs exactly one of exactMatch, regexMatch and labelMatch
    - expression: >-
        variables.selectors.all(selector,
        selector.?exactMatch.orValue({"name": "-"}).?name.orValue("") != ""
        && selector.?regexMatch.orValue({"pattern": "-"}).?pattern.orValue("") != "")
      message: exactMatch needs a name, and regexMatch a pattern
---
{{ include "volchart.validatingPolicy" (set $this "name" "volcano-check-jobflows") }}
  matchConstraints:
    namespaceSelector: {}
    {{- include "volchart.requests" (list "flow.volcano.sh" "jobflows" "CREATE, UPDATE") | nindent 4 }}
  {{- include "volchart.specChanges" . | nindent 2 }}
  variables:
    - name: flows
      expression: dyn(object).?spec.?flows.orValue([])
  validations:
    - expression: >-
        variables.flows.all(flow, flow.?dependsOn.?targets.orValue([]).all(target,
        target != flow.name && variables.flows.exists(other, other.name == target)))
      message: a flow can depend only on other flows of its JobFlow
{{- end }}

{{- $policies := .Values.admission.policies }}
{{- if $policies.mutating }}
{{- $this := dict "root" . "values" .Values.admission "component" "admission-policy" -}}
# These policies fill in the same defaults as Volcano's mutating webhooks.
{{ include "volchart.mutatingPolicy" (set $this "name" "volcano-complete-jobs") }}
  matchConstraints:
    namespaceSelector: {}
    {{- include "volchart.requests" (list "batch.volcano.sh" "jobs" "CREATE") | nindent 4 }}
  matchConditions:
    - name: has-tasks
      expression: size(object.?spec.?tasks.orValue([])) > 0
  variables:
    - name: gangs
      expression: >-
        object.spec.tasks.map(task, int(has(task.minAvailable) ? task.minAvailable
        : task.?partitionPolicy.?minPartitions.orValue(0) > 0
        ? task.partitionPolicy.minPartitions * task.partitionPolicy.partitionSize : task.?replicas.orValue(0)))
    - name: plugins
      expression: object.spec.?plugins.orValue({})
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          object.spec.tasks.transformList(index, task, task.?name.orValue("") == "",
          JSONPatch{op: "add", path: "/spec/tasks/" + string(index) + "/name", value: "default" + string(index)})
          + object.spec.tasks.transformList(index, task, !has(task.minAvailable),
          JSONPatch{op: "add", path: "/spec/tasks/" + string(index) + "/minAvailable", value: variables.gangs[index]})
          + object.spec.tasks.transformList(index, task, task.?maxRetry.orValue(0) == 0,
          JSONPatch{op: "add", path: "/spec/tasks/" + string(index) + "/maxRetry", value: 3})
          + object.spec.tasks.transformList(index, task,
          task.?template.?spec.?hostNetwork.orValue(false) && task.template.spec.?dnsPolicy.orValue("") == "",
          JSONPatch{op: "add", path: "/spec/tasks/" + string(index) + "/template/spec/dnsPolicy",
          value: "ClusterFirstWithHostNet"})
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          (object.spec.?queue.orValue("") != "" ? [] : [JSONPatch{op: "add", path: "/spec/queue", value: "default"}])
          + (object.spec.?maxRetry.orValue(0) != 0 ? [] : [JSONPatch{op: "add", path: "/spec/maxRetry", value: 3}])
          + (object.spec.?minAvailable.orValue(0) != 0 ? []
          : [JSONPatch{op: "add", path: "/spec/minAvailable", value: variables.gangs.sum()}])
          + ("svc" in variables.plugins || !["tensorflow", "mpi", "pytorch", "ray"].exists(name, name in variables.plugins)
          ? [] : [JSONPatch{op: "add", path: "/spec/plugins/svc", value: []}])
          + ("ssh" in variables.plugins || !("mpi" in variables.plugins)
          ? [] : [JSONPatch{op: "add", path: "/spec/plugins/ssh", value: []}])
---
# Policies run in no fixed order. So this policy and the next skip a team's namespaces, which the team's policy handles.
{{ include "volchart.mutatingPolicy" (set $this "name" "volcano-job-scheduler") }}
  matchConstraints:
    {{- include "volchart.otherNamespaces" $policies.teamNamespaces | nindent 4 }}
    {{- include "volchart.requests" (list "batch.volcano.sh" "jobs" "CREATE") | nindent 4 }}
  matchConditions:
    - name: no-scheduler
      expression: has(object.spec) && object.spec.?schedulerName.orValue("") == ""
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: {{ printf `[JSONPatch{op: "add", path: "/spec/schedulerName", value: %s}]` (first .Values.schedulerNames | toJson) | toJson }}
---
{{ include "volchart.mutatingPolicy" (set $this "name" "volcano-namespace-queue") }}
  matchConstraints:
    {{- include "volchart.otherNamespaces" $policies.teamNamespaces | nindent 4 }}
    {{- include "volchart.requests" (list "scheduling.volcano.sh" "podgroups" "CREATE") | nindent 4 }}
  matchConditions:
    - name: in-default
      expression: object.?spec.?queue.orValue("") == "default"
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          !has(namespaceObject.metadata.annotations)
          || !("scheduling.volcano.sh/queue-name" in namespaceObject.metadata.annotations) ? []
          : [JSONPatch{op: "add", path: "/spec/queue",
          value: namespaceObject.metadata.annotations["scheduling.volcano.sh/queue-name"]}]
---
{{ include "volchart.mutatingPolicy" (set $this "name" "volcano-complete-queues") }}
  matchConstraints:
    namespaceSelector: {}
    {{- include "volchart.requests" (list "scheduling.volcano.sh" "queues" "CREATE") | nindent 4 }}
  variables:
    - name: levels
      expression: string(object.metadata.?annotations[?"volcano.sh/hierarchy"].orValue(""))
    - name: weights
      expression: string(object.metadata.?annotations[?"volcano.sh/hierarchy-weights"].orValue(""))
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          !has(object.spec) ? [JSONPatch{op: "add", path: "/spec", value: {"weight": dyn(1), "reclaimable": dyn(true)}}]
          : (object.spec.?weight.orValue(0) != 0 ? [] : [JSONPatch{op: "add", path: "/spec/weight", value: 1}])
          + (has(object.spec.reclaimable) ? [] : [JSONPatch{op: "add", path: "/spec/reclaimable", value: true}])
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.levels == "" || variables.weights == "" || variables.levels.startsWith("root") ? []
          : [JSONPatch{op: "add", path: "/metadata/annotations/volcano.sh~1hierarchy", value: "root/" + variables.levels},
          JSONPatch{op: "add", path: "/metadata/annotations/volcano.sh~1hierarchy-weights", value: "1/" + variables.weights}]
{{- end }}

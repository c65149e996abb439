{{- if and .Values.teams (include "volchart.mutatingVersion" .) }}
{{- $this := dict "root" . "values" .Values "component" "team" "name" (printf "%s-placement" .Release.Name) -}}
# Gives a team's work that names no queue the team's default queue and scheduler.
{{ include "volchart.mutatingPolicy" $this }}
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    {{- include "volchart.teamNamespaces" . | nindent 4 }}
    resourceRules:
      {{ include "volchart.rule" (list "" "pods" "CREATE") }}
      {{ include "volchart.rule" (list "batch.volcano.sh" "jobs" "CREATE, UPDATE") }}
      {{ include "volchart.rule" (list "scheduling.volcano.sh" "podgroups" "CREATE, UPDATE") }}
      {{- include "volchart.templateRules" . | trim | nindent 6 }}
  matchConditions:
    - name: not-a-copy
      expression: >-
        !{{ include "volchart.isCopy" . | indent 8 | trim }}
    - name: not-a-status
      expression: request.kind.kind != "PodGroup" || {{ include "volchart.queueMayChange" . }}
  variables:
    {{- include "volchart.teamVariables" . | nindent 4 }}
    {{- include "volchart.handOverVariables" . | nindent 4 }}
    - name: isVolcanoKind
      expression: request.kind.group.endsWith(".volcano.sh")
    # Where the pod or the Volcano job is, within the object.
    - name: path
      expression: >-
        (request.kind.kind == "CronJob" ? "/spec/jobTemplate" : "")
        + (request.kind.kind == "Pod" || variables.isVolcanoKind ? "" : "/spec/template")
    # Each list below has an entry for the new object and, on an update, one for the old.
    - name: parts
      expression: >-
        (oldObject == null ? [object] : [object, oldObject]).map(o,
        request.kind.kind == "CronJob" ? o.spec.jobTemplate : o).map(o,
        request.kind.kind == "Pod" || variables.isVolcanoKind ? o : o.spec.template)
    # The CRDs have already filled in `default` by now, so in Volcano's kinds that value counts as no queue.
    - name: wantsQueue
      expression: >-
        variables.parts.map(part, variables.isVolcanoKind
        ? part.spec.?queue.orValue("") in ["", "default"]
        && (part.spec.?schedulerName.orValue("") == "" || part.spec.schedulerName in variables.volcanoNames)
        : ["scheduling.k8s.io/group-name", "scheduling.volcano.sh/queue-name"].all(key,
        part.?metadata.?annotations[?key].orValue("") == "")
        && (part.spec.schedulerName in variables.volcanoNames
        || variables.capturesAll && part.spec.schedulerName == "default-scheduler"))
    - name: namesNoScheduler
      expression: >-
        variables.parts.map(part, variables.isVolcanoKind
        ? request.kind.kind != "PodGroup" && part.spec.?schedulerName.orValue("") == ""
        : variables.capturesAll && part.spec.schedulerName == "default-scheduler")
    # An update does not move work that is older than the team. But if a reapplied manifest removes the queue or the
    # scheduler, they are set again.
    - name: placeable
      expression: oldObject == null || !variables.wantsQueue[1] && !variables.namesNoScheduler[1]
    - name: getsQueue
      expression: variables.placeable && variables.wantsQueue[0]
    - name: getsScheduler
      expression: >-
        request.kind.kind != "PodGroup" && variables.placeable && (variables.namesNoScheduler[0]
        || variables.wantsQueue[0] && !(variables.parts[0].spec.schedulerName in {{ include "volchart.names" . }}))
  mutations:
    {{- if not .Values.nodePool.dedicated }}
    {{- $leaves := `request.kind.kind == "Pod" && object.spec.schedulerName != "default-scheduler" && variables.getsScheduler` }}
    {{- if eq .Values.ownership.dispatch "name" }}{{ include "volchart.dropToleration" $leaves | nindent 4 }}{{ end }}
    {{- end }}
    - patchType: JSONPatch
      jsonPatch:
        # An empty map would be removed, so the annotations are added together with their first entry.
        expression: >-
          (!variables.getsQueue ? []
          : variables.isVolcanoKind
          ? [JSONPatch{op: "add", path: variables.path + "/spec/queue", value: variables.defaultQueue}]
          : variables.parts[0].?metadata.?annotations.hasValue()
          ? [JSONPatch{op: "add", path: variables.path + "/metadata/annotations/scheduling.volcano.sh~1queue-name",
          value: variables.defaultQueue}]
          : [JSONPatch{op: "add", path: variables.path + "/metadata/annotations",
          value: {"scheduling.volcano.sh/queue-name": variables.defaultQueue}}])
          + (!variables.getsScheduler ? []
          : [JSONPatch{op: "add", path: variables.path + "/spec/schedulerName",
          value: {{ include "volchart.writtenName" . | toJson }}}])
    {{- if or .Values.nodePool.dedicated .Values.nodePool.taints }}
    {{- include "volchart.poolMutations" . | nindent 4 }}
    {{- end }}
{{- end }}

{{- if ne .Values.ownership.enforce "none" }}
{{- $name := printf "%s-advice" .Release.Name }}
{{- $this := dict "root" . "values" .Values "component" "ownership" "name" $name "action" "Warn" -}}
# Mistakes that only get a warning. One binding cannot both deny and warn, so they need a separate policy.
{{ include "volchart.validatingPolicy" $this }}
  matchConstraints:
    matchPolicy: Equivalent
    {{- include "volchart.userNamespaces" . | nindent 4 }}
    # Skip what the controllers of Deployments, StatefulSets and DaemonSets create, because nobody reads their warnings.
    objectSelector:
      matchExpressions:
        - {key: pod-template-hash, operator: DoesNotExist}
        - {key: controller-revision-hash, operator: DoesNotExist}
    resourceRules:
      {{- /* Each policy slows down every pod creation, so the primary's policy also warns for its secondaries. */}}
      {{- if not .Values.ownership.primaryEnforces }}
      {{ include "volchart.rule" (list "" "pods" "CREATE") }}
      {{- end }}
      {{ include "volchart.rule" (list "batch.volcano.sh" "jobs" "CREATE") }}
      {{- include "volchart.templateRules" . | trim | nindent 6 }}
  matchConditions:
    - name: may-name-a-queue
      expression: >-
        request.kind.kind == "CronJob" || request.kind.group.endsWith(".volcano.sh")
        || [object, {{ include "volchart.podOf" . }}].exists(o, has(o.metadata.annotations)
        && ("scheduling.volcano.sh/queue-name" in o.metadata.annotations
        || "scheduling.k8s.io/group-name" in o.metadata.annotations))
  variables:
    {{- include "volchart.ownershipVariables" . | nindent 4 }}
    # An object that a controller created only repeats the mistake of its owner.
    - name: handWritten
      expression: size(object.metadata.?ownerReferences.orValue([])) == 0
    - name: outerQueue
      expression: >-
        request.kind.kind == "Pod" ? ""
        : string(object.metadata.?annotations[?"scheduling.volcano.sh/queue-name"].orValue(
        request.kind.kind != "CronJob" ? ""
        : object.spec.jobTemplate.?metadata.?annotations[?"scheduling.volcano.sh/queue-name"].orValue("")))
    - name: concernsThis
      expression: >-
        variables.owned.exists(part, variables.outerQueue in part) || variables.self in variables.schedulers
        {{- if .Values.primary }}
        || variables.schedulers.exists(name, name == "default-scheduler" || name in variables.names)
        {{- end }}
  validations:
    - expression: variables.unchanged || !variables.isOwned || !("default-scheduler" in variables.schedulers)
      messageExpression: >-
        "the default scheduler ignores the queue " + variables.queue + "; to use it, set schedulerName: "
        + {{ include "volchart.writtenName" . | toJson }}
    {{- if .Values.primary }}
    - expression: >-
        request.kind.kind != "Pod" || variables.isOwned || variables.queue in ["", "default"]
        || !("default-scheduler" in variables.schedulers)
      messageExpression: >-
        "the default scheduler ignores the queue " + variables.queue + "; to use it, set schedulerName to the name of its scheduler"
    {{- end }}
    - expression: >-
        variables.outerQueue == "" || variables.outerQueue == variables.queue
        || !variables.handWritten || !variables.concernsThis
      messageExpression: >-
        "Volcano ignores the annotation scheduling.volcano.sh/queue-name on a " + request.kind.kind + " itself; "
        + (variables.isVolcanoKind ? "set the job's spec.queue" : "move it to the pod template")
{{- end }}

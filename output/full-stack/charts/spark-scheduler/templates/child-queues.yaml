{{- if and (ne .Values.ownership.enforce "none") (not .Values.primary) .Values.queues }}
{{- $name := printf "%s-child-queues" .Release.Name }}
{{- $this := dict "root" . "values" .Values "component" "ownership" "name" $name "action" (title .Values.ownership.enforce) -}}
# A scheduler crashes if it sees a queue but not that queue's parent. So a child must have the same owner as its parent.
{{ include "volchart.validatingPolicy" $this }}
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [scheduling.volcano.sh]
        apiVersions: ["*"]
        resources: [queues]
        operations: [CREATE, UPDATE]
        scope: Cluster
  variables:
    - name: self
      expression: {{ toJson .Values.schedulerName | squote }}
    {{- include "volchart.ownedQueues" . | nindent 4 }}
    - name: parent
      expression: object.?spec.?parent.orValue("")
    - name: owner
      expression: object.metadata.?labels[?"volchart.io/scheduler"].orValue("")
    - name: labelled
      expression: >-
        variables.owner == variables.self && object.metadata.?labels[?"volchart.io/secondary"].hasValue()
    # A whole tree may move to another owner, one queue at a time.
    - name: settled
      expression: >-
        oldObject != null && oldObject.?spec.?parent.orValue("") == variables.parent
        && (variables.owner != "" && variables.owner != variables.self
        || oldObject.metadata.?labels.orValue({}) == object.metadata.?labels.orValue({}))
  validations:
    - expression: variables.labelled || variables.settled || !variables.owned.exists(part, variables.parent in part)
      reason: Forbidden
      messageExpression: >-
        "the parent " + string(variables.parent) + " belongs to the scheduler " + variables.self
        + "; declare this queue in its profile, or label it volchart.io/scheduler=" + variables.self
        + " and volchart.io/secondary=true"
{{- end }}

{{- if ne .Values.ownership.enforce "none" }}
{{- $this := dict "root" . "values" .Values "component" "ownership" "action" (title .Values.ownership.enforce) }}
{{- $fenced := and (not .Values.primary) .Values.queues }}
{{- $submitters := dict }}
{{- $examples := list }}
{{- range .Values.queues }}
  {{- if .namespaces }}{{ $_ := set $submitters .name .namespaces }}{{ end }}
  {{- if lt (len $examples) 10 }}{{ $examples = append $examples .name }}{{ end }}
{{- end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-ownership
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
spec:
  {{- include "volchart.workloads" . | nindent 2 }}
    - name: strangers
      expression: variables.schedulers.filter(name, name != variables.self && name != "default-scheduler")
    - name: submitters
      expression: {{ toJson $submitters | squote }}
  validations:
    - expression: variables.unchanged || !(variables.queue in variables.owned) || size(variables.strangers) == 0
      reason: Forbidden
      messageExpression: >-
        "the queue " + variables.queue + " belongs to the scheduler " + variables.self + ", not to "
        + variables.strangers[0] + "; set schedulerName: " + variables.self + ", or choose another queue"
    {{- if $fenced }}
    - expression: >-
        variables.unchanged || !(variables.self in variables.schedulers)
        || variables.queue == "" || variables.queue in variables.owned
      reason: Forbidden
      messageExpression: >-
        "the scheduler " + variables.self + " does not own the queue " + variables.queue + "; name one of its own "
        + "({{ join ", " $examples }}{{ if gt (len .Values.queues) 10 }} and others{{ end }}) in "
        + (variables.isVolcanoKind ? "the job's spec.queue" : "the pod's annotation scheduling.volcano.sh/queue-name")
    {{- end }}
    {{- if $submitters }}
    - expression: >-
        variables.unchanged || !(variables.queue in variables.submitters)
        || request.namespace in variables.submitters[variables.queue]
        || request.kind.kind != "PodGroup" && !(variables.self in variables.schedulers)
      reason: Forbidden
      messageExpression: >-
        "the queue " + variables.queue + " of the scheduler " + variables.self + " takes no work from the namespace "
        + request.namespace + "; submit from " + variables.submitters[variables.queue].join(" or ")
        + ", or choose another queue"
    {{- end }}
---
{{ include "volchart.binding" (set $this "name" (printf "%s-ownership" .Release.Name)) }}
{{- if $fenced }}
---
# A queue whose parent a scheduler cannot see crashes that scheduler, so a child must be hidden with its parent.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-child-queues
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
spec:
  failurePolicy: Ignore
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
    - expression: {{ printf "!(variables.parent in %s) || variables.labelled || variables.settled" (include "volchart.ownedQueues" .) | squote }}
      reason: Forbidden
      messageExpression: >-
        "the parent " + string(variables.parent) + " belongs to the scheduler " + variables.self
        + "; declare this queue in its profile, or label it volchart.io/scheduler=" + variables.self
        + " and volchart.io/secondary=true"
---
{{ include "volchart.binding" (set $this "name" (printf "%s-child-queues" .Release.Name)) }}
{{- end }}
{{- end }}

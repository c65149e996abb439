{{- if ne .Values.ownership.enforce "none" }}
{{- $name := printf "%s-advice" .Release.Name }}
{{- $this := dict "root" . "values" .Values "component" "ownership" "name" $name "action" "Warn" -}}
# Mistakes that only earn a warning. One binding cannot both deny and warn, so these have a policy of their own.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
spec:
  {{- include "volchart.workloads" . | nindent 2 }}
    # What a controller made only repeats its owner's mistake.
    - name: handWritten
      expression: size(object.metadata.?ownerReferences.orValue([])) == 0
    - name: outerQueue
      expression: >-
        request.kind.kind in ["Pod", "PodGroup"] ? ""
        : string(object.metadata.?annotations[?"scheduling.volcano.sh/queue-name"].orValue(
        request.kind.kind != "CronJob" ? ""
        : object.spec.jobTemplate.?metadata.?annotations[?"scheduling.volcano.sh/queue-name"].orValue("")))
    - name: concernsThis
      expression: >-
        variables.outerQueue in variables.owned || variables.self in variables.schedulers
        {{- if .Values.primary }}
        || "default-scheduler" in variables.schedulers
        {{- end }}
  validations:
    - expression: >-
        variables.unchanged || !(variables.queue in variables.owned) || !("default-scheduler" in variables.schedulers)
      messageExpression: >-
        "the default scheduler ignores the queue " + variables.queue + "; to use it, set schedulerName: "
        + variables.self
    - expression: >-
        variables.outerQueue == "" || variables.outerQueue == variables.queue
        || !variables.handWritten || !variables.concernsThis
      messageExpression: >-
        "Volcano ignores the annotation scheduling.volcano.sh/queue-name on a " + request.kind.kind + " itself; "
        + (variables.isVolcanoKind ? "set the job's spec.queue" : "move it to the pod template")
---
{{ include "volchart.binding" $this }}
{{- end }}

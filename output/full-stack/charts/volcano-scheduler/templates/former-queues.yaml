{{- if ne .Values.ownership.enforce "none" }}
{{- $name := printf "%s-former-queues" .Release.Name }}
{{- $this := dict "root" . "values" .Values "component" "ownership" "name" $name "action" "Deny" -}}
# A Queue that is removed from the chart stays in the cluster. This policy keeps enforcing the restrictions that are written
# on that Queue. Helm, Argo CD and Flux leave this scheduler's labels on it.
{{ include "volchart.validatingPolicy" (merge (dict "binding" (include "volchart.keptQueues" .)) $this) }}
  paramKind: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue}
  # For each binding, the API server goes through every Queue before it applies any filter. That is slow, so pods are not
  # matched. No pod starts without a PodGroup, and PodGroups are matched.
  {{- include "volchart.submissions" (dict "pods" false) | nindent 2 }}
  variables:
    {{- include "volchart.enteringVariables" . | nindent 4 }}
    - name: isConcerned
      expression: variables.queue == params.metadata.name && variables.enters
    - name: allowed
      expression: string(params.metadata.?annotations[?"volchart.io/namespaces"].orValue(""))
    # The pods of a PodGroup were not checked, so a PodGroup counts as new work unless it belongs to a Volcano job.
    - name: continues
      expression: >-
        {{ include "volchart.continuesWork" . }} && (request.kind.kind != "PodGroup"
        || object.metadata.ownerReferences.exists(owner, owner.apiVersion.startsWith("batch.volcano.sh/")))
  validations:
    - expression: >-
        !variables.isConcerned || !params.metadata.?annotations[?"volchart.io/state"].orValue("").endsWith("closed")
        || variables.continues
      reason: Forbidden
      messageExpression: >-
        "the queue " + variables.queue + " is closed, and takes no new work; choose another queue"
    - expression: >-
        !variables.isConcerned || variables.allowed == "" || request.namespace in variables.allowed.split(",")
      reason: Forbidden
      messageExpression: >-
        "the queue " + variables.queue + " takes no work from the namespace " + request.namespace
        + "; choose another queue"
{{- if not .Values.ownership.primaryEnforces }}
---
# `volchart apply` removes the scheduler's labels from such a Queue, so this binding matches Queues without them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}-released
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector:
      matchExpressions:
        - {key: volchart.io/restricted, operator: Exists}
        - {key: volchart.io/scheduler, operator: DoesNotExist}
{{- end }}
{{- end }}

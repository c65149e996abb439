{{- if ne .Values.ownership.enforce "none" }}
{{- $name := printf "%s-former-queues" .Release.Name }}
{{- $this := dict "root" . "values" .Values "component" "ownership" "name" $name "action" "Deny" -}}
# A Queue that leaves a chart stays in the cluster. This policy reads who was shut out from the Queue itself.
# Helm, Argo CD and Flux leave such a Queue with this scheduler's labels.
{{ include "volchart.validatingPolicy" (merge (dict "binding" (include "volchart.keptQueues" .)) $this) }}
  paramKind: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue}
  # For each binding, the API server goes through every Queue ahead of any filter. So pods are left out: none starts
  # without a PodGroup.
  {{- include "volchart.submissions" (dict "pods" false) | nindent 2 }}
  variables:
    {{- include "volchart.enteringVariables" . | nindent 4 }}
    - name: isConcerned
      expression: variables.queue == params.metadata.name && variables.enters
    - name: allowed
      expression: string(params.metadata.?annotations[?"volchart.io/namespaces"].orValue(""))
    # A PodGroup stands for pods that were not judged, unless it is a Volcano job's.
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
# `volchart apply` takes the scheduler's labels off such a Queue.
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

{{- $closed := dict }}
{{- range .Values.queues }}{{ if hasSuffix "closed" .state }}{{ $_ := set $closed .name "" }}{{ end }}{{ end }}
{{- if $closed }}
{{- $name := printf "%s-closed-queues" .Release.Name -}}
# Volcano starts no pod in a Queue that is not Open. So the Queue stays Open for existing work, and this refuses new work.
{{ include "volchart.validatingPolicy" (dict "root" . "values" .Values "component" "ownership" "name" $name "action" "Deny") }}
  {{- include "volchart.submissions" (dict "pods" true) | nindent 2 }}
    - name: is-new-work
      expression: >-
        !{{ include "volchart.continuesWork" . }}
  variables:
    {{- include "volchart.enteringVariables" . | nindent 4 }}
    {{- include "volchart.table" (dict "name" "closed" "table" $closed) | nindent 4 }}
  validations:
    - expression: '!variables.closed.exists(part, variables.queue in part) || !variables.enters'
      reason: Forbidden
      messageExpression: >-
        "the queue " + variables.queue + " is closed, and takes no new work; choose another queue"
{{- end }}

{{/* This scheduler's queues as a CEL list. `default` is nobody's: work that names no queue lands there. */}}
{{- define "volchart.ownedQueues" -}}
{{- $names := list }}
{{- range .Values.queues }}{{ $names = append $names .name }}{{ end }}
{{- toJson (without $names "default") -}}
{{- end }}

{{/* A policy's binding. Takes a dict with "root", "values", "component", the policy's "name" and its "action". */}}
{{- define "volchart.binding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .name }}
  labels:
    {{- include "volchart.labels" . | nindent 4 }}
spec:
  policyName: {{ .name }}
  validationActions: [{{ .action }}]
{{- end }}

{{/* The workloads that a policy sees, and CEL variables for the queue and the schedulers that each asks for. */}}
{{- define "volchart.workloads" -}}
# A fault in the policy must never stop the cluster's other work.
failurePolicy: Ignore
matchConstraints:
  matchPolicy: Equivalent
  namespaceSelector: {}
  objectSelector: {}
  resourceRules:
    # These cannot change their queue or scheduler.
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
    - {apiGroups: [batch.volcano.sh], apiVersions: ["*"], resources: [jobs], operations: [CREATE], scope: Namespaced}
    - apiGroups: [scheduling.volcano.sh]
      apiVersions: ["*"]
      resources: [podgroups]
      operations: [CREATE]
      scope: Namespaced
    {{- range $group, $resources := dict "" "replicationcontrollers" "apps" "deployments replicasets statefulsets daemonsets"
      "batch" "jobs cronjobs" "batch.volcano.sh" "cronjobs" "flow.volcano.sh" "jobtemplates" }}
    - apiGroups: [{{ quote $group }}]
      apiVersions: ["*"]
      resources: [{{ replace " " ", " $resources }}]
      operations: [CREATE, UPDATE]
      scope: Namespaced
    {{- end }}
variables:
  - name: self
    expression: {{ toJson .Values.schedulerName | squote }}
  - name: owned
    expression: {{ include "volchart.ownedQueues" . | squote }}
  - name: routed
    expression: {{ printf "request.namespace in %s" (toJson .Values.route.namespaces) | squote }}
  - name: fallbackQueue
    {{- if .Values.ownership.namespaceQueues }}
    expression: >-
      has(namespaceObject.metadata.annotations) && "scheduling.volcano.sh/queue-name" in namespaceObject.metadata.annotations
      ? namespaceObject.metadata.annotations["scheduling.volcano.sh/queue-name"] : "default"
    {{- else }}
    expression: '"default"'
    {{- end }}
  - name: isVolcanoKind
    expression: request.kind.group.endsWith(".volcano.sh")
  # Each list below has an entry for the new object and, on an update, one for the old.
  - name: specs
    expression: >-
      (oldObject == null ? [object] : [object, oldObject]).map(o,
      request.kind.kind == "CronJob" ? o.spec.jobTemplate.spec : o.spec)
  - name: pods
    expression: >-
      request.kind.kind == "Pod" ? [object] : variables.specs.map(spec, spec.template)
  - name: grouped
    expression: >-
      variables.pods.map(pod, pod.?metadata.?annotations[?"scheduling.k8s.io/group-name"].orValue("") != "")
  # A pod that is tied to a PodGroup and names no queue itself gets "": it cannot be judged here.
  - name: namedQueues
    expression: >-
      variables.isVolcanoKind
      ? variables.specs.map(spec, spec.?queue.orValue("") == "" ? "default" : string(spec.queue))
      : variables.pods.map(pod, pod.?metadata.?annotations[?"scheduling.k8s.io/group-name"].orValue("") != ""
      ? string(pod.metadata.annotations[?"volcano.sh/queue-name"].orValue(
      pod.metadata.?labels[?"volcano.sh/queue-name"].orValue("")))
      : pod.?metadata.?annotations[?"scheduling.volcano.sh/queue-name"].orValue("") == "" ? "default"
      : string(pod.metadata.annotations["scheduling.volcano.sh/queue-name"]))
  - name: namedSchedulers
    expression: >-
      variables.isVolcanoKind
      ? variables.specs.map(spec, spec.?tasks.orValue([]).map(task,
      task.?template.?spec.?schedulerName.orValue("") != "" ? string(task.template.spec.schedulerName)
      : spec.?schedulerName.orValue("") != "" ? string(spec.schedulerName)
      : {{ ternary "variables.self" (quote "volcano") .Values.primary }}))
      : variables.pods.map(pod, [string(pod.spec.?schedulerName.orValue("default-scheduler"))])
  # Work that was admitted before must still scale down, finish and be deleted.
  - name: unchanged
    expression: >-
      oldObject != null && variables.namedQueues[0] == variables.namedQueues[1]
      && variables.namedSchedulers[0].all(name, name in variables.namedSchedulers[1])
  - name: queue
    expression: >-
      variables.namedQueues[0] == "default" ? variables.fallbackQueue : variables.namedQueues[0]
  - name: schedulers
    expression: >-
      variables.namedSchedulers[0].map(name, variables.routed && (name == "volcano"
      || name == "default-scheduler" && !variables.isVolcanoKind && variables.grouped[0]) ? variables.self : name)
{{- end }}

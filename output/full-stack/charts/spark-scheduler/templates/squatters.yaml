{{- if .Values.squatters.schedulerNames }}
{{- $this := dict "root" . "values" (.Values.controller | default .Values) "component" "squatters"
  "name" (printf "%s-squatters" .Release.Name) "action" (title .Values.squatters.enforce) -}}
# The policy must know the dedicated schedulers of all releases. It cannot read objects, but it can ask the authorizer. So
# each release lists its schedulers in a role. The resource and the ServiceAccount do not exist, so nobody gains access.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-dedicated
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
rules:
  - apiGroups: [volchart.io]
    resources: [dedicatedschedulers]
    resourceNames: {{ toJson .Values.squatters.schedulerNames }}
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-dedicated
  labels:
    {{- include "volchart.labels" $this | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Name }}-dedicated
subjects:
  - {kind: ServiceAccount, name: dedicated-pools, namespace: volchart}
{{- if ne .Values.squatters.enforce "none" }}
---
{{ include "volchart.validatingPolicy" $this }}
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    {{- include "volchart.userNamespaces" . | nindent 4 }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE], scope: Namespaced}
  matchConditions:
    - name: begins-to-tolerate
      expression: >-
        object.spec.?tolerations.orValue([]).exists(each, each.?key.orValue("") == "volchart.io/dedicated")
        && (oldObject == null
        || !oldObject.spec.?tolerations.orValue([]).exists(each, each.?key.orValue("") == "volchart.io/dedicated"))
  variables:
    - name: dedicated
      expression: >-
        object.spec.schedulerName in {{ toJson .Values.squatters.schedulerNames }}
        || authorizer.serviceAccount("volchart", "dedicated-pools").group("volchart.io").resource("dedicatedschedulers")
        .name(object.spec.schedulerName).check("use").allowed()
    # Anyone can write an owner reference, so also check that the caller may create pods in every namespace, as controllers
    # do.
    - name: onEveryNode
      expression: >-
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ["DaemonSet", "Node"])
        && authorizer.group("").resource("pods").check("create").allowed()
    # Pods of Volcano and of schedulers, from any release, are recognised by the permissions of their ServiceAccount.
    - name: ofVolcano
      expression: >-
        authorizer.serviceAccount(request.namespace, object.spec.serviceAccountName)
        .group("scheduling.volcano.sh").resource("podgroups").check("watch").allowed()
    - name: ofScheduler
      expression: >-
        authorizer.serviceAccount(request.namespace, object.spec.serviceAccountName)
        .group("").resource("pods").subresource("binding").check("create").allowed()
  validations:
    - expression: variables.dedicated || variables.onEveryNode || variables.ofVolcano || variables.ofScheduler
      reason: Forbidden
      messageExpression: >-
        "the taint volchart.io/dedicated keeps nodes for their own scheduler, and " + string(object.spec.schedulerName)
        + " has no dedicated pool; remove that toleration, or set the schedulerName of the pool's scheduler"
{{- end }}
{{- end }}

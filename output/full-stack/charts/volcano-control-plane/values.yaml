# Generated from the profile "full-stack". Edit it and render again, or override these with Helm.

# The volchart profile that owns this release. Every object gets it as a label.
profile: full-stack

# The controller makes PodGroups for these schedulers. The first is the default for jobs.
schedulerNames:
- volcano
- spark

# Volcano's controller manager.
controller:
  # Replaces the name of the Deployment and its related objects.
  fullnameOverride: ""
  # Replaces the selector, which cannot change after the install.
  selectorLabels: {}
  # The image, with its tag or digest.
  image: docker.io/volcanosh/vc-controller-manager:v1.15.1
  # When the kubelet pulls the image.
  imagePullPolicy: IfNotPresent
  # Secrets for pulling images.
  imagePullSecrets: []
  # With more than one, the pods are spread out and get a PodDisruptionBudget.
  replicas: 1
  # Log verbosity.
  logLevel: 2
  # Extra command-line flags, each written as --name=value.
  extraArgs: []
  # Environment variables for the main container.
  env: []
  # Requests and limits of the main container.
  resources:
    requests:
      cpu: "100m"
      memory: "128Mi"
  # The nodes on which these pods run.
  nodeSelector: {}
  # Taints that these pods tolerate.
  tolerations: []
  # Node and pod affinity.
  affinity: {}
  # Replaces the default spreading over nodes and zones.
  topologySpreadConstraints: []
  # For a system-* class, the chart adds a ResourceQuota that allows it.
  priorityClassName: system-cluster-critical
  # The pods' security context.
  securityContext:
    runAsNonRoot: true
    seccompProfile:
      type: RuntimeDefault
    runAsUser: 1000
    runAsGroup: 1000
  # Every container's security context.
  containerSecurityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop:
      - ALL
  # Labels on the pods.
  podLabels: {}
  # Annotations on the pods.
  podAnnotations: {}
  # Labels on every object.
  commonLabels: {}
  # Extra volumes for the pods.
  extraVolumes: []
  # Extra volume mounts for the main container.
  extraVolumeMounts: []
  # The IP families of the Service.
  service:
    # If empty, the Service has a single stack.
    ipFamilyPolicy: ""
    # If empty, the cluster's default is used.
    ipFamilies: []
  # The rules of the ClusterRole.
  rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - list
    - watch
    - create
    - update
    - patch
  - apiGroups:
    - ""
    resources:
    - pods
    verbs:
    - get
    - list
    - watch
    - create
    - patch
    - delete
  - apiGroups:
    - ""
    resources:
    - pods
    verbs:
    - update
  - apiGroups:
    - ""
    resources:
    - persistentvolumeclaims
    verbs:
    - get
    - list
    - watch
    - create
  - apiGroups:
    - ""
    resources:
    - services
    verbs:
    - get
    - list
    - watch
    - create
    - delete
  - apiGroups:
    - ""
    resources:
    - configmaps
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - delete
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - get
    - create
    - update
    - delete
  - apiGroups:
    - ""
    resources:
    - nodes
    verbs:
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - pods/finalizers
    - replicationcontrollers/finalizers
    verbs:
    - update
    - patch
  - apiGroups:
    - apps
    resources:
    - replicasets/finalizers
    - statefulsets/finalizers
    - daemonsets/finalizers
    verbs:
    - update
  - apiGroups:
    - batch
    resources:
    - jobs/finalizers
    verbs:
    - update
  - apiGroups:
    - apps
    resources:
    - replicasets
    - statefulsets
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - apps
    resources:
    - daemonsets
    verbs:
    - get
  - apiGroups:
    - batch
    resources:
    - jobs
    verbs:
    - get
  - apiGroups:
    - networking.k8s.io
    resources:
    - networkpolicies
    verbs:
    - get
    - create
    - delete
  - apiGroups:
    - scheduling.k8s.io
    resources:
    - priorityclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - batch.volcano.sh
    resources:
    - jobs
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - delete
  - apiGroups:
    - batch.volcano.sh
    resources:
    - jobs/status
    - jobs/finalizers
    verbs:
    - update
    - patch
  - apiGroups:
    - batch.volcano.sh
    resources:
    - cronjobs
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - delete
  - apiGroups:
    - batch.volcano.sh
    resources:
    - cronjobs/status
    - cronjobs/finalizers
    verbs:
    - update
    - patch
  - apiGroups:
    - bus.volcano.sh
    resources:
    - commands
    verbs:
    - get
    - list
    - watch
    - delete
  - apiGroups:
    - scheduling.volcano.sh
    resources:
    - podgroups
    - queues
    - queues/status
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - delete
    - patch
  - apiGroups:
    - flow.volcano.sh
    resources:
    - jobflows
    - jobtemplates
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - delete
  - apiGroups:
    - flow.volcano.sh
    resources:
    - jobflows/status
    - jobflows/finalizers
    verbs:
    - update
    - patch
  - apiGroups:
    - flow.volcano.sh
    resources:
    - jobtemplates/status
    - jobtemplates/finalizers
    verbs:
    - update
    - patch
  - apiGroups:
    - topology.volcano.sh
    resources:
    - hypernodes
    - hypernodes/status
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - delete
    - patch
  - apiGroups:
    - shard.volcano.sh
    resources:
    - nodeshards
    - nodeshards/status
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - delete
    - patch
  - apiGroups:
    - config.volcano.sh
    resources:
    - colocationconfigurations
    verbs:
    - get
    - list
    - watch
  # Elect one active replica. This must be on if there is more than one.
  leaderElection: true
  # Serve metrics, and create a Service for them.
  metricsEnabled: true
  # A ServiceMonitor for the Prometheus Operator.
  serviceMonitor:
    # Create a ServiceMonitor. The Prometheus Operator's CRDs must be installed.
    enabled: false
    # Labels by which your Prometheus selects the ServiceMonitor.
    labels: {}
    # Time between scrapes.
    interval: "30s"
  # Run the controller. In a cluster without one, no queue opens and no job starts.
  enabled: true
  # The controller's config file, for network topology discovery.
  config: {}
  # The flag that turns the sharding controller on.
  shardingArgs: []
  # The sharding controller's config. If empty, Volcano's built-in shards are used.
  shardingConfig: {}
  # Labels on the ClusterRoles vcjob-editor-role and vcjob-viewer-role.
  userRoleLabels: {}

# Volcano's admission server and its webhooks.
admission:
  # Replaces the name of the Deployment and its related objects.
  fullnameOverride: ""
  # Replaces the selector, which cannot change after the install.
  selectorLabels: {}
  # The image, with its tag or digest.
  image: docker.io/volcanosh/vc-webhook-manager:v1.15.1
  # When the kubelet pulls the image.
  imagePullPolicy: IfNotPresent
  # Secrets for pulling images.
  imagePullSecrets: []
  # With more than one, the pods are spread out and get a PodDisruptionBudget.
  replicas: 1
  # Log verbosity.
  logLevel: 2
  # Extra command-line flags, each written as --name=value.
  extraArgs: []
  # Environment variables for the main container.
  env: []
  # Requests and limits of the main container.
  resources:
    requests:
      cpu: "100m"
      memory: "128Mi"
  # The nodes on which these pods run.
  nodeSelector: {}
  # Taints that these pods tolerate.
  tolerations: []
  # Node and pod affinity.
  affinity: {}
  # Replaces the default spreading over nodes and zones.
  topologySpreadConstraints: []
  # For a system-* class, the chart adds a ResourceQuota that allows it.
  priorityClassName: system-cluster-critical
  # The pods' security context.
  securityContext:
    runAsNonRoot: true
    seccompProfile:
      type: RuntimeDefault
    runAsUser: 1000
    runAsGroup: 1000
  # Every container's security context.
  containerSecurityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop:
      - ALL
  # Labels on the pods.
  podLabels: {}
  # Annotations on the pods.
  podAnnotations: {}
  # Labels on every object.
  commonLabels: {}
  # Extra volumes for the pods.
  extraVolumes: []
  # Extra volume mounts for the main container.
  extraVolumeMounts: []
  # The IP families of the Service.
  service:
    # If empty, the Service has a single stack.
    ipFamilyPolicy: ""
    # If empty, the cluster's default is used.
    ipFamilies: []
  # The rules of the ClusterRole.
  rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - create
    - patch
  - apiGroups:
    - ""
    resources:
    - configmaps
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - namespaces
    - services
    verbs:
    - get
  - apiGroups:
    - scheduling.volcano.sh
    resources:
    - queues
    - podgroups
    verbs:
    - get
    - list
    - watch
  # Run Volcano's admission webhooks.
  enabled: true
  # The port on which the pod listens.
  port: 8443
  # The port of the health endpoint. With 0, the probes connect to `port` instead.
  healthPort: 11251
  # The port of the Service.
  servicePort: 443
  # Use the node's network. Turn this on if the API server cannot reach the pod network.
  hostNetwork: false
  # The TLS certificate of the webhooks.
  certificate:
    # generated (by an init container), cert-manager or existing-secret.
    mode: generated
    # The Secret with tls.crt, tls.key and ca.crt.
    secretName: volcano-admission-secret
    # The issuer in cert-manager mode. If empty, the chart creates its own CA.
    issuerRef: {}
    # Raise this to restart the pods. In generated mode, that also replaces the certificate.
    revision: 0
  # The admission config file.
  config:
    resourceGroups: []
  # Limits the webhooks to the namespaces that match this label selector.
  namespaceSelector: {}
  # The webhooks to serve and register.
  webhooks:
  - path: /jobs/mutate
    name: mutatejob.volcano.sh
    rule:
      apiGroups:
      - batch.volcano.sh
      apiVersions:
      - v1alpha1
      resources:
      - jobs
      operations:
      - CREATE
    failurePolicy: Fail
    condition: ""
    namespaces: []
  - path: /jobs/validate
    name: validatejob.volcano.sh
    rule:
      apiGroups:
      - batch.volcano.sh
      apiVersions:
      - v1alpha1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    failurePolicy: Fail
    condition: ""
    namespaces: []
  - path: /cronjobs/validate
    name: validatecronjob.volcano.sh
    rule:
      apiGroups:
      - batch.volcano.sh
      apiVersions:
      - v1alpha1
      resources:
      - cronjobs
      operations:
      - CREATE
      - UPDATE
    failurePolicy: Fail
    condition: ""
    namespaces: []
  - path: /queues/mutate
    name: mutatequeue.volcano.sh
    rule:
      apiGroups:
      - scheduling.volcano.sh
      apiVersions:
      - v1beta1
      resources:
      - queues
      operations:
      - CREATE
    failurePolicy: Fail
    condition: ""
    namespaces: []
  - path: /queues/validate
    name: validatequeue.volcano.sh
    rule:
      apiGroups:
      - scheduling.volcano.sh
      apiVersions:
      - v1beta1
      resources:
      - queues
      operations:
      - CREATE
      - UPDATE
      - DELETE
    failurePolicy: Fail
    condition: ""
    namespaces: []
  - path: /podgroups/validate
    name: validatepodgroup.volcano.sh
    rule:
      apiGroups:
      - scheduling.volcano.sh
      apiVersions:
      - v1beta1
      resources:
      - podgroups
      operations:
      - CREATE
    failurePolicy: Fail
    condition: ""
    namespaces: []
  - path: /hypernodes/validate
    name: validatehypernodes.volcano.sh
    rule:
      apiGroups:
      - topology.volcano.sh
      apiVersions:
      - v1alpha1
      resources:
      - hypernodes
      operations:
      - CREATE
      - UPDATE
    failurePolicy: Fail
    condition: ""
    namespaces: []
  # The init container's security context. If empty, containerSecurityContext is used.
  initContainerSecurityContext: {}
  # Admission policies that do Volcano's checks in CEL. They work even if `enabled` is false.
  policies:
    # Refuse invalid jobs, queues, pods, HyperNodes and JobFlows.
    validating: false
    # Fill in the defaults of jobs, queues and PodGroups. This needs MutatingAdmissionPolicy.
    mutating: false
    # Namespaces in which a team's own policy sets the default scheduler and queue.
    teamNamespaces: []

# The policy against pods that tolerate volchart.io/dedicated but name no dedicated scheduler.
squatters:
  # What the API server does with such a pod: deny, warn or none.
  enforce: deny
  # Schedulers whose pods may tolerate the taint, besides those that other releases list. If empty, this chart has no such policy.
  schedulerNames: []

# Alerts and a dashboard.
monitoring:
  # The release that the alerting rules watch, as namespace/name.
  madeFor: ""
  # Labels by which your Prometheus selects the rules.
  ruleLabels: {}
  # The groups of the PrometheusRule. They do not change when you override other values.
  ruleGroups: []
  # Labels by which Grafana's sidecar finds the dashboard.
  dashboardLabels: {}
  # Annotations on the dashboard's ConfigMap.
  dashboardAnnotations: {}
  # The namespace of the dashboard's ConfigMap. If empty, the release's namespace is used.
  dashboardNamespace: ""
  # The Grafana dashboard. If empty, no ConfigMap is created.
  dashboard: {}

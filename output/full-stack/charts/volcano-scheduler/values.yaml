# Generated from the profile "full-stack". Edit it and render again, or override these with Helm.

# The volchart profile that owns this release. Every object gets it as a label.
profile: full-stack

# The schedulerName that pods use.
schedulerName: volcano

# Other values of schedulerName that this scheduler answers to.
aliases: []

# Whether it also runs `default` and undeclared queues. A cluster has only one primary.
primary: true

# The nodes on which the scheduler places pods.
nodePool:
  # The key of the node label that selects the pool. If empty, all nodes are used.
  label: pool
  # A node is in the pool if its label has one of these values.
  values:
  - general
  # The nodes have the taint volchart.io/dedicated:NoSchedule, and pods get a toleration for it.
  dedicated: false
  # Other taints that the nodes have. Pods get tolerations for them.
  taints: []
  # Also give pods a node selector for the pool, which an autoscaler can see.
  selector: false
  # If true, the chart also installs on a cluster that does not serve MutatingAdmissionPolicy.
  webhook: false

# The queues that this scheduler owns. Uninstalling the release does not delete them.
queues: []

# The teams whose work this scheduler runs.
teams: []

# The policy against pods that tolerate volchart.io/dedicated but name no dedicated scheduler.
squatters:
  # What the API server does with such a pod: deny, warn or none.
  enforce: deny
  # Schedulers whose pods may tolerate the taint, besides those that other releases list. If empty, this chart has no such policy.
  schedulerNames: []

# How this scheduler's queues are kept apart from those of other schedulers.
ownership:
  # What the API server does with work that names the wrong queue: deny, warn or none.
  enforce: deny
  # shared, or private to hide other schedulers' queues from this one.
  view: shared
  # name, or queue to also answer to the name volcano. queue needs the private view.
  dispatch: name
  # Whether another scheduler may also answer to this secondary's name.
  sharedName: false
  # The names that the primary scheduler answers to. Empty if they are not known.
  primaryNames:
  - volcano
  # Whether admission lets a namespace's annotation choose the queue of its PodGroups.
  namespaceQueues: false
  # Whether the primary's release has the checks that a cluster needs only once.
  primaryEnforces: false

# For operators that force the scheduler name volcano on their pods.
route:
  # Pods in these namespaces that ask for volcano are sent to this scheduler.
  namespaces: []
  # What changes the pods: a policy in this chart, or the control plane's webhook.
  via: policy

# Storage provisioners with no CSI driver. Their volumes do not count against a queue.
ignoredProvisioners: []

# The scheduler's config file.
config:
  actions: enqueue, allocate, backfill
  tiers:
  - plugins:
    - name: priority
    - name: gang
      enablePreemptable: false
    - name: conformance
  - plugins:
    - name: drf
      enablePreemptable: false
    - name: predicates
    - name: capacity
    - name: nodeorder
    - name: binpack

# Flags that only some Volcano versions accept.
versionArgs:
- --disable-default-scheduler-config=true

# Replaces the name of the Deployment and its related objects.
fullnameOverride: ""

# Replaces the selector, which cannot change after the install.
selectorLabels: {}

# The image, with its tag or digest.
image: docker.io/volcanosh/vc-scheduler:v1.15.1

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
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - pods/status
  verbs:
  - update
- apiGroups:
  - ""
  resources:
  - pods/binding
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - watch
  - update
  - patch
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  - persistentvolumes
  verbs:
  - list
  - watch
  - update
- apiGroups:
  - ""
  resources:
  - namespaces
  - services
  - replicationcontrollers
  - resourcequotas
  - configmaps
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  - replicasets
  - statefulsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
  - watch
- apiGroups:
  - scheduling.k8s.io
  resources:
  - priorityclasses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - storageclasses
  - csinodes
  - csidrivers
  - csistoragecapacities
  - volumeattachments
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - resource.k8s.io
  resources:
  - deviceclasses
  - resourceslices
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - resource.k8s.io
  resources:
  - devicetaintrules
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaims
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaims/status
  verbs:
  - update
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaims/binding
  verbs:
  - update
  - patch
- apiGroups:
  - batch.volcano.sh
  resources:
  - jobs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - queues
  verbs:
  - get
  - list
  - watch
  - create
  - update
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - queues/status
  verbs:
  - update
- apiGroups:
  - scheduling.volcano.sh
  resources:
  - podgroups
  verbs:
  - list
  - watch
  - update
- apiGroups:
  - nodeinfo.volcano.sh
  resources:
  - numatopologies
  verbs:
  - get
  - list
  - watch
  - delete
- apiGroups:
  - topology.volcano.sh
  resources:
  - hypernodes
  - hypernodes/status
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - shard.volcano.sh
  resources:
  - nodeshards
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - shard.volcano.sh
  resources:
  - nodeshards/status
  verbs:
  - update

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

# The sidecar that provides the private view.
viewProxy:
  # A Caddy image, version 2.11 or later.
  image: docker.io/library/caddy:2.11.2-alpine
  # Requests and limits of the sidecar.
  resources:
    requests:
      cpu: "50m"
      memory: "64Mi"
  # Run a copy of Caddy from an emptyDir, which needs no added capability.
  runCopy: false

# The controller that makes PodGroups for this scheduler's plain pods.
podGroupController:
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
    - create
    - patch
  - apiGroups:
    - ""
    resources:
    - pods
    verbs:
    - get
    - list
    - watch
    - patch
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
    - scheduling.volcano.sh
    resources:
    - podgroups
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - delete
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
  # Turn this on unless the cluster's controller was given this scheduler's name.
  enabled: false

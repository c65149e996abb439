# Made from the profile "full-stack". Change that and render again, or override these with Helm.

# The volchart profile that owns this release. It labels every object.
profile: full-stack

# The schedulerName that pods use.
schedulerName: volcano

# More scheduler names that it answers to.
aliases: []

# Whether it also serves `default` and undeclared queues. One per cluster.
primary: true

# The nodes that it schedules onto.
nodePool:
  # A node label. Empty: every node.
  label: pool
  # The pool is the nodes with any of these values.
  values:
  - general
  # Its nodes carry volchart.io/dedicated:NoSchedule, and its pods tolerate that.
  dedicated: false
  # Other taints that its nodes carry, and that its pods tolerate.
  taints: []
  # With the tolerations, its pods get a selector that an autoscaler can see.
  selector: false
  # Volcano's pod webhook adds these too, so a MutatingAdmissionPolicy is optional.
  webhook: false

# The queues that it owns. An uninstall leaves them in place.
queues: []

# The teams whose work it runs.
teams: []

# Pods that tolerate the taint volchart.io/dedicated and name no dedicated scheduler.
squatters:
  # deny, warn or none: what the API server does with such a pod.
  enforce: deny
  # Names whose pods may tolerate it, beside those that other releases list. Empty: no policy here.
  schedulerNames: []

# How its queues are kept apart from other schedulers'.
ownership:
  # deny, warn or none: what the API server does with misplaced work.
  enforce: deny
  # shared, or private to hide other schedulers' queues from this one.
  view: shared
  # name, or queue to answer to volcano too. That needs the private view.
  dispatch: name
  # Whether work may name this secondary and another scheduler's queue.
  sharedName: false
  # The names that the primary answers to. Empty: not known.
  primaryNames:
  - volcano
  # Whether admission lets a namespace name the queue of its PodGroups.
  namespaceQueues: false
  # Whether the primary's policies do the part that a cluster needs once.
  primaryEnforces: false

# For operators that force the scheduler name volcano on their pods.
route:
  # Pods there that ask for volcano come to this scheduler.
  namespaces: []
  # policy is in this chart; webhook is the control plane's.
  via: policy

# Provisioners with no CSI driver, whose volumes are free.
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

# Flags that only some Volcano versions take.
versionArgs:
- --disable-default-scheduler-config=true

# Replaces the name of the Deployment and its objects.
fullnameOverride: ""

# Replaces the selector, which cannot change after the install.
selectorLabels: {}

# The image, with its tag or digest.
image: docker.io/volcanosh/vc-scheduler:v1.15.1

# When the kubelet pulls it.
imagePullPolicy: IfNotPresent

# Secrets for pulling images.
imagePullSecrets: []

# More than one brings spreading and a PodDisruptionBudget.
replicas: 1

# Log verbosity.
logLevel: 2

# More flags, each as --name=value.
extraArgs: []

# Environment of the main container.
env: []

# Requests and limits of the main container.
resources:
  requests:
    cpu: "100m"
    memory: "128Mi"

# Where these pods run.
nodeSelector: {}

# Taints that these pods tolerate.
tolerations: []

# Node and pod affinity.
affinity: {}

# Replaces the default spreading over nodes and zones.
topologySpreadConstraints: []

# A system-* class brings a ResourceQuota that allows it.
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

# More volumes.
extraVolumes: []

# More mounts in the main container.
extraVolumeMounts: []

# The IP families of its Service.
service:
  # Empty: one family.
  ipFamilyPolicy: ""
  # Empty: the cluster's.
  ipFamilies: []

# Its rights across the cluster.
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

# Must be on for more than one replica.
leaderElection: true

# Serve metrics, behind a Service.
metricsEnabled: true

# Scraping by the Prometheus Operator.
serviceMonitor:
  # Needs the Prometheus Operator's CRDs.
  enabled: false
  # Labels by which your Prometheus selects it.
  labels: {}
  # Time between scrapes.
  interval: "30s"

# Alerts and a dashboard.
monitoring:
  # The namespace/name of the release that the rules watch.
  madeFor: ""
  # Labels by which your Prometheus selects the rules.
  ruleLabels: {}
  # For a PrometheusRule. They follow no other value.
  ruleGroups: []
  # Labels by which Grafana's sidecar finds the dashboard.
  dashboardLabels: {}
  # Annotations on the dashboard's ConfigMap.
  dashboardAnnotations: {}
  # Where that ConfigMap goes. Empty: with the release.
  dashboardNamespace: ""
  # A Grafana dashboard. Empty: none.
  dashboard: {}

# The sidecar of the private view.
viewProxy:
  # A Caddy image, version 2.11 or later.
  image: docker.io/library/caddy:2.11.2-alpine
  # Its requests and limits.
  resources:
    requests:
      cpu: "50m"
      memory: "64Mi"
  # Run a copy of Caddy from an emptyDir, which needs no added capability.
  runCopy: false

# Makes PodGroups for its plain pods.
podGroupController:
  # Replaces the name of the Deployment and its objects.
  fullnameOverride: ""
  # Replaces the selector, which cannot change after the install.
  selectorLabels: {}
  # The image, with its tag or digest.
  image: docker.io/volcanosh/vc-controller-manager:v1.15.1
  # When the kubelet pulls it.
  imagePullPolicy: IfNotPresent
  # Secrets for pulling images.
  imagePullSecrets: []
  # More than one brings spreading and a PodDisruptionBudget.
  replicas: 1
  # Log verbosity.
  logLevel: 2
  # More flags, each as --name=value.
  extraArgs: []
  # Environment of the main container.
  env: []
  # Requests and limits of the main container.
  resources:
    requests:
      cpu: "100m"
      memory: "128Mi"
  # Where these pods run.
  nodeSelector: {}
  # Taints that these pods tolerate.
  tolerations: []
  # Node and pod affinity.
  affinity: {}
  # Replaces the default spreading over nodes and zones.
  topologySpreadConstraints: []
  # A system-* class brings a ResourceQuota that allows it.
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
  # More volumes.
  extraVolumes: []
  # More mounts in the main container.
  extraVolumeMounts: []
  # The IP families of its Service.
  service:
    # Empty: one family.
    ipFamilyPolicy: ""
    # Empty: the cluster's.
    ipFamilies: []
  # Its rights across the cluster.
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
  # Must be on for more than one replica.
  leaderElection: true
  # Serve metrics, behind a Service.
  metricsEnabled: true
  # Scraping by the Prometheus Operator.
  serviceMonitor:
    # Needs the Prometheus Operator's CRDs.
    enabled: false
    # Labels by which your Prometheus selects it.
    labels: {}
    # Time between scrapes.
    interval: "30s"
  # Needed unless the cluster's controller was given this scheduler's name.
  enabled: false

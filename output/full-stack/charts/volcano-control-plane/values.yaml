# Made from the profile "full-stack". Change that and render again, or override these with Helm.

# The volchart profile that owns this release. It labels every object.
profile: full-stack

# Schedulers whose pods get PodGroups. A job that names none gets the first.
schedulerNames:
- volcano
- spark

# Volcano's controller manager.
controller:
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
  # Without a controller in the cluster, no queue opens and no job starts.
  enabled: true
  # The controller's config file, for network topology discovery.
  config: {}
  # The flag that turns the sharding controller on.
  shardingArgs: []
  # The sharding controller's config. Empty: Volcano's built-in shards.
  shardingConfig: {}
  # Labels on vcjob-editor-role and vcjob-viewer-role.
  userRoleLabels: {}

# Volcano's webhooks.
admission:
  # Replaces the name of the Deployment and its objects.
  fullnameOverride: ""
  # Replaces the selector, which cannot change after the install.
  selectorLabels: {}
  # The image, with its tag or digest.
  image: docker.io/volcanosh/vc-webhook-manager:v1.15.1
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
  # Where the pod listens.
  port: 8443
  # Where probes ask it. 0: they connect to `port` instead.
  healthPort: 11251
  # Where the Service listens.
  servicePort: 443
  # For clusters whose API server cannot reach the pod network.
  hostNetwork: false
  # The certificate with which it answers the API server.
  certificate:
    # generated (by an init container), cert-manager or existing-secret.
    mode: generated
    # The Secret with tls.crt, tls.key and ca.crt.
    secretName: volcano-admission-secret
    # For cert-manager. Empty: a CA of the chart's own.
    issuerRef: {}
    # Raise it to restart the pods, with a new one if generated.
    revision: 0
  # The admission config file.
  config:
    resourceGroups: []
  # Narrows the namespaces that the webhooks see.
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
  # Empty: the same as the main container's.
  initContainerSecurityContext: {}
  # Volcano's checks as CEL. They do not depend on `enabled`.
  policies:
    # Refuse faulty jobs, queues, pods, HyperNodes and JobFlows.
    validating: false
    # Give jobs, queues and PodGroups their defaults. Needs MutatingAdmissionPolicy.
    mutating: false
    # Where a team's own policy names the scheduler and queue.
    teamNamespaces: []

# Pods that tolerate the taint volchart.io/dedicated and name no dedicated scheduler.
squatters:
  # deny, warn or none: what the API server does with such a pod.
  enforce: deny
  # Names whose pods may tolerate it, beside those that other releases list. Empty: no policy here.
  schedulerNames: []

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

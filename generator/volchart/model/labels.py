"""The labels and annotations that volchart sets or reads."""

PROFILE_LABEL = "volchart.io/profile"  # on every object, and on the Helm release record
SCHEDULER_LABEL = "volchart.io/scheduler"  # on a scheduler's Queues and its Deployment
SECONDARY_LABEL = "volchart.io/secondary"  # "true" on those too, unless the scheduler is the primary
VIEW_LABEL = "volchart.io/view"  # on a Volcano scheduler's Deployment: shared or private
ENFORCE_ANNOTATION = "volchart.io/enforce"  # on that Deployment: deny, warn or none
ROUTES_ANNOTATION = "volchart.io/routed-namespaces"  # on that Deployment, comma-separated
NAMESPACE_QUEUES_ANNOTATION = "volchart.io/namespace-queues"
DISPATCH_ANNOTATION = "volchart.io/dispatch"  # on that Deployment: "queue", if the queue chooses the scheduler
DEDICATED = "volchart.io/dedicated"  # a dedicated pool's taint, and an annotation on its scheduler's Deployment
POOL_ANNOTATION = "volchart.io/pool"  # on an agent scheduler's Deployment: label:value, with commas between them
TAINTS_ANNOTATION = "volchart.io/pool-taints"  # on a scheduler's Deployment: its pool's other taints, as JSON
SHARDS_ANNOTATION = "volchart.io/shards"  # on the controller's Deployment: those in its config, with commas
TEAM_LABEL = "volchart.io/team"  # on a team's Queues, and on the ConfigMap that describes it
TEAM_ANNOTATION = "volchart.io/team-spec"  # on that ConfigMap, as JSON
NAMESPACES_ANNOTATION = "volchart.io/namespaces"  # on a Queue that is not open to every namespace
STATE_ANNOTATION = "volchart.io/state"  # on a Queue, as its profile has it: open, closed or parent-closed
RESTRICTED_LABEL = "volchart.io/restricted"  # the Queue's name, if it refuses some work; stays when it is undeclared
RELEASED_BY = "volchart.io/released-by"  # on a Queue that a profile has stopped declaring; any profile may claim it
LIKE_LABEL = "volchart.io/volcano-like"  # beside the version label, where `volcano.like` is in effect
CRD_SCHEMA_ANNOTATION = "volchart.io/schema"  # on each CRD: builtin or exact
# On a release record. A plain `helm upgrade` copies labels, so it equals the revision only where volchart made it.
REVISION_LABEL = "volchart.io/revision"
ROLLBACK_LABEL = "volchart.io/rollback-to"  # on a release record: the revision that a rollback restores, or 0

QUEUE_ANNOTATION = "scheduling.volcano.sh/queue-name"  # on a pod: the queue of the PodGroup to make for it
QUEUE_GATE = "scheduling.volcano.sh/queue-allocation-gate"  # the name of an annotation and of a scheduling gate
QUEUE_LABEL = "volcano.sh/queue-name"  # on a pod that has a PodGroup: a record of its queue
GROUP_ANNOTATION = "scheduling.k8s.io/group-name"
MIN_MEMBER_ANNOTATION = "scheduling.volcano.sh/group-min-member"

RELEASE_NAME = "meta.helm.sh/release-name"
RELEASE_NAMESPACE = "meta.helm.sh/release-namespace"
CHART_LABEL = "helm.sh/chart"
RESOURCE_POLICY = "helm.sh/resource-policy"
MANAGED_BY = "app.kubernetes.io/managed-by"
INSTANCE = "app.kubernetes.io/instance"
COMPONENT_LABEL = "app.kubernetes.io/component"
VERSION_LABEL = "app.kubernetes.io/version"

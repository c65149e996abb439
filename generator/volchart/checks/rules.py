"""Every rule that a check can report. A rule's name is public and never changes."""

from enum import Enum
from typing import Any, Literal, NamedTuple

from volchart.errors import NOWHERE, Edit, Finding, KeyPath, Severity, VolchartError, suggest

_ALL = "lint doctor why"
_CLUSTER = "validate plan doctor"

# An obstacle is an error for which volchart refuses a profile, or a change that would cause the error.
Level = Literal["obstacle", "error", "warning", "note"]


class Remedy(NamedTuple):
    hint: str
    commands: tuple[str, ...] = ()
    profile: str = ""
    path: KeyPath = ()  # within that profile; a list entry is given by its name


class Rule(Enum):
    """Each is (the commands that report it, a summary, its level, the name that it has in a plan if that differs)."""

    UNREADABLE_FILE = "lint", "A file cannot be read as YAML or JSON"
    MISSPELT_FIELD = "lint", "A kind or a scheduling field is misspelt or at the wrong level"
    MISPLACED_QUEUE = _ALL, "A queue is named where Volcano does not look"
    MISSPELT_QUEUE = _ALL, "The key that names the queue is misspelt"
    MISSING_SCHEDULER = _ALL, "Pods name a queue, but not the scheduler that serves it"
    UNKNOWN_SCHEDULER = f"plan {_ALL}", "Pods name a scheduler that does not exist"
    NO_QUEUE = _ALL, "Work names no queue, so it goes to `default`"
    UNKNOWN_QUEUE = _ALL, "The queue does not exist"
    FOREIGN_QUEUE = _ALL, "The queue belongs to another scheduler"
    NON_LEAF_QUEUE = _ALL, "The queue has children, so it accepts no work"
    NAMESPACE_NOT_ALLOWED = _ALL, "The namespace may not submit to the queue"
    UNPLACED_WORK = _ALL, "A team's work names no queue or no scheduler", "warning"
    OUTSIDE_TEAM = _ALL, "A team's work bypasses the team's queues"
    SQUATTER = _ALL, "Pods tolerate the dedicated taint, and name no dedicated scheduler"
    GANG_TOO_LARGE = _ALL, "The gang needs more than its queue can ever give"
    GANG_INCOMPLETE = _ALL, "The gang needs more pods than there are"
    GANG_HELD_BACK = _ALL, "A controller holds back pods that their gang waits for"
    GANG_BLOCKS_UPDATE = _ALL, "A rolling update starts fewer pods than the gang needs", "warning"
    MISSPELT_ANNOTATION = _ALL, "The key of one of Volcano's annotations is misspelt", "warning"
    MISSING_PLUGIN = _ALL, "Work asks for something whose plugin its scheduler lacks", "warning"
    IGNORED_GANG_ANNOTATION = _ALL, "A gang annotation is where Volcano does not look", "warning"
    SPLIT_WORKLOAD = _ALL, "Some pod roles use Volcano and others do not", "warning"

    CRD_AT_RISK = "doctor", "Uninstalling a Helm release would delete Volcano's CRDs"
    LOST_RELEASE = "plan doctor", "A release's namespace was deleted, and its other objects remain", "warning"
    AGGREGATED_ROLE = "doctor", "Aggregation spreads or replaces the rights of a chart's ClusterRole", "warning"
    CRD_MISSING = _CLUSTER, "A CRD that the scheduler waits for is not installed"
    WEBHOOK_WITHOUT_BACKEND = "doctor", "No server answers one of Volcano's webhooks"
    CERTIFICATE_EXPIRING = "doctor", "The webhook certificate has expired or expires soon"
    SCHEDULER_NAME = _CLUSTER, "Two schedulers compete for the pods of one name", "obstacle"
    SECOND_PRIMARY = _CLUSTER, "Two schedulers serve `default` and undeclared queues", "obstacle"
    SECOND_CONTROLLER = "plan doctor", "Two of Volcano's controller managers run jobs", "obstacle"
    SHARED_LEASE = f"{_CLUSTER} why", "Different components compete for one lease", "obstacle", "foreign-lease"
    STALE_LEASE = "doctor why", "A running component does not renew its lease"
    COMPONENT_DOWN = "doctor why", "A scheduler or controller has no ready pod"
    NO_CONTROLLER = "plan doctor", "No controller runs jobs or opens queues"
    SCHEDULER_NOT_SERVED = (
        f"{_CLUSTER} why",
        "No controller makes a scheduler's PodGroups",
        "error",
        "unserved-scheduler",
    )
    JOB_DEFAULT = _CLUSTER, "Volcano Jobs that name no scheduler do not go to the primary", "warning"
    VERSION_SKEW = _CLUSTER, "Components have versions that do not belong together", "warning"
    UNTESTED_VERSION = _CLUSTER, "Volcano is a preview, or newer than this volchart", "warning"
    LATEST_IMAGE = "doctor", "One of Volcano's images has the tag `latest`", "warning"
    PLACEMENT = "plan doctor", "No node may run a component's own pods", "warning"
    POOLS_OVERLAP = _CLUSTER, "Two schedulers place pods on the same nodes", "warning", "pool-overlap"
    EMPTY_POOL = "plan doctor why", "A scheduler's node pool has no nodes", "warning"
    SHARED_SHARD = _CLUSTER, "Two schedulers use one shard of nodes", "obstacle"
    MISSING_SHARD = _CLUSTER, "No controller makes a scheduler's shard", "warning"
    SHARD_ACROSS_POOLS = _CLUSTER, "A hard shard may hold no node that its scheduler can use", "warning"
    AGENT_SHUT_OUT = "plan doctor", "Pod Security refuses the colocation agent's pods", "obstacle"
    SECOND_AGENT = "plan doctor", "Two colocation agents would run on one node", "obstacle"
    HOST_ACCESS = "plan", "What a new colocation agent may do on each node", "note"
    UNUSABLE_POOL = "plan doctor", "Every node of a pool is cordoned or not ready", "warning"
    UNKNOWN_RESOURCE = "plan doctor", "A setting names a resource that no node of the pool has", "warning"
    PROMISE_ABOVE_POOL = "plan doctor", "Guarantees, or one queue's share, exceed the pool", "warning"
    MATCHES_NO_NODE = "plan doctor", "A setting names a label, taint or node group that no node has", "warning"
    UNKNOWN_NAMESPACE = "plan doctor", "A setting names a namespace that does not exist", "warning"
    MISSING_REFERENCE = "plan doctor", "A component's pull Secret or PriorityClass does not exist", "warning"
    POOL_NOT_DEDICATED = _CLUSTER, "Another scheduler's pods would get onto a dedicated pool", "obstacle"
    UNTAINTED_NODES = "plan doctor", "Nodes of a dedicated pool lack its taint", "warning"
    STRAY_TAINT = "plan doctor", "Nodes outside every dedicated pool carry its taint", "warning"
    FOREIGN_PODS = "plan doctor why", "Pods of other schedulers fill a node pool", "warning"
    STRANDED_PODS = "plan doctor why", "Waiting pods cannot run on their scheduler's pool", "obstacle"
    OUTGROWN_POOL = "plan doctor why", "A moved queue runs more than its new pool holds", "warning"
    QUOTA_LEAK = _CLUSTER, "One scheduler's work or reservations shrink another's quota", "obstacle", "leak"
    EARLY_ENQUEUE = _CLUSTER, "A scheduler enqueues other schedulers' jobs before they fit", "warning"
    SHARED_ROOT_QUEUE = _CLUSTER, "Schedulers of Volcano 1.12 overwrite each other's totals", "warning"
    QUEUE_REFUSED = _CLUSTER, "Volcano refuses a queue's settings, or its place in the tree", "obstacle"
    NO_HEADROOM = "plan doctor", "Losing one node would stop a scheduler with a queue hierarchy", "warning"
    QUEUE_WITHOUT_OWNER = (
        _CLUSTER,
        "A queue has no owner, or a different owner than its parent",
        "warning",
        "queue-family",
    )
    UNREADABLE_CONFIG = "doctor", "A scheduler cannot load its config, or crashes on it"
    IGNORED_CONFIG = _CLUSTER, "Volcano ignores a part of a scheduler's config", "warning"
    INCOMPLETE_CONFIG = (
        f"{_CLUSTER} why",
        "A scheduler's config lacks `allocate` or `predicates`, or has two quota plugins",
        "warning",
    )
    REMOVED_API = _CLUSTER, "A scheduler waits for an API that Kubernetes has removed", "obstacle"
    IDLE_PREEMPT = f"{_CLUSTER} why", "A plugin or a flag keeps `preempt` from acting", "warning"
    IDLE_RECLAIM = _CLUSTER, "A plugin or the queues keep `reclaim` from acting", "warning"
    BLIND_EVICTION = _CLUSTER, "A tier chooses pods to evict whatever their priority or share", "warning"
    STARVING_QUEUE = _CLUSTER, "One queue can take the whole pool and starve the others", "warning"
    NO_NODE_GROUP = f"{_CLUSTER} why", "The `nodegroup` plugin leaves a queue with no node", "warning"
    IDLE_QUEUE_SETTING = "doctor", "No plugin reads a setting of an undeclared queue", "warning"
    DOUBTFUL_AMOUNT = "validate doctor", "A resource amount is valid, but probably a mistake", "warning"
    HIDDEN_QUEUE = "doctor why", "The scheduler's private view hides the queue of its pods"
    QUEUE_MISMATCH = "doctor why", "The PodGroup is not in the queue that the work asked for"
    VOLUME_WITHOUT_DRIVER = "doctor why", "A provisioner has no CSI driver and is not ignored"
    BEHIND_LOCK = "doctor", "A release is older than the profile's lock says", "warning"

    NAMESPACE_CHANGE = "plan", "A release would move to another namespace", "obstacle"
    STALE_RELEASE = "plan", "A release is no longer in the profile", "warning"
    RELEASE_BUSY = "plan", "Helm may still be changing a release", "obstacle"
    FOREIGN_RELEASE = "plan", "A release has another owner", "obstacle"
    FOREIGN_OBJECT = "plan", "An object has another owner", "obstacle"
    OWNED_QUEUE = "plan", "A Queue has another owner", "obstacle", "foreign-queue"
    QUEUE_TAKEN = "plan", "A queue leaves another profile", "warning"
    BEING_DELETED = "plan", "An object or namespace is terminating", "obstacle"
    CONTROL_PLANE_IN_USE = "plan", "The control plane would be removed while a scheduler needs it", "obstacle"
    STORED_VERSION = "plan", "A new CRD lacks a version in which objects are stored", "obstacle"
    DROPPED_FIELD = "plan", "A new CRD lacks a field that the live one has", "warning"
    BUILTIN_CRDS = "plan", "Builtin CRDs would replace full schemas", "obstacle"
    NO_CRDS = "plan", "The cluster has none of Volcano's CRDs", "obstacle"
    NO_CRD_SOURCE = "plan", "`crds.source` is unset", "warning"
    DOWNGRADE = "plan", "Volcano would go back to an older minor version", "warning"
    LIVE_WORK = "plan", "A change to a queue would strand its work", "obstacle"
    QUEUE_MOVE = "plan", "A queue moves to another scheduler, and its work follows", "note"
    NAME_SWAP = "plan", "No order keeps two schedulers from competing for a name", "obstacle"
    TEAM_CLASH = "plan", "A team's name or namespace is taken", "obstacle"
    EARLIER_WORK = "plan", "A team's namespaces hold work from before the team", "obstacle"
    TEAMS_NOT_PLACED = "plan", "The cluster cannot give a team's work its queue", "warning"
    QUEUE_CLOSING = "plan", "A queue cannot be changed while it is Closing", "obstacle"
    CLOSED_PARENT = "plan", "A queue cannot open under a closed parent", "obstacle"
    STAYS_CLOSED = "plan", "A queue stays Closed although its profile no longer closes it", "warning"
    QUEUE_UNGUARDED = "plan", "No policy would keep others out of a queue that leaves the profile", "warning"
    QUEUE_RELEASED = "plan", "A queue is no longer declared, and stays", "note"
    VISIBILITY = "plan", "Which other schedulers see a scheduler's queues and nodes", "note"
    KIND_NOT_SERVED = "plan", "The cluster lacks an API that a chart uses", "obstacle"
    KUBERNETES_TOO_OLD = "plan", "Kubernetes lacks what a component needs", "obstacle"
    KUBERNETES_UNTESTED = "plan", "Kubernetes is newer than Volcano has tested", "warning"
    IMMUTABLE = "plan", "An immutable field would change", "obstacle"
    REFUSED = "plan", "The API server refused a dry run", "obstacle"
    OFFENDER = "plan", "A new policy would deny a live workload its pods", "warning"
    UNKNOWN_NAME = "plan", "A flag names no release or queue", "warning"
    MISSING_RIGHTS = "plan", "RBAC denies a read or a write that the plan needs", "obstacle"
    NO_DRY_RUN = "plan", "Read rights do not allow the API server's dry run", "note"
    NO_NAMESPACE = "plan", "A GitOps tool would not create a namespace that a chart needs", "obstacle"
    HAND_OVER = "plan", "Helm would refuse an object of another release, or a hand-made Queue", "warning"
    NAME_HANDOVER = "diff plan", "A name is shared in the same change that makes its scheduler private", "obstacle"
    NOT_IN_PROFILE = "adopt", "The profile has no place for one of the install's programs", "obstacle"
    NOT_CARRIED_OVER = "adopt", "No profile can hold a setting or component of the install", "obstacle"
    GITOPS_OWNER = "adopt", "Argo CD or Flux manages the install", "obstacle"
    ADOPTION = "adopt", "Something that the adoption does differently from the install", "note"

    UNKNOWN_VERSION = "validate", "`volcano.version` is a patch release that this volchart does not know", "warning"
    NO_PRIMARY = "validate", "No scheduler of a full-stack is the primary", "warning"
    NO_OWN_QUEUE = "validate", "A secondary scheduler has no queue of its own", "warning"
    UNDECLARED_QUEUE = "validate", "A team shares a queue that the profile does not declare", "warning"
    EMPTY_NAMESPACES = "validate", "An empty `namespaces` allows every namespace", "warning"
    CLOSED_DEFAULT = "validate", "A team's default queue is closed, and another of its queues is open", "warning"
    NOT_ENFORCED = "validate", "A queue's namespaces or a team's bounds are not enforced", "warning"
    UNBOUNDED_TEAM = "validate", "One team can fill the pool that it shares with others", "warning"
    IDLE_SETTING = "validate", "The profile's other settings leave a setting without effect", "warning"
    UNKNOWN_ARGUMENT = "validate", "An image of your own gets a flag, action or plugin that Volcano lacks", "warning"
    FLOATING_IMAGE = "validate", "An image has the tag `latest`", "warning"
    MISSING_WEBHOOK = "validate", "`admission.webhooks` leaves out the one that gives jobs their defaults", "warning"
    CONTROLLER_OFF = "validate", "The controller is turned off, and Volcano's schedulers need one", "warning"
    NO_ADMISSION_POD = "validate", "Admission is enabled, with no replica", "warning"
    TOLERATIONS_BY_POLICY = "validate", "Only a MutatingAdmissionPolicy can add a pool's tolerations", "warning"
    UNPUBLISHED = "gitops", "No lock records a chart as published to the registry", "warning"
    UNUSED_FLAG = "gitops", "A flag has no effect with this engine and source of charts", "warning"

    SUSPENDED = "why", "The workload is suspended, gated or scaled to zero"
    PODS_NOT_CREATED = "why", "The workload's pods are refused, or nothing creates them"
    MISSING_PODGROUP = "why", "The pods' PodGroup does not exist"
    QUEUE_CLOSED = _ALL, "The queue is closed, or not open yet"
    QUEUE_FULL = "why", "Other work uses the quota that this needs"
    HELD_QUOTA = "doctor why", "Work that cannot start holds quota that other work needs"
    OVERCOMMITTED = "why", "The `overcommit` plugin lets no more work into any queue"
    BORROWED_SHARE = "why", "Another queue uses this queue's share, and nothing takes it back"
    NAMESPACE_QUOTA = "why", "The `resourcequota` plugin finds too little left of the namespace's quota"
    DEVICE_UNAVAILABLE = "why", "A device claim is missing, or no node has the devices"
    NO_HYPERNODE = "why", "No HyperNode of the allowed tiers can hold the gang"
    VOLUME_NOT_READY = "why", "A volume claim is missing or cannot be bound"
    NO_MATCHING_NODE = "doctor why", "Selectors, taints or cordons rule out every node"
    POD_TOO_LARGE = "why", "A pod asks for more than any node has"
    NODES_FULL = "why", "The nodes have too little room left"
    CONTAINER_WAITING = "why", "The pods have nodes, but a container cannot start"
    UNEXPLAINED = "why", "The work is pending, and no other rule explains it"

    def __init__(self, commands: str, summary: str, level: Level = "error", plan_code: str = "") -> None:
        self.commands = tuple(commands.split())
        self.summary = summary
        self.severity: Severity = "error" if level == "obstacle" else level
        self.blocking = level == "obstacle"
        self.code = self.name.lower().replace("_", "-")
        self.plan_code = plan_code or self.code

    def __str__(self) -> str:
        return self.code

    def finding(self, message: str, hint: str = "", **fields: Any) -> Finding:
        return Finding(NOWHERE, message, hint, self.severity, self.code, **{"blocking": self.blocking, **fields})

    def about(self, subject: object, message: str, remedy: Remedy, **fields: Any) -> Finding:
        """A finding about an object of a cluster."""
        return self.finding(message, subject=str(subject), **remedy._asdict(), **fields)

    def at(self, path: KeyPath, message: str, hint: str, edits: tuple[Edit, ...] = ()) -> Finding:
        """A finding about a field of a workload or a profile."""
        return self.finding(message, hint, path=path, edits=edits)


RULES = {rule.code: rule for rule in Rule}


def rules_named(names: list[str]) -> frozenset[str]:
    """Each entry may be a comma-separated list of names."""
    known = [code for code, rule in RULES.items() if {"lint", "doctor", "why"} & set(rule.commands)]
    wanted = [part.strip() for name in names for part in name.split(",") if part.strip()]
    for name in wanted:
        if name not in known:
            raise VolchartError(f'there is no rule named "{name}"', suggest(name, known))
    return frozenset(wanted)

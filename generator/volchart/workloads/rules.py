"""The rules that lint, doctor and why share. A rule's name is public and never changes."""

from enum import Enum

from volchart.errors import Severity, VolchartError, suggest

_ALL = "lint doctor why"


class Rule(Enum):
    """Each is (the commands that report it, a summary, its severity)."""

    UNREADABLE_FILE = "lint", "A file cannot be read as YAML or JSON"
    MISSPELT_FIELD = "lint", "A kind or a scheduling field is misspelt or at the wrong level"
    MISPLACED_QUEUE = _ALL, "A queue is named where Volcano does not look"
    MISSPELT_QUEUE = _ALL, "The key that names the queue is misspelt"
    MISSING_SCHEDULER = _ALL, "Pods name a queue, but not the scheduler that serves it"
    UNKNOWN_SCHEDULER = _ALL, "Pods name a scheduler that does not exist"
    NO_QUEUE = _ALL, "Work names no queue, so it lands in `default`"
    UNKNOWN_QUEUE = _ALL, "The queue does not exist"
    FOREIGN_QUEUE = _ALL, "The queue belongs to another scheduler"
    NON_LEAF_QUEUE = _ALL, "The queue has children, so it takes no work"
    NAMESPACE_NOT_ALLOWED = _ALL, "The namespace may not submit to the queue"
    GANG_TOO_LARGE = _ALL, "The gang needs more than its queue can ever give"
    GANG_INCOMPLETE = _ALL, "The gang needs more pods than there are"
    IGNORED_GANG_ANNOTATION = _ALL, "A gang annotation is where Volcano does not look", "warning"
    SPLIT_WORKLOAD = _ALL, "Some pod roles use Volcano and others do not", "warning"

    CRD_AT_RISK = "doctor", "Uninstalling a Helm release would delete Volcano's CRDs"
    CRD_MISSING = "doctor", "A CRD that the scheduler waits for is not installed"
    WEBHOOK_WITHOUT_BACKEND = "doctor", "A Volcano webhook has nothing behind it"
    CERTIFICATE_EXPIRING = "doctor", "The webhook certificate has ended or is near its end"
    SHARED_LEASE = "doctor why", "Different schedulers or controllers compete for one lease"
    STALE_LEASE = "doctor why", "A running component does not renew its lease"
    COMPONENT_DOWN = "doctor why", "A scheduler or controller has no ready pod"
    SCHEDULER_NOT_SERVED = "doctor why", "No controller makes PodGroups for a scheduler name"
    POOLS_OVERLAP = "doctor", "Two schedulers hand out the same nodes", "warning"
    EMPTY_POOL = "doctor why", "A scheduler's node pool has no nodes", "warning"
    QUOTA_LEAK = "doctor", "One scheduler's work or reservations shrink another's quota"
    QUEUE_WITHOUT_OWNER = "doctor", "No running scheduler owns the queue", "warning"
    HIDDEN_QUEUE = "doctor why", "The scheduler's private view hides the queue of its pods"
    QUEUE_MISMATCH = "doctor why", "The PodGroup is not in the queue that the work asked for"
    VOLUME_WITHOUT_DRIVER = "doctor why", "A provisioner has no CSI driver and is not ignored"

    SUSPENDED = "why", "The workload is suspended, gated or scaled to zero"
    PODS_NOT_CREATED = "why", "The workload's pods are refused, or nothing creates them"
    MISSING_PODGROUP = "why", "The pods' PodGroup does not exist"
    QUEUE_CLOSED = "why", "The queue is not open"
    QUEUE_FULL = "why", "Other work uses the quota that this needs"
    VOLUME_NOT_READY = "why", "A volume claim is missing or cannot be bound"
    NO_MATCHING_NODE = "why", "Selectors, taints or cordons rule out every node"
    POD_TOO_LARGE = "why", "A pod asks for more than any node has"
    NODES_FULL = "why", "The nodes have too little room left"
    CONTAINER_WAITING = "why", "The pods have nodes, but a container cannot start"
    UNEXPLAINED = "why", "The work is pending, and no other rule explains it"

    def __init__(self, commands: str, summary: str, severity: Severity = "error") -> None:
        self.commands = tuple(commands.split())
        self.summary = summary
        self.severity = severity

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")


def rules_named(names: list[str]) -> frozenset[Rule]:
    """Each name may be several, with commas between them."""
    known = {str(rule): rule for rule in Rule}
    wanted = [part.strip() for name in names for part in name.split(",") if part.strip()]
    for name in wanted:
        if name not in known:
            raise VolchartError(f'there is no rule named "{name}"', suggest(name, known))
    return frozenset(known[name] for name in wanted)

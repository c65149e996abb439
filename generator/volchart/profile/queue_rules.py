"""What Volcano refuses in a queue or a tree of queues, and queue settings that would do nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from semver import Version

from volchart.catalog.flags import flag_name
from volchart.catalog.versions import SINCE_1_13, SINCE_1_14, SINCE_1_14_2
from volchart.errors import Finding, KeyPath, closest, error, warning
from volchart.profile.component_rules import reserved_labels, tiny_memory
from volchart.profile.fields import amount
from volchart.profile.model import Profile
from volchart.profile.queues import DEFAULT_QUEUE, ROOT_QUEUE, Queue
from volchart.profile.scheduler_config import PluginOptions, plugins_of, scheduler_config
from volchart.profile.schedulers import VolcanoScheduler

Spec = Mapping[str, Any]

DEFAULT_MAX_DEPTH = 5
_CHART_ANNOTATIONS = ("helm.sh/", "meta.helm.sh/", "argocd.argoproj.io/sync-")


class Fault(NamedTuple):
    queue: str  # empty from `spec_faults`, which sees no name
    key: KeyPath  # within the queue's spec
    message: str
    hint: str


def _amounts(spec: Spec, field: str) -> dict[str, Any]:
    found = spec.get(field) or {}
    return (found.get("resource") or {}) if field == "guarantee" else found


def _key(field: str, resource: str) -> KeyPath:
    return (field, "resource", resource) if field == "guarantee" else (field, resource)


def spec_faults(spec: Spec, version: Version) -> Iterator[Fault]:
    """Why this Volcano version would refuse a Queue with this spec."""
    if (spec.get("priority") or 0) < 0 and SINCE_1_14.has(version):
        yield Fault("", ("priority",), f"Volcano {version} refuses the priority {spec['priority']}", "use 0 or more")
    if spec.get("dequeueStrategy") and not SINCE_1_14.has(version):
        yield Fault("", ("dequeueStrategy",), f"Volcano {version} has no `dequeueStrategy`", "it needs 1.14")
    for low, high in (("guarantee", "deserved"), ("guarantee", "capability"), ("deserved", "capability")):
        limits = _amounts(spec, high)
        for resource, quantity in _amounts(spec, low).items():
            if resource in limits:
                if amount(quantity) > amount(limits[resource]) and SINCE_1_13.has(version):
                    message = f"{low} {resource} {quantity} is above the queue's {high} of {limits[resource]}"
                    yield Fault("", _key(low, resource), message, f"lower it, or raise `{high}`")
            elif amount(quantity) > 0 and _must_be_set(high, bool(limits), version):
                message = f"Volcano {version} refuses a {low} of {resource} {quantity} without `{high}` for it"
                yield Fault("", _key(low, resource), message, f"add `{resource}: {quantity}` or more under `{high}`")


def _must_be_set(field: str, has_others: bool, version: Version) -> bool:
    if field == "deserved":
        return SINCE_1_14.has(version) or (has_others and SINCE_1_13.has(version))
    return has_others and SINCE_1_13.has(version) and not SINCE_1_14_2.has(version)


def tree_faults(specs: Mapping[str, Spec], version: Version, max_depth: int = DEFAULT_MAX_DEPTH) -> Iterator[Fault]:
    """Faults between queues. Up to 1.13 nothing refuses most of these, and one of them stops all scheduling."""
    parents = {name: spec.get("parent") or ROOT_QUEUE for name, spec in specs.items() if name != ROOT_QUEUE}
    children = defaultdict(list)
    for name, parent in parents.items():
        line = _ancestry(name, parents)
        if parent != ROOT_QUEUE and parent not in parents:
            match = closest(parent, parents.keys() - {name})
            hint = f'did you mean "{match}"?' if match else "declare it on the same scheduler"
            yield Fault(name, ("parent",), f'the parent "{parent}" does not exist', hint)
        elif name in line:
            cycle = " -> ".join([name, *line])
            yield Fault(name, ("parent",), f"queues are each other's parents: {cycle}", "put one of them under root")
        elif line:
            children[parent].append(name)
            if len(line) >= max_depth and SINCE_1_14_2.has(version):
                message = f'"{name}" is {len(line) + 1} levels deep, and Volcano allows {max_depth}'
                yield Fault(name, ("parent",), message, "flatten the tree, or give admission --max-queue-depth")
            yield from _capability_faults(name, line, specs, version)
    for parent, names in children.items():
        yield from _sum_faults(parent, names, specs, version)


def _ancestry(name: str, parents: Mapping[str, str]) -> list[str]:
    line: dict[str, None] = {}
    while (name := parents[name]) in parents and name not in line:
        line[name] = None
    return list(line)


def _capability_faults(name: str, line: list[str], specs: Mapping[str, Spec], version: Version) -> Iterator[Fault]:
    needs_parents_own = SINCE_1_14.has(version) and not SINCE_1_14_2.has(version)
    for resource, quantity in _amounts(specs[name], "capability").items():
        limiter = next((each for each in line if resource in _amounts(specs[each], "capability")), None)
        if needs_parents_own and limiter != line[0]:
            message = f'Volcano {version} refuses a capability of {resource} that the parent "{line[0]}" lacks'
            yield Fault(name, ("capability", resource), message, "set it on the parent too")
        elif limiter and amount(quantity) > amount(limit := specs[limiter]["capability"][resource]):
            message = f'capability {resource} {quantity} is above the {limit} of its ancestor "{limiter}"'
            yield Fault(name, ("capability", resource), message, "lower it, or raise the ancestor's")


def _sum_faults(parent: str, names: list[str], specs: Mapping[str, Spec], version: Version) -> Iterator[Fault]:
    for field in ("deserved", "guarantee"):
        totals: dict[str, Decimal] = defaultdict(Decimal)
        for name in names:
            for resource, quantity in _amounts(specs[name], field).items():
                totals[resource] += amount(quantity)
        limits = _amounts(specs[parent], field)
        if not limits and SINCE_1_14.has(version) and not SINCE_1_14_2.has(version):
            limits = _amounts(specs[parent], "capability")
        for resource, total in totals.items():
            if total > amount(limit := limits.get(resource, 0)):
                shares = [each for name in names if (each := _amounts(specs[name], field).get(resource))]
                message = f"its children's {field} {resource} ({' + '.join(map(str, shares))}) is above its own {limit}"
                yield Fault(parent, _key(field, resource), message, f"raise the parent's `{field}`, or lower theirs")


def max_queue_depth(profile: Profile) -> int:
    given = [each.partition("=")[2] for each in profile.admission.extra_args if flag_name(each) == "max-queue-depth"]
    return int(given[-1]) if given and given[-1].isdecimal() else DEFAULT_MAX_DEPTH


def check_queues(profile: Profile, scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
    version, primary = profile.volcano_version, scheduler.name == profile.primary_name
    plugins = plugins_of(scheduler_config(scheduler))
    places: dict[str, KeyPath] = {}
    specs = {queue.name: queue.spec() for queue in scheduler.queues}
    for index, queue in enumerate(scheduler.queues):
        where = places[queue.name] = (*at, "queues", index)
        yield from _identity(queue, primary, where)
        yield from (error((*where, *each.key), each.message, each.hint) for each in spec_faults(queue.spec(), version))
        yield from _doubtful_amounts(queue, where)
        yield from _idle_settings(queue, scheduler, plugins, where)
        if queue.namespaces and profile.ownership_of(scheduler).enforce == "none":
            yield warning((*where, "namespaces"), "is not enforced", "set `ownership.enforce` to deny or warn")
    for fault in tree_faults(specs, version, max_queue_depth(profile)):
        yield error((*places[fault.queue], *fault.key), fault.message, fault.hint)
    hierarchical = plugins.get("capacity", {}).get("enableHierarchy")
    nested = [places[queue.name] for queue in scheduler.queues if queue.parent != ROOT_QUEUE]
    if (hierarchical or nested) and not primary and profile.ownership_of(scheduler).view == "private":
        message = "under a private view only the primary sees `root`, so only it may have a queue hierarchy"
        yield error((*nested[0], "parent") if nested else at, message, "flatten the queues, or use the shared view")
    elif nested and not hierarchical:
        hint = "use the `capacity` plugin with `enableHierarchy: true`"
        yield warning((*nested[0], "parent"), "a parent's limits do nothing under these plugins", hint)
    if "reclaim" in scheduler.actions and "capacity" in plugins and not any(q.deserved for q in scheduler.queues):
        message = "under `capacity`, `reclaim` acts only for a queue that is below its `deserved`"
        yield warning((*at, "actions"), message, "give the queues `deserved`")


def _identity(queue: Queue, primary: bool, at: KeyPath) -> Iterator[Finding]:
    if queue.name == ROOT_QUEUE:
        hint = "to cap several queues, declare a parent queue with a `capability`"
        yield error((*at, "name"), '"root" belongs to Volcano and cannot be declared', hint)
    if queue.name == DEFAULT_QUEUE and not primary:
        yield error((*at, "name"), 'only the primary may declare "default"', "choose another name")
    if queue.parent == DEFAULT_QUEUE:
        message = 'work that names no queue lands in "default", and work in a parent queue stops all scheduling'
        yield error((*at, "parent"), message, "choose another parent")
    yield from reserved_labels(queue.labels, (*at, "labels"))
    for key in queue.annotations:
        if key.startswith(_CHART_ANNOTATIONS):
            yield error((*at, "annotations", key), f'the chart manages the annotation "{key}"', "remove it")


def _doubtful_amounts(queue: Queue, at: KeyPath) -> Iterator[Finding]:
    yield from tiny_memory(queue.capability, (*at, "capability"))
    yield from tiny_memory(queue.deserved, (*at, "deserved"))
    yield from tiny_memory(queue.guaranteed, (*at, "guarantee", "resource"))
    for resource in ("cpu", "memory"):
        if amount(queue.capability.get(resource, 1)) == 0:
            message, hint = f"Volcano reads 0 {resource} as no limit", "to shut the queue, write `cpu: 1m`"
            yield warning((*at, "capability", resource), message, hint)


def _idle_settings(
    queue: Queue, scheduler: VolcanoScheduler, plugins: dict[str, PluginOptions], at: KeyPath
) -> Iterator[Finding]:
    has_quota = "capacity" in plugins or "proportion" in plugins
    reclaims = "reclaim" in scheduler.actions or "gangreclaim" in scheduler.actions
    for key, is_set, works, hint in (
        ("weight", queue.weight != 1, "proportion" in plugins, "use `deserved`, or add the `proportion` plugin"),
        ("deserved", queue.deserved and not queue.guaranteed, "capacity" in plugins, "add the `capacity` plugin"),
        ("capability", queue.capability, has_quota, "add the `capacity` plugin"),
        ("guarantee", queue.guaranteed, has_quota, "add the `capacity` plugin"),
        ("priority", queue.priority, has_quota, "add the `capacity` plugin"),
        ("affinity", queue.affinity, "nodegroup" in plugins, "add the `nodegroup` plugin"),
        ("reclaimable", queue.given("reclaimable") and queue.reclaimable, reclaims, "add reclaim to `actions`"),
    ):
        if is_set and not works:
            yield warning((*at, key), "does nothing under this scheduler's actions and plugins", hint)

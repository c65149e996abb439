"""Rules for a profile's queues: their names, and settings that would do nothing."""

from collections.abc import Iterator

from volchart.catalog.versions import SINCE_1_14
from volchart.checks.amounts import doubtful_amounts
from volchart.checks.rules import Rule
from volchart.errors import Finding, KeyPath, error
from volchart.model.labels import STATE_ANNOTATION
from volchart.model.queues import DEFAULT_QUEUE, ROOT_QUEUE
from volchart.model.schedulers import QUOTA_PLUGINS, PluginOptions, plugins_of
from volchart.profile.component_rules import reserved_labels
from volchart.profile.model import Profile
from volchart.profile.queues import Queue, ancestors
from volchart.profile.scheduler_config import scheduler_config
from volchart.profile.schedulers import VolcanoScheduler

_CHART_ANNOTATIONS = ("helm.sh/", "meta.helm.sh/", "argocd.argoproj.io/sync-", STATE_ANNOTATION)


def check_queues(profile: Profile, scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
    version, primary = profile.volcano_version, scheduler.name == profile.primary_name
    plugins = plugins_of(scheduler_config(scheduler))
    for index, queue in enumerate(scheduler.queues):
        where = (*at, "queues", index)
        yield from _identity(queue, primary, where)
        if queue.dequeue_strategy and not SINCE_1_14.has(version):
            yield error((*where, "dequeueStrategy"), f"Volcano {version} has no `dequeueStrategy`", "it needs 1.14")
        spec = {"capability": queue.capability, "deserved": queue.deserved, "guarantee": {"resource": queue.guaranteed}}
        yield from doubtful_amounts(spec, where)
        yield from _idle_settings(queue, scheduler, plugins, where)
        if queue.namespaces and profile.ownership_of(scheduler).enforce == "none":
            yield Rule.NOT_ENFORCED.at(
                (*where, "namespaces"), "is not enforced", "set `ownership.enforce` to deny or warn"
            )
        if queue.given("namespaces") and not queue.namespaces:
            meaning = "every namespace" if queue.parent == ROOT_QUEUE else "every namespace that may use its parent"
            hint = "to refuse all work, set `state: closed`; otherwise remove the key"
            yield Rule.EMPTY_NAMESPACES.at((*where, "namespaces"), f"is empty, which opens it to {meaning}", hint)
    yield from _states(scheduler, at)
    hierarchical = plugins.get("capacity", {}).get("enableHierarchy")
    nested = [(*at, "queues", index) for index, queue in enumerate(scheduler.queues) if queue.parent != ROOT_QUEUE]
    if nested and not hierarchical:
        hint = "use the `capacity` plugin with `enableHierarchy: true`"
        yield Rule.IDLE_SETTING.at((*nested[0], "parent"), "a parent's limits do nothing under these plugins", hint)


def _states(scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
    by_name = {queue.name: queue for queue in scheduler.queues}
    for index, queue in enumerate(scheduler.queues):
        if queue.state == "open" and (closed := [each for each in ancestors(queue, by_name) if each.state == "closed"]):
            message = f'cannot be open while its ancestor "{closed[0].name}" is closed'
            yield error((*at, "queues", index, "state"), message, "remove it, or close the other children one by one")


def _identity(queue: Queue, primary: bool, at: KeyPath) -> Iterator[Finding]:
    if queue.name == ROOT_QUEUE:
        hint = "to cap several queues, declare a parent queue with a `capability`"
        yield error((*at, "name"), '"root" belongs to Volcano and cannot be declared', hint)
    if queue.name == DEFAULT_QUEUE and not primary:
        yield error((*at, "name"), 'only the primary may declare "default"', "choose another name")
    if queue.parent == DEFAULT_QUEUE:
        message = 'work that names no queue goes to "default", and work in a parent queue stops all scheduling'
        yield error((*at, "parent"), message, "choose another parent")
    yield from reserved_labels(queue.labels, (*at, "labels"))
    for key in queue.annotations:
        if key.startswith(_CHART_ANNOTATIONS):
            yield error((*at, "annotations", key), f'the chart manages the annotation "{key}"', "remove it")


def _idle_settings(
    queue: Queue, scheduler: VolcanoScheduler, plugins: dict[str, PluginOptions], at: KeyPath
) -> Iterator[Finding]:
    has_quota = any(name in plugins for name in QUOTA_PLUGINS)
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
            yield Rule.IDLE_SETTING.at((*at, key), "does nothing under this scheduler's actions and plugins", hint)

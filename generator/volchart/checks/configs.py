"""Scheduler configs that Volcano cannot load, or of which it ignores a part."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from semver import Version

from volchart.catalog.plugins import ACTIONS, CONFIG_KEYS, PLUGINS, available, is_available
from volchart.catalog.versions import ALWAYS, BEFORE_1_16, supported
from volchart.checks.config_names import Slip, configuration_slips, plugin_slips, refusal, unknown
from volchart.checks.registry import check
from volchart.checks.remedies import apply_again, edit_config, in_component, in_config
from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.model.containers import go_bool
from volchart.model.fields import list_at
from volchart.model.schedulers import QUOTA_PLUGINS, Scheduler
from volchart.model.state import ClusterState, LiveState
from volchart.model.tiers import deciding_tiers, enqueue_gates


def running_configs(state: ClusterState) -> Iterator[tuple[Scheduler, Version]]:
    """The schedulers whose config is known to be the one in effect, with a version whose behaviour is known."""
    for each in state.volcano_schedulers:
        if each.config and each.version and supported(each.version) and not _why_unreadable(each):
            yield each, each.version


@lru_cache(maxsize=4096)  # called by every check of a config
def _why_unreadable(scheduler: Scheduler) -> str:
    if scheduler.config_fault or not scheduler.config or not scheduler.version or not supported(scheduler.version):
        return scheduler.config_fault
    return refusal(scheduler.config, scheduler.version, scheduler.own_build)


@check(LiveState)
def unreadable_configs(state: LiveState) -> Iterator[Finding]:
    for scheduler in state.volcano_schedulers:
        if reason := _why_unreadable(scheduler):
            message = f'"{scheduler.scheduler_name}" cannot use its config: {reason}'
            remedy = apply_again(scheduler) if scheduler.profile else edit_config(scheduler, "fix the config")
            yield Rule.UNREADABLE_CONFIG.about(scheduler.ref, message, remedy)


@check(ClusterState)
def ignored_parts(state: ClusterState) -> Iterator[Finding]:
    for scheduler, version in running_configs(state):
        for slip in _ignored(scheduler, version):
            message = f'in the config of "{scheduler.scheduler_name}", {slip.message}'
            yield Rule.IGNORED_CONFIG.about(scheduler.ref, message, in_config(scheduler, slip.hint, *slip.path))


def _ignored(scheduler: Scheduler, version: Version) -> Iterator[Slip]:
    config = scheduler.config or {}
    written = [each for tier in list_at(config, "tiers") for each in list_at(tier, "plugins")]
    yield from (slip for plugin in written for slip in plugin_slips(plugin, version))
    yield from configuration_slips(config, version, scheduler.own_build)
    for name in (name for name, count in Counter(each["name"] for each in written).items() if count > 1):
        yield Slip(("plugins", name), f"`{name}` is listed twice, and only its last arguments count", "merge the two")
    yield from _idle_plugins(scheduler)
    if scheduler.profile:
        return  # loading a profile checks the rest, and takes `customPlugins` into account
    for key in (key for key in config if key not in CONFIG_KEYS):
        yield Slip((), *unknown("config key", str(key), dict.fromkeys(CONFIG_KEYS, ALWAYS), version))
    for what, names, table in (("action", scheduler.actions, ACTIONS), ("plugin", scheduler.plugins, PLUGINS)):
        for name in (name for name in names if not is_available(name, table, version) and not scheduler.own_build):
            yield Slip((), *unknown(what, str(name), table, version, "remove it"))


def _idle_plugins(scheduler: Scheduler) -> Iterator[Slip]:
    if "rescheduling" in scheduler.plugins and "shuffle" not in scheduler.actions:
        yield Slip(("plugins",), "`rescheduling` does nothing", "add shuffle to `actions`")
    tiers, gates = deciding_tiers(scheduler, "enableJobEnqueued"), enqueue_gates(scheduler)
    first = next((index for index, tier in enumerate(tiers) if set(gates) & set(tier)), len(tiers))
    for index, name in ((index, name) for index, tier in enumerate(tiers) for name in tier):
        if name in ("overcommit", "resourcequota") and "enqueue" not in scheduler.actions:
            yield Slip(("plugins", name), f"`{name}` does nothing", "add enqueue to `actions`")
        elif name in ("overcommit", "resourcequota") and index > first:
            message = f"`{name}` is never asked, because `{gates[0]}` enqueues jobs in an earlier tier"
            yield Slip(("plugins", name), message, "put the two in one tier")


@check(ClusterState)
def incomplete_configs(state: ClusterState) -> Iterator[Finding]:
    for scheduler, version in running_configs(state):
        plugins, gaps = scheduler.plugins, []
        if "allocate" not in scheduler.actions and available(ACTIONS, version).issuperset(scheduler.actions):
            gaps.append(("actions", "without `allocate`, no pod that requests resources is scheduled", "add it"))
        if "predicates" not in plugins:
            gaps.append(
                ("plugins", "without `predicates`, taints, selectors and affinity are ignored", "add that plugin")
            )
        if all(name in plugins for name in QUOTA_PLUGINS):
            gaps.append(("plugins", "`capacity` and `proportion` would both limit every queue", "keep one of them"))
        for key, effect, hint in gaps:
            message = f'in the config of "{scheduler.scheduler_name}", {effect}'
            yield Rule.INCOMPLETE_CONFIG.about(scheduler.ref, message, in_config(scheduler, hint, key))


@check(ClusterState)
def removed_storage_api(state: ClusterState) -> Iterator[Finding]:
    for scheduler in state.volcano_schedulers:
        enabled = scheduler.has_alpha_feature("CSIStorage") and go_bool(scheduler.flag("csi-storage"))
        served = isinstance(state, LiveState) and state.version < "1.27.0"
        affected = scheduler.version and supported(scheduler.version) and BEFORE_1_16.has(scheduler.version)
        if affected and not served and enabled:
            message = (
                f'with --csi-storage and the feature gate CSIStorage, "{scheduler.scheduler_name}" schedules nothing: '
                "it waits for ever on CSIStorageCapacity in storage.k8s.io/v1beta1, which Kubernetes 1.27 removed"
            )
            remedy = in_component(scheduler, "remove --csi-storage", "extraArgs")
            yield Rule.REMOVED_API.about(scheduler.ref, message, remedy)

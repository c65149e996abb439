"""Rules for one scheduler: its name, its config, and how its queues fit both."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from semver import Version

from volchart.catalog.plugins import ACTIONS, PLUGINS, SWITCHES, available, plugin_arguments
from volchart.catalog.versions import Span
from volchart.checks.rules import Rule
from volchart.errors import Finding, KeyPath, closest, error, suggest
from volchart.model.schedulers import QUOTA_PLUGINS, plugins_of
from volchart.profile.component_rules import check_component
from volchart.profile.fields import shown
from volchart.profile.model import Profile
from volchart.profile.queue_rules import check_queues
from volchart.profile.scheduler_config import scheduler_config, switch_value
from volchart.profile.schedulers import KubeScheduler, Plugin, VolcanoScheduler
from volchart.profile.tenancy_rules import check_names, check_pool, check_size

_KUBERNETES_OWN = ("default-scheduler", "kube", "kube-scheduler")
_OLDEST_KUBE_SCHEDULER = "1.25.0"  # the first with the v1 config format
_TYPE_NAMES = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    list: "a list",
    dict: "a map",
}


def check_scheduler(profile: Profile, scheduler: VolcanoScheduler | KubeScheduler, at: KeyPath) -> Iterator[Finding]:
    for key, name in (("name", scheduler.name), ("fullnameOverride", scheduler.fullname_override)):
        if name in _KUBERNETES_OWN:
            yield error((*at, key), f"{shown(name)} would take over Kubernetes' own scheduler", "choose another name")
    yield from check_pool(profile, scheduler, at)
    if isinstance(scheduler, KubeScheduler):
        yield from check_component(profile, scheduler, "kube-scheduler", at)
        yield from _kube_scheduler(scheduler, at)
        return
    yield from check_component(profile, scheduler, "scheduler", at)
    yield from _pod_group_controller(profile, scheduler, (*at, "podGroupController"))
    yield from _actions(scheduler, profile.volcano_version, at)
    yield from _plugins(profile, scheduler, at)
    yield from _view_and_route(profile, scheduler, at)
    yield from check_names(profile, scheduler, at)
    yield from check_size(profile, scheduler, at)
    yield from check_queues(profile, scheduler, at)


def _kube_scheduler(scheduler: KubeScheduler, at: KeyPath) -> Iterator[Finding]:
    if scheduler.version is None and ":" not in (scheduler.image or "").rpartition("/")[2]:
        hint = "give the cluster's version, as in `version: 1.34.3`, or an `image` with a tag"
        yield error((*at, "version"), "is required for a kube-scheduler", hint)
    if scheduler.version and not scheduler.image and Version.parse(scheduler.version) < _OLDEST_KUBE_SCHEDULER:
        message = f"kube-scheduler {shown(scheduler.version)} is too old"
        yield error((*at, "version"), message, f"use {_OLDEST_KUBE_SCHEDULER} or later")
    if scheduler.name == "volcano":
        yield error((*at, "name"), "jobs and operators take this name to mean Volcano", "choose another name")
    seen = set()
    for index, config in enumerate(scheduler.plugin_config):
        if config.name in seen:
            yield error((*at, "pluginConfig", index), f"{shown(config.name)} is configured twice", "merge the two")
        if scheduler.node_pool and config.name == "NodeAffinity":
            yield error((*at, "pluginConfig", index), "`nodePool` configures NodeAffinity too", "keep one of them")
        seen.add(config.name)


def _pod_group_controller(profile: Profile, scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
    if profile.type == "scheduler-only":
        yield from check_component(profile, scheduler.pod_group_controller, "controller", at)
        if any(argument.startswith("--controllers") for argument in scheduler.pod_group_controller.extra_args):
            yield error((*at, "extraArgs"), "the chart manages --controllers", "remove it")
    elif scheduler.given("pod_group_controller"):
        yield Rule.IDLE_SETTING.at(
            at, "does nothing in a full-stack, whose own controller makes the PodGroups", "remove it"
        )


def _unknown(what: str, name: str, table: dict[str, Span], version: Version, otherwise: str = "") -> tuple[str, str]:
    message = f"Volcano {version} has no {what} {shown(name)}"
    if name in table:
        return message, f"it needs Volcano {table[name].first}"
    known = available(table, version)
    return message, suggest(name, known) if closest(name, known) or not otherwise else otherwise


def _actions(scheduler: VolcanoScheduler, version: Version, at: KeyPath) -> Iterator[Finding]:
    known = available(ACTIONS, version)
    for index, action in enumerate(scheduler.actions):
        if action not in known:
            yield error((*at, "actions", index), *_unknown("action", action, ACTIONS, version))
    if known.issuperset(scheduler.actions) and "allocate" not in scheduler.actions:
        yield Rule.INCOMPLETE_CONFIG.at(
            (*at, "actions"), "without `allocate`, no pod that requests resources is scheduled", "add it"
        )
    for index, configuration in enumerate(scheduler.configurations):
        where = (*at, "configurations", index, "name")
        if configuration.name not in known:
            yield error(where, *_unknown("action", configuration.name, ACTIONS, version))
        elif configuration.name not in scheduler.actions:
            yield Rule.IDLE_SETTING.at(where, "does nothing", f"add {configuration.name} to `actions`")


def _plugins(profile: Profile, scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
    version, sections = profile.volcano_version, {profile.as_written((*at, key))[0] for key in ("tiers", "plugins")}
    if scheduler.tiers and scheduler.plugins and len(sections) == 1:
        yield error((*at, "plugins"), "cannot be used with `tiers`, which replaces the defaults", "move them there")
    written: list[tuple[KeyPath, Plugin]] = [((*at, "plugins", i), each) for i, each in enumerate(scheduler.plugins)]
    for number, tier in enumerate(scheduler.tiers or []):
        written += [((*at, "tiers", number, "plugins", i), each) for i, each in enumerate(tier.plugins)]
    seen = set()
    for where, plugin in written:
        if (listing := (where[len(at)], plugin.name)) in seen:
            yield error(where, f"the plugin {shown(plugin.name)} is listed twice", "merge the two")
        seen.add(listing)
        yield from _plugin(scheduler, plugin, version, where)
    plugins = plugins_of(scheduler_config(scheduler))
    key = (*at, "tiers" if scheduler.tiers and not scheduler.plugins else "plugins")
    if all(name in plugins for name in QUOTA_PLUGINS):
        yield error(key, "`capacity` and `proportion` would both limit every queue", "keep one of them")
    if "proportion" in plugins and plugins.get("drf", {}).get("enableHierarchy"):
        yield error(key, "`proportion` conflicts with `drf` under `enableHierarchy`", "keep one of them")
    if "predicates" not in plugins:
        yield Rule.INCOMPLETE_CONFIG.at(
            key, "without `predicates`, taints, selectors and affinity are ignored", "add that plugin"
        )
    if "rescheduling" in plugins and "shuffle" not in scheduler.actions:
        yield Rule.IDLE_SETTING.at(key, "`rescheduling` does nothing", "add shuffle to `actions`")
    overcommit = plugins.get("overcommit")
    if "reclaim" in scheduler.actions and overcommit and overcommit.get("enableJobEnqueued", True):
        message = "`overcommit` keeps jobs from being enqueued on a full pool, so `reclaim` has nothing to act for"
        yield Rule.IDLE_RECLAIM.at(key, message, "remove overcommit")
    loads_plugins = scheduler.image or any(each.startswith("--plugins-dir") for each in scheduler.extra_args)
    if scheduler.custom_plugins and not loads_plugins:
        yield Rule.IDLE_SETTING.at(
            (*at, "customPlugins"), "the stock image has none", "set `image`, or pass --plugins-dir"
        )


def _plugin(scheduler: VolcanoScheduler, plugin: Plugin, version: Version, at: KeyPath) -> Iterator[Finding]:
    for key, value in (plugin.model_extra or {}).items():
        if key not in available(SWITCHES, version):
            table = {**SWITCHES, "arguments": Span()}
            yield error((*at, key), *_unknown("plugin switch", key, table, version, "put it under `arguments`"))
        elif switch_value(value) is None:
            yield error((*at, key), f"expected true or false, not {shown(value)}")
    if plugin.name in scheduler.custom_plugins:
        return
    if plugin.name not in available(PLUGINS, version):
        otherwise = "if your image brings it, list it in `customPlugins`"
        yield error((*at, "name"), *_unknown("plugin", plugin.name, PLUGINS, version, otherwise))
        return
    known = plugin_arguments(plugin.name, version)
    for key, value in plugin.arguments.items():
        wanted = next((kind for pattern, kind in known.items() if fnmatchcase(key, pattern)), None)
        if wanted is None:
            message = f"`{plugin.name}` has no argument {shown(key)} in Volcano {version}"
            hint = suggest(key, known) or "it takes none"
            yield (Rule.UNKNOWN_ARGUMENT.at if scheduler.image else error)((*at, "arguments", key), message, hint)
        elif not _has_type(value, wanted):
            message = f"expected {_TYPE_NAMES[wanted]}, not {shown(value)}"
            yield error((*at, "arguments", key), message, "Volcano would ignore it; check the value and its quotes")


def _has_type(value: Any, wanted: type) -> bool:
    return wanted is object or type(value) is wanted or (wanted is float and type(value) is int)


def _view_and_route(profile: Profile, scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
    private = profile.ownership_of(scheduler).view == "private"
    if scheduler.name != profile.primary_name and not scheduler.queues:
        if private:
            # Under dispatch by queue, a scheduler may stand ready for a queue, or have given its last one away.
            report = Rule.NO_OWN_QUEUE.at if profile.ownership_of(scheduler).dispatch == "queue" else error
            yield report((*at, "queues"), "a secondary with a private view sees only its own queues", "declare one")
        else:
            message = f'"{scheduler.name}" has no queue of its own, so its work will share `default` with others'
            yield Rule.NO_OWN_QUEUE.at((*at, "queues"), message, "declare one")
    if scheduler.given("view_proxy") and not private:
        yield Rule.IDLE_SETTING.at((*at, "viewProxy"), "does nothing", "set `ownership.view: private`")
    if scheduler.route and scheduler.name == "volcano":
        yield error((*at, "route"), "pods that name volcano come to this scheduler already", "remove `route`")
    if profile.route_via(scheduler) == "webhook" and not (profile.has("admission") and profile.admission.enabled):
        message = "`webhook` needs a full-stack profile with admission enabled"
        yield error((*at, "route", "via"), message, "use `via: policy`")
    for index, namespace in enumerate(scheduler.route.namespaces if scheduler.route else []):
        if namespace in ("kube-system", profile.volcano_namespace):
            message = f"pods in {shown(namespace)} are never routed, so that the control plane can always start"
            yield error((*at, "route", "namespaces", index), message, "run the work in another namespace")

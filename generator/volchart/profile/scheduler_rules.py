"""Rules for one scheduler: its name, its config, its view and its route."""

from collections.abc import Iterator

from semver import Version

from volchart.catalog.plugins import ACTIONS, PLUGINS, SWITCHES, is_available
from volchart.catalog.versions import may_have_more
from volchart.checks.config_names import has_rival_plugins, plugin_slips, unknown
from volchart.checks.rules import Rule
from volchart.errors import Finding, KeyPath, error
from volchart.profile.agent_rules import check_agent_scheduler
from volchart.profile.component_rules import check_component
from volchart.profile.fields import shown
from volchart.profile.model import Profile
from volchart.profile.queue_rules import check_queues
from volchart.profile.scheduler_config import scheduler_config, switch_value
from volchart.profile.schedulers import AgentScheduler, AnyScheduler, KubeScheduler, Plugin, VolcanoScheduler
from volchart.profile.sharding_rules import check_sharding
from volchart.profile.tenancy_rules import check_names, check_pool, check_size

_KUBERNETES_OWN = ("default-scheduler", "kube", "kube-scheduler")
_OLDEST_KUBE_SCHEDULER = "1.25.0"  # the first with the v1 config format


def check_scheduler(profile: Profile, scheduler: AnyScheduler, at: KeyPath) -> Iterator[Finding]:
    for key, name in (("name", scheduler.name), ("fullnameOverride", scheduler.fullname_override)):
        if name in _KUBERNETES_OWN:
            yield error((*at, key), f"{shown(name)} would take over Kubernetes' own scheduler", "choose another name")
    yield from check_pool(profile, scheduler, at)
    if isinstance(scheduler, KubeScheduler):
        yield from check_component(profile, scheduler, "kube-scheduler", at)
        yield from _kube_scheduler(scheduler, at)
        return
    yield from check_sharding(profile, scheduler, at)
    if isinstance(scheduler, AgentScheduler):
        yield from check_agent_scheduler(profile, scheduler, at)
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
        yield error(
            (*at, "name"), "jobs and operators expect a scheduler with this name to be Volcano", "choose another name"
        )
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
            at, "does nothing in a full-stack profile, whose controller makes the PodGroups", "remove it"
        )


def _actions(scheduler: VolcanoScheduler, version: Version, at: KeyPath) -> Iterator[Finding]:
    report = Rule.UNKNOWN_ARGUMENT.at if scheduler.image or may_have_more(version) else error
    for index, action in enumerate(scheduler.actions):
        if not is_available(action, ACTIONS, version):
            yield report((*at, "actions", index), *unknown("action", action, ACTIONS, version))


def _plugins(profile: Profile, scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
    """Report what would crash the scheduler or make it skip a plugin. The `checks` package warns of the rest."""
    version, sections = profile.volcano_version, {profile.as_written((*at, key))[0] for key in ("tiers", "plugins")}
    if scheduler.tiers and scheduler.plugins and len(sections) == 1:
        yield error((*at, "plugins"), "cannot be used with `tiers`, which replaces the defaults", "move them there")
    names = [plugin.name for plugin in scheduler.plugins]
    for index, name in enumerate(names):
        if name in names[:index]:
            yield error((*at, "plugins", index), f"the plugin {shown(name)} is listed twice", "merge the two")
    loads_plugins = bool(scheduler.image) or any(each.startswith("--plugins-dir") for each in scheduler.arguments)
    for where, plugin in scheduler.written_plugins:
        yield from _plugin(plugin, version, (*at, *where))
        if not is_available(plugin.name, PLUGINS, version) and plugin.name not in scheduler.custom_plugins:
            otherwise = "if your image includes it, list it in `customPlugins`"
            report = Rule.UNKNOWN_ARGUMENT.at if loads_plugins or may_have_more(version) else error
            yield report((*at, *where, "name"), *unknown("plugin", plugin.name, PLUGINS, version, otherwise))
    if any(map(has_rival_plugins, scheduler_config(scheduler)["tiers"])):
        key = "tiers" if scheduler.tiers and not scheduler.plugins else "plugins"
        yield error((*at, key), "`proportion` conflicts with `drf` under `enableHierarchy`", "keep one of them")
    if scheduler.custom_plugins and not (loads_plugins or may_have_more(version)):
        hint = "set `image`, or `tuning.pluginsDir`"
        yield Rule.IDLE_SETTING.at((*at, "customPlugins"), "the official image has no custom plugins", hint)


def _plugin(plugin: Plugin, version: Version, at: KeyPath) -> Iterator[Finding]:
    for key, value in (plugin.model_extra or {}).items():
        if key in SWITCHES and switch_value(value) is None:
            yield error((*at, key), f"expected true or false, not {shown(value)}")
    for slip in plugin_slips({"name": plugin.name, "arguments": plugin.arguments}, version):
        if slip.fatal:
            yield error((*at, *slip.path[2:]), slip.message, slip.hint)


def _view_and_route(profile: Profile, scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
    private = profile.ownership_of(scheduler).view == "private"
    if scheduler.name != profile.primary_name and not scheduler.queues:
        if private:
            # With dispatch by queue, a scheduler may be waiting for its first queue, or have given up its last one.
            report = Rule.NO_OWN_QUEUE.at if profile.ownership_of(scheduler).dispatch == "queue" else error
            yield report(
                (*at, "queues"), "a secondary with a private view sees only its own queues", "declare a queue for it"
            )
        else:
            message = f'"{scheduler.name}" has no queue of its own, so its work will share `default` with others'
            yield Rule.NO_OWN_QUEUE.at((*at, "queues"), message, "declare a queue for it")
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

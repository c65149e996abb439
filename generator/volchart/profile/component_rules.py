"""Rules for one component's pod settings and flags."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from pydantic.alias_generators import to_camel
from semver import Version

from volchart.catalog.agents import host_mounts
from volchart.catalog.flags import MANAGED_FLAGS, Program, flag_name, flags
from volchart.catalog.versions import MANIFEST_SHA256, may_have_more
from volchart.checks.amounts import doubtful_units
from volchart.checks.config_names import lacks
from volchart.checks.rules import Rule
from volchart.errors import Finding, KeyPath, closest, error, suggest
from volchart.model.resources import amount
from volchart.profile.agent import Agent
from volchart.profile.fields import shown
from volchart.profile.model import Profile
from volchart.profile.pods import Component, PodSettings, Service

_CHART_LABELS = {
    "app",
    "helm.sh/chart",
    *(f"app.kubernetes.io/{name}" for name in ("name", "instance", "component", "part-of", "version", "managed-by")),
}
_CHART_VOLUMES = {
    "tmp",
    "scheduler-config",
    "admission-config",
    "certificate",
    "certificate-script",
    "view",
    "view-config",
}
_CHART_MOUNTS = {"/tmp", "/volcano.scheduler", "/etc/volcano/admission", "/etc/volcano/tls", "/etc/kube-scheduler"}
_CHART_ENV = {"KUBE_POD_NAMESPACE", "HELM_RELEASE_NAME"}


def reserved_labels(labels: dict[str, str], at: KeyPath) -> Iterator[Finding]:
    for key in labels:
        if key in _CHART_LABELS or key.startswith("volchart.io/"):
            yield error((*at, key), f"the chart sets the label {shown(key)} itself", "use another key")


def check_defaults(profile: Profile) -> Iterator[Finding]:
    return _pod_settings(profile.defaults, ("defaults",))


def check_component(
    profile: Profile, component: Component, program: Program | Literal["kube-scheduler"], at: KeyPath
) -> Iterator[Finding]:
    replicas = profile.setting("replicas", component)
    if program != "admission" and replicas > 1 and not profile.setting("leader_election", component):
        owner = at if component.given("leader_election") else ("defaults",)
        message = f"{replicas} replicas without leader election would all act at once"
        yield error((*owner, "leaderElection"), message, "turn it on, or run one replica")
    yield from check_program(profile, component, program, at)
    yield from _tuning(profile, component, program, at)
    monitor = component.service_monitor
    if monitor and monitor.enabled and not profile.setting("metrics_enabled", component):
        yield Rule.IDLE_SETTING.at(
            (*at, "serviceMonitor"), "does nothing, because `metricsEnabled` is false", "remove it"
        )


def check_program(
    profile: Profile, component: Component | Agent, program: Program | Literal["kube-scheduler"], at: KeyPath
) -> Iterator[Finding]:
    """The rules that apply both to Deployments and to the agent's DaemonSet."""
    yield from _pod_settings(component, at)
    if component.image and component.image.endswith(":latest"):
        yield Rule.FLOATING_IMAGE.at(
            (*at, "image"), f"{shown(component.image)} can change while the cluster runs", "pin a version"
        )
    for key, value in component.selector_labels.items():
        if key in _CHART_LABELS - {"app"} or key.startswith("volchart.io/"):
            yield from reserved_labels({key: value}, (*at, "selectorLabels"))
    yield from reserved_labels(getattr(component, "user_role_labels", {}), (*at, "userRoleLabels"))
    yield from _mounts(profile, component, at)
    for index, argument in enumerate(component.extra_args):
        yield from _argument(profile, component, program, argument, (*at, "extraArgs", index))


def _tuning(
    profile: Profile, component: Component, program: Program | Literal["kube-scheduler"], at: KeyPath
) -> Iterator[Finding]:
    tuned = component.tuned_flags
    keys = {name: to_camel(name.replace("-", "_")) for name in tuned}
    for name, value in tuned.items():
        yield from _argument(profile, component, program, f"--{name}={value}", (*at, "tuning", keys[name]))
    for index, name in enumerate(map(flag_name, component.extra_args)):
        if name in tuned:
            message = f"`tuning.{keys[name]}` sets --{name} too, to {shown(tuned[name])}"
            yield error((*at, "extraArgs", index), message, "keep one of them")


def _service(service: Service, at: KeyPath) -> Iterator[Finding]:
    if len(set(service.ip_families)) < len(service.ip_families):
        yield error((*at, "ipFamilies"), f"has {service.ip_families[0]} twice", "list each family once")
    elif len(service.ip_families) == 2 and service.ip_family_policy in (None, "SingleStack"):
        hint = "set `ipFamilyPolicy` to PreferDualStack or RequireDualStack"
        yield error((*at, "ipFamilies"), "has two families, and a single-stack Service takes one", hint)


def _pod_settings(settings: PodSettings | Agent, at: KeyPath) -> Iterator[Finding]:
    yield from reserved_labels(settings.pod_labels, (*at, "podLabels"))
    yield from reserved_labels(settings.common_labels, (*at, "commonLabels"))
    yield from _resources(settings.resources, (*at, "resources"))
    if isinstance(settings, PodSettings):
        yield from _service(settings.service, (*at, "service"))
    for index, toleration in enumerate(settings.tolerations):
        if toleration.get("operator") == "Exists" and toleration.get("value"):
            yield error((*at, "tolerations", index, "value"), "cannot be used with `Exists`", "remove one of them")
    if "checksum/config" in settings.pod_annotations:
        yield error((*at, "podAnnotations", "checksum/config"), "the chart sets this annotation", "use another key")
    for field, key, reserved in (
        ("extra_volumes", "name", _CHART_VOLUMES),
        ("extra_volume_mounts", "mountPath", _CHART_MOUNTS),
        ("env", "name", _CHART_ENV),
    ):
        taken = set(reserved)
        for index, item in enumerate(getattr(settings, field)):
            if item[key] in taken:
                user = "the chart" if item[key] in reserved else "an earlier item"
                yield error(
                    (*at, to_camel(field), index, key), f"{user} uses {shown(item[key])}", "choose another value"
                )
            taken.add(item[key])


def _resources(resources: dict[str, Any], at: KeyPath) -> Iterator[Finding]:
    requests, limits = resources.get("requests", {}), resources.get("limits", {})
    yield from doubtful_units(requests, (*at, "requests"))
    yield from doubtful_units(limits, (*at, "limits"))
    for name, limit in limits.items():
        if limit and amount(requests.get(name) or 0) > amount(limit):
            message = f"{shown(requests[name])} is above the limit of {limit}"
            yield error((*at, "requests", name), message, "lower it, or raise the limit")


def _mounts(profile: Profile, component: Component | Agent, at: KeyPath) -> Iterator[Finding]:
    if isinstance(component, Agent):
        extra, mounts = component.extra_volumes, component.extra_volume_mounts
        own = [mount.name for mount in host_mounts(profile.volcano_version)]
    else:
        extra, mounts = (profile.setting(field, component) for field in ("extra_volumes", "extra_volume_mounts"))
        own = ["tmp"]
    volumes = [volume["name"] for volume in extra]
    owner = at if component.given("extra_volume_mounts") else ("defaults",)
    for index, mount in enumerate(mounts):
        if mount["name"] not in (*volumes, *own):
            message = f"no volume is named {shown(mount['name'])}"
            hint = suggest(mount["name"], volumes, "add it to `extraVolumes`")
            yield error((*owner, "extraVolumeMounts", index, "name"), message, hint)


def _argument(
    profile: Profile,
    component: Component | Agent,
    program: Program | Literal["kube-scheduler"],
    argument: str,
    at: KeyPath,
) -> Iterator[Finding]:
    name = flag_name(argument)
    if not re.fullmatch(r"(--[A-Za-z][-\w]*|-v)(=.*)?", argument, re.DOTALL):
        yield error(at, f"{shown(argument)} is not a single flag", "write each as --name=value")
    elif name in MANAGED_FLAGS[program]:
        key = MANAGED_FLAGS[program][name]
        yield error(at, f"the chart manages --{name}", f"set `{key}` instead" if key else "remove it")
    elif program != "kube-scheduler" and name not in (known := flags(program, profile.volcano_version)):
        later = [
            version
            for version in map(Version.parse, MANIFEST_SHA256)
            if version > profile.volcano_version and name in flags(program, version)
        ]
        match = closest(name, known)
        hint = f"it needs Volcano {later[0]}" if later else f'did you mean "--{match}"?' if match else "remove it"
        if may_have_more(profile.volcano_version):
            message = f"{lacks(profile.volcano_version)} flag --{name}, and without one the {program} would not start"
            yield Rule.UNKNOWN_ARGUMENT.at(at, message, "check it against that version's --help")
            return
        message = f"the {program} of Volcano {profile.volcano_version} has no flag --{name}, and would not start"
        yield (Rule.UNKNOWN_ARGUMENT.at if component.image else error)(at, message, hint)

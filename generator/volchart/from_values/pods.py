"""Converts the values that every component has: its image, pod settings and flags."""

import re
from dataclasses import dataclass
from typing import Any

from semver import Version

from volchart.catalog.flags import Program
from volchart.catalog.upstream_chart import CONTAINER_SECURITY, POD_SECURITY, STOCK_NAMES, STOCK_SELECTORS, stock_name
from volchart.from_values.keys import KEYS
from volchart.from_values.values import Sourced, Values
from volchart.model.component_kinds import scheduler_release
from volchart.profile.component_rules import reserved_labels
from volchart.profile.tuning import TUNINGS, as_setting

Section = dict[str, Any]

_MEMORY_LIMIT = {"name": "GOMEMLIMIT", "valueFrom": {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1"}}}
# The only flags for which the chart's default differs from the program's.
_UNLIKE_THE_PROGRAM = ("controller_worker_threads_for_gc",)


@dataclass(frozen=True)
class Source:
    """What `helm install` was given."""

    values: Values
    version: Version
    release: str
    namespace: str


def image(source: Source, owner: str) -> Section:
    """Upstream's own image needs no key. A tag that matches `volcano.version` is left out."""
    values, key = source.values, f"{owner}_image_name"
    name, usual = values.needed(key), f"v{source.version}"
    tag = values.first(f"{owner}_image_tag_version", "image_tag_version", otherwise=usual)
    reference = f"{values.needed('image_registry')}/{name}"
    if tag.value != usual:
        values.note(f"an image keeps the tag {tag.value}; change it too when you upgrade Volcano")
        return {"image": Sourced(f"{reference}:{tag.value}", tag.name if name == KEYS[key].default else key)}
    return {} if name == KEYS[key].default else {"image": Sourced(reference, key)}


def placement(values: Values, owner: str) -> Section:
    return {
        "nodeSelector": values.first(f"{owner}_ns", "default_ns", otherwise={}),
        "tolerations": values.first(f"{owner}_tolerations", "default_tolerations", otherwise=[]),
        "affinity": values.first(f"{owner}_affinity", "default_affinity", otherwise={}),
    }


def deployment(source: Source, owner: str, sized_like: str = "") -> Section:
    """Return every key, even if it is empty, so that any of them can move to `defaults`."""
    values, like = source.values, sized_like or owner
    replicas, level = f"{like}_replicas", f"{like}_log_level"
    limited = values["go_memlimit_enable"] and not sized_like
    section = {
        **image(source, owner),
        "replicas": Sourced(1 if values[replicas] is None else values[replicas], replicas),
        "logLevel": Sourced(values.needed(level), level),
        "resources": values.first(f"{like}_resources", otherwise={}),
        **placement(values, owner),
        **_security(values, owner),
        "env": Sourced([_MEMORY_LIMIT] if limited else [], "go_memlimit_enable"),
        "podLabels": labels(values, f"{like}_podLabels"),
        "commonLabels": labels(values, f"{like}_labels"),
    }
    if owner != "admission":
        section["leaderElection"] = _election(values, replicas)
    return section


def _election(values: Values, replicas: str) -> bool:
    if not values["leader_elect_enable"] and re.fullmatch(r"[2-9]|[1-9]\d+", str(values[replicas])):
        message = "asks for several replicas without leader election, so all of them would be active at once"
        values.warn(replicas, message, "the profile turns `leaderElection` on")
        return True
    return bool(values["leader_elect_enable"])


def _security(values: Values, owner: str) -> Section:
    """Replace upstream's default security contexts with volchart's restricted ones, as `adopt` does."""
    pod = values.first(f"{owner}_sc", "default_sc", otherwise={})
    container = values.first(f"{owner}_main_csc", "default_csc", otherwise={})
    both, platform = pod.value | container.value, "kubernetes"
    if "runAsUser" not in both and both.get("runAsNonRoot"):
        platform = "openshift"
        values.note("the values leave the user ID to the cluster, so the profile has `platform: openshift`")
    elif "runAsUser" not in both:
        values.note("the values set no user ID, so pods run as 1000; on OpenShift, add `platform: openshift`")
    if container.value == CONTAINER_SECURITY:
        container = Sourced({"runAsUser": both["runAsUser"]} if "runAsUser" in pod.value else {}, container.name)
    return {
        "platform": platform,
        "securityContext": Sourced({}, pod.name) if pod.value == POD_SECURITY else pod,
        "containerSecurityContext": container,
    }


def labels(values: Values, name: str) -> Sourced:
    written = values[name] or {}
    reserved = [finding.path[-1] for finding in reserved_labels(written, ())]
    for key in reserved:
        values.warn(name, "is not carried: this label is reserved for volchart's charts", within=(key,))
    return Sourced({key: value for key, value in written.items() if key not in reserved}, name)


def tuning(values: Values, program: str, owner: str, *flags: str, **others: str) -> Section:
    """Each of `flags` is read from the value `<owner>_<flag>`. `others` maps more flags to their values' names."""
    keys, extra = Section(), list[str]()
    for field, name in ({flag: f"{owner}_{flag}" for flag in flags} | others).items():
        value, flag = values[name], field.replace("_", "-")
        passed = value is not None if field == "percentage_nodes_to_find" else bool(value)
        if not passed or not (values.is_written(name) or name in _UNLIKE_THE_PROGRAM):
            continue
        if setting := as_setting(TUNINGS[program], flag, str(value)):
            keys |= {key: Sourced(each, name) for key, each in setting.items()}
        elif field in ("kube_api_qps", "schedule_period") and re.fullmatch(r"\d*\.\d+(ms|s|m|h)?", str(value)):
            extra.append(f"--{flag}={value}")  # the typed keys take no fractions
        elif field == "feature_gates":
            values.refuse(name, "is not a list of feature gates", "write it as in First=true,Second=false")
        else:
            keys[TUNINGS[program].key_of(flag) or flag] = Sourced(value, name)  # validation will report it
    return {"tuning": keys, "extraArgs": extra}


def names(source: Source, program: Program, scheduler: str = "") -> Section:
    """Keep upstream's name and selector where volchart's would differ, so that `adopt` can use this profile."""
    theirs, selector = stock_name(program, source.release), STOCK_SELECTORS[program]
    ours = scheduler_release(scheduler) if scheduler else STOCK_NAMES[program]
    if theirs != ours:
        return {"fullnameOverride": theirs, "selectorLabels": selector}
    # In volchart's charts, a scheduler's selector follows its name. In upstream's it does not.
    return {"selectorLabels": selector} if scheduler and selector != {"app": ours} else {}


def comma_list(values: Values, name: str) -> Sourced:
    return Sourced([part.strip() for part in (values[name] or "").split(",") if part.strip()], name)

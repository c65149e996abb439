"""Shortens an adoption's plan to the changes that need review. The full plan has about a thousand lines."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any

from volchart.deploy.plan.plan import Plan
from volchart.errors import InputError
from volchart.files.manifests import Manifest, parse_yaml
from volchart.model.changes import FieldChange, ObjectChange

_CHART_KEYS = ("app.kubernetes.io/", "meta.helm.sh/", "checksum/", "volchart.io/", "admissions.enforcer/")
_ENGINE_KEYS = ("helm.sh/resource-policy", "argocd.argoproj.io/sync-options", "argocd.argoproj.io/ignore-healthcheck")
# Changes that every adoption makes to a Deployment, looked up by a key in the field's path.
_REPLACED = {
    "securityContext": "security context",
    "strategy": "update strategy",
    "terminationMessagePolicy": "termination messages",
    **dict.fromkeys(("[klog-sock]", "[admission-certs]", "[admission-config]"), "volumes"),
}
_ADDED = {
    **dict.fromkeys(("startupProbe", "livenessProbe", "readinessProbe"), "probes"),
    **dict.fromkeys(("volumes", "volumeMounts"), "volumes"),
    "ports": "ports",
    "initContainers": "init containers",
}
_IDLE_ARGUMENTS = ("2>&1", "--logtostderr")
_RETIRED_GROUP = "scheduling.incubator.k8s.io"  # upstream's roles name this group, but no supported version has it


def summarized(plan: Plan) -> Plan:
    releases = (replace(each, objects=tuple(map(_shortened, each.objects))) for each in plan.releases)
    return replace(plan, releases=tuple(releases))


def routine_changes(plan: Plan) -> list[str]:
    """The kinds of change to Deployments that the summary leaves out."""
    changes = (each for release in plan.releases for each in release.objects)
    return sorted({_routine(change, field) for change in changes for field in change.fields} - {""})


def _shortened(change: ObjectChange) -> ObjectChange:
    fields = []
    for field in change.fields:
        if _is_chart_metadata(field) or _same_config(field) or _routine(change, field):
            continue
        if change.ref.kind == "ClusterRole" and field.path == ("rules",):
            fields += _if_any(_rights(field))
        elif field.path[-1] == "args":
            fields += _if_any(_arguments(field))
        else:
            fields.append(field)
    return replace(change, fields=tuple(fields))


def _if_any(field: FieldChange) -> list[FieldChange]:
    return [field] if field.before or field.after else []


def _routine(change: ObjectChange, field: FieldChange) -> str:
    topics = _REPLACED | _ADDED if field.before is None else _REPLACED
    return next((topics[key] for key in field.path if key in topics), "") if change.ref.kind == "Deployment" else ""


def _arguments(field: FieldChange) -> FieldChange:
    """Keep only the flags that are removed or added. Ignore the order of flags and of comma-separated values."""

    def by_meaning(arguments: list[str] | None) -> dict[object, str]:
        flags = ((each, *each.partition("=")) for each in arguments or () if each not in _IDLE_ARGUMENTS)
        return {(name, *sorted(values.split(","))): text for text, name, _, values in flags}

    before, after = by_meaning(field.before), by_meaning(field.after)
    return field._replace(
        before=[text for key, text in before.items() if key not in after],
        after=[text for key, text in after.items() if key not in before],
    )


def _is_chart_metadata(field: FieldChange) -> bool:
    return field.path[-2:-1] in (("labels",), ("annotations",)) and field.path[-1].startswith(
        _CHART_KEYS + _ENGINE_KEYS
    )


def _same_config(field: FieldChange) -> bool:
    def meaning(text: str | None) -> Any:
        config = next(iter(parse_yaml(text or "", field.field)), None) or {}
        return {key: value for key, value in config.items() if value} if isinstance(config, dict) else config

    try:
        return field.path[0] == "data" and meaning(field.before) == meaning(field.after)
    except InputError:
        return False


def _rights(field: FieldChange) -> FieldChange:
    """Keep only the permissions that are removed or added, however the rules are grouped."""
    before, after = _grants(field.before or ()), _grants(field.after or ())
    return field._replace(before=_by_resource(before - after), after=_by_resource(after - before))


def _grants(rules: Iterable[Manifest]) -> set[tuple[str, str]]:
    grants: set[tuple[str, str]] = set()
    for rule in rules:
        groups = [each for each in rule.get("apiGroups", []) if each != _RETIRED_GROUP]
        pairs = product(rule.get("resources", []), groups, rule.get("resourceNames", [""]))
        targets = [f"{f'{resource}.{group}'.rstrip('.')} {name}".rstrip() for resource, group, name in pairs]
        grants.update(product([*targets, *rule.get("nonResourceURLs", [])], rule["verbs"]))
    return grants


def _by_resource(grants: set[tuple[str, str]]) -> list[str]:
    verbs = defaultdict(list)
    for resource, verb in sorted(grants):
        verbs[resource].append(verb)
    return [f"{resource}: {', '.join(each)}" for resource, each in verbs.items()]

"""An adoption's plan, cut down to what a person must judge. In full it runs to a thousand lines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from volchart.deploy.plan.plan import Plan
from volchart.errors import InputError
from volchart.files.manifests import Manifest, parse_yaml
from volchart.model.changes import FieldChange, ObjectChange

_CHART_KEYS = ("app.kubernetes.io/", "meta.helm.sh/", "checksum/", "volchart.io/profile", "volchart.io/schema")
_ENGINE_KEYS = ("helm.sh/resource-policy", "argocd.argoproj.io/sync-options", "argocd.argoproj.io/ignore-healthcheck")


def summarized(plan: Plan) -> Plan:
    releases = (replace(each, objects=tuple(map(_shortened, each.objects))) for each in plan.releases)
    return replace(plan, releases=tuple(releases))


def _shortened(change: ObjectChange) -> ObjectChange:
    fields = [field for field in change.fields if not _is_chart_metadata(field) and not _same_config(field)]
    if change.ref.kind == "ClusterRole":
        fields = [_rights(field) if field.path == ("rules",) else field for field in fields]
        fields = [field for field in fields if field.before or field.after]
    return replace(change, fields=tuple(_with_probes_as_one(fields)))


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
    """Only the rights that are lost and gained, however the rules are laid out."""
    before, after = _grants(field.before or ()), _grants(field.after or ())
    return field._replace(before=_by_resource(before - after), after=_by_resource(after - before))


def _grants(rules: Iterable[Manifest]) -> set[tuple[str, str]]:
    grants: set[tuple[str, str]] = set()
    for rule in rules:
        pairs = product(rule.get("resources", []), rule.get("apiGroups", []), rule.get("resourceNames", [""]))
        targets = [f"{f'{resource}.{group}'.rstrip('.')} {name}".rstrip() for resource, group, name in pairs]
        grants.update(product([*targets, *rule.get("nonResourceURLs", [])], rule["verbs"]))
    return grants


def _by_resource(grants: set[tuple[str, str]]) -> list[str]:
    verbs = defaultdict(list)
    for resource, verb in sorted(grants):
        verbs[resource].append(verb)
    return [f"{resource}: {', '.join(each)}" for resource, each in verbs.items()]


def _with_probes_as_one(fields: Iterable[FieldChange]) -> Iterator[FieldChange]:
    added: dict[tuple[str, ...], dict[str, Any]] = defaultdict(dict)
    for field in fields:
        depth = next((index for index, part in enumerate(field.path, 1) if part.endswith("Probe")), 0)
        if depth and field.before is None:
            added[field.path[:depth]][".".join(field.path[depth:])] = field.after
        else:
            yield field
    for path, settings in added.items():
        yield FieldChange(path, None, settings)

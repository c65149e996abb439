"""Works out what a live object should become, and which of its fields would change."""

from collections.abc import Iterator, Mapping
from typing import Any

from volchart.files.manifests import Manifest
from volchart.model.changes import FieldChange
from volchart.model.fields import list_at, map_at, value_at
from volchart.model.labels import CHART_LABEL
from volchart.model.objects import annotations_of, labels_of
from volchart.model.resources import quantity
from volchart.model.roles import is_aggregating, is_for_users

Path = tuple[str, ...]

# The API server or a running program fills in these fields. An update that left them out would erase them.
_ASSIGNED = frozenset({"caBundle", "clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "nodePort"})
_AKS_EXPRESSIONS = (
    {"key": "control-plane", "operator": "NotIn", "values": ["true"]},
    {"key": "control-plane", "operator": "DoesNotExist"},  # on older clusters
    {"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]},
)
_ANY = object()
# The API server's defaults, by field name. A tuple holds the defaults of several fields of that name.
SERVER_DEFAULTS: dict[str, object] = {
    "apiGroup": _ANY,
    "apiVersion": "v1",
    "conversion": {"strategy": "None"},
    "defaultMode": 0o644,
    "dequeueStrategy": "traverse",
    "divisor": "0",
    "dnsPolicy": "ClusterFirst",
    "expirationSeconds": 3600,
    "failurePolicy": "Fail",
    "failureThreshold": 3,
    "imagePullPolicy": ("IfNotPresent", "Always"),
    "internalTrafficPolicy": "Cluster",
    "listKind": _ANY,
    "matchPolicy": "Equivalent",
    "periodSeconds": 10,
    "port": 443,
    "progressDeadlineSeconds": 600,
    "protocol": "TCP",
    "reinvocationPolicy": "Never",
    "restartPolicy": "Always",
    "revisionHistoryLimit": 10,
    "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"},
    "schedulerName": "default-scheduler",
    "scheme": "HTTP",
    "scope": "*",
    "serviceAccount": _ANY,
    "sessionAffinity": "None",
    "singular": _ANY,
    "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}},
    "successThreshold": 1,
    "terminationGracePeriodSeconds": 30,
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "timeoutSeconds": (1, 10),
    "type": ("ClusterIP", "RollingUpdate", "Opaque"),
}
_DROPPED_WHEN_ZERO = frozenset({"hostNetwork", "initialDelaySeconds", "priority", "readOnly", "preserveUnknownFields"})
_AMOUNTS = frozenset({"requests", "limits", "capability", "deserved", "resource", "capacity", "hard", "emptyDir"})


def restored(desired: Manifest, live: Manifest | None, installed: Manifest | None = None) -> Manifest:
    """Return `live` with the content of `desired`. Labels and annotations that others added are kept."""
    if not live:
        return desired
    whole = {key: value for key, value in live.items() if key not in (installed or {}) or key in ("status", "metadata")}
    whole |= {key: _restore(value, live.get(key), value_at(installed, key)) for key, value in desired.items()}
    whole["metadata"] = live["metadata"] | _restore_metadata(
        desired["metadata"], live["metadata"], value_at(installed, "metadata")
    )
    if "status" in live:
        whole["status"] = live["status"]
    if live["kind"] == "Secret" and "data" in live:
        whole["data"] = live["data"] | (desired.get("data") or {})
    if live["kind"] == "Queue":
        for section in ("labels", "annotations"):
            wanted = desired["metadata"].get(section) or {}
            entries = whole["metadata"].get(section, {}).items()
            whole["metadata"][section] = {k: v for k, v in entries if k in wanted or not k.startswith("volchart.io/")}
    if live["kind"] == "ClusterRole":
        _stop_aggregation(whole, desired)
    return whole


def _stop_aggregation(role: Manifest, desired: Manifest) -> None:
    """Remove aggregation that others added. Unlike other labels, it changes who has which permissions."""
    if "aggregationRule" not in desired:
        role.pop("aggregationRule", None)
    if not is_for_users(desired):
        wanted, labels = labels_of(desired), labels_of(role)
        role["metadata"]["labels"] = {k: v for k, v in labels.items() if k in wanted or not is_aggregating(k)}


def _restore(desired: Any, live: Any, installed: Any) -> Any:
    if desired == live:
        return live
    if isinstance(desired, dict) and isinstance(live, dict):
        result = {key: value for key, value in live.items() if key in _ASSIGNED}
        result |= {key: _restore(value, live.get(key), value_at(installed, key)) for key, value in desired.items()}
        if "clientConfig" in desired and _differs_by_aks(
            desired.get("namespaceSelector"), live.get("namespaceSelector")
        ):
            result["namespaceSelector"] = live["namespaceSelector"]
        if "containers" in (desired.get("spec") or ()) and isinstance(live.get("metadata"), dict):
            # A pod template, which `kubectl rollout restart` annotates.
            result["metadata"] = _restore_metadata(
                desired.get("metadata"), live["metadata"], value_at(installed, "metadata")
            )
        return result
    if isinstance(desired, list) and isinstance(live, list) and (wanted := _by_name(desired)):
        present = _by_name(live) or {}
        return [_restore(item, present.get(name), None) for name, item in wanted.items()]
    return desired


def _differs_by_aks(desired: Any, live: Any) -> bool:
    """Whether a webhook's selector differs only by the expressions that AKS would add again after each repair."""
    if not isinstance(desired, dict) or not isinstance(live, dict):
        return False
    wanted = list_at(desired, "matchExpressions")
    others = [each for each in list_at(live, "matchExpressions") if each in wanted or each not in _AKS_EXPRESSIONS]
    return others == wanted and map_at(desired, "matchLabels") == map_at(live, "matchLabels")


def _restore_metadata(desired: Any, live: dict[str, Any], installed: Any) -> dict[str, Any]:
    result = {}
    for section in ("labels", "annotations"):
        dropped = map_at(installed, section)
        others = {key: value for key, value in (live.get(section) or {}).items() if key not in dropped}
        result[section] = others | map_at(desired, section)
    return result


def _by_name(items: list[Any]) -> dict[str, Any] | None:
    named = {item["name"]: item for item in items if isinstance(item, dict) and isinstance(item.get("name"), str)}
    return named if len(named) == len(items) else None


def changes(before: Manifest, after: Manifest) -> list[FieldChange]:
    """The fields that differ, apart from the API server's defaults and the chart's version."""
    return list(_changes((), unversioned(before), unversioned(after), exact=False))


def exact_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[FieldChange]:
    """Every field that differs. Use this for data in which no API server has filled in defaults."""
    return list(_changes((), before, after, exact=True))


def unversioned(manifest: Manifest) -> Manifest:
    """An object's content, without its status, its server-managed metadata and the version of its chart."""
    labels = {key: value for key, value in labels_of(manifest).items() if key != CHART_LABEL}
    rest = {key: value for key, value in manifest.items() if key not in ("status", "metadata")}
    return {"metadata": {"labels": labels, "annotations": annotations_of(manifest)}, **rest}


def _changes(path: Path, before: Any, after: Any, exact: bool) -> Iterator[FieldChange]:
    if before == after or (not exact and _equivalent(path, before, after)):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**after, **before}:
            yield from _changes((*path, str(key)), before.get(key), after.get(key), exact)
    elif isinstance(before, list) and isinstance(after, list):
        yield from _list_changes(path, before, after, exact)
    elif isinstance(before or after, dict) and None in (before, after) and not path[-1].startswith("["):
        yield from _changes(path, before or {}, after or {}, exact)
    else:
        yield FieldChange(path, before, after)


def _list_changes(path: Path, before: list[Any], after: list[Any], exact: bool) -> Iterator[FieldChange]:
    old, new = _by_name(before), _by_name(after)
    if old is not None and new is not None:
        for name in {**new, **old}:
            yield from _changes((*path, f"[{name}]"), old.get(name), new.get(name), exact)
        if [name for name in old if name in new] != [name for name in new if name in old]:
            yield FieldChange((*path, "[order]"), ", ".join(old), ", ".join(new))
    elif len(before) == len(after) and all(isinstance(item, dict) for item in (*before, *after)):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from _changes((*path, f"[{index}]"), *pair, exact)
    else:
        yield FieldChange(path, before, after)


def _equivalent(path: Path, before: Any, after: Any) -> bool:
    key = path[-1] if path else ""
    if before in (None, "", [], {}) and after in (None, "", [], {}):
        # An empty label still selects, and an empty emptyDir is still a volume.
        return key != "emptyDir" and not {"labels", "nodeSelector", "matchLabels"} & set(path[-2:-1])
    if before is None:
        return key in _DROPPED_WHEN_ZERO and not after
    if after is None:
        free_form = {"labels", "annotations", "data", "nodeSelector", "openAPIV3Schema"} & set(path[:-1])
        default = SERVER_DEFAULTS.get(key, ())
        return not free_form and (default is _ANY or before in (default if isinstance(default, tuple) else [default]))
    if _AMOUNTS & set(path[-2:-1]):
        return quantity(str(before)) is not None and quantity(str(before)) == quantity(str(after))
    return False

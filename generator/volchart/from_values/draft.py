"""Builds the data of the whole profile, and leaves out keys that only repeat a default."""

from typing import Any

from pydantic import BaseModel

from volchart.errors import KeyPath
from volchart.from_values.control_plane import admission, agent, controller
from volchart.from_values.pods import Section, Source, labels
from volchart.from_values.schedulers import agent_scheduler, scheduler_name, volcano_scheduler
from volchart.from_values.values import Sourced, Values
from volchart.model.components import VOLCANO
from volchart.profile.agent import Agent
from volchart.profile.control_plane import Admission, Controller
from volchart.profile.defaults import Defaults
from volchart.profile.model import API_VERSION
from volchart.profile.schedulers import AgentScheduler, VolcanoScheduler

_SHARED = """
    platform replicas leaderElection logLevel resources nodeSelector tolerations affinity securityContext
    containerSecurityContext env
"""


def draft(source: Source, name: str) -> Section:
    """Each setting that can be invalid is wrapped in `Sourced`, so that an error can name the value behind it."""
    values = source.values
    plane: dict[str, tuple[Section, type[BaseModel]]] = {
        "controller": (controller(source), Controller),
        "admission": (admission(source), Admission),
    }
    schedulers: list[tuple[Section, type[BaseModel]]] = []
    if values["scheduler_enable"]:
        schedulers.append((volcano_scheduler(source), VolcanoScheduler))
    elif (served := scheduler_name(values)).value != VOLCANO:
        plane["controller"][0]["schedulerNames"] = Sourced([served.value], served.name)
    if values["agent_scheduler_enable"]:
        schedulers.append((agent_scheduler(source), AgentScheduler))
    shared = _commonest([section for section, _ in (*plane.values(), *schedulers)])
    namespace = {} if source.namespace == "volcano-system" else {"namespace": source.namespace}
    profile = {
        "apiVersion": API_VERSION,
        "name": name,
        "type": "full-stack",
        "volcano": {"version": Sourced(str(source.version), "image_tag_version"), **namespace},
        "defaults": _without_usual(_for_all(values) | shared, Defaults, {}),
        **{key: _without_usual(section, model, shared) for key, (section, model) in plane.items()},
        "schedulers": [_without_usual(section, model, shared) for section, model in schedulers],
        "agent": _without_usual(agent(source), Agent, {"logLevel": shared.get("logLevel", 2)}),
        "monitoring": _monitoring(values),
    }
    return {key: value for key, value in profile.items() if value != {}}


def _for_all(values: Values) -> Section:
    registry, secret = values.needed("image_registry"), values.first("image_pull_secret")
    service = {key: values.first(key) for key in ("ipFamilyPolicy", "ipFamilies")}
    return {
        "imageRegistry": Sourced("" if registry == "docker.io" else registry, "image_registry"),
        "imagePullPolicy": values.first("image_pull_policy", otherwise="IfNotPresent"),
        "imagePullSecrets": Sourced([secret.value] if secret.value else [], secret.name),
        "commonLabels": labels(values, "common_labels"),
        "service": {key: each for key, each in service.items() if each.value},
    }


def _monitoring(values: Values) -> Section:
    if not values["metrics_enable"]:
        return {}
    message = "volchart installs no Prometheus, Grafana or kube-state-metrics"
    values.warn("metrics_enable", message, "the profile has alerts and a dashboard for your own Prometheus Operator")
    return {"alerts": Sourced(True, "metrics_enable"), "dashboards": Sourced(True, "metrics_enable")}


def _commonest(sections: list[Section]) -> Section:
    """The settings that more than half of the components have."""
    shared = {}
    for key in _SHARED.split():
        given = [section[key] for section in sections if key in section]
        if given and given.count(commonest := max(given, key=given.count)) * 2 > len(given):
            shared[key] = commonest
    return shared


def _without_usual(section: Section, model: type[BaseModel], inherited: Section) -> Section:
    usual: dict[str | None, Any] = {
        field.alias: {} if field.default_factory else field.default for field in model.model_fields.values()
    }
    usual |= plain(inherited)
    return {key: value for key, value in section.items() if plain(value) != usual[key]}


def plain(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: plain(value) for key, value in data.items()}
    if isinstance(data, list):
        return [plain(each) for each in data]
    return data.value if isinstance(data, Sourced) else data


def origin(data: Any, path: KeyPath) -> tuple[str, KeyPath] | None:
    """Return the name of the value that a profile key came from, and the rest of the path.

    For a whole section, return the first value in it.
    """
    if isinstance(data, Sourced):
        return data.name, path
    children = dict(enumerate(data)) if isinstance(data, list) else data if isinstance(data, dict) else {}
    if path and path[0] in children:
        return origin(children[path[0]], path[1:])
    return next(filter(None, (origin(each, ()) for each in children.values())), None) if not path else None

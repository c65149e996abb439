"""Translates a live install into the data of a profile that keeps it running with the same settings."""

from dataclasses import dataclass
from typing import Any

from semver import Version

from volchart.adopt.agent_settings import agent_settings
from volchart.adopt.component import LiveComponent, Section
from volchart.adopt.control_plane_settings import admission_settings, controller_settings
from volchart.adopt.install import STOCK_IMAGES, Install, Remarks
from volchart.adopt.leftovers import report_leftovers
from volchart.adopt.pod_settings import pod_settings
from volchart.adopt.policies import policy_settings
from volchart.adopt.scheduler_settings import agent_scheduler_settings, scheduler_settings
from volchart.catalog.flags import Program as Role
from volchart.catalog.upstream_chart import STOCK_NAMES, STOCK_SELECTORS
from volchart.catalog.versions import like_of
from volchart.errors import Finding
from volchart.model.component_kinds import scheduler_release
from volchart.model.components import version_in
from volchart.model.objects import selector_of
from volchart.profile.agent import Agent
from volchart.profile.control_plane import Admission, Controller
from volchart.profile.fields import Model
from volchart.profile.model import API_VERSION
from volchart.profile.pods import PodSettings
from volchart.profile.schedulers import AgentScheduler, VolcanoScheduler

_MODELS: dict[Role, type[Model]] = {
    "scheduler": VolcanoScheduler,
    "controller": Controller,
    "admission": Admission,
    "agent-scheduler": AgentScheduler,
    "agent": Agent,
}
_DOCKER_HUB = "docker.io"


@dataclass(frozen=True)
class Translation:
    profile: dict[str, Any]
    losses: tuple[Finding, ...]
    notes: tuple[str, ...]


def live_version(install: Install) -> Version | None:
    """Prefer the images' version to the chart's, which an upgrade through `image_tag_version` does not change."""
    return next(filter(None, (each.version for each in install.programs.values())), version_in(install.app_version))


def translate(install: Install, name: str, version: Version, crd_source: str | None) -> Translation:
    remarks = Remarks()
    report_leftovers(install, remarks)
    registry = _shared_registry(install, version)
    sections = {role: _section(LiveComponent(install, role, remarks), version, registry) for role in install.programs}
    if "scheduler" in sections and "controller" in sections:
        served = sections["controller"].pop("schedulerNames", [])
        names = [sections["scheduler"]["name"], *sections["scheduler"].get("aliases", ())]
        if others := [each for each in served if each not in names]:
            sections["controller"]["schedulerNames"] = others
    agent = sections.pop("agent", {})
    defaults = _take_shared([*sections.values()]) | (
        {"imageRegistry": registry} if registry not in (None, _DOCKER_HUB) else {}
    )
    like = {"like": like_of(version)} if like_of(version) else {}
    profile = {
        "apiVersion": API_VERSION,
        "name": name,
        "type": "full-stack",
        "volcano": {"version": str(version), **like, "namespace": install.namespace},
        "crds": {"source": crd_source} if crd_source else {},
        "defaults": defaults,
        "controller": sections.get("controller", {"enabled": False}),
        "admission": sections.get("admission", {"enabled": False}) | policy_settings(install, remarks),
        "agent": agent and _without_inherited(defaults, agent),
        "schedulers": [section for role, section in sections.items() if role.endswith("scheduler")],
    }
    kept = {key: value for key, value in profile.items() if value != {}}
    return Translation(kept, tuple(remarks.losses), tuple(remarks.notes))


def _section(live: LiveComponent, version: Version, registry: str | None) -> Section:
    name, selector = STOCK_NAMES[live.role], STOCK_SELECTORS[live.role]
    if live.role == "agent":
        section = agent_settings(live, version)
    elif live.role.endswith("scheduler"):
        section = (scheduler_settings if live.role == "scheduler" else agent_scheduler_settings)(live, version)
        name = scheduler_release(section["name"])
        selector = {"app": name}
    else:
        section = controller_settings(live) if live.role == "controller" else admission_settings(live, version)
    live_selector = selector_of(live.deployment)
    if live.name != name:
        section["fullnameOverride"] = live.name
    if live.name != name or live_selector != selector:
        section["selectorLabels"] = live_selector
    if registry is None:
        section |= _image(live, version)
    if live.role != "agent":
        section |= pod_settings(live, version)
    defaults = {field.alias: field.default for field in _MODELS[live.role].model_fields.values()}
    return {key: value for key, value in section.items() if value not in (None, defaults.get(key))}


def _without_inherited(defaults: Section, agent: Section) -> Section:
    """Remove from the agent's section the settings that it would inherit from `defaults` anyway."""
    inherited = {"imagePullPolicy": "IfNotPresent", "imagePullSecrets": [], "logLevel": 2}
    own = agent | {"imagePullSecrets": agent.get("imagePullSecrets", [])}
    return {
        key: value for key, value in own.items() if key not in inherited or value != defaults.get(key, inherited[key])
    }


def _shared_registry(install: Install, version: Version) -> str | None:
    """The registry of all the images, or None unless all are upstream's images from a single registry."""
    registries = set()
    for role, program in install.programs.items():
        image = program.container["image"]
        path = f"{STOCK_IMAGES[role].removeprefix(f'{_DOCKER_HUB}/')}:v{version}"
        if image != path and not image.endswith(f"/{path}"):
            return None
        registries.add(image.removesuffix(path).rstrip("/") or _DOCKER_HUB)
    return registries.pop() if len(registries) == 1 else None


def _image(live: LiveComponent, version: Version) -> Section:
    # Without its tag, an image follows `volcano.version` in later upgrades.
    image = live.container["image"].removesuffix(f":v{version}")
    if image == live.container["image"]:
        live.remarks.note(f"the {live.role} keeps the image {image}; change it too when you upgrade Volcano")
        image += "" if ":" in image.rpartition("/")[2] else ":latest"
    return {} if image == STOCK_IMAGES[live.role] else {"image": image}


def _take_shared(sections: list[Section]) -> Section:
    """Remove the pod settings that all sections share, and return them for `defaults`."""
    common = {}
    for key in (field.alias or "" for field in PodSettings.model_fields.values()):
        if all(key in section and section[key] == sections[0][key] for section in sections):
            common[key] = sections[0][key]
            for section in sections:
                del section[key]
    return common

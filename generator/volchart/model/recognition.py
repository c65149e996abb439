"""Finds the components among the objects of a cluster or a chart."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from volchart.files.manifests import Manifest
from volchart.model.component_kinds import (
    AGENT,
    AGENT_SCHEDULER,
    COMPONENT_KINDS,
    CONTROLLER,
    KUBE_SCHEDULER,
    SCHEDULER,
    ComponentKind,
)
from volchart.model.components import Component
from volchart.model.containers import command_words, image_name, parse_flags
from volchart.model.fields import list_at, text_at
from volchart.model.kinds import DAEMON_SET
from volchart.model.labels import COMPONENT_LABEL, PROFILE_LABEL, SCHEDULER_LABEL, VIEW_LABEL
from volchart.model.objects import ObjectRef, labels_of
from volchart.model.schedulers import Scheduler

_BY_LABEL = {"podgroup-controller": CONTROLLER, **{kind.role: kind for kind in (CONTROLLER, AGENT_SCHEDULER, AGENT)}}


def components_in(manifests: Iterable[Manifest]) -> Iterator[Component]:
    """Schedulers come without their config. A kube-scheduler is recognised only if a volchart chart made it."""
    for workload in manifests:
        for position, container in enumerate(list_at(workload, "spec", "template", "spec", "containers")):
            words = command_words(container)
            flags = parse_flags(words)
            labelled = _kind_by_label(labels_of(workload)) if position == 0 else None
            kind = labelled or _kind_by_command(image_name(container.get("image", "")), words, flags)
            if kind and (kind is AGENT) == (workload.get("kind") == DAEMON_SET.name):
                yield (Scheduler if kind.config_flag else Component)(kind, workload, container, flags)


def configured_components(objects: Mapping[ObjectRef, Manifest]) -> list[Component]:
    """The components in these objects. Each scheduler gets its config from the ConfigMap among them."""

    def configured(scheduler: Scheduler) -> Scheduler:
        name, key = scheduler.config_source or ("", "")
        config_map = objects.get(ObjectRef("", "ConfigMap", scheduler.namespace, name))
        return scheduler.with_config(text_at(config_map, "data", key))

    return [configured(each) if isinstance(each, Scheduler) else each for each in components_in(objects.values())]


def _kind_by_label(labels: dict[str, str]) -> ComponentKind | None:
    component = labels.get(COMPONENT_LABEL, "")
    if component == "scheduler" and SCHEDULER_LABEL in labels:
        return SCHEDULER if VIEW_LABEL in labels else KUBE_SCHEDULER
    return _BY_LABEL.get(component) if PROFILE_LABEL in labels else None


def _kind_by_command(image: str, words: list[str], flags: dict[str, list[str]]) -> ComponentKind | None:
    names = filter(None, (image, *(word.rpartition("/")[2] for word in words[:2])))
    by_name = (kind for name in names for kind in COMPONENT_KINDS if kind.program == name)
    # The agent scheduler has the scheduler's identifying flag too, so it is tried first.
    candidates = (AGENT_SCHEDULER,) if "agent" in image else (AGENT_SCHEDULER, *COMPONENT_KINDS)
    by_flag = (kind for kind in candidates if kind.identifying_flag in flags)
    return next(chain(by_name, by_flag), None)

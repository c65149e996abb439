"""Builds the hints and commands of findings: an edit of the profile if volchart made the object, or else kubectl."""

import json
import shlex
from collections.abc import Iterable

from volchart.checks.rules import Remedy
from volchart.model import kinds
from volchart.model.components import Component
from volchart.model.objects import ObjectRef
from volchart.model.owners import release_of
from volchart.model.queues import Queue
from volchart.model.schedulers import Scheduler


def kubectl(*words: str, namespace: str = "") -> str:
    return shlex.join(["kubectl", *words, *(["-n", namespace] if namespace else [])])


def quoted_kubectl(verb: str, refs: Iterable[ObjectRef], *flags: str) -> str:
    """A kubectl command in backticks. The objects must be in one namespace."""
    refs = list(refs)
    names = [f"{ref.kind.lower()}.{ref.group}".rstrip(".") + f"/{ref.name}" for ref in refs]
    place = ["--namespace", refs[0].namespace] if refs[0].namespace else []
    return f"`{shlex.join(['kubectl', verb, *names, *place, *flags])}`"


def kubectl_patch(resource: str, name: str, change: object, namespace: str = "") -> str:
    """A merge patch for a dict, a JSON patch for a list."""
    style = "merge" if isinstance(change, dict) else "json"
    text = json.dumps(change, separators=(",", ":"), ensure_ascii=False)
    return kubectl("patch", resource, name, f"--type={style}", "-p", text, namespace=namespace)


def kubectl_on(component: Component, *verb: str) -> str:
    return kubectl(*verb, _resource(component), namespace=component.namespace)


def in_profile(component: Component, change: str, *keys: str) -> Remedy:
    """`keys` is the path from the component's section of the profile to the line to change."""
    return Remedy(change, profile=component.profile, path=(*component.section, *keys))


def in_component(component: Component, change: str, *keys: str) -> Remedy:
    """A change to the component's profile if it has one, and otherwise to its workload."""
    if component.profile:
        return in_profile(component, change, *keys)
    return Remedy(change, (kubectl_on(component, "edit"),))


def in_config(scheduler: Scheduler, change: str, *keys: str | int) -> Remedy:
    """A change to the scheduler's profile if it has one, and otherwise to its ConfigMap."""
    if scheduler.profile:
        return Remedy(change, profile=scheduler.profile, path=(*scheduler.section, *keys))
    return edit_config(scheduler, change)


def edit_config(scheduler: Scheduler, change: str) -> Remedy:
    if not (source := scheduler.config_source):
        return Remedy(f"give it a config with --scheduler-conf, and {change}", (kubectl_on(scheduler, "edit"),))
    return Remedy(change, (kubectl("edit", f"configmap/{source[0]}", namespace=scheduler.namespace),))


def apply_again(component: Component) -> Remedy:
    """For a state that no profile can produce, so someone must have changed the object by hand."""
    return Remedy(f'restore it from the profile "{component.profile}"', profile=component.profile)


def restore_control_plane(profile: str) -> Remedy:
    return Remedy(f'restore the control plane from the profile "{profile}"', profile=profile)


def without_kube_system(namespace: str, kind: str) -> str:
    """The hint for a refusal of the only object that a chart puts in kube-system. Empty for any other object."""
    if (namespace, kind) != ("kube-system", "RoleBinding"):
        return ""
    return "where kube-system is closed, as on GKE Autopilot, give each kube-scheduler `authenticationLookup: false`"


def add_flags(component: Component, *flags: str) -> Remedy:
    hint = f"add {' '.join(flags)} to {component}"
    if release := release_of(component.workload):
        hint += f", and to the values of Helm release {release} so that an upgrade keeps it"
    words = [*component.container.get("command", ()), *component.container.get("args", ())]
    if words and words[0].endswith("sh"):  # the flags are inside a shell script
        return Remedy(hint, (kubectl_on(component, "edit"),))
    path = f"/spec/template/spec/containers/{component.pod['containers'].index(component.container)}/args"
    patch: list[object] = [] if "args" in component.container else [{"op": "add", "path": path, "value": []}]
    patch += [{"op": "add", "path": f"{path}/-", "value": flag} for flag in flags]
    return Remedy(hint, (kubectl_patch(component.ref.kind.lower(), component.name, patch, component.namespace),))


def bring_up(component: Component) -> Remedy:
    if not component.replicas:
        return Remedy("scale it up", (kubectl_on(component, "scale", "--replicas=1"),))
    why = shlex.join(["volchart", "why", _resource(component), "-n", component.namespace])
    return Remedy("find out why its pods do not start", (why, kubectl_on(component, "logs")))


def _resource(component: Component) -> str:
    return f"{component.ref.kind.lower()}/{component.name}"


def in_queue(queue: Queue, hint: str, *keys: str) -> Remedy:
    if queue.profile:
        return Remedy(hint, profile=queue.profile, path=(*queue.section, *keys))
    return Remedy(hint, (kubectl("edit", kinds.QUEUE.resource, queue.name),))

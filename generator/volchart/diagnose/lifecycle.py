"""Causes outside scheduling: pods that are never made, and pods that have a node but do not start."""

import re

from volchart.diagnose.components import controller_down
from volchart.diagnose.family import Family
from volchart.diagnose.findings import Finding, Remedy, kubectl
from volchart.diagnose.install import Install
from volchart.files.manifests import Manifest
from volchart.kube.objects import condition, name_of
from volchart.workloads.admission import is_finished
from volchart.workloads.fields import count_at, list_at, map_at, text_at, true_at
from volchart.workloads.model import title_of
from volchart.workloads.roles import controller_of
from volchart.workloads.rules import Rule

_OF_SCHEDULING = ("FailedScheduling", "Unschedulable")
_STARTING = ("", "ContainerCreating", "PodInitializing")


def suspension(family: Family) -> Finding | None:
    top = family.top
    if true_at(top, "spec", "suspend") or true_at(top, "spec", "runPolicy", "suspend"):
        message, hint = "it is suspended", "set `suspend: false`, unless a controller such as Kueue is to do that"
    elif text_at(top, "spec", "replicas") == "0" or text_at(top, "spec", "parallelism") == "0":
        message, hint = "it is scaled to zero", "raise its replicas"
    else:
        return None
    return Finding(Rule.SUSPENDED, title_of(top), message, Remedy(hint))


def refused_pods(family: Family) -> Finding | None:
    """Events outlive their cause, so this holds only for a maker that is still short of pods."""
    for maker in (family.top, *family.between):
        events = (
            each for each in family.warnings if text_at(each, "involvedObject", "uid") == maker["metadata"]["uid"]
        )
        said = text_at(condition(maker, "ReplicaFailure"), "message")
        if not said and _lacks_pods(maker, family):
            said = next((each["message"] for each in events if each.get("reason", "").startswith("FailedCreate")), "")
        if said:
            # Volcano's controller prints the whole Go value of the error.
            inner = re.search(r'Message:"((?:[^"\\]|\\.)+)"', said)
            reason = inner[1].replace('\\"', '"') if inner else said
            message = f"its pods are refused: {' '.join(reason.split())[:600]}"
            hint = "mend what the refusal names; the controller then tries again"
            return Finding(Rule.PODS_NOT_CREATED, title_of(family.top), message, Remedy(hint))
    return None


def _lacks_pods(maker: Manifest, family: Family) -> bool:
    wanted = (
        sum(count_at(task, "replicas") for task in list_at(maker, "spec", "tasks"))
        or count_at(maker, "status", "desiredNumberScheduled")
        or count_at(maker, "spec", "parallelism", default=count_at(maker, "spec", "replicas", default=1))
    )
    uid = maker["metadata"]["uid"]
    return not is_finished(maker) and sum(text_at(controller_of(pod), "uid") == uid for pod in family.pods) < wanted


def nothing_made(family: Family, install: Install) -> Finding:
    """For a workload with no pod and no PodGroup."""
    subject = title_of(family.top)
    if family.top["apiVersion"].partition("/")[0].endswith(".volcano.sh") and (down := controller_down(install)):
        return down.told_of(subject)
    said = f"; its last warning is: {family.warnings[0]['message']}" if family.warnings else ""
    if family.groups is None:
        hint = "ask someone who may read PodGroups and Queues to run this command"
        return Finding(Rule.UNEXPLAINED, subject, f"it has no pods yet{said}", Remedy(hint))
    hint = "check that its controller or operator runs, and watches this namespace"
    return Finding(Rule.PODS_NOT_CREATED, subject, f"nothing has made pods for it{said}", Remedy(hint))


def waiting_container(family: Family) -> Finding | None:
    for pod in (each for each in family.pods if each["spec"].get("nodeName") and not is_finished(each)):
        statuses = [*list_at(pod, "status", "initContainerStatuses"), *list_at(pod, "status", "containerStatuses")]
        states = [(each["name"], map_at(each, "state", "waiting")) for each in statuses]
        stuck = [
            f"its container {name} waits in {': '.join(filter(None, [state['reason'], state.get('message')]))}"
            for name, state in states
            if state.get("reason", "") not in _STARTING
        ]
        if stuck or text_at(pod, "status", "phase") == "Pending":
            events = (each for each in family.warnings if text_at(each, "involvedObject", "name") == name_of(pod))
            stuck += [each["message"] for each in events if each.get("reason") not in _OF_SCHEDULING]
            reason = stuck[0] if stuck else "it has not started yet"
            message = f"pod {name_of(pod)} has the node {pod['spec']['nodeName']}, but {reason}"
            describe = kubectl("describe", "pod", name_of(pod), namespace=pod["metadata"]["namespace"])
            remedy = Remedy("scheduling is done; look at the image, the volumes and the node", (describe,))
            return Finding(Rule.CONTAINER_WAITING, title_of(family.top), message, remedy)
    return None

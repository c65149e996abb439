"""Causes outside scheduling: pods that are never made, and pods that have a node but do not start."""

import re
import shlex
from dataclasses import replace

from volchart.checks.health import controller_down
from volchart.checks.remedies import kubectl
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding, suggest
from volchart.files.manifests import Manifest
from volchart.live.reader import Reader
from volchart.live.workload_tree import WorkloadTree
from volchart.model.containers import stuck_containers
from volchart.model.fields import count_at, list_at, text_at, true_at
from volchart.model.objects import condition, controller_of, is_finished, name_of, namespace_of, title_of, uid_of
from volchart.model.state import LiveState
from volchart.workloads.kinds import JOB_TEMPLATE

_OF_SCHEDULING = ("FailedScheduling", "Unschedulable")


def suspension(tree: WorkloadTree) -> Finding | None:
    top = tree.top
    if true_at(top, "spec", "suspend") or true_at(top, "spec", "runPolicy", "suspend"):
        message, hint = "it is suspended", "set `suspend: false`, unless a controller such as Kueue manages it"
    elif text_at(top, "spec", "replicas") == "0" or text_at(top, "spec", "parallelism") == "0":
        message, hint = "it is scaled to zero", "raise its replicas"
    elif true_at(top, "spec", "paused") and not tree.pods:
        message, hint = "its rollout is paused", "set `paused: false`"
    else:
        return None
    return Rule.SUSPENDED.about(title_of(top), message, Remedy(hint))


def aborted(tree: WorkloadTree) -> Finding | None:
    """`vcctl job suspend` and the policy `AbortJob` both leave a Volcano Job in a phase from which it can resume."""
    top = tree.top
    if text_at(top, "status", "state", "phase") not in ("Aborting", "Aborted"):
        return None
    resume = shlex.join(["vcctl", "job", "resume", "--name", name_of(top), "--namespace", namespace_of(top)])
    message = "it was suspended, or aborted by one of its `policies`"
    return Rule.SUSPENDED.about(title_of(top), message, Remedy(f"to start it again, run `{resume}`"))


def refused_pods(tree: WorkloadTree) -> Finding | None:
    """Finds pods that the API server refused. Events outlive their cause, so they count only while pods are missing."""
    for maker in (tree.top, *tree.between):
        events = (each for each in tree.warnings if text_at(each, "involvedObject", "uid") == uid_of(maker))
        said = text_at(condition(maker, "ReplicaFailure"), "message")
        if not said and _lacks_pods(maker, tree):
            said = next((each["message"] for each in events if each.get("reason", "").startswith("FailedCreate")), "")
        if said:
            # Volcano's controller prints the whole Go value of the error.
            inner = re.search(r'Message:"((?:[^"\\]|\\.)+)"', said)
            reason = inner[1].replace('\\"', '"') if inner else said
            message = f"its pods are refused: {' '.join(reason.split())}"
            hint = "fix the cause in that message; the controller then tries again"
            return Rule.PODS_NOT_CREATED.about(title_of(tree.top), message, Remedy(hint))
    return None


def _lacks_pods(maker: Manifest, tree: WorkloadTree) -> bool:
    wanted = (
        sum(count_at(task, "replicas") for task in list_at(maker, "spec", "tasks"))
        or count_at(maker, "status", "desiredNumberScheduled")
        or count_at(maker, "spec", "parallelism", default=count_at(maker, "spec", "replicas", default=1))
    )
    made = sum(text_at(controller_of(pod), "uid") == uid_of(maker) for pod in tree.pods)
    return not is_finished(maker) and made < wanted


def missing_job_template(reader: Reader, top: Manifest) -> Finding | None:
    """A JobFlow creates each job from the JobTemplate that has the name of the flow."""
    names = [text_at(flow, "name") for flow in list_at(top, "spec", "flows")] if top["kind"] == "JobFlow" else []
    known = reader.named(JOB_TEMPLATE.api, namespace_of(top), metadata_only=True) if names else None
    if known is None or not (missing := [name for name in names if name not in known]):
        return None
    hint = f"create it, or correct the flow's name; {suggest(missing[0], known)}".removesuffix("; ")
    return Rule.PODS_NOT_CREATED.about(title_of(top), f'its JobTemplate "{missing[0]}" does not exist', Remedy(hint))


def nothing_made(tree: WorkloadTree, state: LiveState) -> Finding:
    """The cause for a workload that has no pods and no pending PodGroup."""
    subject = title_of(tree.top)
    if tree.top["apiVersion"].partition("/")[0].endswith(".volcano.sh") and (down := controller_down(state)):
        return as_cause_of(subject, down)
    said = f"; its last warning is: {tree.warnings[0]['message']}" if tree.warnings else ""
    if tree.groups is None:
        hint = "ask someone who may read PodGroups and Queues to run this command"
        return Rule.UNEXPLAINED.about(subject, f"it has no pods yet{said}", Remedy(hint))
    hint = "check that its controller or operator runs, and watches this namespace"
    hint = f"fix the cause in that warning, or {hint}" if said else hint
    return Rule.PODS_NOT_CREATED.about(subject, f"no controller has created pods for it{said}", Remedy(hint))


def waiting_container(tree: WorkloadTree) -> Finding | None:
    for pod in (each for each in tree.pods if each["spec"].get("nodeName") and not is_finished(each)):
        stuck = [f"its container {name} waits in {reason}" for name, reason in stuck_containers(pod)]
        if stuck or text_at(pod, "status", "phase") == "Pending":
            events = (each for each in tree.warnings if text_at(each, "involvedObject", "uid") == uid_of(pod))
            stuck += [each["message"] for each in events if each.get("reason") not in _OF_SCHEDULING]
            reason = stuck[0] if stuck else "it has not started yet"
            message = f"pod {name_of(pod)} has the node {pod['spec']['nodeName']}, but {reason}"
            describe = kubectl("describe", "pod", name_of(pod), namespace=namespace_of(pod))
            remedy = Remedy("scheduling is done; look at the image, the volumes and the node", (describe,))
            return Rule.CONTAINER_WAITING.about(title_of(tree.top), message, remedy)
    return None


def as_cause_of(workload: str, finding: Finding) -> Finding:
    """Rewords a finding about the cluster as the reason why this workload is pending."""
    names_itself = finding.subject == workload or finding.subject.startswith("scheduler ")
    message = finding.message if names_itself else f"{finding.subject}: {finding.message}"
    return replace(finding, subject=workload, message=message)

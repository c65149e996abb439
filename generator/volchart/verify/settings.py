"""Whether a scheduler runs as its profile declares it. A test job alone could pass by luck with wrong settings."""

from collections.abc import Iterator

from volchart.checks.dedicated_pools import untainted_nodes
from volchart.checks.health import fault_of
from volchart.kube.client import Kube
from volchart.live.leaders import read_leadership, read_start
from volchart.model.scheduler_logs import Start
from volchart.verify.results import Result
from volchart.verify.subject import Subject
from volchart.wording import listed, quoted


def check_health(kube: Kube, subject: Subject) -> Result:
    live = subject.live
    if fault := fault_of(live, subject.state):
        return Result.of(subject.name, "runs", fault)
    for replica in read_leadership(kube, live).candidates if live.volcano else ():
        start = read_start(kube, live, replica)
        if isinstance(start, Start) and start.refusal:
            message = f"Volcano cannot load the config of pod {replica.name}: {start.refusal}"
            return Result(subject.name, "runs", "failed", message, f"fix its config, then {subject.deliverer.advice}")
    return Result(subject.name, "runs", "passed", f"{live.ready_replicas} of {live.replicas} pods are ready")


def check_settings(subject: Subject) -> Result:
    if differences := list(_differences(subject)):
        plan = "plan --gitops" if subject.deliverer.is_gitops else "plan"
        return Result(
            subject.name,
            "settings",
            "failed",
            "; ".join(differences),
            f"{subject.deliverer.advice}; `volchart {plan}` shows what differs",
        )
    if untainted := [each for each in untainted_nodes(subject.state) if each.subject == f"scheduler {subject.name}"]:
        return Result.of(subject.name, "settings", untainted[0])
    return Result(subject.name, "settings", "passed", "the live settings match the profile")


def _differences(subject: Subject) -> Iterator[str]:
    declared, live, state = subject.declared, subject.live, subject.state
    if live.config is not None and declared.pool != live.pool:
        yield f"its pool is {live.pool_text or 'every node'}, not {declared.pool_text or 'every node'}"
    if missing := set(declared.scheduler_names) - set(live.scheduler_names):
        yield f"it does not answer to {quoted(sorted(missing))}"
    if declared.private != live.private:
        yield f"its view is {'private' if live.private else 'shared'}"
    if declared.volcano and live.config is not None:
        if declared.actions != live.actions:
            yield f"its actions are {listed(live.actions, 10) or 'none'}, not {listed(declared.actions, 10)}"
        if changed := [
            name for name in declared.plugins | live.plugins if declared.plugins.get(name) != live.plugins.get(name)
        ]:
            yield f"its config differs in the plugins {listed(changed)}"
    own = subject.profile.owned.get(subject.name, [])
    if absent := [name for name in own if name not in state.queues]:
        yield f"there is no queue {quoted(absent)}"
    present = (state.queues[name] for name in own if name in state.queues)
    if lost := [each.name for each in present if each.scheduler != subject.name or not live.sees(each)]:
        yield f"the labels of the queue {quoted(lost)} give it to another scheduler"

"""Trials are dry runs. They show that forbidden work is refused, and that work gets the right queue and scheduler."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from volchart.files.manifests import Manifest
from volchart.kube.client import Kube, in_parallel
from volchart.kube.errors import ForbiddenError, KubeError, UnauthorizedError, UnreachableError
from volchart.model.components import DEFAULT_SCHEDULER, VOLCANO
from volchart.model.delivery import Deliverer
from volchart.model.labels import DEDICATED, QUEUE_ANNOTATION
from volchart.model.objects import annotations_of
from volchart.model.queues import DEFAULT_QUEUE
from volchart.verify.manifests import PREFIX
from volchart.verify.results import Result
from volchart.verify.subject import Subject

_NAME = f"{PREFIX}trial"
_NOBODY = f"{PREFIX}nobody"
_SETTLING_SECONDS = 5  # a new policy takes a moment to come into force
_DENIALS = ("ValidatingAdmissionPolicy", "denied the request")


class Trial(NamedTuple):
    scheduler: str
    check: str
    work: str  # a description of the manifest
    manifest: Manifest
    gets: str = ""  # what admission should give the work, in words; empty if it must be refused
    got_it: Callable[[Manifest], bool] = bool


def trials_for(subject: Subject, *, guards_pools: bool) -> Iterator[Trial]:
    """One policy covers all of a scheduler's queues or teams, so one queue and one team are enough to test it."""
    declared, name, make = subject.declared, subject.name, subject.maker
    plain = next(iter(subject.plain_namespaces), "")
    if declared.dedicated and guards_pools and plain:
        pod = make.pod(_NAME, plain, DEFAULT_SCHEDULER, tolerations=[{"key": DEDICATED, "operator": "Exists"}])
        yield Trial(name, "squatter", "a pod of the default scheduler that tolerates the pool's taint", pod)
    if not declared.volcano:
        return
    admission = [*subject.profile.components, *subject.state.components]
    validators = [each for each in admission if each.serves("/jobs/validate")]
    homes = [seat.namespace for seat in subject.seats if all(seat.namespace != each.namespace for each in validators)]
    if validators and homes:
        job = make.gang(_NAME, homes[0], declared.name_for_work, _NOBODY)
        yield Trial(name, "unknown-queue", "a job in a queue that does not exist", job)
    if declared.enforce == "deny":
        yield from _ownership(subject, plain)
    yield from _teams(subject)
    yield from _route(subject)


def _ownership(subject: Subject, plain: str) -> Iterator[Trial]:
    name, make = subject.name, subject.maker
    if seat := next((each for each in subject.seats if each.queue != DEFAULT_QUEUE), None):
        pod = make.pod(_NAME, seat.namespace, _NOBODY, seat.queue)
        yield Trial(name, "foreign-queue", f'another scheduler\'s pod in the queue "{seat.queue}"', pod)
    if plain and subject.own_queues and not subject.declared.primary and name != VOLCANO:
        yield Trial(
            name, "default-queue", 'its own pod in the queue "default"', make.pod(_NAME, plain, name, DEFAULT_QUEUE)
        )
    if plain and (shut := next((each for each in subject.own_queues if not subject.profile.accepts(each, plain)), "")):
        yield Trial(name, "namespace", f'a pod from {plain} in the queue "{shut}"', make.pod(_NAME, plain, name, shut))


def _teams(subject: Subject) -> Iterator[Trial]:
    teams = (team for team in subject.profile.teams.values() if team.scheduler == subject.name)
    homes = ((team, namespace) for team in teams for namespace in team.namespaces if subject.exists(namespace))
    team, home = next(
        ((team, home) for team, home in homes if subject.is_meant_to_be_open(team.default_queue)), (None, "")
    )
    if not team:
        return
    if subject.declared.enforce == "deny":
        pod = subject.maker.pod(_NAME, home, VOLCANO, _NOBODY)
        yield Trial(subject.name, "team", f'a pod of the team "{team.name}" outside its queues', pod)
    if subject.state.teams.get(team.name, team).placed:
        yield Trial(
            subject.name,
            "placement",
            f'a pod of the team "{team.name}" that names no queue',
            subject.maker.pod(_NAME, home, VOLCANO),
            f'the queue "{team.default_queue}"',
            lambda pod: annotations_of(pod).get(QUEUE_ANNOTATION) == team.default_queue,
        )


def _route(subject: Subject) -> Iterator[Trial]:
    routed = filter(subject.exists, subject.declared.routed_namespaces)
    seats = ((queue, home) for home in routed for queue in subject.queues if subject.profile.accepts(queue, home))
    if seat := next(seats, None):
        queue, home = seat
        yield Trial(
            subject.name,
            "route",
            f"a pod in {home} that names {VOLCANO}",
            subject.maker.pod(_NAME, home, VOLCANO, queue),
            f'the scheduler "{subject.name}"',
            lambda pod: pod["spec"]["schedulerName"] in subject.declared.scheduler_names,
        )


def try_create(kube: Kube, manifest: Manifest, *, dry_run: bool) -> Manifest | KubeError:
    """Returns the created object, or admission's refusal. A missing right or a lost connection still raises."""
    try:
        return kube.create(manifest, dry_run=dry_run)
    except (ForbiddenError, UnauthorizedError, UnreachableError):
        raise
    except KubeError as refusal:
        return refusal


def run_trials(kube: Kube, trials: list[Trial], timeout: float, deliverer: Deliverer) -> list[Result]:
    hint = f"to restore the policies and webhooks, {deliverer.advice}; if that changes nothing, run `volchart doctor`"
    deadline = time.monotonic() + min(timeout, _SETTLING_SECONDS)

    def run(trial: Trial) -> Result:
        while (
            result := _result_of(trial, try_create(kube, trial.manifest, dry_run=True), hint)
        ).outcome == "failed" and time.monotonic() < deadline:
            time.sleep(0.5)
        return result

    return in_parallel(run, trials)


def _result_of(trial: Trial, answer: Manifest | KubeError, hint: str) -> Result:
    if isinstance(answer, KubeError):
        passed = not trial.gets and any(words in answer.reason for words in _DENIALS)
        outcome = "is refused" if passed else f"could not be tried: {answer.reason}"
    elif trial.gets:
        passed = trial.got_it(answer)
        outcome = f"{'gets' if passed else 'does not get'} {trial.gets}"
    else:
        passed, outcome = False, "is admitted, and should be refused"
    return Result(
        trial.scheduler,
        trial.check,
        "passed" if passed else "failed",
        f"{trial.work} {outcome}",
        "" if passed else hint,
    )

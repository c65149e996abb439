"""The steps of `volchart adopt`, with what it shows and asks between them."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from volchart.adopt.backup import undo_command
from volchart.adopt.decide import Adoption, decide, judge_losses
from volchart.adopt.gitops_owners import detach_steps, gitops_owners
from volchart.adopt.hand_over import begin, hand_over
from volchart.adopt.survey import Adopted, Survey, survey
from volchart.adopt.target import Target, check_adopted, choose_target, profile_path, with_live_queues
from volchart.adopt.undo import Undo, carry_out_undo, plan_undo
from volchart.checks.rules import Rule
from volchart.cli import console
from volchart.cli.adopt_view import print_adoption, print_detaching, print_undo
from volchart.cli.changing import PLANNING, WAITING, interruptible
from volchart.cli.spinner import paused, waiting
from volchart.deploy.lock import Lock
from volchart.deploy.protocol import Steps, carry_out
from volchart.deploy.session import Session, open_session
from volchart.errors import InputError, VolchartError
from volchart.kube.client import Kube, connect
from volchart.model.objects import ObjectRef
from volchart.profile.fields import DNS_LABEL, DNS_SUBDOMAIN, shown
from volchart.releases.stack import Stack
from volchart.wording import listed


@dataclass(frozen=True)
class Request:
    profile: str
    namespace: str
    release: str | None
    kubeconfig: Path | None
    context: str | None
    dry_run: bool
    yes: bool
    with_queues: bool = False
    full: bool = False

    def __post_init__(self) -> None:
        for what, name, pattern in (("namespace", self.namespace, DNS_LABEL), ("release", self.release, DNS_SUBDOMAIN)):
            if name is not None and not re.fullmatch(pattern, name):
                raise VolchartError(f"{shown(name)} is not a {what} name", "use lower-case letters, digits and hyphens")


@dataclass(frozen=True)
class Adopting:
    """The steps of one adoption."""

    request: Request
    session: Session
    path: Path
    without: list[str]
    detached: bool
    wait: bool
    timeout: float
    as_json: bool

    def run(self) -> None:
        steps = Steps(waiting(PLANNING)(self._plan), self._approve, _approved_part, self._refuse, self._act)
        with interruptible(), waiting(WAITING):
            carry_out(self.session.kube, "adopt", steps, console.progress)

    def _plan(self) -> Adoption | Adopted:
        found = survey(self.session.kube, self.request.namespace, self.request.release, self.without)
        if isinstance(found, Adopted):
            return found
        target = _target(self.session.kube, self.request, found, self.path)
        findings = [*judge_losses(target.losses, self.without), *map(Rule.ADOPTION.finding, target.notes)]
        owners = [] if found.journal else gitops_owners(self.session.kube, (*found.install.objects, *found.crds))
        owners = [owner for owner in owners if owner.present or not self.detached]
        if owners and not self.as_json:
            if not self.request.dry_run:
                _save(target)
            print_detaching(owners)
            raise VolchartError(f"{listed(owners)} would undo an adoption, so the cluster was not changed")
        findings += [Rule.GITOPS_OWNER.finding(f"{each} manages it", "; ".join(detach_steps(each))) for each in owners]
        return decide(self.session, found, target, _load(target), findings)

    @paused()
    def _approve(self, adoption: Adoption | Adopted) -> bool:
        if isinstance(adoption, Adopted):
            check_adopted(adoption, self.path)
            if self.as_json:
                console.print_json({"profile": adoption.profile, "adopted": True, "changed": False})
            else:
                console.paragraph(
                    f'Volcano in {self.request.namespace} belongs to the profile "{adoption.profile}" already.'
                )
                if self.request.with_queues:
                    console.note(f"to declare its queues, run `volchart queues import {self.path}`")
            return False
        console.report(adoption.stack.loaded.warnings)
        if self.as_json:
            superseded = [ObjectRef.of(each)._asdict() for each in adoption.superseded]
            more = {"adopted": False, "draft": adoption.target.shown, "superseded": superseded}
            console.print_json(adoption.plan.to_json() | more)
        else:
            print_adoption(adoption, full=self.request.full)
        adoption.plan.raise_obstacles()
        if not self.request.dry_run:
            console.confirm(f"Adopt {adoption.found.install.title} in {self.session.kube.target}?", self.request.yes)
        return not self.request.dry_run

    def _refuse(self, _: object) -> None:
        """The user approved a profile that was written from the install as it was before the change."""
        raise VolchartError("the install changed in the meantime, so nothing was done", "run this again")

    @waiting("Adopting the install")
    def _act(self, adoption: Adoption | Adopted, lock: Lock) -> None:
        assert isinstance(adoption, Adoption)
        _save(adoption.target)
        backup = begin(self.session.kube, adoption, self.path, console.progress)
        undoing = undo_command(self.session.kube, self.path, self.request.namespace)
        try:
            hand_over(self.session, adoption, lock, wait=self.wait, timeout=self.timeout, progress=console.progress)
        except (VolchartError, KeyboardInterrupt):
            console.note(f"the adoption is unfinished; run this command again, or go back with `{undoing}`")
            raise
        console.paragraph(
            f"Adopted {adoption.found.install.title}. From now on, change it with `volchart apply {self.path}`."
        )
        console.paragraph(f"The backup is in {backup}. To go back:")
        console.out(f"  {undoing}")


def _approved_part(adoption: Adoption | Adopted) -> object:
    if isinstance(adoption, Adopted):
        return adoption
    return adoption.found.content, adoption.stack.profile.all_schedulers, adoption.plan.basis, adoption.plan.obstacles


def adopt(request: Request, without: list[str], *, detached: bool, wait: bool, timeout: float, as_json: bool) -> None:
    path = profile_path(request.profile)
    session = open_session(request.kubeconfig, request.context, waiting)
    Adopting(request, session, path, without, detached, wait, timeout, as_json).run()


def write_profile(request: Request, without: list[str]) -> None:
    path = profile_path(request.profile)
    kube = connect(request.kubeconfig, request.context, waiting)
    with waiting("Reading the install"):
        found = survey(kube, request.namespace, request.release, without)
    if isinstance(found, Adopted):
        raise VolchartError(f'Volcano in {request.namespace} belongs to the profile "{found.profile}" already')
    if path.exists():
        raise VolchartError(f"{path} exists, and adopt never replaces a profile", "name another file")
    with waiting("Writing the profile"):
        target = _target(kube, request, found, path)
    _save(target)
    for text in target.notes:
        console.note(text)
    for loss in target.losses:
        console.warn(f"{loss.message}; adopting will need --without {loss.subject}, and then {loss.hint}")
    console.report(target.load().warnings)
    console.paragraph(f"Review {path}, then run this command without --profile-only.")


@interruptible()
def undo(request: Request) -> None:
    kube = connect(request.kubeconfig, request.context, waiting)

    @paused()
    def approve(planned: Undo | None) -> bool:
        if planned is None:
            console.paragraph("The adoption is undone already.")
            return False
        print_undo(planned, kube.target, full=request.full)
        if not request.dry_run:
            console.confirm("Undo the adoption, and every change to these objects since?", request.yes)
        return not request.dry_run

    @waiting("Restoring the install")
    def act(planned: Undo | None, _: Lock) -> None:
        if planned:
            carry_out_undo(kube, planned, console.progress)
            console.paragraph(
                "The install is as it was." + ("" if planned.only_queues else " Its pods are being replaced.")
            )

    plan = waiting(PLANNING)(partial(plan_undo, kube, profile_path(request.profile), request.namespace))
    with waiting(WAITING):
        carry_out(kube, "adopt --undo", Steps(plan, approve, lambda planned: planned, approve, act), console.progress)


def _target(kube: Kube, request: Request, found: Survey, path: Path) -> Target:
    target = choose_target(found, path)
    if not request.with_queues:
        return target
    _load(target)
    try:
        return with_live_queues(kube, target)
    except InputError as failure:
        console.report(failure.problems)
        hint = (
            "fix those queues, or adopt without --with-queues and then import the others with `volchart queues import`"
        )
        raise VolchartError("not every queue can be carried over, so nothing was written", hint) from None


def _save(target: Target) -> None:
    for file in target.save():
        console.progress(f"wrote {file}")


def _load(target: Target) -> Stack:
    try:
        return target.load()
    except InputError as failure:
        if target.text is None:
            raise
        console.report(failure.problems)
        message = "the live settings make a profile that is not valid, so nothing was written"
        raise VolchartError(message, "write it with --profile-only, fix those lines, and adopt again") from None

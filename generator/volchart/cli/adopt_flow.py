"""The dialogues of `volchart adopt`: what it shows and asks between its steps."""

import re
from dataclasses import dataclass
from pathlib import Path

from volchart.adopt.backup import undo_command
from volchart.adopt.decide import Adoption, decide, loss_concerns
from volchart.adopt.digest import digest
from volchart.adopt.gitops_owners import detach_steps, gitops_owners
from volchart.adopt.hand_over import begin, hand_over
from volchart.adopt.survey import Adopted, check_unchanged, survey
from volchart.adopt.target import Target, check_adopted, choose_target, profile_path
from volchart.adopt.undo import carry_out_undo, plan_undo
from volchart.cli import console
from volchart.cli.changing import interruptible
from volchart.cli.plan_view import print_plan
from volchart.cluster.gitops_marks import Owner
from volchart.cluster.lock import cluster_lock
from volchart.cluster.plan import Note, Obstacle
from volchart.cluster.session import open_session
from volchart.cluster.wording import listed
from volchart.errors import InputError, VolchartError
from volchart.kube.client import connect
from volchart.profile.fields import DNS_LABEL, DNS_SUBDOMAIN, shown
from volchart.releases.model import ObjectRef
from volchart.releases.stack import Stack


@dataclass(frozen=True)
class Request:
    profile: str
    namespace: str
    release: str | None
    kubeconfig: Path | None
    context: str | None
    dry_run: bool
    yes: bool

    def __post_init__(self) -> None:
        for what, name, pattern in (("namespace", self.namespace, DNS_LABEL), ("release", self.release, DNS_SUBDOMAIN)):
            if name is not None and not re.fullmatch(pattern, name):
                raise VolchartError(f"{shown(name)} is not a {what} name", "use lower-case letters, digits and hyphens")


def adopt(request: Request, without: list[str], *, detached: bool, wait: bool, timeout: float, as_json: bool) -> None:
    path = profile_path(request.profile)
    session = open_session(request.kubeconfig, request.context)
    kube = session.kube
    found = survey(kube, request.namespace, request.release)
    if isinstance(found, Adopted):
        check_adopted(found, path)
        if as_json:
            console.print_json({"profile": found.profile, "adopted": True, "changed": False})
        else:
            console.out(f'Volcano in {request.namespace} belongs to the profile "{found.profile}" already.')
        return
    target = choose_target(found, path)
    concerns = [*loss_concerns(target.losses, without), *(Note("adoption", text) for text in target.notes)]
    owners = [] if found.journal else gitops_owners(kube, (*found.install.objects, *found.crds))
    if owners := [owner for owner in owners if owner.present or not detached]:
        if not request.dry_run:
            _save(target)
        if not as_json:
            _print_detaching(owners)
            raise VolchartError(f"{listed(owners)} would undo an adoption, so the cluster was not changed")
        concerns += [Obstacle("gitops-owner", f"{each} manages it", "; ".join(detach_steps(each))) for each in owners]
    adoption = decide(session, found, _load(target), concerns)
    if as_json:
        superseded = [ObjectRef.of(each)._asdict() for each in adoption.superseded]
        console.print_json(
            adoption.plan.to_json() | {"adopted": False, "draft": target.shown, "superseded": superseded}
        )
    else:
        _print_adoption(adoption, target)
    adoption.plan.raise_obstacles()
    if request.dry_run:
        return
    console.confirm(f"Adopt {found.install.title} in {kube.target}?", request.yes)
    with interruptible(), cluster_lock(kube, "adopt", console.progress) as lock:
        check_unchanged(kube, found, adoption.plan)
        _save(target)
        backup = begin(kube, adoption, path, console.progress)
        undoing = undo_command(kube, path, request.namespace)
        try:
            hand_over(session, adoption, lock, wait=wait, timeout=timeout, progress=console.progress)
        except (VolchartError, KeyboardInterrupt):
            console.note(f"the adoption is unfinished; run this command again, or go back with `{undoing}`")
            raise
    console.out(f"Adopted {found.install.title}. From now on, change it with `volchart apply {path}`.")
    console.out(f"The backup is in {backup}. To go back: {undoing}")


def write_profile(request: Request) -> None:
    path = profile_path(request.profile)
    found = survey(connect(request.kubeconfig, request.context), request.namespace, request.release)
    if isinstance(found, Adopted):
        raise VolchartError(f'Volcano in {request.namespace} belongs to the profile "{found.profile}" already')
    if path.exists():
        raise VolchartError(f"{path} exists, and adopt never replaces a profile", "name another file")
    target = choose_target(found, path)
    _save(target)
    for text in target.notes:
        console.note(text)
    for loss in target.losses:
        console.warn(f"{loss.message}; adopting will need --without {loss.name}, and then {loss.consequence}")
    console.report(target.load().warnings)
    console.out(f"Review {path}, then run this command without --profile-only.")


def undo(request: Request) -> None:
    kube = connect(request.kubeconfig, request.context)
    planned = plan_undo(kube, profile_path(request.profile), request.namespace)
    if planned is None:
        console.out("The adoption is undone already.")
        return
    console.out(f"From {planned.backup.folder}, in {kube.target}:")
    for verb, manifests in (("restore", (*planned.restored, *planned.backup.records)), ("delete", planned.deleted)):
        for manifest in manifests:
            console.out(f"  {verb} {ObjectRef.of(manifest)}")
    for name in dict.fromkeys(record.name for record in planned.forgotten):
        console.out(f"  forget the release {name}")
    if request.dry_run:
        return
    console.confirm("Undo the adoption, and every change to these objects since?", request.yes)
    with interruptible(), cluster_lock(kube, "adopt --undo", console.progress):
        carry_out_undo(kube, planned, console.progress)
    console.out("The install is as it was. Its pods are being replaced.")


def _save(target: Target) -> None:
    for file in target.save():
        console.progress(f"wrote {file}")


def _load(target: Target) -> Stack:
    try:
        stack = target.load()
    except InputError as failure:
        if target.text is None:
            raise
        console.report(failure.problems)
        hint = "write it with --profile-only, mend those lines, and adopt again"
        raise VolchartError(
            "the live settings make a profile that is not valid, so nothing was written", hint
        ) from None
    console.report(stack.warnings)
    return stack


def _print_adoption(adoption: Adoption, target: Target) -> None:
    found = adoption.found
    if target.shown is not None:
        console.out(f"{target.path} will be:\n")
        console.out("".join(f"    {line}".rstrip() + "\n" for line in target.shown.splitlines()))
    if found.journal:
        console.out("An earlier run was cut off. This is what remains.\n")
    print_plan(digest(adoption.plan))
    console.out("Each object marked ~ also gets its release's labels and annotations; --dry-run -o json lists them.")
    if found.records:
        console.out(f"The records of {found.install.title} are deleted, and nothing is uninstalled.")
    for manifest in adoption.superseded:
        console.out(f"- {ObjectRef.of(manifest)} is no longer needed, and is deleted", "red")


def _print_detaching(owners: list[Owner]) -> None:
    console.out("First detach the install. These steps delete none of its objects:")
    for owner in owners:
        where = "" if owner.present else f" (not found in this cluster: it is gone, or {owner.engine} runs in another)"
        console.out(f"\nFor {owner}{where}, pause whatever syncs it from Git, then:")
        for step in detach_steps(owner):
            console.out(f"  {step}")
    console.out("\nRemove it from Git, resume the sync, and run this command again with --detached.")
    console.out("To stay with GitOps, `volchart gitops` then writes a repository for the profile.")

"""What `volchart adopt` shows before it asks."""

from volchart.adopt.decide import Adoption
from volchart.adopt.gitops_owners import detach_steps
from volchart.adopt.plan_summary import routine_changes, summarized
from volchart.adopt.undo import Undo
from volchart.cli import console
from volchart.cli.plan_view import print_ending, print_overview, print_releases, print_sections
from volchart.model.gitops_owners import Owner
from volchart.model.objects import ObjectRef
from volchart.review.plan_overview import AT_RISK
from volchart.review.summary import RESTARTS
from volchart.wording import counted, listed


def print_adoption(adoption: Adoption, *, full: bool) -> None:
    found, target, plan = adoption.found, adoption.target, adoption.plan
    risks = [f"{ObjectRef.of(each)} is no longer needed, and is deleted" for each in adoption.superseded]
    if found.records:
        risks.append(f"The records of {found.install.title} are deleted, and nothing is uninstalled")
    if found.journal:
        console.out("An earlier run was interrupted. This is what remains.\n")
    print_overview(plan, full=full, more_risks=risks)
    print_releases(plan if full else summarized(plan), full=full)
    console.out()
    if not full:
        console.paragraph("Each object marked ~ also gets its release's labels and annotations.")
        if routine := routine_changes(plan):
            console.paragraph(f"The Deployments also get volchart's {listed(routine, len(routine))}.")
    if target.shown is not None and full:
        console.paragraph(f"{target.path} will be:")
        console.out("\n".join(f"    {line}".rstrip() for line in ("", *target.shown.splitlines())))
    elif target.shown is not None:
        console.paragraph(f"{target.path} will be written with the install's settings; --full shows it.")
    print_ending(plan, full=full, also_deleted=len(adoption.superseded))


def print_undo(undo: Undo, place: str, *, full: bool) -> None:
    queues = f"take volchart's labels off {counted(len(undo.queues), 'queue')}: {listed(undo.queues)}"
    if undo.only_queues:
        console.paragraph(f"The adoption in {place} is undone, except for one step: {queues}")
        return
    restored = [ObjectRef.of(each) for each in (*undo.restored, *undo.backup.records)]
    deleted = list(map(ObjectRef.of, undo.deleted))
    forgotten = list(dict.fromkeys(record.name for record in undo.forgotten))
    risks = ["Every change to the restored objects since the adoption is lost"]
    risks += [f"The {counted(len(deleted), 'object')} that the adoption added will be deleted"] * bool(deleted)
    workloads = [str(ref) for ref in restored if ref.kind in ("Deployment", "DaemonSet")]
    console.paragraph(f"From {undo.backup.folder}, in {place}:")
    print_sections({AT_RISK: risks} | ({RESTARTS: workloads} if workloads else {}), full=full)
    console.out()
    for ref in restored if full else ():
        console.paragraph(f"restore {ref}", 2, "yellow")
    for ref in deleted:
        console.paragraph(f"delete {ref}", 2, "red")
    for name in forgotten:
        console.paragraph(f"forget the release {name}", 2)
    if undo.queues:
        console.paragraph(queues, 2)
    console.heading(
        f"\nObjects: {len(restored)} to restore, {len(deleted)} to delete." + " --full names them all." * (not full)
    )


def print_detaching(owners: list[Owner]) -> None:
    console.out("First detach the install. These steps delete none of its objects:")
    for owner in owners:
        where = "" if owner.present else f" (not found in this cluster: it is gone, or {owner.engine} runs in another)"
        console.out()
        console.paragraph(f"For {owner}{where}, pause whatever syncs it from Git, then:")
        for step in detach_steps(owner):
            console.out(f"  {step}")
    console.out()
    console.paragraph("Remove it from Git, resume the sync, and run this command again with --detached.")
    console.paragraph("To stay with GitOps, `volchart gitops` then writes a repository for the profile.")

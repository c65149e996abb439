"""Changes to CRDs that would lose data, and Volcano versions that do not fit together."""

from collections.abc import Iterator

from volchart.cluster.outcome import Outcome, admission_version
from volchart.cluster.plan import Caution, Concern, Obstacle
from volchart.cluster.wording import counted, listed
from volchart.files.manifests import Manifest
from volchart.kube import kinds
from volchart.kube.objects import annotations_of, dig
from volchart.releases.model import CRD_SCHEMA_ANNOTATION


def crd_concerns(outcome: Outcome) -> Iterator[Concern]:
    thinned = []
    for ref, wanted in outcome.wanted.items():
        live = outcome.seen.objects.get(ref)
        if ref.kind != kinds.CRD.name or live is None:
            continue
        offered = {version["name"] for version in wanted["spec"]["versions"]}
        if lost := [each for each in dig(live, "status", "storedVersions") or () if each not in offered]:
            message = f"the CRD {ref.name} has objects stored as {listed(lost)}, which the new one lacks"
            hint = "migrate them and remove that version from `status.storedVersions`, or keep CRDs that have it"
            yield Obstacle("stored-version", message, hint)
        if _is_builtin(wanted) and not _is_builtin(live):
            thinned.append(ref.name)
    if thinned:
        message = f"builtin CRDs would replace the full schemas of {counted(len(thinned), 'CRD')}: {listed(thinned, 3)}"
        yield Obstacle(
            "builtin-crds", message, "run `volchart crds pull PROFILE`; `--from cluster` keeps the live ones"
        )
    yield from _missing_volcano(outcome)
    yield from _versions(outcome)


def _is_builtin(crd: Manifest) -> bool:
    return annotations_of(crd).get(CRD_SCHEMA_ANNOTATION) == "builtin"


def _missing_volcano(outcome: Outcome) -> Iterator[Concern]:
    if all(program.role == "kube-scheduler" for program in outcome.own_programs):
        return
    if not outcome.seen.serves_queues and not any(ref.name == kinds.QUEUE.resource for ref in outcome.wanted):
        hint = "apply a full-stack or crds-only profile first, or install Volcano"
        yield Obstacle("no-crds", "Volcano's CRDs are not in this cluster", hint)
    elif not any(program.runs_jobs for program in outcome.programs):
        message = "no Volcano controller runs in this cluster, so no queue will open and no job will start"
        yield Caution("no-controller", message, "apply a control-plane profile")
    else:
        served = {name for each in outcome.programs if each.role == "controller" for name in each.scheduler_names}
        for scheduler in outcome.schedulers:
            if scheduler.volcano and scheduler.name not in served:
                message = f"no controller makes PodGroups for {scheduler.title}, so its plain pods would stay Pending"
                hint = "turn on its `podGroupController`, or add its name to `controller.schedulerNames`"
                yield Caution("unserved-scheduler", message, hint)


def _versions(outcome: Outcome) -> Iterator[Concern]:
    before, after = admission_version(outcome.seen.programs), admission_version(outcome.programs)
    if after is None:
        return
    series = (after.major, after.minor)
    if before and series < (before.major, before.minor):
        message = f"this takes Volcano back from {before} to {after}"
        yield Caution("downgrade", message, "fields that the older version does not know are lost from what it writes")
    apart = [
        f"{each.title} runs {version}"
        for each in outcome.schedulers
        if each.volcano and (version := each.program.version) and (version.major, version.minor) != series
    ]
    if apart and outcome.own_programs:
        message = f"the control plane would run Volcano {after}, while {listed(apart)}"
        yield Caution("version-skew", message, "bring every profile to the same minor version")

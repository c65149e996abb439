"""Plans an adoption, and finds every reason to refuse it. This module only reads from the cluster."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from volchart.adopt.install import OPTIONAL_ROLES, Install
from volchart.adopt.leftovers import core_refs
from volchart.adopt.policies import policy_refs
from volchart.adopt.survey import Survey, free_to_take
from volchart.adopt.target import Target
from volchart.checks.rules import Rule
from volchart.deploy.plan.plan import Plan
from volchart.deploy.plan.planning import make_plan
from volchart.deploy.plan.rights import Right, missing_rights
from volchart.deploy.session import Session
from volchart.errors import Finding, VolchartError, suggest
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.model import kinds
from volchart.model.changes import PlanOptions
from volchart.model.gitops_owners import gitops_engine
from volchart.model.objects import ObjectRef, name_of, namespace_of, selector_of
from volchart.model.owners import ReleaseKey
from volchart.releases.stack import Stack
from volchart.wording import listed

_CARRIED_NOW = ("scheduler.scheduler-name", "admission-policies")  # volchart 0.1 needed --without for these
_HAND_MADE = (
    kinds.QUEUE,
    kinds.Kind("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"),
    kinds.Kind("v1", "ResourceQuota", "resourcequotas"),
    kinds.Kind("monitoring.coreos.com/v1", "ServiceMonitor", "servicemonitors"),
)


@dataclass(frozen=True)
class Adoption:
    found: Survey
    target: Target
    stack: Stack
    plan: Plan
    taken: tuple[Manifest, ...]  # live objects that the new releases take over, as they were
    superseded: tuple[Manifest, ...]  # objects that only the old install needed, which are deleted


def judge_losses(losses: tuple[Finding, ...], without: list[str]) -> Iterator[Finding]:
    """Yield an obstacle for each loss, or a warning if the user has accepted the loss with --without."""
    names = {each.subject for each in losses}
    for name in without:
        if name not in names and name not in _CARRIED_NOW:
            hint = suggest(name, names) or "everything can be carried over, so leave the flag out"
            raise VolchartError(f"--without {name}: the install has no such setting or component", hint)
    for each in losses:
        if each.subject in without:
            yield replace(each, blocking=False)
        else:
            yield replace(each, hint=f"change that first, or pass --without {each.subject}: {each.hint}")


def decide(session: Session, found: Survey, target: Target, stack: Stack, findings: Iterable[Finding]) -> Adoption:
    kube, install = session.kube, found.install
    claimed = {ref for release in stack.releases for ref in release.claims.objects}
    taken = [each for each in install.objects if ObjectRef.of(each) in claimed]
    taken += free_to_take(kube, _also_claimed(kube, found, claimed), install.namespace, install.release)
    unclaimed = core_refs(install) - claimed - _still_read(install, stack)
    if replaced := [key for key, on in stack.profile.admission.policies if on]:
        unclaimed |= policy_refs(install, *replaced)
    superseded = [each for each in install.objects if ObjectRef.of(each) in unclaimed]
    adopting = frozenset(map(ObjectRef.of, (*taken, *superseded)))
    forgetting = ReleaseKey(install.namespace, install.release) if install.release else None
    plan = make_plan(session, stack, PlanOptions(adopting=adopting, forgetting=forgetting))
    obstacles = (*_replaced_programs(install, stack, claimed), *missing_rights(kube, _rights(kube, found, superseded)))
    notes = _unknown_crds(found, stack, claimed)
    plan = replace(plan, findings=(*findings, *obstacles, *notes, *map(_for_adopt, plan.findings)))
    return Adoption(found, target, stack, plan, tuple(taken), tuple(superseded))


def _also_claimed(kube: Kube, found: Survey, claimed: set[ObjectRef]) -> list[Manifest]:
    """The CRDs, and objects that users created by hand with names that the charts also use."""
    listed = (each for kind in _HAND_MADE for each in kube.list(kind, found.install.namespace, managed_fields=True))
    hand_made = [each for each in listed if not gitops_engine(each) and ObjectRef.of(each) not in found.install.refs]
    return [each for each in (*found.crds, *hand_made) if ObjectRef.of(each) in claimed]


def _unknown_crds(found: Survey, stack: Stack, claimed: set[ObjectRef]) -> Iterator[Finding]:
    names = [name_of(each) for each in found.crds if ObjectRef.of(each) not in claimed]
    if unknown := [name for name in names if name not in stack.profile.crds.skip]:
        version = stack.profile.volcano_version
        message = f"Volcano {version} has no CRD {listed(unknown)}; it stays as it is, outside any Helm release"
        yield Rule.ADOPTION.finding(message)


def _for_adopt(finding: Finding) -> Finding:
    """Only `apply` takes objects from another owner, so that an undo has only the old install to restore."""
    if "--take-over" not in finding.hint:
        return finding
    return replace(finding, hint=f"adopt without it in the profile; then add it, and for `apply`, {finding.hint}")


def _still_read(install: Install, stack: Stack) -> set[ObjectRef]:
    """The sharding controller's ConfigMap must stay if the profile names it in `extraArgs`."""
    arguments = stack.profile.controller.arguments
    return {ref for ref in install.refs if ref.kind == "ConfigMap" and f"--sharding-configmap={ref.name}" in arguments}


def _replaced_programs(install: Install, stack: Stack, claimed: set[ObjectRef]) -> Iterator[Finding]:
    """Refuse a profile that renames a workload. The new one would run beside the old, and select the same pods."""
    for role, program in install.all_programs.items():
        if role in install.left and program.ref in claimed:
            message = f"{stack.loaded.label} takes over {program}, which --without {role} leaves out"
            yield Rule.NOT_IN_PROFILE.finding(message, "remove it from the profile, or leave the flag out")
        if role in install.left or program.ref in claimed:
            continue
        if stack.profile.volcano_namespace != install.namespace:
            hint = f"set `volcano.namespace: {install.namespace}`"
        elif role in ("admission", "controller") and not getattr(stack.profile, role).enabled:
            hint = f"enable `{role}`, and turn it off with `apply` afterwards"
        else:
            labels = ", ".join(f"{key}: {value}" for key, value in selector_of(program.workload).items())
            hint = f"give the {role} `fullnameOverride: {program.name}` and `selectorLabels: {{{labels}}}`"
            if role in OPTIONAL_ROLES:
                hint = f"declare it with `namespace: {install.namespace}`, and {hint}; or pass --without {role}"
        yield Rule.NOT_IN_PROFILE.finding(f"{stack.loaded.label} has no place for {program}", hint)


def _rights(kube: Kube, found: Survey, superseded: list[Manifest]) -> Iterator[Right]:
    """The permissions for the steps outside the plan: the journal, Helm's old records and superseded objects."""
    yield from (Right(verb, kinds.SECRET, found.install.namespace) for verb in ("create", "delete"))
    yield from (Right("delete", kinds.SECRET, record.namespace) for record in found.records)
    yield from (Right("delete", kind, namespace_of(each)) for each in superseded if (kind := kube.kind_of(each)))

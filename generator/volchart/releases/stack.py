"""Building a profile's releases, and checking them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from volchart.catalog.versions import like_of, manifest_url
from volchart.checks.rules import Rule
from volchart.errors import Finding, InputError, raise_errors
from volchart.files.manifests import Manifest
from volchart.model.component_kinds import AGENT_SCHEDULER, SCHEDULER, needed_releases, scheduler_release
from volchart.profile.load import LoadedProfile, inspect_profile, may_be_about
from volchart.profile.model import Profile
from volchart.profile.schedulers import AgentScheduler, AnyScheduler, KubeScheduler
from volchart.releases.agent import agent_release
from volchart.releases.agent_scheduler import agent_scheduler_claims, agent_scheduler_values
from volchart.releases.cluster_checks import run_cluster_checks
from volchart.releases.collisions import collisions
from volchart.releases.control_plane import control_plane_release
from volchart.releases.crd_source import exact_crds
from volchart.releases.crds import crds_release
from volchart.releases.kube_scheduler import kube_scheduler_claims, kube_scheduler_values, kube_scheduler_version
from volchart.releases.lock import locked_versions
from volchart.releases.model import Release
from volchart.releases.monitoring import monitored
from volchart.releases.volcano_scheduler import volcano_scheduler_claims, volcano_scheduler_values


@dataclass(frozen=True)
class Stack:
    """A valid profile, and its releases in install order."""

    loaded: LoadedProfile
    releases: tuple[Release, ...]
    warnings: tuple[Finding, ...] = ()

    @property
    def profile(self) -> Profile:
        return self.loaded.profile

    @property
    def lacks_crd_source(self) -> bool:
        return self.profile.has("crds") and self.loaded.crd_source is None

    def require_crd_source(self, command: str) -> None:
        """Refuse to go on with builtin CRDs, unless the profile explicitly asks for them."""
        if self.lacks_crd_source:
            first = "" if self.loaded.path else f"`volchart init {self.loaded.label.split()[0]}` and then "
            hint = (
                f"run {first}`volchart crds pull {self.loaded.path or 'volchart.yaml'}`, "
                "or for a trial set `crds: {source: builtin}`"
            )
            raise InputError([Finding(self.loaded.where("crds", "source"), f"`{command}` needs exact CRDs", hint)])


def load_stack(reference: str | Path) -> Stack:
    """Load a file or a bundled profile. If it is invalid, raise one error that lists every problem."""
    return load_stacks([reference])[0]


def load_stacks(references: Iterable[str | Path]) -> list[Stack]:
    """Several profiles, checked as one cluster. The last one's warnings include those between profiles."""
    stacks, problems = [], []
    for reference in references:
        try:
            loaded, found = inspect_profile(reference)
        except InputError as failure:
            loaded, found = None, list(failure.problems)
        problems += found
        if loaded:
            stacks.append(_assemble(loaded, None, problems))
    between = _checked(stacks, problems)
    return [*stacks[:-1], replace(stacks[-1], warnings=tuple(sorted({*stacks[-1].warnings, *between})))]


def build_stack(loaded: LoadedProfile, crds: Sequence[Manifest] | None = None) -> Stack:
    """If `crds` is given, it is used instead of the profile's `crds.source`."""
    problems: list[Finding] = []
    stack = _assemble(loaded, crds, problems)
    return replace(stack, warnings=tuple(sorted({*stack.warnings, *_checked([stack], problems)})))


def _checked(stacks: Sequence[Stack], earlier: list[Finding]) -> tuple[Finding, ...]:
    profiles = [stack.loaded for stack in stacks]
    collided = list(collisions(profiles, [each for stack in stacks for each in stack.releases]))
    dropped = [path for loaded in profiles for path in loaded.dropped]
    # If an invalid `ownership` key was left out, a private view may be missing, and leaks would be false alarms.
    ignored = {Rule.QUOTA_LEAK.code} if any("ownership" in path for path in dropped) else set()
    ignored |= {Rule.SHARED_LEASE.code} if collided else set()  # a duplicate name also means a duplicate lease
    checked = (each for each in run_cluster_checks(profiles) if each.rule not in ignored) if profiles else ()
    found = [*collided, *(each for each in checked if not may_be_about(dropped, each))]
    if any(problem.severity == "error" for problem in earlier):
        # Invalid keys were left out, so a warning might only be a side effect of that.
        raise InputError([*earlier, *(problem for problem in found if problem.severity == "error")])
    return raise_errors(found)


def _assemble(loaded: LoadedProfile, crds: Sequence[Manifest] | None, problems: list[Finding]) -> Stack:
    """Build the releases. Problems with the CRD source or the lock file are added to `problems`, and not raised."""
    profile, releases, versions = loaded.profile, [], {}
    try:
        versions = locked_versions(loaded.path)
    except InputError as failure:
        problems += failure.problems
    if profile.has("crds"):
        try:
            crds = _exact_crds(loaded) if crds is None else crds
        except InputError as failure:
            problems += failure.problems
        releases.append(crds_release(loaded, crds))
    if profile.has("controller"):
        releases.append(control_plane_release(loaded))
    # The primary makes `default` and `root`, so it goes first.
    order = sorted(enumerate(profile.all_schedulers), key=lambda it: (it[1].name != profile.primary_name, it[1].name))
    releases += [_scheduler_release(loaded, index, scheduler) for index, scheduler in order]
    if profile.has("agent") and profile.agent.enabled:
        releases.append(agent_release(loaded))
    versioned = (
        replace(monitored(profile, each), version=versions.get(each.name, each.version), like=_like(profile, each))
        for each in releases
    )
    return Stack(loaded, tuple(versioned), loaded.warnings)


def _like(profile: Profile, release: Release) -> str:
    return "" if release.kind == "kube-scheduler" else like_of(profile.volcano_version)


def _exact_crds(loaded: LoadedProfile) -> tuple[Manifest, ...] | None:
    source, profile = loaded.crd_source, loaded.profile
    if not isinstance(source, Path):
        if like_of(profile.volcano_version):
            message = f"Volcano {profile.volcano_version} needs its exact CRDs, as volchart has no builtin ones for it"
            url = manifest_url(profile.volcano_version)
            hint = f"run `volchart crds pull {loaded.path} --from {url}`"
            raise InputError([Finding(loaded.where("crds", "source"), message, hint)])
        return None
    try:
        return exact_crds(source, profile.volcano_version, profile.crds.skip)
    except InputError as failure:
        at = loaded.where("crds", "source")
        raise InputError(
            each if each.location.line else Finding(at, f"{each.location.file} {each.message}", each.hint)
            for each in failure.problems
        ) from None


def _scheduler_release(loaded: LoadedProfile, index: int, scheduler: AnyScheduler) -> Release:
    profile, namespace = loaded.profile, loaded.profile.namespace_of(scheduler)
    release = partial(
        Release,
        name=scheduler_release(scheduler.name),
        namespace=namespace,
        profile=profile.name,
        version=profile.initial_chart_version,
        origin=loaded.where("schedulers", index),
    )
    if isinstance(scheduler, KubeScheduler):
        kube = kube_scheduler_values(profile, scheduler)
        claims, version = kube_scheduler_claims(kube, namespace), kube_scheduler_version(scheduler)
        return release(kind="kube-scheduler", app_version=version, needs=(), values=kube, claims=claims)
    if isinstance(scheduler, AgentScheduler):
        agent = agent_scheduler_values(profile, scheduler)
        return release(
            kind="agent-scheduler",
            app_version=str(profile.volcano_version),
            needs=tuple(needed_releases(AGENT_SCHEDULER)) if profile.type == "full-stack" else (),
            values=agent,
            claims=agent_scheduler_claims(agent, namespace),
        )
    values = volcano_scheduler_values(profile, scheduler)
    needs = needed_releases(SCHEDULER) if profile.type == "full-stack" else []
    # Any scheduler creates the queue `default` when it starts. Helm would then refuse to install the primary's.
    if not values.primary and profile.declares_default_queue:
        needs.append(scheduler_release(str(profile.primary_name)))
    return release(
        kind="volcano-scheduler",
        app_version=str(profile.volcano_version),
        needs=tuple(needs),
        values=values,
        claims=volcano_scheduler_claims(values, namespace),
    )

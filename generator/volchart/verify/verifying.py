"""A run of `verify`: list the test work, ask, create it under the cluster's lock, check it and delete it."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from volchart.catalog import images
from volchart.deploy.lock import LOCK_NAMESPACE, Lock
from volchart.deploy.plan.rights import Right, missing_rights
from volchart.deploy.protocol import Steps, carry_out
from volchart.deploy.session import Progress
from volchart.errors import VolchartError, suggest
from volchart.kube.client import Kube
from volchart.live.delivery import deliverer_of
from volchart.live.reader import Reader
from volchart.live.state import WORKLOAD_KINDS, read_state, with_namespaces, with_nodes, with_pods
from volchart.model import kinds
from volchart.model.delivery import Deliverer
from volchart.model.objects import title_of
from volchart.releases.components import image_reference
from volchart.releases.pools import control_plane_squatters, scheduler_squatters
from volchart.releases.stack import Stack
from volchart.releases.state import state_of
from volchart.verify.cleanup import clean_up, leftovers
from volchart.verify.manifests import PREFIX, ManifestMaker
from volchart.verify.probes import Probe, choose_probes, run_probes
from volchart.verify.results import Result
from volchart.verify.settings import check_health, check_settings
from volchart.verify.subject import Subject
from volchart.verify.trials import Trial, run_trials, trials_for

_READ = (*WORKLOAD_KINDS, kinds.QUEUE, kinds.NAMESPACE, kinds.NODE, kinds.POD, kinds.POD_GROUP)


@dataclass(frozen=True)
class Options:
    timeout: int
    namespace: str = ""
    image: str = ""
    tolerated: tuple[str, ...] = ()


@dataclass
class Checklist:
    """What a run will test, and the results that it has so far."""

    leftovers: list[str]
    probes: list[Probe] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)


def require_schedulers(stack: Stack) -> None:
    if not stack.profile.all_schedulers:
        raise VolchartError(f'the profile "{stack.profile.name}" has no scheduler to verify', "verify one that has")


def verify(
    kube: Kube, stack: Stack, options: Options, ask: Callable[[Checklist], None], progress: Progress
) -> list[Result]:
    """`ask` raises unless the user agrees."""
    prefix = f"{PREFIX}{secrets.token_hex(3)}"
    deliverer = deliverer_of(kube, stack.profile.name)

    def approve(checklist: Checklist) -> bool:
        if writes := bool(checklist.probes or checklist.leftovers):
            _require_rights(kube, checklist)
            ask(checklist)
        return writes

    def act(checklist: Checklist, lock: Lock) -> None:
        if checklist.leftovers:
            clean_up(kube)
        lock.check()
        try:
            checklist.results += run_probes(kube, checklist.probes, options.timeout, progress)
        finally:
            progress("cleaning up")
            clean_up(kube)

    steps = Steps(
        plan=lambda: _plan(kube, stack, options, prefix, deliverer),
        approve=approve,
        essence=lambda checklist: list(map(str, checklist.probes)),
        reconsider=approve,
        act=act,
        is_current=lambda checklist: checklist.leftovers == list(map(title_of, leftovers(kube))),
    )
    checklist = carry_out(kube, "verify", steps, progress)
    order = [each.name for each in stack.profile.all_schedulers]
    results = [*checklist.results, *run_trials(kube, checklist.trials, options.timeout, deliverer)]
    return sorted(results, key=lambda each: order.index(each.scheduler))


def _plan(kube: Kube, stack: Stack, options: Options, prefix: str, deliverer: Deliverer) -> Checklist:
    profile, declared = stack.profile, state_of([stack.loaded])
    state = read_state(Reader(kube, required=_READ), with_namespaces, with_nodes, with_pods)
    if options.namespace and options.namespace not in state.namespaces:
        raise VolchartError(
            f'there is no namespace "{options.namespace}"', suggest(options.namespace, state.namespaces)[:200]
        )
    preferred = tuple(filter(None, (options.namespace, kube.namespace, "default")))
    checklist = Checklist(list(map(title_of, leftovers(kube))))
    for number, settings in enumerate(profile.all_schedulers):
        name = settings.name
        live = next(
            (each for each in state.schedulers if (each.scheduler_name, each.profile) == (name, profile.name)), None
        )
        if not live:
            checklist.results.append(Result(name, "runs", "failed", "the cluster does not run it", deliverer.advice))
            continue
        image = options.image or image_reference(
            images.PAUSE, images.PAUSE_TAG, profile.setting("image_registry", settings)
        )
        maker = ManifestMaker(image, options.timeout, options.tolerated)
        subject = Subject(declared.by_name[name], live, declared, state, maker, preferred, deliverer)
        checklist.results += [health := check_health(kube, subject), check_settings(subject)]
        squatters = (
            control_plane_squatters(profile) if profile.has("controller") else scheduler_squatters(profile, settings)
        )
        checklist.trials += trials_for(subject, guards_pools=squatters.enforce == "deny")
        chosen = choose_probes(kube, subject, f"{prefix}-{number}") if health.outcome == "passed" else []
        if isinstance(chosen, Result):
            checklist.results.append(chosen)
        else:
            checklist.probes += chosen
    return checklist


def _require_rights(kube: Kube, checklist: Checklist) -> None:
    """Checks that the user may delete all that will be created. The dry runs have shown the right to create it."""
    rights = [Right(verb, kinds.LEASE, LOCK_NAMESPACE) for verb in ("get", "create", "update", "delete")]
    for probe in checklist.probes:
        made = {kube.served(probe.manifest), kinds.POD, *([kinds.POD_GROUP] if probe.seat.queue else [])}
        rights += [Right("delete", kind, probe.seat.namespace) for kind in made]
    if lacking := missing_rights(kube, rights):
        raise VolchartError("; ".join(each.message for each in lacking), lacking[0].hint)

"""Runs all checks on a live cluster, for `volchart doctor`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from volchart.checks.acknowledging import unacknowledged
from volchart.checks.rules import Remedy, Rule
from volchart.checks.run import run_checks
from volchart.diagnose.lag import lag_findings
from volchart.diagnose.work import survey_work
from volchart.errors import Finding, VolchartError
from volchart.kube.client import Kube
from volchart.live.admission import with_certificates, with_webhook_services
from volchart.live.leftovers import with_leftovers
from volchart.live.reader import Reader
from volchart.live.state import (
    read_state,
    with_cluster_roles,
    with_crd_releases,
    with_crds,
    with_namespaces,
    with_nodes,
    with_references,
    with_storage,
)
from volchart.model import kinds
from volchart.model.state import LiveState
from volchart.profile.load import LoadedProfile
from volchart.profile.model import Profile

_PARTS = (
    with_nodes,
    with_namespaces,
    with_references,
    with_crds,
    with_crd_releases,
    with_webhook_services,
    with_certificates,
    with_storage,
    with_leftovers,
    with_cluster_roles,
)


@dataclass(frozen=True)
class Checkup:
    schedulers: list[str]
    findings: list[Finding]
    unread: list[str]
    notes: list[str]


def examine(kube: Kube, loaded: LoadedProfile | None = None, ignore: frozenset[str] = frozenset()) -> Checkup:
    reader = Reader(kube)
    state = read_state(reader, *_PARTS)
    if not state.knows_all_components:
        hint = "doctor needs to read the whole cluster; `volchart why` works with a tenant's rights"
        raise VolchartError(f"you may not list Deployments in all namespaces of {kube.target}", hint)
    if not (state.components or state.webhook_services or state.crds or loaded or kube.serves(kinds.QUEUE)):
        raise VolchartError(f"{kube.target} has no Volcano and no scheduler of volchart's", "check the context")
    if loaded and state.crds is not None:
        state = replace(state, crds={name: {} for name in loaded.profile.crds.skip} | dict(state.crds))
    state, of_work = survey_work(reader, state)
    lags, notes = lag_findings(kube, loaded) if loaded and Rule.BEHIND_LOCK.code not in ignore else ([], [])
    findings = [*run_checks(state), *lags, *(_absent_schedulers(state, loaded.profile) if loaded else ())]
    kept = [each for each in dict.fromkeys([*findings, *of_work]) if each.rule not in ignore]
    kept = list(unacknowledged(kept, loaded.profile.acknowledged if loaded else ()))
    return Checkup(sorted({each.scheduler_name for each in state.schedulers}), kept, reader.unread, notes)


def _absent_schedulers(state: LiveState, profile: Profile) -> Iterator[Finding]:
    for name in (each.name for each in profile.all_schedulers if each.name not in state.by_name):
        remedy = Remedy("it is declared here, so install it", (), profile.name, ("schedulers", name))
        yield Rule.COMPONENT_DOWN.about(f"scheduler {name}", "the cluster does not run it", remedy)

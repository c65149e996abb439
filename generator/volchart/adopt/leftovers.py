"""Parts of an upstream install that volchart has no chart for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from volchart.adopt.control_plane_settings import USER_ROLES, controller_config_map
from volchart.adopt.install import WEBHOOK_KINDS, Install, Loss
from volchart.cluster.programs import Program
from volchart.cluster.wording import listed
from volchart.kube import kinds
from volchart.releases.model import ObjectRef

COMPANION_KINDS = (
    kinds.SERVICE_ACCOUNT,
    kinds.CONFIG_MAP,
    kinds.SERVICE,
    kinds.JOB,
    kinds.ROLE,
    kinds.ROLE_BINDING,
    kinds.CLUSTER_ROLE,
    kinds.CLUSTER_ROLE_BINDING,
)
_SUFFIXES = ("", "-role", "-service", "-configmap", "-init", "-init-role")
_BY_WORD_IN_NAME = {
    "-agent-scheduler": "agent-scheduler",
    "-agent": "agent",
    "prometheus": "monitoring",
    "grafana": "monitoring",
    "kube-state-metrics": "monitoring",
}


def companion_names(programs: Iterable[Program]) -> set[str]:
    """What upstream calls the objects that serve these programs."""
    names = {*USER_ROLES}
    for program in programs:
        names.update(program.name + suffix for suffix in _SUFFIXES)
        if program.role == "controller":
            names |= {controller_config_map(program.container), program.flag("sharding-configmap")}
    return names - {""}


def core_refs(install: Install) -> set[ObjectRef]:
    """The three programs, and the objects that exist only for them."""
    names = companion_names(install.programs.values())
    of_kinds = {kind.name for kind in COMPANION_KINDS}
    companions = {ref for ref in install.refs if ref.kind in of_kinds and ref.name in names}
    main = [*(program.workload for program in install.programs.values()), *install.of_kind(*WEBHOOK_KINDS)]
    return companions | set(map(ObjectRef.of, main))


def leftovers(install: Install) -> Iterator[Loss]:
    groups = defaultdict(list)
    for ref in sorted(install.refs - core_refs(install), key=lambda ref: (ref.group != "apps", ref)):
        groups[_group(ref)].append(str(ref))
    for name, members in sorted(groups.items()):
        yield Loss(name, f"volchart has no chart for {listed(members)}", "these stay as they are, in no release")


def _group(ref: ObjectRef) -> str:
    if "AdmissionPolicy" in ref.kind:
        return "admission-policies"
    return next((group for word, group in _BY_WORD_IN_NAME.items() if word in ref.name), "other-objects")

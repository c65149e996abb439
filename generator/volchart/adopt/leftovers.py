"""Sorts an install's objects into those that are adopted and those that volchart has no chart for."""

from collections import defaultdict
from collections.abc import Iterable

from volchart.adopt.control_plane_settings import USER_ROLES, controller_config_map
from volchart.adopt.install import WEBHOOK_KINDS, WORKLOADS, Install, Remarks
from volchart.adopt.policies import policy_refs
from volchart.catalog.agents import AGENT_CONFIG_MAP
from volchart.files.manifests import Manifest
from volchart.model import kinds
from volchart.model.component_kinds import AGENT, COMPONENT_KINDS
from volchart.model.components import Component
from volchart.model.containers import image_name
from volchart.model.fields import list_at
from volchart.model.kinds import Kind
from volchart.model.objects import ObjectRef, name_of
from volchart.wording import listed

# Upstream names a Deployment's supporting objects by adding these suffixes to its name.
_COMPANIONS = (
    (kinds.SERVICE_ACCOUNT, ""),
    (kinds.CLUSTER_ROLE, ""),
    (kinds.CLUSTER_ROLE_BINDING, "-role"),
    (kinds.SERVICE, "-service"),
)
_CERTIFICATE_JOB = (
    (kinds.JOB, "-init"),
    (kinds.SERVICE_ACCOUNT, "-init"),
    (kinds.ROLE, "-init"),
    (kinds.ROLE_BINDING, "-init-role"),
)
_BY_WORD_IN_NAME = {
    "-agent-scheduler": "agent-scheduler",
    "-agent": "agent",
    "prometheus": "monitoring",
    "grafana": "monitoring",
    "kube-state-metrics": "monitoring",
}


def companions(programs: Iterable[Component]) -> set[tuple[Kind, str]]:
    """The supporting objects that upstream creates only for these programs."""
    found = {(kinds.CLUSTER_ROLE, name) for name in USER_ROLES}
    for program in programs:
        suffixes = _COMPANIONS + (_CERTIFICATE_JOB if program.kind.role == "admission" else ())
        found |= {(kind, program.name + suffix) for kind, suffix in suffixes}
        config_maps = [f"{program.name}-configmap"]
        if program.kind.role == "controller":
            config_maps = [controller_config_map(program.container), program.flag("sharding-configmap")]
        elif program.kind is AGENT:
            config_maps = [AGENT_CONFIG_MAP]
        found |= {(kinds.CONFIG_MAP, name) for name in config_maps if name}
    return found


def mounted_configs(programs: Iterable[Component]) -> set[str]:
    """The ConfigMaps that hold the programs' config files. A user may have mounted others than upstream's."""
    sources = (each.mounted_key(each.flag(flag)) for each in programs for flag in ("scheduler-conf", "admission-conf"))
    return {source[0] for source in sources if source}


def volcano_program(workload: Manifest) -> str:
    """The name of the workload's image if it starts with `vc-`, as Volcano's images do. Otherwise empty."""
    names = (image_name(each["image"]) for each in list_at(workload, "spec", "template", "spec", "containers"))
    return next((name for name in names if name.startswith("vc-")), "")


def core_refs(install: Install) -> set[ObjectRef]:
    """The programs that are adopted, and the objects that exist only for them."""
    stock = {(kind.group, kind.name, name) for kind, name in companions(install.programs.values())}
    main = [*(program.workload for program in install.programs.values()), *install.of_kind(*WEBHOOK_KINDS)]
    return {ref for ref in install.refs if (ref.group, ref.kind, ref.name) in stock} | set(map(ObjectRef.of, main))


def report_leftovers(install: Install, remarks: Remarks) -> None:
    groups, named = defaultdict(list), _left_programs(install)
    carried = {
        ObjectRef("", "ConfigMap", install.namespace, name) for name in mounted_configs(install.programs.values())
    }
    left_over = install.refs - core_refs(install) - policy_refs(install) - carried
    for ref in sorted(left_over, key=lambda ref: (ref.group != "apps", ref)):
        owner = next((group for prefix, group in named if ref.name.startswith(prefix)), "")
        groups[owner or _group(ref)].append(str(ref))
    for name, members in sorted(groups.items()):
        cause = "the adoption leaves out" if name in install.left else "volchart has no chart for"
        remarks.lose(name, f"{cause} {listed(members)}", "these stay as they are, outside any Helm release")


def _left_programs(install: Install) -> list[tuple[str, str]]:
    """For each Volcano workload that is not adopted, return its name and the name to pass to `--without`."""
    known = {kind.program for kind in COMPONENT_KINDS}
    programs = ((name_of(each), volcano_program(each)) for each in install.of_kind(*(kind.name for kind in WORKLOADS)))
    unknown = [
        (name, each.removeprefix("vc-").removesuffix("-manager"))
        for name, each in programs
        if each and each not in known
    ]
    left = [(each.name, str(role)) for role, each in install.all_programs.items() if role in install.left]
    return sorted([*unknown, *left], reverse=True)  # the longer of two names comes first


def _group(ref: ObjectRef) -> str:
    if "AdmissionPolicy" in ref.kind:
        return "admission-policies"
    return next((group for word, group in _BY_WORD_IN_NAME.items() if word in ref.name), "other-objects")

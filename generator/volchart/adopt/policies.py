"""Finds upstream's admission policies, which the policies in volchart's control plane replace."""

from volchart.adopt.install import Install, Remarks
from volchart.catalog.upstream_chart import POD_POLICY_DIFFERS, POLICIES
from volchart.model.kinds import Kind
from volchart.model.objects import ObjectRef

_GROUP = "admissionregistration.k8s.io"
_VERSIONS = {"validating": "v1", "mutating": "v1beta1"}


def upstream_policies(*keys: str) -> set[tuple[Kind, str]]:
    """Upstream's objects for these keys of `admission.policies`. With no keys, the objects for all of them."""
    found = set()
    for key in keys or POLICIES:
        api_version, name = f"{_GROUP}/{_VERSIONS[key]}", f"{key.title()}AdmissionPolicy"
        policy = Kind(api_version, name, f"{key}admissionpolicies", False)
        binding = Kind(api_version, f"{name}Binding", f"{key}admissionpolicybindings", False)
        found |= {pair for names in POLICIES[key] for pair in zip((policy, binding), names, strict=True)}
    return found


def policy_refs(install: Install, *keys: str) -> set[ObjectRef]:
    return install.refs & {ObjectRef(_GROUP, kind.name, "", name) for kind, name in upstream_policies(*keys)}


def policy_settings(install: Install, remarks: Remarks) -> dict[str, object]:
    on = {key: True for key in POLICIES if policy_refs(install, key)}
    if on:
        remarks.note("volchart's admission policies replace upstream's, so any edits to those are lost")
    if "mutating" in on:
        remarks.note(POD_POLICY_DIFFERS)
    return {"policies": on} if on else {}

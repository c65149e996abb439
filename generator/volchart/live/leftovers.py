"""Finding the objects that remain of a release after its namespace, and so Helm's record, was deleted."""

from collections import defaultdict
from dataclasses import replace

from volchart.files.manifests import Manifest
from volchart.kube.client import in_parallel
from volchart.live.reader import Reader
from volchart.model import kinds
from volchart.model.gitops_owners import gitops_engine
from volchart.model.kinds import Kind
from volchart.model.labels import PROFILE_LABEL
from volchart.model.owners import ReleaseKey, release_of
from volchart.model.state import LiveState

_MUTATING_POLICY_KINDS = ("MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding")
_MUTATING_POLICY_VERSIONS = ("v1", "v1beta1")
_OUTSIDE_THE_NAMESPACE = (
    kinds.CLUSTER_ROLE,
    kinds.CLUSTER_ROLE_BINDING,
    kinds.ROLE_BINDING,  # a team's, and a kube-scheduler's in kube-system
    kinds.VALIDATING_POLICY,
    kinds.VALIDATING_POLICY_BINDING,
    *kinds.WEBHOOKS,
)


def with_leftovers(reader: Reader, state: LiveState) -> LiveState:
    def labelled(kind: Kind) -> list[Manifest]:
        return list(reader.stream(kind, labels=PROFILE_LABEL, metadata_only=True) or ())

    running = {release_of(each.workload) for each in state.components}
    suspects = defaultdict(list)
    for found in in_parallel(labelled, [*_OUTSIDE_THE_NAMESPACE, *_mutating_policies(reader)]):
        for each in found:
            if (key := release_of(each)) and key not in running and not gitops_engine(each):
                suspects[key].append(each)
    return replace(state, leftovers={key: found for key, found in suspects.items() if _has_no_record(reader, key)})


def _mutating_policies(reader: Reader) -> list[Kind]:
    for version in _MUTATING_POLICY_VERSIONS:
        served = reader.kube.kinds(f"{kinds.VALIDATING_POLICY.group}/{version}")
        if found := [served[name] for name in _MUTATING_POLICY_KINDS if name in served]:
            return found
    return []


def _has_no_record(reader: Reader, key: ReleaseKey) -> bool:
    records = reader.stream(kinds.SECRET, key.namespace, labels=f"owner=helm,name={key.name}", metadata_only=True)
    return records is not None and not any(records)

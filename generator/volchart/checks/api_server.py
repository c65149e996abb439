"""Changes that the cluster's API server would reject."""

from collections import defaultdict
from collections.abc import Iterator

from volchart.checks.registry import check
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.fields import value_at
from volchart.model.state import PlannedState
from volchart.wording import listed

_HINTS_BY_MISSING_KIND = {
    "ValidatingAdmissionPolicy": (
        "it needs Kubernetes 1.30; or set `ownership.enforce: none`, and leave `admission.policies` off"
    ),
    "MutatingAdmissionPolicy": (
        "it needs Kubernetes 1.36, or its feature gate; or route with `via: webhook`, "
        "and leave `admission.policies.mutating` off"
    ),
    "ServiceMonitor": "install the Prometheus operator, or turn `serviceMonitor` and `monitoring.operator` off",
    "PrometheusRule": "install the Prometheus operator, or set `monitoring.operator: false` and load the rules "
    "from `volchart monitoring rules`",
    "Certificate": "install cert-manager, or choose another `admission.certificate` mode",
    "Issuer": "install cert-manager, or choose another `admission.certificate` mode",
}
_IMMUTABLE = {
    "DaemonSet": (("spec", "selector"), "set `selectorLabels` to the live ones, or delete the DaemonSet first"),
    "Deployment": (("spec", "selector"), "set `selectorLabels` to the live ones, or delete the Deployment first"),
    "ClusterRoleBinding": (("roleRef",), "delete the binding first"),
    "RoleBinding": (("roleRef",), "delete the binding first"),
    "CustomResourceDefinition": (("spec", "scope"), "list the CRD under `crds.skip`"),
}


@check(PlannedState)
def immutable_changes(state: PlannedState) -> Iterator[Finding]:
    for change in state.change.objects("update"):
        path, hint = _IMMUTABLE.get(change.ref.kind, ((), ""))
        if fields := [each for each in change.fields if path and each.path[: len(path)] == path]:
            what = listed(f"{f.field} from {f.before or 'nothing'} to {f.after or 'nothing'}" for f in fields)
            yield Rule.IMMUTABLE.about(change.ref, f"{change.ref} cannot change its immutable {what}", Remedy(hint))


@check(PlannedState)
def terminating_namespaces(state: PlannedState) -> Iterator[Finding]:
    for namespace in state.intent.namespaces:
        if value_at(state.namespaces.get(namespace), "metadata", "deletionTimestamp"):
            yield Rule.BEING_DELETED.finding(f"the namespace {namespace} is being deleted", "wait until it is gone")


@check(PlannedState)
def unserved_kinds(state: PlannedState) -> Iterator[Finding]:
    users = defaultdict(set)
    for target in state.intent.targets:
        for ref in state.before.unserved & target.objects.keys():
            users[ref.kind.removesuffix("Binding"), target.objects[ref]["apiVersion"]].add(target.key.name)
    for (kind, api_version), releases in sorted(users.items()):
        message = (
            f"Kubernetes {state.before.version} here has no {kind} in {api_version}, for {listed(sorted(releases))}"
        )
        yield Rule.KIND_NOT_SERVED.finding(message, _HINTS_BY_MISSING_KIND.get(kind, "install what provides it"))

"""Whether this Kubernetes, with its nodes, can run what is rendered."""

from collections import defaultdict
from collections.abc import Iterator

from volchart.catalog.versions import kubernetes_range, supported
from volchart.cluster.outcome import Outcome
from volchart.cluster.plan import Caution, Concern, Obstacle
from volchart.cluster.wording import listed
from volchart.kube.objects import dig
from volchart.releases.model import ObjectRef

_NATIVE_SIDECARS = (1, 29)
_WITHOUT = {
    "ValidatingAdmissionPolicy": "it needs Kubernetes 1.30; or set `ownership.enforce: none`",
    "MutatingAdmissionPolicy": "it needs Kubernetes 1.36, or its feature gate; or route with `via: webhook`",
    "ServiceMonitor": "install the Prometheus operator, or turn `serviceMonitor` off",
    "Certificate": "install cert-manager, or choose another `admission.certificate` mode",
    "Issuer": "install cert-manager, or choose another `admission.certificate` mode",
}
_IMMUTABLE = {
    "Deployment": (("spec", "selector"), "set `selectorLabels` to the live ones, or delete the Deployment first"),
    "ClusterRoleBinding": (("roleRef",), "delete the binding first"),
    "RoleBinding": (("roleRef",), "delete the binding first"),
    "CustomResourceDefinition": (("spec", "scope"), "list the CRD under `crds.skip`"),
}


def platform_concerns(outcome: Outcome) -> Iterator[Concern]:
    yield from _unserved(outcome)
    yield from _versions(outcome)
    yield from immutable_changes(outcome).values()
    for namespace in outcome.namespaces:
        if dig(outcome.seen.namespaces.get(namespace), "metadata", "deletionTimestamp"):
            yield Obstacle("being-deleted", f"the namespace {namespace} is being deleted", "wait until it is gone")
    yield from _placement(outcome)


def immutable_changes(outcome: Outcome) -> dict[ObjectRef, Concern]:
    found: dict[ObjectRef, Concern] = {}
    for _, change in outcome.changes("update"):
        path, hint = _IMMUTABLE.get(change.ref.kind, ((), ""))
        fields = [each for each in change.fields if path and each.path[: len(path)] == path]
        if fields:
            what = listed(
                f"{each.field} from {each.before or 'nothing'} to {each.after or 'nothing'}" for each in fields
            )
            found[change.ref] = Obstacle("immutable", f"{change.ref} cannot change its immutable {what}", hint)
    return found


def _unserved(outcome: Outcome) -> Iterator[Concern]:
    users = defaultdict(set)
    for target in outcome.intent.targets:
        for ref in outcome.seen.unserved & target.objects.keys():
            users[ref.kind.removesuffix("Binding"), target.objects[ref]["apiVersion"]].add(target.key.name)
    for (kind, api_version), releases in sorted(users.items()):
        message = (
            f"Kubernetes {outcome.seen.version} here has no {kind} in {api_version}, for {listed(sorted(releases))}"
        )
        yield Obstacle("kind-not-served", message, _WITHOUT.get(kind, "install what provides it"))


def _versions(outcome: Outcome) -> Iterator[Concern]:
    cluster = outcome.seen.version
    minor = (cluster.major, cluster.minor)
    volcanoes = {each.version for each in outcome.own_programs if each.role != "kube-scheduler" and each.version}
    for version in sorted(filter(supported, volcanoes)):
        oldest, newest = kubernetes_range(version)
        tested = f"Volcano {version} is tested on Kubernetes 1.{oldest[1]} to 1.{newest[1]}, and this is {cluster}"
        if minor < oldest:
            yield Obstacle("kubernetes-too-old", tested, "upgrade the cluster, or use an older Volcano")
        elif minor > newest:
            yield Caution("kubernetes-untested", tested)
    for program in outcome.own_programs:
        sidecars = [each for each in program.pod.get("initContainers") or () if each.get("restartPolicy")]
        if sidecars and minor < _NATIVE_SIDECARS:
            message = f"the private view of {program} needs Kubernetes 1.29, and this is {cluster}"
            yield Obstacle("kubernetes-too-old", message, "upgrade the cluster, or set `ownership.view: shared`")
        own = program.version if program.role == "kube-scheduler" else None
        # scheduler-plugins numbers its images 0.<Kubernetes minor>.
        if own and own.major in (0, 1) and own.minor not in (cluster.minor - 1, cluster.minor):
            message = f"{program} is kube-scheduler {own}, which Kubernetes {cluster} does not support"
            yield Caution("version-skew", message, f"use 1.{cluster.minor} or 1.{cluster.minor - 1}")


def _placement(outcome: Outcome) -> Iterator[Concern]:
    stranded = defaultdict(list)
    for program in outcome.own_programs:
        selector = program.pod.get("nodeSelector") or {}
        matching = [node for node in outcome.seen.nodes if selector.items() <= node.labels.items()]
        if selector and not matching:
            stranded[f"no node has {listed(f'{key}={value}' for key, value in selector.items())}"].append(program)
        elif matching and all(node.barring_taint(program.pod.get("tolerations") or ()) for node in matching):
            stranded["every node that fits has a taint that is not tolerated"].append(program)
    for cause, programs in stranded.items():
        hint = "change `placement`, `nodeSelector` or `tolerations`; managed clusters have no control-plane nodes"
        yield Caution("placement", f"{listed(programs)} would stay Pending: {cause}", hint)
    for scheduler in outcome.own_schedulers if outcome.seen.nodes else ():
        autoscaled = any(each.get("enableJobEnqueued") is False for each in scheduler.plugins.values())
        if not autoscaled and not any(scheduler.in_pool(node.labels) for node in outcome.seen.nodes):
            pool = " or ".join(f"{label}={value}" for label, value in sorted(scheduler.pool))
            message = f'no node has {pool}, so "{scheduler.name}" has nowhere to place pods'
            yield Caution("empty-pool", message, "label the nodes, or set `nodePool.autoscaled: true`")

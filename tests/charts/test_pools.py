"""Dedicated pools on a real API server: what the policies add to a pod, and whom they keep out."""

import pytest

from tests.bed import Helm
from tests.bed.cluster import MUTATING_POLICIES
from tests.charts.switches import EVERY_KIND
from tests.charts.tenancy import DEDICATED, denial, fail_closed, grouped, install, named_by, owned_by, work
from tests.profiles import kube_scheduler, of_kind, pool, rendered, scheduler, stack_of, templated
from volchart.profile.tenancy_rules import MAX_QUEUES_WITH_TEAMS, MAX_TEAMS_OF_SCHEDULER

GPU = {"key": "gpu", "operator": "Equal", "value": "large", "effect": "NoExecute"}
GPU_POOL = pool(
    "gpu", dedicated=True, autoscaled=True, taints=[{"key": "gpu", "value": "large", "effect": "NoExecute"}]
)
SCHEDULERS = [
    scheduler("volcano"),
    scheduler("gpu", "training", aliases=["legacy"], nodePool=GPU_POOL, route={"namespaces": ["routed"]}),
    scheduler("wide", "wide", nodePool=pool("a", values=["a", "b"], dedicated=True, autoscaled=True)),
]
TEAM = {
    "name": "vision",
    "scheduler": "gpu",
    "namespaces": ["vision"],
    "queues": [{"name": "vision"}],
    "capture": "all",
}
PRIVATE = {"view": "private"}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
IN_POOL = {"key": "pool", "operator": "In", "values": ["a", "b"]}
IN_ZONE = {"key": "zone", "operator": "In", "values": ["z"]}
ON_NODE = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n"]}]}


@pytest.fixture(scope="module")
def cluster(start_cluster, tmp_path_factory):
    cluster, folder = start_cluster(flags=MUTATING_POLICIES), tmp_path_factory.mktemp("pools")
    cluster.add_namespace("routed")
    install(Helm(), cluster, folder, schedulers=SCHEDULERS, teams=[TEAM], ownership=PRIVATE)
    added = kube_scheduler("packed", nodePool=pool("packed", dedicated=True))
    install(Helm(), cluster, folder, name="added", type="scheduler-only", schedulers=[added])
    cluster.kubectl("create", "rolebinding", "all", "--clusterrole=cluster-admin", "--group=owners")
    fail_closed(cluster)
    yield cluster
    cluster.stop()


def admitted(cluster, made, namespace="default"):
    spec = cluster.create(made, namespace, dry_run=True)["spec"]
    return spec | {"tolerations": [each for each in spec["tolerations"] if not each["key"].startswith("node.")]}


@pytest.mark.parametrize(
    ("made", "namespace"),
    [
        (work("Pod", "gpu", "training"), "default"),
        (work("Pod", "legacy", "training"), "default"),
        (work("Pod", "gpu", "training", tolerations=[DEDICATED]), "default"),
        (work("Pod", "volcano", "training"), "routed"),
        (grouped(work("Pod")), "routed"),
        (work("Pod"), "vision"),
    ],
    ids=["name", "alias", "has-one", "routed", "routed-by-podgroup", "placed"],
)
def test_a_pools_pod_gets_each_toleration_once_and_the_selector(cluster, made, namespace):
    spec = admitted(cluster, made, namespace)
    assert (spec["tolerations"], spec["nodeSelector"]) == ([DEDICATED, GPU], {"pool": "gpu"})


@pytest.mark.parametrize("made", [work("Pod"), work("Pod", "volcano"), grouped(work("Pod", "volcano"))])
def test_other_pods_get_nothing(cluster, made):
    spec = admitted(cluster, made)
    assert (spec["tolerations"], spec.get("nodeSelector")) == ([], None)


@pytest.mark.parametrize(
    ("own", "then"), [({"zone": "z"}, {"zone": "z", "pool": "gpu"}), ({"pool": "x"}, {"pool": "x"})]
)
def test_a_pods_own_selector_stands(cluster, own, then):
    assert admitted(cluster, work("Pod", "gpu", "training", nodeSelector=own))["nodeSelector"] == then


def requiring(*terms):
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": list(terms)}}}


@pytest.mark.parametrize(
    ("own", "terms"),
    [
        (None, [{"matchExpressions": [IN_POOL]}]),
        (
            {"podAntiAffinity": {REQUIRED: [{"topologyKey": "zone", "labelSelector": {"matchLabels": {"a": "b"}}}]}},
            [{"matchExpressions": [IN_POOL]}],
        ),
        (
            requiring({"matchExpressions": [IN_ZONE]}, ON_NODE),
            [{"matchExpressions": [IN_ZONE, IN_POOL]}, ON_NODE | {"matchExpressions": [IN_POOL]}],
        ),
    ],
    ids=["none", "of-another-kind", "two-terms"],
)
def test_a_pool_of_several_values_joins_the_pods_own_affinity(cluster, own, terms):
    assert admitted(cluster, work("Pod", "wide", "wide", affinity=own))["affinity"] == (own or {}) | requiring(*terms)


def squatter(scheduler_name="", **fields):
    return work("Pod", scheduler_name, tolerations=[DEDICATED], **fields)


@pytest.mark.parametrize(
    "made",
    [squatter(), squatter("volcano"), squatter("binpack"), owned_by(squatter(), "DaemonSet"), squatter(nodeName="gpu")],
    ids=["ordinary", "undedicated", "unknown", "claims-a-daemonset", "pinned"],
)
def test_a_squatter_is_denied(cluster, made):
    assert "remove that toleration" in denial(cluster.as_member("owners").create, made, dry_run=True)


def test_a_pod_cannot_take_up_the_toleration_later(cluster):
    cluster.create(work("Pod", name="later"))
    change = [{"op": "add", "path": "/spec/tolerations/-", "value": DEDICATED}]
    assert "remove that toleration" in denial(cluster.patch, "Pod", "later", change)


def test_daemonsets_kube_system_and_volcharts_own_pods_may_tolerate_the_taint(cluster):
    cluster.add_namespace("kube-system")
    assert cluster.refusal(owned_by(squatter(), "DaemonSet")) is None
    assert cluster.refusal(squatter(), "kube-system") is None
    for each in cluster.list("Deployment", labels="volchart.io/profile"):
        account = each["spec"]["template"]["spec"]["serviceAccountName"]
        assert cluster.refusal(squatter(serviceAccountName=account), each["metadata"]["namespace"]) is None


def test_each_release_admits_the_pods_of_anothers_dedicated_pool(cluster):
    assert (
        len([each for each in cluster.list("ValidatingAdmissionPolicy") if "squatters" in each["metadata"]["name"]])
        == 2
    )
    assert admitted(cluster, work("Pod", "packed"))["tolerations"] == [DEDICATED]


def test_no_policy_or_pod_webhook_can_block_or_slow_other_peoples_pods(tmp_path):
    stack = stack_of(tmp_path, schedulers=SCHEDULERS, teams=[TEAM], ownership=PRIVATE)
    objects = templated(Helm(), stack, tmp_path, *EVERY_KIND)
    policies = [*of_kind(objects, "ValidatingAdmissionPolicy"), *of_kind(objects, "MutatingAdmissionPolicy")]
    hooks = [hook for each in of_kind(objects, "MutatingWebhookConfiguration") for hook in each["webhooks"]]
    matchers = [each["spec"] | each["spec"]["matchConstraints"] for each in policies]
    matchers += [each | {"resourceRules": each["rules"]} for each in hooks]
    of_pods = [each for each in matchers if any("pods" in rule["resources"] for rule in each["resourceRules"])]
    assert len(of_pods) == 10
    for each in of_pods:
        rule = each["namespaceSelector"]["matchExpressions"][0]
        assert each["failurePolicy"] == "Ignore"
        assert ("kube-system" in rule["values"]) == (rule["operator"] == "NotIn")
        assert each["matchConditions"]
        assert "paramKind" not in each, "the API server would go through every Queue for every pod"


def test_policies_hold_at_the_limits_of_a_scheduler(start_cluster, tmp_path):
    """One CEL expression holds 100,000 characters at most."""
    cluster, each_has = start_cluster(flags=MUTATING_POLICIES), MAX_QUEUES_WITH_TEAMS // MAX_TEAMS_OF_SCHEDULER
    names = [f"department-{number:04}" for number in range(MAX_TEAMS_OF_SCHEDULER)]
    teams = [
        {
            "name": name,
            "namespaces": [name],
            "queues": [{"name": f"{name}-{n}"} for n in range(each_has)],
            "capture": "all",
        }
        for name in names
    ]
    stack = stack_of(tmp_path, schedulers=[scheduler("volcano", nodePool=GPU_POOL)], teams=teams)
    chart = rendered(stack, tmp_path) / "charts/volcano-scheduler"
    only = [
        f"--show-only=templates/{name}.yaml" for name in ("advice", "confinement", "ownership", "placement", "pool")
    ]
    for each in Helm().template("volcano-scheduler", chart, "volcano-system", *EVERY_KIND, *only):
        cluster.create(each)
    cluster.add_namespace(names[-1])
    fail_closed(cluster)
    assert named_by(cluster.create(work("Pod"), names[-1])) == ("volcano", f"{names[-1]}-0")
    assert "and not default" in denial(cluster.create, work("Pod", "volcano", "default"), names[-1])
    assert "takes no work from the namespace default" in denial(
        cluster.create, work("Pod", "volcano", f"{names[-1]}-4")
    )
    cluster.stop()

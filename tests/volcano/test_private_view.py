"""Three private schedulers of stock Volcano, each behind its own Caddy and with a pool of 100 CPUs."""

import json
import time

import pytest

from tests.bed import ApiError, listening
from tests.volcano.stack import full_stack, render, reserving, running_stack, scheduler, scheduler_only
from tests.volcano.workloads import deployment, queue, vcjob

pytestmark = pytest.mark.usefixtures("untroubled")

TOKEN_CACHE_SECONDS = 60  # client-go's
SCHEDULERS = (
    scheduler("volcano", "batch"),
    scheduler("spark", reserving("etl", 30), "adhoc"),
    scheduler("flink", {"name": "major", "weight": 3}, {"name": "minor", "weight": 1}, plugins=["proportion"]),
)
OWNERS = {each["name"]: owner["name"] for owner in SCHEDULERS for each in owner["queues"]}
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Request", "verbs": ["update", "patch"], "resources": [{"group": "scheduling.volcano.sh"}]}],
}


@pytest.fixture(scope="module")
def stack(version, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    (folder / "audit.json").write_text(json.dumps(AUDIT_POLICY))
    flags = [f"--audit-policy-file={folder / 'audit.json'}", f"--audit-log-path={folder / 'audit.log'}"]
    with running_stack(folder, flags=flags) as stack:
        for each in SCHEDULERS:
            stack.add_pool(each["name"], cpu=100)
        stack.install(render(folder, "main", **full_stack(version, *SCHEDULERS, ownership={"view": "private"})))
        yield stack


@pytest.fixture(autouse=True)
def empty_pools(stack):
    stack.clear()


def test_the_proxy_listens_on_loopback_only(stack):
    sandbox = stack.only_replica("spark").sandbox
    assert listening(sandbox.localhost, 18443)
    assert not listening(sandbox.address, 18443)


@pytest.mark.parametrize("workload", [vcjob, deployment])
def test_a_secondary_runs_its_own_work(stack, workload):
    assert stack.placements(workload(workload.__name__, "spark", "etl")) == {("spark", "etl")}


def test_the_primary_serves_default_and_hand_made_queues(stack):
    stack.submit(queue("hand-made"))
    for name in ("default", "hand-made", "batch"):
        assert stack.placements(vcjob(name, "volcano", name)) == {("volcano", name)}


def test_a_neighbours_guarantee_takes_nothing_from_the_primary(stack):
    stack.demand("wanted", "volcano", "batch", 100)
    assert stack.settled_cpus("volcano", "wanted") == [100]


def test_a_guarantee_holds_between_one_schedulers_queues(stack):
    stack.demand("greedy", "spark", "adhoc", 100)
    assert stack.settled_cpus("spark", "greedy") == [70]
    stack.demand("promised", "spark", "etl", 30)
    assert stack.settled_cpus("spark", "greedy", "promised") == [70, 30]


def test_weights_hold_between_one_schedulers_queues(stack):
    # Nothing is reclaimed, so both must be waiting before either can start.
    stack.cluster.patch("Node", "flink", {"spec": {"taints": [{"key": "closed", "effect": "NoSchedule"}]}})
    stack.wait_cycles(stack.only_replica("flink"), 2)
    stack.demand("major", "flink", "major", 100)
    stack.demand("minor", "flink", "minor", 100)
    stack.wait_cycles(stack.only_replica("flink"), 2)
    stack.cluster.patch("Node", "flink", {"spec": {"taints": []}})
    assert stack.settled_cpus("flink", "major", "minor") == [75, 25]


def test_pods_of_a_hidden_queue_still_fill_their_node(stack):
    stack.demand("stray", "spark", "etl", 40, nodeName="volcano")
    stack.demand("wanted", "volcano", "batch", 100)
    assert stack.settled_cpus("volcano", "wanted") == [60]


def test_an_unlabelled_child_of_a_hidden_queue_is_refused(stack):
    assert "spark" in stack.cluster.refusal(queue("orphan", parent="adhoc"))


def test_scheduling_goes_on_after_the_sidecar_restarts(stack):
    replica = stack.only_replica("spark")
    before = replica.pid("view")
    replica.kill("view")
    stack.kubelet.wait_for(lambda: replica.pid("view") != before and replica.ready, "the sidecar to restart")
    assert stack.placements(vcjob("after-restart", "spark", "etl")) == {("spark", "etl")}


def test_scheduling_goes_on_after_an_outage_that_costs_the_lease(stack):
    replica = stack.only_replica("spark")
    replica.kill("view", stay_down=True)
    stack.kubelet.wait_for(lambda: replica.crashes, "the scheduler to give up its lease")
    replica.revive("view")
    assert stack.placements(vcjob("after-outage", "spark", "etl")) == {("spark", "etl")}
    assert [trouble for trouble in stack.new_troubles() if not trouble.startswith(f"{replica.name} ")] == []


def test_scheduling_goes_on_after_the_token_is_rotated(stack):
    cluster, replica = stack.cluster, stack.only_replica("flink")
    account = (replica.sandbox.pod["spec"]["serviceAccountName"], replica.namespace)
    cluster.create({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "lifetime"}}, replica.namespace)
    old = cluster.as_service_account(*account, while_secret="lifetime")
    replica.sandbox.replace_token(old.token)
    before = replica.pid("flink-scheduler")
    replica.kill("flink-scheduler")
    stack.kubelet.wait_for(
        lambda: replica.pid("flink-scheduler") != before and replica.ready, "a start with that token"
    )
    restarts = replica.restarts

    def expired():
        try:
            return not old.request("GET", "/api").ok
        except ApiError as error:
            return error.status == 401

    replica.sandbox.replace_token(cluster.as_service_account(*account).token)
    time.sleep(TOKEN_CACHE_SECONDS)  # A kubelet rotates a token with a fifth of its life left.
    cluster.delete("Secret", "lifetime", replica.namespace)
    stack.kubelet.wait_for(expired, "the old token to expire")

    assert stack.placements(vcjob("after-rotation", "flink", "major")) == {("flink", "major")}
    assert replica.restarts == restarts


def writes(stack):
    """From the audit log: each scheduler that has written a Queue or PodGroup, with its kind and its queue's owner."""
    found = set()
    for line in (stack.folder / "audit.log").read_text().split("\n")[:-1]:
        event = json.loads(line)
        account, body = event["user"]["username"].rpartition(":")[2], event.get("requestObject")
        if account.endswith("-scheduler"):
            name = body["spec"]["queue"] if body["kind"] == "PodGroup" else body["metadata"]["name"]
            found.add((account.removesuffix("-scheduler"), body["kind"], OWNERS.get(name, "volcano")))
    return found


def test_no_scheduler_writes_anothers_queue_or_podgroup(stack, version):
    homes = {"volcano": "batch", "spark": "adhoc", "flink": "minor"}
    for owner, name in homes.items():
        stack.demand(owner, owner, name, 110)
    for owner in homes:
        stack.settled_cpus(owner, owner)
    assert writes(stack) == {(owner, kind, owner) for owner in homes for kind in ("Queue", "PodGroup")}

    # A scheduler with the shared view does, so this log would show it.
    stack.add_pool("nosy", cpu=200)
    stack.install(render(stack.folder, "nosy", **scheduler_only(version, scheduler("nosy"))))
    stack.kubelet.wait_for(lambda: ("nosy", "PodGroup", "flink") in writes(stack), "a write to another's PodGroup")

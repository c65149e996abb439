"""The policies for closed queues and for queues that left their chart, on a real API server with plain Helm."""

import json

import pytest

from tests import bed
from tests.any_crds import install_any_crds
from tests.charts.tenancy import fail_closed
from tests.charts.test_ownership import grouped, job_template, plain, scheduled, workload
from tests.profiles import problems_of, rendered, scheduler, stack_of, write_profile
from tests.volcano.workloads import batch_job, deployment, pod_group, vcjob

CLOSED = "is closed, and takes no new work"
SHUT_OUT = "takes no work from the namespace default"
QUEUES = (
    "open",
    {"name": "org", "state": "closed"},
    {"name": "old", "parent": "org"},
    {"name": "default", "state": "closed"},
)
LEAVERS = ({"name": "secret", "namespaces": ["finance", "audit"]}, {"name": "ended", "state": "closed"}, "public")


def made_by(kind, made):
    made["metadata"]["ownerReferences"] = [{"apiVersion": "v1", "kind": kind, "name": "x", "uid": "1"}]
    return made


REFUSED = {
    "a Volcano job": vcjob("x", "volcano", "old"),
    "a PodGroup": pod_group("x", "old"),
    "a pod": plain("volcano", "old"),
    "a pod that lands in default": plain("volcano"),
    "a Deployment": deployment("x", "volcano", "old"),
    "a StatefulSet": workload("StatefulSet", "volcano", "old"),
    "a Job": batch_job("x", "volcano", "old"),
    "a CronJob": scheduled(batch_job("x", "volcano", "old")),
    "a JobTemplate": job_template("volcano", "old"),
    "the next Job of a CronJob": made_by("CronJob", batch_job("x", "volcano", "old")),
    "an operator's PodGroup": made_by("SparkApplication", pod_group("x", "old")),
}
ADMITTED = {
    "work in an open queue": vcjob("x", "volcano", "open"),
    "a pod of Kubernetes' scheduler": plain(),
    "a pod of another engine": plain("binpack"),
    "a pod of a PodGroup": grouped("volcano", {"volcano.sh/queue-name": "old"}),
    "the next pod of a Job": made_by("Job", plain("volcano", "old")),
    "the next pod of a ReplicaSet": made_by("ReplicaSet", plain("volcano", "old")),
    "the PodGroup of a Volcano job": made_by("Job", pod_group("x", "old")),
    "a rollout's ReplicaSet": made_by("Deployment", workload("ReplicaSet", "volcano", "old")),
}


def upgrade(cluster, folder, *queues, major=4):
    keys = {"type": "scheduler-only", "schedulers": [scheduler("volcano", *queues)]}
    bed.Helm(major).on(cluster).install_output(rendered(stack_of(folder, **keys), folder))


@pytest.fixture(scope="module")
def cluster(start_cluster, tmp_path_factory):
    cluster, folder = start_cluster(), tmp_path_factory.mktemp("profile")
    install_any_crds(cluster, "1.15.1")
    cluster.add_namespace("audit")
    for each in (deployment("running", "volcano", "old"), deployment("elsewhere", "volcano", "open")):
        cluster.create(each)
    upgrade(cluster, folder, *QUEUES, *LEAVERS)
    upgrade(cluster, folder, *QUEUES)
    fail_closed(cluster)
    return cluster


@pytest.mark.parametrize("case", REFUSED)
def test_a_closed_queue_refuses_new_work(cluster, case):
    assert CLOSED in cluster.refusal(REFUSED[case])


@pytest.mark.parametrize("case", ADMITTED)
def test_old_and_unrelated_work_goes_on(cluster, case):
    assert cluster.refusal(ADMITTED[case]) is None


def test_a_workload_may_change_in_a_closed_queue_or_leave_it_but_not_move_in(cluster):
    def move(name, queue):
        cluster.patch(
            "Deployment", name, {"spec": deployment(name, "volcano", queue, replicas=1)["spec"]}, dry_run=True
        )

    move("running", "old")
    move("running", "open")
    with pytest.raises(bed.ApiError, match=CLOSED):
        move("elsewhere", "old")


def test_a_queue_that_helm_keeps_refuses_whom_it_refused(cluster):
    for make in (vcjob, deployment, lambda name, _, queue: made_by("Pod", pod_group(name, queue))):
        assert SHUT_OUT in cluster.refusal(make("x", "volcano", "secret"))
        assert cluster.refusal(make("x", "volcano", "secret"), "audit") is None
        assert CLOSED in cluster.refusal(make("x", "volcano", "ended"))
        assert cluster.refusal(make("x", "volcano", "public")) is None


def test_beside_many_queues_the_podgroup_is_still_refused(cluster, tmp_path):
    upgrade(cluster, tmp_path, *QUEUES, *(f"q{number}" for number in range(100)), major=3)
    bed.wait_for(lambda: not cluster.refusal(deployment("x", "volcano", "secret")), "the narrower binding")
    for made in (pod_group("x", "secret"), vcjob("x", "volcano", "secret")):
        assert SHUT_OUT in cluster.refusal(made)


def test_lint_knows_a_teams_closed_queue(volchart, tmp_path):
    queues = [{"name": "new"}, {"name": "old", "state": "closed"}]
    profile = write_profile(tmp_path, teams=[{"name": "search", "namespaces": ["search"], "queues": queues}])
    found = volchart("lint", profile, "-", "-n", "search", stdin=json.dumps(vcjob("x", "volcano", "old")), code=1).out
    assert 'queue "old" is closed, and takes no new work [queue-closed]' in found
    assert 'use another queue (new), or give it `state: open` in the profile "test"' in found


def test_states_that_contradict_each_other_are_told(tmp_path):
    family = [{"name": "org", "state": "closed"}, {"name": "a", "parent": "org", "state": "open"}]
    (problem,) = problems_of(write_profile(tmp_path, schedulers=[scheduler("volcano", *family)]))
    assert 'queues[1].state: cannot be open while its ancestor "org" is closed' in str(problem)
    team = {"name": "a", "namespaces": ["a"], "queues": [{"name": "old", "state": "closed"}, {"name": "new"}]}
    told = [each.hint for each in problems_of(write_profile(tmp_path, teams=[team])) if each.rule == "closed-default"]
    assert told == ['list "new" first']

"""Lint with dispatch by queue, dedicated pools and teams."""

import json

import pytest
import yaml

from tests.profiles import pool, scheduler, write_profile
from tests.workloads.samples import (
    GROUP,
    QUEUE,
    deployment,
    job,
    manifest,
    pod,
    ray_spec,
    scheduled,
    spark,
    template,
    vcjob,
)

TOLERATION = {"tolerations": [{"key": "volchart.io/dedicated", "operator": "Exists"}]}
RAY_VOLCANO, RAY_QUEUE = {"ray.io/scheduler-name": "volcano"}, " volcano.sh/queue-name: search"
SCHEDULERS = [
    scheduler("volcano", "ci"),
    scheduler(
        "spark",
        {"name": "etl", "capability": {"cpu": 4}},
        "adhoc",
        aliases=["legacy"],
        nodePool=pool("spark", dedicated=True),
    ),
    scheduler("flink", "stream", ownership={"dispatch": "name"}),
]
TEAMS = [
    {
        "name": "search",
        "scheduler": "spark",
        "namespaces": ["search"],
        "queues": [{"name": "search"}],
        "sharedQueues": ["adhoc"],
        "capture": "all",
    },
    {"name": "ads", "scheduler": "flink", "namespaces": ["ads"], "queues": [{"name": "ads"}]},
    {
        "name": "maps",
        "scheduler": "spark",
        "namespaces": ["maps"],
        "queues": [{"name": "maps"}],
        "sharedQueues": ["default"],
    },
]


@pytest.fixture
def lint(volchart, tmp_path):
    """The rules that a workload breaks, and the workload after any repair."""

    def run(workload, namespace="other", *flags, **keys):
        profile = write_profile(tmp_path, schedulers=SCHEDULERS, teams=TEAMS, ownership={"dispatch": "queue"}, **keys)
        file = tmp_path / "work.yaml"
        file.write_text(yaml.safe_dump(json.loads(json.dumps(workload))))
        report = volchart("lint", profile, file, "-n", namespace, "-o", "json", *flags, code=None).json()
        return [each["rule"] for each in report["findings"]], yaml.safe_load(file.read_text())

    return run


CASES = {
    "volcano with a dispatched queue": (vcjob("volcano", "etl"), "other", []),
    "no name with a dispatched queue": (vcjob(None, "etl"), "other", []),
    "an alias": (deployment(template("legacy", "etl")), "other", []),
    "an operator that forces volcano": (spark("adhoc"), "other", []),
    "the limit of the queue's owner": (vcjob("volcano", "etl", replicas=5), "other", ["gang-too-large"]),
    "volcano with a queue that is not dispatched": (vcjob("volcano", "stream"), "other", ["foreign-queue"]),
    "an alias with another's queue": (vcjob("legacy", "ci"), "other", ["foreign-queue"]),
    "a team's queue from outside": (vcjob("volcano", "search"), "other", ["namespace-not-allowed"]),
    "a shared queue": (vcjob("volcano", "adhoc"), "search", []),
    "an open queue that the team lacks": (vcjob("volcano", "etl"), "search", ["outside-team"]),
    "another team's queue": (vcjob("flink", "ads"), "search", ["outside-team"]),
    "the queue default by name": (pod(template("volcano", "default")), "search", ["outside-team"]),
    "a PodGroup's pod that is annotated with another queue": (
        deployment(template("volcano", "etl", annotations={GROUP: "group"})),
        "search",
        ["outside-team"],
    ),
    "a scheduler for which nothing places work": (pod(template("spark")), "ads", ["outside-team"]),
    "a Volcano job for the default scheduler": (vcjob("default-scheduler"), "ads", ["outside-team"]),
    "the same under capture all": (vcjob("default-scheduler", "search"), "search", ["outside-team"]),
    "a scheduler that does not serve the shared queue default": (pod(template("spark")), "maps", ["unplaced-work"]),
    "the shared queue default": (pod(template("volcano")), "maps", []),
    "nodeName": (pod(template("volcano", "search", nodeName="n")), "search", ["outside-team"]),
    "a DaemonSet under capture all": (deployment(template(), kind="DaemonSet"), "search", []),
    "a plain pod under capture volcano": (pod(template()), "ads", []),
    "a squatter": (deployment(template(**TOLERATION)), "other", ["squatter"]),
    "the pool's own pod": (deployment(template("legacy", "etl", **TOLERATION)), "other", []),
    "a DaemonSet with the toleration": (deployment(template(**TOLERATION), kind="DaemonSet"), "other", []),
}


@pytest.mark.parametrize(("workload", "namespace", "rules"), CASES.values(), ids=CASES)
def test_work_is_judged_by_its_queues_owner_and_its_team(lint, workload, namespace, rules):
    assert lint(workload, namespace)[0] == rules


@pytest.mark.parametrize(
    ("workload", "namespace", "lines"),
    [
        (deployment(template()), "search", ("schedulerName: volcano", f"{QUEUE}: search")),
        (scheduled(job(template())), "search", ("schedulerName: volcano", f"{QUEUE}: search")),
        (pod(template(queue="adhoc")), "search", ("schedulerName: volcano", f"{QUEUE}: adhoc")),
        (vcjob(), "search", ("queue: search",)),
        (vcjob("volcano"), "ads", ("schedulerName: flink", "queue: ads")),
        (spark(), "search", ("queue: search",)),
        (manifest("ray.io/v1", "RayCluster", ray_spec()), "search", (RAY_QUEUE,)),
        (manifest("ray.io/v1", "RayCluster", ray_spec(), labels=RAY_VOLCANO), "search", (RAY_QUEUE,)),
    ],
)
def test_fix_adds_the_lines_that_place_a_teams_work(lint, workload, namespace, lines):
    assert set(lint(workload, namespace)[0]) == {"unplaced-work"}
    left, repaired = lint(workload, namespace, "--fix")
    assert left == []
    assert all(line in yaml.safe_dump(repaired) for line in lines)


def test_fix_writes_the_name_that_follows_the_queue(lint):
    left, repaired = lint(deployment(template(queue="etl")), "other", "--fix")
    assert (left, repaired["spec"]["template"]["spec"]["schedulerName"]) == ([], "volcano")


@pytest.mark.parametrize(("make", "rules"), [(job, []), (deployment, ["no-queue"])])
def test_a_namespaces_queue_does_not_hold_for_a_deployment(lint, make, rules):
    namespace = manifest("v1", "Namespace", {}, "other", annotations={QUEUE: "stream"})
    both = {"apiVersion": "v1", "kind": "List", "items": [namespace, make(template("flink"))]}
    assert lint(both, admission={"webhooks": ["/podgroups/mutate"]})[0] == rules

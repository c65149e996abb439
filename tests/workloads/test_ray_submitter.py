"""A live RayJob's submitter, which KubeRay puts in the job's queue from version 1.5."""

import pytest

from tests.workloads.samples import ray_job, template
from volchart.workloads.kinds import read_workload
from volchart.workloads.operators import as_operator_runs_it

QUEUED = {"volcano.sh/queue-name": "etl"}


@pytest.mark.parametrize(
    ("labels", "group", "judged"),
    [(QUEUED, "ray-tune-pg", False), (QUEUED, "ray-tune-x7k2p-pg", True), ({}, "ray-tune-pg", True)],
    ids=["named after the job", "named after the cluster, as before 1.5", "without Volcano"],
)
def test_the_submitters_template_is_judged_only_where_kuberay_leaves_it_alone(labels, group, judged):
    job = ray_job(template(), namespace="data", labels=labels) | {"status": {"rayClusterName": "tune-x7k2p"}}
    roles = as_operator_runs_it(read_workload(job), {("data", group)}).roles
    assert [role.name for role in roles] == ["head", "worker group cpu", *(["submitter"] if judged else [])]

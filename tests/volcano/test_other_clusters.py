"""The newest Volcano, in clusters that differ from the usual one."""

import pytest

from tests.bed import VOLCANO_VERSIONS, need_volcano, official_manifest
from tests.volcano.stack import BUNDLED, full_stack, render, running_stack, scheduler, scheduler_only
from tests.volcano.workloads import batch_job, deployment, equipped_vcjob, job_flow, stateful_set, vcjob

VERSION = VOLCANO_VERSIONS[0]
OWNER_PERMISSIONS = "--enable-admission-plugins=OwnerReferencesPermissionEnforcement"


@pytest.mark.parametrize(
    ("settings", "flags"),
    [({"crds": {"source": "builtin"}}, []), ({}, [OWNER_PERMISSIONS])],
    ids=["builtin-crds", "owner-permissions"],
)
def test_work_runs_under_a_full_stack_and_a_scheduler_only_release(tmp_path, settings, flags):
    need_volcano(VERSION)
    with running_stack(tmp_path, flags=flags) as stack:
        stack.install(render(tmp_path, "main", **full_stack(VERSION, scheduler("volcano", "batch"), **settings)))
        stack.install(render(tmp_path, "spark", **scheduler_only(VERSION, scheduler("spark", "etl"))))

        assert "admission webhook" in stack.cluster.refusal(vcjob("lost", "volcano", "no-such-queue"))
        for owner, queue in (("volcano", "batch"), ("spark", "etl")):
            stack.add_pool(owner)
            for workload in (equipped_vcjob, deployment, stateful_set, batch_job):
                name = f"{owner}-{workload.__name__.replace('_', '-')}"
                assert stack.placements(workload(name, owner, queue)) == {(owner, queue)}
        for item in job_flow("extract", "load", "spark", "etl"):
            stack.submit(item)
        assert set(map(stack.placement, stack.running("extract"))) == {("spark", "etl")}
        assert stack.new_troubles() == []


@pytest.mark.parametrize("name", [name for name, profile in BUNDLED.items() if profile["type"] == "full-stack"])
def test_a_bundled_full_stack_comes_up(tmp_path, name):
    need_volcano(VERSION)
    with running_stack(tmp_path, helm=3) as stack:
        crds = {"source": str(official_manifest(VERSION))}
        for namespace in (each for team in BUNDLED[name].get("teams", []) for each in team["namespaces"]):
            stack.cluster.add_namespace(namespace)
        stack.install(
            render(tmp_path, "main", extends=name, type="full-stack", volcano={"version": VERSION}, crds=crds)
        )
        assert stack.kubelet.pods("volcano-scheduler")
        assert stack.new_troubles() == []

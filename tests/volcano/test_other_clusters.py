"""The newest Volcano, in clusters that differ from the usual one."""

import pytest

from tests.bed import VOLCANO_VERSIONS, need_volcano, official_manifest
from tests.volcano.stack import deployment, pool, render, running_stack, vcjob

VERSION = VOLCANO_VERSIONS[0]
OWNER_PERMISSIONS = "--enable-admission-plugins=OwnerReferencesPermissionEnforcement"


@pytest.mark.parametrize(
    ("builtin", "flags"), [(True, []), (False, [OWNER_PERMISSIONS])], ids=["builtin-crds", "owner-permissions"]
)
def test_work_runs_under_a_full_stack_and_a_scheduler_only_release(tmp_path, builtin, flags):
    need_volcano(VERSION)
    volcano = {"version": VERSION}
    crds = {"source": "builtin" if builtin else str(official_manifest(VERSION))}
    homes = {"volcano": ("general", "batch"), "spark": ("spark", "etl")}
    primary, secondary = (
        [{"name": name, "nodePool": pool(nodes), "queues": [{"name": queue}]}] for name, (nodes, queue) in homes.items()
    )
    with running_stack(tmp_path, flags=flags) as stack:
        stack.install(render(tmp_path, "main", type="full-stack", volcano=volcano, crds=crds, schedulers=primary))
        stack.install(render(tmp_path, "spark", type="scheduler-only", volcano=volcano, schedulers=secondary))

        assert "admission webhook" in stack.cluster.refusal(vcjob("lost", "volcano", "no-such-queue"))
        for scheduler, (nodes, queue) in homes.items():
            stack.cluster.add_node(nodes, {"pool": nodes}, cpu=32)
            for workload in (vcjob, deployment, stateful_set, batch_job):
                name = f"{scheduler}-{workload.__name__.replace('_', '-')}"
                assert stack.placements(workload(name, scheduler, queue)) == {(nodes, queue)}
        assert stack.new_troubles() == []


def stateful_set(name, scheduler, queue):
    return deployment(name, scheduler, queue) | {"kind": "StatefulSet"}


def batch_job(name, scheduler, queue):
    template = deployment(name, scheduler, queue, restartPolicy="Never")["spec"]["template"]
    spec = {"parallelism": 2, "template": template}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}

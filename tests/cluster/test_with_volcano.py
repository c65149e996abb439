"""`apply` with waiting, against Volcano's own programs and with admission on."""

import pytest

from tests import bed
from tests.cluster.site import Site, full_stack, job, scheduler
from tests.volcano.stack import running_stack


def family(parent, first, second):
    def member(name, cpu, memory, **rest):
        return {"name": name, "deserved": {"cpu": cpu, "memory": f"{memory}Gi"}, **rest}

    # Named so that children sort before their parent, which is the order in which Helm would send them.
    return member("org", *parent), member("a", *first, parent="org"), member("b", *second, parent="org")


@pytest.mark.parametrize(
    ("major", "old", "new"), [(3, "1.13.3", "1.15.1"), (4, "1.13.3", "1.15.1"), (4, "1.15.1", bed.PREVIEW_VERSION)]
)
def test_a_first_apply_succeeds_unaided_and_a_running_job_goes_through_an_upgrade(tmp_path, major, old, new):
    bed.need_volcano(old, new)

    def profile(version, volcano, spark=()):
        return full_stack(
            scheduler("volcano", *volcano, ownership={"view": "private"}),
            scheduler("spark", "etl", *spark),
            version=version,
            exact=True,
        )

    def apply(wanted):
        result = site.run("apply", wanted, "--yes", code=None)
        assert result.code == 0, result.err + stack.kubelet.report()
        assert not site.plan(wanted)["changed"]

    def pods():
        found = site.cluster.list("Pod", labels="volcano.sh/job-name=nightly")
        return {
            (each["metadata"]["uid"], each["metadata"]["resourceVersion"])
            for each in found
            if each["status"]["phase"] == "Running"
        }

    with running_stack(tmp_path, helm=major) as stack:
        site = Site.of(stack.cluster, major, tmp_path)
        for pool in ("volcano", "spark"):
            stack.add_pool(pool)
        apply(profile(old, family((8, 8), (4, 4), (4, 4))))
        stack.submit(job("nightly", "spark", "etl"))
        stack.kubelet.wait_for(lambda: len(pods()) == 2, "the job to run")
        running, kept = pods(), site.uids()

        apply(profile(new, family((8, 8), (4, 4), (4, 4))))
        # The parent grows in one resource and shrinks in the other, so no order of whole writes is accepted.
        apply(profile(new, family((16, 4), (8, 2), (8, 2))))
        moved = profile(new, (), family((16, 4), (8, 2), (8, 2)))
        apply(moved)
        assert {site.queue_labels(name)["volchart.io/scheduler"] for name in ("org", "a", "b")} == {"spark"}

        def status():
            found = site.run("status", moved, "-o", "json").json()
            return found["healthy"] and found

        queues = {
            each["name"]: each for each in stack.kubelet.wait_for(status, "every scheduler to have a leader")["queues"]
        }
        assert (queues["etl"]["state"], queues["etl"]["used"]) == ("Open", {"cpu": "2"})

        site.uninstall(moved)
        apply(moved)
        assert pods() == running
        assert site.uids().items() >= kept.items()

        def phase():
            return site.cluster.get("vcjob", "nightly")["status"]["state"]["phase"]

        for each in site.cluster.list("Pod", labels="volcano.sh/job-name=nightly"):
            stack.kubelet.finish(each)
        stack.kubelet.wait_for(lambda: phase() == "Completed", "the job to complete")

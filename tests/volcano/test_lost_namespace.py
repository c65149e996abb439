"""The control plane's namespace is deleted while its webhooks, which fail closed, stay registered."""

from tests.cluster.site import Site, full_stack, job, scheduler
from tests.volcano.stack import running_stack


def test_one_apply_brings_back_admission_and_work_runs_again(version, tmp_path):
    profile = full_stack(scheduler("volcano", "ci"), version=version, exact=True)
    with running_stack(tmp_path) as stack:
        site, cluster = Site.of(stack.cluster, 4, tmp_path), stack.cluster
        stack.add_pool("volcano")
        site.run("apply", profile, "--yes")
        kept = site.uids()
        cluster.delete("Namespace", "volcano-system")
        stack.kubelet.wait_for(lambda: not cluster.get("Namespace", "volcano-system"), "the namespace to go")
        assert "failed calling webhook" in cluster.refusal(job("nightly", "volcano", "ci"))

        site.run("apply", profile, "--yes")
        assert site.uids() == kept
        assert not site.plan(profile)["changed"]
        stack.submit(job("nightly", "volcano", "ci"))

        def bound():
            return cluster.list("Pod", "default", fields="spec.nodeName=volcano")

        stack.kubelet.wait_for(lambda: len(bound()) == 2, "the job's pods to be scheduled")

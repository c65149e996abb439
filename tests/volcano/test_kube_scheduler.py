"""A real kube-scheduler, run from its chart in a cluster that has no Volcano."""

from tests.bed import run, tool, wait_for
from tests.cluster.site import Site, messages, scheduler_only
from tests.volcano.stack import pool, render, running_stack
from tests.volcano.workloads import deployment

SCHEDULER = {
    "name": "binpack",
    "engine": "kube-scheduler",
    "version": "1.34.3",
    "nodePool": pool("packed"),
    "plugins": {"score": {"disabled": [{"name": "PodTopologySpread"}, {"name": "NodeResourcesBalancedAllocation"}]}},
    "pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}],
}


def test_it_takes_its_own_lease_and_packs_pods_onto_its_pool(tmp_path):
    with running_stack(tmp_path) as stack:
        for name, nodes in (("other", "general"), ("packed-1", "packed"), ("packed-2", "packed")):
            stack.cluster.add_node(name, {"pool": nodes}, cpu=4 if nodes == "general" else 8)
        stack.install(render(tmp_path, "main", type="scheduler-only", schedulers=[SCHEDULER]))

        stack.submit(deployment("not-its-own", "default-scheduler", "default", replicas=1))
        stack.submit(deployment("web", "binpack", "default", replicas=3))

        assert {pod["spec"]["nodeName"] for pod in stack.running("web", 3)} in ({"packed-1"}, {"packed-2"})
        assert [pod["spec"].get("nodeName") for pod in stack.pods("not-its-own")] == [None]
        assert stack.cluster.get("Lease", "binpack-scheduler", "binpack-system")["spec"]["holderIdentity"]
        assert stack.cluster.get("Lease", "kube-scheduler", "kube-system") is None
        assert stack.new_troubles() == []


def test_it_runs_where_kube_system_takes_no_role_binding(tmp_path):
    """A policy plays GKE Autopilot."""
    name, api = "managed-namespaces", "admissionregistration.k8s.io/v1"
    rule = {"apiGroups": ["rbac.authorization.k8s.io"], "apiVersions": ["*"], "resources": ["*"], "operations": ["*"]}
    validation = {"expression": "!has(request.namespace) || request.namespace != 'kube-system'", "reason": "Forbidden"}
    specs = {
        "ValidatingAdmissionPolicy": {"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]},
        "ValidatingAdmissionPolicyBinding": {"policyName": name, "validationActions": ["Deny"]},
    }
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "trial"}}
    with running_stack(tmp_path) as stack:
        cluster, site = stack.cluster, Site.of(stack.cluster, 4, tmp_path)
        cluster.add_node("packed", {"pool": "packed"})
        for kind, spec in specs.items():
            cluster.create({"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec})
        wait_for(lambda: cluster.refusal(role, "kube-system"), "the policy")
        [refusal] = messages(site.plan(scheduler_only(SCHEDULER), code=1), "refused")
        assert "`authenticationLookup: false`" in refusal

        site.run("apply", scheduler_only(SCHEDULER | {"authenticationLookup": False}), "--yes")
        stack.submit(deployment("web", "binpack", "default", replicas=1))
        assert stack.running("web", 1)

        address = stack.only_replica("binpack").sandbox.address
        for token, code in ((cluster.token, 0), ("wrong", 1)):
            kubectl = (f"--server=https://{address}:10259", "--insecure-skip-tls-verify", f"--token={token}")
            run(tool("kubectl"), *kubectl, "get", "--raw=/metrics", code=code)
        assert stack.new_troubles() == []

"""Installing teams and pools with plain Helm where no program runs, and work to send at them."""

import copy

from tests.bed import ApiError, wait_for
from tests.profiles import rendered, stack_of
from tests.volcano.workloads import GROUP, QUEUE, batch_job, deployment, pod, vcjob

DEDICATED = {"key": "volchart.io/dedicated", "operator": "Exists", "effect": "NoSchedule"}
_POLICIES = ("ValidatingAdmissionPolicy", "MutatingAdmissionPolicy")


def install(helm, cluster, folder, *, only=None, **keys):
    """Without admission, whose program does not run here."""
    if keys.get("type", "full-stack") == "full-stack":
        keys = {"admission": {"enabled": False}, **keys}
    stack = stack_of(folder, **keys)
    for namespace in (name for team in stack.profile.teams for name in team.namespaces):
        cluster.add_namespace(namespace)
    helm.on(cluster).install_output(rendered(stack, folder), only=only)
    return stack


def fail_closed(cluster):
    """The charts let a request through if their CEL fails. In a test that must show. Returns once it holds."""
    for kind in _POLICIES:
        for policy in cluster.list(kind):
            cluster.patch(kind, policy["metadata"]["name"], {"spec": {"failurePolicy": "Fail"}})
    settle(cluster)


def settle(cluster):
    """Waits until every policy is in force. The server loads them in the order written, so it writes one more."""
    name = f"settled-{len(cluster.list(_POLICIES[0]))}"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}
    common = {"matchConstraints": {"resourceRules": [rule | {"resourceNames": [name]}]}, "failurePolicy": "Fail"}
    patch = {
        "patchType": "JSONPatch",
        "jsonPatch": {"expression": '[JSONPatch{op: "add", path: "/data/b", value: ""}]'},
    }
    mutating = cluster.resource(_POLICIES[1])
    check = {"expression": f"size(object.data) != {2 if mutating else 1}"}
    specs = {_POLICIES[0]: ({"validations": [check]}, {"validationActions": ["Deny"]})}
    if mutating:
        specs[_POLICIES[1]] = ({"mutations": [patch], "reinvocationPolicy": "Never"}, {})
    for kind, (policy, binding) in specs.items():
        head = {"apiVersion": cluster.resource(kind).api_version, "metadata": {"name": name}}
        cluster.create(head | {"kind": kind, "spec": common | policy})
        cluster.create(head | {"kind": f"{kind}Binding", "spec": {"policyName": name, **binding}})
    probe = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"a": ""}}
    wait_for(lambda: cluster.refusal(probe), "the policies")


def denial(action, *args, **options):
    """A policy's words, or None if the request passes."""
    try:
        action(*args, **options)
    except ApiError as error:
        words = error.message
    else:
        return None
    assert "denied request" in words
    assert "resulted in error" not in words
    assert "failed expression" not in words
    return words


def work(kind, scheduler="", queue="", name="x", **pod_fields):
    """A workload of any kind that names only what is given."""
    if kind in ("vcjob", "vccronjob", "JobTemplate"):
        made = vcjob(name, scheduler, queue)
        made["spec"] = {key: value for key, value in made["spec"].items() if value}
        made["spec"]["tasks"][0]["template"]["spec"] |= pod_fields
    elif kind == "Pod":
        made = pod(name, annotations={QUEUE: queue} if queue else {}, schedulerName=scheduler, **pod_fields)
    else:
        made = (batch_job if kind.endswith("Job") else deployment)(name, scheduler, queue) | {"kind": kind}
        made["spec"]["template"]["spec"] |= pod_fields
        if not queue:
            del made["spec"]["template"]["metadata"]["annotations"]
    if kind in ("CronJob", "vccronjob"):
        made |= {"kind": "CronJob", "spec": {"schedule": "* * * * *", "jobTemplate": {"spec": made["spec"]}}}
    if kind == "JobTemplate":
        made |= {"apiVersion": "flow.volcano.sh/v1alpha1", "kind": kind}
    if kind == "DaemonSet":
        del made["spec"]["replicas"]
    return made


def named_by(made):
    """The scheduler and the queue that a workload names."""
    part = made["spec"].get("jobTemplate", made)
    if ".volcano.sh" in made["apiVersion"]:
        return part["spec"].get("schedulerName"), part["spec"].get("queue")
    part = part["spec"].get("template", part)
    return part["spec"]["schedulerName"], part["metadata"].get("annotations", {}).get(QUEUE)


def grouped(made, group="group"):
    made["metadata"]["annotations"] = made["metadata"].get("annotations", {}) | {GROUP: group}
    return made


def owned_by(made, kind, api_version="apps/v1"):
    made = copy.deepcopy(made)
    owner = {"apiVersion": api_version, "kind": kind, "name": "owner", "uid": "1", "controller": True}
    made["metadata"]["ownerReferences"] = [owner]
    return made

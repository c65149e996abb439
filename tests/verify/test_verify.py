"""`verify` and `usage` beside Volcano's own programs. One install is broken in turn in many ways, and mended."""

import contextlib
import copy
import os
import signal
import subprocess
from functools import partial

import pytest

from tests import bed
from tests.bed.cli import PROGRAM
from tests.bed.cluster import MUTATING_POLICIES
from tests.cluster.site import LOCK, Site, full_stack, scheduler, scheduler_only
from tests.volcano.stack import pool, running_stack
from tests.volcano.workloads import QUEUE, batch_job, deployment, pod, vcjob
from volchart.model.fields import value_at
from volchart.model.resources import amounts, real

VERSION = "1.15.1"
GPU = "nvidia.com/gpu"
TAINT = {"key": "volchart.io/dedicated", "effect": "NoSchedule"}
TEAM = {"name": "search", "scheduler": "batch", "namespaces": ["search"], "groups": ["searchers"], "capture": "all"}
PROD = full_stack(
    scheduler("volcano", {"name": "org"}, {"name": "ci", "parent": "org"}, actions=["enqueue", "allocate", "preempt"]),
    scheduler("batch", nodePool=pool("batch", dedicated=True), aliases=["legacy"]),
    {"name": "binpack", "engine": "kube-scheduler", "version": "1.34.3", "nodePool": pool("binpack")},
    version=VERSION,
    ownership={"dispatch": "queue"},
    teams=[TEAM | {"queues": [{"name": "search", "capability": {"cpu": 4}}]}],
)

pytestmark = pytest.mark.xdist_group(VERSION)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    bed.need_volcano(VERSION)
    with running_stack(tmp_path_factory.mktemp("verify"), flags=MUTATING_POLICIES) as stack:
        stack.cluster.add_node("volcano", {"pool": "volcano"}, cpu=32, resources={GPU: "4"})
        stack.cluster.add_node("batch", {"pool": "batch"}, taints=[TAINT])
        stack.cluster.add_node("binpack", {"pool": "binpack"})
        stack.cluster.add_namespace("search", {"pod-security.kubernetes.io/enforce": "restricted"})
        yield stack


@pytest.fixture(scope="module")
def site(stack):
    site = Site.of(stack.cluster, 4, stack.folder)
    result = site.run("apply", PROD, "--yes", "--verify", code=None)
    assert (result.code, "Verified prod." in result.err) == (0, True), result.text + stack.kubelet.report()
    return site


def work(cluster):
    made = (
        each
        for kind in ("vcjob", "Pod", "PodGroup")
        for home in ("default", "search")
        for each in cluster.list(kind, home)
    )
    return sorted(each["metadata"]["name"] for each in made)


def verify(site, *flags, code):
    before = work(site.cluster)
    report = site.run("verify", PROD, "--yes", "-o", "json", *flags, code=code).json()
    assert (work(site.cluster), site.cluster.get(*LOCK)) == (before, None)
    return report


def outcomes(report, outcome):
    return {
        (each["scheduler"], each["check"]): each["message"] for each in report["checks"] if each["outcome"] == outcome
    }


@contextlib.contextmanager
def changed(cluster, kind, name, edit, namespace="default"):
    """Edits an object, and afterwards puts back the fields that the edit changed."""
    old = cluster.get(kind, name, namespace)
    new = copy.deepcopy(old)
    edit(new)

    def write(version):
        paths = [(key,) for key in old.keys() - {"metadata"}] + [("metadata", "labels")]
        differing = [path for path in paths if value_at(old, *path) != value_at(new, *path)]
        cluster.patch(
            kind,
            name,
            [{"op": "add", "path": "/" + "/".join(path), "value": value_at(version, *path)} for path in differing],
            namespace,
        )

    write(new)
    try:
        yield
    finally:
        write(old)


def without(resource):
    def edit(role):
        for rule in role["rules"]:
            rule["resources"] = [each if each != resource else "nothing" for each in rule["resources"]]

    return edit


def test_a_good_install_passes_and_nothing_is_made_unasked(site):
    refused = site.run("verify", PROD, code=1).err
    assert 'for batch: a Volcano Job of 2 pods in search that names "volcano", in the queue "search"' in refused
    assert "pass --yes" in refused
    assert work(site.cluster) == []
    report = verify(site, code=0)
    assert {each["outcome"] for each in report["checks"]} == {report["verdict"]} == {"passed"}
    checks = {
        name: [each["check"] for each in report["checks"] if each["scheduler"] == name] for name in ("batch", "binpack")
    }
    assert checks["binpack"] == ["runs", "settings", "pod"]
    refusals = ["squatter", "unknown-queue", "foreign-queue", "default-queue", "namespace", "team", "placement"]
    assert checks["batch"] == ["runs", "settings", "gang", "pod", "pod", "pod", *refusals]
    assert outcomes(report, "passed")["batch", "gang"].endswith("is bound to batch")


def test_what_cannot_be_verified_is_said_at_once(site):
    assert 'did you mean "search"' in site.run("verify", PROD, "-n", "serch", code=1).err
    assert "has no scheduler" in site.run("verify", full_stack(name="bare"), code=1).err
    assert "leave one out" in site.run("apply", PROD, "--verify", "--no-wait", code=2).err
    assert "the cluster does not run it" in site.run("verify", scheduler_only(scheduler("spark", "etl")), code=1).out
    assert "cannot list" in site.through(site.cluster.user_kubeconfig).run("verify", PROD, "--yes", code=1).err


def spec(**fields):
    return lambda manifest: manifest["spec"].update(fields)


def label(key, value):
    return lambda manifest: manifest["metadata"]["labels"].update({key: value})


def without_allocate(config_map):
    config_map["data"]["volcano-scheduler.conf"] = config_map["data"]["volcano-scheduler.conf"].replace(
        "allocate, ", ""
    )


def with_wrong_port(configuration):
    configuration["webhooks"][0]["clientConfig"]["service"]["port"] = 444


# The object, the edit, the check that fails, and the cause that it names.
BREAKS = {
    "cordoned pool": (("Node", "batch", spec(unschedulable=True)), ("batch", "gang"), "1 cordoned"),
    "relabelled pool": (
        ("Node", "binpack", label("pool", "other")),
        ("binpack", "pod"),
        "none is labelled pool=binpack",
    ),
    "unknown taint": (
        ("Node", "volcano", spec(taints=[TAINT | {"key": "repair"}])),
        ("volcano", "gang"),
        "taint repair",
    ),
    "lost taint": (("Node", "batch", spec(taints=[])), ("batch", "settings"), "open to every pod"),
    "no right to bind": (
        ("ClusterRole", "batch-scheduler", without("pods/binding")),
        ("batch", "gang"),
        "may not create pods/binding",
    ),
    "policy only audits": (
        ("ValidatingAdmissionPolicyBinding", "volcano-scheduler-ownership", spec(validationActions=["Audit"])),
        ("volcano", "foreign-queue"),
        "is admitted",
    ),
    "webhook unreachable": (
        ("ValidatingWebhookConfiguration", "volcano-admission-service-jobs-validate", with_wrong_port),
        ("volcano", "gang"),
        "failed calling webhook",
    ),
    "queue given away": (
        ("Queue", "search", label("volchart.io/scheduler", "other")),
        ("batch", "settings"),
        'queue "search"',
    ),
    "edited config": (
        ("ConfigMap", "volcano-scheduler-configmap", without_allocate, "volcano-system"),
        ("volcano", "settings"),
        "its actions are enqueue and preempt",
    ),
}


@pytest.mark.parametrize("fault", BREAKS)
def test_a_broken_install_that_status_calls_healthy_fails_with_its_cause(site, fault):
    change, check, cause = BREAKS[fault]
    with changed(site.cluster, *change):
        assert site.run("status", PROD, "-o", "json").json()["healthy"]
        report = verify(site, "--timeout", "8", code=1)
    assert report["verdict"] == "failed"
    assert cause in outcomes(report, "failed").get(check, ""), report


def test_a_taint_that_workloads_tolerate_by_themselves_can_be_named(site):
    with changed(site.cluster, *BREAKS["unknown taint"][0]):
        verify(site, "--tolerate", "repair", code=0)


def test_a_full_pool_is_told_from_a_scheduler_that_does_nothing(site, stack):
    for name, cpu in (("volcano", 32), ("batch", 8)):
        site.cluster.create(pod(f"filler-{name}", cpu=cpu, nodeName=name))
    try:
        report = verify(site, "--timeout", "10", code=1)
        assert (report["verdict"], outcomes(report, "failed")) == ("full", {})
        assert "the most left on any of the 1 node" in outcomes(report, "full")["batch", "gang"]
        assert "real work might be evicted" in outcomes(report, "full")["volcano", "pod"]

        hung = stack.only_replica("batch").pid("batch-scheduler")
        os.kill(hung, signal.SIGSTOP)
        try:
            report = verify(site, "--timeout", "3", code=1)
        finally:
            os.kill(hung, signal.SIGCONT)
        assert "the scheduler has not looked at" in outcomes(report, "failed")["batch", "pod"]
    finally:
        stack.clear()
    site.run("apply", PROD)  # waits for it to lead again


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_nothing_stays_after_an_interruption(site, number):
    cluster = site.cluster
    environment = os.environ | site.volchart.environment()
    restore_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with (
        changed(cluster, *BREAKS["cordoned pool"][0]),
        subprocess.Popen(
            [PROGRAM, "verify", site.write(PROD), "--yes"], env=environment, preexec_fn=restore_ctrl_c
        ) as process,
    ):
        bed.wait_for(lambda: len(cluster.list("Pod", "search")) == 5, "the work")
        process.send_signal(number)
    if number == signal.SIGKILL:
        cluster.delete(*LOCK)  # waiting it out has a test of its own
        cluster.create(pod("volchart-verify-mine"))
        assert "deletes what an earlier run left: Job" in site.run("verify", PROD, "--yes").err
        assert work(cluster) == ["volchart-verify-mine"]
        cluster.delete("Pod", "volchart-verify-mine", grace=0)
    assert (work(cluster), cluster.get(*LOCK)) == ([], None)


def test_usage_agrees_with_what_volcano_has_allocated(site, stack):
    def container(name, cpu, **fields):
        return {"name": name, "image": "work", "resources": {"requests": {"cpu": cpu, "memory": "100Mi"}}, **fields}

    cluster = site.cluster
    runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "vm"}, "handler": "vm"}
    cluster.create(runtime | {"overhead": {"podFixed": {"cpu": "250m", "memory": "120Mi"}}})
    helpers = [container("proxy", "300m", restartPolicy="Always"), container("fetch", "2")]
    training = vcjob("training", "volcano", "ci")
    training["spec"]["tasks"][0]["template"]["spec"]["containers"][0]["resources"] = {
        "limits": {GPU: "1", "cpu": "1500m"}
    }
    mixed = [
        training,
        deployment("web", "volcano", "ci", initContainers=helpers, runtimeClassName="vm"),
        batch_job("nightly", "volcano", "default"),
        vcjob("ended", "volcano", "default"),
    ]
    for workload in mixed:
        stack.submit(workload)
    stack.submit(pod("whole", annotations={QUEUE: "ci"}, schedulerName="volcano", resources={"requests": {"cpu": "3"}}))
    stack.submit(vcjob("vast", "volcano", "ci", cpu=40))
    with changed(cluster, "Namespace", "search", label("pod-security.kubernetes.io/enforce", "privileged")):
        stack.submit(deployment("index", "volcano", "search", replicas=5), "search")
        for app, count in (("training", 2), ("web", 2), ("nightly", 2), ("whole", 1), ("index", 4)):
            stack.running(app, count)
    stack.run_to_completion("ended")

    def rows():
        return {row["name"]: row for row in site.volchart("usage", "-o", "json").json()["rows"]}

    def disagreements():
        allocated = {
            each["metadata"]["name"]: real(amounts(each["status"].get("allocated", {})))
            for each in cluster.list("Queue")
        }
        return {
            name: (row["used"], allocated[name])
            for name, row in rows().items()
            if amounts(row["used"]) != allocated[name]
        }

    bed.wait_for(lambda: not disagreements(), "the sums to agree", timeout=60, detail=lambda: str(disagreements()))
    found = rows()
    assert found["org"]["used"] == {"cpu": "11.1", "memory": "640Mi", GPU: "2", "pods": "5"}
    causes = [found[name]["longestWaiting"][0]["cause"]["rule"] for name in ("ci", "search")]
    # No node has 40 CPUs, and the Deployment's own replicas fill its queue for good.
    assert causes == ["pod-too-large", "gang-too-large"]

    report = verify(site, "--timeout", "10", code=1)
    assert (report["verdict"], list(outcomes(report, "full"))) == ("full", [("batch", "gang"), ("batch", "pod")])


@pytest.mark.parametrize("taint", ["nvidia.com/gpu:NoSchedule", "spot=true"])
def test_a_whole_taint_is_a_mistake_of_usage(tmp_path, taint):
    result = bed.Volchart(cwd=tmp_path)("verify", "full-stack", "--tolerate", taint, code=2)
    assert "is not a taint's key" in result.err

"""Queues from their import to their end, with `apply` and Volcano's own programs."""

import contextlib
import json
from functools import partial

import pytest
import yaml

from tests import bed
from tests.cluster.site import Site, codes, full_stack, scheduler
from tests.manual import run_page
from tests.volcano.stack import running_stack
from tests.volcano.workloads import QUEUE, batch_job, pod, queue, vcjob

HIERARCHY = [{"name": "capacity", "enableHierarchy": True}]
NODE_GROUPS = {
    "requiredDuringSchedulingIgnoredDuringExecution": ["a"],
    "preferredDuringSchedulingIgnoredDuringExecution": ["b"],
}
EVERY_FIELD = {
    "parent": "org",
    "weight": 7,
    "priority": 3,
    "reclaimable": False,
    "capability": {"cpu": "4", "memory": "8Gi", "nvidia.com/gpu": "2"},
    "deserved": {"cpu": "1500m", "memory": "1e9"},
    "guarantee": {"resource": {"cpu": "0.5"}},
    "dequeueStrategy": "fifo",
    "affinity": {"nodeGroupAffinity": NODE_GROUPS, "nodeGroupAntiAffinity": NODE_GROUPS},
    "extendClusters": [{"name": "east", "weight": 2, "capacity": {"cpu": "9"}}],
    "type": "kube",
}


@pytest.fixture(scope="module")
def stack(version, tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("stack")) as stack:
        stack.add_pool("volcano", cpu=4)
        yield stack


@pytest.fixture
def site(stack, version, tmp_path):
    return Site.of(stack.cluster, 3 if version < "1.14" else 4, tmp_path)


def profile(version, *queues, **settings):
    return full_stack(scheduler("volcano", *queues, plugins=HIERARCHY), version=version, exact=True, **settings)


def queue_fields(site):
    schema = site.cluster.get("crd", "queues.scheduling.volcano.sh")["spec"]["versions"][0]["schema"]
    return schema["openAPIV3Schema"]["properties"]["spec"]["properties"].keys()


def is_deleted(site, name):
    with contextlib.suppress(bed.ApiError):  # admission may not have seen the children go
        site.cluster.delete("Queue", name)
    return not site.cluster.get("Queue", name)


def test_thirty_hand_made_queues_are_imported_and_applied_unchanged(stack, site, version):
    def live():
        return {
            each["metadata"]["name"]: (each["metadata"]["uid"], each["spec"]) for each in site.cluster.list("Queue")
        }

    file = site.volchart.cwd / "prod.yaml"
    file.write_text("# Ours.\n" + yaml.safe_dump(json.loads(json.dumps(profile(version)))))
    site.volchart("apply", file, "--yes")
    roomy = {"cpu": "64", "memory": "64Gi", "nvidia.com/gpu": "8"}
    every = {key: EVERY_FIELD[key] for key in queue_fields(site)}
    if version.startswith("1.13"):  # where a deserved amount needs a capability
        every["capability"] = roomy
    made = [
        queue("org", capability=roomy, deserved=roomy, guarantee={"resource": {"cpu": "1"}}),
        queue("every-field", **every),
        queue("dept", parent="org", capability=roomy),
        *(queue(f"team-{n}", parent="dept", capability={"cpu": str(n + 1)}) for n in range(12)),
        *(queue(f"flat-{n}", weight=n + 1, priority=n) for n in range(13)),
        *(queue(name) for name in ("1e3", "no")),
    ]
    for each in made:
        stack.submit(each)
    stack.kubelet.wait_for(
        lambda: all("parent" in spec for name, (_, spec) in live().items() if name != "root"), "parents"
    )
    before = {name: found for name, found in live().items() if name != "root"}

    assert len(site.volchart("queues", "import", file, "-o", "json").json()["imported"]) == len(made) == 30
    assert file.read_text().startswith("# Ours.\n")
    plan = site.volchart("plan", file, "-o", "json").json()
    changes = [each for release in plan["releases"] for each in release["objects"]]
    assert {each["kind"].removesuffix("Binding") for each in changes} == {"Queue", "ValidatingAdmissionPolicy"}
    changed_fields = {field["field"] for each in changes if each["kind"] == "Queue" for field in each["fields"]}
    assert {field.partition(".")[0] for field in changed_fields} == {"metadata"}

    site.volchart("apply", file, "--yes")
    assert {name: live()[name] for name in before} == before
    assert not site.volchart("plan", file, "-o", "json").json()["changed"]

    # Up to 1.13, a tree that is larger than the pool would stop the scheduler for the tests below.
    for each in reversed(made):
        stack.kubelet.wait_for(partial(is_deleted, site, each["metadata"]["name"]), "admission to let a queue go")


class Ending:
    """The commands of a queue's end."""

    def __init__(self, stack, site, version):
        self.stack, self.site, self.version = stack, site, version

    def apply(self, *queues, **settings):
        self.profile = profile(self.version, *queues, **settings)
        return self.site.run("apply", self.profile, "--yes")

    def plan(self, *queues, code=0):
        return self.site.plan(profile(self.version, *queues), code=code)

    def state(self, name):
        return self.site.cluster.get("Queue", name)["status"]["state"]

    def shown_state(self, name):
        rows = map(str.split, self.site.run("status", self.profile).out.splitlines())
        return next(row[3] for row in rows if row[:1] == [name])

    def refusal(self, workload, namespace="default"):
        return self.stack.kubelet.wait_for(lambda: self.site.cluster.refusal(workload, namespace), "a refusal")

    def command(self, action, name):
        """As `vcctl queue operate` does."""
        target = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "name": name, "uid": "1"}
        about = {"apiVersion": "bus.volcano.sh/v1alpha1", "kind": "Command", "metadata": {"generateName": "by-hand-"}}
        self.site.cluster.create(about | {"action": action, "target": target})
        self.stack.kubelet.wait_for(lambda: self.state(name) != "Open", f"{name} to close")


@pytest.fixture
def ending(stack, site, version):
    yield Ending(stack, site, version)
    stack.clear()


def test_a_closed_queue_refuses_new_work_finishes_the_old_and_opens_again(stack, site, ending):
    def team(**state):
        return {"teams": [{"name": "search", "namespaces": ["default"], "queues": [{"name": "old", **state}]}]}

    ending.apply(**team())
    stack.submit(vcjob("running", "volcano", "old", cpu=2))
    stack.running("running")
    stack.submit(vcjob("waiting", "volcano", "old", cpu=2))  # the pool is full
    yearly = {"schedule": "@yearly", "jobTemplate": {"spec": batch_job("yearly", "volcano", "old")["spec"]}}
    site.cluster.create({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "yearly"}, "spec": yearly})

    assert "Queue old is draining" in ending.apply(**team(state="closed")).out
    assert "the queue old is closed" in ending.refusal(vcjob("new", "volcano", "old"))
    assert (ending.state("old"), ending.shown_state("old")) == ("Open", "Draining")
    assert not any("nodeName" in each["spec"] for each in stack.pods("waiting"))
    assert "queue-closed" not in site.volchart("why", "vcjob/waiting", "-n", "default", code=None).text
    findings = site.volchart("doctor", "-o", "json", code=None).json()["findings"]
    assert [each["object"] for each in findings if each["rule"] == "queue-closed"] == ["CronJob default/yearly"]
    site.cluster.delete("CronJob.batch", "yearly")
    assert "No changes" in ending.apply(**team(state="closed")).out

    stack.run_to_completion("running")
    stack.run_to_completion("waiting")
    stack.kubelet.wait_for(lambda: ending.shown_state("old") == "Drained", "the queue to drain")
    assert {each["status"]["state"]["phase"] for each in site.cluster.list("vcjob")} == {"Completed"}
    site.run("plan", ending.profile, "--detailed-exitcode", code=3)
    ending.apply(**team(state="closed"))
    assert ending.shown_state("old") == "Closed"
    assert not site.plan(ending.profile)["changed"]

    assert "[stays-closed]" in ending.apply(**team()).err
    assert ending.state("old") == "Closed"
    ending.apply(**team(state="open"))
    assert stack.placements(vcjob("new", "volcano", "old")) == {("volcano", "old")}
    stack.clear()
    stack.kubelet.wait_for(lambda: not site.cluster.list("PodGroup"), "the work to go")
    ending.apply()


def test_a_tree_closes_with_its_parent_and_a_closed_child_stays_closed(ending):
    def family(parent, second):
        children = [{"name": "first", "parent": "unit"}, {"name": "second", "parent": "unit", "state": second}]
        return {"name": "unit", "state": parent}, *children

    def states():
        return [ending.state(name) for name in ("unit", "first", "second")]

    ending.apply(*family("closed", None))
    assert states() == ["Closed"] * 3
    assert codes(ending.plan(*family(None, "open"), code=1)) == {"closed-parent"}
    ending.apply(*family("open", "closed"))
    assert states() == ["Open", "Open", "Closed"]


def test_a_queue_that_was_closed_by_hand_under_work_is_opened(stack, site, ending):
    ending.apply("stuck")
    stack.submit(vcjob("large", "volcano", "stuck", cpu=64))
    stack.kubelet.wait_for(lambda: site.cluster.list("PodGroup"), "its PodGroup")
    stack.wait_cycles(stack.only_replica("volcano"), 1)
    ending.command("CloseQueue", "stuck")
    assert ending.state("stuck") == "Closing"
    assert "give it `state: open`" in site.volchart("why", "vcjob/large", "-n", "default", code=None).out
    ending.apply({"name": "stuck", "state": "open"})
    assert ending.state("stuck") == "Open"
    stack.clear()
    stack.kubelet.wait_for(lambda: not site.cluster.list("PodGroup"), "the work to go")


def test_a_finished_podgroup_is_named_and_does_not_leave_the_queue_closing(stack, site, ending):
    ending.apply("done")
    stack.submit(pod("once", annotations={QUEUE: "done"}, schedulerName="volcano", restartPolicy="Never"))
    stack.run_to_completion("once", count=1)
    stack.kubelet.wait_for(lambda: site.cluster.list("PodGroup")[0]["status"]["phase"] == "Completed", "its PodGroup")
    assert "(finished; delete its Pod once)" in ending.apply({"name": "done", "state": "closed"}).out
    assert ending.state("done") == "Open"


def test_a_queue_that_leaves_the_profile_stays_shut_to_others(stack, site, ending):
    site.cluster.add_namespace("finance")
    ending.apply({"name": "secret", "namespaces": ["finance"]})
    assert "will go on refusing" in ending.apply().err
    assert "volchart.io/scheduler" not in site.queue_labels("secret")
    # The ownership policy refuses it too, until the API server has loaded the change.
    stack.kubelet.wait_for(
        lambda: "former-queues" in ending.refusal(vcjob("in", "volcano", "secret")), "the new policy"
    )
    assert "no work from the namespace default" in ending.refusal(vcjob("in", "volcano", "secret"))
    assert stack.placements(vcjob("own", "volcano", "secret"), "finance") == {("volcano", "secret")}
    report = site.volchart("queues", "import", site.write(ending.profile), "secret", "--dry-run", "-o", "json").json()
    assert report["imported"][0]["entry"]["namespaces"] == ["finance"]

    site.cluster.patch("Queue", "secret", {"metadata": {"annotations": {"volchart.io/namespaces": None}}})
    stack.submit(vcjob("in", "volcano", "secret"))


def test_the_manual(tmp_path):
    bed.need_volcano("1.15.1")
    with running_stack(tmp_path) as stack:
        stack.add_pool("general")

        def before(command):
            if "queues import" in command and not stack.cluster.get("Queue", "reports"):
                stack.submit(queue("reports", capability={"cpu": 8, "memory": "32Gi"}))

        run_page("docs/queues.md", tmp_path, env={"KUBECONFIG": stack.cluster.kubeconfig}, before=before)

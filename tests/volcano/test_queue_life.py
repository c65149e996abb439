"""Queues from their import to their end, with `apply` and Volcano's own programs."""

import json

import pytest
import yaml

from tests import bed
from tests.cluster.site import Site, full_stack, scheduler
from tests.manual import run_page
from tests.volcano.stack import running_stack
from tests.volcano.workloads import queue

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


def test_the_manual(tmp_path):
    bed.need_volcano("1.15.1")
    with running_stack(tmp_path) as stack:
        stack.add_pool("general")

        def before(command):
            if "queues import" in command and not stack.cluster.get("Queue", "reports"):
                stack.submit(queue("reports", capability={"cpu": 8, "memory": "32Gi"}))

        run_page("docs/queues.md", tmp_path, env={"KUBECONFIG": stack.cluster.kubeconfig}, before=before)

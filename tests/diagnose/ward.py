"""A running Volcano with a scheduler for each kind of config, in which work is made to stick and is then cured."""

import copy
import re
from dataclasses import dataclass, field

from tests import bed
from tests.diagnose.clinic import Clinic
from tests.volcano.stack import Stack, full_stack, scheduler, write_profile

VERSION = "1.15.1"
QUICK = {"extraArgs": ["--schedule-period=200ms"], "leaderElection": False}
UPSTREAM_TIERS = [
    {"plugins": [{"name": name} for name in ("priority", "gang", "conformance")]},
    {"plugins": [{"name": name} for name in ("overcommit", "drf", "predicates", "proportion", "nodeorder")]},
]
IN_GROUP = {"nodeGroupAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": ["fast"]}}
SCHEDULERS = [
    scheduler(
        "volcano",
        "open",
        {"name": "small", "capability": {"cpu": 4}},
        {"name": "owed", "deserved": {"cpu": 8}},
        {"name": "greedy", "deserved": {"cpu": 8}},
    ),
    scheduler(
        "tree",
        {"name": "org", "capability": {"cpu": 6}},
        {"name": "left", "parent": "org"},
        {"name": "right", "parent": "org"},
    ),
    scheduler("weights", "light", "heavy", tiers=UPSTREAM_TIERS),
    scheduler(
        "special",
        {"name": "grouped", "affinity": IN_GROUP},
        "ungrouped",
        actions=["enqueue", "allocate"],
        plugins=[
            {"name": "network-topology-aware"},
            {"name": "deviceshare", "arguments": {"deviceshare.VGPUEnable": True}},
            {"name": "resourcequota"},
            {"name": "nodegroup"},
        ],
    ),
]
LITTER = (
    "HyperNode",
    "ResourceQuota",
    "ResourceClaim",
    "ResourceClaimTemplate",
    "ResourceSlice",
    "DeviceClass",
    "Node",
)


@dataclass
class Ward(Clinic):
    stack: Stack = None
    applied: dict = field(default_factory=dict)

    def apply(self, name="", edit=None):
        """Installs the profile as it was at first, apart from what `edit` does to the scheduler `name`."""
        schedulers = [each | QUICK for each in copy.deepcopy(SCHEDULERS)]
        for each in (each for each in schedulers if each["name"] == name):
            edit(each)
        profile = full_stack(VERSION, *schedulers, ownership={"view": "private"}, acknowledge=["starving-queue"])
        if profile != self.applied:
            write_profile(self.volchart.cwd, "prod", **profile)
            self.volchart("apply", "prod.yaml", "--yes")
            self.applied = profile
            for each in SCHEDULERS:
                self.stack.only_replica(each["name"])

    def nodes(self, pool="volcano", names="ab", labels=None, **settings):
        for name in names:
            self.cluster.add_node(
                name, {"pool": pool, "volcano.sh/nodegroup-name": "fast", **(labels or {})}, **settings
            )

    def submit(self, *manifests):
        return [self.stack.submit(each) for each in manifests][-1]

    def start(self, *workloads):
        for each in workloads:
            self.submit(each)
            kind = "vcjob" if "volcano" in each["apiVersion"] else each["kind"]
            self.runs(f"{kind}/{each['metadata']['name']}")

    def runs(self, workload):
        def is_running():
            return self.why(workload)["state"] == "running"

        bed.wait_for(is_running, workload, timeout=90, interval=0.5, detail=lambda: str(self.why(workload)))

    def stuck(self, workload, rule, words="", *, advice="", wait=False, asking=None):
        """Waits for `why` to give this cause, and checks that it still does after the schedulers have had their say."""
        answers = []

        def given():
            answers.append((asking or self).why(workload))
            found = answers[-1]["cause"]
            return found and found["rule"] == rule and words in found["message"] and advice in found["hint"]

        bed.wait_for(given, rule, timeout=45, interval=0.5, detail=lambda: str(answers[-1]))
        self.stack.wait_cycles(self.stack.only_replica("volcano"), 5)
        assert given(), answers[-1]
        assert bool(re.search(r"\bwait\b", answers[-1]["cause"]["hint"])) == wait, answers[-1]
        return answers[-1]["cause"] | {"inTheWay": answers[-1]["inTheWay"]}

    def finish(self, cause):
        """Ends the running pods of exactly the work that the answer names."""
        assert cause["inTheWay"]
        for each in self.cluster.list("Pod", "default"):
            about = each["metadata"]
            group = about.get("annotations", {}).get("scheduling.k8s.io/group-name")
            named = {f"PodGroup default/{group}", f"Pod default/{about['name']}"} & set(cause["inTheWay"])
            if named and each["status"]["phase"] == "Running":
                self.stack.kubelet.finish(each)

    def discharge(self):
        cluster = self.cluster

        def is_empty():
            self.stack.clear()
            return not cluster.list("Pod", "default") and not cluster.list("PodGroup")

        self.stack.kubelet.wait_for(is_empty, "the work to go", interval=0.3)
        for each in cluster.list("ResourceClaim"):  # no controller runs that would release it
            cluster.patch("ResourceClaim", each["metadata"]["name"], {"metadata": {"finalizers": None}})
        for kind in LITTER:
            cluster.request("DELETE", cluster.resource(kind).path("default"))

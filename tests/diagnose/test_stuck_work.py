"""Work that Volcano's own programs leave stuck. In each test `why` names the cause, and its advice cures it."""

import pytest

from tests import bed
from tests.diagnose.clinic import Clinic, claim, let_user_read, mounting, owned_by, queue, storage_class
from tests.diagnose.ward import IN_GROUP, VERSION, Ward
from tests.volcano.stack import running_stack
from tests.workloads.samples import GROUP, MIN_MEMBER, deployment, job, manifest, pod, pod_group, template, vcjob

pytestmark = pytest.mark.xdist_group("stuck")

DEVICES = "resource.k8s.io/v1"
RECLAIMING = ["enqueue", "allocate", "backfill", "reclaim"]
GPU = "example.com/gpu"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    bed.need_volcano(VERSION)
    with running_stack(tmp_path_factory.mktemp("stack")) as stack:
        ward = Ward(stack.cluster, bed.Volchart(stack.folder).using(stack.helm, stack.cluster), ("prod.yaml",), stack)
        kind = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass"}
        stack.cluster.create(kind | {"metadata": {"name": "high"}, "value": 1000})
        yield ward


@pytest.fixture
def ward(installed):
    installed.apply()
    yield installed
    installed.discharge()


def single(in_queue="open", name="work", scheduler="volcano", **spec):
    return pod(template(scheduler, in_queue, **spec), name)


def gang(in_queue="open", name="work", scheduler="volcano", replicas=2, minimum=None, **spec):
    return vcjob(
        scheduler, in_queue, name, pods=template(restartPolicy="Never", **spec), replicas=replicas, minimum=minimum
    )


def limited(workload, limits):
    workload["spec"]["containers"][0]["resources"]["limits"] = limits
    return workload


def again(ward, workload):
    ward.cluster.delete("Pod", "work", grace=0)
    ward.start(workload)


def as_tenant(ward, *resources):
    let_user_read(ward.cluster, *resources)
    tenant = Clinic(ward.cluster, ward.volchart.using(kubeconfig=ward.cluster.user_kubeconfig))
    bed.wait_for(lambda: "may not read" not in tenant.volchart("why", "pod/none", code=1).err, "its rights")
    return tenant


def command(ward, action, name, kind="Queue"):
    target = owned_by(ward.cluster.get(kind, name))[0]
    about = {"apiVersion": "bus.volcano.sh/v1alpha1", "kind": "Command", "metadata": {"generateName": "test-"}}
    ward.cluster.create(about | {"action": action, "target": target})


def state_of(ward, name):
    return ward.cluster.get("Queue", name).get("status", {}).get("state", "")


def wait_until_shut(ward, name):
    bed.wait_for(lambda: state_of(ward, name).startswith("Clos"), "the queue to close")


# The scheduler, the queue and the PodGroup


def test_a_misspelt_scheduler(ward):
    ward.nodes()
    ward.submit(single(None, scheduler="volcnao"))
    ward.stuck("pod/work", "unknown-scheduler", advice='did you mean "volcano"')
    again(ward, single(None))


def test_a_scheduler_that_is_down(ward):
    ward.nodes("weights")
    ward.cluster.patch("Deployment", "weights-scheduler", {"spec": {"replicas": 0}}, "weights-system")
    ward.stack.kubelet.wait_for(lambda: not ward.stack.kubelet.pods("weights-scheduler"), "the scheduler to stop")
    ward.submit(gang("light", scheduler="weights", cpu=1))
    ward.run(*ward.stuck("vcjob/work", "component-down", "weights-scheduler")["commands"])
    ward.runs("vcjob/work")


def test_a_scheduling_gate(ward):
    ward.nodes()
    ward.submit(single(schedulingGates=[{"name": "example.com/review"}]))
    ward.stuck("pod/work", "suspended", "example.com/review")
    ward.cluster.patch("Pod", "work", {"spec": {"schedulingGates": None}})
    ward.runs("pod/work")


def test_volcanos_own_gate_under_a_scheduler_without_that_feature(ward):
    gate = "scheduling.volcano.sh/queue-allocation-gate"
    ward.nodes()
    ward.submit(single(annotations={gate: "true"}, schedulingGates=[{"name": gate}]))
    ward.stuck("pod/work", "suspended", "lacks the feature gate", advice="remove the gate")
    ward.cluster.patch("Pod", "work", {"spec": {"schedulingGates": None}})
    ward.runs("pod/work")


def test_a_job_flow_whose_template_does_not_exist(ward):
    api = "flow.volcano.sh/v1alpha1"
    ward.nodes()
    ward.submit(manifest(api, "JobFlow", {"flows": [{"name": "step"}], "jobRetainPolicy": "retain"}))
    ward.stuck("jobflow/work", "pods-not-created", 'JobTemplate "step" does not exist', advice="create it")
    ward.submit(manifest(api, "JobTemplate", gang()["spec"], "step"))
    ward.runs("jobflow/work")
    ward.cluster.delete("JobFlow", "work")


def test_a_suspended_job(ward):
    ward.nodes()
    suspended = job(template("volcano", "open"))
    ward.submit(suspended | {"spec": suspended["spec"] | {"suspend": True}})
    ward.stuck("jobs.batch/work", "suspended", advice="suspend: false")
    ward.cluster.patch("Job.batch", "work", {"spec": {"suspend": False}})
    ward.runs("jobs.batch/work")


def test_a_suspended_volcano_job(ward):
    ward.nodes()
    ward.start(gang())
    command(ward, "AbortJob", "work", "vcjob")  # what `vcctl job suspend` sends
    ward.stuck("vcjob/work", "suspended", "it was suspended", advice="vcctl job resume")
    command(ward, "ResumeJob", "work", "vcjob")
    ward.runs("vcjob/work")


def test_a_queue_that_does_not_exist(ward):
    ward.nodes()
    ward.submit(single("later"))
    ward.stuck("pod/work", "unknown-queue", '"later"', advice="declare it")
    ward.submit(queue("later"))
    ward.runs("pod/work")


def test_a_closed_queue(ward):
    ward.nodes()
    ward.submit(queue("shut"))
    bed.wait_for(lambda: state_of(ward, "shut") == "Open", "the queue to open")
    command(ward, "CloseQueue", "shut")
    wait_until_shut(ward, "shut")
    ward.submit(single("shut"))
    ward.stuck("pod/work", "queue-closed", '"shut" is Clos', advice="have it opened")
    command(ward, "OpenQueue", "shut")
    ward.runs("pod/work")


def test_a_closed_parent(ward):
    ward.nodes("tree")
    command(ward, "CloseQueue", "org")
    wait_until_shut(ward, "left")
    ward.submit(single("left", scheduler="tree"))
    ward.stuck("pod/work", "queue-closed", advice='give its ancestor "org" `state: open`')
    ward.apply("tree", lambda entry: entry["queues"][0].update(state="open"))
    ward.runs("pod/work")


def test_a_podgroup_that_does_not_exist(ward):
    ward.nodes()
    ward.submit(single(None, annotations={GROUP: "group"}))
    ward.stuck("pod/work", "missing-podgroup", advice="create it")
    ward.submit(pod_group("open"))
    ward.runs("pod/work")


def test_a_podgroup_in_a_queue_that_its_scheduler_cannot_see(ward):
    ward.nodes("weights")
    ward.submit(pod_group("open"), single(None, scheduler="weights", annotations={GROUP: "group"}))
    ward.run(*ward.stuck("pod/work", "hidden-queue")["commands"])
    ward.runs("pod/work")


def test_pods_that_the_api_server_refuses(ward):
    ward.nodes()
    ward.submit(gang(serviceAccountName="absent"), deployment(template("volcano", serviceAccountName="absent")))
    for workload in ("vcjob/work", "deploy/work"):
        ward.stuck(workload, "pods-not-created", '"absent" not found', advice="fix the cause in that message")
    ward.submit({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "absent"}})
    ward.runs("vcjob/work")
    ward.runs("deploy/work")


# Gangs that lack pods


def test_a_gang_with_too_few_replicas(ward):
    ward.nodes()
    ward.submit(deployment(template("volcano"), annotations={MIN_MEMBER: "3"}))
    ward.stuck("deploy/work", "gang-incomplete", "waits for 3 pods, but has only 2", advice="raise the replicas")
    ward.cluster.patch("Deployment", "work", {"spec": {"replicas": 3}})
    ward.runs("deploy/work")


def test_a_rolling_update_that_starts_too_few_pods(ward):
    ward.nodes()
    ward.start(deployment(template("volcano"), replicas=3, annotations={MIN_MEMBER: "3"}))
    ward.cluster.patch("Deployment", "work", {"spec": {"template": {"metadata": {"labels": {"new": "yes"}}}}})
    ward.stuck("deploy/work", "gang-blocks-update", "starts 1 new pod", advice="maxSurge to 100%")
    ward.cluster.patch("Deployment", "work", {"spec": {"strategy": {"rollingUpdate": {"maxSurge": "100%"}}}})
    ward.runs("deploy/work")


def test_a_stateful_set_that_makes_one_pod_at_a_time(ward):
    ward.nodes()
    ordered = deployment(template("volcano"), kind="StatefulSet", annotations={MIN_MEMBER: "2"})
    ward.submit(ordered)
    ward.stuck("sts/work", "gang-held-back", advice="podManagementPolicy to Parallel")
    ward.stack.clear()
    ward.start(ordered | {"spec": ordered["spec"] | {"podManagementPolicy": "Parallel"}})


def test_a_task_that_depends_on_another_in_its_gang(ward):
    ward.nodes()
    staged = gang(replicas=1)
    first = staged["spec"]["tasks"][0]
    staged["spec"]["tasks"].append(first | {"name": "later", "dependsOn": {"name": ["task"]}})
    ward.submit(staged)
    ward.stuck("vcjob/work", "gang-held-back", "dependsOn", advice="set spec.minAvailable to 1")
    ward.cluster.patch("vcjob", "work", {"spec": {"minAvailable": 1}})
    ward.runs("vcjob/work")


def test_a_task_with_too_few_pods(ward):
    ward.nodes()
    group = pod_group("open")
    group["spec"]["minTaskMember"] = {"chief": 1}
    ward.submit(group, single(None, annotations={GROUP: "group", "volcano.sh/task-spec": "worker"}))
    ward.stuck("pod/work", "gang-incomplete", '1 pod of the task "chief"', advice="make such pods")
    ward.submit(single(None, "chief", annotations={GROUP: "group", "volcano.sh/task-spec": "chief"}))
    ward.runs("pod/work")


# What can never fit


def test_a_pool_with_no_nodes(ward):
    ward.submit(single())
    ward.stuck("pod/work", "empty-pool")
    ward.nodes()
    ward.runs("pod/work")


def test_a_gang_above_its_queues_capability(ward):
    ward.nodes()
    ward.submit(gang("small", replicas=5))
    words = 'its gang of 5 pods needs 5 cpu, but queue "small" can never have more than 4: that is its capability'
    ward.stuck("vcjob/work", "gang-too-large", words, advice="raise `capability.cpu`")
    tenant = as_tenant(ward, "jobs", "pods", "podgroups", "events")
    ward.stuck("vcjob/work", "queue-full", "too little cpu", asking=tenant)
    assert "you may not read" in tenant.volchart("why", "vcjob/work").err
    ward.apply("volcano", lambda entry: entry["queues"][1].update(capability={"cpu": 5}))
    ward.runs("vcjob/work")


def test_a_gang_above_the_capability_of_its_queues_parent(ward):
    ward.nodes("tree")
    ward.submit(single("left", scheduler="tree", cpu=7))
    ward.stuck("pod/work", "gang-too-large", 'queue "org" can never have more than 6', advice="ask for less")
    again(ward, single("left", scheduler="tree", cpu=6))


def test_a_resource_that_the_pool_lacks(ward):
    ward.nodes()
    ward.submit(limited(single(), {GPU: "1"}))
    ward.stuck(
        "pod/work", "gang-too-large", f'scheduler "volcano" has 0 {GPU} on 2 ready nodes', advice=f"nodes with {GPU}"
    )
    ward.nodes(names="c", resources={GPU: "1"})
    ward.runs("pod/work")


def test_another_queues_guarantee(ward):
    ward.nodes()
    ward.submit(queue("vip", guarantee={"resource": {"cpu": "14"}}, deserved={"cpu": "14"}))
    ward.stack.wait_cycles(ward.stack.only_replica("volcano"), 5)
    ward.submit(gang(replicas=3))
    ward.stuck("vcjob/work", "gang-too-large", 'of which 14 is guaranteed to "vip"', advice="lower that guarantee")
    ward.cluster.patch("Queue", "vip", {"spec": {"guarantee": None, "deserved": None}})
    ward.runs("vcjob/work")


def test_a_pod_larger_than_any_node(ward):
    ward.nodes()
    ward.submit(single(cpu=9))
    ward.stuck("pod/work", "pod-too-large", "needs 9 cpu", advice="add a larger node")
    ward.nodes(names="c", cpu=9)
    ward.runs("pod/work")


def test_a_gang_that_does_not_fit_on_empty_nodes(ward):
    ward.nodes()
    ward.submit(gang(cpu=5, replicas=3))
    ward.stuck("vcjob/work", "nodes-full", "even with no other work, only 2 of the 3 pods", advice="add nodes")
    ward.nodes(names="c")
    ward.runs("vcjob/work")


def test_a_daemon_sets_pods_leave_too_little_of_each_node(ward):
    ward.nodes()
    ward.submit(deployment(template("volcano", cpu=2), "logs", kind="DaemonSet"))
    ward.stack.running("logs")
    ward.submit(single(cpu=7))
    ward.stuck("pod/work", "nodes-full", "even with no other work", advice="ask for less")
    again(ward, single(cpu=6))
    ward.cluster.delete("DaemonSet", "logs")


@pytest.mark.parametrize(
    ("fault", "words", "mend"),
    [
        (
            {"metadata": {"labels": {"disk": None}}},
            "without the label disk=ssd",
            {"metadata": {"labels": {"disk": "ssd"}}},
        ),
        ({"spec": {"unschedulable": True}}, "cordoned", {"spec": {"unschedulable": False, "taints": None}}),
        (
            {"spec": {"taints": [{"key": "x", "effect": "NoSchedule"}]}},
            "taint x:NoSchedule",
            {"spec": {"taints": None}},
        ),
    ],
    ids=["label", "cordon", "taint"],
)
def test_a_node_that_the_pod_may_not_use(ward, fault, words, mend):
    ward.nodes(names="a", labels={"disk": "ssd"})
    ward.cluster.patch("Node", "a", fault)
    ward.stack.wait_cycles(ward.stack.only_replica("volcano"), 3)
    ward.submit(single(nodeSelector={"disk": "ssd"}))
    ward.stuck("pod/work", "no-matching-node", words, advice="fix the nodes")
    ward.cluster.patch("Node", "a", mend)
    ward.runs("pod/work")


APART = {"labelSelector": {"matchLabels": {"app": "work"}}, "topologyKey": "kubernetes.io/hostname"}
WITH_A_PORT = [{"name": "work", "image": "work", "ports": [{"containerPort": 80, "hostPort": 80}]}]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (
            {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [APART]}}},
            "anti-affinity",
        ),
        ({"containers": [WITH_A_PORT[0] | {"resources": {"requests": {"cpu": "1"}}}]}, "hostPort"),
    ],
    ids=["anti-affinity", "host-port"],
)
def test_more_pods_that_keep_apart_than_there_are_nodes(ward, spec, words):
    ward.nodes()
    ward.submit(gang(replicas=3, **spec))
    ward.stuck("vcjob/work", "no-matching-node", words, advice="add nodes")
    ward.nodes(names="c")
    ward.runs("vcjob/work")


def test_a_queue_in_no_node_group(ward):
    ward.nodes("special")
    ward.submit(single("ungrouped", scheduler="special"))
    ward.stuck("pod/work", "no-node-group", "it has no affinity", advice="affinity.nodeGroupAffinity")
    ward.apply("special", lambda entry: entry["queues"][1].update(affinity=IN_GROUP))
    ward.runs("pod/work")


def test_a_pod_that_requests_nothing_under_a_scheduler_without_backfill(ward):
    ward.nodes("special")
    ward.submit(single("grouped", scheduler="special", cpu=0))
    ward.stuck("pod/work", "incomplete-config", "lacks the action `backfill`", advice="add that action")
    ward.apply("special", lambda entry: entry["actions"].append("backfill"))
    ward.runs("pod/work")


def test_a_gang_that_no_hypernode_holds(ward):
    ward.nodes("special")
    racks = {name: (1, "Node", [name]) for name in "ab"}
    for name, (tier, kind, members) in (racks | {"row": (2, "HyperNode", ["rack-a", "rack-b"])}).items():
        spec = {
            "tier": tier,
            "members": [{"type": kind, "selector": {"exactMatch": {"name": each}}} for each in members],
        }
        ward.submit(manifest("topology.volcano.sh/v1alpha1", "HyperNode", spec, f"rack-{name}"))

    def within(tier):
        work = gang("grouped", scheduler="special", cpu=5)
        return work | {"spec": work["spec"] | {"networkTopology": {"mode": "hard", "highestTierAllowed": tier}}}

    ward.submit(within(1))
    ward.stuck("vcjob/work", "no-hypernode", "tier 1 or lower", advice="allow a higher tier")
    ward.stack.clear()
    ward.start(within(2))


# Volumes and devices


def volume(name, class_name):
    spec = {"storageClassName": class_name, "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}}
    spec |= {"hostPath": {"path": f"/{name}"}, "claimRef": {"name": name, "namespace": "default"}}
    return manifest("v1", "PersistentVolume", spec, name)


def test_a_volume_claim_that_does_not_exist(ward):
    ward.nodes()
    ward.submit(single(**mounting("share")))
    ward.stuck("pod/work", "volume-not-ready", '"share" does not exist', advice="create the claim")
    ward.submit(volume("share", ""), claim("share", ""))
    ward.runs("pod/work")


def test_a_claim_from_a_provisioner_with_no_driver(ward):
    ward.nodes()
    ward.submit(storage_class("nfs", "example.com/nfs"), claim("data", "nfs"))
    ward.submit(deployment(template("volcano", "open", **mounting("data")), replicas=1))
    ward.stuck("deploy/work", "volume-without-driver", advice="add example.com/nfs to `defaults.ignoredProvisioners`")
    tenant = as_tenant(ward, "deployments", "replicasets", "pods", "persistentvolumeclaims", "events")
    ward.stuck("deploy/work", "volume-without-driver", "probably its provisioner has no CSI driver", asking=tenant)
    ward.apply("volcano", lambda entry: entry.update(ignoredProvisioners=["example.com/nfs"]))
    # The scheduler now picks a node and asks the provisioner, whose part the test plays, for a volume there.
    chosen = "volume.kubernetes.io/selected-node"
    bed.wait_for(lambda: chosen in ward.cluster.get("pvc", "data")["metadata"].get("annotations", {}), "a node")
    ward.submit(volume("data", "nfs"))
    ward.runs("deploy/work")


def offer_devices(ward, node, count):
    pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
    devices = [{"name": f"card-{number}"} for number in range(count)]
    ward.submit(
        manifest(
            DEVICES,
            "ResourceSlice",
            {"driver": "example.com", "nodeName": node, "pool": pool, "devices": devices},
            node,
        )
    )


def device_claim(count=1):
    request = {"name": "cards", "exactly": {"deviceClassName": "cards", "count": count}}
    return manifest(DEVICES, "ResourceClaim", {"devices": {"requests": [request]}}, "cards")


CARD_CLASS = manifest(DEVICES, "DeviceClass", {}, "cards")
CLAIMING = single(resourceClaims=[{"name": "cards", "resourceClaimName": "cards"}])


def test_a_device_claim_that_does_not_exist(ward):
    ward.nodes()
    offer_devices(ward, "a", 1)
    ward.submit(CARD_CLASS, CLAIMING)
    ward.stuck("pod/work", "device-unavailable", 'ResourceClaim "cards" does not exist', advice="make the pods again")
    ward.submit(device_claim())
    again(ward, CLAIMING)


def test_a_device_class_that_does_not_exist(ward):
    ward.nodes()
    offer_devices(ward, "a", 1)
    ward.submit(device_claim(), CLAIMING)
    ward.stuck("pod/work", "device-unavailable", 'DeviceClass "cards", which does not exist', advice="install")
    ward.submit(CARD_CLASS)
    ward.runs("pod/work")


def test_more_devices_than_any_node_offers(ward):
    ward.nodes()
    offer_devices(ward, "a", 2)
    ward.submit(CARD_CLASS, device_claim(3), CLAIMING)
    ward.stuck("pod/work", "device-unavailable", "asks for 3 devices", advice="add a node")
    offer_devices(ward, "b", 3)
    ward.runs("pod/work")


def test_more_cards_than_a_node_has_though_it_has_the_shares(ward):
    shares = {"volcano.sh/vgpu-number": "8", "volcano.sh/vgpu-memory": "16000", "volcano.sh/vgpu-cores": "200"}
    ward.nodes("special", "a", resources=shares)
    cards = "".join(f"GPU-{number},4,8000,NVIDIA-T4,true,hami-core:" for number in range(2))
    ward.cluster.patch("Node", "a", {"metadata": {"annotations": {"volcano.sh/node-vgpu-register": cards}}})

    def asking_for(count):
        limits = {"volcano.sh/vgpu-number": str(count), "volcano.sh/vgpu-memory": "1000"}
        return limited(single("grouped", scheduler="special"), limits)

    ward.submit(asking_for(3))
    ward.stuck("pod/work", "device-unavailable", "3 different cards", advice="ask for fewer")
    again(ward, asking_for(2))


# Other work


def test_a_full_queue(ward):
    ward.nodes()
    ward.start(single("small", "first", cpu=3), single("open", "bystander"))
    ward.submit(gang("small"))
    words = 'needs 2 cpu, but queue "small" uses 3 of its capability of 4'
    ward.finish(ward.stuck("vcjob/work", "queue-full", words, advice="wait for Pod default/first to end", wait=True))
    ward.runs("vcjob/work")


def test_a_parent_that_a_sibling_has_filled(ward):
    ward.nodes("tree")
    ward.start(gang("right", "sibling", "tree", cpu=3))
    ward.submit(gang("left", scheduler="tree"))
    ward.finish(ward.stuck("vcjob/work", "queue-full", 'queue "org" uses 6', advice="Job default/sibling", wait=True))
    ward.runs("vcjob/work")


def test_full_nodes(ward):
    ward.nodes()
    ward.start(single(name="first", cpu=5), single(name="second", cpu=6))
    ward.submit(single(cpu=4))
    found = ward.stuck(
        "pod/work", "nodes-full", "the most left on any of the 2 nodes", advice="Pod default/", wait=True
    )
    assert len(found["inTheWay"]) == 1
    ward.finish(found)
    ward.runs("pod/work")


def test_the_last_pods_of_an_elastic_job_wait_for_its_first(ward):
    ward.nodes()
    ward.submit(gang("small", replicas=5, minimum=2))
    ward.stack.running("work", 4)
    ward.finish(ward.stuck("vcjob/work", "queue-full", "uses 4", advice="its own running pods", wait=True))
    ward.runs("vcjob/work")


def test_a_service_that_never_ends(ward):
    ward.nodes()
    ward.start(deployment(template("volcano", "small", cpu=2), "web"))
    ward.submit(gang("small", cpu=2))
    ward.stuck("vcjob/work", "queue-full", "uses 4 of its capability", advice="scale down ReplicaSet default/web-")
    ward.cluster.patch("Deployment", "web", {"spec": {"replicas": 0}})
    ward.runs("vcjob/work")


def let_in(ward, count):
    def admitted():
        return sum(each.get("status", {}).get("phase") == "Inqueue" for each in ward.cluster.list("PodGroup")) == count

    bed.wait_for(admitted, f"{count} PodGroups to be let in")


def test_a_podgroup_with_no_pods_holds_the_quota(ward):
    ward.nodes()
    ward.submit(pod_group("small", "forgotten", cpu=3))
    let_in(ward, 1)
    ward.submit(gang("small"))
    ward.run(
        *ward.stuck("vcjob/work", "held-quota", "PodGroup default/forgotten holds quota and has no pods")["commands"]
    )
    ward.runs("vcjob/work")


def test_a_job_that_can_never_start_holds_the_quota(ward):
    ward.nodes()
    ward.submit(gang("small", "lost", replicas=3, nodeSelector={"disk": "tape"}))
    let_in(ward, 1)
    ward.submit(gang("small"))
    ward.stuck("vcjob/work", "held-quota", "does not start", advice="fix or delete Job default/lost")
    ward.cluster.delete("vcjob", "lost")
    ward.runs("vcjob/work")


def test_another_queues_backlog_trips_overcommit(ward):
    ward.nodes("weights", "a", {"rack": "a"})
    ward.nodes("weights", "b", {"rack": "b"})
    ward.start(gang("heavy", "one", "weights", replicas=1, cpu=5, nodeSelector={"rack": "a"}))
    for name in ("two", "three"):
        ward.submit(gang("heavy", name, "weights", replicas=1, cpu=5, nodeSelector={"rack": "a"}))
    let_in(ward, 2)
    ward.submit(gang("light", scheduler="weights", replicas=1, cpu=6, nodeSelector={"rack": "b"}))
    found = ward.stuck("vcjob/work", "overcommitted", 'in "heavy"', advice="overcommit-factor", wait=True)
    assert "light" not in found["message"]
    ward.stuck("vcjob/work", "overcommitted", asking=as_tenant(ward, "jobs", "pods", "podgroups", "events"))
    ward.apply("weights", lambda entry: entry["tiers"][1]["plugins"][0].update(arguments={"overcommit-factor": 2.0}))
    ward.runs("vcjob/work")


def test_two_gangs_that_each_need_more_than_their_share_by_weight(ward):
    ward.nodes("weights")
    for name, in_queue in (("rival", "heavy"), ("work", "light")):
        ward.submit(pod_group(in_queue, name, members=2))
        for number in range(2):
            fields = {"cpu": 5, "annotations": {GROUP: name}, "nodeSelector": {"ready": "yes"}}
            ward.submit(single(None, f"{name}-{number}", "weights", **fields))
    ward.stack.wait_cycles(ward.stack.only_replica("weights"), 3)
    for name in "ab":
        ward.cluster.patch("Node", name, {"metadata": {"labels": {"ready": "yes"}}})
    ward.stuck("podgroup/work", "held-quota", "`proportion` assures it only 8 of 16", advice="PodGroup default/rival")
    ward.cluster.delete("PodGroup", "rival")
    ward.runs("podgroup/work")


def test_a_namespaces_resource_quota(ward):
    ward.nodes("special")
    ward.submit(manifest("v1", "ResourceQuota", {"hard": {"cpu": "1"}}, "tight"))
    ward.cluster.patch(
        "ResourceQuota", "tight", {"status": {"hard": {"cpu": "1"}, "used": {"cpu": "0"}}}, subresource="status"
    )
    ward.stack.wait_cycles(ward.stack.only_replica("special"), 3)
    ward.submit(gang("grouped", scheduler="special"))
    ward.stuck("vcjob/work", "namespace-quota", advice="have that quota raised")
    ward.cluster.delete("ResourceQuota", "tight")
    ward.runs("vcjob/work")


def test_another_schedulers_pods_fill_the_pool(ward):
    ward.nodes(names="a")
    ward.start(single(None, "visitor", None, cpu=7, nodeName="a"))
    ward.submit(single(cpu=2))
    ward.stuck("pod/work", "foreign-pods", "default/visitor", advice="add nodes")
    ward.nodes(names="b")
    ward.runs("pod/work")


def test_a_borrower_and_no_reclaim(ward):
    ward.nodes()
    ward.start(gang("greedy", "borrower", replicas=4, cpu=4))
    ward.submit(gang("owed", cpu=2))
    words = 'while "greedy" uses 16 against its 8, and "volcano" has no action `reclaim`'
    ward.stuck("vcjob/work", "borrowed-share", words, advice="add `reclaim` to its actions", wait=True)
    ward.apply("volcano", lambda entry: entry.update(actions=RECLAIMING))
    ward.runs("vcjob/work")


def test_a_borrower_whose_gang_has_only_its_minimum(ward):
    def in_one_tier(**switches):
        plugins = [{"name": "gang", **switches}, {"name": "predicates"}, {"name": "capacity"}]
        return lambda entry: entry.update(actions=RECLAIMING, tiers=[{"plugins": plugins}])

    ward.apply("volcano", in_one_tier())
    ward.nodes()
    ward.start(gang("greedy", "borrower", replicas=4, cpu=4))
    ward.submit(gang("owed", cpu=2))
    ward.stuck("vcjob/work", "borrowed-share", "needs all its pods", advice="enableReclaimable: false", wait=True)
    ward.apply("volcano", in_one_tier(enableReclaimable=False))
    ward.runs("vcjob/work")


def test_urgent_work_that_is_never_let_in_to_preempt(ward):
    actions = ["enqueue", "allocate", "backfill", "preempt"]
    ward.apply("volcano", lambda entry: entry.update(actions=actions))
    ward.nodes()
    ward.start(gang(name="calm", cpu=8))
    urgent = gang(replicas=1, cpu=8, priorityClassName="high")
    ward.submit(urgent | {"spec": urgent["spec"] | {"priorityClassName": "high"}})
    advice = "set `enableJobEnqueued: false` on `capacity`"
    ward.stuck("vcjob/work", "idle-preempt", "higher priority than Job default/calm", advice=advice, wait=True)
    plugins = [{"name": "capacity", "enableJobEnqueued": False}]
    ward.apply("volcano", lambda entry: entry.update(actions=actions, plugins=plugins))
    ward.runs("vcjob/work")

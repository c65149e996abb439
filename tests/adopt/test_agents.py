"""Upstream's optional programs through `adopt`. No test runs the colocation agent, which would change this machine."""

import json

import pytest
import yaml

from tests import bed
from tests.adopt.installs import NAMESPACE, container_of, contents, find, install, pod_of, uids
from tests.adopt.test_translate import Live
from tests.bed.helm import documents
from tests.cluster.site import EXHAUSTIVE
from tests.volcano.workloads import deployment

AGENT_CONFIG = {
    "globalConfig": {
        "cpuBurstConfig": {"enable": True},
        "overSubscriptionConfig": {"enable": True, "overSubscriptionTypes": "cpu"},
        "evictingConfig": {"evictingCPUHighWatermark": 70},
    },
    "nodesConfig": [{"selector": {"matchLabels": {"tier": "1"}}, "cpuBurstConfig": {"enable": False}}],
}
SHARDS = {
    "schedulerConfigs": [
        {"name": "fast", "type": "agent", "policies": [{"name": "node-limit", "arguments": {"maxNodes": 2}}]},
        {"name": "volcano", "type": "volcano", "policies": [{"name": "warmup"}]},
    ]
}
ADOPT = ("adopt", "prod.yaml", "--namespace", NAMESPACE)


def both_agents():
    texts = (bed.shared("volcano-extras", f"{name}-v1.15.1.yaml").read_text() for name in ("agent", "agent-scheduler"))
    return [each for text in texts for each in documents(text) if each["kind"] != "Namespace"]


def agent_config_map(text):
    """As the agent makes it, in no release."""
    about = {"name": "volcano-agent-configuration", "namespace": NAMESPACE}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": about, "data": {"colocation-config": text}}


def with_agents_and_shards(objects):
    objects += both_agents()
    find(objects, "ConfigMap", "volcano-sharding-configmap")["data"]["sharding.yaml"] = yaml.safe_dump(SHARDS)
    for name, flags in (
        ("volcano-controllers", ["--controllers=*"]),
        ("volcano-scheduler", ["--scheduler-sharding-mode=hard"]),
        ("volcano-agent-scheduler", ["--scheduler-sharding-mode=hard", "--scheduler-sharding-name=fast"]),
    ):
        container_of(find(objects, "Deployment", name))["args"] += flags


def without_counters(found):
    """The API server counts a DaemonSet's templates, and nothing can set that back."""
    for each in found.values():
        (each["annotations"] or {}).pop("deprecated.daemonset.template.generation", None)
    return found


@pytest.mark.parametrize("release", ["volcano", None] if EXHAUSTIVE else ["volcano"])
def test_both_agents_and_sharding_are_adopted_in_place_and_undone_exactly(empty_cluster, volchart, release):
    cluster, helm = empty_cluster, bed.Helm(4 if release else 3)
    volchart = volchart.using(helm, cluster)
    install(cluster, "1.15.1", edit=with_agents_and_shards, **({"helm": helm} if release else {}))
    cluster.create(agent_config_map(json.dumps(AGENT_CONFIG)))
    identities, before = uids(cluster), contents(cluster)
    old = cluster.get("DaemonSet", "volcano-agent", NAMESPACE)

    result = volchart(*ADOPT, *(["--release", release] if release else []), "--yes", "--no-wait")

    assert "warning" not in result.err
    assert uids(cluster) == identities
    assert {"volcano-agent", "agent-scheduler-scheduler"} < set(helm.on(cluster).releases())
    new = cluster.get("DaemonSet", "volcano-agent", NAMESPACE)
    assert new["metadata"]["uid"] == old["metadata"]["uid"]
    for key in ("hostNetwork", "dnsPolicy", "tolerations", "securityContext", "priorityClassName"):
        assert pod_of(new)[key] == pod_of(old)[key]
    for key in ("image", "env", "securityContext", "livenessProbe", "ports"):
        assert container_of(new)[key] == container_of(old)[key]
    assert host_mounts(new) == host_mounts(old)
    config = cluster.get("ConfigMap", "volcano-agent-configuration", NAMESPACE)["data"]["colocation-config"]
    assert json.loads(config) == AGENT_CONFIG
    shards = cluster.get("ConfigMap", "volcano-sharding-configmap", NAMESPACE)["data"]["sharding.yaml"]
    assert yaml.safe_load(shards) == SHARDS
    profile = yaml.safe_load((volchart.cwd / "prod.yaml").read_text())
    assert [each["sharding"] for each in profile["schedulers"]] == ["hard", {"mode": "hard", "name": "fast"}]
    assert profile["controller"]["sharding"]["enabled"]
    assert "extraRules" not in str(profile)
    volchart("plan", "prod.yaml", "--detailed-exitcode")

    volchart(*ADOPT, "--undo", "--yes")

    before.pop(("Job", NAMESPACE, "volcano-admission-init"), None)
    assert without_counters(contents(cluster)) == without_counters(before)
    assert uids(cluster) == identities


def host_mounts(daemon_set):
    paths = {each["name"]: each["hostPath"] for each in pod_of(daemon_set)["volumes"]}
    return {
        mount["name"]: (mount, paths[mount["name"]]["path"].rstrip("/"), paths[mount["name"]]["type"])
        for mount in container_of(daemon_set)["volumeMounts"]
    }


def as_of_a_later_volcano(objects):
    objects += both_agents()
    for crd in (each for each in objects if each["kind"] == "CustomResourceDefinition"):
        crd["metadata"].setdefault("annotations", {})["helm.sh/resource-policy"] = "keep"
    unknown = deployment("volcano-hypernode-controller", "default-scheduler", "default")
    unknown["metadata"]["namespace"] = NAMESPACE
    container_of(unknown)["image"] = "volcanosh/vc-hypernode-controller-manager:v1.15.1"
    objects.append(unknown)


def test_unknown_parts_are_refused_by_name_and_what_is_left_out_stays(empty_cluster, volchart):
    cluster = empty_cluster
    volchart = volchart.using(bed.Helm(), cluster)
    install(cluster, "1.15.1", edit=as_of_a_later_volcano)
    cluster.patch("Job.batch", "volcano-admission-init", {"spec": {"ttlSecondsAfterFinished": 3600}}, NAMESPACE)
    before, queue = contents(cluster), cluster.get("Queue", "etl")
    command = (*ADOPT, "--with-queues", "--yes", "--no-wait")

    refusal = volchart(*command, code=1).err
    assert "volcano-hypernode-controller; change that first, or pass --without hypernode-controller" in refusal
    volchart(*command, "--without", "hypernode-controller", "--without", "agent")

    after = contents(cluster)
    for key in (key for key in before if key[2] in ("volcano-hypernode-controller", "volcano-agent")):
        assert after[key] == before[key]
    assert ("Job", NAMESPACE, "volcano-admission-init") not in after
    assert cluster.get("Queue", "etl")["metadata"]["labels"]["volchart.io/profile"] == "prod"

    volchart(*ADOPT, "--undo", "--yes")

    del before["Job", NAMESPACE, "volcano-admission-init"]
    assert contents(cluster) == before
    undone = cluster.get("Queue", "etl")["metadata"]
    assert [undone.get(key) for key in ("labels", "annotations")] == [
        queue["metadata"].get(key) for key in ("labels", "annotations")
    ]
    assert "undone already" in volchart(*ADOPT, "--undo", "--yes").out


@pytest.fixture
def live(empty_cluster):
    empty_cluster.add_namespace(NAMESPACE)
    live = Live(empty_cluster)
    live.objects += both_agents()
    live.agent = live.find("DaemonSet", "volcano-agent")
    return live


def script(live, text):
    container_of(live.agent)["command"][2] = text


def test_the_agents_own_settings_are_carried(live):
    script(
        live,
        "/vc-agent \\\n--supported-features=Eviction,CPUBurst \\\n--extend-resource-cpu-name=example.com/cpu \\\n"
        "--kube-cgroup-root=/k --v=4 --include-system-usage 1>> /var/log/volcano/agent/volcano-agent.log 2>&1",
    )
    container_of(live.agent)["env"][1]["value"] = "/host/etc/cni/net.d/10-calico.conflist"
    container_of(live.agent)["securityContext"] = {"readOnlyRootFilesystem": True}
    del pod_of(live.agent)["tolerations"]
    for each in live.all:
        pod_of(each)["nodeSelector"] = {"role": "infra"}

    live.read()

    agent = live.values["agent"]
    assert live.losses == {}
    assert set(agent.args + agent.extra_args) == {
        "--supported-features=Eviction,CPUBurst",
        "--extend-resource-cpu-name=example.com/cpu",
        "--kube-cgroup-root=/k",
        "--include-system-usage=true",
    }
    assert (agent.log_level, agent.cni_config_path) == (4, "/etc/cni/net.d/10-calico.conflist")
    assert (agent.tolerations, agent.node_selector, agent.image_pull_policy) == ([], {}, "Always")
    assert agent.container_security_context == {
        "readOnlyRootFilesystem": True,
        "runAsUser": 0,
        "runAsNonRoot": False,
        "capabilities": {},
    }


LOSSES = {
    "agent.command": lambda live: script(live, "modprobe x && /vc-agent"),
    "agent.config": lambda live: live.objects.append(agent_config_map("{")),
    "agent.updateStrategy": lambda live: live.agent["spec"].update(updateStrategy={"type": "OnDelete"}),
    "agent.hostPID": lambda live: pod_of(live.agent).update(hostPID=True),
    "agent.volumes.bwm-dir": lambda live: pod_of(live.agent)["volumes"][0]["hostPath"].update(path="/opt/bwm"),
    "agent.containers.volcano-agent-init": lambda live: pod_of(live.agent)["initContainers"][0].update(command=["sh"]),
}


def test_what_a_profiles_agent_cannot_hold_is_named(live):
    for edit in LOSSES.values():
        edit(live)
    live.read()
    assert live.losses.keys() == LOSSES.keys()


@pytest.mark.parametrize(("actions", "kept"), [("enqueue, allocate", 2), ("allocate", 1)])
def test_the_agent_scheduler_keeps_the_config_that_it_runs_with(live, actions, kept):
    config = {"actions": actions, "tiers": [{"plugins": [{"name": "gang"}]}, {"plugins": [{"name": "predicates"}]}]}
    live.find("ConfigMap", "volcano-agent-scheduler-configmap")["data"]["agent-scheduler.conf"] = json.dumps(config)
    live.read()
    plugins = [{"name": name} for name in ("predicates", "nodeorder")[:kept]]
    assert live.values["agent-scheduler"].config == {"actions": "allocate", "tiers": [{"plugins": plugins}]}


def test_the_agent_scheduler_loses_the_flags_that_only_the_volcano_scheduler_has(live):
    passed = ("--ignored-provisioners=example.com/nfs", "--enable-pprof=true", "--plugins-dir=/plugins")
    live.flag(live.find("Deployment", "volcano-agent-scheduler"), *passed)
    live.read()
    assert {*passed}.isdisjoint(live.values["agent-scheduler"].extra_args)
    assert sum("cannot start with it" in each for each in live.translation.notes) == len(passed)

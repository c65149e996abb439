"""The profile's keys for the colocation agent, the agent scheduler and sharding."""

import pytest

from tests.profiles import agent_scheduler, pool, problems_of, scheduler, stack_of, write_profile


def agent(**settings):
    return {"agent": {"enabled": True, **settings}}


def beside(*schedulers, **keys):
    return {"schedulers": [scheduler("volcano"), *schedulers], **keys}


def fast(**settings):
    return beside(agent_scheduler("fast", nodePool=pool("fast"), **settings))


def shards(*entries, **controller):
    return {"controller": {"sharding": {"enabled": True, "config": {"schedulerConfigs": entries}}, **controller}}


def policy(name, **arguments):
    return shards({"name": "volcano", "policies": [{"name": name, "arguments": arguments}]})


OLD, SHARD = {"version": "1.13.3"}, "controller.sharding.config.schedulerConfigs"
REFUSED = [
    (fast() | OLD, "schedulers[1].engine", "has no agent scheduler; use 1.14.0"),
    ({"schedulers": [scheduler("volcano", sharding="soft")]} | OLD, "schedulers[0].sharding", "has no sharding"),
    ({"controller": {"sharding": True}} | OLD, "controller.sharding", "has no sharding controller"),
    (shards({"name": "a"}) | {"version": "1.14.4"}, "controller.sharding.config", "use 1.15.0"),
    (agent(features=["CPUThrottle"]) | OLD, "agent.features[0]", "use 1.14.0"),
    (agent(extendedResources={"cpu": "a.io/cpu"}) | {"version": "1.12.4"}, "agent.extendedResources", "use 1.13.0"),
    (agent(features=["Evicton"]), "agent.features[0]", 'did you mean "Eviction"?'),
    (agent(cniConfigPath="/opt/net.conflist"), "agent.cniConfigPath", "under /etc"),
    (agent(extraArgs=["--kube-cgroup-root=/a"]), "agent.extraArgs[0]", "set `cgroupRoot`"),
    (agent(extraArgs=["--oversubscription-rato=5"]), "agent.extraArgs[0]", "--oversubscription-ratio"),
    (agent(extraVolumes=[{"name": "log", "emptyDir": {}}]), "agent.extraVolumes[0].name", "the chart uses"),
    (agent(config={"globalConfig": {"cpuBurst": {}}}), "agent.config.globalConfig.cpuBurst", "cpuBurstConfig"),
    (
        agent(config={"nodesConfig": [{"cpuBurstConfig": {"enable": 1}}]}),
        "agent.config.nodesConfig[0].cpuBurstConfig.enable",
        "true or false",
    ),
    (agent() | {"type": "crds-only"}, "agent", "has no `agent`"),
    (
        agent(namespace="data") | {"teams": [{"name": "a", "namespaces": ["data"], "queues": [{"name": "a"}]}]},
        "teams[0].namespaces[0]",
        'holds the release "volcano-agent"',
    ),
    ({"schedulers": [agent_scheduler("volcano")]}, "schedulers[0].name", "to support queues"),
    (fast(queues=[{"name": "a"}]), "schedulers[1].queues", "`engine: volcano`"),
    (fast(config={"actions": "enqueue", "tiers": []}), "schedulers[1].config.actions", "no action"),
    (fast(config={"actions": "allocate", "tiers": ["gang"]}), "schedulers[1].config.tiers", "not a list of tiers"),
    (fast(extraArgs=["--enable-pprof=true"]), "schedulers[1].extraArgs[0]", "would not start"),
    (fast(namespace="volcano-system", fullnameOverride="vc-controller-manager"), "", "shares the lease"),
    (fast() | {"type": "scheduler-only", "volcano": None}, "volcano.version", "is required"),
    (
        {"schedulers": [scheduler("volcano", aliases=["fast"]), agent_scheduler("fast")]},
        "schedulers[1].name",
        "an agent-scheduler can share no name",
    ),
    (
        fast() | {"teams": [{"name": "a", "scheduler": "fast", "namespaces": ["a"], "queues": [{"name": "a"}]}]},
        "teams[0].scheduler",
        "",
    ),
    (
        {"schedulers": [{"name": "volcano", "sharding": "hard", "extraArgs": ["--scheduler-sharding-mode=soft"]}]},
        "schedulers[0].extraArgs[0]",
        "keep one of them",
    ),
    (shards({"name": "a"}, extraArgs=["--controllers=job-controller"]), "controller.sharding", "leaves out"),
    (shards(), SHARD, "needs a list"),
    (shards({"name": "a"}, {"name": "a"}), f"{SHARD}[1].name", "listed twice"),
    (policy("node-limits"), f"{SHARD}[0].policies[0].name", 'did you mean "node-limit"?'),
    (policy("allocation-rate", maxCPUUtil=70), f"{SHARD}[0].policies[0].arguments.maxCPUUtil", "from 0 to 1"),
]


@pytest.mark.parametrize(("keys", "key", "words"), REFUSED, ids=[each[1] for each in REFUSED])
def test_what_cannot_work_is_refused_at_its_line(tmp_path, keys, key, words):
    errors = [each for each in problems_of(write_profile(tmp_path, **keys)) if each.severity == "error"]
    assert any(each.location.key.startswith(key) and words in f"{each.message}; {each.hint}" for each in errors), errors


def test_the_agent_takes_images_from_the_defaults_and_no_placement(tmp_path):
    defaults = {"placement": "control-plane", "imageRegistry": "mirror.example.com", "logLevel": 5}
    release = stack_of(tmp_path, agent=True, defaults=defaults).releases[-1]
    assert (release.name, release.namespace) == ("volcano-agent", "volcano-agent")
    assert (release.values.image, release.values.log_level) == ("mirror.example.com/volcanosh/vc-agent:v1.15.1", 5)
    assert (release.values.node_selector, len(release.values.tolerations)) == ({}, 1)


@pytest.mark.parametrize(("mode", "rules"), [("none", ["pools-overlap"]), ("soft", ["pools-overlap"]), ("hard", [])])
def test_only_hard_shards_keep_two_schedulers_apart(tmp_path, mode, rules):
    schedulers = [{"name": "volcano", "sharding": mode}, agent_scheduler("agent-scheduler", sharding=mode)]
    warnings = stack_of(tmp_path, schedulers=schedulers, controller={"sharding": True}).warnings
    assert [each.rule for each in warnings] == rules


def test_a_profile_that_shards_through_extra_flags_stays_valid(tmp_path):
    flags = {"extraArgs": ["--scheduler-sharding-mode=soft"]}
    stack = stack_of(tmp_path, schedulers=[scheduler("volcano", **flags), scheduler("spark", "etl", **flags)])
    assert "shared-shard" in [each.rule for each in stack.warnings]

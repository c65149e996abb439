"""Both agents through every command. The pods only pretend to run: the colocation agent would change this machine."""

import json

from tests import bed
from tests.bed.cluster import MUTATING_POLICIES
from tests.cluster.site import NO_ADMISSION, Site, actions, codes, full_stack, scheduler
from tests.manual import run_page
from tests.profiles import agent_scheduler, pool
from tests.volcano.workloads import QUEUE, pod

AGENT = {"enabled": True, "nodeSelector": {"pool": "mixed"}}


def test_the_page_on_agents_runs(tmp_path):
    run_page("docs/agents.md", tmp_path)


def test_the_agents_life(fresh_cluster, tmp_path):
    cluster, site = fresh_cluster, Site.of(fresh_cluster, 3, tmp_path)
    profile = full_stack(agent=AGENT, admission=NO_ADMISSION)
    daemon_set = ("DaemonSet", "volcano-agent", "volcano-agent")

    def report(**status):
        generation = cluster.get(*daemon_set)["metadata"]["generation"]
        counts = {"currentNumberScheduled": 20, "desiredNumberScheduled": 20, "updatedNumberScheduled": 20}
        change = {"status": {"observedGeneration": generation, "numberMisscheduled": 0, **counts, **status}}
        cluster.patch(*daemon_set[:2], change, daemon_set[2], subresource="status")
        return site.run("status", profile, "-o", "json", code=None).json()["releases"][-1]

    cluster.add_node("other", {"pool": "other"})
    plan = site.plan(profile)
    assert "may write to its /sys/fs, /proc/sys, /etc" in str(plan["notes"])
    assert "would run on no node" in str(plan["warnings"])
    site.apply(profile)

    agent = cluster.as_service_account("volcano-agent", "volcano-agent")
    assert agent.list("ConfigMap", "volcano-agent", fields="metadata.name=volcano-agent-configuration")
    assert "forbidden" in agent.refusal({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "other"}})
    assert report(numberReady=0)["problems"] == ["DaemonSet volcano-agent/volcano-agent: 0 of 20 pods are available"]
    assert "the colocation agent has 0 of 20 pods ready" in site.volchart("doctor", "-o", "json", code=1).out
    status = report(numberReady=18, numberAvailable=18)
    assert (status["health"], status["ready"], status["replicas"]) == ("healthy", 18, 20)

    assert "may write" not in str(site.plan(profile)["notes"])
    assert "immutable" in codes(site.plan(profile | {"agent": AGENT | {"selectorLabels": {"a": "b"}}}, code=1))
    changed = profile | {"agent": AGENT | {"config": {"globalConfig": {"cpuBurstConfig": {"enable": True}}}}}
    assert actions(site.plan(changed)) == {"volcano-agent": "upgrade"}
    site.apply(profile | {"agent": False}, "--prune")
    assert cluster.get(*daemon_set) is None


def test_a_pod_of_an_agent_scheduler_is_given_its_pool(start_cluster, tmp_path):
    site = Site.of(start_cluster(flags=MUTATING_POLICIES), 4, tmp_path)
    schedulers = (
        agent_scheduler("one", nodePool=pool("a")),
        agent_scheduler("two", nodePool=pool("", values=["b", "c"])),
    )
    site.apply(full_stack(*schedulers, admission=NO_ADMISSION))

    def admitted(scheduler_name):
        return site.cluster.create(pod("a", schedulerName=scheduler_name), dry_run=True)["spec"]

    elsewhere = pod("a", schedulerName="two", nodeSelector={"pool": "a"})
    assert "may use only its node pool" in bed.wait_for(lambda: site.cluster.refusal(elsewhere), "the last policy")
    bed.wait_for(lambda: not site.cluster.refusal(pod("a", schedulerName="two")), "the policy that adds the pool")
    assert admitted("one")["nodeSelector"] == {"pool": "a"}
    assert "'values': ['b', 'c']" in str(admitted("two")["affinity"])
    assert "nodeSelector" not in admitted("default-scheduler")


def test_the_commands_that_need_no_cluster_know_both_agents(volchart, tmp_path):
    def written(name, *schedulers, **settings):
        profile = full_stack(scheduler("volcano", "etl"), *schedulers, **settings)
        (tmp_path / name).write_text(json.dumps(profile))
        return name

    volchart = volchart.using(bed.Helm())
    old = written("old.yaml")
    new = written("new.yaml", agent_scheduler("fast", nodePool=pool("fast")), agent=AGENT)

    assert all(name in volchart("diff", old, new).out for name in ("volcano-agent", "fast-scheduler"))
    packages = volchart("package", new, "--out", "packages")
    assert {"volcano-agent-0.1.0.tgz", "fast-scheduler-0.1.0.tgz"} < {
        each.name for each in (tmp_path / "packages").iterdir()
    }, packages.text
    for engine, flags in (("argocd", ()), ("flux", ("--shared-charts",))):
        command = ("--engine", engine, "--out", engine, "--repo-url", "https://git.example.com/a.git", *flags)
        volchart("gitops", new, *command)
        assert "volcano-agent is removed" in " ".join(volchart("gitops", old, *command).err.split())
    assert volchart("lint", new, "-", stdin=json.dumps(pod("a", schedulerName="fast"))).err.endswith("0 findings\n")
    queued = json.dumps(pod("a", annotations={QUEUE: "etl"}, schedulerName="fast"))
    assert "foreign-queue" in volchart("lint", new, "-", stdin=queued, code=1).out

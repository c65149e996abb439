"""Planning and applying dispatch by queue, dedicated pools and teams, on a real API server in which nothing runs."""

import shlex

import pytest

from tests import bed
from tests.bed.cluster import MUTATING_POLICIES
from tests.cluster.site import NO_ADMISSION, Site, actions, codes, full_stack, job, messages, scheduler
from tests.diagnose.clinic import owned_by
from tests.workloads.samples import GROUP, deployment, pod, pod_group, template
from volchart.model.queues import queues_by_name

BY_QUEUE = {"dispatch": "queue"}
TAINT = {"key": "volchart.io/dedicated", "effect": "NoSchedule"}
DEDICATED = {"label": "pool", "values": ["spark"], "dedicated": True}
TEAM = {"name": "search", "scheduler": "spark", "namespaces": ["search"], "queues": [{"name": "search"}]}
RAY = [{"apiVersion": "ray.io/v1", "kind": "RayCluster", "name": "ray", "uid": "1", "controller": True}]


def profile(*schedulers, **keys):
    return full_stack(*schedulers or (scheduler("volcano"), scheduler("spark", "etl")), admission=NO_ADMISSION, **keys)


@pytest.fixture(scope="module")
def shared_site(start_cluster, tmp_path_factory):
    site = Site.of(start_cluster(flags=MUTATING_POLICIES), 4, tmp_path_factory.mktemp("work"))
    site.cluster.add_node("general", {"pool": "volcano"}, cpu=40)
    site.cluster.add_node("spark", {"pool": "spark"}, cpu=8)
    site.cluster.add_namespace("search")
    return site


@pytest.fixture
def site(shared_site):
    yield shared_site
    cluster = shared_site.cluster
    for namespace in ("default", "search", "volcano-system"):
        for kind in ("Pod", "PodGroup", "vcjob", *(["Deployment"] if namespace != "volcano-system" else [])):
            cluster.request("DELETE", cluster.resource(kind).path(namespace), gracePeriodSeconds=0)
    cluster.patch("Node", "spark", {"spec": {"taints": []}})


def create(site, made, namespace="default"):
    """As soon as the last apply's policies allow it."""
    bed.wait_for(lambda: not site.cluster.refusal(made, namespace), "the policies", timeout=30)
    return site.cluster.create(made, namespace)


def in_queue(site, name, queue="etl", scheduler_name="volcano", **spec):
    create(site, pod_group(queue, name) | {"status": {"phase": "Inqueue"}})
    return create(site, pod(template(scheduler_name, annotations={GROUP: name}, **spec), name, ownerReferences=RAY))


def report_ready(site, ready=1):
    site.cluster.patch("Queue", "etl", {"status": {"state": "Open"}}, subresource="status")
    status = {"status": {"replicas": ready, "readyReplicas": ready}}
    site.cluster.patch("Deployment", "spark-scheduler", status, "spark-system", subresource="status")


def found(site, rule):
    return [
        each for each in site.volchart("doctor", "-o", "json", code=None).json()["findings"] if each["rule"] == rule
    ]


def follow(site, finding):
    assert finding["commands"]
    for command in finding["commands"]:
        site.cluster.kubectl(
            *shlex.split(command)[1:], *(["--force", "--grace-period=0"] if " delete " in command else [])
        )


def test_a_name_is_taken_only_after_the_pod_that_would_compete_is_gone(site):
    site.apply(profile())
    old = site.cluster.get("Deployment", "volcano-scheduler", "volcano-system")["spec"]["template"]
    old["spec"].pop("priorityClassName", None)
    site.cluster.create(
        {"apiVersion": "v1", "kind": "Pod", **old, "metadata": old["metadata"] | {"name": "old"}}, "volcano-system"
    )
    dispatching = profile(ownership=BY_QUEUE)

    for _ in range(2):  # the second run finds the primary changed already
        assert "old would take its pods too" in site.apply(dispatching, "--timeout=1", code=1).err
        assert "--scheduler-name=volcano" not in site.container("spark-scheduler", "spark-system")["args"]
    site.cluster.delete("Pod", "old", "volcano-system", grace=0)
    site.apply(dispatching)
    assert "--scheduler-name=volcano" in site.container("spark-scheduler", "spark-system")["args"]

    assert "only private schedulers may share a name" in site.rollback(dispatching, "volcano-scheduler", code=1).err
    assert list(actions(site.plan(profile()))) == ["spark-scheduler", "volcano-scheduler"]


def test_two_schedulers_cannot_swap_names_in_one_change(site):
    site.apply(profile(scheduler("volcano", aliases=["a"]), scheduler("spark", "etl", aliases=["b"])))
    swapped = profile(scheduler("volcano", aliases=["b"]), scheduler("spark", "etl", aliases=["a"]))
    assert codes(site.plan(swapped, code=1)) == {"name-swap"}


def test_status_lists_the_names_and_the_pool_of_every_scheduler(site):
    site.apply(profile(ownership=BY_QUEUE))
    rows = [line.split() for line in site.run("status", profile(ownership=BY_QUEUE)).out.splitlines()]
    assert ["spark", "spark,volcano", "queue", "pool=spark", "no"] in rows
    assert ["volcano", "volcano", "queue", "pool=volcano", "no"] in rows


def test_plan_says_what_a_move_does_to_the_work(site):
    site.apply(profile(scheduler("volcano", "etl"), scheduler("spark"), ownership=BY_QUEUE))
    in_queue(site, "running", cpu=10, nodeName="general")
    in_queue(site, "waiting")
    moved = profile(ownership=BY_QUEUE)
    plan = site.plan(moved)
    [note] = messages(plan, "queue-move", "notes")
    assert "1 running pod will finish in place" in note
    assert "1 waiting pod and all later ones will start on the new pool" in note
    assert 'runs 10 cpu outside the pool of "spark"' in messages(plan, "outgrown-pool", "warnings")[0]

    site.apply(moved)
    site.cluster.patch("Queue", "etl", {"status": {"state": "Open"}}, subresource="status")
    site.cluster.patch(
        "Deployment",
        "spark-scheduler",
        {"status": {"replicas": 1, "readyReplicas": 1}},
        "spark-system",
        subresource="status",
    )
    answer = site.volchart("why", "pod/waiting", "-o", "json").json()
    assert (answer["schedulers"], answer["cause"]["rule"]) == (["spark"], "outgrown-pool")

    [off] = messages(site.plan(profile(), code=1), "live-work")
    assert 'would no longer serve the scheduler name "volcano"' in off


def test_work_that_names_the_old_owner_follows_only_with_an_alias(site):
    site.apply(profile())
    create(site, job("old", "spark", "etl"))
    stranding = profile(scheduler("volcano", "etl"), scheduler("spark"))
    [obstacle] = messages(site.plan(stranding, code=1), "live-work")
    assert (
        'first roll out `ownership.dispatch: queue` alone, and then add spark to the `aliases` of "volcano"' in obstacle
    )
    assert "never start" in messages(site.plan(stranding, "--force-queue=etl"), "live-work", "warnings")[0]
    site.apply(profile(ownership=BY_QUEUE))
    advised = profile(scheduler("volcano", "etl", aliases=["spark"]), scheduler("spark"), ownership=BY_QUEUE)
    assert "queue-move" in codes(site.plan(advised), "notes")


def test_a_pool_is_made_dedicated_by_following_the_advice(site):
    site.apply(profile())
    report_ready(site)
    create(site, pod(template(cpu=6, nodeName="spark"), "web", ownerReferences=RAY))
    in_queue(site, "waiting", scheduler_name="spark", cpu=4)
    cause = site.volchart("why", "pod/waiting", "-o", "json").json()["cause"]
    assert cause["rule"] == "foreign-pods"
    assert '1 pod of default-scheduler takes 6 of the 8 cpu in the pool of "spark": default/web' in cause["message"]
    assert "nodePool.dedicated: true" in cause["hint"]

    dedicated = profile(scheduler("volcano"), scheduler("spark", "etl", nodePool=DEDICATED))
    plan = site.plan(dedicated, code=1)
    assert (codes(plan), {"untainted-nodes", "foreign-pods"} <= codes(plan, "warnings")) == ({"stranded-pods"}, True)
    site.apply(dedicated, "--force-queue=etl")
    assert site.volchart("why", "pod/waiting", "-o", "json").json()["cause"]["rule"] == "stranded-pods"
    for rule in ("stranded-pods", "untainted-nodes", "foreign-pods"):
        follow(site, found(site, rule)[0])
        assert found(site, rule) == []

    assert "stray-taint" in codes(site.plan(profile()), "warnings")


def test_a_move_that_would_strand_a_pod_with_the_old_pools_selector_is_an_obstacle(site):
    site.apply(profile(ownership=BY_QUEUE))
    in_queue(site, "pinned", nodeSelector={"pool": "spark"})
    plan = site.plan(profile(scheduler("volcano", "etl"), scheduler("spark"), ownership=BY_QUEUE), code=1)
    [obstacle] = plan["obstacles"]
    assert (obstacle["code"], obstacle["commands"]) == ("stranded-pods", ["kubectl delete pod pinned -n default"])


def test_ordinary_pods_are_at_home_on_the_last_pool_that_is_not_dedicated(site):
    create(site, pod(template(cpu=30, nodeName="general"), "web"))
    assert "foreign-pods" in codes(site.plan(profile()), "warnings")
    dedicated = profile(scheduler("volcano"), scheduler("spark", "etl", nodePool=DEDICATED))
    assert "foreign-pods" not in codes(site.plan(dedicated), "warnings")


def test_a_pod_that_is_stranded_already_hides_none_that_a_change_strands(site):
    site.apply(profile())
    in_queue(site, "lost", scheduler_name="spark", nodeSelector={"pool": "none"})
    in_queue(site, "waiting", scheduler_name="spark")
    plan = site.plan(profile(scheduler("volcano"), scheduler("spark", "etl", nodePool=DEDICATED)), code=1)
    [obstacle], [warning] = messages(plan, "stranded-pods"), messages(plan, "stranded-pods", "warnings")
    assert ("default/waiting" in obstacle, "default/lost" in warning) == (True, True)
    assert "--force-queue" not in str(plan["warnings"])


def test_why_does_not_call_pods_stranded_whose_own_template_asks_for_other_nodes(site):
    site.apply(profile())
    report_ready(site)
    pods = template("spark", annotations={GROUP: "web"}, nodeSelector={"pool": "volcano"})
    create(site, pod_group("etl", "web") | {"status": {"phase": "Inqueue"}})
    create(site, pod(pods, "web-1", ownerReferences=owned_by(create(site, deployment(pods, "web")))))
    assert site.volchart("why", "deploy/web", "-o", "json").json()["cause"]["rule"] == "no-matching-node"


def test_a_member_is_told_of_the_scheduler_that_the_queue_chose(site):
    with_team = profile(ownership=BY_QUEUE, teams=[TEAM | {"groups": ["engineers"]}])
    site.apply(with_team)
    report_ready(site, 0)
    create(site, pod(template("volcano", "search")), "search")
    member = site.volchart.using(kubeconfig=site.cluster.member_kubeconfig("engineers"))
    answer = member("why", "pod/work", "-n", "search", "-o", "json").json()
    assert (answer["schedulers"], answer["cause"]["rule"]) == (["spark"], "component-down")
    site.cluster.delete("Pod", "work", "search", grace=0)
    site.apply(profile(ownership=BY_QUEUE))


def test_a_new_team_changes_one_release_and_its_earlier_work_is_listed(site):
    site.apply(profile(ownership=BY_QUEUE))
    web = create(site, deployment(template(), "web"), "search")
    create(site, pod(template(), "web-1", ownerReferences=owned_by(web | {"kind": "ReplicaSet"})), "search")
    create(site, pod(template(), "worker", ownerReferences=RAY), "search")
    create(site, deployment(template("volcano", "etl"), "write"), "search")
    with_team = profile(ownership=BY_QUEUE, teams=[TEAM | {"capture": "all"}])
    plan = site.plan(with_team, code=1)
    assert actions(plan) == {"spark-scheduler": "upgrade"}
    earlier = [each for each in plan["warnings"] if each["code"] == "earlier-work"]
    assert [(each["message"].partition(" is ")[0], "lint --fix" in each["hint"]) for each in earlier] == [
        ("Deployment search/web", True),
        ("Deployment search/write", False),
    ]
    [obstacle] = messages(plan, "earlier-work")
    assert "a pod that RayCluster ray makes in its place would be refused" in obstacle

    site.apply(with_team, "--force-queue=search")
    assert "earlier-work" not in codes(site.plan(with_team), "warnings")
    [team] = site.run("status", with_team, "-o", "json").json()["teams"]
    assert (team["name"], team["namespaces"], team["placed"]) == ("search", ["search"], True)
    assert ["search", "spark", "all", "yes", "search", "search"] in map(
        str.split, site.run("status", with_team).out.splitlines()
    )
    [finding] = [each for each in found(site, "unplaced-work") if each["object"] == "Deployment search/web"]
    follow(site, finding)
    assert site.cluster.get("Deployment", "web", "search")["spec"]["template"]["spec"]["schedulerName"] == "volcano"

    rival = {
        "type": "scheduler-only",
        "name": "other",
        "schedulers": [scheduler("flink", ownership={"view": "private"})],
    }
    rival = {key: with_team[key] for key in ("apiVersion", "volcano")} | rival
    clash = site.plan(
        rival | {"teams": [TEAM | {"name": "ads", "scheduler": "flink", "queues": [{"name": "ads"}]}]}, code=1
    )
    assert 'belongs to the team "search" of the profile "prod"' in messages(clash, "team-clash")[0]

    for keys, words in (
        ({"namespace": "search"}, "holds Deployment"),
        ({"route": {"namespaces": ["search"]}}, "routed"),
    ):
        intruder = scheduler("flink", "stream", ownership={"view": "private"}, **keys)
        assert words in messages(site.plan(rival | {"schedulers": [intruder]}, code=1), "team-clash")[0]

    site.uninstall(with_team)
    assert site.cluster.get("Namespace", "search")
    assert site.cluster.get("Queue", "search")
    assert site.cluster.list("ConfigMap", labels="volchart.io/team") == []


def test_no_scheduler_sees_a_child_without_its_parent_while_a_tree_moves_or_is_dropped(site, relay):
    tree = ({"name": "top"}, {"name": "middle", "parent": "top"}, {"name": "bottom", "parent": "middle"})
    orphans, checked = [], []

    def look(request):
        if request.writes and "/queues/" in request.path:
            queues = queues_by_name(site.cluster.list("Queue"))
            children = (each for each in queues.values() if each.parent in queues and each.scheduler != "in.transit")
            orphans.extend(each.name for each in children if each.view != queues[each.parent].view)
            checked.append(request.path)

    site.apply(profile(scheduler("volcano", *tree), scheduler("spark", "etl"), ownership=BY_QUEUE))
    relay.after = look
    for primarys, sparks in (((), tree), (tree, ()), ((), tree), ((), ())):
        moved = profile(scheduler("volcano", *primarys), scheduler("spark", "etl", *sparks), ownership=BY_QUEUE)
        site.through(relay.kubeconfig).apply(moved)
        assert site.queue_labels("bottom").get("volchart.io/secondary") == ("true" if sparks else None)
    assert (orphans, len(checked) >= 20) == ([], True)

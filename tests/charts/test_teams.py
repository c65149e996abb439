"""Teams on a real API server, installed by plain Helm: placed, confined and equipped."""

import json

import pytest

from tests.bed import ApiError, Helm
from tests.bed.cluster import MUTATING_POLICIES
from tests.charts.switches import EVERY_KIND
from tests.charts.tenancy import denial, fail_closed, grouped, install, named_by, owned_by, work
from tests.profiles import rendered, scheduler, stack_of, templated
from tests.volcano.workloads import GROUP, QUEUE, pod_group, queue

SCHEDULERS = [
    scheduler("volcano", "general", ownership={"dispatch": "queue"}),
    scheduler("spark", "adhoc", "etl", ownership={"dispatch": "queue"}),
    scheduler("flink", "stream"),
]
TEAMS = [
    {
        "name": "search",
        "scheduler": "spark",
        "namespaces": ["search", "search-dev"],
        "queues": [{"name": "search"}, {"name": "indexing"}],
        "sharedQueues": ["adhoc", "stream"],
        "capture": "all",
        "groups": ["searchers"],
    },
    {"name": "ads", "scheduler": "flink", "namespaces": ["ads"], "queues": [{"name": "ads"}], "groups": ["admen"]},
]
PLAIN = ("Pod", "Deployment", "ReplicaSet", "StatefulSet", "Job", "CronJob")
VOLCANOS = ("vcjob", "vccronjob", "JobTemplate")


def start(start_cluster, helm, folder, flags):
    """With work from before the teams. The group `searchers` has more rights than its team gives it."""
    cluster = start_cluster(flags=flags)
    install(helm, cluster, folder, schedulers=SCHEDULERS, only=["volcano-crds"])
    cluster.add_namespace("search")
    for made in (work("Deployment", name="old"), work("Deployment", "volcano", name="old-gang")):
        cluster.create(made, "search")
    for made in (work("Pod", name="old"), work("vcjob", "volcano", name="old"), pod_group("old", "default")):
        made["metadata"]["finalizers"] = ["example.com/hold"]
        cluster.create(made, "search")
    cluster.kubectl("create", "rolebinding", "all", "-n=search", "--clusterrole=cluster-admin", "--group=owners")
    install(helm, cluster, folder, schedulers=SCHEDULERS, teams=TEAMS)
    fail_closed(cluster)
    return cluster


@pytest.fixture(scope="module", params=[3, 4], ids=["helm3", "helm4"])
def cluster(request, start_cluster, tmp_path_factory):
    cluster = start(start_cluster, Helm(request.param), tmp_path_factory.mktemp("teams"), MUTATING_POLICIES)
    owner = cluster.as_member("owners")
    for made in (work("Deployment", name="new"), work("Job", name="new"), work("Pod", name="new")):
        owner.create(made, "search")
    owner.create(grouped(work("Pod", name="member"), "new"), "search")
    owner.create(pod_group("new", "search"), "search")
    cluster.patch("PodGroup", "new", {"status": {"running": 1}}, "search")
    yield cluster
    cluster.stop()


@pytest.fixture
def owner(cluster):
    """Somebody who may do anything in the namespace `search`, and nothing outside it."""
    return cluster.as_member("owners")


def placed(cluster, made, namespace):
    return named_by(cluster.create(made, namespace, dry_run=True))


@pytest.mark.parametrize("kind", PLAIN + VOLCANOS)
def test_work_that_names_nothing_gets_the_teams_queue(cluster, kind):
    assert placed(cluster, work(kind), "search-dev") == ("volcano", "search")
    assert placed(cluster, work(kind, "volcano"), "ads") == ("flink", "ads")
    assert placed(cluster, work(kind), "ads") == (("flink", "ads") if kind in VOLCANOS else ("default-scheduler", None))


@pytest.mark.parametrize(
    ("made", "names"),
    [
        (work("Pod", "spark"), ("spark", "search")),
        (work("Deployment", "", "adhoc"), ("volcano", "adhoc")),
        (work("vcjob", "", "indexing"), ("volcano", "indexing")),
        (work("Job", "flink", "stream"), ("flink", "stream")),
        (work("DaemonSet"), ("default-scheduler", None)),
        (work("DaemonSet", "volcano"), ("volcano", "search")),
        (grouped(work("Pod", "volcano")), ("volcano", None)),
        (pod_group("x", "default"), (None, "search")),
        (owned_by(work("Pod"), "Workflow", "argoproj.io/v1alpha1"), ("volcano", "search")),
        (owned_by(work("Pod"), "Pod", "v1"), ("volcano", "search")),
        (owned_by(work("Pod"), "DaemonSet"), ("default-scheduler", None)),
    ],
)
def test_placing_adds_only_what_is_missing(cluster, made, names):
    assert placed(cluster, made, "search") == names


def test_placing_keeps_other_annotations(cluster):
    made = work("Pod")
    made["metadata"]["annotations"] = {"a": "b"}
    assert cluster.create(made, "search", dry_run=True)["metadata"]["annotations"] == {"a": "b", QUEUE: "search"}


@pytest.mark.parametrize("kind", ["Job", "CronJob"])
def test_a_template_without_metadata_is_placed(cluster, kind):
    made = work(kind)
    del made["spec"].get("jobTemplate", made)["spec"]["template"]["metadata"]
    assert placed(cluster, made, "search") == ("volcano", "search")


def test_a_manifest_without_the_lines_can_replace_placed_work(owner):
    path = "/apis/apps/v1/namespaces/search/deployments/new"
    replaced = owner.request("PUT", path, work("Deployment", name="new"), dryRun="All").json()
    assert named_by(replaced) == ("volcano", "search")


def creating(made):
    return lambda user: user.create(made, "search", dry_run=True)


def patching(kind, name, change, **options):
    return lambda user: user.patch(kind, name, change, "search", dry_run=True, **options)


def template(**part):
    return {"spec": {"template": part}}


def binding(path):
    body = {"metadata": {"name": "new"}, "target": {"name": "node"}}
    return lambda user: user.request("POST", f"/api/v1/namespaces/search/{path}", body, dryRun="All")


RESIZED = {"op": "replace", "path": "/spec/containers/0/resources/requests/cpu", "value": "9"}
WAYS_ROUND = {
    "a pod in default": creating(work("Pod", "volcano", "default")),
    "a Deployment in default": creating(work("Deployment", "volcano", "default")),
    "a CronJob in an open queue": creating(work("CronJob", "volcano", "etl")),
    "a Volcano job in the primary's queue": creating(work("vcjob", "volcano", "general")),
    "a Volcano CronJob in a hand-made queue": creating(work("vccronjob", "volcano", "mine")),
    "a JobTemplate in an open queue": creating(work("JobTemplate", "spark", "etl")),
    "a StatefulSet in another team's queue": creating(work("StatefulSet", "flink", "ads")),
    "a DaemonSet in an open queue": creating(work("DaemonSet", "volcano", "etl")),
    "a PodGroup in an open queue": creating(pod_group("x", "etl")),
    "its own queue under another Volcano scheduler": creating(work("Pod", "flink", "search")),
    "a pod of another scheduler": creating(work("Pod", "binpack")),
    "a pod of another scheduler in a PodGroup": creating(grouped(work("Pod", "binpack"))),
    "a Job of another scheduler": creating(work("Job", "binpack")),
    "a task of the default scheduler": creating(work("vcjob", schedulerName="default-scheduler")),
    "a pod with nodeName": creating(work("Pod", nodeName="node")),
    "a Deployment with nodeName": creating(work("Deployment", nodeName="node")),
    "a task with nodeName": creating(work("vcjob", nodeName="node")),
    "a pod that claims a DaemonSet": creating(owned_by(work("Pod"), "DaemonSet")),
    "a pod that claims an old ReplicaSet": creating(owned_by(work("Pod", "volcano"), "ReplicaSet")),
    "a ReplicaSet that claims an old Deployment": creating(owned_by(work("ReplicaSet"), "Deployment")),
    "a PodGroup that claims a pod": creating(owned_by(pod_group("x", "default"), "Pod", "v1")),
    "updating to an open queue": patching("Deployment", "new", template(metadata={"annotations": {QUEUE: "etl"}})),
    "updating to another scheduler": patching("Deployment", "new", template(spec={"schedulerName": "binpack"})),
    "updating to a nodeName": patching("Deployment", "new", template(spec={"nodeName": "node"})),
    "updating a pod's queue": patching("Pod", "new", {"metadata": {"annotations": {QUEUE: "default"}}}),
    "updating a tied pod's queue": patching("Pod", "member", {"metadata": {"annotations": {QUEUE: "etl"}}}),
    "a tied pod that names an open queue": creating(grouped(work("Pod", "volcano", "etl"))),
    "taking a pod out of its PodGroup": patching("Pod", "member", {"metadata": {"annotations": {GROUP: None}}}),
    "moving a PodGroup": patching("PodGroup", "new", {"spec": {"queue": "etl"}}),
    "deleting a running PodGroup": lambda user: user.delete("PodGroup", "new", "search"),
    "growing work from before the team": patching("Deployment", "old", {"spec": {"replicas": 9}}),
    "growing an old Volcano job": patching(
        "vcjob", "old", [{"op": "replace", "path": "/spec/tasks/0/replicas", "value": 9}]
    ),
    "resizing a pod": patching("Pod", "new", [RESIZED], subresource="resize"),
    "the binding subresource": binding("pods/new/binding"),
    "the old Binding resource": binding("bindings"),
}


@pytest.mark.parametrize("way", WAYS_ROUND)
def test_a_way_round_the_quota_is_refused(owner, way):
    assert denial(WAYS_ROUND[way], owner)


def test_a_denial_names_the_teams_queues_and_the_way_out(cluster, owner):
    assert denial(WAYS_ROUND["a Deployment in default"], owner).endswith(
        "the team search may use its queues (search, indexing, adhoc, stream) and not default; on the pod template, "
        f"set the annotation {QUEUE}: search and schedulerName: volcano"
    )
    assert "submit from search or search-dev" in denial(cluster.create, work("Pod", "volcano", "search"))


def test_a_team_that_captures_only_volcano_may_use_other_schedulers(cluster):
    for made in (work("Pod", "binpack"), work("Deployment", nodeName="node")):
        assert cluster.refusal(made, "ads") is None
    assert "the team ads may use its queues (ads) and not stream" in cluster.refusal(
        work("Pod", "flink", "stream"), "ads"
    )


def test_controllers_and_schedulers_go_on_with_their_work(cluster):
    for way in ("the binding subresource", "resizing a pod"):
        assert denial(WAYS_ROUND[way], cluster) is None
    for name in ("old", "new"):
        assert denial(patching("Pod", name, {"metadata": {"annotations": {GROUP: "made"}}}), cluster) is None


@pytest.mark.parametrize("named", ["default-scheduler", "volcano"])
def test_work_from_before_the_team_keeps_its_queue_and_scheduler_in_its_later_pods(cluster, owner, named):
    changed = patching("Deployment", "old-gang" if named == "volcano" else "old", template(spec={"hostname": "new"}))
    assert named_by(changed(owner)) == (named, None)
    for kind, maker in (("Pod", "ReplicaSet"), ("Pod", "StatefulSet"), ("ReplicaSet", "Deployment")):
        assert placed(cluster, owned_by(work(kind, named), maker), "search") == (named, None)
    assert placed(cluster, owned_by(work("Job", named), "CronJob", "batch/v1"), "search") == (named, None)
    assert placed(cluster, owned_by(pod_group("x", "default"), "ReplicaSet"), "search") == (None, "default")


def test_work_from_before_the_team_can_scale_down_finish_and_be_deleted(cluster, owner):
    assert patching("Deployment", "old", {"spec": {"replicas": 1}})(owner)["spec"]["replicas"] == 1
    for kind in ("Pod", "vcjob", "PodGroup"):
        owner.delete(kind, "old", "search")
        released = owner.patch(kind, "old", {"metadata": {"finalizers": None}}, "search", dry_run=True)
        assert "finalizers" not in released["metadata"]


def test_a_member_can_run_work_and_read_its_queues_and_no_more(cluster):
    member = cluster.as_member("searchers")
    for kind in ("Pod", "Deployment", "StatefulSet", "Job", "CronJob", *VOLCANOS):
        assert placed(member, work(kind), "search-dev") == ("volcano", "search")
    assert [member.get("Queue", name)["metadata"]["name"] for name in ("search", "adhoc")] == ["search", "adhoc"]
    assert member.list("PodGroup", "search")
    assert member.list("Node") == []
    assert member.get("Deployment", "spark-scheduler", "spark-system")
    for name in ("spark-scheduler-configmap", "spark-scheduler-team-search"):
        assert member.get("ConfigMap", name, "spark-system")
    close = {"apiVersion": "bus.volcano.sh/v1alpha1", "kind": "Command", "metadata": {"name": "x"}}
    for action in (
        lambda: member.patch("Queue", "search", {"spec": {"weight": 9}}),
        lambda: member.delete("Queue", "search"),
        lambda: member.create(queue("mine")),
        lambda: member.create(close | {"action": "CloseQueue"}, "search"),
        lambda: member.get("Queue", "ads"),
        lambda: member.list("Pod"),
        lambda: member.list("Deployment"),
        lambda: member.get("ConfigMap", "flink-scheduler-team-ads", "flink-system"),
        lambda: member.create(work("Pod"), "ads"),
        lambda: member.create(work("DaemonSet"), "search"),
    ):
        with pytest.raises(ApiError, match='User "member" cannot'):
            action()


def team_spec(cluster, team):
    (record,) = cluster.list("ConfigMap", labels=f"volchart.io/team={team}")
    return json.loads(record["metadata"]["annotations"]["volchart.io/team-spec"])


def test_the_cluster_gives_a_team_back(cluster):
    declared = {key: value for key, value in TEAMS[0].items() if key != "name"}
    assert team_spec(cluster, "search") == declared | {"queues": ["search", "indexing"], "placed": True}
    assert team_spec(cluster, "ads")["sharedQueues"] == []
    own = cluster.list("Queue", labels="volchart.io/team=search")
    assert [each["metadata"]["name"] for each in own] == ["indexing", "search"]


def test_without_mutating_policies_work_is_refused_with_the_lines_to_add(helm, start_cluster, tmp_path):
    cluster = start(start_cluster, helm, tmp_path, ())
    assert team_spec(cluster, "search")["placed"] is False
    for kind in PLAIN:
        assert f"{QUEUE}: search and schedulerName: volcano" in denial(cluster.create, work(kind), "search")
        assert placed(cluster, work(kind, "volcano", "search"), "search") == ("volcano", "search")
    assert "set queue: ads and schedulerName: flink" in denial(cluster.create, work("vcjob"), "ads")

    helm.on(cluster).uninstall_output(tmp_path / "test")
    assert "deletionTimestamp" not in cluster.get("Namespace", "search")["metadata"]
    assert cluster.get("Queue", "search")
    assert cluster.list("RoleBinding", labels="volchart.io/team") == []
    cluster.stop()


def changed_releases(folder, before, after):
    def files(keys, name):
        charts = rendered(stack_of(folder / name, **keys), folder / name) / "charts"
        return {chart.name: (chart / "values.yaml").read_text() for chart in charts.iterdir()}

    old, new = files(before, "before"), files(after, "after")
    return sorted(name for name in new if new[name] != old.get(name))


def test_adding_a_team_is_one_new_file_and_changes_one_release(tmp_path):
    spark = SCHEDULERS[1] | {"nodePool": {"label": "pool", "values": ["spark"], "dedicated": True, "autoscaled": True}}
    keys = {"schedulers": [SCHEDULERS[0], spark, SCHEDULERS[2]], "teamsFrom": ["teams/*.yaml"]}
    for folder, teams in (("before", TEAMS[1:]), ("after", TEAMS)):
        (tmp_path / folder / "teams").mkdir(parents=True)
        for team in teams:
            (tmp_path / folder / f"teams/{team['name']}.yaml").write_text(json.dumps(team))
    assert changed_releases(tmp_path, keys, keys) == ["spark-scheduler"]


def test_adding_a_scheduler_changes_no_other_schedulers_release(tmp_path):
    pool = {"label": "pool", "values": ["ray"], "dedicated": True}
    added = scheduler("ray", "rl", aliases=["spark"], nodePool=pool, ownership={"dispatch": "queue"})
    before, after = ({"schedulers": SCHEDULERS + more, "teams": TEAMS} for more in ([], [added]))
    assert changed_releases(tmp_path, before, after) == ["ray-scheduler", "volcano-control-plane"]


def test_a_team_restarts_no_pod(tmp_path):
    def pods(**keys):
        objects = templated(Helm(), stack_of(tmp_path, schedulers=SCHEDULERS, **keys), tmp_path, *EVERY_KIND)
        return [each["spec"] for release in objects.values() for each in release if each["kind"] == "Deployment"]

    assert pods() == pods(teams=TEAMS)

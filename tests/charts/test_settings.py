"""What each setting of a profile does to the objects."""

import json

import pytest
import yaml

from tests.bed import Helm
from tests.charts.switches import EVERY_POD_SETTING, SWITCHES
from tests.profiles import kube_scheduler, named, of_kind, pool, scheduler, stack_of, templated
from volchart.releases.stack import load_stack

CONTROL_PLANE_NODE = "node-role.kubernetes.io/control-plane"


@pytest.fixture
def objects_of(tmp_path):
    return lambda **keys: templated(Helm(), stack_of(tmp_path, **keys), tmp_path)


def pods(objects):
    return {each["metadata"]["name"]: each["spec"]["template"]["spec"] for each in of_kind(objects, "Deployment")}


def args(objects, name):
    return pods(objects)[name]["containers"][0]["args"]


def flag_values(objects, name, flag):
    return [each.partition("=")[2] for each in args(objects, name) if each.startswith(f"--{flag}=")]


def config(objects, release):
    (text,) = named(objects, "ConfigMap", f"{release}-configmap")["data"].values()
    return yaml.safe_load(text)


def plugins(objects, release):
    return {plugin["name"]: plugin for tier in config(objects, release)["tiers"] for plugin in tier["plugins"]}


def test_defaults_reach_every_pod_and_container(objects_of):
    objects = objects_of(**SWITCHES["every-pod-setting"])
    objects |= objects_of(type="scheduler-only", defaults=EVERY_POD_SETTING, schedulers=[scheduler("added", "q")])
    assert len(pods(objects)) == 7
    for deployment in of_kind(objects, "Deployment"):
        about, pod = deployment["spec"]["template"]["metadata"], deployment["spec"]["template"]["spec"]
        main = pod["containers"][0]
        assert deployment["spec"]["replicas"] == 3
        assert {"team": "batch", "cost-center": "42"}.items() < about["labels"].items()
        assert about["annotations"]["example.com/note"] == "hello"
        assert pod["nodeSelector"] == {CONTROL_PLANE_NODE: "", "zone": "a"}
        assert {CONTROL_PLANE_NODE, "dedicated"} < {each["key"] for each in pod["tolerations"]}
        assert pod["imagePullSecrets"] == [{"name": "login"}]
        assert pod["securityContext"]["fsGroup"] == 1000000
        assert "priorityClassName" not in pod
        for key in ("affinity", "topologySpreadConstraints"):
            assert pod[key] == EVERY_POD_SETTING[key]
        assert main["resources"] == EVERY_POD_SETTING["resources"]
        assert "-v=4" in main["args"]
        assert (main["env"][-1:], main["volumeMounts"][-1:], pod["volumes"][-1:]) == tuple(
            EVERY_POD_SETTING[key] for key in ("env", "extraVolumeMounts", "extraVolumes")
        )
        for container in pod["containers"] + pod.get("initContainers", []):
            assert container["image"].startswith("mirror.example.com:5000/team/")
            assert container["imagePullPolicy"] == "Always"
            assert container["securityContext"]["runAsUser"] == 1000620000
            assert container["resources"]["requests"]
    assert {each["metadata"]["labels"]["cost-center"] for items in objects.values() for each in items} == {"42"}


def test_a_component_overrides_defaults_and_labels_add_up(objects_of):
    own = {"replicas": 1, "placement": "any", "podLabels": {"b": "own"}, "image": "example.com/mine"}
    defaults = {"replicas": 2, "placement": "control-plane", "podLabels": {"a": "all", "b": "all"}}
    objects = objects_of(defaults=defaults, controller=own)
    controller = named(objects, "Deployment", "volcano-controllers")["spec"]
    assert controller["replicas"] == 1
    assert {"a": "all", "b": "own"}.items() < controller["template"]["metadata"]["labels"].items()
    assert pods(objects)["volcano-controllers"]["containers"][0]["image"] == "example.com/mine:v1.15.1"
    assert [name for name, pod in pods(objects).items() if "nodeSelector" not in pod] == ["volcano-controllers"]


def test_only_several_replicas_bring_spreading_and_a_disruption_budget(objects_of):
    objects = objects_of(schedulers=[scheduler("volcano"), kube_scheduler("binpack", replicas=2)])
    (budget,) = of_kind(objects, "PodDisruptionBudget")
    assert budget["spec"] == {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "binpack-scheduler"}}}
    assert [name for name, pod in pods(objects).items() if "topologySpreadConstraints" in pod] == ["binpack-scheduler"]


def test_a_podgroup_controller_is_placed_like_its_scheduler_but_not_sized_like_it(objects_of):
    big = {"requests": {"memory": "8Gi"}}
    objects = objects_of(
        type="scheduler-only", schedulers=[scheduler("a", "q", placement="control-plane", resources=big)]
    )
    assert [pod["nodeSelector"] for pod in pods(objects).values()] == [{CONTROL_PLANE_NODE: ""}] * 2
    assert [name for name, pod in pods(objects).items() if pod["containers"][0]["resources"] == big] == ["a-scheduler"]
    assert flag_values(objects, "a-scheduler-podgroups", "controllers") == ["pg-controller"]
    assert flag_values(objects, "a-scheduler-podgroups", "scheduler-name") == ["a"]


def test_openshift_gets_no_fixed_ids(tmp_path):
    text = json.dumps(pods(templated(Helm(), load_stack("openshift"), tmp_path)))
    assert "runAsNonRoot" in text
    assert [word for word in ("runAsUser", "runAsGroup", "fsGroup", "seLinuxOptions") if word in text] == []


def test_another_namespace_leaves_no_trace_of_volcano_system(objects_of):
    objects = objects_of(
        volcano={"version": "1.15.1", "namespace": "batch"}, admission={"webhooks": ["/pods/validate"]}
    )
    assert "volcano-system" not in json.dumps(objects)
    (webhook,) = named(objects, "ValidatingWebhookConfiguration", "volcano-admission-service-pods-validate")["webhooks"]
    assert webhook["namespaceSelector"]["matchExpressions"][0]["values"] == ["batch", "kube-system"]


def test_a_system_priority_class_comes_with_a_quota_in_each_namespace(objects_of):
    objects = objects_of(
        schedulers=[scheduler("volcano"), scheduler("a", "a"), scheduler("b", "b", priorityClassName="low")]
    )
    assert {quota["metadata"]["namespace"] for quota in of_kind(objects, "ResourceQuota")} == {
        "volcano-system",
        "a-system",
    }


def test_a_service_monitor_selects_only_its_own_service(objects_of):
    objects = objects_of(**SWITCHES["every-pod-setting"])
    monitors = of_kind(objects, "ServiceMonitor")
    assert len(monitors) == 4
    for monitor in monitors:
        wanted = monitor["spec"]["selector"]["matchLabels"].items()
        found = [each for each in of_kind(objects, "Service") if wanted <= each["metadata"]["labels"].items()]
        assert [each["metadata"]["name"] for each in found] == [monitor["metadata"]["name"] + "-service"]
        assert monitor["metadata"]["labels"]["release"] == "prometheus"


def test_the_control_plane_serves_every_volcano_scheduler_with_the_primary_first(objects_of):
    schedulers = [scheduler("b", "b"), scheduler("main", primary=True), scheduler("a", "a"), kube_scheduler("k")]
    objects = objects_of(schedulers=schedulers, controller={"schedulerNames": ["legacy"]})
    for name in ("volcano-controllers", "volcano-admission"):
        assert flag_values(objects, name, "scheduler-name") == ["main", "a", "b", "legacy"]


def test_a_volcano_scheduler_gets_its_pool_lease_and_provisioners(objects_of):
    nodes = {"label": "example.com/pool", "values": ["b", "a"]}
    schedulers = [scheduler("volcano", ignoredProvisioners=[]), scheduler("spark", "q", nodePool=nodes)]
    objects = objects_of(defaults={"ignoredProvisioners": ["b.io/x", "a.io/y"]}, schedulers=schedulers)
    assert {
        "--node-selector=example.com/pool:a",
        "--node-selector=example.com/pool:b",
        "--ignored-provisioners=a.io/y,b.io/x",
        "--leader-elect=true",
        "--leader-elect-resource-name=spark-scheduler",
        "--leader-elect-resource-namespace=spark-system",
    } < set(args(objects, "spark-scheduler"))
    assert flag_values(objects, "volcano-scheduler", "ignored-provisioners") == []


@pytest.mark.parametrize(("version", "expected"), [("1.13.3", []), ("1.14.0", ["true"])])
def test_a_bad_config_is_fatal_on_versions_that_allow_that(objects_of, version, expected):
    objects = objects_of(version=version, type="scheduler-only", schedulers=[scheduler("a", "q")])
    assert flag_values(objects, "a-scheduler", "disable-default-scheduler-config") == expected


def test_default_plugins_do_not_leak_and_a_tree_turns_the_hierarchy_on(objects_of):
    tree = [{"name": "child", "parent": "parent"}, "parent"]
    objects = objects_of(schedulers=[scheduler("volcano"), scheduler("tree", *tree)])
    assert plugins(objects, "volcano-scheduler").keys() & {"capacity", "proportion", "overcommit"} == {"capacity"}
    assert plugins(objects, "volcano-scheduler")["capacity"] == {"name": "capacity"}
    assert plugins(objects, "tree-scheduler")["capacity"]["enableHierarchy"] is True
    queues = [each["metadata"] for each in of_kind(objects, "Queue")]
    assert [(each["name"], each["annotations"]["argocd.argoproj.io/sync-wave"]) for each in queues] == [
        ("parent", "0"),
        ("child", "1"),
    ]


def test_crds_and_queues_are_kept_and_queues_name_their_owner(objects_of):
    objects = objects_of(schedulers=[scheduler("volcano", "default"), scheduler("spark", "etl")])
    kept = [
        each
        for items in objects.values()
        for each in items
        if "helm.sh/resource-policy" in json.dumps(each["metadata"])
    ]
    assert kept == objects["volcano-crds"] + of_kind(objects, "Queue")
    for item in kept:
        assert item["metadata"]["annotations"]["helm.sh/resource-policy"] == "keep"
        assert item["metadata"]["annotations"]["argocd.argoproj.io/sync-options"] == "Prune=false,Delete=false"
    labels = [each["metadata"]["labels"] for each in of_kind(objects, "Queue")]
    assert [(each["volchart.io/scheduler"], each.get("volchart.io/secondary")) for each in labels] == [
        ("volcano", None),
        ("spark", "true"),
    ]


def test_an_upgrade_leaves_queues_as_they_are(objects_of):
    keys = {"type": "scheduler-only", "schedulers": [scheduler("spark", "etl")]}
    old, new = objects_of(version="1.14.4", **keys), objects_of(initialChartVersion="2.0.0", **keys)
    assert named(old, "Queue", "etl") == named(new, "Queue", "etl")


def test_a_kube_scheduler_has_its_own_lease_its_pool_and_kubernetes_own_roles(objects_of):
    objects = objects_of(type="scheduler-only", volcano=None, schedulers=[kube_scheduler("pack", nodePool=pool("a"))])
    settings = config(objects, "pack-scheduler")
    assert settings["leaderElection"] == {
        "leaderElect": True,
        "resourceName": "pack-scheduler",
        "resourceNamespace": "pack-system",
    }
    assert '{"key": "pool", "operator": "In", "values": ["a"]}' in json.dumps(settings["profiles"][0]["pluginConfig"])
    bindings = of_kind(objects, "ClusterRoleBinding") + of_kind(objects, "RoleBinding")
    assert {"system:kube-scheduler", "system:volume-scheduler", "extension-apiserver-authentication-reader"} < {
        each["roleRef"]["name"] for each in bindings
    }


def test_a_vgpu_scheduler_may_read_its_device_config_in_any_namespace(tmp_path):
    objects = templated(Helm(), load_stack("gpu"), tmp_path)
    rules = named(objects, "ClusterRole", "notebooks-scheduler")["rules"]
    assert any("configmaps" in rule["resources"] and "get" in rule["verbs"] for rule in rules)
    assert flag_values(objects, "notebooks-scheduler", "node-selector") == ["pool:vgpu"]
    assert flag_values(objects, "training-scheduler", "node-selector") == ["pool:gpu"]


@pytest.mark.parametrize(
    ("change", "restarted"),
    [
        ({"initialChartVersion": "2.0.0+build"}, []),
        ({"admission": {"certificate": {"revision": 1}}}, ["volcano-admission"]),
        ({"schedulers": [{"name": "volcano", "plugins": ["pdb"]}]}, ["volcano-scheduler"]),
        ({"schedulers": [{"name": "volcano", "queues": [{"name": "new"}]}]}, []),
    ],
)
def test_a_change_restarts_only_the_pods_that_need_it(objects_of, change, restarted):
    before, after = (of_kind(objects_of(**keys), "Deployment") for keys in ({}, change))
    pairs = zip(before, after, strict=True)
    assert [old["metadata"]["name"] for old, new in pairs if old["spec"] != new["spec"]] == restarted

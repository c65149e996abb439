"""Live objects to a profile. A dry run on a real API server gives the objects their defaults."""

from pathlib import Path

import pytest
import yaml
from semver import Version

from tests.adopt.installs import NAMESPACE, container_of, find, pod_of
from tests.bed.upstream import chart_objects
from volchart.adopt.install import Install
from volchart.adopt.translate import live_version, translate
from volchart.files.manifests import dump_yaml
from volchart.profile.load import parse_profile
from volchart.profile.scheduler_config import scheduler_config
from volchart.releases.stack import build_stack

VERSIONS = ("1.12.4", "1.13.3", "1.14.1", "1.14.4", "1.15.1")
DEFAULTED = ("Deployment", "DaemonSet", "Service", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")


class Live:
    """An install's objects, to edit before they are read."""

    def __init__(self, cluster, version="1.15.1", release="volcano"):
        self.cluster, self.release = cluster, release
        self.objects = [each for each in chart_objects(version, release) if each["kind"] != "CustomResourceDefinition"]
        names = (f"{release}-{suffix}" for suffix in ("scheduler", "controllers", "admission"))
        self.all = self.scheduler, self.controller, self.admission = [self.find("Deployment", each) for each in names]
        self.hooks = [hook for each in self.objects for hook in each.get("webhooks", [])]

    def find(self, kind, name):
        return find(self.objects, kind, name)

    def flag(self, deployment, *words):
        container_of(deployment)["args"] += words

    def config(self, text):
        self.find("ConfigMap", "volcano-scheduler-configmap")["data"]["volcano-scheduler.conf"] = text

    def drop(self, word):
        self.objects = [each for each in self.objects if word not in each["metadata"]["name"]]

    def install(self, **facts):
        served = [
            self.cluster.create(each, dry_run=True) if each["kind"] in DEFAULTED else each for each in self.objects
        ]
        return Install(NAMESPACE, self.release, tuple(served), **facts)

    def read(self, **facts):
        install = self.install(**facts)
        self.translation = translate(install, "prod", live_version(install), "builtin")
        self.stack = build_stack(parse_profile(dump_yaml(self.translation.profile), Path("prod.yaml")))
        self.losses = {loss.subject: loss.message for loss in self.translation.losses}
        self.values = {release.kind: release.values for release in self.stack.releases}
        return self.translation.profile


@pytest.fixture(scope="module")
def server(cluster):
    cluster.add_namespace(NAMESPACE)
    return cluster


@pytest.fixture
def live(server):
    return Live(server)


@pytest.mark.parametrize("release", ["volcano", "batch"])
@pytest.mark.parametrize("version", VERSIONS)
def test_an_official_install_is_carried_whole_under_its_own_names(server, version, release):
    live = Live(server, version, release)

    profile = live.read()

    assert (profile["volcano"]["version"], live.losses, live.stack.warnings) == (version, {}, ())
    assert "extraRules" not in dump_yaml(profile)
    config = live.find("ConfigMap", f"{release}-scheduler-configmap")["data"]["volcano-scheduler.conf"]
    assert scheduler_config(live.stack.profile.schedulers[0]) == yaml.safe_load(config)
    claims = [each.claims for each in live.stack.releases]
    assert {pod.deployment: pod.selector for each in claims for pod in each.pods} == {
        each["metadata"]["name"]: each["spec"]["selector"]["matchLabels"] for each in live.all
    }
    unclaimed = live.install().refs - {ref for each in claims for ref in each.objects}
    assert {ref.name for ref in unclaimed} <= {f"{release}-sharding-configmap"}


def test_more_scheduler_names_become_aliases(live):
    for deployment in (live.scheduler, live.controller):
        live.flag(deployment, "--scheduler-name=volcano", "--scheduler-name=legacy")
    profile = live.read()
    assert (profile["schedulers"][0]["aliases"], live.losses) == (["legacy"], {})
    assert "schedulerNames" not in profile["controller"]


def test_pod_settings_are_carried_and_shared_ones_become_defaults(live):
    shared = {"nodeSelector": {"role": "no"}, "tolerations": [{"key": "infra", "operator": "Exists"}]}
    for deployment in live.all:
        pod_of(deployment).update(shared, imagePullSecrets=[{"name": "pull"}])
        deployment["metadata"]["labels"] |= {"team": "1e3", "app.kubernetes.io/managed-by": "Helm"}
    live.scheduler["spec"]["replicas"] = 2
    about = {"vault/inject": "{{ y }}\n", "kubectl.kubernetes.io/restartedAt": "then"}
    live.scheduler["spec"]["template"]["metadata"]["annotations"] = about
    live.flag(live.scheduler, "--leader-elect", "--leader-elect-resource-namespace=x", "--plugins-dir", "/plugins")
    pod_of(live.scheduler)["volumes"].append({"name": "plugins", "hostPath": {"path": "/opt"}})
    container = container_of(live.scheduler)
    container["volumeMounts"].append({"name": "plugins", "mountPath": "/plugins"})
    container["env"].append({"name": "GOMEMLIMIT", "valueFrom": {"resourceFieldRef": {"resource": "limits.memory"}}})
    container["resources"] = {"limits": {"memory": "4Gi"}}

    profile = live.read()

    assert live.losses == {}
    assert profile["defaults"].items() >= (shared | {"commonLabels": {"team": "1e3"}}).items()
    values = live.values["volcano-scheduler"]
    assert (values.replicas, values.leader_election, values.log_level) == (2, True, 3)
    assert (values.resources, values.image_pull_secrets) == ({"limits": {"memory": "4Gi"}}, [{"name": "pull"}])
    assert values.pod_annotations == {"vault/inject": "{{ y }}\n"}
    assert [each["name"] for each in (*values.env, *values.extra_volumes)] == ["GOMEMLIMIT", "plugins"]
    assert {"--plugins-dir=/plugins", "--kube-api-qps=2000"} < set(values.extra_args)
    assert live.values["control-plane"].controller.resources == {}


def test_a_schedulers_name_pool_and_provisioners_become_keys(live):
    for deployment in live.all:
        live.flag(deployment, "--scheduler-name=batch")
    live.flag(live.controller, "--scheduler-name=legacy")
    live.flag(live.scheduler, "--node-selector=pool:a,pool:b", "--node-selector=x=y", "--ignored-provisioners=a/b,c")

    (scheduler,) = live.read()["schedulers"]

    assert (scheduler["name"], scheduler["fullnameOverride"]) == ("batch", "volcano-scheduler")
    assert scheduler["nodePool"] == {"label": "pool", "values": ["a", "b"]}
    assert scheduler["ignoredProvisioners"] == ["a/b", "c"]
    assert live.values["control-plane"].scheduler_names == ["batch", "legacy"]
    assert any("x=y" in note for note in live.translation.notes)


@pytest.mark.parametrize(
    "image",
    [
        "volcanosh/{}:v1.15.1",
        "mirror.example.com:5000/hub/volcanosh/{}:v1.15.1",
        "example.com/ours/{}:v1.15.1",
        "example.com/ours/patched-{}:v1.15.1-fix2",
        "example.com/volcanosh/{}:v1.15.1@sha256:" + "a" * 64,
    ],
)
def test_every_image_stays_the_same(live, image):
    for deployment in live.all:
        container = container_of(deployment)
        container["image"] = image.format(container["image"].rpartition("/")[2].partition(":")[0])

    live.read()

    claimed = {each.removeprefix("docker.io/") for release in live.stack.releases for each in release.claims.images}
    assert claimed == {container_of(deployment)["image"] for deployment in live.all}


def test_the_version_comes_from_the_images_before_the_chart(live):
    assert live_version(live.install(app_version="1.14.1")) == Version(1, 15, 1)
    for deployment in live.all:
        container_of(deployment)["image"] = container_of(deployment)["image"].replace("v1.15.1", "latest")
    assert live_version(live.install(app_version="v1.14.1")) == Version(1, 14, 1)
    assert live_version(live.install()) is None


CONFIG = """\
actions: enqueue,allocate, reclaim  # no backfill
tiers:
- plugins:
  - {name: gang, enablePreemptable: no}
  - name: ours
- plugins:
  - name: predicates
  - name: binpack
    arguments: {binpack.weight: 10, binpack.resources: "nvidia.com/gpu"}
configurations:
- {name: allocate, arguments: {predicateErrorCacheEnable: false}}
"""


@pytest.mark.parametrize("text", [CONFIG, "\ufeff---\n" + CONFIG.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_a_schedulers_config_is_read_as_volcano_reads_it(live, text):
    live.config(text)
    container_of(live.scheduler)["image"] = "example.com/vc-scheduler:v1.15.1"

    live.read()

    expected = yaml.safe_load(CONFIG) | {"actions": "enqueue, allocate, reclaim"}
    assert scheduler_config(live.stack.profile.schedulers[0]) == expected


def test_admissions_settings_are_carried(live):
    live.drop("cronjobs-validate")
    narrowing = {"key": "team", "operator": "Exists"}
    for hook in live.hooks:
        hook["failurePolicy"] = "Ignore"
        hook.get("namespaceSelector", {}).get("matchExpressions", []).append(narrowing)
    live.flag(live.admission, "--port=9443")
    pod_of(live.admission).update(hostNetwork=True, dnsPolicy="ClusterFirstWithHostNet")
    pod_of(live.admission)["volumes"][0]["secret"]["secretName"] = "tls"

    admission = live.read(certificate_renewed=True)["admission"]

    assert live.losses == {}
    assert "/cronjobs/validate" not in admission["webhooks"]
    assert (admission["port"], admission["hostNetwork"], admission["failurePolicy"]) == (9443, True, "Ignore")
    assert admission["namespaceSelector"] == {"matchExpressions": [narrowing]}
    assert admission["certificate"] == {"mode": "existing-secret", "secretName": "tls"}


def test_parts_that_are_off_stay_off(live):
    live.drop("admission")
    live.drop("scheduler")

    profile = live.read()

    assert (profile["admission"], profile["schedulers"], live.losses) == ({"enabled": False}, [], {})


def test_added_rights_are_carried(live):
    rules = live.find("ClusterRole", "volcano-scheduler")["rules"]
    rules.append({"apiGroups": ["", "metrics.k8s.io"], "resources": ["nodes"], "verbs": ["list"]})

    assert live.read()["schedulers"][0]["extraRules"] == [rules[-1] | {"apiGroups": ["metrics.k8s.io"]}]


def test_a_changed_security_context_is_carried(live):
    container_of(live.scheduler)["securityContext"] = {"runAsUser": 0}
    del container_of(live.controller)["securityContext"]["runAsUser"]

    live.read(openshift=True)

    context = live.values["volcano-scheduler"].container_security_context
    assert (context["runAsUser"], context["runAsNonRoot"]) == (0, False)
    assert "runAsUser" not in live.values["control-plane"].controller.security_context


def extra(kind, name, api_version="v1"):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": NAMESPACE}}


LOSSES = {
    "scheduler.containers.log": lambda live: pod_of(live.scheduler)["containers"].insert(
        0, {"name": "log", "image": "a"}
    ),
    "scheduler.hostAliases": lambda live: pod_of(live.scheduler).update(hostAliases=[{"ip": "127.0.0.1"}]),
    "scheduler.strategy": lambda live: live.scheduler["spec"].update(strategy={"type": "Recreate"}),
    "scheduler.command": lambda live: container_of(live.scheduler).update(command=["/wrapper"]),
    "scheduler.default-queue": lambda live: live.flag(live.scheduler, "--default-queue=etl"),
    "scheduler.node-selector": lambda live: live.flag(live.scheduler, "--node-selector=a:b,c:d"),
    "scheduler.scheduler-name": lambda live: live.flag(
        live.scheduler, "--scheduler-name=a", "--scheduler-name=default-scheduler"
    ),
    "scheduler.config": lambda live: live.config("tiers: ["),
    "scheduler.service": lambda live: live.find("Service", "volcano-scheduler-service")["spec"].update(type="NodePort"),
    "controller.serviceAccountName": lambda live: pod_of(live.controller).update(serviceAccountName="other"),
    "controller.envFrom": lambda live: container_of(live.controller).update(envFrom=[{"secretRef": {"name": "a"}}]),
    "controller.podLabels": lambda live: live.controller["spec"]["template"]["metadata"]["labels"].update(
        {"app.kubernetes.io/name": "ours"}
    ),
    "admission.certificate": lambda live: live.flag(live.admission, "--ca-cert-file=/elsewhere/ca.crt"),
    "webhooks.timeoutSeconds": lambda live: live.hooks[0].update(timeoutSeconds=30),
    "webhooks.objectSelector": lambda live: live.hooks[0].update(objectSelector={"matchLabels": {"a": "b"}}),
    "webhooks.failurePolicy": lambda live: live.hooks[0].update(failurePolicy="Ignore"),
    "monitoring": lambda live: live.objects.append(extra("ConfigMap", "grafana-datasources")),
    "other-objects": lambda live: live.objects.append(extra("Secret", "ours")),
}


@pytest.mark.parametrize("name", LOSSES)
def test_what_no_profile_can_hold_is_named(live, name):
    LOSSES[name](live)

    live.read()

    assert list(live.losses) == [name]

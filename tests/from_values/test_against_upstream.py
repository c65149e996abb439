"""Our objects beside those that upstream's real chart renders from the same values."""

import re
import shlex

import pytest
import yaml

from tests.bed import Helm
from tests.bed.tools import upstream_chart
from tests.from_values.helpers import SAMPLES, converted, listed_under
from tests.profiles import of_kind, templated
from volchart.catalog.upstream_chart import CONTAINER_SECURITY, POD_SECURITY

CASES = [
    *(("1.15.1", "volcano", [name]) for name in ("defaults", "mirror", "tuned", "agents", "openshift")),
    ("1.15.1", "batch", ["mirror", "agents", "second-layer"]),
    ("1.15.1", "volcano", ["openshift", "mirror"]),
    ("1.15.1", "batch", ["tuned"]),
    *((version, "volcano", ["mirror", "tuned"]) for version in ("1.12.4", "1.13.3", "1.14.1")),
]
_SCHEDULER = {"kube-api-qps": "2000", "kube-api-burst": "2000", "node-worker-threads": "20"}
# What each program does without the flag.
PROGRAM_DEFAULTS = {
    "volcano-scheduler": {
        "schedule-period": "1s",
        "scheduler-name": "volcano",
        "enable-metrics": "false",
        **_SCHEDULER,
    },
    "agent-scheduler": _SCHEDULER,
    "volcano-controller": {
        **{"kube-api-qps": "50", "kube-api-burst": "100", "worker-threads": "3", "worker-threads-for-podgroup": "5"},
        **{"scheduler-name": "volcano", "enable-metrics": "false"},
    },
    "volcano-admission": {"scheduler-name": "volcano"},
    "volcano-agent": {},
}
PLACEMENT = ("nodeSelector", "tolerations", "affinity", "priorityClassName", "imagePullSecrets", "hostNetwork")


def flags(container, app):
    words = container.get("args") or shlex.split(container["command"][-1].replace("\\\n", " "))
    found = dict(word.lstrip("-").partition("=")[::2] for word in words if word.startswith("-"))
    if "enabled-admission" in found:
        found["enabled-admission"] = set(found["enabled-admission"].split(","))
    if "scheduler-sharding-mode" in found:
        found.setdefault("scheduler-sharding-name", app.removesuffix("-scheduler") if "volcano" in app else app)
    listed = {word.removeprefix("--") for word in listed_under("What differs") if word.startswith("--")}
    if app == "agent-scheduler":  # it has the flag, and serves no metrics
        listed |= {"enable-metrics", "ignored-provisioners"}
    return {name: value for name, value in (PROGRAM_DEFAULTS[app] | found).items() if name not in listed}


def workloads(objects):
    found = {}
    for each in (*of_kind(objects, "Deployment"), *of_kind(objects, "DaemonSet")):
        pod, selector = each["spec"]["template"]["spec"], each["spec"]["selector"]["matchLabels"]
        main = pod["containers"][0]
        env = [variable for variable in main.get("env") or [] if re.match("GOMEM|CNI_|HELM_", variable["name"])]
        found[each["kind"], each["metadata"]["namespace"], each["metadata"]["name"]] = {
            "selector": selector,
            "replicas": each["spec"].get("replicas"),
            "image": (main["image"], main["imagePullPolicy"]),
            "flags": flags(main, *selector.values()),
            "env": sorted(env, key=lambda variable: variable["name"]),
            "resources": re.sub("['\"]", "", yaml.safe_dump(main.get("resources") or {})),
            **{key: pod.get(key) for key in PLACEMENT},
        }
    return found


def configs(objects):
    files = (
        (each["metadata"]["name"], name, yaml.safe_load(text))
        for each in of_kind(objects, "ConfigMap")
        for name, text in each["data"].items()
        if name.endswith((".conf", ".yaml"))
    )
    return {(holder, name): config for holder, name, config in files if config and config != {"resourceGroups": []}}


def webhooks(objects):
    hooks = (hook for each in objects for hook in each.get("webhooks", []))
    return {hook["clientConfig"]["service"]["path"]: hook["clientConfig"]["service"] for hook in hooks}


def pods(objects):
    return {
        each["metadata"]["name"]: each["spec"]["template"] for each in objects if "template" in each.get("spec", {})
    }


@pytest.mark.parametrize(
    ("version", "release", "names"), CASES, ids=lambda each: "+".join(each) * isinstance(each, list) or each
)
def test_images_flags_config_and_placement_are_upstreams(tmp_path, version, release, names):
    files, namespace = [SAMPLES / f"{name}.yaml" for name in names], f"{release}-system"
    theirs = Helm().template(
        release, upstream_chart(version), namespace, "--no-hooks", *(f"-f{each}" for each in files)
    )
    made = converted(tmp_path, *files, version=version, release=release, namespace=namespace)
    ours = [each for objects in templated(Helm(), made.stack, tmp_path).values() for each in objects]

    assert [each for each in made.warnings if "is off" not in each.message] == []
    assert workloads(ours) == workloads(theirs)
    assert configs(ours) == configs(theirs)
    served = webhooks(theirs)
    if version == "1.13.3":  # its chart registers this webhook even though the values leave it out
        del served["/cronjobs/validate"]
    assert webhooks(ours) == served
    for name, their_pod in pods(theirs).items():
        our_pod = pods(ours)[name]
        assert their_pod["metadata"]["labels"].items() <= our_pod["metadata"]["labels"].items()
        contexts = [
            [each.get("securityContext", {}) for each in (pod["spec"], pod["spec"]["containers"][0])]
            for pod in (their_pod, our_pod)
        ]
        for their_own, our_own in zip(*contexts, strict=True):
            assert their_own in (POD_SECURITY, CONTAINER_SECURITY) or their_own.items() <= our_own.items()
        assert len({(pod | container).get("runAsUser") for pod, container in contexts}) == 1


@pytest.mark.parametrize("sample", ["tuned", "agents"])
def test_adopt_takes_the_profile(fresh_cluster, volchart, sample):
    values, helm = SAMPLES / f"{sample}.yaml", Helm().on(fresh_cluster)
    helm.install("batch", upstream_chart("1.15.1"), "batch", "--no-hooks", f"-f{values}")
    fresh_cluster.wait_for_crds()

    def live():
        return [each for kind in ("Deployment", "DaemonSet") for each in fresh_cluster.list(kind, "batch")]

    before, place = live(), ("--release", "batch", "--namespace", "batch")

    volchart.using(helm, fresh_cluster)("adopt", "new.yaml", *place, "--dry-run")  # it needs no --without
    volchart("init", "--from-values", values, *place)
    volchart.using(helm, fresh_cluster)("adopt", "volchart.yaml", *place, "--yes", "--no-wait")

    after = live()
    assert [each["metadata"]["uid"] for each in after] == [each["metadata"]["uid"] for each in before]
    assert {each["metadata"]["labels"]["volchart.io/profile"] for each in after} == {"volcano"}

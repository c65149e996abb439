"""What Helm alone makes of the charts."""

import re

import pytest
import yaml

from tests.bed import Helm
from tests.charts.switches import EVERY_KIND, SWITCHES
from tests.profiles import of_kind, rendered, scheduler, stack_of, templated
from volchart.charts.output import output_files
from volchart.model.objects import ObjectRef
from volchart.profile.bundled import bundled_names
from volchart.releases.stack import load_stack


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_profile_passes_strict_lint(helm, name, tmp_path):
    charts = list((rendered(load_stack(name), tmp_path) / "charts").iterdir())
    assert f"{len(charts)} chart(s) linted, 0 chart(s) failed" in helm("lint", "--strict", *charts).out


@pytest.mark.parametrize("switches", SWITCHES)
def test_a_release_claims_exactly_what_helm_renders(helm, switches, tmp_path):
    stack = stack_of(tmp_path, **SWITCHES[switches])
    objects = templated(helm, stack, tmp_path, *EVERY_KIND)
    for release in stack.releases:
        own, claims = objects[release.name], release.claims
        assert sorted(map(ObjectRef.of, own)) == sorted(claims.objects)
        workloads = of_kind(own, "Deployment") + of_kind(own, "DaemonSet")
        deployments = {each["metadata"]["name"]: each["spec"] for each in workloads}
        pods = [spec["template"]["spec"] for spec in deployments.values()]
        images = {each["image"] for pod in pods for each in pod["containers"] + pod.get("initContainers", [])}
        assert images == set(claims.images)
        assert {pod.deployment: pod.selector for pod in claims.pods} == {
            name: spec["selector"]["matchLabels"] for name, spec in deployments.items()
        }
        for pod in claims.pods:
            assert pod.labels.items() <= deployments[pod.deployment]["template"]["metadata"]["labels"].items()
        leases = {
            (role["metadata"]["namespace"], name)
            for role in of_kind(own, "Role")
            for rule in role["rules"]
            if rule["resources"] == ["leases"]
            for name in rule.get("resourceNames", [])
        }
        assert leases == set(claims.leases)
        assert [queue["metadata"]["name"] for queue in of_kind(own, "Queue")] == list(claims.queues)
        assert {each["metadata"]["labels"]["volchart.io/profile"] for each in own} == {"test"}


def test_helm_renders_the_same_bytes_twice(helm, tmp_path):
    chart = rendered(load_stack("spark-flink"), tmp_path) / "charts/volcano-control-plane"
    first = helm("template", "volcano-control-plane", chart).out
    assert first == helm("template", "volcano-control-plane", chart).out
    assert not re.search(r"^\s*caBundle:|^kind: Job|helm.sh/hook", first, re.MULTILINE)


def test_no_template_reads_the_cluster_the_clock_or_chance(tmp_path):
    files = output_files(stack_of(tmp_path, **SWITCHES["every-pod-setting"]))
    actions = [
        action
        for name, content in files.items()
        if "/templates/" in name
        for action in re.findall(r"{{(?!-? ?/\*)(.*?)}}", content.decode(), re.DOTALL)
    ]
    assert len(actions) > 500
    assert [
        each for each in actions if re.search(r"\b(lookup|gen[A-Z]\w+|rand\w+|uuidv4|now|tpl)\b|Revision", each)
    ] == []


def test_charts_of_one_kind_have_the_same_templates(tmp_path):
    def templates(name, release):
        files = output_files(load_stack(name))
        return {
            path.partition("/templates/")[2]: text for path, text in files.items() if f"/{release}/templates/" in path
        }

    assert templates("gpu", "training-scheduler") == templates("scheduler-only", "volcano-spark-scheduler") != {}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (["--set", "replica=2"], "replica"),
        (["--set", "ownership.view=secret"], "view"),
        (["--set", "schedulerName=a' || true"], "schedulerName"),
        (["--set", "replicas=2,leaderElection=false"], "replicas above 1 needs leaderElection"),
        (["--set", "ownership.dispatch=queue,ownership.view=shared"], "needs ownership.view: private"),
        (["--set-json", "nodePool.values=[]"], "nodePool.label needs nodePool.values"),
    ],
)
def test_a_wrong_override_fails_and_names_the_value(helm, tmp_path, override, message):
    chart = rendered(load_stack("scheduler-only"), tmp_path) / "charts/volcano-spark-scheduler"
    assert message in helm("template", "spark", chart, *override, code=1).err


def test_objects_follow_the_release_name_and_overrides(tmp_path):
    chart = rendered(load_stack("scheduler-only"), tmp_path) / "charts/volcano-spark-scheduler"
    objects = Helm().template("other", chart, "elsewhere", "--set", "replicas=2,global.team=a,resources=null")
    assert {each["metadata"]["name"].split("-")[0] for each in objects if each["kind"] != "Queue"} == {"other"}
    assert {each["metadata"].get("namespace") for each in objects} == {"elsewhere", None}
    assert [each["spec"]["selector"] for each in of_kind(objects, "PodDisruptionBudget")] == [
        {"matchLabels": {"app": "other"}}
    ]


def test_the_notes_show_a_pod_template_that_names_a_queue_which_takes_work(tmp_path):
    spark = scheduler("spark", "etl", {"name": "daily", "parent": "etl"})
    chart = rendered(stack_of(tmp_path, type="scheduler-only", schedulers=[spark]), tmp_path) / "charts/spark-scheduler"
    notes = Helm()("install", "spark", chart, "--dry-run=client").out.partition("NOTES:")[2]
    assert yaml.safe_load(notes.partition("pod template:")[2])["template"] == {
        "metadata": {"annotations": {"scheduling.volcano.sh/queue-name": "daily"}},
        "spec": {"schedulerName": "spark"},
    }

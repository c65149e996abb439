"""What stops an adoption, before any write. The tests share one install, and leave it as they found it."""

import contextlib
import json
import shlex

import pytest
import yaml

from tests import bed
from tests.adopt.installs import NAMESPACE, container_of, find, install, pod_of, versions
from tests.bed.upstream import write_chart
from tests.volcano.workloads import deployment
from volchart.cli import console

PLACE = ("--namespace", NAMESPACE, "--release", "batch")
WITHOUT = ("--without", "probe", "--without", "scheduler.hostAliases")


def customise(objects):
    pod_of(find(objects, "Deployment", "batch-scheduler"))["hostAliases"] = [{"ip": "127.0.0.1", "hostnames": ["a"]}]
    container_of(find(objects, "Deployment", "batch-controllers"))["env"].append({"name": "TOKEN", "value": "hunter2"})
    unknown = deployment("batch-probe", "default-scheduler", "default") | {"kind": "DaemonSet"}
    del unknown["spec"]["replicas"]
    container_of(unknown)["image"] = "volcanosh/vc-probe:v1.12.4"
    objects.append(unknown)


@pytest.fixture(scope="module")
def installed(cluster):
    install(cluster, "1.12.4", helm=bed.Helm(), release="batch", edit=customise)
    return cluster


@pytest.fixture
def adopt(installed, volchart):
    """Runs adopt, and holds it to changing nothing in the cluster."""

    def run(*args, profile="prod.yaml", code=1):
        before = versions(installed)
        result = volchart.using(bed.Helm(), installed)("adopt", profile, *args, code=code)
        assert versions(installed) == before
        return result

    return run


@contextlib.contextmanager
def marked(cluster, kind, name, field, marks, namespace=NAMESPACE):
    before = cluster.get(kind, name, namespace)["metadata"].get(field, {})
    cluster.patch(kind, name, {"metadata": {field: marks}}, namespace)
    try:
        yield
    finally:
        cluster.patch(kind, name, {"metadata": {field: {key: before.get(key) for key in marks}}}, namespace)


def test_what_cannot_be_carried_over_is_all_named_and_nothing_is_written(adopt, tmp_path):
    error = adopt(*PLACE, "--yes").err

    assert "DaemonSet volcano-system/batch-probe; change that first, or pass --without probe" in error
    assert "sets `hostAliases`" in error
    assert 'did you mean "probe"?' in adopt(*PLACE, "--without", "prboe").err
    assert list(tmp_path.iterdir()) == []


def test_a_dry_run_shows_the_profile_and_writes_nothing(adopt, tmp_path):
    report = adopt(*PLACE, *WITHOUT, "--dry-run", "-o", "json", code=0).json()

    assert yaml.safe_load(report["draft"])["schedulers"][0]["fullnameOverride"] == "batch-scheduler"
    assert "hunter2" not in str(report)
    assert "looks like a credential" in str(report["notes"])
    assert [each["action"] for each in report["releases"]] == ["install"] * 3
    assert [each["code"] for each in report["warnings"]].count("not-carried-over") == 2
    assert list(tmp_path.iterdir()) == []


def test_without_a_terminal_it_shows_the_changes_and_needs_yes(adopt, tmp_path):
    result = adopt(*PLACE, *WITHOUT)

    assert "pass --yes" in result.err
    assert "hostAliases" in result.out
    assert "hunter2" not in result.text
    assert "- queues.scheduling.volcano.sh: delete" in result.out
    assert "meta.helm.sh" not in result.out
    assert list(tmp_path.iterdir()) == []


def test_an_edit_made_while_the_question_stands_is_not_overwritten(installed, volchart, monkeypatch):
    def scale(replicas):
        installed.patch("Deployment", "batch-controllers", {"spec": {"replicas": replicas}}, NAMESPACE)

    monkeypatch.setattr(console, "confirm", lambda *_: scale(0))
    error = volchart.using(bed.Helm(), installed)("adopt", "prod.yaml", *PLACE, *WITHOUT, code=1).err
    scale(1)

    assert "changed in the meantime" in error
    assert list(volchart.cwd.iterdir()) == []


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("--namespace", NAMESPACE), "pass --release batch"),
        (("--namespace", NAMESPACE, "--release", "volcano"), "pass --release batch"),
        (("--namespace", "nowhere"), "did you mean --namespace volcano-system --release batch?"),
        (("--namespace", "No such/place"), "is not a namespace name"),
        (("--namespace", NAMESPACE, "--release", "a,b"), "is not a release name"),
        (("--namespace", NAMESPACE, "--undo"), "there is no backup"),
    ],
)
def test_a_wrong_place_is_answered_with_the_right_one(adopt, args, message):
    assert message in adopt(*args, "--yes").err


def test_a_release_that_helm_is_changing_is_left_alone(adopt, installed):
    with marked(installed, "Secret", "sh.helm.release.v1.batch.v1", "labels", {"status": "pending-upgrade"}):
        assert "is pending-upgrade" in adopt(*PLACE, "--yes").err


def test_a_crd_of_another_release_is_named_with_its_owner(adopt, installed, tmp_path):
    name = "jobflows.flow.volcano.sh"
    chart = write_chart(
        tmp_path / "flow", "1.0.0", [find(bed.official_objects("1.12.4"), "CustomResourceDefinition", name)]
    )
    owner = {"meta.helm.sh/release-name": "flow", "meta.helm.sh/release-namespace": "default"}
    with marked(installed, "crd", name, "annotations", owner):
        bed.Helm(3).on(installed).install("flow", chart, "default")
        error = adopt(*PLACE, *WITHOUT, "--yes").err
        installed.delete("Secret", "sh.helm.release.v1.flow.v1")

    assert f"{name} belongs to the Helm release default/flow" in error


def test_a_profile_that_would_start_second_deployments_is_refused(adopt, tmp_path):
    profile = {"apiVersion": "volchart/v1", "name": "prod", "type": "full-stack", "volcano": {"version": "1.12.4"}}
    (tmp_path / "prod.yaml").write_text(json.dumps(profile))

    error = adopt(*PLACE, *WITHOUT, "--yes").err

    assert "`fullnameOverride: batch-scheduler` and `selectorLabels: {app: volcano-scheduler}`" in error
    assert json.loads((tmp_path / "prod.yaml").read_text()) == profile
    assert "never replaces a profile" in adopt(*PLACE, "--profile-only").err
    assert "is a bundled profile" in adopt(*PLACE, profile="full-stack").err


def test_settings_that_volcano_ignores_are_named_and_can_be_mended(adopt, installed, volchart):
    def rename(old, new):
        config = installed.get("ConfigMap", "batch-scheduler-configmap", NAMESPACE)["data"]["volcano-scheduler.conf"]
        change = {"data": {"volcano-scheduler.conf": config.replace(old, new)}}
        installed.patch("ConfigMap", "batch-scheduler-configmap", change, NAMESPACE)

    rename("binpack", "binpak")
    refused, written = adopt(*PLACE, "--yes").err, adopt(*PLACE, "--profile-only").err
    rename("binpak", "binpack")

    assert 'did you mean "binpack"?' in refused
    assert "write it with --profile-only" in refused
    lines = (volchart.cwd / "prod.yaml").read_text().splitlines()
    assert "    value: hunter2" in lines
    assert f"prod.yaml:{lines.index('    - name: binpak') + 1}:" in written


OWNERS = {
    "argoproj.io_applications": (
        ("annotations", {"argocd.argoproj.io/tracking-id": "volcano:apps/Deployment:volcano-system/batch-scheduler"}),
        {"project": "default", "destination": {}},
    ),
    "helm.toolkit.fluxcd.io_helmreleases": (
        ("labels", {"helm.toolkit.fluxcd.io/name": "volcano", "helm.toolkit.fluxcd.io/namespace": "default"}),
        {"interval": "1m", "chartRef": {"kind": "OCIRepository", "name": "volcano"}},
    ),
    "kustomize.toolkit.fluxcd.io_kustomizations": (
        ("labels", {"kustomize.toolkit.fluxcd.io/name": "volcano", "kustomize.toolkit.fluxcd.io/namespace": "default"}),
        {"interval": "1m", "prune": True, "sourceRef": {"kind": "GitRepository", "name": "a"}},
    ),
}


@pytest.mark.parametrize("owner", OWNERS)
def test_a_gitops_install_gets_its_profile_and_steps_that_work(adopt, installed, volchart, owner):
    (field, marks), spec = OWNERS[owner]
    (crd,) = bed.documents(bed.shared("crds", f"{owner}.yaml").read_text())
    installed.apply(crd)
    stored = next(each["name"] for each in crd["spec"]["versions"] if each["storage"])
    finalizers = ["resources-finalizer.argocd.argoproj.io"] if field == "annotations" else []
    about = {"apiVersion": f"{crd['spec']['group']}/{stored}", "kind": crd["spec"]["names"]["kind"]}
    installed.create(about | {"metadata": {"name": "volcano", "finalizers": finalizers}, "spec": spec})

    with marked(installed, "Deployment", "batch-scheduler", field, marks):
        steps = adopt(*PLACE, *WITHOUT, "--yes", "--detached").out
        assert (volchart.cwd / "prod.yaml").exists()
        for line in steps.splitlines():
            if line.startswith("  kubectl"):
                installed.kubectl(*shlex.split(line)[1:], "--timeout=60s" if " delete " in line else "--v=0")
        assert installed.list(crd["metadata"]["name"]) == []
        assert "not found in this cluster" in adopt(*PLACE, *WITHOUT, "--dry-run").out
        if field == "annotations":
            adopt(*PLACE, *WITHOUT, "--dry-run", "--detached", code=0)

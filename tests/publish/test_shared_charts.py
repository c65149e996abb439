import pytest

from tests import bed
from tests.gitops.repos import of_kind
from tests.publish.profiles import BINPACK, SPARK, edit, lock_of, scheduler_only
from tests.publish.registries import path_with


@pytest.fixture
def publish(volchart, registry, path):
    def run(profile, *flags, **options):
        command = ("publish", profile, registry.url(path), "--plain-http", "--shared-charts", "--output=json")
        return volchart(*command, *flags, env={"PATH": path_with(bed.Helm(4))}, **options)

    return run


def statuses(result):
    return [(each["chart"], each["status"]) for each in result.json()["charts"]]


def test_profiles_share_published_charts_and_helmfile_renders_them(volchart, publish, registry, path, tmp_path):
    older = BINPACK | {"name": "older", "version": "1.33.1"}
    eu, us = scheduler_only(tmp_path / "eu.yaml", SPARK, BINPACK, older), scheduler_only(tmp_path / "us.yaml")
    assert statuses(publish(us, "--dry-run")) == [("volcano-scheduler", "missing")]
    assert statuses(publish(eu)) == [(each, "pushed") for each in ("kube-scheduler",) * 2 + ("volcano-scheduler",)]
    edit(us, "spark", queues=[{"name": "etl", "weight": 7}])
    assert statuses(publish(us)) == [("volcano-scheduler", "unchanged")]
    assert {name.split("/")[0] for name in registry.charts(path)} == {"shared.charts"}
    assert not lock_of(eu).exists()

    flags = ("--registry", registry.url(path), "--plain-http", "--shared-charts")
    volchart("gitops", f"--cluster=us={us}", "--engine=helmfile", "--out=repo", *flags)
    env = {"PATH": path_with(bed.Helm(4))}
    rendered = bed.run(bed.tool("helmfile"), "template", cwd=tmp_path / "repo/clusters/us", env=env).out
    assert of_kind(bed.documents(rendered), "Queue")["etl"]["spec"]["weight"] == 7


def test_other_content_under_a_shared_charts_version_is_never_overwritten(publish, registry, path, tmp_path):
    profile, helm = scheduler_only(tmp_path / "team.yaml"), bed.Helm(4)
    (chart,) = publish(profile, "--dry-run").json()["charts"]
    (folder := tmp_path / "other").mkdir()
    (folder / "Chart.yaml").write_text(f"{{apiVersion: v2, name: {chart['chart']}, version: {chart['version']}}}")
    helm("package", folder, cwd=tmp_path)
    helm("push", next(tmp_path.glob("*.tgz")), registry.url(f"{path}/shared.charts"), "--plain-http")
    writes = registry.writes()
    assert "volchart did not push that content" in publish(profile, code=1).err
    assert registry.writes() == writes

"""Docker Hub allows two levels in a path. A proxy on loopback plays that limit before a real registry."""

import re

import pytest

from tests import bed
from tests.publish.profiles import scheduler_only
from tests.publish.registries import faulty, path_with


@pytest.fixture
def hub(registry):
    def too_deep(method, url):
        name = re.match(r"/v2/(.*)/(blobs|manifests|tags)/", url)
        return 401 if name and name[1].count("/") > 1 else None

    with faulty(registry, too_deep) as host:
        yield host


@pytest.fixture
def team(tmp_path):
    return scheduler_only(tmp_path / "team.yaml")


def test_charts_lie_directly_in_the_account_and_each_engine_looks_there(
    volchart, registry, hub, team, tmp_path, monkeypatch
):
    def publish(*flags, code=0):
        env = {"PATH": path_with(bed.Helm(4))}
        return volchart("publish", team, f"oci://{hub}/acme", "--plain-http", *flags, env=env, code=code)

    assert "more levels than they allow" in publish(code=1).err
    monkeypatch.setattr("volchart.publish.destination.DOCKER_HUB", (hub,))
    publish()
    assert registry.charts("acme") == {"spark-scheduler:0.1.0"}
    publish("--shared-charts")
    assert len(registry.charts("acme")) == 2

    places = {
        "flux": f"url: oci://{hub}/acme/spark-scheduler\n",
        "argocd": f'repoURL: "{hub}/acme"',
        "helmfile": "/spark-scheduler\n",
    }
    for engine, place in places.items():
        done = volchart("gitops", team, "--engine", engine, "--registry", f"oci://{hub}/acme", "--out", engine)
        written = "".join(file.read_text() for file in (tmp_path / engine).rglob("*.yaml"))
        assert place in written
        assert "team/spark-scheduler" not in written
        assert "no lock records" not in done.err


def test_what_docker_hub_cannot_hold_is_refused_with_no_request(volchart, team, tmp_path):
    def gitops(registry, *arguments, code):
        return volchart("gitops", *arguments, "--engine", "flux", "--registry", registry, "--out", "out", code=code).err

    assert "write oci://docker.io/acme" in gitops("oci://docker.io/acme/charts", team, code=1)
    (other := tmp_path / "other.yaml").write_text("apiVersion: volchart/v1\nname: other\nextends: team.yaml\n")
    fleet = ("--cluster", f"a={team}", "--cluster", f"b={other}")
    assert "pass --shared-charts" in gitops("oci://docker.io/acme", *fleet, code=1)
    gitops("oci://docker.io/acme", *fleet, "--shared-charts", code=0)

"""`queues import` and `adopt --with-queues`, on a real API server."""

import codecs

import pytest
import yaml

from tests.adopt.installs import NAMESPACE, install
from tests.cluster.site import Site, codes, scheduler, scheduler_only
from tests.volcano.workloads import GROUP, pod, pod_group, queue

PROFILE = """\
# The production cluster.
apiVersion: volchart/v1
name: prod
type: full-stack
volcano: {version: 1.15.1}
crds: {source: builtin}
admission: {enabled: false}
ownership: {enforce: warn}

schedulers:
  - name: volcano   # the primary
    nodePool: {label: pool, values: [volcano]}
    queues:
      - {name: ci}  # builds

  # Spark has its own nodes.
  - name: spark
    nodePool: {label: pool, values: [spark]}
    queues: [{name: etl}]
"""
HIERARCHY = "    plugins: [{name: capacity, enableHierarchy: true}]\n"


@pytest.fixture(scope="module")
def installed(start_cluster, tmp_path_factory):
    site = Site.of(start_cluster(), 4, tmp_path_factory.mktemp("installed"))
    (site.volchart.cwd / "prod.yaml").write_text(PROFILE)
    site.volchart("apply", "prod.yaml", "--yes", "--no-wait")
    return site.cluster


@pytest.fixture
def site(installed, tmp_path):
    (tmp_path / "prod.yaml").write_text(PROFILE)
    yield Site.of(installed, 4, tmp_path)
    for kind in ("Pod", "PodGroup"):
        installed.request("DELETE", installed.resource(kind).path("default"), gracePeriodSeconds=0)
    for name in {each["metadata"]["name"] for each in installed.list("Queue")} - {"ci", "etl"}:
        installed.delete("Queue", name)


@pytest.fixture
def file(site):
    return site.volchart.cwd / "prod.yaml"


def make(site, name, metadata=(), **spec):
    site.cluster.create(queue(name, **spec) | {"metadata": {"name": name, **dict(metadata)}})


def work(site, name, scheduler_name, queue_name):
    site.cluster.create(pod_group(name, queue_name))
    site.cluster.create(pod(name, annotations={GROUP: name}, schedulerName=scheduler_name))


def imported(site, *arguments, code=0, profile="prod.yaml"):
    return site.volchart("queues", "import", profile, *arguments, "-o", "json", code=code).json()


def homes(report):
    return {each["name"]: each["scheduler"] for each in report["imported"]}


def test_queues_join_their_schedulers_and_every_other_byte_stays(site, file):
    marks = {"labels": {"team": "bi", "app": "x"}, "annotations": {"kubectl.kubernetes.io/last-applied": "{}"}}
    make(site, "reports", marks, capability={"cpu": 8, "memory": "32Gi"}, reclaimable=False)
    make(site, "1e3", {"labels": {"volchart.io/scheduler": "spark", "volchart.io/secondary": "true"}})
    make(site, "default", reclaimable=True, guarantee={})
    assert "+      - {name: reports" in site.volchart("queues", "import", file, "--dry-run").out
    assert file.read_text() == PROFILE

    site.volchart("queues", "import", file)
    entry = "{name: reports, capability: {cpu: 8, memory: 32Gi}, reclaimable: false, labels: {team: bi}}"
    expected = PROFILE.replace("# builds\n", f"# builds\n      - {entry}\n")
    assert file.read_text() == expected.replace("{name: etl}", '{name: etl}, {name: "1e3"}')
    assert site.volchart("plan", file, "-o", "json").json()["obstacles"] == []
    assert not imported(site)["changed"]


def test_a_queue_that_changed_since_its_import_is_not_taken_unasked(site, file):
    make(site, "reports", capability={"cpu": 8})
    imported(site)
    site.cluster.patch("Queue", "reports", {"spec": {"capability": {"cpu": 16}}})
    assert codes(site.volchart("plan", file, "-o", "json", code=1).json()) == {"foreign-queue"}


def test_a_queue_goes_where_its_work_runs(site, file):
    for name in ("nightly", "idle", "mixed"):
        make(site, name)
    for name, scheduler_name, queue_name in (
        ("a", "spark", "nightly"),
        ("b", "spark", "mixed"),
        ("c", "volcano", "mixed"),
    ):
        work(site, name, scheduler_name, queue_name)
    (problem,) = imported(site, code=1)["problems"]
    assert (problem["queue"], '"spark" and "volcano"' in problem["message"]) == ("mixed", True)
    assert homes(imported(site, "nightly", "idle", "--dry-run")) == {"nightly": "spark", "idle": "volcano"}
    assert "--take-over mixed" in site.volchart("queues", "import", file, "mixed", "--scheduler", "spark").err


def test_all_that_cannot_be_carried_is_named_and_nothing_is_written(site, file):
    make(site, "fine")
    make(site, "x" * 64)
    make(site, "typo", capability={"gpu": 1})
    make(site, "stateful", state="Open")
    make(site, "bell", {"annotations": {"note": "\a"}})
    make(site, "orphan", parent="gone")
    problems = imported(site, code=1)["problems"]
    assert {each["queue"] for each in problems} == {"x" * 64, "typo", "stateful", "bell", "orphan"}
    refusal = site.volchart("queues", "import", file, "typo", "fin", "root", code=1).err
    assert 'Queue typo: capability.gpu: "gpu" is not the name of a resource' in refusal
    assert 'Queue fin: does not exist in the cluster; did you mean "fine"?' in refusal
    assert "Queue root: belongs to Volcano" in refusal
    assert file.read_text() == PROFILE


def test_a_tree_does_not_turn_on_a_hierarchy(site, file):
    for name, parent in (("org", "root"), ("a", "org"), ("b", "org")):
        make(site, name, parent=parent)
    assert "would turn on a hierarchy" in site.volchart("queues", "import", file, code=1).err
    file.write_text(PROFILE.replace("    queues:", HIERARCHY + "    queues:"))
    assert list(homes(imported(site, "b", "--dry-run"))) == ["org", "b"]
    assert homes(imported(site, "b", "--scheduler", "spark")) == dict.fromkeys(("org", "a", "b"), "spark")


def test_other_owners_queues_are_left_to_them(site):
    make(site, "flux", {"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}})
    make(site, "loose")
    team = site.write(scheduler_only(scheduler("flink", "streams")))
    assert {each["name"]: each["reason"] for each in imported(site, profile=team)["skipped"]} == {
        "ci": 'belongs to the profile "prod"',
        "etl": 'belongs to the profile "prod"',
        "flux": "belongs to Flux",
        "loose": 'is served by "volcano", which is not in this profile',
    }
    assert "belongs to Flux" in site.volchart("queues", "import", team, "flux", code=1).err
    assert homes(imported(site, "--scheduler", "flink", profile=team)) == {"loose": "flink"}


def test_an_inherited_or_implied_scheduler_gets_an_entry_in_this_file_alone(site, file):
    make(site, "reports")
    child = file.with_name("child.yaml")
    for text in ("extends: prod.yaml\n", "type: full-stack\nvolcano: {version: 1.15.1}\n"):
        child.write_text(f"apiVersion: volchart/v1\nname: child\n{text}")
        imported(site, profile=child)
        assert yaml.safe_load(child.read_text())["schedulers"] == [{"name": "volcano", "queues": [{"name": "reports"}]}]
    assert file.read_text() == PROFILE
    child.write_text("name: child\nextends: prod.yaml\nschedulers: [{name: volcano, queues: null}]\n")
    assert "would change other settings too" in site.volchart("queues", "import", child, code=1).err


def test_a_file_saved_on_windows_keeps_its_form(site, file):
    make(site, "reports")
    saved = PROFILE.replace("\n", "\r\n")
    file.write_bytes(codecs.BOM_UTF16_LE + saved.encode("utf-16-le"))
    imported(site)
    expected = saved.replace("# builds\r\n", "# builds\r\n      - {name: reports}\r\n")
    assert file.read_bytes() == codecs.BOM_UTF16_LE + expected.encode("utf-16-le")


def test_a_profile_that_cannot_take_queues_is_refused(site):
    assert "cannot be edited" in site.volchart("queues", "import", "full-stack", code=1).err
    assert "no Volcano scheduler" in site.volchart("queues", "import", "crds-only", code=1).err
    assert 'did you mean "spark"' in site.volchart("queues", "import", "prod.yaml", "--scheduler", "sprak", code=1).err


@pytest.mark.parametrize("has_profile", [False, True], ids=["new profile", "given profile"])
def test_adopt_with_queues(empty_cluster, tmp_path, has_profile):
    install(empty_cluster, "1.15.1")
    site, file = Site.of(empty_cluster, 4, tmp_path), tmp_path / "prod.yaml"
    adopt = ("adopt", file, "--namespace", NAMESPACE)
    if has_profile:
        site.volchart(*adopt, "--profile-only")
    make(site, "typo", capability={"gpu": 1})
    assert "Queue typo: capability.gpu" in site.volchart(*adopt, "--with-queues", "--yes", code=1).err
    site.cluster.delete("Queue", "typo")
    before = site.uids("Queue")
    assert "etl" in site.volchart(*adopt, "--with-queues", "--dry-run").text
    assert not file.exists() or "etl" not in file.read_text()

    site.volchart(*adopt, "--with-queues", "--yes", "--no-wait")
    assert yaml.safe_load(file.read_text())["schedulers"][0]["queues"] == [{"name": "etl", "weight": 3}]
    assert (site.uids("Queue"), site.queue_labels("etl")["volchart.io/profile"]) == (before, "prod")
    assert not site.volchart("plan", file, "-o", "json").json()["changed"]

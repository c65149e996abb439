"""Previews and `volcano.like`, with no cluster."""

import pytest
import yaml
from semver import Version

from tests import bed
from tests.profiles import named, of_kind, problems_of, scheduler, stack_of, templated, write_profile
from tests.versions import newer
from volchart.catalog.flags import flags
from volchart.catalog.versions import LATEST, supported, treated_like
from volchart.model.components import version_in

PREVIEW = bed.PREVIEW_VERSION


def problems(folder, volcano, **settings):
    schedulers = [scheduler("spark", "etl", **settings)]
    path = write_profile(folder, type="scheduler-only", volcano=volcano, schedulers=schedulers)
    return [(each.severity, each.rule, f"{each.message}; {each.hint}") for each in problems_of(path)]


def test_a_preview_is_never_the_suggested_version():
    assert Version.parse(LATEST) < PREVIEW


@pytest.mark.parametrize(
    ("tag", "version"),
    [
        ("v1.16.0-alpha.1", "1.16.0-alpha.1"),
        ("1.17.0-rc.2-arm64", "1.17.0-rc.2"),
        ("v1.15.1-patched.3", "1.15.1"),
        ("v1.15.1-rc.01", "1.15.1"),
        ("latest", "None"),
    ],
)
def test_the_version_in_a_tag(tag, version):
    assert str(version_in(tag)) == version


@pytest.mark.parametrize("text", ["1.17.0", "1.20.3-beta.0", "2.0.0"])
def test_a_lookalike_keeps_its_numbers_and_gets_the_facts_of_the_other(text):
    plain = Version.parse(text)
    version = treated_like(plain, "1.14")
    assert (str(version), supported(version), supported(plain)) == (text, True, False)
    assert Version(1, 16) < version == plain
    assert version > "1.16.0"
    assert flags("admission", version) == flags("admission", Version(1, 14, 4))


@pytest.mark.parametrize(
    ("volcano", "expected"),
    [
        ({"version": PREVIEW}, [("warning", "as a preview")]),
        ({"version": "1.16.2"}, [("warning", "as a preview")]),
        (newer.LIKE, [("warning", "flags, rights and webhooks of 1.16")]),
        ({"version": "1.17.0", "like": 1.15}, [("warning", "flags, rights and webhooks of 1.15")]),
        ({"version": "1.17.0"}, [("error", 'add `like: "1.16"`')]),
        ({"version": "1.18.0", "like": "1.17"}, [("error", 'from "1.12" to "1.16"')]),
        ({"version": "1.17.0", "like": "1.15.1"}, [("error", "not a minor version")]),
        ({"version": "1.17.0+mine", "like": "1.16"}, [("error", "not supported")]),
        ({"version": "1.11.0", "like": "1.12"}, [("error", "not supported")]),
        ({"version": "1.15.1", "like": "1.12"}, [("warning", "does nothing")]),
    ],
    ids=str,
)
def test_what_is_said_of_a_version(tmp_path, volcano, expected):
    found = problems(tmp_path, volcano)
    assert len(found) == len(expected), found
    for (severity, _, text), (wanted, words) in zip(found, expected, strict=True):
        assert (severity, words in text) == (wanted, True), found


@pytest.mark.parametrize(
    "settings",
    [{"extraArgs": [newer.NEW_FLAG]}, {"actions": ["enqueue", "allocate", "defragment"]}, {"plugins": ["carbon"]}],
    ids=str,
)
def test_an_unknown_name_is_an_error_only_where_the_catalog_is_sure(tmp_path, settings):
    assert "error" in {severity for severity, _, _ in problems(tmp_path, {"version": PREVIEW}, **settings)}
    for volcano in (newer.LIKE, {"version": "1.16.0"}):
        found = problems(tmp_path, volcano, **settings)
        assert {severity for severity, _, _ in found} == {"warning"}
        assert any("this volchart knows no" in text for _, _, text in found)


def test_each_version_has_its_own_switches_and_arguments(tmp_path):
    def ignored(version, switch, **settings):
        plugins = [
            {"name": "binpack", switch: True},
            {"name": "usage", "arguments": {"estimator": {"request_ratio": 0.5}}},
            {"name": "extender", "arguments": {"extender.jobEnqueuedVerb": "enqueued"}},
        ]
        found = problems(tmp_path, {"version": version}, plugins=plugins, **settings)
        return sorted(text.rpartition("; ")[2] for _, rule, text in found if rule != "untested-version")

    assert ignored(PREVIEW, "enabledClusterOrder") == []
    assert ignored(PREVIEW, "EnabledClusterOrder") == ['did you mean "enabledClusterOrder"?']
    assert ignored("1.15.1", "enabledClusterOrder") == [
        'did you mean "EnabledClusterOrder"?',
        *["it needs Volcano 1.16.0"] * 2,
    ]


def test_csi_storage_is_refused_only_before_1_16(tmp_path):
    arguments = ["--csi-storage=true", "--feature-gates=CSIStorage=true"]
    for version, rule in (("1.15.1", "removed-api"), (PREVIEW, "untested-version")):
        assert [each[1] for each in problems(tmp_path, {"version": version}, extraArgs=arguments)] == [rule]


@pytest.mark.parametrize("crds", [None, {"source": "builtin"}])
def test_a_newer_version_needs_its_exact_crds(volchart, tmp_path, crds):
    profile = write_profile(tmp_path, volcano=newer.LIKE, crds=crds)
    assert "/v1.17.0/installer/volcano-development.yaml" in volchart("render", profile, code=1).err
    assert "knows no checksum" in volchart("crds", "pull", profile, code=1).err


def test_the_crds_of_another_version_are_refused(volchart, tmp_path):
    for volcano, other in ((newer.LIKE, "1.15.1"), ({"version": PREVIEW}, "1.15.1"), ({"version": "1.15.1"}, PREVIEW)):
        profile = write_profile(tmp_path, volcano=volcano)
        refused = volchart("crds", "pull", profile, "--from", bed.official_manifest(other), code=1)
        assert f"holds the CRDs of Volcano {other[:4]}," in refused.err


def test_unknown_crds_are_kept_unless_skipped_or_another_releases(volchart, tmp_path):
    foreign, skipped = newer.crd("hyperjobs.training.volcano.sh", "HyperJob"), newer.crd("as.b.volcano.sh", "A")
    foreign["metadata"]["annotations"] = {"meta.helm.sh/release-name": "global", "meta.helm.sh/release-namespace": "x"}
    source = newer.write_crds(tmp_path / "upstream.yaml", foreign, skipped)
    profile = write_profile(tmp_path, volcano=newer.LIKE, crds={"skip": ["as.b.volcano.sh"]})
    volchart("crds", "pull", profile, "--from", source)
    volchart("render", profile, "--out", "out")
    official = {each["metadata"]["name"] for each in bed.official_objects(PREVIEW, "CustomResourceDefinition")}
    assert {file.stem for file in tmp_path.glob("out/charts/volcano-crds/specs/*")} == {*official, newer.NEW_CRD}


def test_a_pre_release_reaches_tags_labels_and_shared_charts(volchart, tmp_path):
    stack = stack_of(tmp_path, version=PREVIEW, crds={"source": "builtin"})
    objects = templated(bed.Helm(4), stack, tmp_path / "out")
    deployments = of_kind(objects, "Deployment")
    assert {each["metadata"]["labels"]["app.kubernetes.io/version"] for each in deployments} == {PREVIEW}
    (container,) = named(objects, "Deployment", "volcano-scheduler")["spec"]["template"]["spec"]["containers"]
    assert container["image"].endswith(f":v{PREVIEW}")

    volchart("gitops", "test.yaml", "--engine=helmfile", "--shared-charts", "--out=deploy")
    charts = [yaml.safe_load(file.read_text()) for file in tmp_path.glob("deploy/**/Chart.yaml")]
    assert {(each["appVersion"], Version.parse(each["version"]).minor) for each in charts} == {(PREVIEW, 16)}


def test_every_command_without_a_cluster_takes_a_newer_version(volchart, tmp_path):
    old = write_profile(tmp_path / "old", crds={"source": str(bed.official_manifest("1.15.1"))})
    profile = write_profile(
        tmp_path, volcano=newer.LIKE, crds={"source": str(newer.write_crds(tmp_path / "crds.yaml"))}
    )
    assert "untested-version" in volchart("validate", profile, "--strict", code=1).text
    assert volchart("images", profile).out.count(":v1.17.0") == 3
    assert volchart("show", profile, "-o", "json").json()["volcano"] == newer.VERSION
    assert newer.VERSION in volchart.using(bed.Helm(4))("diff", old, profile).out
    volchart("lint", profile, bed.shared("workloads", "job.yaml"))
    volchart("bump", profile)
    volchart("package", profile)
    volchart("gitops", profile, "--engine=helmfile", "--shared-charts", "--out=deploy")
    charts = [yaml.safe_load(file.read_text()) for file in tmp_path.glob("deploy/**/Chart.yaml")]
    assert [each["annotations"]["volchart.io/volcano-like"] for each in charts] == ["1.16"] * 3

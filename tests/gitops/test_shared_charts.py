"""One copy of each chart, and a values file for each release, as each engine reads them."""

import pytest

from tests import bed
from tests.gitops.repos import REGISTRY, REPO_URL, build, of_kind, read
from tests.publish.profiles import (
    BINPACK,
    PRIMARY,
    SPARK,
    differing,
    edit,
    full_stack,
    scheduler_only,
    snapshot,
    write_profile,
)

ENGINES = ["argocd", "flux", "helmfile"]
AWKWARD = {"note": "{{ .x }} ${HOME} $(id) 'é' \"漢\" 🙂\n---\n\tno \\n\n\n", "number": "1e3"}


@pytest.fixture
def gitops(volchart):
    def run(engine, *args, out="repo", **options):
        return volchart("gitops", "--engine", engine, "--out", out, "--repo-url", REPO_URL, *args, **options)

    return run


@pytest.fixture
def fleet(tmp_path):
    full_stack(tmp_path / "base.yaml")
    for name, version in {"eu": "1.15.1", "us": "1.15.1", "lab": "1.14.4"}.items():
        write_profile(tmp_path / f"{name}.yaml", extends="base.yaml", volcano={"version": version})
    return [f"--cluster={name}={name}.yaml" for name in ("eu", "us", "lab")]


def without_chart_names(objects):
    for item in objects:
        item["metadata"]["labels"].pop("helm.sh/chart", None)
    return objects


def rendered_by_argocd(helm, out, folder):
    for spec in (each["spec"] for each in of_kind(read(folder / "argocd"), "Application").values()):
        chart, settings = out / spec["source"]["path"], spec["source"]["helm"]
        values = [f"--values={chart / name}" for name in settings.get("valueFiles", [])]
        yield from helm.template(settings["releaseName"], chart, spec["destination"]["namespace"], *values)


def rendered_by_flux(helm, out, folder):
    objects = build(folder / "flux")
    for spec in (each["spec"] for each in of_kind(objects, "HelmRelease").values()):
        texts = [of_kind(objects, "ConfigMap")[each["name"]]["data"]["values.yaml"] for each in spec["valuesFrom"]]
        place = (out / spec["chart"]["spec"]["chart"], "--namespace", spec["targetNamespace"])
        yield from bed.documents(helm("template", spec["releaseName"], *place, "--values=-", stdin=texts[0]).out)


def rendered_by_helmfile(helm, out, folder):
    return bed.documents(bed.run(bed.tool("helmfile"), "--helm-binary", helm.program, "template", cwd=folder).out)


def by_identity(objects):
    return {(item["kind"], item["metadata"].get("namespace"), item["metadata"]["name"]): item for item in objects}


def test_every_engine_renders_the_same_objects_from_shared_charts_as_from_a_clusters_own(gitops, tmp_path, helm):
    tree = [{"name": "research", "capability": {"cpu": 4}}, {"name": "vision", "parent": "research"}]
    spark = SPARK | {"podAnnotations": AWKWARD, "replicas": 2, "resources": {"limits": {"memory": "1Gi"}}}
    schedulers = [PRIMARY | {"queues": tree}, spark, BINPACK]
    full_stack(tmp_path / "prod.yaml", ownership={"view": "private"}, schedulers=schedulers)
    scheduler_only(
        tmp_path / "team.yaml",
        {"name": "ray", "nodePool": {"label": "pool", "values": ["ray"]}, "queues": [{"name": "ml"}]},
    )
    cluster = "--cluster=eu=prod.yaml,team.yaml"
    gitops("argocd", cluster, out="own")
    own = by_identity(without_chart_names([*rendered_by_argocd(helm, tmp_path / "own", tmp_path / "own/clusters/eu")]))
    assert len(own) > 80
    for engine, render in zip(ENGINES, (rendered_by_argocd, rendered_by_flux, rendered_by_helmfile), strict=True):
        gitops(engine, cluster, "--shared-charts", out=engine)
        objects = [*render(helm, tmp_path / engine, tmp_path / engine / "clusters/eu")]
        assert by_identity(without_chart_names(objects)) == own, engine


@pytest.mark.parametrize("name", ["air-gap", "gpu", "openshift", "spark-flink", "teams"])
def test_a_bundled_profile_gives_the_same_objects_from_shared_charts(gitops, tmp_path, name):
    write_profile(tmp_path / "mine.yaml", extends=name, crds={"source": "builtin"})
    found = []
    for out, flags in (("own", []), ("shared", ["--shared-charts"])):
        gitops("argocd", "mine.yaml", *flags, out=out)
        found.append(without_chart_names([*rendered_by_argocd(bed.Helm(4), tmp_path / out, tmp_path / out)]))
    assert found[0] == found[1] != []


@pytest.mark.parametrize("registry", [[], ["--registry", REGISTRY]], ids=["git", "registry"])
@pytest.mark.parametrize("engine", ENGINES)
def test_a_quota_changes_one_values_file_for_each_cluster(gitops, fleet, tmp_path, engine, registry):
    command = (engine, *fleet, "--shared-charts", *registry, "--output=json")
    first = gitops(*command).json()["warnings"]
    assert [each["code"] for each in first] == ["publish"] * bool(registry)
    before = snapshot(tmp_path / "repo")
    charts = sorted(name.split("/")[1].rpartition("-c")[0] for name in before if name.endswith("Chart.yaml"))
    kinds = ("control-plane", "crds", "scheduler")
    assert charts == [f"volcano-{kind}-{each}" for kind in kinds for each in ("1.14.4", "1.15.1") if not registry]
    edit(tmp_path / "base.yaml", "spark", queues=[{"name": "etl", "capability": {"cpu": 9}}])
    assert gitops(*command).json()["warnings"] == []
    changed = differing(before, snapshot(tmp_path / "repo"))
    assert changed == {f"clusters/{name}/values/spark-scheduler.yaml" for name in ("eu", "us", "lab")}


def test_a_shared_charts_version_follows_its_content_and_nothing_else(gitops, tmp_path):
    def charts(profile):
        gitops("helmfile", profile, "--shared-charts", out=profile.stem)
        return snapshot(tmp_path / profile.stem / "shared-charts")

    usual = charts(full_stack(tmp_path / "a.yaml"))
    assert charts(full_stack(tmp_path / "b.yaml", initialChartVersion="3.0.0", schedulers=[PRIMARY])) == usual
    fewer = {"source": "builtin", "skip": ["numatopologies.nodeinfo.volcano.sh"]}
    changed = differing(usual, charts(full_stack(tmp_path / "c.yaml", crds=fewer)))
    assert [each.rpartition("-c")[0] for each in {name.split("/")[0] for name in changed}] == [
        "volcano-crds-1.15.1"
    ] * 2


def test_a_chart_that_was_only_in_git_or_in_another_registry_must_be_published(gitops, fleet, tmp_path):
    def codes(*flags):
        warnings = gitops("helmfile", *fleet, "--shared-charts", *flags, "-o", "json").json()["warnings"]
        return [each["code"] for each in warnings]

    assert codes() == []
    assert codes("--registry", REGISTRY, "--only=eu") == ["publish"]
    assert codes("--registry", REGISTRY, "--only=us") == []
    assert codes("--registry", REGISTRY, "--only=lab") == ["publish"]
    assert not (tmp_path / "repo/shared-charts").exists()
    assert codes("--registry", f"{REGISTRY}/other") == ["publish"]


def test_flux_gets_a_shared_chart_only_together_with_leave_to_upgrade_in_place(gitops, tmp_path):
    """A source that changed under a HelmRelease which lacks that leave would make Flux uninstall it."""
    profile, sources = full_stack(tmp_path / "prod.yaml"), []
    for flags in ([], ["--shared-charts"]):
        gitops("flux", profile, "--registry", REGISTRY, *flags)
        objects = build(tmp_path / "repo/flux")
        sources.append({each["spec"]["chartRef"]["name"] for each in of_kind(objects, "HelmRelease").values()})
        assert sources[-1] == of_kind(objects, "OCIRepository").keys()
    assert sources[0].isdisjoint(sources[1])


def test_flux_is_told_not_to_uninstall_on_the_way_to_shared_charts_and_back(gitops, tmp_path):
    def strategies():
        releases = of_kind(build(tmp_path / "repo/flux"), "HelmRelease").values()
        return {each["spec"]["upgrade"].get("chartNameChangeStrategy") for each in releases}

    profile = full_stack(tmp_path / "prod.yaml")
    gitops("flux", profile)
    assert strategies() == {None}  # Flux before 2.9 would refuse the field
    (warning,) = gitops("flux", profile, "--shared-charts", "-o", "json").json()["warnings"]
    assert (warning["code"], strategies()) == ("engine-version", {"InPlaceUpdate"})
    assert not (tmp_path / "repo/charts").exists()
    for _ in range(2):
        assert gitops("flux", profile, "-o", "json").json()["warnings"] == []
        assert strategies() == {"InPlaceUpdate"}
    assert not (tmp_path / "repo/shared-charts").exists()


@pytest.mark.parametrize(
    ("engine", "flags", "note", "message"),
    [
        ("argocd", ["--registry", REGISTRY], "", "reads the values files from Git; pass --repo-url"),
        ("argocd", ["--registry", REGISTRY, "--repo-url", REPO_URL, "--repo-path=a/$b"], "", "the $ in"),
        ("helmfile", [], "see ref+echo://a", '"ref+echo://" in the values of spark-scheduler'),
    ],
)
def test_what_an_engine_could_not_read_as_written_is_refused(volchart, tmp_path, engine, flags, note, message):
    profile = scheduler_only(tmp_path / "team.yaml", SPARK | {"podAnnotations": {"note": note}})
    assert (
        message in volchart("gitops", profile, "--engine", engine, "--out=repo", "--shared-charts", *flags, code=1).err
    )
    assert not (tmp_path / "repo").exists()


def test_values_too_large_for_a_config_map_are_refused_for_flux(gitops, tmp_path):
    queues = [{"name": f"q{number}", "annotations": {"note": "a" * 200_000}} for number in range(3)]
    scheduler_only(profile := tmp_path / "team.yaml", SPARK | {"queues": queues})
    profile.write_text(
        profile.read_text().replace("a" * 200_000, "*note").replace("*note", "&note " + "a" * 200_000, 1)
    )
    gitops("flux", profile, "--shared-charts")
    more = "".join(f"  - {{name: r{number}, annotations: {{note: *note}}}}\n" for number in range(3))
    profile.write_text(profile.read_text().replace("    name: q2\n", f"    name: q2\n{more}"))
    assert "larger than 1 MiB" in gitops("flux", profile, "--shared-charts", code=1).err

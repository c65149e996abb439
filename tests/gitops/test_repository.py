"""Generating again: what changes, what stays, and what the user is warned of."""

import errno
from pathlib import Path

import pytest

from tests.gitops.repos import REGISTRY, REPO_URL, of_kind, read
from tests.publish.mishaps import killed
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


@pytest.fixture
def profile(tmp_path):
    return full_stack(tmp_path / "prod.yaml")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "repo"


@pytest.fixture
def gitops(volchart, out):
    def run(engine, *args, **options):
        return volchart("gitops", "--engine", engine, "--out", out, "--repo-url", REPO_URL, *args, **options)

    return run


def warnings(result):
    return [(each["code"], f"{each['message']}; {each['hint']}") for each in result.json()["warnings"]]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_second_run_changes_only_what_the_profile_changed(gitops, profile, out, engine):
    gitops(engine, profile)
    for name in ("notes.md", "charts/spark-scheduler/OWNERS"):
        (out / name).write_text("mine")
    before = snapshot(out)
    assert "up to date" in gitops(engine, profile, "--check").out
    assert "up to date" in gitops(engine, profile).out
    edit(profile, "spark", logLevel=5)
    assert "charts/spark-scheduler/values.yaml" in gitops(engine, profile, "--check", code=1).out
    assert snapshot(out) == before
    assert warnings(gitops(engine, profile, "-o", "json")) == []
    assert differing(before, snapshot(out)) == {"charts/spark-scheduler/values.yaml"}
    edit(profile, schedulers=[PRIMARY])
    gitops(engine, profile)
    assert [name for name in snapshot(out) if "spark" in name] == ["charts/spark-scheduler/OWNERS"]


def test_check_finds_a_missing_folder_and_an_edited_file(gitops, profile, out):
    gitops("flux", profile, "--check", code=1)
    assert not out.exists()
    gitops("flux", profile)
    (out / "flux/volcano-crds.yaml").write_text("edited")
    assert gitops("flux", profile, "--check", "-o", "json", code=1).json()["written"] == ["flux/volcano-crds.yaml"]


def test_a_users_readme_and_helmfile_are_never_replaced(gitops, profile, out):
    out.mkdir()
    for name in ("README.md", "helmfile.yaml"):
        (out / name).write_text("mine")
    assert "helmfile.yaml would be replaced" in gitops("helmfile", profile, code=1).err
    assert len(snapshot(out)) == 2
    assert "VOLCHART.md" in gitops("flux", profile).out
    gitops("flux", profile, "--check")
    assert (out / "README.md").read_text() == "mine"


@pytest.mark.parametrize("registry", [[], ["--registry", REGISTRY]], ids=["git", "registry"])
@pytest.mark.parametrize("engine", ENGINES)
def test_upgrading_one_of_three_clusters_changes_only_its_folder(volchart, gitops, tmp_path, out, engine, registry):
    full_stack(tmp_path / "base.yaml", "1.13.3")
    versions = {"eu": "1.13.3", "us": "1.13.3", "lab": "1.15.1"}
    for name, version in versions.items():
        volchart("bump", write_profile(tmp_path / f"{name}.yaml", extends="base.yaml", volcano={"version": version}))
    clusters = [f"--cluster={name}={name}.yaml" for name in versions]
    gitops(engine, *clusters, *registry)
    before = snapshot(out)
    edit(tmp_path / "eu.yaml", volcano={"version": "1.15.1"})
    volchart("bump", "eu.yaml")
    assert warnings(gitops(engine, *reversed(clusters), *registry, "-o", "json")) == []
    assert {name[:12] for name in differing(before, snapshot(out))} == {"clusters/eu/"}
    if not registry:
        for name, version in (versions | {"eu": "1.15.1"}).items():
            assert version in (out / f"clusters/{name}/charts/spark-scheduler/Chart.yaml").read_text()


def test_a_cluster_can_leave_a_shared_profile_without_touching_the_application_set(gitops, profile, tmp_path, out):
    gitops("argocd", "--cluster=eu=prod.yaml", "--cluster=us=prod.yaml")
    before = snapshot(out)
    write_profile(tmp_path / "canary.yaml", extends="prod.yaml", volcano={"version": "1.14.4"})
    gitops("argocd", "--cluster=eu=canary.yaml", "--cluster=us=prod.yaml")
    assert {name[:12] for name in differing(before, snapshot(out))} == {"clusters/eu/"}


def test_a_dropped_cluster_loses_its_folder_with_a_warning(gitops, profile, out):
    gitops("argocd", "--cluster=eu=prod.yaml", "--cluster=us=prod.yaml")
    result = gitops("argocd", "--cluster=us=prod.yaml")
    assert "cluster eu: its Argo CD files are removed" in result.err
    assert "bootstrap changed" in result.err
    assert [folder.name for folder in (out / "clusters").iterdir()] == ["us"]


def test_collisions_are_checked_for_each_cluster_by_itself(gitops, profile, tmp_path, out):
    scheduler_only(tmp_path / "team.yaml", SPARK)
    gitops("flux", "--cluster=eu=prod.yaml", "--cluster=us=team.yaml")
    before = snapshot(out)
    refusal = gitops("flux", "--cluster=eu=prod.yaml", "--cluster=us=team.yaml, prod.yaml", code=1).err
    assert "cluster us" in refusal
    assert "spark" in refusal
    assert snapshot(out) == before


def test_two_profiles_of_one_name_cannot_share_a_registry(gitops, profile, tmp_path):
    full_stack(tmp_path / "old/prod.yaml", "1.14.4")
    clusters = ("--cluster=eu=prod.yaml", "--cluster=us=old/prod.yaml")
    assert 'both named "prod"' in gitops("flux", *clusters, "--registry", REGISTRY, code=1).err


def test_charts_that_were_never_published_are_warned_of(gitops, profile):
    assert "volchart publish" in gitops("flux", profile, "--registry", REGISTRY).err


MOVED_QUEUE = [PRIMARY | {"queues": [{"name": "etl"}]}, SPARK | {"queues": [{"name": "other"}]}]


@pytest.mark.parametrize(
    ("engine", "keys", "code", "words"),
    [
        ("flux", {"schedulers": [PRIMARY]}, "uninstall", "spark-scheduler is removed, so Flux will uninstall it"),
        ("argocd", {"schedulers": [PRIMARY]}, "uninstall", "Argo CD will uninstall it"),
        ("helmfile", {"schedulers": [PRIMARY]}, "left-behind", "helm uninstall spark-scheduler --namespace spark-sys"),
        ("flux", {"schedulers": [PRIMARY, SPARK | {"namespace": "b"}]}, "uninstall", "from the namespace spark-system"),
        ("flux", {"volcano": {"version": "1.15.1", "namespace": "b"}}, "hand-over", "release-namespace=b"),
        ("flux", {"schedulers": [PRIMARY, SPARK | {"queues": []}]}, "left-behind", "no chart holds Queue etl"),
        ("helmfile", {"schedulers": MOVED_QUEUE}, "hand-over", "kubectl annotate queue.scheduling.volcano.sh/etl"),
        ("flux", {"controller": {"selectorLabels": {"app": "b"}}}, "immutable", "deployment.apps/volcano-controllers"),
    ],
)
def test_a_change_that_uninstalls_or_needs_a_hand_is_warned_of(gitops, profile, engine, keys, code, words):
    gitops(engine, profile)
    edit(profile, **keys)
    found = warnings(gitops(engine, profile, "--check", "-o", "json", code=1))
    assert any(words in text for each, text in found if each == code), found
    assert warnings(gitops(engine, profile, "-o", "json")) == found
    assert not any("kubectl delete" in text and "customresourcedefinition" in text for _, text in found)


@pytest.mark.parametrize(
    ("keys", "allowed", "stranded"),
    [
        ({"schedulers": [PRIMARY]}, "spark-system", "deployment.apps/spark-scheduler"),
        ({"ownership": {"enforce": "none"}}, "ValidatingAdmissionPolicy", "/spark-scheduler-ownership"),
    ],
)
def test_the_project_allows_argo_cd_to_delete_what_left_until_it_is_narrowed(
    gitops, profile, out, keys, allowed, stranded
):
    def project():
        return str(of_kind(read(out / "argocd"), "AppProject"))

    gitops("argocd", profile)
    edit(profile, **keys)
    at_once = warnings(gitops("argocd", profile, "--narrow-project", "--check", "-o", "json", code=1))
    assert any(code == "left-behind" and stranded in text for code, text in at_once)
    assert not any(stranded in text for _, text in warnings(gitops("argocd", profile, "-o", "json")))
    edit(profile, "volcano", logLevel=5)
    gitops("argocd", profile)
    gitops("argocd", profile, "--check")
    assert allowed in project()
    assert warnings(gitops("argocd", profile, "--narrow-project", "-o", "json")) == []
    gitops("argocd", profile, "--check")
    assert allowed not in project()


@pytest.mark.parametrize(("flags", "version"), [([], "3.2"), (["--plain-http"], "3.5")])
def test_the_readme_names_the_argo_cd_that_can_read_the_registry(gitops, profile, out, flags, version):
    gitops("argocd", profile, "--registry", REGISTRY, *flags)
    assert f"Argo CD {version} or later" in (out / "README.md").read_text()


@pytest.mark.parametrize(("host", "is_told"), [("127.0.0.1:5000", True), ("localhost:5000", False)])
def test_the_readme_says_when_argo_cd_cannot_log_in_to_the_registry(gitops, profile, out, host, is_told):
    gitops("argocd", profile, "--registry", f"oci://{host}/charts")
    assert ("give `--registry` a host name" in (out / "README.md").read_text()) == is_told


def test_another_engine_or_engine_namespace_is_warned_of(gitops, profile, out):
    gitops("flux", profile)
    assert "will uninstall every release" in gitops("flux", profile, "--namespace", "delivery").err
    assert "Flux files are removed" in gitops("argocd", profile).err
    assert not (out / "flux").exists()
    assert "the old Applications stay" in gitops("argocd", profile, "--namespace", "delivery").err


def test_argo_cd_is_not_said_to_uninstall_when_it_follows_no_repository(volchart, profile):
    command = ("gitops", profile, "--engine=argocd", "--out=repo", "--registry", REGISTRY, "--output=json")
    volchart(*command)
    edit(profile, schedulers=[PRIMARY])
    found = warnings(volchart(*command, "--name=other"))
    assert found[0] == (
        "left-behind",
        "spark-scheduler is removed, and Argo CD will leave it running; delete its Application",
    )
    assert {code for code, _ in found} == {"left-behind"}


def test_another_commands_output_below_clusters_is_left_alone(volchart, gitops, profile, out):
    inner = ("gitops", profile, "--engine=flux", "--out", out / "clusters/lab")
    volchart(*inner)
    assert warnings(gitops("flux", "--cluster=eu=prod.yaml", "-o", "json")) == []
    volchart(*inner, "--check")
    before = snapshot(out)
    refused = gitops("flux", "--cluster=lab=prod.yaml", code=1)
    assert "clusters/lab holds the output of another `gitops` command" in refused.err
    assert snapshot(out) == before
    refused = volchart("gitops", profile, "--engine=flux", "--out", out / "clusters/eu", code=1)
    assert "clusters/eu is one cluster's folder in a larger output" in refused.err
    assert snapshot(out) == before


def test_the_engines_objects_keep_their_name_until_another_is_given(gitops, profile, tmp_path):
    team = scheduler_only(tmp_path / "team.yaml", BINPACK)
    gitops("flux", profile, team)
    gitops("flux", team, profile, "--check")
    renamed = gitops("flux", profile, team, "--name=batch").err
    assert "kubectl delete kustomization.kustomize.toolkit.fluxcd.io/volchart-prod" in renamed
    gitops("flux", profile, team, "--check")


def test_a_flag_that_does_nothing_is_named(gitops, profile):
    assert (
        "--ca-secret, --repo-url, --branch: no effect" in gitops("helmfile", profile, "--branch=b", "--ca-secret=a").err
    )


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("releases:", "<<<<<<< HEAD\n[", "is not valid YAML"),
        ("releases:", "---\nreleases:", "does not hold one inventory"),
        ("engine: flux", "engine: Flux", "inventory: engine: is not as"),
        ("name: volchart-prod", "name: Volchart prod", "inventory: name: is not as"),
        ("/Queue//etl", "/Queue/etl", "releases.spark-scheduler.objects"),
    ],
)
def test_a_spoilt_inventory_is_reported_and_written_anew(gitops, profile, out, right, wrong, cause):
    gitops("flux", profile)
    before, inventory = snapshot(out), out / ".volchart-inventory"
    inventory.write_text(inventory.read_text().replace(right, wrong))
    ((code, text),) = warnings(gitops("flux", profile, "-o", "json"))
    assert (code, cause in text) == ("unknown", True), text
    assert snapshot(out) == before


def test_a_killed_run_has_given_its_warnings_and_is_finished_by_the_next(volchart, profile, tmp_path, out):
    command = ("gitops", profile, "--engine=flux", "--repo-path=.")
    volchart(*command, "--out", out)
    edit(profile, schedulers=[PRIMARY])
    assert "Flux will uninstall it" in killed((*command, "--out", out), tmp_path, after_renames=2).err
    volchart(*command, "--out", out)
    volchart(*command, "--out=fresh")
    assert snapshot(out) == snapshot(tmp_path / "fresh")


def test_a_full_disk_leaves_every_cluster_as_it_was(gitops, profile, out, monkeypatch):
    clusters = ("--cluster=eu=prod.yaml", "--cluster=us=prod.yaml")
    gitops("flux", *clusters)
    before, write_bytes, written = snapshot(out), Path.write_bytes, []
    edit(profile, "spark", logLevel=5)

    def full_at_the_second_cluster(path, content):
        written.extend([path] * (b"logLevel: 5" in content))
        if len(written) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", full_at_the_second_cluster)
    assert "No space left" in gitops("flux", *clusters, code=1).err
    assert snapshot(out) == before


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        ([], 2, "give either"),
        (["prod.yaml", "--cluster=eu=prod.yaml"], 2, "give either"),
        (["--cluster=prod.yaml"], 2, "is not NAME=PROFILE"),
        (["--cluster=eu=prod.yaml", "--cluster=eu=prod.yaml"], 2, "given twice"),
        (["--cluster=EU=prod.yaml"], 1, "lower-case"),
        (["full-stack"], 1, "crds pull"),
        (["prod.yaml", "--repo-url=https://robot:hunter2@git.example.com/a"], 1, "would be committed"),
        (["prod.yaml", "--repo-url=https://hunter2@git.example.com/a"], 1, "would be committed"),
        (["prod.yaml", "--repo-url=https://robot:hunter2/x@git.example.com/a"], 1, "--repo-url"),
        (["prod.yaml", "--repo-url=https://git.example.com/a?token=hunter2"], 1, "would be committed"),
        (["prod.yaml", "--repo-url=https://git.example.com/*"], 1, "not the address of a Git repository"),
        (["prod.yaml", "--registry=oci://charts/team"], 1, "has no domain or port"),
        (["prod.yaml", "--git-secret=Hunter2:hunter2"], 1, "not its content"),
        (["prod.yaml", "--name=spark-scheduler"], 1, "would replace its parent"),
        (["prod.yaml", "--branch=a..b"], 1, "not a name that Git takes"),
        (["prod.yaml", "--repo-path=../up"], 1, "not a folder inside the repository"),
    ],
)
def test_bad_arguments_are_explained_and_no_credential_is_shown(gitops, profile, out, args, code, message):
    refusal = gitops("argocd", *args, code=code).err
    assert message in refusal
    assert "hunter2" not in refusal
    assert not out.exists()


@pytest.mark.parametrize("place", ["prod.yaml", "prod.yaml/below", "x" * 300], ids=["file", "below-a-file", "too-long"])
def test_a_place_that_cannot_be_written_is_explained(volchart, profile, place):
    for command in (["gitops", "--engine=flux"], ["package"]):
        assert place in volchart(*command, profile, "--out", place, code=1).err


def test_the_name_of_fluxs_own_kustomization_is_refused(volchart, profile):
    refusal = volchart("gitops", profile, "--engine=flux", "--out=repo", "--name=flux-system", code=1)
    assert "prune Flux itself" in refusal.err


def test_argo_cd_needs_a_source(volchart, profile):
    assert "--repo-url" in volchart("gitops", profile, "--engine", "argocd", "--out", "repo", code=1).err


def test_dispatch_by_queue_takes_two_changes_each_way(gitops, profile):
    def codes_after(**ownership):
        edit(profile, ownership=ownership)
        return [code for code, _ in warnings(gitops("flux", profile, "-o", "json"))]

    gitops("flux", profile)
    assert [codes_after(dispatch="queue"), codes_after()] == [["name-handover"]] * 2
    assert (
        codes_after(view="private") + codes_after(dispatch="queue") + codes_after(view="private") + codes_after() == []
    )

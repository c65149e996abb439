"""Awkward text stays text in the GitOps files, and no name leads out of the output folder."""

import json
import shutil

import pytest
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st

from tests import bed
from tests.gitops.repos import REPO_URL, build, generated_applications, of_kind
from tests.publish.profiles import SPARK, scheduler_only, snapshot

# Valid as Kubernetes names, and each a boolean, null, number or date to some YAML parser.
NAMES = st.sampled_from(["no", "y", "on", "null", "true", "1e3", "0x1f", "0o17", "010", "123", "2026-01-02"])
PIECES = [
    "{{ .cluster }}",
    "{{x}}",
    "${HOME}",
    "$(id)",
    "`id`",
    "'",
    '"',
    "#",
    "é",
    "漢",
    "🙂",
    "%",
    "&",
    "!",
    "|",
    ">",
]
PIECES += ["no", "1e3", "1.10", "=", ",", "{", "}", "a: b", " ", "*", "\\n", "- "]
TEXT = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
BRANCHES = st.lists(st.sampled_from([each for each in PIECES if not set(each) & set(" :*\\")]), min_size=1, max_size=3)
few = settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def generate(volchart, tmp_path):
    def run(engine, name, text, *flags):
        scheduler = SPARK | {"namespace": name, "podAnnotations": {"note": text}}
        scheduler_only(tmp_path / "team.yaml", scheduler, name=name)
        shutil.rmtree(tmp_path / "repo", ignore_errors=True)
        volchart("gitops", f"--cluster={name}=team.yaml", "--engine", engine, "--out", "repo", *flags)
        return tmp_path / "repo"

    return run


def flags_for(name, branch, path):
    return [
        f"--repo-url={REPO_URL}",
        f"--name={name}",
        f"--namespace={name}",
        f"--branch={branch}",
        f"--repo-path={path}",
    ]


@few
@given(name=NAMES, branch=BRANCHES.map("".join), path=TEXT)
@example(name="no", branch="{{x}}", path="{{ .cluster }}")
def test_text_stays_text_through_argo_cds_files(generate, name, branch, path):
    out = generate("argocd", name, path, *flags_for(name, branch, path))
    (parent,) = generated_applications(of_kind(build(out / "bootstrap"), "ApplicationSet")[name])
    folder = f"{path}/clusters/{name}"
    assert parent["spec"]["source"] == {"repoURL": REPO_URL, "targetRevision": branch, "path": f"{folder}/argocd"}
    application = of_kind(build(out / f"clusters/{name}/argocd"), "Application")[f"{name}.spark-scheduler"]
    source = application["spec"]["source"]
    assert (source["targetRevision"], source["path"]) == (branch, f"{folder}/charts/spark-scheduler")
    assert application["spec"]["destination"] == {"name": name, "namespace": name}
    assert application["metadata"]["labels"] == {"volchart.io/profile": name}


@few
@given(name=NAMES, branch=BRANCHES.map("".join), path=TEXT)
def test_text_stays_text_through_fluxs_files(generate, name, branch, path):
    folder = generate("flux", name, path, *flags_for(name, branch, path), f"--git-secret={name}") / "clusters" / name
    bootstrap = build(folder / "bootstrap")
    source = of_kind(bootstrap, "GitRepository")[name]["spec"]
    assert (source["ref"], source["secretRef"]) == ({"branch": branch}, {"name": name})
    assert of_kind(bootstrap, "Kustomization")[name]["spec"]["path"] == f"./{path}/clusters/{name}/flux"
    (release,) = build(folder / "flux")
    assert release["spec"]["chart"]["spec"]["chart"] == f"./{path}/clusters/{name}/charts/spark-scheduler"
    assert (release["metadata"]["namespace"], release["spec"]["targetNamespace"]) == (name, name)


@settings(few, max_examples=4)
@given(name=NAMES, text=st.lists(st.sampled_from([*PIECES, "\n", "\n---\n"]), min_size=4, max_size=12).map("".join))
def test_text_stays_text_through_helmfile_and_helm(generate, name, text):
    file = generate("helmfile", name, text) / f"clusters/{name}/helmfile.yaml"
    rendered = bed.run(bed.tool("helmfile"), "--helm-binary", bed.Helm(4).program, "--file", file, "template").out
    deployment = of_kind(bed.documents(rendered), "Deployment")["spark-scheduler"]
    assert deployment["spec"]["template"]["metadata"]["annotations"]["note"] == text, json.dumps(text)
    assert deployment["metadata"]["namespace"] == name


@settings(few, max_examples=25)
@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "a", "\n", "~"]), min_size=1, max_size=5).map("".join))
def test_no_cluster_name_leads_out_of_the_folder(volchart, tmp_path, name):
    assume(name.strip().strip("a"))
    profile = scheduler_only(tmp_path / "team.yaml")
    refusal = volchart("gitops", f"--cluster={name}=team.yaml", "--engine=flux", "--out=a/b/repo", code=1)
    assert "not a valid name" in refusal.err
    assert list(tmp_path.iterdir()) == [profile]


@pytest.mark.parametrize("way_out", ["link", "record"])
def test_nothing_in_the_repository_leads_a_write_or_removal_out_of_it(volchart, tmp_path, way_out):
    scheduler_only(tmp_path / "team.yaml")
    command = ("gitops", "--cluster=eu=team.yaml", "--engine=flux", "--out=repo")
    (outside := tmp_path / "outside").mkdir()
    (outside / "precious").write_text("mine")
    if way_out == "link":
        (tmp_path / "repo/clusters").mkdir(parents=True)
        (tmp_path / "repo/clusters/eu").symlink_to(outside)
    else:
        volchart(*command)
        with (tmp_path / "repo/clusters/eu/.volchart-gitops").open("a") as record:
            record.write("../../../outside/precious\n")
    assert "leads out of" in volchart(*command, code=1).err
    assert snapshot(outside) == {"precious": b"mine"}

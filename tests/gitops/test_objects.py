"""The generated objects, against the engines' own CRDs and the charts that they name."""

import re
import shlex

import pytest

from tests import bed
from tests.gitops.repos import (
    REGISTRY,
    REPO_URL,
    build,
    build_all,
    generated_applications,
    install_engine_crds,
    of_kind,
    read,
)
from tests.publish.profiles import BINPACK, PRIMARY, SPARK, STACK_CHARTS, full_stack, scheduler_only

FLUX_SECRETS = [f"--{kind}-secret={kind}" for kind in ("git", "registry", "ca", "verify")]


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiles")
    stack = full_stack(folder / "prod.yaml", schedulers=[PRIMARY, SPARK | {"replicas": 2}])
    ray = {"name": "ray", "nodePool": {"label": "pool", "values": ["ray"]}, "queues": [{"name": "ml"}]}
    return [stack, scheduler_only(folder / "team.yaml", ray, BINPACK)]


@pytest.fixture(scope="module")
def server(cluster):
    install_engine_crds(cluster, "argoproj.io_*")
    install_engine_crds(cluster, "*.fluxcd.io_*")
    for namespace in ("argocd", "flux-system"):
        cluster.add_namespace(namespace)
    return cluster


@pytest.fixture
def generate(volchart, profiles, tmp_path):
    def run(engine, *flags, fleet=False, out="repo"):
        both = ",".join(map(str, profiles))
        clusters = [f"--cluster=eu={both}", f"--cluster=us={both}", f"--cluster=lab={profiles[0]}"]
        volchart("gitops", *(clusters if fleet else profiles), "--engine", engine, "--out", out, *flags)
        return tmp_path / out

    return run


def paths_named(item):
    spec = item.get("spec", {})
    named = [spec.get("path"), spec.get("source", {}).get("path"), spec.get("chart", {}).get("spec", {}).get("chart")]
    return filter(None, named)


@pytest.mark.parametrize(
    ("fleet", "shared"), [(False, False), (True, False), (True, True)], ids=["one", "fleet", "shared"]
)
@pytest.mark.parametrize("registry", [False, True], ids=["git", "registry"])
@pytest.mark.parametrize("engine", ["argocd", "flux"])
def test_a_real_api_server_takes_every_object_and_every_path_exists(
    generate, server, tmp_path, engine, registry, fleet, shared
):
    (tmp_path / ".git").mkdir()
    flags = ["--repo-url", REPO_URL, *(["--registry", REGISTRY, "--plain-http", *FLUX_SECRETS] if registry else [])]
    objects = build_all(generate(engine, *flags, *["--shared-charts"] * shared, fleet=fleet, out="platform/batch"))
    for application_set in of_kind(objects, "ApplicationSet").values():
        objects += generated_applications(application_set)
    assert {server.refusal(item) for item in objects} == {None}
    releases = [item for item in objects if item["kind"] == "HelmRelease" or "releaseName" in str(item.get("spec"))]
    assert len(releases) == (16 if fleet else 6)
    paths = [tmp_path / path for item in objects for path in paths_named(item)]
    assert len(paths) == (3 if fleet else 1) + (0 if registry else len(releases))
    assert all((path / "Chart.yaml").is_file() or (path / "kustomization.yaml").is_file() for path in paths)
    if engine == "argocd":  # one Argo CD holds every cluster's objects
        assert len({(item["kind"], item["metadata"]["name"]) for item in objects}) == len(objects)


def test_the_server_does_refuse_an_unknown_field(generate, server):
    release = of_kind(read(generate("flux") / "flux"), "HelmRelease")["volcano-crds"]
    release["spec"]["install"]["createNamespaces"] = True
    assert "unknown field" in server.refusal(release)


@pytest.mark.parametrize("engine", ["argocd", "flux"])
def test_the_readmes_commands_run(generate, server, tmp_path, engine):
    out = generate(engine, "--repo-url", REPO_URL, "--registry", REGISTRY, *FLUX_SECRETS, fleet=True)
    server.apply(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}, "data": {"a": "b"}}, "argocd"
    )
    (placeholder := tmp_path / "placeholder").write_text("{}")
    commands = re.findall(r"^\$ kubectl (.*)", (out / "README.md").read_text(), re.MULTILINE)
    assert len(commands) >= 5
    for command in commands:
        words = shlex.split(re.sub(r"[A-Z_]+_FILE", str(placeholder), command).replace("$CLUSTER", "eu"))
        server.kubectl(*words, cwd=out)
    if engine == "argocd":
        assert set(server.get("ConfigMap", "argocd-cm", "argocd")["data"]) == {
            "a",
            "resource.customizations.health.argoproj.io_Application",
        }
        server.kubectl("delete", "--kustomize", "bootstrap", cwd=out)
    else:
        server.kubectl("delete", "--kustomize", "clusters/eu/bootstrap", cwd=out)


def test_the_project_allows_exactly_what_the_charts_hold(generate, server):
    out = generate("argocd", "--repo-url", REPO_URL)
    objects = build(out / "argocd")
    (project,) = of_kind(objects, "AppProject").values()
    kinds, namespaces = {True: set(), False: {("", "Namespace")}}, set()
    for application in of_kind(objects, "Application").values():
        source, destination = application["spec"]["source"], application["spec"]["destination"]
        assert application["spec"]["project"] == project["metadata"]["name"]
        assert destination in project["spec"]["destinations"]
        for item in bed.Helm(4).template(source["helm"]["releaseName"], out / source["path"], destination["namespace"]):
            namespaced = item["kind"] != "Queue" and server.resource(item["kind"]).namespaced
            kinds[namespaced].add((item["apiVersion"].rpartition("/")[0], item["kind"]))
            namespaces.add(item["metadata"].get("namespace", destination["namespace"]))
            if item["kind"] in ("CustomResourceDefinition", "Queue"):
                assert item["metadata"]["annotations"]["argocd.argoproj.io/sync-options"] == "Prune=false,Delete=false"
    for namespaced, key in ((True, "namespaceResourceWhitelist"), (False, "clusterResourceWhitelist")):
        assert {(each["group"], each["kind"]) for each in project["spec"][key]} == kinds[namespaced]
    assert {each["namespace"] for each in project["spec"]["destinations"]} == namespaces
    assert project["spec"]["sourceRepos"] == [REPO_URL]


def test_argo_cd_applies_crds_server_side_and_never_deletes_them(generate):
    out = generate("argocd", "--repo-url", REPO_URL)
    crds = of_kind(read(out / "argocd"), "Application")["volcano-crds"]
    assert "ServerSideApply=true" in crds["spec"]["syncPolicy"]["syncOptions"]
    assert crds["spec"]["syncPolicy"]["automated"]["prune"] is False
    assert not any("finalizers" in item["metadata"] for item in (crds, *read(out / "bootstrap")))
    assert all(
        "--server-side" in line for line in (out / "README.md").read_text().splitlines() if "kubectl apply" in line
    )


def test_argo_cd_ignores_the_injected_ca_bundle(generate):
    spec = of_kind(read(generate("argocd", "--repo-url", REPO_URL) / "argocd"), "Application")["volcano-control-plane"][
        "spec"
    ]
    assert {(each["kind"], *each["jqPathExpressions"]) for each in spec["ignoreDifferences"]} == {
        (f"{verb}WebhookConfiguration", ".webhooks[]?.clientConfig.caBundle") for verb in ("Mutating", "Validating")
    }
    assert "RespectIgnoreDifferences=true" in spec["syncPolicy"]["syncOptions"]


def test_each_engine_orders_releases_across_profiles(generate):
    applications = of_kind(read(generate("argocd", "--repo-url", REPO_URL, out="a") / "argocd"), "Application")
    waves = {
        name: each["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"] for name, each in applications.items()
    }
    assert [waves[name] for name in (*STACK_CHARTS, "ray-scheduler", "binpack-scheduler")] == list("012220")
    for application in applications.values():
        assert application["spec"]["syncPolicy"]["retry"]["limit"] == -1
        assert "SkipDryRunOnMissingResource=true" in application["spec"]["syncPolicy"]["syncOptions"]
    releases = of_kind(read(generate("flux", out="f") / "flux"), "HelmRelease")
    assert releases["ray-scheduler"]["spec"]["dependsOn"] == [
        {"name": "volcano-crds"},
        {"name": "volcano-control-plane"},
    ]
    assert "dependsOn" not in releases["binpack-scheduler"]["spec"]
    (state,) = bed.documents((generate("helmfile", out="h") / "helmfile.yaml").read_text())
    ray = next(each for each in state["releases"] if each["name"] == "ray-scheduler")
    assert ray["needs"] == ["volcano-system/volcano-crds", "volcano-system/volcano-control-plane"]
    assert ray["wait"] is True


@pytest.mark.parametrize("flags", [["--registry", REGISTRY], ["--shared-charts"]])
def test_a_sync_whose_source_names_a_version_gives_up_in_the_end(generate, flags):
    applications = of_kind(read(generate("argocd", "--repo-url", REPO_URL, *flags) / "argocd"), "Application")
    assert {each["spec"]["syncPolicy"]["retry"]["limit"] for each in applications.values()} == {12}


def test_flux_never_prunes_the_crds_or_uninstalls_to_recover(generate):
    out = generate("flux", "--registry", REGISTRY)
    for item in read(out / "flux"):
        is_kept = item["metadata"].get("annotations") == {"kustomize.toolkit.fluxcd.io/prune": "disabled"}
        assert is_kept == (item["metadata"]["name"] == "volcano-crds")
    for name, release in of_kind(read(out / "flux"), "HelmRelease").items():
        spec = release["spec"]
        assert (spec["releaseName"], spec["storageNamespace"]) == (name, spec["targetNamespace"])
        for action in (spec["install"], spec["upgrade"]):
            assert action["strategy"]["name"] == "RetryOnFailure"
            assert "remediation" not in action
    (sync,) = read(out / "bootstrap")
    assert (sync["spec"]["deletionPolicy"], sync["spec"]["sourceRef"]["name"]) == ("Orphan", "flux-system")


def test_each_engine_gets_its_own_form_of_the_registry_address(generate):
    objects = read(generate("argocd", "--registry", REGISTRY, "--plain-http", out="a") / "argocd")
    source = of_kind(objects, "Application")["ray-scheduler"]["spec"]["source"]
    assert (source["repoURL"], source["chart"]) == ("registry.example.com/charts/team", "ray-scheduler")
    assert source["targetRevision"] == "0.1.0"
    assert source["repoURL"] in of_kind(objects, "AppProject")["volchart-prod"]["spec"]["sourceRepos"]
    assert of_kind(objects, "Secret")["volchart-prod.team"]["stringData"] == {
        "type": "helm",
        "name": "team",
        "url": source["repoURL"],
        "enableOCI": "true",
        "insecureOCIForceHttp": "true",
        "project": "volchart-prod",
    }
    out = generate(
        "flux", "--registry", REGISTRY, "--plain-http", "--repo-url", "git@git.example.com:ops/a.git", out="f"
    )
    spec = of_kind(read(out / "flux"), "OCIRepository")["ray-scheduler"]["spec"]
    assert (spec["url"], spec["ref"], spec["insecure"]) == (f"{REGISTRY}/team/ray-scheduler", {"tag": "0.1.0"}, True)
    git = of_kind(read(out / "bootstrap"), "GitRepository")["volchart-prod"]["spec"]
    assert (git["url"], git["ref"]) == ("ssh://git@git.example.com/ops/a.git", {"branch": "main"})

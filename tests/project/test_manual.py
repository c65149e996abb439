"""The README and the pages about profiles and charts. The other pages are run beside their commands' tests."""

import re
import sys

import pytest

from tests.bed import ROOT, Helm, Kubelet, fail_open, install_upstream, need_volcano, official_manifest, run
from tests.manual import blocks, run_page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PULL = "crds pull volchart.yaml"


def offline():
    """The official manifest comes from the test data, not from GitHub."""
    return {PULL: f"{PULL} --from {official_manifest('1.15.1')}"}


def test_the_readme(tmp_path):
    run_page("README.md", tmp_path)
    assert (tmp_path / "output/prod/releases.yaml").exists()


def test_the_first_install(fresh_cluster, tmp_path):
    need_volcano("1.15.1")
    fresh_cluster.add_node("node", {"pool": "spark"})
    with Kubelet(fresh_cluster) as kubelet:
        run_page("docs/install.md", tmp_path, env={"KUBECONFIG": fresh_cluster.kubeconfig}, replace=offline())
        kubelet.wait_for(lambda: len(fresh_cluster.list("Pod", "default", fields="spec.nodeName=node")) == 2, "the job")


def test_the_first_install_without_volcanos_programs(fresh_cluster, tmp_path):
    def before(command):
        if PULL in command:
            with (tmp_path / "volchart.yaml").open("a") as profile:
                profile.write("admission: {enabled: false}\n")

    with Kubelet(fresh_cluster, pretend=True):
        env, replace = {"KUBECONFIG": fresh_cluster.kubeconfig}, offline() | {"--yes": "--yes --no-wait"}
        run_page("docs/install.md", tmp_path, env=env, replace=replace, before=before)
    assert len(Helm().on(fresh_cluster).releases()) == 4


def test_adding_a_scheduler(fresh_cluster, tmp_path):
    install_upstream(fresh_cluster, "1.15.1", edit=fail_open)
    replace = {"flink.yaml --yes": "flink.yaml --yes --no-wait"}
    run_page("docs/add-scheduler.md", tmp_path, env={"KUBECONFIG": fresh_cluster.kubeconfig}, replace=replace)
    assert list(Helm().on(fresh_cluster).releases()) == ["binpack-scheduler", "flink-scheduler"]


def test_writing_profiles(tmp_path):
    run_page("docs/profiles.md", tmp_path)
    assert (tmp_path / "staging.yaml").exists()


def test_the_python_example(tmp_path):
    (code,) = [body for language, body in blocks((ROOT / "docs/python.md").read_text()) if language == "python"]
    assert "spark-scheduler spark-system" in run(sys.executable, "-c", code, cwd=tmp_path).out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_that_shows_commands_is_run_by_a_test(page):
    tests = "".join(file.read_text() for file in (ROOT / "tests").rglob("test_*.py"))
    shows_commands = any(language == "console" for language, _ in blocks(page.read_text()))
    assert not shows_commands or re.search(rf'run_page\(\s*"{page.relative_to(ROOT)}"', tests)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / (target or page.name)).read_text() if anchor or target.endswith(".md") else ""
        headings = {
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)
        }
        assert (page.parent / target).exists()
        assert not anchor or anchor in headings

import gzip
import http.server
import io
import json
import tarfile
import threading

import pytest
import yaml

from tests import bed
from tests.bed.upstream import write_chart
from tests.capped import run_capped
from tests.publish.mishaps import killed, out_of_space
from tests.publish.profiles import snapshot
from tests.publish.registries import helm_reporting_on_stdout
from volchart.catalog import versions
from volchart.crds import download

VERSION = "1.12.4"
SAVED = f"crds/v{VERSION}.yaml"
PROFILE = "# Ours.\napiVersion: volchart/v1\nname: prod\ntype: crds-only\nvolcano:\n  version: {}  # pinned\n"


def official_crds(version=VERSION):
    return bed.official_objects(version, "CustomResourceDefinition")


def specs(crds):
    return {crd["metadata"]["name"]: crd["spec"] for crd in crds}


def dump(objects):
    return yaml.dump_all(objects, Dumper=yaml.CSafeDumper)


@pytest.fixture
def profile(tmp_path):
    path = tmp_path / "my profiles" / "prod.yaml"
    path.parent.mkdir()
    path.write_text(PROFILE.format(VERSION))
    return path


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """The file that a pull from the official manifest saves."""
    folder = tmp_path_factory.mktemp("expected")
    (folder / "p.yaml").write_text(PROFILE.format(VERSION))
    bed.Volchart(cwd=folder)("crds", "pull", "p.yaml", "--from", bed.official_manifest(VERSION))
    return (folder / SAVED).read_text()


@pytest.fixture
def pull(volchart, profile):
    """Returns the saved file's text or, for `code=1`, the error, having checked that nothing was written."""

    def run(*args, code=0, using=volchart, env=None):
        before = snapshot(profile.parent)
        result = using("crds", "pull", profile, *args, code=code, env=env)
        if code == 0:
            return (profile.parent / SAVED).read_text()
        assert snapshot(profile.parent) == before
        return result.err

    return run


@pytest.fixture
def site():
    """A web server. `site(path, body, ...)` publishes an answer and returns its URL."""
    answers = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answers.get(self.path.partition("?")[0], (404, {}, b""))
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    def publish(path, body=b"", headers=None, status=200):
        answers[path] = (status, headers or {}, body)
        return f"http://127.0.0.1:{server.server_port}{path}"

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield publish
        server.shutdown()


@pytest.fixture(autouse=True)
def official_site(monkeypatch, site):
    """The official address, moved to loopback for every test."""
    url = site("/official", status=404)
    monkeypatch.setattr(versions, "manifest_url", lambda version: url)
    return lambda body: site("/official", body)


def packaged(chart):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
        tar.add(chart, "volcano")
    return archive.getvalue()


def test_the_official_release_is_the_default_and_renders_as_upstreams_crds(volchart, profile, official_site):
    official_site(bed.official_manifest(VERSION).read_bytes())

    report = volchart("crds", "pull", profile, "-o", "json").json()

    assert (report["verified"], report["changed"], report["crds"]) == (True, True, sorted(specs(official_crds())))
    assert profile.read_text() == PROFILE.format(VERSION) + f"crds:\n  source: {SAVED}\n"
    assert "builtin" not in volchart("render", profile, "--out", "out").err
    rendered = bed.Helm().template("volcano-crds", volchart.cwd / "out/charts/volcano-crds")
    assert specs(rendered) == specs(official_crds())
    assert volchart("crds", "pull", profile, "-o", "json").json()["changed"] is False


def test_an_official_download_that_differs_by_one_byte_is_refused(pull, official_site):
    official_site(bed.official_manifest(VERSION).read_bytes() + b"\n")

    assert f"not that of Volcano {VERSION}" in pull(code=1)


def test_a_release_without_a_known_checksum_must_be_named_by_url(pull, profile):
    profile.write_text(PROFILE.format("1.12.99"))

    assert "knows no checksum for Volcano 1.12.99; to use that release unchecked, pass --from http" in pull(code=1)


def test_a_url_is_followed_through_redirects_and_compression(pull, site, expected):
    packed = gzip.compress(bed.official_manifest(VERSION).read_bytes(), 1)
    url = site("/moved", status=302, headers={"Location": site("/file", packed, {"Content-Encoding": "gzip"})})

    assert pull("--from", url) == expected


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"status": 403}, "answered 403"),
        ({"body": b"<html>", "headers": {"Content-Type": "text/html"}}, "is a web page"),
        ({"body": b"kind: A", "headers": {"Content-Length": 999}}, "the transfer was cut off"),
        ({"status": 302, "headers": {"Location": "/file"}}, "too many redirects"),
        ({"body": b"#" * 2000}, "larger than the limit"),
        ({"body": b"a: [b"}, "is not valid YAML"),
    ],
)
def test_a_failed_download_names_its_cause_and_no_credential(pull, site, monkeypatch, answer, message):
    monkeypatch.setattr(download, "MAX_DOWNLOAD", 1000)
    url = site("/file", **answer).replace("//", "//me:hunter2@") + "?token=hunter2"

    error = pull("--from", url, code=1)

    assert message in error
    assert "hunter2" not in error


def test_a_server_that_is_down_or_has_no_tls_gives_one_line(pull, site):
    assert "Connection refused" in pull("--from", f"http://127.0.0.1:{bed.free_port()}/a", code=1)
    assert "REQUESTS_CA_BUNDLE" in pull("--from", site("/a").replace("http", "https"), code=1)


def test_a_folder_and_a_json_list_give_the_same_file(pull, tmp_path, expected):
    for number, crd in enumerate(official_crds()):
        file = tmp_path / "config" / f"part {number % 2}" / f"{number}.{'yml' if number % 3 else 'yaml'}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\ufeff" + dump([crd]), newline="\r\n")
    (tmp_path / "list.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": official_crds()}))

    assert pull("--from", "config") == expected
    assert pull("--from", "list.json") == expected


def test_a_chart_is_read_from_a_folder_an_archive_and_a_url(pull, volchart, tmp_path, site, expected):
    first, *others = official_crds()
    chart = write_chart(tmp_path / "chart", VERSION, others)
    (chart / "crds").mkdir()
    (chart / "crds/first.yaml").write_text(dump([first]))
    (tmp_path / "volcano.tgz").write_bytes(packaged(chart))

    for source, major in (("chart", 3), ("volcano.tgz", 4), (site("/volcano.tgz", packaged(chart)), 4)):
        assert pull("--from", source, using=volchart.using(bed.Helm(major))) == expected


def test_a_chart_is_read_from_a_registry(pull, volchart, tmp_path, expected):
    port = bed.free_port()
    (tmp_path / "volcano.tgz").write_bytes(packaged(write_chart(tmp_path / "chart", VERSION, official_crds())))
    chart = f"oci://127.0.0.1:{port}/my_charts/volcano"  # Helm remarks on an underscore
    with bed.Process([bed.tool("crane"), "registry", "serve", f"--address=127.0.0.1:{port}"], tmp_path / "log"):
        bed.wait_for(lambda: bed.listening("127.0.0.1", port))
        bed.Helm()("push", tmp_path / "volcano.tgz", chart.removesuffix("/volcano"), "--plain-http")
        helm3, helm4 = volchart.using(bed.Helm(3)), volchart.using(bed.Helm(4))

        assert "pass --plain-http" in pull("--from", chart, code=1, using=helm4)
        assert "give the chart's version" in pull("--from", f"{chart}:9.9.9", "--plain-http", code=1, using=helm4)
        assert pull("--from", chart, "--plain-http", env=helm_reporting_on_stdout(tmp_path)) == expected
        assert pull("--from", f"{chart}:{VERSION}", "--plain-http", using=helm3) == expected


def test_a_cluster_gives_its_crds_unless_they_are_builtin(pull, volchart, cluster, expected):
    source = ("--from", "cluster", "--kubeconfig", cluster.kubeconfig)
    assert "holds none of the CRDs" in pull(*source, code=1)
    bed.install_crds(cluster, VERSION)
    marks = {"meta.helm.sh/release-name": "volcano", "argocd.argoproj.io/tracking-id": "a:b"}
    cluster.patch("crd", "queues.scheduling.volcano.sh", {"metadata": {"annotations": marks, "labels": {"a": "b"}}})

    assert pull(*source) == expected

    builtin = {"metadata": {"annotations": {"volchart.io/schema": "builtin"}}}
    cluster.patch("crd", "queues.scheduling.volcano.sh", builtin)
    assert "builtin CRDs, which are not exact" in pull(*source, code=1)


def test_crds_of_another_version_or_with_one_missing_are_refused(pull, volchart, profile, tmp_path):
    commands = "commands.bus.volcano.sh"
    (tmp_path / "part.yaml").write_text(dump(crd for crd in official_crds() if crd["metadata"]["name"] != commands))

    assert "1.14" in pull("--from", bed.official_manifest("1.14.1"), code=1)
    assert commands in pull("--from", "part.yaml", code=1)

    profile.write_text(PROFILE.format(VERSION) + f"crds: {{skip: [{commands}]}}\n")
    assert commands not in pull("--from", "part.yaml")


def test_a_new_version_refuses_the_old_file_until_it_is_pulled(volchart, profile, pull):
    pull("--from", bed.official_manifest(VERSION))
    profile.write_text(profile.read_text().replace(f"version: {VERSION}", "version: 1.14.1"))

    assert "crds pull" in volchart("validate", profile, code=1).err
    volchart("crds", "pull", profile, "--from", bed.official_manifest("1.14.1"))
    volchart("validate", profile)


def test_a_full_disk_or_a_kill_leaves_the_profile_whole_and_the_next_run_finishes(pull, profile, site, expected):
    source, before = ("--from", bed.official_manifest(VERSION)), snapshot(profile.parent)
    command = ("crds", "pull", profile)
    assert "cannot write" in out_of_space((*command, *source), profile.parent).err
    chart = site("/volcano.tgz", gzip.compress(bytes(3000), 0))
    assert "the free space, or set TMPDIR" in out_of_space((*command, "--from", chart), profile.parent).err
    assert snapshot(profile.parent) == before

    killed((*command, *source), profile.parent, after_renames=1)
    assert profile.read_text() == PROFILE.format(VERSION)

    assert pull(*source) == expected
    assert SAVED in profile.read_text()


def test_an_archive_entry_that_leads_out_of_the_chart_is_refused(pull, volchart, helm, tmp_path):
    with tarfile.open(tmp_path / "volcano.tgz", "w:gz") as archive:
        archive.add(write_chart(tmp_path / "chart", VERSION, official_crds()), "volcano")
        archive.addfile(tarfile.TarInfo("volcano/../../outside"))

    assert "cannot read the chart" in pull("--from", "volcano.tgz", code=1, using=volchart.using(helm))


def test_a_file_that_volchart_did_not_write_is_not_replaced(pull, profile):
    (profile.parent / "crds").mkdir()
    (profile.parent / SAVED).write_text("# my notes\n")

    assert "volchart did not write it" in pull("--from", bed.official_manifest(VERSION), code=1)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("clster", 'did you mean "cluster"?'),
        ("", "does not exist"),
        ("ftp://127.0.0.1/a", "cannot read from ftp://"),
        ("oci://me:hunter2@127.0.0.1/a", "run `helm registry login` first"),
        ("oci://me:hunter2/x@127.0.0.1/a", "run `helm registry login` first"),
        ("http://", "no valid host"),
    ],
)
def test_a_source_that_cannot_be_one_is_named(pull, source, message):
    error = pull("--from", source, code=1)

    assert message in error
    assert "hunter2" not in error


def test_only_a_file_with_a_crd_release_can_take_crds(volchart, profile):
    profile.write_text(PROFILE.format(VERSION).replace("crds-only", "control-plane"))

    assert "installs no CRDs" in volchart("crds", "pull", profile, code=1).err
    assert "volchart init full-stack" in volchart("crds", "pull", "full-stack", code=1).err


@pytest.mark.parametrize("excess", [0, 1])
def test_a_download_is_taken_up_to_its_limit(profile, site, tmp_path, excess):
    url = site("/large", bed.official_manifest(VERSION).read_bytes().ljust(download.MAX_DOWNLOAD + excess, b"#"))
    code, text = run_capped(tmp_path, ("crds", "pull", profile, "--from", url))
    assert (code, "larger than the limit of 32 MiB" in text) == (excess, bool(excess)), text

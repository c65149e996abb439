"""`make test-data`, against a site on loopback."""

import http.server
import threading

import pytest

from tests import bed, download_data
from tests.bed import tools
from tests.download_data import sha256
from volchart.catalog.versions import MANIFEST_SHA256

FILES = {"volcano/a.yaml": b"a: 1\n", "crds/b.yaml": b"b: 2\r\n", "crds/c.yaml": "c: é\n".encode()}
PINNED = download_data.sources(download_data.SOURCES)


class Site(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix("/owner/repository/v1/")
        self.server.asked.append(name)
        if name not in self.server.files:
            self.send_error(404)
            return
        content = self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(content[:2] if name == self.server.cut_off else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with http.server.HTTPServer(("127.0.0.1", 0), Site) as server:
        server.files, server.asked, server.cut_off = dict(FILES), [], None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    lines = [f"{name} owner/repository/v1/{name} {sha256(content)}\n" for name, content in FILES.items()]
    (tmp_path / "sources.txt").write_text("".join(["# A comment.\n", "\n", *lines]))
    monkeypatch.setattr(download_data, "SOURCES", tmp_path / "sources.txt")
    monkeypatch.setattr(download_data, "FOLDER", tmp_path / "data")
    return tmp_path / "data"


def download(url):
    download_data.main(["--site", url])


def failure(url):
    with pytest.raises(SystemExit) as raised:
        download(url)
    return raised.value.code


def kept(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_second_run_downloads_only_what_is_gone_or_changed(site, folder, capsys):
    download(site.url)
    assert kept(folder) == FILES
    download(site.url)
    assert site.asked == list(FILES)
    assert "all 3 files; 0 were downloaded" in capsys.readouterr().out

    (folder / "volcano/a.yaml").unlink()
    (folder / "crds/c.yaml").write_text("edited")
    download(site.url + "/")
    assert site.asked[3:] == ["volcano/a.yaml", "crds/c.yaml"]
    assert kept(folder) == FILES


def test_a_wrong_checksum_keeps_nothing(site, folder):
    site.files["volcano/a.yaml"] = b"a: 2\n"
    message = failure(site.url)
    assert f"{site.url}/owner/repository/v1/volcano/a.yaml" in message
    assert sha256(b"a: 2\n") in message
    assert sha256(b"a: 1\n") in message
    assert not folder.exists()


def test_a_download_that_was_cut_off_finishes(site, folder):
    site.cut_off = "crds/b.yaml"
    assert "crds/b.yaml was cut off" in failure(site.url)
    assert list(kept(folder)) == ["volcano/a.yaml"]
    site.cut_off = None
    download(site.url)
    assert site.asked.count("volcano/a.yaml") == 1
    assert kept(folder) == FILES


def test_a_run_that_was_interrupted_while_writing_finishes(site, folder, monkeypatch):
    def half_written(file, content):
        with file.open("wb") as stream:
            stream.write(content[:2])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(type(folder), "write_bytes", half_written)
        assert "Run this again" in failure(site.url)
    assert not kept(folder).keys() & FILES.keys()
    download(site.url)
    assert kept(folder) == FILES


def test_an_error_names_the_place_and_the_cause(site, folder):
    assert "Connection refused" in failure(f"http://127.0.0.1:{bed.free_port()}")
    assert "unknown url type" in failure("no-scheme")
    folder.touch()
    assert f"cannot save the test data in {folder}" in failure(site.url)
    del site.files["volcano/a.yaml"]
    assert f"{site.url}/owner/repository/v1/volcano/a.yaml: HTTP Error 404" in failure(site.url)


def test_the_download_goes_where_the_tests_look_and_git_does_not():
    assert download_data.FOLDER == tools.DOWNLOADED
    assert f"{tools.DOWNLOADED.name}/" in (bed.ROOT / ".gitignore").read_text().splitlines()


def test_the_manifests_are_pinned_as_the_catalog_pins_them():
    checksums = {name.replace("volcano-extras/", "volcano/"): checksum for name, _, checksum in PINNED}
    for version in bed.VOLCANO_VERSIONS:
        assert checksums[f"volcano/v{version}.yaml"] == MANIFEST_SHA256[version]


def test_the_data_in_use_is_what_is_pinned():
    assert [name for name, _, checksum in PINNED if sha256(bed.shared(name).read_bytes()) != checksum] == []

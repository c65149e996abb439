import base64
import contextlib
import itertools
import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests import bed
from tests.bed.cli import PROGRAM
from tests.publish.profiles import BINPACK, SPARK, STACK_CHARTS, edit, installable, lock_of, locked, scheduler_only
from tests.publish.registries import (
    PASSWORD,
    USER,
    Registry,
    faulty,
    helm_reporting_on_stdout,
    make_keys,
    no_way_out,
    path_with,
)

LOGIN = ("--username", USER, "--password-stdin")


@pytest.fixture
def publish(volchart):
    def run(profile, url, *flags, helm=None, http=True, **options):
        flags = [*flags, "--output=json", *["--plain-http"] * http]
        env = {"PATH": path_with(helm or bed.Helm(4), "cosign")} | options.pop("env", {})
        return volchart("publish", profile, url, *flags, env=env, **{"stdin": f"{PASSWORD}\n"} | options)

    return run


@pytest.fixture
def team(tmp_path):
    return scheduler_only(tmp_path / "team.yaml")


@pytest.fixture
def pair(tmp_path):
    return scheduler_only(tmp_path / "team.yaml", SPARK, BINPACK)


def field(result, key="status"):
    return {chart["chart"]: chart[key] for chart in result.json()["charts"]}


def helm_login(helm, registry, *flags):
    helm("registry", "login", registry.host, *LOGIN, *flags, stdin=PASSWORD)


def test_published_charts_pull_back_byte_for_byte_and_install(
    volchart, publish, helm, private_registry, path, tmp_path, cluster
):
    profile = installable(tmp_path / "prod.yaml", exact_crds=False)
    first = publish(profile, private_registry.url(path), *LOGIN, helm=helm)
    assert field(first) == dict.fromkeys(STACK_CHARTS, "pushed")
    assert PASSWORD not in first.text + lock_of(profile).read_text()

    volchart("package", profile, "--out", "dist")
    volchart("render", profile, "--out", "out")
    helm_login(helm, private_registry, "--plain-http")
    releases = bed.releases_in(tmp_path / "out")
    for release in releases:
        name, exactly = release["name"], ("--version=0.1.0", "--plain-http")
        pulled = helm("pull", url := private_registry.url(f"{path}/prod/{name}"), *exactly, cwd=tmp_path)
        assert (tmp_path / f"{name}-0.1.0.tgz").read_bytes() == (tmp_path / f"dist/{name}-0.1.0.tgz").read_bytes()
        assert field(first, "digest")[name] in pulled.text
        assert locked(profile)[name]["published"] == {url.removeprefix("oci://"): field(first, "digest")[name]}
        helm.on(cluster).install(name, url, release["namespace"], *exactly)
        cluster.wait_for_crds()
    installed = helm.on(cluster).releases()
    assert {name: each["status"] for name, each in installed.items()} == dict.fromkeys(STACK_CHARTS, "deployed")
    assert cluster.get("Deployment", "spark-scheduler", "spark-system")
    assert cluster.get("Queue", "etl")
    helm.on(cluster).uninstall_output(tmp_path / "out")


def test_a_second_publish_pushes_nothing_and_an_edit_pushes_only_its_chart_after_bump(
    volchart, publish, helm, registry, path, pair
):
    publish(pair, registry.url(path), helm=helm)
    writes, lock = registry.writes(), lock_of(pair).read_text()
    assert set(field(publish(pair, registry.url(path), helm=helm)).values()) == {"unchanged"}
    edit(pair, "spark", logLevel=5)
    assert "volchart bump" in publish(pair, registry.url(path), helm=helm, code=1).err
    assert (registry.writes(), lock_of(pair).read_text()) == (writes, lock)
    volchart("bump", pair)
    after = publish(pair, registry.url(path), helm=helm)
    assert field(after) == {"spark-scheduler": "pushed", "binpack-scheduler": "unchanged"}
    assert registry.writes() > writes
    assert registry.charts(path) == {
        "team/spark-scheduler:0.1.0",
        "team/spark-scheduler:0.1.1",
        "team/binpack-scheduler:0.1.0",
    }


def test_two_profiles_share_a_path(publish, registry, path, team, tmp_path):
    for profile in (team, scheduler_only(tmp_path / "other.yaml", SPARK | {"logLevel": 5})):
        publish(profile, registry.url(f"{path}/"))
    assert registry.charts(path) == {"team/spark-scheduler:0.1.0", "other/spark-scheduler:0.1.0"}


def test_the_digest_is_the_same_under_either_helm_in_any_time_zone(publish, registry, path, tmp_path):
    profile = scheduler_only(tmp_path / "team.yaml", initialChartVersion="1.0.0+build.7")
    east = publish(profile, registry.url(f"{path}/a"), helm=bed.Helm(3), env={"TZ": "Asia/Tokyo"})
    west = publish(profile, registry.url(f"{path}/b"), helm=bed.Helm(4), env={"TZ": "America/Lima"})
    assert field(east, "digest") == field(west, "digest")
    assert "a/team/spark-scheduler:1.0.0_build.7" in registry.charts(path)
    assert field(publish(profile, registry.url(f"{path}/a"))) == {"spark-scheduler": "unchanged"}


def test_other_content_under_a_version_stops_every_push_and_the_way_out_works(volchart, publish, registry, path, team):
    publish(team, registry.url(path))
    volchart("bump", team, "--set", "spark-scheduler=0.4.0")
    publish(team, registry.url(path))
    lock_of(team).unlink()
    edit(team, schedulers=[BINPACK, SPARK | {"logLevel": 5}])
    writes = registry.writes()
    refusal = publish(team, registry.url(path), code=1).err
    assert f"other content under {registry.host}/{path}/team/spark-scheduler:0.1.0" in refusal
    assert registry.writes() == writes
    assert not lock_of(team).exists()
    volchart(*shlex.split(refusal.split("`")[1])[1:])
    again = publish(team, registry.url(path))
    assert field(again, "version") == {"binpack-scheduler": "0.1.0", "spark-scheduler": "0.4.1"}


def test_the_way_out_is_found_when_helm_remarks_on_an_underscore(publish, registry, path, team, tmp_path):
    publish(team, url := registry.url(f"{path}/my_charts"))
    lock_of(team).unlink()
    edit(team, "spark", logLevel=5)
    assert "--set spark-scheduler=0.1.1" in publish(team, url, env=helm_reporting_on_stdout(tmp_path), code=1).err


def test_a_version_that_appears_during_the_run_is_not_overwritten(volchart, publish, registry, path, team, tmp_path):
    volchart("package", scheduler_only(tmp_path / "rival/team.yaml", SPARK | {"logLevel": 5}), "--out", "rival")
    looks = []

    def rival_pushes_after_the_check(method, url):
        looks.append(url)
        if len(looks) == 2:
            archive = tmp_path / "rival/spark-scheduler-0.1.0.tgz"
            bed.Helm(4)("push", archive, registry.url(f"{path}/team"), "--plain-http")

    with faulty(registry, rival_pushes_after_the_check) as host:
        assert "pushed during this run" in publish(team, f"oci://{host}/{path}", code=1).err
    assert not any("uploads" in url for url in looks)


def test_a_dry_run_writes_nothing(publish, registry, path, team):
    assert field(publish(team, registry.url(path), "--dry-run")) == {"spark-scheduler": "missing"}
    assert registry.charts(path) == set()
    assert not lock_of(team).exists()


def test_a_missing_or_wrong_login_is_not_read_as_absent(publish, helm, private_registry, path, team):
    for flags in ((), LOGIN):
        refusal = publish(team, private_registry.url(path), *flags, "--dry-run", helm=helm, stdin="wrong", code=1)
        assert f"helm registry login {private_registry.host}" in refusal.err


def test_dockers_login_is_used(publish, helm, private_registry, path, team, home):
    auth = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    (home / ".docker").mkdir()
    (home / ".docker/config.json").write_text(json.dumps({"auths": {private_registry.host: {"auth": auth}}}))
    assert field(publish(team, private_registry.url(path), helm=helm)) == {"spark-scheduler": "pushed"}


def test_dockers_credential_helper_serves_helm_and_cosign(publish, private_registry, path, team, tmp_path, home):
    (home / ".docker").mkdir()
    (home / ".docker/config.json").write_text(json.dumps({"credHelpers": {private_registry.host: "test"}}))
    helper = tmp_path / "docker-credential-test"
    helper.write_text(f"#!/bin/sh\necho {shlex.quote(json.dumps({'Username': USER, 'Secret': PASSWORD}))}\n")
    helper.chmod(0o755)
    key, _ = make_keys(tmp_path, "team")
    with no_way_out() as (env, _):
        env |= {"PATH": f"{tmp_path}:{path_with(bed.Helm(4), 'cosign')}"}
        done = publish(team, private_registry.url(path), "--sign-key", key, env=env)
    assert field(done, "signature") == {"spark-scheduler": "signed"}


def test_a_cancelled_run_leaves_no_login_behind(registry, path, team, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    logins, uploads = [], itertools.count()

    def cancel_at_the_first_upload(method, url):
        if method == "POST" and next(uploads) == 0:  # Helm starts two at once
            logins.extend(scratch.rglob("config.json"))
            child.terminate()

    with faulty(registry, cancel_at_the_first_upload) as host:
        env = os.environ | {"PATH": path_with(bed.Helm(4)), "TMPDIR": str(scratch)}
        command = [PROGRAM, "publish", team, f"oci://{host}/{path}", "--plain-http", *LOGIN]
        with subprocess.Popen(command, stdin=subprocess.PIPE, env=env) as child:
            child.communicate(PASSWORD.encode())
    assert (child.returncode, len(logins), list(scratch.iterdir())) == (143, 1, [])


@pytest.mark.parametrize("system", ["linux", "other"])
def test_a_killed_run_leaves_no_login_behind(private_registry, path, team, tmp_path, system):
    (scratch := tmp_path / "scratch").mkdir()

    def kill_at_the_first_upload(method, url):
        if method == "PUT":  # by now it has logged in
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)

    script = (
        "import os\nfrom volchart.cli.main import main\n" + "del os.memfd_create\n" * (system == "other") + "main()"
    )
    with faulty(private_registry, kill_at_the_first_upload) as host:
        env = os.environ | {"PATH": path_with(bed.Helm(4)), "TMPDIR": str(scratch)}
        command = [sys.executable, "-c", script, "publish", team, f"oci://{host}/{path}", "--plain-http", *LOGIN]
        with subprocess.Popen(command, stdin=subprocess.PIPE, env=env, start_new_session=True) as child:
            child.communicate(PASSWORD.encode())
    left = b"".join(file.read_bytes() for file in scratch.rglob("*") if file.is_file())
    assert (child.returncode, bool(left)) == (-signal.SIGKILL, True)
    for form in (PASSWORD.encode(), json.dumps(PASSWORD).encode(), base64.b64encode(f"{USER}:{PASSWORD}".encode())):
        assert form not in left


@pytest.mark.parametrize("system", ["linux", "other"])
def test_a_login_for_one_run_serves_helm_3_and_cosign(
    publish, private_registry, path, team, tmp_path, monkeypatch, system
):
    if system == "other":
        monkeypatch.delattr(os, "memfd_create")
    key, _ = make_keys(tmp_path, "team")
    with no_way_out() as (env, _):
        done = publish(team, private_registry.url(path), *LOGIN, "--sign-key", key, helm=bed.Helm(3), env=env)
    assert field(done, "signature") == {"spark-scheduler": "signed"}


def test_the_password_reaches_no_command_line_and_stays_in_no_file(
    publish, private_registry, path, team, tmp_path, home
):
    spy = tmp_path / "bin/helm"
    spy.parent.mkdir()
    log = shlex.quote(str(tmp_path / "calls"))
    spy.write_text(f'#!/bin/sh\necho "$HELM_REGISTRY_CONFIG $*" >> {log}\nexec {bed.Helm(4).program} "$@"\n')
    spy.chmod(0o755)
    publish(team, private_registry.url(path), *LOGIN, env={"PATH": str(spy.parent)}, stdin=f"{PASSWORD}\r\n")
    calls = (tmp_path / "calls").read_text()
    assert " push " in calls
    assert PASSWORD not in calls
    assert not Path(calls.split()[0]).exists()
    assert not list(home.rglob("config.json"))


@pytest.mark.parametrize(
    ("where", "answer", "message"),
    [("manifests", 403, "403"), ("manifests", "drop", "EOF"), ("blobs", 404, "not found")],
)
def test_a_server_error_is_not_read_as_absent(publish, registry, path, team, where, answer, message):
    publish(team, registry.url(path))
    with faulty(registry, lambda method, url: answer if where in url else None) as host:
        refusal = publish(team, f"oci://{host}/{path}", "--dry-run", code=1).err
    assert "cannot read" in refusal
    assert message in refusal


@pytest.mark.parametrize(
    ("said", "hint", "tries"),
    [
        ("GET http://a/v2/b: response status code 501: Not Implemented", "cannot read", 1),
        ("unexpected status from HEAD request to http://a/v2/b: 503 Service Unavailable", "run the command again", 3),
        ("unexpected status from HEAD request to http://a/v2/b: 403 Forbidden", "may read and write", 1),
        ("pull access denied, repository does not exist: authorization failed", "helm registry login", 1),
    ],
)
def test_helms_words_decide_the_hint_and_the_retries(publish, registry, team, tmp_path, said, hint, tries):
    """A script speaks for Helm, which sleeps for seconds on a lasting 5xx. The last three are Helm 3.17's words."""
    (tmp_path / "helm").write_text(f'#!/bin/sh\necho >> "$0.calls"\necho "Error: {said}" >&2\nexit 1\n')
    (tmp_path / "helm").chmod(0o755)
    assert hint in publish(team, registry.url("charts"), env={"PATH": str(tmp_path)}, code=1).err
    assert (tmp_path / "helm.calls").read_text() == "\n" * tries


def test_passing_faults_are_retried(publish, helm, registry, path, team):
    faults = {"GET": ["drop", 429], "POST": ["drop"], "PUT": [503]}
    with faulty(registry, lambda method, url: faults[method].pop() if faults.get(method) else None) as host:
        publish(team, f"oci://{host}/{path}", helm=helm)
    assert not any(faults.values())
    assert registry.charts(path) == {"team/spark-scheduler:0.1.0"}


def test_a_run_that_was_cut_off_finishes_when_run_again(publish, registry, path, pair):
    manifests = []

    def down_from_the_second_manifest(method, url):
        if method == "PUT" and url.endswith("manifests/0.1.0"):
            manifests.append(url)
        return "drop" if len(manifests) == 2 else None

    with faulty(registry, down_from_the_second_manifest) as host:
        assert "continue where it stopped" in publish(pair, f"oci://{host}/{path}", code=1).err
        assert sum("published" in chart for chart in locked(pair).values()) == 1
        manifests.append("up again")
        assert sorted(field(publish(pair, f"oci://{host}/{path}")).values()) == ["pushed", "unchanged"]
    assert all("published" in chart for chart in locked(pair).values())


def test_a_private_ca_and_a_client_certificate_reach_helm_and_cosign(publish, helm, team, tmp_path):
    key, _ = make_keys(tmp_path, "team")
    with Registry(tmp_path / "tls", password=True, tls=True, client_certificates=True) as server:
        url, options = server.url("charts"), {"helm": helm, "http": False}
        assert "--ca-file" in publish(team, url, *LOGIN, **options, code=1).err
        client = ("--cert-file", server.folder / "tls.crt", "--key-file", server.folder / "tls.key")
        with no_way_out() as (env, _):
            done = publish(
                team, url, *LOGIN, "--ca-file", server.ca_file, *client, "--sign-key", key, env=env, **options
            )
    assert field(done, "signature") == {"spark-scheduler": "signed"}


def test_a_signature_verifies_with_the_right_key_only_offline(publish, private_registry, path, team, tmp_path):
    key, public = make_keys(tmp_path, "team", "secret")
    _, stranger = make_keys(tmp_path, "stranger")
    helm_login(bed.Helm(4), private_registry, "--plain-http")
    with no_way_out() as (env, outside_calls):

        def run(*flags, password="secret", **options):
            secret = {"COSIGN_PASSWORD": password}
            return publish(team, private_registry.url(path), *flags, env=env | secret, **options)

        assert "COSIGN_PASSWORD" in run("--sign-key", key, password="wrong", code=1).err
        assert "not the public half" in run("--sign-key", key, "--verify-key", stranger, code=1).err
        assert "not published" in run("--verify-key", public, code=1).err
        assert private_registry.charts(path) == set()
        run()
        assert "does not verify" in run("--verify-key", public, code=1).err
        assert field(run("--sign-key", key), "signature") == {"spark-scheduler": "signed"}
        writes = private_registry.writes()
        assert field(run("--sign-key", key), "signature") == {"spark-scheduler": "verified"}
        assert field(run("--verify-key", public), "signature") == {"spark-scheduler": "verified"}
        assert "does not verify" in run("--verify-key", stranger, code=1).err
        assert private_registry.writes() == writes
    assert outside_calls == []


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("127.0.0.1:1/charts", "write oci://127.0.0.1:1/charts"),
        ("http://127.0.0.1:1/charts", "--plain-http"),
        ("oci://127.0.0.1:1/Charts", "lower-case"),
        ("oci://127.0.0.1:1/charts:1.0.0", "give no tag"),
        ("oci://127.0.0.1:1/a/../b", "cannot be part of a repository name"),
        ("oci://127.0.0.1:1/" + "a" * 240, "255 characters"),
        ("oci://robot:hunter2@127.0.0.1:1/charts", "has a user name, password"),
        ("oci://", "is not a host name"),
    ],
)
def test_a_bad_address_is_explained(publish, team, url, message):
    refusal = publish(team, url, code=1).err
    assert message in refusal
    assert "hunter2" not in refusal


def test_a_key_in_place_of_its_path_is_not_shown(publish, registry, path, team):
    refusal = publish(team, registry.url(path), "--sign-key=-----BEGIN KEY-----\nhunter2", code=1).err
    assert "env://NAME" in refusal
    assert "hunter2" not in refusal


def test_placeholder_crds_are_not_published_unasked(publish, registry, path, tmp_path):
    profile = scheduler_only(tmp_path / "prod.yaml", type="full-stack")
    assert "crds pull" in publish(profile, registry.url(path), code=1).err

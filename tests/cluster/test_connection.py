"""Reaching a cluster: kubeconfigs, credentials, paging, and faults on the way."""

import base64
import json
import os
import socket
import ssl
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from tests import bed
from tests.bed.certificates import write_certificate
from tests.cluster.relay import Fault, Relay
from tests.cluster.site import Site, scheduler_only
from volchart.deploy.apply.writing import restore
from volchart.kube import client
from volchart.kube.client import connect, path_of
from volchart.kube.errors import ForbiddenError, KubeError, UnreachableError
from volchart.model import kinds

PROFILE = scheduler_only({"name": "binpack", "engine": "kube-scheduler", "version": "1.34.3"})


@pytest.fixture(scope="module")
def site(cluster, tmp_path_factory):
    return Site.of(cluster, 4, tmp_path_factory.mktemp("profiles"))


def kubeconfig(site, path, *, cluster=(), user=None, name="test"):
    config = json.loads(
        site.cluster.kubeconfig.read_text().replace('"test"', f'"{name}"').replace('"admin"', f'"{name}"')
    )
    config["clusters"][0]["cluster"].update(cluster)
    if user:
        config["users"][0]["user"] = user
    path.write_text(json.dumps(config))
    return path


def only_error(site, *flags, command="plan", env=None):
    result = site.volchart(command, site.write(PROFILE), *flags, code=1, env=env)
    [line] = result.text.splitlines()
    return line


def whoami(kube):
    return kube.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {})["status"]["userInfo"]


def plugin(folder, code):
    (folder / "plugin.py").write_text(code)
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": ["plugin.py"]}}


@pytest.mark.parametrize("command", ["plan", "apply", "status", "history", "uninstall"])
def test_a_cluster_that_is_down_is_one_line(site, tmp_path, command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"https://127.0.0.1:{closed.getsockname()[1]}"
        path = kubeconfig(site, tmp_path / "config", cluster={"server": server})
        line = only_error(site, "--kubeconfig", path, command=command)
    assert f'cannot reach {server} (context "test"): connection refused' in line


def test_a_server_that_never_answers_is_given_up_on(site, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "_FIRST_ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        path = kubeconfig(site, tmp_path / "config", cluster={"server": f"http://127.0.0.1:{silent.getsockname()[1]}"})
        assert "did not answer in time" in only_error(site, "--kubeconfig", path)


def test_an_expired_token_a_wrong_context_and_a_missing_helm_are_one_line_each(site, tmp_path):
    expired = kubeconfig(site, tmp_path / "config", user={"token": "hunter2"})
    assert "rejected the credentials; they may have expired" in only_error(site, "--kubeconfig", expired)
    assert 'did you mean "test"?' in only_error(site, "--context", "tests")
    assert "there is no kubeconfig at" in only_error(site, "--kubeconfig", tmp_path / "absent")
    assert "there is no `helm` on PATH" in only_error(site, env={"PATH": str(tmp_path)})
    assert 'HELM_DRIVER is "configmap"' in only_error(site, env={"HELM_DRIVER": "configmap"})


@pytest.mark.parametrize("text", ["users: [{token: hunter2", "hunter2", "[hunter2]", "contexts: [hunter2]", "{}", ""])
def test_a_broken_kubeconfig_is_named_and_never_quoted(site, tmp_path, text):
    (tmp_path / "config").write_text(text)
    line = only_error(site, "--kubeconfig", tmp_path / "config")
    assert str(tmp_path / "config") in line
    assert "hunter2" not in line


def test_a_kubeconfig_saved_on_windows_in_a_folder_with_spaces_works(site, tmp_path):
    path = tmp_path / "mes clés" / "config"
    path.parent.mkdir()
    text = json.dumps(json.loads(site.cluster.kubeconfig.read_text()), indent=2)
    path.write_bytes(f"\ufeff# é\n{text}\n".replace("\n", "\r\n").encode())
    assert connect(path).server == site.cluster.server


def test_volchart_and_helm_follow_the_first_file_of_kubeconfig_as_kubectl_does(site, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        elsewhere = f"https://127.0.0.1:{closed.getsockname()[1]}"
        (tmp_path / "empty").touch()
        other = kubeconfig(site, tmp_path / "other", cluster={"server": elsewhere}, name="other")
        files = [tmp_path / "absent", tmp_path / "empty", site.cluster.kubeconfig, other]
        env = {"KUBECONFIG": os.pathsep.join(map(str, files)), "HELM_KUBEAPISERVER": elsewhere}
        site.volchart("apply", site.write(PROFILE), "--yes", "--no-wait", env=env)
        env = {"KUBECONFIG": os.pathsep.join(map(str, reversed(files)))}
        site.volchart(
            "apply",
            site.write(PROFILE | {"defaults": {"logLevel": 5}}),
            "-y",
            "--no-wait",
            "--context",
            "test",
            env=env,
        )
    assert site.revisions() == {"binpack-scheduler": 2}


def test_a_credential_plugin_is_run_again_when_its_token_stops_working(site, tmp_path):
    def issue(name):
        site.cluster.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})
        (tmp_path / "token").write_text(site.cluster.as_service_account(name, "default").token)

    issue("first")
    answer = "{'apiVersion': 'client.authentication.k8s.io/v1', 'kind': 'ExecCredential', 'status': {'token': token}}"
    user = plugin(tmp_path, f"import json\ntoken = open('token').read()\nprint(json.dumps({answer}))")
    kube = connect(kubeconfig(site, tmp_path / "config", user=user))
    issue("second")
    site.cluster.delete("ServiceAccount", "first")
    bed.wait_for(lambda: whoami(kube)["username"].endswith(":second"), "the server to forget the first token")


@pytest.mark.parametrize(("year", "runs_again"), [(2000, True), (2999, False)])
def test_a_credential_plugin_is_run_again_once_its_token_has_expired(site, tmp_path, year, runs_again):
    status = {"token": site.cluster.token, "expirationTimestamp": f"{year}-01-01T00:00:00Z"}
    answer = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}
    user = plugin(tmp_path, f"open('ran', 'w').close()\nprint({json.dumps(answer)!r})")
    kube = connect(kubeconfig(site, tmp_path / "config", user=user))
    (tmp_path / "ran").unlink()
    assert kube.get(kinds.NAMESPACE, "default")
    assert (tmp_path / "ran").exists() == runs_again


def test_a_credential_plugin_that_fails_on_a_terminal_speaks_for_itself(site, tmp_path, monkeypatch, capfd):
    path = kubeconfig(site, tmp_path / "config", user=plugin(tmp_path, "raise SystemExit('your session has ended')"))
    with Path(os.devnull).open() as nothing:
        monkeypatch.setattr(sys, "stdin", nothing)
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        with pytest.raises(KubeError, match="failed: see what it printed;"):
            connect(path)
    assert "your session has ended" in capfd.readouterr().err


def test_a_token_is_neither_sent_in_the_clear_nor_quoted(site, tmp_path, relay):
    connect(relay.kubeconfig)
    assert {each.authorization for each in relay.requests} == {""}
    broken = kubeconfig(site, tmp_path / "config", user={"token": "hunter2\nmore"})
    assert only_error(site, "--kubeconfig", broken).startswith(f"error: {broken} is not a valid kubeconfig")


def test_the_servers_address_is_read_as_helm_reads_it(site, tmp_path):
    def serving(address):
        return kubeconfig(site, tmp_path / "config", cluster={"server": address})

    place = f"127.0.0.1:{site.cluster.port}"
    assert whoami(connect(serving(f"HTTPS://{place}"))) == whoami(connect(site.cluster.kubeconfig))
    assert f"http://{place}" in only_error(site, "--kubeconfig", serving(place))
    assert "is not a valid URL" in only_error(site, "--kubeconfig", serving("https://127.0.0.1:99999"))


def test_a_socks_proxy_without_its_package_is_one_line(site, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "urllib3.contrib.socks", None)
    proxy = {"proxy-url": f"socks5://127.0.0.1:{site.cluster.port}"}
    path = kubeconfig(site, tmp_path / "config", cluster=proxy)
    assert "needs the package PySocks" in only_error(site, "--kubeconfig", path, env={"NO_PROXY": "", "no_proxy": ""})


def test_a_credential_plugin_that_fails_is_named(site, tmp_path):
    user = plugin(tmp_path, "raise SystemExit('your session has ended')")
    line = only_error(site, "--kubeconfig", kubeconfig(site, tmp_path / "config", user=user))
    assert "the credential plugin" in line
    assert "your session has ended" in line


def test_an_oidc_token_is_not_renewed_at_an_issuer_whose_certificate_is_unknown(site, tmp_path):
    expired = base64.urlsafe_b64encode(b'{"exp": 100}').decode()
    config = {"id-token": f"a.{expired}.c", "idp-issuer-url": f"https://127.0.0.1:{site.cluster.port}"}
    user = {"auth-provider": {"name": "oidc", "config": config}}
    line = only_error(site, "--kubeconfig", kubeconfig(site, tmp_path / "config", user=user))
    assert "cannot be renewed" in line
    assert "CERTIFICATE_VERIFY_FAILED" in line


def test_a_kubeconfigs_impersonation_holds_as_it_does_for_helm(site, tmp_path):
    person = {
        "as": "viewer",
        "as-uid": "7",
        "as-groups": ["é", "山田\u3000太郎"],
        "as-user-extra": {"example.com/team": ["data"]},
    }
    kube = connect(kubeconfig(site, tmp_path / "config", user={"token": site.cluster.token, **person}))
    assert whoami(kube) == {
        "username": "viewer",
        "uid": "7",
        "groups": ["é", "山田\u3000太郎", "system:authenticated"],
        "extra": {"example.com/team": ["data"]},
    }
    with pytest.raises(ForbiddenError, match='User "viewer" cannot list'):
        list(kube.list(kinds.SECRET))


def test_a_list_goes_on_through_throttling_an_outage_and_an_expired_snapshot(site, relay, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 10)
    resume = site.cluster.request("GET", path_of(kinds.CLUSTER_ROLE), limit=10).json()["metadata"]["continue"]
    site.cluster.add_namespace("later")  # so that the list below begins at another snapshot
    faults = [Fault(429, {}, (("Retry-After", "0"),)), Fault(503, {}), Fault(410, {"metadata": {"continue": resume}})]
    relay.before = lambda request: faults.pop(0) if "continue=" in request.path and faults else None
    listed = [each["metadata"]["name"] for each in connect(relay.kubeconfig).list(kinds.CLUSTER_ROLE)]
    assert not faults
    assert listed == [each["metadata"]["name"] for each in site.cluster.list("ClusterRole")]


def test_a_write_is_sent_again_only_if_the_server_asks_for_that(relay):
    kube = connect(relay.kubeconfig)
    faults = [Fault(504, {}, (("Retry-After", "0"),)), Fault(504, {"message": "it may have landed"})]
    relay.before = lambda request: faults.pop(0)
    with pytest.raises(KubeError, match="it may have landed"):
        kube.delete(kinds.CONFIG_MAP, "absent", "default")
    assert len(relay.writes) == 2


@pytest.mark.parametrize("sent_again", [True, False], ids=["read", "write"])
def test_only_a_read_is_sent_again_when_its_answer_breaks_off(relay, sent_again):
    kube = connect(relay.kubeconfig)
    faults = [Fault(200, {}, (("Content-Length", "99"), ("Connection", "close")))]
    relay.before = lambda request: faults.pop() if faults else None
    if sent_again:
        assert kube.get(kinds.NAMESPACE, "default")["metadata"]["name"] == "default"
    else:
        with pytest.raises(UnreachableError, match="the connection broke"):
            kube.delete(kinds.CONFIG_MAP, "absent", "default")
    assert not faults


def test_a_read_that_times_out_is_not_sent_again(relay):
    kube = connect(relay.kubeconfig)
    relay.before = lambda request: time.sleep(1)
    with pytest.raises(UnreachableError, match="did not answer in time"):
        kube.request("GET", "/apis", timeout=0.2)
    relay.settle()
    assert [each.path for each in relay.requests] == ["/version", "/apis"]


def test_the_time_is_the_servers_and_goes_on_between_answers(relay):
    version = Fault(200, {"gitVersion": "v1.34.0"}, (("Date", "Mon, 01 Jan 2001 00:00:00 GMT"),))
    relay.before = lambda request: version
    then = datetime(2001, 1, 1, tzinfo=UTC)
    assert then < connect(relay.kubeconfig).now() < then + timedelta(minutes=1)


def strip_extensions(folder):
    """Issues tls.crt again with its name alone, and so with no Authority Key Identifier."""
    old = x509.load_pem_x509_certificate((folder / "tls.crt").read_bytes())
    builder = x509.CertificateBuilder(
        old.issuer, old.subject, old.public_key(), old.serial_number, old.not_valid_before_utc, old.not_valid_after_utc
    ).add_extension(old.extensions.get_extension_for_class(x509.SubjectAlternativeName).value, critical=False)
    authority = serialization.load_pem_private_key((folder / "ca.key").read_bytes(), None)
    (folder / "tls.crt").write_bytes(builder.sign(authority, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))


def test_an_older_clusters_certificate_is_accepted_as_kubectl_accepts_it_and_still_verified(site, tmp_path):
    write_certificate(tmp_path, "IP:127.0.0.1")
    strip_extensions(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "tls.crt", tmp_path / "tls.key")
    tls.load_verify_locations(tmp_path / "ca.crt")
    tls.verify_mode = ssl.CERT_REQUIRED

    def reach(settings):
        cluster = {"server": f"https://127.0.0.1:{relay.port}", "certificate-authority": "ca.crt"} | settings
        user = {"client-certificate": "tls.crt", "client-key": "tls.key"}
        return connect(kubeconfig(site, tmp_path / "config", cluster=cluster, user=user))

    stranger = {"certificate-authority": str(site.cluster.ca_file)}
    with Relay(site.cluster, tls) as relay:
        assert reach({}).get(kinds.NAMESPACE, "default")
        assert reach(stranger | {"insecure-skip-tls-verify": True}).get(kinds.NAMESPACE, "default")
        for wrong in (stranger, {"tls-server-name": "other.example"}):
            with pytest.raises(UnreachableError, match="TLS failed"):
                reach(wrong)
        with pytest.raises(KubeError, match="has an unusable certificate or key"):
            reach({"certificate-authority": "tls.key"})


@pytest.mark.parametrize("insecure", [False, True])
def test_an_inline_client_key_stays_in_no_file_that_a_kill_would_leave(site, tmp_path, monkeypatch, insecure):
    write_certificate(tmp_path, "IP:127.0.0.1")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "ca.crt")
    tls.load_cert_chain(tmp_path / "tls.crt", tmp_path / "tls.key")
    tls.verify_mode = ssl.CERT_REQUIRED
    files = {"client-certificate-data": "tls.crt", "client-key-data": "tls.key"}
    user = {key: base64.b64encode((tmp_path / name).read_bytes()).decode() for key, name in files.items()}
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    with Relay(site.cluster, tls) as relay:
        cluster = {"server": f"https://127.0.0.1:{relay.port}", "certificate-authority": "ca.crt"}
        config = kubeconfig(
            site, tmp_path / "config", cluster=cluster | {"insecure-skip-tls-verify": insecure}, user=user
        )
        for _ in range(2):
            assert connect(config).get(kinds.NAMESPACE, "default")
            assert [b"PRIVATE KEY" in file.read_bytes() for file in scratch.iterdir()] == [False]


def test_endless_throttling_ends_in_an_error(relay):
    kube = connect(relay.kubeconfig)
    relay.before = lambda request: Fault(429, {"message": "too many requests"}, (("Retry-After", "0"),))
    with pytest.raises(KubeError, match="is not serving: too many requests; try again later"):
        kube.get(kinds.NAMESPACE, "default")


def test_a_write_that_loses_a_race_is_made_again_and_keeps_the_other_writers_label(site, relay):
    desired = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "raced", "namespace": "default"}}
    site.cluster.create(desired)

    def race(request):
        if request.method == "PUT":
            site.cluster.patch("ConfigMap", "raced", {"metadata": {"labels": {"other": "writer"}}})

    relay.before = race
    restore(connect(relay.kubeconfig), desired | {"data": {"a": "b"}})
    live = site.cluster.get("ConfigMap", "raced")
    assert (live["data"], live["metadata"]["labels"], len(relay.writes)) == ({"a": "b"}, {"other": "writer"}, 2)

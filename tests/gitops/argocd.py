"""Argo CD's own repo server and controllers as local processes, with its own RBAC and settings."""

import contextlib
import json
import os
import re
import secrets
import shlex

from tests import bed
from tests.bed.network import in_private_network
from tests.publish.registries import PASSWORD, USER, path_with

NAMESPACE = "argocd"
_NOT_RUN = ("Deployment", "StatefulSet", "Service", "NetworkPolicy")


def need_argocd():
    return [bed.argocd_file(name) for name in ("argocd", "redis-server", "install.yaml", "git-verify-wrapper.sh")]


def charts_url(registry):
    """By name, because Argo CD finds no login for an IP address with a port."""
    return f"oci://localhost:{registry.port}/charts"


class ArgoCD:
    def __init__(self, cluster, processes):
        self.cluster, self._processes = cluster, processes

    def applications(self):
        return {item["metadata"]["name"]: item for item in self.cluster.list("applications.argoproj.io")}

    def status(self, name):
        return self.applications().get(name, {}).get("status", {})

    def add_cluster(self, name):
        """Names the cluster that Argo CD runs in."""
        metadata = {"name": name, "namespace": NAMESPACE, "labels": {"argocd.argoproj.io/secret-type": "cluster"}}
        entry = {"name": name, "server": "https://kubernetes.default.svc"}
        self.cluster.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": entry})

    def bootstrap(self, out):
        """Runs the kubectl commands of the folder's README."""
        (password := self.cluster.folder / "password").write_text(PASSWORD)
        for command in re.findall(r"^\$ kubectl (.*)", (out / "README.md").read_text(), re.MULTILINE):
            if " secret " not in command or not self._has_login():
                filled = command.replace("=USER", f"={USER}").replace("PASSWORD_FILE", str(password))
                self.cluster.kubectl(*shlex.split(filled), cwd=out)

    def _has_login(self):
        return bool(self.cluster.list("Secret", NAMESPACE, labels="argocd.argoproj.io/secret-type=repo-creds"))

    def look_now(self):
        """As a Git server's webhook does."""
        request = {"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}
        for name in self.applications():
            self.cluster.patch("applications.argoproj.io", name, request, NAMESPACE)

    def wait_for(self, condition, what):
        return bed.wait_for(condition, what, timeout=400, interval=1, detail=self._report)

    def wait_until_settled(self, parent, commit, *, out_of_sync=()):
        """The parent has this commit, and every Application is healthy, idle and in step with its source."""

        def is_settled(name, item):
            status = item.get("status", {})
            sync, spec = status.get("sync", {}), item["spec"]
            key = "sources" if "sources" in spec else "source"
            revisions = [each for each in sync.get("revisions", [sync.get("revision", "")]) if "." not in each]
            return (
                "operation" not in item
                and sync.get("comparedTo", {}).get(key) == spec[key]
                and set(revisions) <= {commit}
                and sync["status"] == ("OutOfSync" if name in out_of_sync else "Synced")
                and status["health"]["status"] == "Healthy"
            )

        def all_settled():
            found = self.applications()
            return parent in found and all(is_settled(name, item) for name, item in found.items())

        self.wait_for(all_settled, f"the Applications to settle at {commit}")

    def _report(self):
        def line(name, status):
            operation = {key: status.get("operationState", {}).get(key) for key in ("phase", "message")}
            stray = [each for each in status.get("resources", []) if each.get("status") != "Synced"]
            return f"{name}: {status.get('sync')} {status.get('health')} {operation} {status.get('conditions')} {stray}"

        states = [line(name, item.get("status", {})) for name, item in self.applications().items()]
        return "\n".join([*states, *(process.output()[-600:] for process in self._processes)])


def _install(cluster, manifest):
    cluster.add_namespace(NAMESPACE)
    for item in bed.documents(manifest.read_text()):
        if item["kind"] not in _NOT_RUN:
            cluster.apply(json.loads(json.dumps(item, default=str)), NAMESPACE)
    cluster.patch("Secret", "argocd-secret", {"stringData": {"server.secretkey": secrets.token_hex()}}, NAMESPACE)
    cluster.wait_for_crds()


def _wait_until_it_watches_settings(controller):
    """A starting controller reads argocd-cm and only then watches it, so it misses a patch that comes in between."""
    watching = "subscribed to settings updates"
    bed.wait_for(lambda: watching in controller.output(), "the application controller", detail=controller.output)


@contextlib.contextmanager
def running_argocd(cluster, folder):
    """It never polls, so an Application that waits for an event which does not come waits for ever."""
    program, redis, manifest, _ = need_argocd()
    assert in_private_network(), "the application controller serves its metrics on every address"
    _install(cluster, manifest)
    folder.mkdir(parents=True)
    cache, repo_server = bed.free_port(), bed.free_port()
    env = os.environ | {
        "PATH": os.pathsep.join([str(manifest.parent), path_with(bed.Helm(4), "kustomize", "git")]),
        "TMPDIR": str(folder),
        "ARGOCD_FAKE_IN_CLUSTER": "true",
        "ARGOCD_GPG_ENABLED": "false",
        "ARGOCD_ASK_PASS_SOCK": str(cluster.folder / "ask-pass.sock"),  # a socket's path must be short
        **dict.fromkeys(("ARGOCD_PLUGINSOCKFILEPATH", "ARGOCD_GNUPGHOME", "ARGOCD_CMP_WORKDIR"), str(folder)),
        **dict.fromkeys(("ARGOCD_TLS_DATA_PATH", "ARGOCD_SSH_DATA_PATH", "ARGOCD_GPG_DATA_PATH"), str(folder)),
    }
    parts = {
        "argocd-repo-server": [
            *("--address=127.0.0.1", f"--port={repo_server}", f"--redis=127.0.0.1:{cache}", "--client-ca-path="),
            *("--metrics-address=127.0.0.1", f"--metrics-port={bed.free_port()}"),
        ],
        "argocd-application-controller": [
            *(f"--repo-server=127.0.0.1:{repo_server}", f"--redis=127.0.0.1:{cache}", "--app-resync=86400"),
            *(f"--commit-server=127.0.0.1:{bed.free_port()}", f"--metrics-port={bed.free_port()}"),
        ],
        "argocd-applicationset-controller": [
            *(f"--argocd-repo-server=127.0.0.1:{repo_server}", "--enable-scm-providers=false"),
            *(f"--{name}-addr=127.0.0.1:{bed.free_port()}" for name in ("metrics", "probe", "webhook")),
        ],
    }
    with contextlib.ExitStack() as running:
        command = [redis, "--bind", "127.0.0.1", "--port", cache, "--save", ""]
        processes = [running.enter_context(bed.Process(command, folder / "redis.log", cwd=folder))]
        for name, flags in parts.items():
            own = {"ARGOCD_BINARY_NAME": name}
            if name.endswith("controller"):
                token = cluster.as_service_account(name, NAMESPACE).token
                own["KUBECONFIG"] = str(cluster.write_kubeconfig(name, token, namespace=NAMESPACE))
            process = bed.Process([program, *flags], folder / f"{name}.log", env=env | own, cwd=folder)
            processes.append(running.enter_context(process))
            bed.wait_for(lambda: bed.listening("127.0.0.1", repo_server), "the repo server", detail=process.output)
            if name == "argocd-application-controller":
                _wait_until_it_watches_settings(process)
        yield ArgoCD(cluster, processes)

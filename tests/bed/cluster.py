"""A real control plane on loopback: etcd, kube-apiserver and, on request, kube-controller-manager."""

import json
import secrets
import shutil
import tempfile
from pathlib import Path

import requests

from tests.bed.api import Api, ApiError
from tests.bed.certificates import write_certificate
from tests.bed.process import Process, free_port, run, wait_for
from tests.bed.tools import tool

# Not the node controllers, which would evict everything from Nodes that send no heartbeat.
CONTROLLERS = (
    "deployment,replicaset,statefulset,daemonset,job,cronjob,garbagecollector,namespace,serviceaccount,disruption,"
    "clusterrole-aggregation,root-ca-cert-publisher,persistentvolume-binder,pvc-protection,pv-protection"
)

# The API server's flags for MutatingAdmissionPolicy, which is off by default before Kubernetes 1.36.
MUTATING_POLICIES = (
    "--feature-gates=MutatingAdmissionPolicy=true",
    "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
)

_OWN_OBJECTS = (
    ("Service", "kubernetes", "default"),
    ("ConfigMap", "kube-apiserver-legacy-service-account-token-tracking", "kube-system"),
)


class _Impersonated(Api):
    def __init__(self, cluster, user, group):
        super().__init__(cluster.server, cluster.ca_file, cluster.token)
        self._identity = {"Impersonate-User": user, "Impersonate-Group": group}

    def request(self, *args, headers=None, **options):
        return super().request(*args, headers=self._identity | (headers or {}), **options)


class Cluster(Api):
    """Use as `with Cluster() as cluster`. Its own requests, and `cluster.kubeconfig`, are an administrator's."""

    def __init__(self, *, flags=(), controllers=False):
        self._flags, self._controllers = flags, controllers
        self._processes = []
        self._user_token, self._scheduler_token = secrets.token_hex(16), secrets.token_hex(16)
        super().__init__(server=None, ca_file=None, token=secrets.token_hex(16))

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.folder = Path(tempfile.mkdtemp(prefix="volchart-cluster-"))
        try:
            self._write_credentials()
            # Another cluster can take a port between our choosing and binding it.
            wait_for(self._start_servers, "free ports", timeout=300)
            self._wait_for_own_objects()
            self.kubeconfig = self.write_kubeconfig("admin", self.token)
            self.user_kubeconfig = self.write_kubeconfig("user", self._user_token)
            self.add_namespace("default")
            if self._controllers:
                self.start_controllers()
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self):
        self._stop_processes()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _stop_processes(self):
        while self._processes:
            self._processes.pop().stop()

    def _spawn(self, name, *args):
        process = Process([tool(name), *args], self.folder / f"{name}.log", cwd=self.folder)
        self._processes.append(process)

    def log(self, program):
        return (self.folder / f"{program}.log").read_text(errors="replace")

    def _write_credentials(self):
        write_certificate(self.folder, "IP:127.0.0.1")
        self.ca_file = self.folder / "ca.crt"
        (self.folder / "tokens.csv").write_text(
            f"{self.token},admin,1,system:masters\n{self._user_token},user,2\n"
            f"{self._scheduler_token},system:kube-scheduler,3\n"
        )

    def _start_servers(self):
        self.port = free_port()
        self.server = f"https://127.0.0.1:{self.port}"
        etcd, peer = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
        # The API server dials webhooks at their Service's address, so the range must be on loopback. It is made from
        # the port, so that two clusters never give out the same address.
        services = f"127.{self.port // 256}.{self.port % 256}.0/24"
        self._spawn(
            "etcd",
            f"--data-dir=etcd-{self.port}",
            "--unsafe-no-fsync",
            "--heartbeat-interval=20",
            "--election-timeout=100",
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        )
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--service-cluster-ip-range={services}",
            "--tls-cert-file=tls.crt",
            "--tls-private-key-file=tls.key",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=tls.crt",
            "--service-account-signing-key-file=tls.key",
            "--feature-gates=WatchList=false",  # It needs a newer etcd, and breaks plain watches without one.
            "--enable-priority-and-fairness=false",
            "--profiling=false",
            *self._flags,
        )
        wait_for(lambda: self._dead() or self._ready(), "the API server", timeout=240, detail=self._last_lines)
        if dead := self._dead():
            if "address already in use" not in dead.output():
                raise AssertionError(f"the cluster did not start:\n{self._last_lines()}")
            self._stop_processes()
            dead.log.unlink()
        return not dead

    def _dead(self):
        return next((process for process in self._processes if process.code is not None), None)

    def _last_lines(self):
        return "\n".join(process.output()[-2000:] for process in self._processes)

    def _ready(self):
        try:
            return self.request("GET", "/readyz").ok
        except (ApiError, requests.ConnectionError):
            return False

    def _wait_for_own_objects(self):
        """Ready does not mean that the server has made these. A test that compares the cluster would see them come."""
        wait_for(lambda: all(self.get(*each) for each in _OWN_OBJECTS), "the API server's own objects", interval=0.02)

    def start_controllers(self):
        """Adds kube-controller-manager: Deployments then get pods, and deletions cascade."""
        if (self.folder / "kube-controller-manager.log").exists():
            return
        self._spawn(
            "kube-controller-manager",
            f"--kubeconfig={self.kubeconfig}",
            f"--controllers={CONTROLLERS}",
            f"--root-ca-file={self.ca_file}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
        )
        wait_for(lambda: self.get("ConfigMap", "kube-root-ca.crt"), "the controllers", detail=self._last_lines)

    def start_scheduler(self):
        """Adds Kubernetes' own scheduler, with the rights that it has in any cluster."""
        self._spawn(
            "kube-scheduler",
            f"--kubeconfig={self.write_kubeconfig('scheduler', self._scheduler_token)}",
            "--leader-elect=false",
            "--secure-port=0",
        )

    def write_kubeconfig(self, name, token, path=None, namespace="default"):
        path = path or self.folder / f"{name}.kubeconfig"
        cluster = {"server": self.server, "certificate-authority": str(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": name, "namespace": namespace}}],
            "current-context": "test",
        }
        path.touch(mode=0o600)
        path.write_text(json.dumps(config))
        return path

    def as_user(self):
        """A client for the user named `user`, who has no rights until a test binds a role."""
        return Api(self.server, self.ca_file, self._user_token)

    def as_member(self, group):
        """A client for somebody who has only the rights of that group."""
        return _Impersonated(self, "member", group)

    def member_kubeconfig(self, group):
        """A kubeconfig for the same."""
        path = self.write_kubeconfig(group, self.token)
        config = json.loads(path.read_text())
        config["users"][0]["user"] |= {"as": "member", "as-groups": [group]}
        path.write_text(json.dumps(config))
        return path

    def as_service_account(self, name, namespace, *, while_secret=None):
        """A client with a new token, which dies with the Secret named `while_secret`."""
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token"
        bound = while_secret and {"apiVersion": "v1", "kind": "Secret", "name": while_secret}
        issued = self.request("POST", path, {"spec": {"expirationSeconds": 86400, "boundObjectRef": bound}}).json()
        return Api(self.server, self.ca_file, issued["status"]["token"])

    def service_account_kubeconfig(self, name, namespace):
        return self.write_kubeconfig(f"{namespace}.{name}", self.as_service_account(name, namespace).token)

    def kubectl(self, *args, **options):
        cache = f"--cache-dir={self.folder / 'kubectl-cache'}"
        return run(tool("kubectl"), f"--kubeconfig={self.kubeconfig}", cache, *args, **options)

    def add_namespace(self, name, labels=None):
        """Makes a namespace, and the ServiceAccount without which it takes no pods."""
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels or {}}})
        self.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}, name)

    def add_node(self, name, labels=None, *, cpu=8, memory="64Gi", taints=(), resources=None):
        """A Ready Node with nothing behind it."""
        capacity = {"cpu": str(cpu), "memory": memory, "pods": "500", **(resources or {})}
        labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **(labels or {})}
        status = {"capacity": capacity, "allocatable": capacity, "conditions": [{"type": "Ready", "status": "True"}]}
        self.create(
            {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status}
        )
        # This also drops the not-ready taint that every new Node is given.
        return self.patch("Node", name, {"spec": {"taints": list(taints)}})

    def wait_for_crds(self):
        def served(crd):
            return self.resource(crd["metadata"]["name"])

        crds = self.list("CustomResourceDefinition")
        wait_for(lambda: all(map(served, crds)), "the CRDs to be served")

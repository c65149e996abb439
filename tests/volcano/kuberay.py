"""The real KubeRay operator, its workloads, and a stand-in for the Ray dashboard that it asks about a job."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.volcano.operators import running_operator
from tests.volcano.workloads import pod_spec

FILES = ("kuberay-operator", "kuberay-operator-chart/Chart.yaml")
SETTINGS = ("batchScheduler.name=volcano", "leaderElectionEnabled=false")


class _Dashboard(BaseHTTPRequestHandler):
    """Says that every job has succeeded. KubeRay still waits for the submitter to end."""

    def do_GET(self):
        answer = json.dumps({"status": "SUCCEEDED"}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def running_kuberay(stack):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Dashboard) as dashboard:
        threading.Thread(target=dashboard.serve_forever, daemon=True).start()
        # KubeRay calls the dashboard by its Service's DNS name. With a proxy, it looks up no name.
        env = {"HTTP_PROXY": f"http://127.0.0.1:{dashboard.server_port}"}
        try:
            with running_operator(stack, FILES[0], "kuberay", SETTINGS, env=env, dials=[dashboard.server_port]) as ray:
                yield ray
        finally:
            dashboard.shutdown()


def _template(app, **fields):
    return {"metadata": {"labels": {"app": app}}, "spec": pod_spec(**fields)}


def ray_cluster(name, queue=None, *, workers=2):
    group = {"groupName": "cpu", "replicas": workers, "maxReplicas": 50, "template": _template(name)}
    return {
        "apiVersion": "ray.io/v1",
        "kind": "RayCluster",
        "metadata": {"name": name, "labels": {"volcano.sh/queue-name": queue} if queue else {}},
        "spec": {"headGroupSpec": {"template": _template(name)}, "workerGroupSpecs": [group]},
    }


def ray_job(name, queue=None):
    cluster = ray_cluster(name, queue)
    spec = {"entrypoint": "python tune.py", "shutdownAfterJobFinishes": True, "rayClusterSpec": cluster["spec"]}
    submitter = _template(f"{name}-submitter", restartPolicy="Never")
    return cluster | {"kind": "RayJob", "spec": spec | {"submitterPodTemplate": submitter}}

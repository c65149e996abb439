"""A real Prometheus on loopback, and the kinds of the operator that is not there."""

import contextlib
import http.client
import json
from urllib.parse import urlencode

from tests.bed import Process, free_port, tool, wait_for


def serve_operator_kinds(cluster, *kinds):
    """CRDs that take any spec."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    for kind in kinds:
        plural = f"{kind.lower()}s"
        spec = {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        about = {"name": f"{plural}.monitoring.coreos.com"}
        cluster.apply(
            {
                "apiVersion": "apiextensions.k8s.io/v1",
                "kind": "CustomResourceDefinition",
                "metadata": about,
                "spec": spec,
            }
        )
    cluster.wait_for_crds()


class Prometheus(Process):
    def __init__(self, folder, jobs, groups):
        self.port = free_port()
        config = {
            "global": {"scrape_interval": "3s", "evaluation_interval": "2s"},
            "rule_files": ["rules.json"],
            "scrape_configs": jobs,
        }
        (folder / "rules.json").write_text(json.dumps({"groups": groups}))
        (folder / "prometheus.yml").write_text(json.dumps(config))
        super().__init__(
            [tool("prometheus"), f"--web.listen-address=127.0.0.1:{self.port}"], folder / "prometheus.log", cwd=folder
        )
        wait_for(self._ready, "Prometheus", detail=self.output)

    def _ready(self):
        assert self.code is None, self.output()
        with contextlib.suppress(OSError):
            return self._get("/-/ready")[0] == 200

    def _get(self, path):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read()

    def api(self, path, **parameters):
        status, body = self._get(f"/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, f"{parameters}: {body}"
        return json.loads(body)["data"]

    def query(self, expression, *labels):
        """Each value, by those of its labels."""
        found = self.api("query", query=expression)["result"]
        return {tuple(each["metric"].get(label, "") for label in labels): float(each["value"][1]) for each in found}

    def firing(self):
        labels = ("alertname", "component", "scheduler", "queue_name")
        return {" ".join(filter(None, each)) for each in self.query('ALERTS{alertstate="firing"}', *labels)}

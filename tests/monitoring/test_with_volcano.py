"""A real Prometheus finds and scrapes the real programs, with the rules that are in the cluster."""

import json
import re
from types import SimpleNamespace

import pytest

from tests.bed import Volchart, wait_for
from tests.monitoring.prometheus import Prometheus, serve_operator_kinds
from tests.profiles import kube_scheduler
from tests.volcano.conftest import version  # noqa: F401
from tests.volcano.stack import full_stack, render, running_stack, scheduler
from tests.volcano.workloads import vcjob

GPU = "nvidia.com/gpu"
ALERTS = {name: {"after": "6s"} for name in ("noLeader", "admissionDown", "queueStarving", "workWaiting")}
WAITING = {
    "VolcanoQueueStarving scheduler spark etl",
    "VolcanoWorkWaiting scheduler spark etl",
    "VolcanoWorkWaiting scheduler volcano batch",
}


def scrape_jobs(cluster, folder):
    """The jobs that volchart prints, with a kubeconfig and a token in place of a pod's own."""
    jobs = Volchart(cwd=folder)("monitoring", "scrape-configs", "main.yaml", "-o", "json").json()["scrape_configs"]
    for job in jobs:
        job["kubernetes_sd_configs"][0]["kubeconfig_file"] = str(cluster.kubeconfig)
        if "authorization" in job:
            job["authorization"] = {"credentials": cluster.token}
    login = {"authorization": {"credentials": cluster.token}, "tls_config": {"ca_file": str(cluster.ca_file)}}
    keep = {"source_labels": ["__name__"], "regex": "apiserver_admission_webhook_request_total", "action": "keep"}
    targets = {"static_configs": [{"targets": [f"127.0.0.1:{cluster.port}"]}], "metric_relabel_configs": [keep]}
    return [*jobs, {"job_name": "apiserver", "scheme": "https", "scrape_interval": "10s", **login, **targets}]


@pytest.fixture(scope="module")
def site(version, tmp_path_factory):  # noqa: F811
    """Two schedulers with the shared view, one with a standby. In `batch` a job runs and one is never admitted."""
    folder = tmp_path_factory.mktemp("monitoring")
    schedulers = [
        scheduler("volcano", {"name": "batch", "deserved": {"cpu": 4, GPU: 2}, "capability": {"cpu": 4, GPU: 2}}),
        scheduler("spark", {"name": "etl", "deserved": {"cpu": 8}}, replicas=2),
        kube_scheduler("binpack"),
    ]
    with running_stack(folder) as stack:
        cluster = stack.cluster
        serve_operator_kinds(cluster, "PrometheusRule", "ServiceMonitor")
        cluster.add_node("volcano", {"pool": "volcano"}, resources={GPU: "4"})
        stack.add_pool("spark")
        monitoring = {"alerts": ALERTS, "dashboards": True}
        stack.install(render(folder, "main", **full_stack(version, *schedulers, monitoring=monitoring)))
        running, nowhere = vcjob("running", "volcano", "batch"), vcjob("nowhere", "spark", "etl")
        running["spec"]["tasks"][0]["template"]["spec"]["containers"][0]["resources"]["limits"] = {GPU: "1"}
        running["spec"]["tasks"][0]["template"]["spec"]["containers"][0]["resources"]["requests"][GPU] = "1"
        nowhere["spec"]["tasks"][0]["template"]["spec"]["nodeSelector"] = {"zone": "none"}
        stack.placements(running)
        stack.submit(nowhere)
        stack.submit(vcjob("large", "volcano", "batch", cpu=2))
        groups = [group for each in cluster.list("PrometheusRule") for group in each["spec"]["groups"]]
        (holder,) = cluster.list("ConfigMap", labels="grafana_dashboard=1")
        dashboard = json.loads(*holder["data"].values())
        with Prometheus(folder, scrape_jobs(cluster, folder), groups) as prometheus:

            def wait_until_firing(alerts, meanwhile=lambda: None):
                def fires():
                    meanwhile()
                    return prometheus.firing() == alerts

                def state():
                    return f"{prometheus.firing()}\n{prometheus.query('up', 'job', 'pod')}\n{prometheus.output()}"

                wait_for(fires, f"exactly {alerts}", interval=1, detail=state)

            wait_until_firing(WAITING)
            yield SimpleNamespace(**locals())


def queries(panel, scheduler=".+"):
    """By legend, with Grafana's variables filled in."""
    variables = {"$scheduler": scheduler, "$queue": ".+", "$__rate_interval": "1m"}
    return {
        target["legendFormat"]: re.sub(r"\$[a-z_]+", lambda found: variables[found[0]], target["expr"])
        for target in panel.get("targets", [])
    }


def test_every_metric_of_volcanos_that_is_used_exists_and_every_rule_is_healthy(site):
    expressions = [rule["expr"] for group in site.groups for rule in group["rules"]]
    expressions += [query for panel in site.dashboard["panels"] for query in queries(panel).values()]
    used = set(re.findall(r"\b(?:volcano|leader|apiserver)_\w+", " ".join(expressions)))
    assert len(used) > 15

    def missing():
        return used - set(site.prometheus.api("label/__name__/values"))

    # The API server's page is large, and a busy machine may not have scraped it yet.
    wait_for(lambda: not missing(), "every metric", timeout=60, interval=1, detail=lambda: str(missing()))
    assert {rule["health"] for group in site.prometheus.api("rules")["groups"] for rule in group["rules"]} == {"ok"}


def test_each_panel_shows_what_is_so_and_each_queue_under_its_owner(site):
    panels = {panel["title"]: panel for panel in site.dashboard["panels"]}

    def shown(title, legend, *labels, scheduler=".+"):
        return site.prometheus.query(queries(panels[title], scheduler)[legend], *labels)

    assert [
        query for each in panels.values() for query in queries(each).values() if not site.prometheus.query(query)
    ] == []
    assert shown("Replicas up", "{{scheduler}}", "scheduler") == {("volcano",): 1, ("spark",): 2}
    assert all(shown("Cycles per second", "{{scheduler}}", "scheduler").values())
    assert shown("CPUs", "{{queue_name}} held", "queue_name", scheduler="volcano") == {("batch",): 2, ("default",): 0}
    assert shown("CPUs", "{{queue_name}} asked for", "queue_name", scheduler="spark") == {("etl",): 2}
    assert (
        shown("GPUs and other devices", "{{queue_name}} {{resource}} held", "queue_name", "resource")["batch", GPU] == 2
    )
    assert shown("Waiting jobs", "{{queue_name}}", "queue_name") == {("batch",): 1, ("etl",): 1, ("default",): 0}
    waiting = [name for (name,) in shown("Oldest jobs that wait", "", "job_name")]
    assert sorted(name.split("-")[0] for name in waiting) == ["large", "nowhere"]
    hint = Volchart()(
        "why", f"podgroup/{waiting[0]}", "-n", "default", "--kubeconfig", site.cluster.kubeconfig, code=None
    )
    assert waiting[0] in hint.out


def test_stopping_programs_fires_their_alerts_and_no_others(site):
    cluster, alerts = site.cluster, WAITING | {"VolcanoAdmissionDown admission"}

    def stop(name, namespace):
        cluster.patch("Deployment", name, {"spec": {"replicas": 0}}, namespace)

    stop("volcano-admission", "volcano-system")
    site.wait_until_firing(alerts, lambda: [cluster.refusal(vcjob("late", "spark", "etl")) for _ in range(5)])
    stop("spark-scheduler", "spark-system")
    alerts = {each for each in alerts if "spark" not in each} | {"VolcanoNoLeader scheduler spark"}
    site.wait_until_firing(alerts)
    stop("binpack-scheduler", "binpack-system")
    stop("volcano-controllers", "volcano-system")
    alerts = {each for each in alerts if "batch" not in each}
    site.wait_until_firing(alerts | {"VolcanoNoLeader scheduler binpack", "VolcanoNoLeader controller"})

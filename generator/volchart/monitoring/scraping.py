"""Scrape jobs for a Prometheus that runs in the cluster without the operator."""

from typing import Any

from volchart.monitoring.subjects import Program

_TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token"


def scrape_job(program: Program) -> dict[str, Any]:
    selector = ",".join(f"{key}={value}" for key, value in sorted(program.pod_labels.items()))
    pods = {
        "role": "pod",
        "namespaces": {"names": [program.namespace]},
        "selectors": [{"role": "pod", "label": selector}],
    }
    # kube-scheduler has one port for health and metrics, signs its own certificate, and asks for a token.
    secure = {
        "scheme": "https",
        "authorization": {"credentials_file": _TOKEN},
        "tls_config": {"insecure_skip_verify": True},
    }
    port = "health" if program.https else "metrics"
    return {
        "job_name": f"{program.namespace}/{program.name}",
        **(secure if program.https else {}),
        "kubernetes_sd_configs": [pods],
        "relabel_configs": [
            {"source_labels": ["__meta_kubernetes_pod_container_port_name"], "regex": port, "action": "keep"},
            {"source_labels": ["__meta_kubernetes_pod_phase"], "regex": "Running", "action": "keep"},
            {"source_labels": ["__meta_kubernetes_pod_name"], "target_label": "pod"},
            *({"target_label": label, "replacement": value} for label, value in program.target_labels.items()),
        ],
    }

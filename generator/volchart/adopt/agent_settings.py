"""Reads the running colocation agent into the `agent` section of a profile."""

import json
import re

from semver import Version

from volchart.adopt.component import LiveComponent, Section
from volchart.adopt.pod_settings import flag_settings, report_unread, shared_pod_settings
from volchart.catalog.agents import AGENT_CONFIG_KEY, AGENT_CONFIG_MAP, AGENT_ENV, host_mounts
from volchart.deploy.plan.field_diff import SERVER_DEFAULTS
from volchart.files.manifests import Manifest
from volchart.model.containers import command_words
from volchart.model.fields import list_at, text_at
from volchart.profile.upstream import agent_security
from volchart.releases.agent import AGENT_INIT_SECURITY, AGENT_SECURITY

_INIT_CONTAINER = "volcano-agent-init"
_LOG_REDIRECTION = re.compile(r"1?>>|(1?>>)?/var/log/volcano/agent/volcano-agent\.log|2>&1")
_SCRAPE = {"path": "/metrics", "port": "3300", "scheme": "http", "scrape": "true"}
# Upstream's values for fields that volchart's chart sets to the same effect.
_STOCK_SPEC = {"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": "10%"}}}
_STOCK_POD = {"hostNetwork": True, "dnsPolicy": "Default"}
_STOCK_CONTAINER = {
    "livenessProbe": {
        "httpGet": {"path": "/healthz", "port": 3300, "scheme": "HTTP"},
        "initialDelaySeconds": 60,
        "timeoutSeconds": 5,
        "periodSeconds": 10,
        "successThreshold": 1,
        "failureThreshold": 5,
    }
}


def agent_settings(live: LiveComponent, version: Version) -> Section:
    _take_host_mounts(live, version)
    arguments, env = live.arguments, list_at(live.container, "env")
    cni_config = next((each.get("value", "") for each in env if each["name"] == "CNI_CONF_FILE_PATH"), "")
    names = {resource: arguments.take(f"extend-resource-{resource}-name") for resource in ("cpu", "memory")}
    init = next((each for each in list_at(live.pod, "initContainers") if each["name"] == _INIT_CONTAINER), None)
    section: Section = {
        "enabled": True,
        "namespace": live.install.namespace,
        "features": arguments.take_list("supported-features"),
        "extendedResources": {resource: name for resource, name in names.items() if name} or None,
        "cgroupRoot": arguments.take("kube-cgroup-root"),
        **({"cniConfigPath": cni_config.removeprefix("/host")} if cni_config else {}),
        "tolerations": [],
        **shared_pod_settings(live, version),
        "env": [each for each in env if each["name"] not in AGENT_ENV],
        "securityContext": live.pod.get("securityContext", {}),
        "containerSecurityContext": _security(live, live.container, AGENT_SECURITY),
        "initContainerSecurityContext": _security(live, init, AGENT_INIT_SECURITY) if init else {},
        **flag_settings(live),
        "config": _config(live),
    }
    section["podAnnotations"] = {
        key: value
        for key, value in section["podAnnotations"].items()
        if value != _SCRAPE.get(key.removeprefix("prometheus.io/"))
    }
    if section.pop("topologySpreadConstraints", None):
        live.lose(
            "topologySpreadConstraints", "sets `topologySpreadConstraints`, for which a profile's `agent` has no key"
        )
    _report_the_rest(live, init)
    return section


def _take_host_mounts(live: LiveComponent, version: Version) -> None:
    paths = {each["name"]: text_at(each, "hostPath", "path").rstrip("/") for each in list_at(live.pod, "volumes")}
    for mount in host_mounts(version):
        live.chart_volumes.add(mount.name)
        if paths.get(mount.name, mount.host_path) != mount.host_path:
            message = f'does not take the volume "{mount.name}" from the host path {mount.host_path}'
            live.lose(f"volumes.{mount.name}", message, f"{mount.host_path} is mounted")


def _security(live: LiveComponent, container: Manifest, chart: Section) -> Section:
    return agent_security(live.pod.get("securityContext", {}), container.get("securityContext", {}), chart)


def _config(live: LiveComponent) -> Section:
    """Read the agent's config. The agent creates this ConfigMap when it first starts, and users then edit it."""
    text = text_at(live.install.find("ConfigMap", AGENT_CONFIG_MAP), "data", AGENT_CONFIG_KEY)
    try:
        config = json.loads(text or "{}")
    except (ValueError, RecursionError):
        config = None
    if isinstance(config, dict):
        return config
    live.lose("config", f"has a config in {AGENT_CONFIG_MAP} that is not a JSON object", "it gets the default config")
    return {}


def _report_the_rest(live: LiveComponent, init: Manifest | None) -> None:
    program, *words = command_words(live.container) or [""]
    values = {value for each in live.program.flags.values() for value in each}
    plain = (word.startswith("-") or word in values or _LOG_REDIRECTION.fullmatch(word) for word in words)
    if program.rpartition("/")[2] != live.program.kind.program or not all(plain):
        live.lose("command", "has a command that does more than start the agent", "only the agent is run")
    elif any(map(_LOG_REDIRECTION.fullmatch, words)):
        live.remarks.note("the agent's log moves from /var/log/volcano/agent/volcano-agent.log to `kubectl logs`")
    if init and (init["image"], command_words(init)) != (live.container["image"], ["/usr/local/bin/install.sh"]):
        live.lose(
            f"containers.{_INIT_CONTAINER}", "has changed its init container", "the chart's init container is used"
        )
    report_unread(live, SERVER_DEFAULTS | _STOCK_SPEC | _STOCK_POD | _STOCK_CONTAINER, init)

"""What stands in for each image that volchart's charts run."""

import json
import re
from pathlib import Path

import yaml

from tests.bed.process import run
from tests.bed.tools import VOLCANO_PROGRAMS, tool, volcano_program

# Never vc-agent, which would change this machine's cgroups and network.
RUN_PROGRAMS = (*VOLCANO_PROGRAMS, "vc-agent-scheduler")
KNOWN_IMAGES = {*RUN_PROGRAMS, "kube-scheduler", "caddy"}
METRICS_PORTS = {"vc-scheduler": 8080, "vc-controller-manager": 8081, "vc-agent-scheduler": 8080}


def image_of(container):
    """Its image's last name, and its version."""
    name, _, tag = container["image"].partition("@")[0].rpartition("/")[2].partition(":")
    return name, tag.removeprefix("v")


def is_system_pod(pod):
    return all(image_of(container)[0] in KNOWN_IMAGES for container in pod["spec"]["containers"])


def entrypoint(container):
    name, version = image_of(container)
    return volcano_program(version, name) if name in RUN_PROGRAMS else tool(name)


def image_files(container):
    """Paths inside the image, and where those files are here."""
    return {"/usr/bin/caddy": tool("caddy")} if image_of(container)[0] == "caddy" else {}


def fill_path(container, folder):
    """Links only the programs that the image has, so that a script which needs another fails here too."""
    name = image_of(container)[0]
    folder.mkdir()
    if name == "kube-scheduler":
        return
    busybox = tool("busybox")
    for applet in run(busybox, "--list").out.split():
        (folder / applet).symlink_to(busybox)
    for program in {"vc-webhook-manager": ("openssl", "kubectl"), "caddy": ("caddy",)}.get(name, ()):
        (folder / program).symlink_to(tool(program))


def flag_value(args, name, default=None):
    values = [arg.partition("=")[2] for arg in args if arg.startswith(f"--{name}=")]
    return values[-1] if values else default


def local_flags(program, args, address, kubeconfig):
    """Flags that move a program's ports to its pod's address, and stand in for in-cluster credentials."""
    if program == "kube-scheduler":
        return [f"--bind-address={address}", *(_kube_scheduler_credentials(args, kubeconfig) if kubeconfig else [])]
    if program not in RUN_PROGRAMS:
        return []

    def moved(name, port):
        return f"--{name}=" + re.sub(r"^(0\.0\.0\.0)?:", f"{address}:", flag_value(args, name, f":{port}"))

    flags = [moved("healthz-address", 11251)]
    if program in METRICS_PORTS:
        flags.append(moved("listen-address", METRICS_PORTS[program]))
    else:
        flags.append(f"--listen-address={address}")
    if kubeconfig and not flag_value(args, "kubeconfig"):
        flags.append(f"--kubeconfig={kubeconfig}")
    return flags


def _kube_scheduler_credentials(args, kubeconfig):
    # Given --config, it takes the kubeconfig from that file alone.
    config = yaml.safe_load(Path(flag_value(args, "config")).read_text())
    config.setdefault("clientConnection", {})["kubeconfig"] = str(kubeconfig)
    local = kubeconfig.with_name("kube-scheduler.json")
    local.write_text(json.dumps(config))
    return [
        f"--config={local}",
        f"--authentication-kubeconfig={kubeconfig}",
        f"--authorization-kubeconfig={kubeconfig}",
    ]

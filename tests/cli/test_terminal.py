"""Every command on a real terminal of 80 columns, with names as long as Kubernetes allows."""

import json
import re
import subprocess
import time
from contextlib import contextmanager
from unittest import mock

import pytest
import typer.main

from tests import bed
from tests.adopt.installs import install
from tests.bed.terminal import COLUMNS, on_terminal
from tests.cluster.site import NO_ADMISSION, Site, deployment, full_stack, pod_spec, queue, scheduler
from tests.publish.registries import Registry
from volchart.cli import spinner
from volchart.cli.main import app
from volchart.kube.transport import Transport


def long_name(start, length=63):
    return f"zz{start}-of-the-machine-learning-platform-in-the-european-data-centres"[: length - 1] + "z"


PROFILE, SCHEDULER, TEAM = long_name("profile", 40), long_name("scheduler", 30), long_name("team", 40)
QUEUE, HAND_MADE, NAMESPACE, POD = map(long_name, ("queue", "legacy", "namespace", "pod"))
NAMES = (PROFILE, SCHEDULER, TEAM, QUEUE, HAND_MADE, NAMESPACE, POD)
FILE = f"{PROFILE}.yaml"
ADOPT = "adopt adopted.yaml --namespace volcano-system"

# Each is a command line, its exit code and something that it must show. They run in this order.
WITHOUT_CLUSTER = [
    (f"init --name {PROFILE} --out {long_name('profile', 40)}-new.yaml", 0, "volchart render"),
    (f"init --from-values values.yaml --name {PROFILE} --out converted.yaml", 0, "custom.controller_replicas"),
    (f"validate {FILE} old.yaml", 1, "error:"),
    (f"show {FILE}", 0, QUEUE),
    (f"render {FILE}", 0, f"output/{PROFILE}/charts/{SCHEDULER}-scheduler"),
    (f"images {FILE} --sources", 0, "vc-scheduler"),
    ("schema", 0, "apiVersion"),
    (f"monitoring scrape-configs {FILE}", 0, "scrape_configs"),
    (f"monitoring dashboard {FILE}", 0, "panels"),
    (f"diff old.yaml {FILE} --objects", 0, "goes from 8 to 64"),
    (f"lint {FILE} work.json", 1, POD),
    (f"bump {FILE}", 0, f"{SCHEDULER}-scheduler"),
    (f"package {FILE}", 0, "sha256:"),
    (f"publish {FILE} oci://REGISTRY/charts --plain-http", 0, f"/charts/{PROFILE}/{SCHEDULER}-scheduler"),
    (f"gitops {FILE} --engine helmfile --out {long_name('profile', 40)}-deploy", 0, "files written"),
]
INSTALLING = [
    ("plan old.yaml", 0, f"{QUEUE} is added"),
    ("apply old.yaml --no-wait", 0, "[y/N]"),
]
INSTALLED = [
    (f"plan {FILE} --full", 0, "Pods that restart:"),
    (f"apply {FILE} --yes --no-wait", 0, "goes from 8 to 64"),
    (f"status {FILE}", 0, NAMESPACE),
    (f"rollback {FILE} {SCHEDULER}-scheduler --yes --no-wait", 0, "goes from 64 to 8"),
    (f"history {FILE}", 0, "replicas goes from 2 to 1"),
    (f"usage {FILE}", 0, QUEUE),
    ("usage --by namespace", 0, NAMESPACE),
    (f"why pod/{POD} -n {NAMESPACE}", 0, POD),
    (f"doctor {FILE}", 1, "error:"),
    (f"verify {FILE} --yes --timeout 1", 1, f"Scheduler {SCHEDULER}"),
    (f"queues import {FILE}", 0, HAND_MADE),
]
UNINSTALLING = [(f"uninstall {FILE} --yes", 0, "would lose its scheduler")]
ON_UPSTREAMS_INSTALL = [
    (f"{ADOPT} --release volcano --dry-run", 0, "Releases: 3 to install."),
    ("adopt draft.yaml --namespace volcano-system --release volcano --profile-only --with-queues", 0, "Review"),
    (f"{ADOPT} --release volcano --yes --no-wait", 0, "To go back:"),
    (f"{ADOPT} --undo --dry-run", 0, "to restore"),
    ("crds pull adopted.yaml --from cluster", 0, "11 CRDs"),
]


def commands(group=None, words=()):
    group = group or typer.main.get_command(app)
    yield " ".join(words), group
    for name, inner in getattr(group, "commands", {}).items():
        yield from commands(inner, (*words, name))


def profile(cpu, **settings):
    team = {"name": TEAM, "scheduler": SCHEDULER, "namespaces": [NAMESPACE], "sharedQueues": [QUEUE]}
    limits = {"cpu": cpu, "memory": "256Gi", "nvidia.com/gpu": 8}
    second = scheduler(SCHEDULER, {"name": QUEUE, "capability": limits}, aliases=["spark", "flink"], **settings)
    return full_stack(scheduler("volcano"), second, name=PROFILE, teams=[team], admission=NO_ADMISSION)


def write_profiles(folder):
    (folder / "old.yaml").write_text(json.dumps(profile(8), indent=2))
    (folder / FILE).write_text(json.dumps(profile(64, replicas=2, logLevel=5), indent=2))


def may_be_wide(line):
    """One name, or one command to copy: the terminal folds it, and still gives it back whole."""
    return re.fullmatch(r"\s*([-+~=] )?(\S+|`[^`]+`\S*|(\$|volchart|helm|kubectl|Next:) .*)", line)


def check_fit(screen):
    assert [line for line in screen.lines if len(line) > COLUMNS and not may_be_wide(line)] == [], screen.text
    starts = re.findall(r"zz[a-z][\w-]*", screen.text)
    assert [each for each in starts if not each.startswith(NAMES)] == [], screen.text
    assert "…" not in screen.text
    assert [line for line in screen.lines if line.count("`") % 2] == []


@contextmanager
def silent_waits():
    """Collects each request to a cluster, and each program that starts, while no spinner is on the screen."""
    found = []

    def watched(real):
        def call(self, *args, **options):
            # Another thread may be printing a line, for which the spinner is erased.
            deadline = time.monotonic() + 2
            while not spinner._shown:
                if time.monotonic() > deadline:
                    found.append(args)
                    break
                time.sleep(0.001)
            return real(self, *args, **options)

        return call

    with (
        mock.patch.object(Transport, "request", watched(Transport.request)),
        mock.patch.object(subprocess.Popen, "__init__", watched(subprocess.Popen.__init__)),
    ):
        yield found


def run_all(volchart, steps, registry=""):
    screens = []
    for command, code, shown in steps:
        with silent_waits() as waits:
            screen = on_terminal(volchart, *command.replace("REGISTRY", registry).split(), code=code, typed="y\n")
        assert waits == [], command
        assert shown in " ".join(screen.text.split()), screen.text
        if not command.startswith(("schema", "monitoring")):  # these print files, which must not be wrapped
            print(f"$ volchart {command}\n{screen.text}")  # noqa: T201 (for `pytest -s`)
            check_fit(screen)
        screens.append(screen)
    return screens


def test_no_command_is_left_out():
    lines = [
        f"{step[0]} " for step in (*WITHOUT_CLUSTER, *INSTALLING, *INSTALLED, *UNINSTALLING, *ON_UPSTREAMS_INSTALL)
    ]
    names = [name for name, command in commands() if not hasattr(command, "commands")]
    assert len(names) > 20
    assert [name for name in names if not any(line.startswith(f"{name} ") for line in lines)] == []


def test_the_commands_that_need_no_cluster(volchart, tmp_path):
    write_profiles(tmp_path)
    (tmp_path / "work.json").write_text(json.dumps(deployment(POD, "volcano", QUEUE)))
    (tmp_path / "values.yaml").write_text("custom: {controler_replicas: 2}")
    (tmp_path / "registry").mkdir()
    with Registry(tmp_path / "registry") as registry:
        run_all(volchart.using(bed.Helm()), WITHOUT_CLUSTER, registry.host)


def test_the_commands_that_work_on_a_cluster(fresh_cluster, tmp_path):
    site = Site.of(fresh_cluster, 4, tmp_path)
    write_profiles(tmp_path)
    fresh_cluster.kubectl("create", "namespace", NAMESPACE)
    fresh_cluster.kubectl("create", "serviceaccount", "default", "--namespace", NAMESPACE)
    _, applied = run_all(site.volchart, INSTALLING)
    for activity in ("Connecting to", "Comparing with the cluster", "Changing the cluster"):
        assert activity in applied.raw
        assert activity not in applied.text
    fresh_cluster.create(queue(HAND_MADE, weight=2))
    about = {"name": POD, "namespace": NAMESPACE, "annotations": {"scheduling.volcano.sh/queue-name": QUEUE}}
    fresh_cluster.create({"apiVersion": "v1", "kind": "Pod", "metadata": about, "spec": pod_spec(SCHEDULER)})
    run_all(site.volchart, INSTALLED)

    revisions = site.volchart("history", FILE, f"{SCHEDULER}-scheduler", "-o", "json").json()["revisions"]
    assert f"queue {QUEUE}: capability.cpu goes from 8 to 64" in revisions[1]["changes"]
    assert any(each.startswith("restarts Deployment") for each in revisions[1]["changes"])
    header, *rows = site.volchart("history", FILE, f"{SCHEDULER}-scheduler").out.splitlines()
    assert header.split() == ["RELEASE", "NAMESPACE", "REVISION", "STATUS", "UPDATED", "CHART", "APP", "DESCRIPTION"]
    assert [row.split()[2] for row in rows] == ["1", "2", "3"]
    assert "Rollback to 1: queue" in rows[2]
    (uninstalled,) = run_all(site.volchart, UNINSTALLING)
    assert "The release volcano-crds is removed, but its objects stay" in uninstalled.text
    assert "No pods restart." not in uninstalled.text


def test_adopting_upstreams_default_install_has_a_short_plan(fresh_cluster, volchart):
    volchart = volchart.using(bed.Helm(), fresh_cluster)
    install(fresh_cluster, "1.15.1", helm=bed.Helm())
    full = volchart(*ON_UPSTREAMS_INSTALL[0][0].split(), "--full").out
    plan, *_ = run_all(volchart, ON_UPSTREAMS_INSTALL)

    assert len(plan.lines) <= 120
    assert max(map(len, plan.lines)) <= COLUMNS
    assert plan.lines[2] == "At risk:"
    assert plan.text.index("Pods that restart:") < plan.text.index("volcano-crds in")
    for left_out in (
        "type: full-stack",
        "livenessProbe",
        "meta.helm.sh/release-name",
        "+ ClusterRole vcjob-editor-role",
    ):
        assert left_out in full
        assert left_out not in plan.text


@pytest.mark.parametrize("name", [name for name, _ in commands()])
def test_help_fits_and_has_an_example(volchart, name):
    screen = on_terminal(volchart, *name.split(), "--help")
    assert max(map(len, screen.lines)) <= COLUMNS
    assert re.search(rf"Examples?:\n +volchart {name}", screen.text)
    assert not re.search(r"(?m)\w-$|<(str|list|int|path)|\[\[|Default:", screen.text), screen.text
    assert screen.text.isascii()

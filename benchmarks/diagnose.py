"""How the time and memory of lint and doctor grow with their input."""

import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tests import bed
from tests.bed.cli import PROGRAM
from tests.diagnose.clinic import Clinic, queue
from tests.workloads.samples import DEPLOYMENT, GROUP, PROFILE, pod, pod_group, template

WORKLOADS = (500, 2000)
PODS = (1250, 5000)
PODS_PER_GROUP = 5
PODS_PER_MISTAKE = 250
RUNS = 3


class Cost(NamedTuple):
    seconds: float  # of CPU, which other work on the machine disturbs less than the clock
    mebibytes: float


def measure(*args, cwd, prepare=lambda: None):
    """The cheapest of a few runs of the installed program, and the JSON that it printed."""
    costs = []
    for _ in range(RUNS):
        prepare()
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen([PROGRAM, *args, "-o", "json"], cwd=cwd, stdout=output)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            output.seek(0)
            report = json.load(output)
        costs.append(Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(costs), report


def show(name, unit, costs):
    (few, small), (many, large) = costs.items()
    for size, cost in costs.items():
        print(f"{name:<18}{size:>6,} {unit:<10}{cost.seconds:6.2f} s of CPU{cost.mebibytes:6.0f} MiB")
    print(f"{'':<18}{many / few:.0f} times the input takes {large.seconds / small.seconds:.1f} times as long")


def lint(folder):
    (folder / "volchart.yaml").write_text(PROFILE)
    for flags, key in (((), "findings"), (("--fix",), "fixed")):
        costs = {}
        for count in WORKLOADS:
            text = "---\n".join(DEPLOYMENT.replace("web", f"web-{number}") for number in range(count))
            command = ("lint", "volchart.yaml", "work.yaml", *flags)
            costs[count], report = measure(
                *command, cwd=folder, prepare=lambda text=text: (folder / "work.yaml").write_text(text)
            )
            assert len(report[key]) == 2 * count, "every workload has two faults"
        show(" ".join(["lint", *flags]), "workloads", costs)


def add_pod(cluster, number):
    group = f"group-{number // PODS_PER_GROUP}"
    if number % PODS_PER_GROUP == 0:
        cluster.create(pod_group("q1" if number % PODS_PER_MISTAKE else "absent", group, members=PODS_PER_GROUP))
    pods = template("volcano", annotations={GROUP: group})
    pods["spec"]["containers"][0]["env"] = [{"name": f"SETTING_{each}", "value": "x" * 40} for each in range(20)]
    cluster.create(pod(pods, f"pod-{number}"))


def doctor(folder):
    with bed.Cluster() as cluster, ThreadPoolExecutor(4) as pool:
        bed.install_upstream(cluster, "1.15.1", edit=bed.fail_open)
        for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"):
            cluster.kubectl("delete", kind, "--all")  # nothing answers them, and each call would wait
        for name in ("default", "q1"):
            cluster.create(queue(name))
        Clinic(cluster, bed.Volchart()).start_pods()
        costs = {}
        for made, count in zip((0, *PODS), PODS, strict=False):
            list(pool.map(lambda number: add_pod(cluster, number), range(made, count)))
            costs[count], report = measure("doctor", "--kubeconfig", cluster.kubeconfig, cwd=folder)
            stuck = [each for each in report["findings"] if each["object"].startswith("Pod ")]
            assert len(stuck) == count // PODS_PER_MISTAKE * PODS_PER_GROUP, "doctor must have read every page"
        show("doctor", "pods", costs)


def main():
    with tempfile.TemporaryDirectory() as folder, bed.isolated(Path(folder)):
        lint(Path(folder))
        doctor(Path(folder))


if __name__ == "__main__":
    main()

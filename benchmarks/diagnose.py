"""How the time and memory of lint and doctor grow with their input."""

import json
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.creating import create_all
from benchmarks.measure import measure, medians, print_ratio
from tests import bed
from tests.bed.cli import PROGRAM
from tests.diagnose.clinic import Clinic, queue
from tests.workloads.samples import DEPLOYMENT, GROUP, PROFILE, pod, pod_group, template

WORKLOADS = (500, 2000)
PODS = (1250, 5000)
PODS_PER_GROUP = 5
PODS_PER_MISTAKE = 250
MEBIBYTES = 300


def run(folder, *args):
    """One run, which exits with 1 for its findings. Its report stays in the folder."""
    return measure("sh", "-c", '"$@" -o json >report.json; test $? -le 1', "sh", PROGRAM, *args, cwd=folder)


def last_report(folder):
    return json.loads((folder / "report.json").read_text())


def show(name, unit, sizes, costs):
    (few, many), (small, large) = sizes, costs
    print_ratio(f"{name}, {many:,} {unit} against {few:,}, time", large.seconds, small.seconds, "s", many / few)
    print_ratio(f"{name}, {many:,} {unit}, memory against its limit", large.mebibytes, MEBIBYTES, "MiB", 1)


def lint(folder, count, *flags):
    text = "---\n".join(DEPLOYMENT.replace("web", f"web-{number}") for number in range(count))
    (folder / "work.yaml").write_text(text)
    (folder / "volchart.yaml").write_text(PROFILE)
    cost = run(folder, "lint", "volchart.yaml", "work.yaml", *flags)
    assert len(last_report(folder)["fixed" if flags else "findings"]) == 2 * count, "every workload has two faults"
    return cost


def pod_and_group(number):
    group = f"group-{number // PODS_PER_GROUP}"
    if number % PODS_PER_GROUP == 0:
        yield pod_group("q1" if number % PODS_PER_MISTAKE else "absent", group, members=PODS_PER_GROUP)
    pods = template("volcano", annotations={GROUP: group})
    pods["spec"]["containers"][0]["env"] = [{"name": f"SETTING_{each}", "value": "x" * 40} for each in range(20)]
    yield pod(pods, f"pod-{number}")


def doctor(folder):
    with bed.Cluster() as cluster:
        bed.install_upstream(cluster, "1.15.1", edit=bed.fail_open)
        for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"):
            cluster.kubectl("delete", kind, "--all")  # nothing answers them, and each call would wait
        for name in ("default", "q1"):
            cluster.create(queue(name))
        Clinic(cluster, bed.Volchart()).start_pods()
        costs = []
        for made, count in zip((0, *PODS), PODS, strict=False):
            create_all(cluster, [each for number in range(made, count) for each in pod_and_group(number)])
            costs += medians(partial(run, folder, "doctor", "--kubeconfig", cluster.kubeconfig))
            stuck = [each for each in last_report(folder)["findings"] if each["object"].startswith("Pod ")]
            assert len(stuck) == count // PODS_PER_MISTAKE * PODS_PER_GROUP, "doctor must have read every page"
        show("doctor", "pods", PODS, costs)


def main():
    with tempfile.TemporaryDirectory() as folder:
        for flags in ((), ("--fix",)):
            costs = medians(*(partial(lint, Path(folder), count, *flags) for count in WORKLOADS))
            show(" ".join(["lint", *flags]), "workloads", WORKLOADS, costs)
        doctor(Path(folder))

"""How the time and memory of `usage` grow with a cluster's pods."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.creating import create_all
from benchmarks.diagnose import last_report, run
from benchmarks.measure import medians, print_ratio
from tests import bed
from tests.diagnose.clinic import Clinic, queue
from tests.workloads.samples import GROUP, pod, pod_group, template

PODS = (2000, 20000)
PODS_PER_GROUP = 5
PODS_PER_NODE = 100
GROUPS_PER_WAITING = 10
QUEUES = 20
MEBIBYTES = 200


def gang(number):
    group, node = f"group-{number}", f"node-{number * PODS_PER_GROUP // PODS_PER_NODE}"
    waits = number // QUEUES % GROUPS_PER_WAITING == 0
    status = {"status": {"phase": "Inqueue" if waits else "Running"}}
    yield pod_group(f"q{number % QUEUES}", group, members=PODS_PER_GROUP) | status
    pods = template("volcano", annotations={GROUP: group}, **({} if waits else {"nodeName": node}))
    pods["spec"]["containers"][0]["env"] = [{"name": f"SETTING_{each}", "value": "x" * 40} for each in range(20)]
    for member in range(PODS_PER_GROUP):
        yield pod(pods, f"{group}-{member}")


def main():
    with tempfile.TemporaryDirectory() as name, bed.Cluster() as cluster:
        folder, costs = Path(name), []
        bed.install_upstream(cluster, "1.15.1", edit=bed.fail_open)
        for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"):
            cluster.kubectl("delete", kind, "--all")  # nothing answers them, and each call would wait
        for number in range(QUEUES):
            cluster.create(queue(f"q{number}", capability={"cpu": 10000}))
            cluster.patch("Queue", f"q{number}", {"status": {"state": "Open"}}, subresource="status")
        Clinic(cluster, bed.Volchart()).start_pods()
        for made, count in zip((0, *PODS), PODS, strict=False):
            for number in range(made // PODS_PER_NODE, count // PODS_PER_NODE):
                cluster.add_node(f"node-{number}", cpu=PODS_PER_NODE)
            numbers = range(made // PODS_PER_GROUP, count // PODS_PER_GROUP)
            create_all(cluster, [each for number in numbers for each in gang(number)])
            costs += medians(partial(run, folder, "usage", "--kubeconfig", cluster.kubeconfig))
            rows = last_report(folder)["rows"]
            assert sum(int(row["used"]["pods"]) + row["waitingPods"] for row in rows) == count, "every pod must count"
            assert all(row["longestWaiting"][0]["cause"] for row in rows), "every queue must have a cause"
    (few, many), (small, large) = PODS, costs
    print_ratio(f"usage, {many:,} pods against {few:,}, time", large.seconds, small.seconds, "s", many / few)
    print_ratio(f"usage, {many:,} pods, memory against its limit", large.mebibytes, MEBIBYTES, "MiB", 1)

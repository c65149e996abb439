"""Upstream's install becomes three schedulers while jobs keep arriving. Only the profile is edited."""

import json

import yaml

from tests import bed
from tests.volcano.stack import pool, running_stack, scheduler
from tests.volcano.traffic import Traffic
from tests.volcano.workloads import queue, vcjob

LIMIT = 6
QUEUES = {"ci": {"name": "ci"}, "etl": {"name": "etl", "capability": {"cpu": LIMIT}}, "stream": {"name": "stream"}}


def identities(stack):
    pods = [pod for name in QUEUES for pod in stack.running(f"long-{name}")]
    return {(pod["metadata"]["uid"], pod["spec"]["nodeName"]) for pod in pods}


def test_a_running_cluster_is_split_and_a_busy_queue_moves_and_moves_back(volchart, tmp_path, version):
    path = tmp_path / "prod.yaml"

    def apply(primary, *others, flags=()):
        profile = yaml.safe_load(path.read_text())
        profile["schedulers"] = [profile["schedulers"][0] | primary, *others]
        path.write_text(json.dumps(profile | {"ownership": {"dispatch": "queue"}}))
        return volchart("apply", path, "--yes", *flags)

    def pin_images(objects):
        """The manifest of a pre-release names the tag `latest`."""
        objects[:] = json.loads(json.dumps(objects).replace(':latest"', f':v{version}"'))

    with running_stack(tmp_path) as stack:
        volchart, cluster = volchart.using(stack.helm, stack.cluster), stack.cluster
        for name in ("general", "spark", "flink"):
            stack.add_pool(name)
        cluster.add_namespace("volcano-system")
        certificate = bed.certificate_secret(
            "volcano-admission-secret", "volcano-system", "volcano-admission-service", days=3650
        )
        cluster.create(certificate)
        bed.install_upstream(cluster, version, helm=stack.helm, edit=pin_images)
        for name, declared in QUEUES.items():
            stack.submit(queue(name, **{key: value for key, value in declared.items() if key != "name"}))
            stack.submit(vcjob(f"long-{name}", "volcano", name))
        before = identities(stack)

        with Traffic(stack, list(QUEUES), pause=2) as traffic:
            volchart("adopt", path, "--namespace", "volcano-system", "--release", "volcano", "--yes")

            primary = {"nodePool": pool("general"), "queues": [QUEUES["ci"]]}
            taken = [f"--take-over={name}" for name in QUEUES]
            spark, flink = scheduler("spark", QUEUES["etl"]), scheduler("flink", QUEUES["stream"])
            split = apply(primary, spark, flink, flags=taken)
            assert 'the queue "etl" will move from "volcano" to "spark" with its work' in split.err
            assert traffic.next_pools() == {"ci": {"general"}, "etl": {"spark"}, "stream": {"flink"}}

            apply(primary, scheduler("spark"), scheduler("flink", QUEUES["stream"], QUEUES["etl"]))
            assert traffic.next_pools()["etl"] == {"flink"}
            apply(primary, spark, flink)
            assert traffic.next_pools()["etl"] == {"spark"}
            traffic.drain()

        assert traffic.refusals == []
        assert identities(stack) == before
        assert 2 < traffic.peak["etl"] <= LIMIT
        assert stack.kubelet.grep("is already assigned to node") == []
        binders = {}
        for event in cluster.list("Event", "default", fields="reason=Scheduled,involvedObject.kind=Pod"):
            binders.setdefault(event["involvedObject"]["uid"], []).append(event.get("count", 1))
        assert len(binders) > len(traffic.jobs)
        assert [counts for counts in binders.values() if counts != [1]] == []

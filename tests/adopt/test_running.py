"""Volcano's own programs, with admission on, through an adoption and an upgrade."""

import threading

import pytest

from tests import bed
from tests.adopt.installs import NAMESPACE, uids
from tests.volcano.stack import running_stack
from tests.volcano.workloads import queue, vcjob


def identity(pods):
    return {(each["metadata"]["uid"], each["metadata"]["resourceVersion"]) for each in pods}


class Refusals:
    """Keeps asking admission about a job, and collects each refusal."""

    def __init__(self, cluster):
        self.cluster, self.asked, self.found, self._done = cluster, 0, [], threading.Event()

    def __enter__(self):
        self._thread = threading.Thread(target=self._ask)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()

    def _ask(self):
        while not self._done.wait(0.5):
            self.asked += 1
            self.found += filter(None, [self.cluster.refusal(vcjob("probe", "volcano", "etl"))])


@pytest.mark.parametrize(("major", "release"), [(3, "batch"), (4, None)])
def test_a_running_job_goes_through_adoption_and_an_upgrade_untouched(volchart, tmp_path, major, release):
    bed.need_volcano("1.13.3", "1.15.1")
    with running_stack(tmp_path, helm=major) as stack:
        cluster, kubelet = stack.cluster, stack.kubelet
        volchart = volchart.using(stack.helm, cluster)
        stack.add_pool("general")
        cluster.add_namespace(NAMESPACE)
        service = f"{release or 'volcano'}-admission-service"
        cluster.create(
            bed.certificate_secret("volcano-admission-secret", NAMESPACE, service, days=3650)
        )  # as upstream's
        bed.install_upstream(cluster, "1.13.3", **({"helm": stack.helm, "release": release} if release else {}))
        stack.submit(queue("etl"))
        stack.submit(vcjob("long", "volcano", "etl"))
        pods, identities = identity(stack.running("long")), uids(cluster)
        certificate = cluster.get("Secret", "volcano-admission-secret", NAMESPACE)["data"]
        command = ("adopt", "prod.yaml", "--namespace", NAMESPACE, *(["--release", release] if release else []))

        with Refusals(cluster) as refusals:
            volchart(*command, "--yes")

        assert (refusals.found, refusals.asked > 0) == ([], True)
        assert cluster.get("Secret", "volcano-admission-secret", NAMESPACE)["data"] == certificate
        assert len(cluster.list("ReplicaSet", NAMESPACE)) == 6  # one rollout each
        kubelet.wait_for(lambda: len(kubelet.pods()) == 3, "the old pods to go")
        assert stack.placements(vcjob("adopted", "volcano", "etl")) == {("general", "etl")}

        if release:
            volchart(*command, "--undo", "--yes")
            cluster.kubectl("rollout", "status", "deployment", "--namespace", NAMESPACE, "--timeout=300s")
            kubelet.wait_for(lambda: len(kubelet.pods()) == 3, "volchart's pods to go")
            assert stack.placements(vcjob("undone", "volcano", "etl")) == {("general", "etl")}
            volchart(*command, "--yes")

        profile = tmp_path / "prod.yaml"
        profile.write_text(profile.read_text().replace('version: "1.13.3"', "version: 1.15.1"))
        volchart("crds", "pull", profile, "--from", bed.official_manifest("1.15.1"))
        volchart("apply", profile, "--yes")

        assert stack.placements(vcjob("upgraded", "volcano", "etl")) == {("general", "etl")}
        assert identity(stack.pods("long")) == pods
        assert uids(cluster).items() > identities.items()
        assert stack.new_troubles() == []
        assert "went from 1.13.3 to 1.15.1" in volchart(*command, "--undo", "--yes", code=1).err

"""Official installs through `adopt` and back, on a real API server."""

import json
import shlex
import stat

import pytest
import yaml

from tests import bed
from tests.adopt.installs import NAMESPACE, WEBHOOKS, contents, install, key_of, pod_of, uids, versions
from tests.bed.upstream import chart_objects, write_chart
from tests.cluster.site import EXHAUSTIVE, UNVALIDATED

# Version, the Helm that installed it (None: kubectl), its release name, and the Helm that adopts it.
CASES = [
    ("1.12.4", None, None, 3),
    ("1.13.3", 3, "volcano-scheduler", 3),  # the name of one of the new releases
    ("1.14.1", None, None, 4),
    ("1.14.4", 3, "volcano", 4),
    ("1.15.1", 4, "volcano", 4),
]
UNDONE = ("1.13.3", "1.14.1", "1.15.1")
if EXHAUSTIVE:
    WAYS = [(None, None, 3), (None, None, 4), (3, "volcano-scheduler", 3), (4, "batch", 4)]
    CASES = [(version, *way) for version, *_ in CASES for way in WAYS]


def rendered(volchart, helm):
    volchart("render", "prod.yaml", "--out", "out")
    out = volchart.cwd / "out"
    releases = bed.releases_in(out)[1:]
    return [each for it in releases for each in helm.template(it["name"], out / it["chart"], it["namespace"])]


def outline(pod):
    containers = [
        (each["name"], each["image"], each["args"], [mount["mountPath"] for mount in each["volumeMounts"]])
        for each in pod["containers"]
    ]
    return containers, [volume["name"] for volume in pod["volumes"]], pod["securityContext"]


def scheduler_config(cluster, release):
    config_map = cluster.get("ConfigMap", f"{release or 'volcano'}-scheduler-configmap", NAMESPACE)
    return yaml.safe_load(config_map["data"]["volcano-scheduler.conf"])


@pytest.mark.parametrize(("version", "installer", "release", "major"), CASES)
def test_adoption_keeps_every_uid_and_undo_brings_all_back(empty_cluster, volchart, version, installer, release, major):
    cluster, helm = empty_cluster, bed.Helm(major).on(empty_cluster)
    volchart = volchart.using(helm, cluster)
    install(cluster, version, **({"helm": bed.Helm(installer), "release": release} if installer else {}))
    identities, before, config = uids(cluster), contents(cluster), scheduler_config(cluster, release)
    command = ("adopt", "prod.yaml", "--namespace", NAMESPACE, *(["--release", release] if release else []))

    volchart(*command, "--yes", "--no-wait")

    after = contents(cluster)
    assert uids(cluster) == identities
    charts = {name: each["chart"] for name, each in helm.releases().items()}
    assert charts == {name: f"{name}-0.1.0" for name in ("volcano-crds", "volcano-control-plane", "volcano-scheduler")}
    if release not in charts:
        assert "not found" in helm("uninstall", release or "volcano", "--namespace", NAMESPACE, code=1).err
    volchart("plan", "prod.yaml", "--detailed-exitcode")
    assert scheduler_config(cluster, release) == config
    for key, crd in after.items():
        if key[0] == "CustomResourceDefinition":
            assert (crd["spec"], crd["annotations"]["helm.sh/resource-policy"]) == (before[key]["spec"], "keep")
    assert {
        hook["clientConfig"]["caBundle"] for key in after if key[0] in WEBHOOKS for hook in after[key]["webhooks"]
    } == {"Y2E="}
    secret = ("Secret", NAMESPACE, "volcano-admission-secret")
    assert after[secret] == before[secret]
    wanted = {key_of(each): each for each in rendered(volchart, helm)}
    assert {
        key
        for key in after.keys() - wanted.keys()
        if "volcano" in key[2] and key[0] not in ("Secret", "CustomResourceDefinition")
    } == set()
    for live in cluster.list("Deployment", NAMESPACE):
        assert outline(pod_of(live)) == outline(pod_of(wanted[key_of(live)]))
        assert {entry["manager"] for entry in live["metadata"]["managedFields"]} == {"helm"}
    if not EXHAUSTIVE and version not in UNDONE:
        return
    unchanged = versions(cluster)
    assert "already" in volchart(*command, "--yes", "--no-wait").out
    assert versions(cluster) == unchanged

    (backup,) = volchart.cwd.glob("prod.backup-*")
    assert stat.S_IMODE(backup.stat().st_mode) == 0o700
    jobs = json.loads((backup / "resources/jobs.batch.volcano.sh.json").read_text())["items"]
    assert [identities[key_of(job)] for job in jobs] == [job["metadata"]["uid"] for job in jobs] != []
    (step,) = (line for line in (backup / "README.md").read_text().splitlines() if line.startswith("$ volchart "))
    volchart(*shlex.split(step)[2:], "--yes")

    before.pop(("Job", NAMESPACE, "volcano-admission-init"), None)
    assert contents(cluster) == before
    assert uids(cluster) == identities
    assert set(helm.releases()) == ({release} if release else set())
    if installer == 4 or (installer and EXHAUSTIVE):  # a server-side apply, which minds who manages each field
        chart = write_chart(volchart.cwd / "upstream", version, chart_objects(version, release))
        bed.Helm(installer).on(cluster).install(release, chart, NAMESPACE, UNVALIDATED)
        assert uids(cluster) == identities

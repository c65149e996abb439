"""Adopting into a profile that its user has edited, and what may follow."""

import yaml

from tests import bed
from tests.adopt.installs import NAMESPACE, container_of, find, install, pod_of, uids
from tests.volcano.workloads import deployment

SHARDING = "schedulerConfigs: []\n"


def under_argo_cd(objects):
    for each in objects:
        if each["kind"] != "CustomResourceDefinition":
            each["metadata"].setdefault("annotations", {})["argocd.argoproj.io/tracking-id"] = "volcano:a/b:c/d"
    find(objects, "ConfigMap", "volcano-sharding-configmap")["data"]["sharding.yaml"] = SHARDING
    find(objects, "ServiceAccount", "volcano-scheduler")["metadata"]["annotations"]["example.com/role"] = "ours"
    find(objects, "ConfigMap", "volcano-scheduler-configmap")["metadata"]["name"] = "our-config"
    pod_of(find(objects, "Deployment", "volcano-scheduler"))["volumes"][0]["configMap"]["name"] = "our-config"


def add_hand_made(cluster):
    """A Service that only sounds like upstream's, and a budget under the name that the chart uses."""
    about = {"metadata": {"name": "volcano-scheduler", "namespace": NAMESPACE}}
    cluster.create({"apiVersion": "v1", "kind": "Service", **about, "spec": {"ports": [{"port": 80}]}})
    cluster.create({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", **about, "spec": {"minAvailable": 0}})


def test_an_edited_profile_is_the_target_and_offenders_are_listed_first(empty_cluster, volchart):
    cluster = empty_cluster
    volchart = volchart.using(bed.Helm(), cluster)
    install(cluster, "1.15.1", edit=under_argo_cd)
    add_hand_made(cluster)
    cluster.create(deployment("stray", "volcano", "etl"))
    identities, file = uids(cluster), volchart.cwd / "prod.yaml"
    command = ("adopt", "prod.yaml", "--namespace", NAMESPACE)
    volchart(*command, "--profile-only")
    profile = yaml.safe_load(file.read_text())
    del profile["crds"]
    profile["schedulers"][0] |= {"logLevel": 5, "replicas": 2, "leaderElection": True, "ownership": {"view": "private"}}
    profile["schedulers"].append({"name": "spark", "queues": [{"name": "etl", "weight": 3}]})
    file.write_text(yaml.safe_dump(profile))

    result = volchart(*command, "--detached", "--yes", "--no-wait")

    assert "+ -v=5" in result.out
    assert result.err.index("Deployment default/stray would be denied") < result.err.index("saved a backup")
    assert yaml.safe_load(file.read_text()) == profile | {"crds": {"source": "crds/v1.15.1.yaml"}}
    assert uids(cluster).items() > identities.items()
    assert cluster.get("Queue", "etl")["metadata"]["labels"]["volchart.io/scheduler"] == "spark"
    assert "-v=5" in container_of(cluster.get("Deployment", "volcano-scheduler", NAMESPACE))["args"]
    assert cluster.get("ConfigMap", "volcano-sharding-configmap", NAMESPACE)["data"]["sharding.yaml"] == SHARDING
    account = cluster.get("ServiceAccount", "volcano-scheduler", NAMESPACE)["metadata"]["annotations"]
    assert {key for key in account if "helm.sh" not in key} == {"example.com/role"}
    assert cluster.get("Service", "volcano-scheduler", NAMESPACE)
    assert cluster.get("ConfigMap", "our-config", NAMESPACE)
    assert "proportion" in str(cluster.get("ConfigMap", "volcano-scheduler-configmap", NAMESPACE)["data"])
    volchart("plan", "prod.yaml", "--detailed-exitcode")

    volchart(*command, "--undo", "--yes")
    assert cluster.get("PodDisruptionBudget", "volcano-scheduler", NAMESPACE)["spec"] == {"minAvailable": 0}
    assert uids(cluster) == identities

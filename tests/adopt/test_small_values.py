"""Upstream installs that use the chart's small switches."""

import pytest
import yaml

from tests import bed
from tests.adopt.installs import NAMESPACE, container_of, contents, find, install
from tests.adopt.test_translate import Live
from tests.bed.cluster import MUTATING_POLICIES
from tests.bed.tools import upstream_chart


@pytest.fixture
def live(cluster):
    cluster.add_namespace(NAMESPACE)
    return Live(cluster)


def test_flags_become_typed_keys_where_those_can_say_the_same(live):
    live.flag(live.scheduler, "--feature-gates=A=true,B=false", "--kube-api-qps=0.5", "--enable-pprof")
    live.flag(live.controller, "--controllers=*,-gc-controller")

    profile = live.read()

    scheduler, tuning = profile["schedulers"][0], profile["controller"]["tuning"]
    assert scheduler["tuning"].items() > {"enablePprof": True, "schedulePeriod": "1s"}.items()
    assert scheduler["tuning"]["featureGates"] == {"A": True, "B": False}
    assert scheduler["extraArgs"] == ["--kube-api-qps=2000", "--kube-api-qps=0.5"]
    assert (tuning["controllers"], tuning["workerThreadsForGc"]) == (["*", "-gc-controller"], 5)


def test_metrics_ip_families_and_the_init_containers_context_are_carried(live):
    container_of(live.controller)["args"].remove("--enable-metrics=true")
    live.find("Service", "volcano-admission-service")["spec"]["ipFamilyPolicy"] = "PreferDualStack"
    job = find(bed.official_objects("1.15.1"), "Job", "volcano-admission-init")
    container_of(job)["securityContext"] = {"runAsUser": 2000}
    live.objects.append(job)

    profile = live.read()

    assert (profile["controller"]["metricsEnabled"], live.losses) == (False, {})
    assert live.values["volcano-scheduler"].metrics_enabled
    assert profile["admission"]["service"] == {"ipFamilyPolicy": "PreferDualStack"}
    assert profile["admission"]["initContainerSecurityContext"] == {"runAsUser": 2000}


def there_and_back(cluster, volchart, *flags):
    """Returns the profile, and the cluster's objects while it was adopted."""
    volchart, before = volchart.using(bed.Helm().on(cluster), cluster), contents(cluster)
    command = ("adopt", "prod.yaml", "--namespace", NAMESPACE, *flags, "--yes", "--no-wait")
    volchart(*command)
    adopted = set(contents(cluster))
    assert "already" in volchart(*command).text
    volchart(*command, "--undo")
    assert contents(cluster) == before
    return yaml.safe_load((volchart.cwd / "prod.yaml").read_text()), adopted


def test_an_install_with_policies_and_no_controller(cluster, volchart):
    def edit(objects):
        objects[:] = [each for each in objects if "controller" not in each["metadata"]["name"]]
        objects[:] = [
            each for each in objects if not each["metadata"]["name"].endswith(("sharding-configmap", "-init"))
        ]
        rule = {"apiGroups": ["flow.volcano.sh"], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE"]}
        spec = {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "true"}]}
        about = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy"}
        objects.append(about | {"metadata": {"name": "jobflow-validation-policy"}, "spec": spec})

    install(cluster, "1.15.1", edit=edit)

    profile, adopted = there_and_back(cluster, volchart)

    assert (profile["controller"], profile["admission"]["policies"]) == ({"enabled": False}, {"validating": True})
    names = {name for *_, name in adopted}
    assert "volcano-check-jobflows" in names
    assert not names & {"jobflow-validation-policy", "volcano-controllers"}


def test_upstreams_own_policies_in_place_of_its_webhooks(volchart):
    chart = upstream_chart("1.15.1")
    with bed.Cluster(flags=MUTATING_POLICIES) as cluster:
        switches = "--set=custom.admission_enable=false,custom.vap_enable=true,custom.map_enable=true"
        bed.Helm().on(cluster).install("volcano", chart, NAMESPACE, switches)
        cluster.wait_for_crds()

        profile, adopted = there_and_back(cluster, volchart, "--release", "volcano")

        assert profile["admission"] == {"enabled": False, "policies": {"validating": True, "mutating": True}}
        assert [name for *_, name in adopted if "validation" in name] == []
        assert len(cluster.list("MutatingAdmissionPolicy")) == 4
        assert cluster.get("MutatingAdmissionPolicy", "volcano-pod-mutation-policy")

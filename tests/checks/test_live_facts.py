"""A cluster gives its facts back through labels, annotations and its own clock."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.cluster.relay import Relay
from tests.cluster.site import codes
from tests.diagnose.clinic import owned_by
from tests.profiles import scheduler, write_profile
from tests.volcano.workloads import pod_group, vcjob
from volchart.kube.client import connect
from volchart.live.reader import Reader
from volchart.live.state import read_state
from volchart.model.owners import disowned
from volchart.model.queues import Queue

BUILTIN = {"source": "builtin"}
TREE = ({"name": "org", "capability": {"cpu": 64}}, {"name": "team", "parent": "org", "capability": {"cpu": 32}})


def test_an_images_own_tag_is_not_taken_for_volcanos_version(still, tmp_path):
    own_build = scheduler("volcano", *TREE, image="images.example.com/vc-scheduler:1.12.0")
    profile = write_profile(tmp_path, crds=BUILTIN, schedulers=[own_build, scheduler("spark", "etl")])
    plan = still.volchart("plan", profile, "-o", "json", code=None).json()
    assert codes(plan) | codes(plan, "warnings") <= {"foreign-object"}  # the CRDs that other tests have left
    still.put(profile)
    still.report_ready()
    assert still.volchart("doctor", "-o", "json").json()["findings"] == []


@pytest.fixture
def routed(still, tmp_path):
    """A route, and no policy whose CEL could tell of it."""
    spark = scheduler("spark", "etl", route={"namespaces": ["data"]})
    keys = {"ownership": {"enforce": "none"}, "controller": {"extraArgs": ["--controllers=*,-pg-controller"]}}
    profile = write_profile(tmp_path, crds=BUILTIN, schedulers=[scheduler("volcano"), spark], **keys)
    still.add_node("small", {"pool": "volcano"}, cpu=8)
    still.add_node("large", {"pool": "spark"}, cpu=100)
    return profile


def test_why_judges_routed_work_by_the_pool_that_it_is_routed_to(still, routed):
    still.put(routed)
    still.report_ready()
    job = vcjob("pi", "volcano", "etl", replicas=1, cpu=120)
    job = still.add(job | {"metadata": {"name": "pi", "namespace": "data"}})
    about = {"name": "pi", "namespace": "data", "ownerReferences": owned_by(job)}
    still.add(pod_group("pi", "etl", 120) | {"metadata": about})
    answer = still.volchart("why", "vcjob/pi", "-n", "data", "-o", "json").json()
    assert answer["schedulers"] == ["spark"]
    assert 'scheduler "spark" has 100 cpu' in answer["cause"]["message"]


def test_plan_and_doctor_agree_that_a_controller_makes_no_podgroups(still, routed):
    plan = still.volchart("plan", routed, "-o", "json", code=None).json()
    planned = {each["message"] for each in plan["warnings"] if each["code"] == "unserved-scheduler"}
    still.put(routed)
    findings = still.volchart("doctor", "-o", "json", code=1).json()["findings"]
    assert len(planned) == 2
    assert {each["message"] for each in findings if each["rule"] == "scheduler-not-served"} == planned


@pytest.mark.parametrize(("ahead", "age", "leader"), [(3600, 0, "pod-1"), (-3600, 0, "pod-1"), (-3600, 900, "")])
def test_a_lease_is_judged_by_the_servers_clock(still, tmp_path, ahead, age, leader):
    """One machine has one clock, so the relay dates the server's answers `ahead` seconds before this machine's."""
    profile = write_profile(tmp_path, crds=BUILTIN, schedulers=[scheduler("volcano")])
    still.put(profile)
    server_time = datetime.now(UTC) - timedelta(seconds=ahead)
    renewed = (server_time - timedelta(seconds=age)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    about = {"name": "volcano-scheduler", "namespace": "volcano-system"}
    held = {"holderIdentity": "pod-1_abc", "leaseDurationSeconds": 15, "renewTime": renewed}
    still.add({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": about, "spec": held})
    with Relay(still.cluster) as relay:
        relay.time = server_time.timestamp()
        status = still.volchart.using(kubeconfig=relay.kubeconfig)("status", profile, "-o", "json").json()
    assert [each["leader"] for each in status["schedulers"]] == [leader]


def test_the_routes_and_allowed_namespaces_of_0_1_are_read_from_its_policy(still, tmp_path):
    def without_the_later_annotations(manifest):
        annotations = manifest["metadata"].get("annotations", {})
        manifest["metadata"]["annotations"] = {k: v for k, v in annotations.items() if "volchart.io/" not in k}

    spark = scheduler("spark", {"name": "etl", "namespaces": ["data"]}, route={"namespaces": ["data"]})
    profile = write_profile(tmp_path, crds=BUILTIN, schedulers=[scheduler("volcano"), spark])
    still.put(profile, without_the_later_annotations)
    variables = {"routed": 'request.namespace in ["data"]', "submitters": '{"etl":["data"]}'}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}
    spec = {
        "matchConstraints": {"resourceRules": [rule]},
        "variables": [{"name": name, "expression": expression} for name, expression in variables.items()],
        "validations": [{"expression": "true"}],
    }
    about = {"name": "spark-scheduler-ownership", "labels": {"volchart.io/profile": "test"}}
    kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy"}
    still.add(kind | {"metadata": about, "spec": spec})
    state = read_state(Reader(connect(still.cluster.kubeconfig)))
    assert (state.routes, state.queues["etl"].namespaces) == ({"data": "spark"}, ["data"])
    assert Queue(disowned(state.queues["etl"].manifest, "test")).namespaces == ["data"]

"""Doctor on what volchart installed, and lint's agreement with the admission policies that came with it."""

import itertools

import pytest

from tests import bed
from tests.diagnose.clinic import Clinic, owned_by, queue, storage_class
from tests.manual import run_page
from tests.workloads.samples import (
    GROUP,
    QUEUE_LABEL,
    deployment,
    job,
    pod,
    pod_group,
    scheduled,
    template,
    vcjob,
)
from volchart.profile.load import load_profile
from volchart.releases.state import state_of
from volchart.workloads.admission import live_offences, offences
from volchart.workloads.checks import check_workload
from volchart.workloads.kinds import read_workload

PROFILE = """\
apiVersion: volchart/v1
name: prod
type: full-stack
volcano: {version: 1.15.1}
crds: {source: builtin}
admission: {failurePolicy: Ignore}
defaults:
  ignoredProvisioners: []
schedulers:
  - name: volcano
    nodePool: {label: pool, values: [general]}
    queues: [{name: q1, deserved: {cpu: 4}}]
  - name: spark
    nodePool: {label: pool, values: [spark]}
    ownership: {view: private}
    route: {namespaces: [data]}
    queues: [{name: etl, namespaces: [data], capability: {cpu: 64}}, {name: adhoc, deserved: {cpu: 4}}]
"""


@pytest.fixture(scope="module")
def clinic(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    (folder / "prod.yaml").write_text(PROFILE)
    clinic = Clinic(cluster, bed.Volchart(folder).using(bed.Helm(4), cluster), ("prod.yaml",))
    clinic.run("volchart apply prod.yaml")
    cluster.add_namespace("data")
    cluster.create(queue("default"))
    for pool in ("general", "spark"):
        cluster.add_node(pool, {"pool": pool})
    clinic.start_pods()
    one_for_each_policy = (pod(template("spark")), pod(template("other", "q1")))
    bed.wait_for(lambda: all(map(cluster.refusal, one_for_each_policy)), "the policies to take effect")
    return clinic


def edit_line(clinic, finding, old, new):
    """Changes the profile at the line that the finding names."""
    file = clinic.volchart.cwd / finding["profile"]["file"]
    lines = file.read_text().splitlines(keepends=True)
    index = finding["profile"]["line"] - 1
    assert old in lines[index]
    lines[index] = lines[index].replace(old, new)
    file.write_text("".join(lines))


def test_a_fresh_install_with_routed_work_is_healthy(clinic):
    clinic.cluster.create(deployment(template("volcano", "etl"), "routed"), "data")
    assert clinic.findings() == []
    assert clinic.volchart("doctor").err == "2 schedulers: 0 findings\n"


def shapes(scheduler, name):
    pods = template(scheduler, name)
    yield from (pod(pods), deployment(pods), scheduled(job(pods)), vcjob(scheduler, name))
    yield vcjob("spark", name, pods=template(scheduler))
    yield pod(template(scheduler, "q1", annotations={GROUP: "g"}, labels={QUEUE_LABEL: name} if name else None))
    if not scheduler:
        yield pod_group(name)


def test_lint_and_the_offender_list_agree_with_the_policies(clinic):
    state = state_of([load_profile(clinic.volchart.cwd / "prod.yaml")])
    cases = itertools.product([None, "volcano", "spark", "other"], [None, "q1", "etl", "adhoc"], ["default", "data"])
    verdicts, disagreements = [], []
    for scheduler, name, namespace in cases:
        for workload in shapes(scheduler, name):
            workload["metadata"]["namespace"] = namespace
            refusal = clinic.cluster.refusal(workload)
            assert refusal is None or "ValidatingAdmissionPolicy" in refusal
            warned = "queue" in clinic.cluster.warnings
            verdicts.append(bool(refusal))
            missed = (refusal or warned) and not check_workload(read_workload(workload), state)
            if missed or bool(refusal) != bool(offences(workload, state, state.by_name)):
                disagreements.append((workload["kind"], scheduler, name, namespace, refusal))
    assert disagreements == []
    assert min(verdicts.count(True), verdicts.count(False)) > 50


def test_live_offenders_are_listed_once_and_only_while_they_last(clinic):
    state = state_of([load_profile(clinic.volchart.cwd / "prod.yaml")])
    pods = template("volcano", "adhoc", annotations={GROUP: "podgroup-1"})
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "uid": "1", "controller": True}
    live = [
        pod(pods, "bare", uid="1"),
        pod(pods, "owned", ownerReferences=[owner]),
        pod(pods, "done", uid="1") | {"status": {"phase": "Succeeded"}},
    ]
    assert [each.subject for each in live_offences(live, state, {"spark"})] == ["Pod bare"]
    assert list(live_offences(live, state, {"volcano"})) == []


@pytest.mark.parametrize(
    ("scheduler", "theirs", "rule"), [("spark", "q1", "hidden-queue"), ("volcano", "adhoc", "foreign-queue")]
)
def test_pods_whose_podgroup_is_in_a_queue_that_no_policy_could_check(clinic, scheduler, theirs, rule):
    clinic.cluster.create(pod_group(theirs, rule))
    clinic.cluster.create(pod(template(scheduler, annotations={GROUP: rule}), rule))
    clinic.follow(clinic.finding(rule, f"Pod default/{rule}"))


def test_a_podgroup_from_before_its_queue_was_closed_to_its_namespace(clinic):
    clinic.cluster.create(queue("late"))
    clinic.cluster.create(pod_group("late", "earlier"))
    clinic.cluster.patch("Queue", "late", {"metadata": {"annotations": {"volchart.io/namespaces": "data"}}})
    clinic.finding("namespace-not-allowed", "PodGroup default/earlier")
    clinic.cluster.delete("PodGroup", "earlier")
    clinic.cluster.delete("Queue", "late")


def test_the_manuals_examples_are_real_output_and_their_advice_works(clinic):
    cluster = clinic.cluster
    cluster.create(storage_class("nfs", "example.com/nfs"))
    owners = owned_by(cluster.create(vcjob("spark", "etl", "train"), "data"))
    cluster.create(pod_group("etl", "train-1", cpu=2, members=2, ownerReferences=owners), "data")
    cluster.patch("Queue", "etl", {"status": {"state": "Open"}}, subresource="status")
    cluster.add_node("large", {"pool": "spark"}, cpu=100)
    running = pod(template("spark", cpu=63, annotations={GROUP: "backfill"}, nodeName="large"), "backfill")
    cluster.create(pod_group("etl", "backfill", cpu=63) | {"status": {"phase": "Running"}}, "data")
    cluster.create(running, "data")
    run_page("docs/troubleshoot.md", clinic.volchart.cwd, env={"KUBECONFIG": cluster.kubeconfig})
    finding = clinic.finding("volume-without-driver", "StorageClass nfs")
    edit_line(clinic, finding, "ignoredProvisioners: []", "ignoredProvisioners: [example.com/nfs]")
    clinic.follow(finding)


def test_overlapping_pools_are_mended_at_the_profile_line(clinic):
    file = clinic.volchart.cwd / "prod.yaml"
    file.write_text(file.read_text().replace("values: [spark]", "values: [spark, general]"))
    clinic.run("volchart apply prod.yaml")
    finding = clinic.finding("pools-overlap", "scheduler spark")
    assert "1 node (general)" in finding["message"]
    edit_line(clinic, finding, ", general", "")
    clinic.follow(finding)


def test_a_scheduler_from_elsewhere_is_served_once_the_profile_names_it(clinic):
    flags = ["--scheduler-name=ml", "--node-selector=pool:ml", "--ignored-provisioners=example.com/nfs"]
    container = {"name": "a", "image": "volcanosh/vc-scheduler:v1.15.1", "args": [*flags, "--leader-elect=false"]}
    clinic.cluster.create(deployment(template(containers=[container]), "ml"))
    clinic.cluster.add_node("ml", {"pool": "ml"})
    clinic.start_pods()
    unserved, *leaks = clinic.findings()
    assert unserved["hint"] == 'in the profile "prod", add ml to `controller.schedulerNames`'
    assert [each["rule"] for each in leaks] == ["quota-leak"] * 2  # with no config, it runs the built-in plugins
    with (clinic.volchart.cwd / "prod.yaml").open("a") as file:
        file.write("controller: {schedulerNames: [ml]}\n")
    clinic.run(*unserved["commands"])
    assert clinic.findings() == leaks
    clinic.cluster.delete("Deployment", "ml")


def test_a_registration_for_a_path_that_is_not_served(clinic):
    hooks = clinic.cluster.get("ValidatingWebhookConfiguration", "volcano-admission-service-jobs-validate")
    hooks["metadata"] = {"name": "volcano-admission-service-pods-validate"}
    hooks["webhooks"][0]["clientConfig"]["service"]["path"] = "/pods/validate"
    clinic.cluster.create(hooks)
    clinic.follow(clinic.finding("webhook-without-backend", "Deployment volcano-system/volcano-admission"))


def test_a_template_that_asks_for_another_pool_is_not_taken_for_stranded_pods(clinic):
    cluster, pods = clinic.cluster, template("volcano", "q1", nodeSelector={"pool": "spark"})
    owners = owned_by(cluster.create(job(pods, "pinned")))
    for name in ("pinned-1", "pinned-2"):
        cluster.create(pod(pods, name, ownerReferences=owners))
    found = [each for each in clinic.findings() if "pinned" in each["object"] + each["message"]]
    cluster.kubectl("delete", "job.batch/pinned", "pod/pinned-1", "pod/pinned-2", "--wait=false")
    assert [(each["rule"], each["object"]) for each in found] == [("no-matching-node", "Job default/pinned")]


def test_a_written_podgroup_is_held_to_its_live_members(clinic):
    cluster, pods = clinic.cluster, template("volcano", annotations={GROUP: "ordered"})
    cluster.create(pod_group("q1", "ordered", members=2))
    cluster.create(deployment(pods, "ordered", kind="StatefulSet"))
    found = [each for each in clinic.findings() if each["rule"] == "gang-held-back"]
    cluster.delete("StatefulSet", "ordered")
    cluster.delete("PodGroup", "ordered")
    assert [each["object"] for each in found] == ["PodGroup default/ordered"]

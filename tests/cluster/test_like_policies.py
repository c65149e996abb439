"""One dry run stands for new policies that are alike. The real API server shows which differences matter."""

import json

import pytest

from tests.cluster.site import Site, full_stack, scheduler
from volchart.deploy.plan.like_policies import without_like_policies
from volchart.kube.client import connect
from volchart.model.changes import ObjectChange
from volchart.model.objects import ObjectRef

PODS = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}


def policy(name, expression, action="create", message="no"):
    validation = {"expression": expression, "message": message}
    manifest = {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingAdmissionPolicy",
        "metadata": {"name": name},
        "spec": {"matchConstraints": {"resourceRules": [PODS]}, "validations": [validation]},
    }
    return ObjectChange(ObjectRef.of(manifest), action, manifest=manifest)


@pytest.fixture
def site(cluster, tmp_path):
    return Site.of(cluster, 4, tmp_path)


def tried(*writes):
    return [each.ref.name for each in without_like_policies(writes)]


def test_only_new_policies_share_a_dry_run():
    first, second = 'request.name in ["a", "b"]', 'request.name in ["longer", ""]'
    assert tried(policy("one", first), policy("two", second), policy("three", second, "update")) == ["one", "three"]


@pytest.mark.parametrize(
    ("accepted", "refused"),
    [
        (policy("good", 'request.name == "a"'), policy("bad", 'request.name == "a" "b"')),
        (policy("good", 'request.name == "a"'), policy("bad", 'request.name == "a\nb"')),
        (policy("good", r'request.name == "\n" + "a"'), policy("bad", r'request.name == "\n" "a"')),
        (policy("good", 'request.name.matches("a")'), policy("bad", 'request.name.matches("(")')),
        (policy("good", 'request.name == "a"'), policy("bad", f'request.name == "{"a" * 100_000}"')),
        (policy("good", "true", message='say "a"'), policy("bad", "true", message='say "a\rb"')),
    ],
    ids=["syntax", "line break", "escape", "regular expression", "length", "message"],
)
def test_an_accepted_policy_does_not_stand_for_one_that_is_refused(cluster, accepted, refused):
    assert [bool(cluster.refusal(each.manifest)) for each in (accepted, refused)] == [False, True]
    assert tried(accepted, refused) == ["good", "bad"]


def test_the_dry_run_of_a_new_object_returns_only_metadata_and_creates_nothing(cluster):
    kube, manifest = connect(cluster.kubeconfig), policy("tried", "true").manifest
    answer = kube.create(manifest, dry_run=True, metadata_only=True)
    assert (answer["metadata"]["name"], "spec" in answer) == ("tried", False)
    assert kube.get(kube.served(manifest), "tried") is None


def test_more_schedulers_of_one_form_add_no_dry_runs_of_policies(site, relay):
    def dry_runs(count):
        relay.requests.clear()
        others = (scheduler(f"s{number}", f"q{number}") for number in range(count))
        site.through(relay.kubeconfig).plan(full_stack(scheduler("volcano", "ci"), *others))
        sent = [json.loads(each.body) for each in relay.requests if "dryRun" in each.path]
        return [sum(each["kind"] == kind for each in sent) for kind in ("ValidatingAdmissionPolicy", "Deployment")]

    policies, deployments = dry_runs(1)
    assert policies > 0
    assert dry_runs(4) == [policies, deployments + 3]

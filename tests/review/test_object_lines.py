"""What a brief plan leaves out of an object's changes."""

from tests.cluster.site import queue
from volchart.deploy.plan.object_lines import Detail, object_lines
from volchart.model.objects import ObjectRef, with_metadata
from volchart.review.release_changes import object_changes


def lines(before, after, detail=Detail.BRIEF):
    (change,) = object_changes({ObjectRef.of(before): before}, {ObjectRef.of(after): after})
    return [text.strip() for text, _ in object_lines(change, detail)]


def in_release(name, **spec):
    return with_metadata(queue("etl", **spec), labels={"app": name}, annotations={"meta.helm.sh/release-name": name})


def test_the_marks_of_a_first_release_take_one_line():
    before, after = queue("etl", weight=2), in_release("main", weight=3)
    heading = "~ Queue etl is taken over, and gets its release's labels and annotations"
    assert lines(before, after) == [heading, "spec.weight", "- 2", "+ 3"]
    assert "+ main" in lines(before, after, Detail.FULL)


def test_a_move_between_releases_is_shown():
    assert {"~ Queue etl", "- old", "+ new"} <= set(lines(in_release("old"), in_release("new")))


def test_long_values_are_cut_where_they_are_the_same():
    before, after = (queue("etl", type="x" * 300 + word) for word in ("old", "new"))
    assert lines(before, after)[2:] == [f"- ...{'x' * 40}old", f"+ ...{'x' * 40}new"]
    assert lines(before, after, Detail.FULL)[-1] == f"+ {'x' * 300}new"


def test_only_a_full_plan_shows_a_policys_cel():
    def policy(expression, on_failure):
        spec = {"failurePolicy": on_failure, "variables": [{"name": "owned", "expression": expression}]}
        kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy"}
        return kind | {"metadata": {"name": "own"}, "spec": spec}

    before, after = policy('["a"]', "Fail"), policy('["a", "b"]', "Ignore")
    heading = "~ ValidatingAdmissionPolicy own gets new CEL expressions"
    assert lines(before, after) == [heading, "spec.failurePolicy", "- Fail", "+ Ignore"]
    assert '+ ["a", "b"]' in lines(before, after, Detail.FULL)

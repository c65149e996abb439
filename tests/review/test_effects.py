"""The words for queues and teams that a plan and `history` take from changed objects."""

import json

from tests.cluster.site import queue
from volchart.deploy.plan.plan import Plan
from volchart.model.changes import ReleasePlan
from volchart.model.labels import SCHEDULER_LABEL, TEAM_ANNOTATION, TEAM_LABEL
from volchart.model.objects import ObjectRef, with_metadata
from volchart.model.owners import ReleaseKey
from volchart.review.plan_overview import overview
from volchart.review.release_changes import object_changes


def owned(scheduler, **spec):
    return with_metadata(queue("etl", **spec), labels={SCHEDULER_LABEL: scheduler})


def team(scheduler, *namespaces):
    spec = {"scheduler": scheduler, "namespaces": namespaces, "queues": ["etl"]}
    about = {"name": "team", "namespace": scheduler, "labels": {TEAM_LABEL: "maps"}}
    about["annotations"] = {TEAM_ANNOTATION: json.dumps(spec)}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": about}


def told(before, after, **facts):
    had, has = ({ObjectRef.of(each): each for each in side} for side in (before, after))
    release = ReleasePlan(ReleaseKey("system", "main"), "upgrade", tuple(object_changes(had, has)))
    return overview(Plan("prod", "", "", (release,), **facts))


def test_a_queue_that_moves_is_at_risk_and_is_told_in_the_profiles_keys():
    before, after = owned("volcano"), owned("spark", guarantee={"resource": {"cpu": "4"}})
    assert told([before], [after], disturbed_queues={"etl": 'move to "spark"'}) == {
        "At risk": ['The queue "etl" would move to "spark"'],
        "Queues": ["etl moves from the scheduler volcano to spark", "etl: guarantee.cpu is set to 4"],
    }


def test_a_queue_that_gets_its_first_owner_does_not_move_from_nowhere():
    assert told([queue("etl")], [owned("spark")]) == {"Queues": ["etl now belongs to the scheduler spark"]}


def test_a_team_that_changes_moves_or_goes():
    assert told([team("spark", "a")], [team("spark", "a", "b")]) == {
        "Teams": ['maps: namespaces goes from ["a"] to ["a", "b"]']
    }
    assert told([team("spark", "a")], [team("flink", "a")])["Teams"] == ["maps moves from the scheduler spark to flink"]
    assert told([team("spark", "a")], []) == {
        "At risk": ["The release main deletes ConfigMap spark/team"],
        "Teams": ["maps is removed"],
    }

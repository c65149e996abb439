import pytest

from tests.bed import official_manifest
from tests.profiles import problems_of, scheduler, stack_of, write_profile
from volchart.profile.layers import MAX_EXTENDS


@pytest.fixture
def base(tmp_path):
    schedulers = [
        scheduler("volcano"),
        scheduler("spark", {"name": "etl", "capability": {"cpu": 8, "memory": "1Gi"}}, "old"),
    ]
    defaults = {"replicas": 2, "podLabels": {"a": "base"}, "ignoredProvisioners": ["base/nfs"]}
    return write_profile(tmp_path / "common", name="base", defaults=defaults, schedulers=schedulers)


def child(tmp_path, **keys):
    return write_profile(
        tmp_path, **{"apiVersion": None, "type": None, "volcano": None, "extends": "common/base.yaml"} | keys
    )


def test_maps_merge_lists_replace_and_schedulers_and_queues_merge_by_name(base, tmp_path):
    queues = [{"name": "etl", "capability": {"cpu": 16}}, {"name": "old", "remove": True}, {"name": "new"}]
    profile = stack_of(
        tmp_path,
        extends="common/base.yaml",
        defaults={"podLabels": {"b": "child"}, "ignoredProvisioners": ["child/nfs"]},
        schedulers=[{"name": "spark", "queues": queues}, scheduler("flink", "stream")],
    ).profile
    assert (profile.defaults.replicas, profile.defaults.pod_labels) == (2, {"a": "base", "b": "child"})
    assert profile.defaults.ignored_provisioners == ["child/nfs"]
    assert [each.name for each in profile.schedulers] == ["volcano", "spark", "flink"]
    assert {each.name: each.capability for each in profile.schedulers[1].queues} == {
        "etl": {"cpu": "16", "memory": "1Gi"},
        "new": {},
    }


def test_null_drops_an_inherited_key_and_remove_drops_a_scheduler(base, tmp_path):
    keys = {"defaults": {"replicas": None}, "schedulers": [{"name": "spark", "remove": True}]}
    profile = stack_of(tmp_path, extends="common/base.yaml", **keys).profile
    assert (profile.defaults.replicas, [each.name for each in profile.schedulers]) == (1, ["volcano"])


def test_the_name_is_never_inherited(base, tmp_path):
    (tmp_path / "child.yaml").write_text("extends: common/base.yaml\n")
    assert [(each.location.key, each.hint) for each in problems_of(tmp_path / "child.yaml")] == [
        ("name", "add `name:` (it is never inherited)")
    ]


def test_a_problem_is_reported_in_the_file_that_has_it(base, tmp_path):
    base.write_text(base.read_text().replace('"replicas": 2', '"replicas": -2'))
    (problem,) = problems_of(child(tmp_path))
    assert problem.location.file == str(base)
    assert "-2" in base.read_text().splitlines()[problem.location.line - 1]


def test_a_crd_source_is_relative_to_the_file_that_names_it(tmp_path):
    write_profile(tmp_path / "common", name="base", crds={"source": "crds.yaml"})
    (tmp_path / "common/crds.yaml").symlink_to(official_manifest("1.15.1"))
    assert stack_of(tmp_path, extends="common/base.yaml").releases[0].values.schemas == "exact"


def test_removing_what_is_not_there_suggests_what_is(base, tmp_path):
    (problem,) = problems_of(child(tmp_path, schedulers=[{"name": "sparc", "remove": True}]))
    assert problem.hint == 'did you mean "spark"?'


def test_a_cycle_and_an_endless_chain_are_named(tmp_path):
    write_profile(tmp_path, name="a", extends="b.yaml")
    assert "in a cycle" in problems_of(write_profile(tmp_path, name="b", extends="./a.yaml"))[0].message
    for number in range(MAX_EXTENDS + 2):
        path = write_profile(tmp_path, name=f"p{number}", extends=f"p{number - 1}.yaml" if number else None)
    assert f"limit of {MAX_EXTENDS}" in problems_of(path)[0].message

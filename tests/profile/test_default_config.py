"""The scheduler config in a profile's `defaults`."""

import pytest

from tests.profiles import kube_scheduler, pool, problems_of, scheduler, stack_of, write_profile

TIERS = [{"plugins": ["gang"]}, {"plugins": ["predicates", "capacity"]}]
BINPACK = {"name": "binpack", "arguments": {"binpack.weight": 9}}
CONFIG = {
    "actions": "enqueue, allocate, preempt",
    "plugins": [BINPACK],
    "configurations": [{"name": "allocate", "arguments": {"predicateErrorCacheEnable": False}}],
}


def values(folder, defaults, **own):
    schedulers = [scheduler("volcano", **own), kube_scheduler("pack", nodePool=pool("pack"))]
    return [each.values for each in stack_of(folder, defaults=defaults, schedulers=schedulers).releases]


@pytest.mark.parametrize(
    ("defaults", "own", "same_as"),
    [
        (CONFIG, {}, CONFIG),
        (CONFIG, {"actions": ["allocate"], "plugins": []}, CONFIG | {"actions": ["allocate"], "plugins": []}),
        ({"plugins": [BINPACK]}, {"tiers": TIERS}, {"tiers": TIERS}),
        ({"tiers": TIERS}, {}, {"tiers": TIERS}),
        (
            {"tiers": TIERS},
            {"plugins": [BINPACK, "proportion", {"name": "gang", "enablePreemptable": False}]},
            {
                "tiers": [
                    {"plugins": [{"name": "gang", "enablePreemptable": False}]},
                    {"plugins": ["predicates", "proportion", BINPACK]},
                ]
            },
        ),
    ],
    ids=["taken", "replaced", "own tiers", "default tiers", "plugins over default tiers"],
)
def test_defaults_give_the_releases_that_writing_them_out_would(tmp_path, defaults, own, same_as):
    assert values(tmp_path, defaults, **own) == values(tmp_path, {}, **same_as)


def test_the_implied_scheduler_takes_them_too(tmp_path):
    assert stack_of(tmp_path, defaults=CONFIG).releases[-1].values.config["actions"] == CONFIG["actions"]


@pytest.mark.parametrize(
    ("defaults", "key"),
    [
        ({"actions": ["allocate", "reclam"]}, "defaults.actions[1]"),
        ({"plugins": [{"name": "binpack", "arguments": {"weight": 1}}]}, "defaults.plugins[0].arguments.weight"),
        ({"plugins": ["binpack"], "tiers": TIERS}, "defaults.plugins"),
        ({"configurations": [{"name": "reclaim"}]}, "defaults.configurations[0].name"),
    ],
)
def test_a_fault_is_told_once_at_its_own_line(tmp_path, defaults, key):
    schedulers = [scheduler("volcano"), scheduler("spark", "etl")]
    problems = problems_of(write_profile(tmp_path, defaults=defaults, schedulers=schedulers))
    assert [each.location.key for each in problems] == [key]


def test_a_leak_points_at_the_defaults(tmp_path):
    schedulers = [scheduler("volcano"), scheduler("spark", "etl")]
    problems = problems_of(write_profile(tmp_path, defaults={"plugins": ["proportion"]}, schedulers=schedulers))
    assert {(each.rule, each.location.key) for each in problems} == {("quota-leak", "defaults.plugins")}


def test_a_default_that_no_scheduler_takes_is_a_warning(tmp_path):
    (problem,) = problems_of(write_profile(tmp_path, type="control-plane", defaults={"actions": ["allocate"]}))
    assert (problem.rule, problem.location.key) == ("idle-setting", "defaults.actions")

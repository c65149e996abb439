import contextlib
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.profiles import kube_scheduler, problems_of, scheduler, write_profile
from volchart.errors import InputError
from volchart.releases.stack import load_stacks

PRIMARY = scheduler("volcano")

COLLISIONS = {
    "scheduler name": ([PRIMARY, scheduler("a", "p"), kube_scheduler("a")], ['scheduler name "a"']),
    "queue": ([scheduler("volcano", "q"), scheduler("b", "q")], ['queue "q"', 'scheduler "b"', 'scheduler "volcano"']),
    "queue of one scheduler": ([scheduler("volcano", "q", "q")], ['queue "q"']),
    "cluster role": (
        [PRIMARY, scheduler("b", "q", fullnameOverride="volcano-scheduler")],
        ["ClusterRole volcano-scheduler", 'release "b-scheduler"', 'release "volcano-scheduler"'],
    ),
    "control plane's object": (
        [scheduler("volcano", fullnameOverride="volcano-admission")],
        ["Deployment volcano-system/volcano-admission", 'release "volcano-control-plane"'],
    ),
    "lease": (
        [scheduler("volcano", fullnameOverride="vc-controller-manager")],
        ["lease volcano-system/vc-controller-manager"],
    ),
    "selector": (
        [PRIMARY, scheduler("b", "q", namespace="volcano-system", selectorLabels={"app": "volcano-scheduler"})],
        ["selector app=volcano-scheduler", '"b-scheduler"', '"volcano-scheduler"'],
    ),
    "selector that matches another's pod label": (
        [
            scheduler("volcano", podLabels={"a": "b"}),
            scheduler("b", "q", namespace="volcano-system", selectorLabels={"a": "b"}),
        ],
        ["selector a=b"],
    ),
    "route": (
        [PRIMARY, *(scheduler(name, name, route={"namespaces": ["data"]}) for name in "ab")],
        ['route from "data"', 'scheduler "a"', 'scheduler "b"'],
    ),
}


@pytest.mark.parametrize("case", COLLISIONS)
def test_a_collision_is_one_error_that_names_both_owners_and_their_lines(tmp_path, case):
    schedulers, words = COLLISIONS[case]
    path = write_profile(tmp_path, schedulers=schedulers)
    (error,) = [problem for problem in problems_of(path) if problem.severity == "error"]
    assert [word for word in words if word not in error.message] == []
    other_line = int(error.message.rpartition(f"{path}:")[2])
    assert 0 < other_line != error.location.line > 0


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ({"type": "crds-only"}, 'the CRD release is claimed by the profile "second" here, and by the profile "first"'),
        ({"type": "control-plane"}, "the control plane is claimed"),
        ({"type": "scheduler-only", "schedulers": [scheduler("b", "etl")]}, 'the queue "etl" is claimed'),
        ({"type": "scheduler-only", "schedulers": [scheduler("b", primary=True)]}, "the role of primary is claimed"),
        (
            {"type": "scheduler-only", "name": "first", "schedulers": [scheduler("b", "b")]},
            'the name "first" is claimed',
        ),
    ],
)
def test_several_profiles_are_checked_as_one_cluster(tmp_path, second, words):
    first = write_profile(tmp_path, name="first", schedulers=[scheduler("volcano", "etl")])
    with pytest.raises(InputError) as failure:
        load_stacks([first, write_profile(tmp_path / "other", **{"name": "second"} | second)])
    (error,) = failure.value.problems
    assert words in error.message
    assert f"{first}:" in error.message


def test_the_three_partial_types_make_one_cluster():
    stacks = load_stacks(["crds-only", "control-plane", "scheduler-only", "kube-scheduler"])
    assert [(len(stack.releases), stack.warnings) for stack in stacks] == [(1, ())] * 4


# Few names, chosen so that one's suffix is another's stem.
NAMES = st.sampled_from(
    ["volcano", "a", "a-scheduler", "a-scheduler-podgroups", "volcano-admission", "a" * 40, "a" * 39]
)
FULL_NAMES = st.sampled_from(
    ["a-scheduler", "a-scheduler-podgroups", "a-scheduler-service", "volcano-controller", "b" * 53]
)
SHARED = {
    "namespace": st.sampled_from(["volcano-system", "a-system"]),
    "fullnameOverride": FULL_NAMES,
    "selectorLabels": st.sampled_from([{"app": "a-scheduler"}, {"team": "x"}]),
    "podLabels": st.just({"team": "x"}),
    "replicas": st.just(2),
}
QUEUES = st.lists(st.fixed_dictionaries({"name": st.sampled_from("pqrstu")}), min_size=1, max_size=2)
SCHEDULERS = st.fixed_dictionaries({"name": NAMES, "queues": QUEUES}, optional=SHARED) | st.fixed_dictionaries(
    {"name": NAMES, "engine": st.just("kube-scheduler"), "version": st.just("1.34.3")}, optional=SHARED
)


def test_no_accepted_cluster_collides(tmp_path):
    outcomes = Counter()

    @settings(max_examples=150)
    @given(st.lists(SCHEDULERS, max_size=2), st.lists(SCHEDULERS, min_size=1, max_size=2))
    def check(stack, added):
        paths = [
            write_profile(tmp_path, name="stack", schedulers=stack),
            write_profile(tmp_path, name="added", type="scheduler-only", schedulers=added),
        ]
        releases = []
        with contextlib.suppress(InputError):
            releases = [release for stack in load_stacks(paths) for release in stack.releases]
        outcomes[bool(releases)] += 1
        for field in ("objects", "leases", "scheduler_names", "queues"):
            claimed = [each for release in releases for each in getattr(release.claims, field)]
            assert len(claimed) == len(set(claimed))
        pods = [(release.namespace, pod) for release in releases for pod in release.claims.pods]
        for namespace, pod in pods:
            assert [
                each for where, each in pods if where == namespace and pod.selector.items() <= each.labels.items()
            ] == [pod]
        for release in releases:
            assert len(release.name) <= 53
            assert all(len(ref.name) <= 63 for ref in release.claims.objects if ref.kind in ("Service", "Deployment"))

    check()
    assert min(outcomes[True], outcomes[False]) > 15

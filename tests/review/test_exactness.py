"""`diff` is empty exactly when plain Helm renders the same objects from both profiles."""

import tempfile
from collections import Counter
from copy import deepcopy
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests import bed
from tests.profiles import rendered, scheduler, write_profile
from volchart.releases.stack import load_stack

BASE = {
    "type": "scheduler-only",
    "schedulers": [scheduler("spark", {"name": "etl", "capability": {"cpu": 8}}, "adhoc")],
    "teams": [{"name": "search", "scheduler": "spark", "namespaces": ["a", "b"], "queues": [{"name": "search"}]}],
}
SPARK, ETL, TEAM = ("schedulers", 0), ("schedulers", 0, "queues", 0), ("teams", 0)
# Many of these change the profile, or even the chart's values, and no object. Which do depends on the others.
EDITS = [
    ((*SPARK, "viewProxy"), {"image": "example.com/caddy:2.11.9"}),
    ((*SPARK, "podGroupController"), {"enabled": False}),
    ((*SPARK, "podGroupController"), {"enabled": False, "logLevel": 7}),
    ((*SPARK, "logLevel"), 6),
    (("defaults",), {"logLevel": 6}),
    (("defaults",), {"serviceMonitor": {"enabled": False, "interval": "5s"}}),
    ((*SPARK, "namespace"), "spark-system"),
    ((*SPARK, "namespace"), "elsewhere"),
    ((*SPARK, "nodePool", "values"), ["spark", "spark"]),
    ((*SPARK, "nodePool", "dedicated"), True),
    ((*SPARK, "aliases"), ["legacy"]),
    ((*SPARK, "aliases"), []),
    ((*ETL, "weight"), 1),
    ((*ETL, "priority"), 0),
    ((*ETL, "deserved"), {}),
    ((*ETL, "capability", "cpu"), "8"),
    ((*ETL, "capability", "cpu"), "8000m"),
    ((*ETL, "annotations"), {"note": ""}),
    ((*TEAM, "namespaces"), ["b", "a"]),
    ((*TEAM, "capture"), "volcano"),
    ((*TEAM, "groups"), ["engineers"]),
    (("ownership",), {"view": "private"}),
    (("ownership",), {"enforce": "deny"}),
    (("initialChartVersion",), "0.2.0"),
    (("volcano",), {"version": "v1.15.1"}),
]
SERVED = "--api-versions=admissionregistration.k8s.io/v1/MutatingAdmissionPolicy"


def edited(edits):
    keys = deepcopy(BASE)
    for (*path, last), value in edits:
        place = keys
        for step in path:
            place = place[step]
        place[last] = deepcopy(value)
    return keys


def test_the_diff_is_empty_exactly_when_the_objects_are_equal():
    helm, templates, outcomes = bed.Helm(4), {}, Counter()

    def objects(file):
        stack = load_stack(file)
        (release,) = stack.releases
        chart = rendered(stack, file.parent) / "charts" / release.name
        content = (release.namespace, *(each.read_bytes() for each in sorted(chart.glob("*.yaml"))))
        if content not in templates:
            found = helm.template(release.name, chart, release.namespace, SERVED)
            templates[content] = sorted(found, key=lambda each: (each["kind"], str(each["metadata"])))
        return content, templates[content]

    @settings(max_examples=30)
    @given(st.lists(st.sampled_from(EDITS), max_size=2), st.lists(st.sampled_from(EDITS), min_size=1, max_size=2))
    @example([], [EDITS[0]])
    @example([EDITS[1]], [EDITS[2]])
    @example([], [(("initialChartVersion",), "0.2.0")])
    @example([], [((*ETL, "deserved"), {})])
    def check(both, more):
        with tempfile.TemporaryDirectory() as folder:
            old, new = (write_profile(Path(folder, name), **edited(e)) for name, e in (("a", both), ("b", both + more)))
            (old_chart, old_objects), (new_chart, new_objects) = objects(old), objects(new)
            equal = old_objects == new_objects
            out = bed.Volchart().using(helm)("diff", old, new, "--detailed-exitcode", code=0 if equal else 3).out
        assert (out == "No changes to test.\n") == equal
        assert equal or "Releases:\n  spark-scheduler " in out
        outcomes[old_chart == new_chart, equal] += 1

    check()
    assert outcomes.keys() == {(True, True), (False, True), (False, False)}, outcomes

"""No value in any place of a profile ends in a traceback."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.charts.switches import SWITCHES
from tests.profiles import problems_of, write_profile
from volchart.charts.output import output_files
from volchart.releases.picture import as_mermaid, as_tree, overview
from volchart.releases.stack import load_stack

ODD = [
    None,
    "",
    " ",
    "x",
    "root",
    "default",
    "volcano",
    -1,
    0,
    10**30,
    1.5,
    True,
    [],
    [None],
    [[]],
    ["x"],
    [{}],
    {},
    {"x": None},
]


def places(data, at=()):
    children = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    return [place for key, value in children for place in [(*at, key), *places(value, (*at, key))]]


@settings(max_examples=250)
@given(st.data())
def test_a_profile_with_one_odd_value_renders_or_is_refused_with_a_line(tmp_path_factory, data):
    folder = tmp_path_factory.getbasetemp() / "odd"
    path = write_profile(folder, **SWITCHES[data.draw(st.sampled_from(sorted(SWITCHES)))])
    profile = here = copy.deepcopy(json.loads(path.read_text()))
    *parents, last = data.draw(st.sampled_from(places(profile)))
    for key in parents:
        here = here[key]
    here[last] = data.draw(st.sampled_from(ODD))
    path.write_text(json.dumps(profile, indent=1))

    problems = problems_of(path)

    assert all(problem.location.line > 0 and problem.location.key for problem in problems)
    if all(problem.severity == "warning" for problem in problems):
        stack = load_stack(path)
        assert "releases.yaml" in output_files(stack)
        assert all(
            release.name in draw(overview(stack)) for draw in (as_tree, as_mermaid) for release in stack.releases
        )

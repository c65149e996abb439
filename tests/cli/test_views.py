"""How text, tables and the spinner reach a terminal or a pipe."""

import json
import re
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.bed import Volchart
from tests.bed.terminal import on_terminal
from tests.cluster.site import deployment
from volchart.cli import main
from volchart.cli.tables import print_table
from volchart.cli.terminal import wrapped

ODD = "[bold red]x[/] :smile: \x1b[31m\x07\x9b\r."
SPELT_OUT = r"[bold red]x[/] :smile: \x1b[31m\x07\x9b\r."


def table_on_terminal(header, rows, *, columns=80, **options):
    with mock.patch.object(main, "app", lambda *_, **__: print_table(header, rows, **options)):
        return on_terminal(Volchart(cwd=Path()), columns=columns)


def test_a_table_that_fits_looks_as_in_a_pipe(capsys):
    header, rows = ("NAME", "SIZE"), [("a", 1), ("longer", 22)]
    print_table(header, rows)
    assert table_on_terminal(header, rows).lines == capsys.readouterr().out.splitlines()


def test_a_pipe_gets_one_line_for_each_row(capsys):
    print_table(("NAME", "WAITING-GROUPS", "QUEUES"), [("a\nb", "x" * 90, ("c", "d"))], details=[["more"]])
    assert [line.split() for line in capsys.readouterr().out.splitlines()] == [
        ["NAME", "WAITING-GROUPS", "QUEUES"],
        [r"a\nb", "x" * 90, "c,d"],
    ]


def test_what_does_not_fit_goes_below_its_row_or_below_the_table():
    rows = [("one", "a" * 30, "s" * 9), ("two", "b" * 30, "s" * 9)]
    assert table_on_terminal(("NAME", "DIGEST", "OWNER"), rows, columns=38).lines == [
        *("NAME  DIGEST", "one   " + "a" * 30, "two   " + "b" * 30, "In every row, owner: " + "s" * 9),
    ]
    assert table_on_terminal(("NAME", "DIGEST", "OWNER"), rows, columns=34).lines == [
        *("NAME  OWNER", "one   " + "s" * 9, "  digest:", "    " + "a" * 30),
        *("two   " + "s" * 9, "  digest:", "    " + "b" * 30),
    ]


def test_a_long_name_gets_a_line_of_its_own():
    rows = [("short", "Open", 1), ("q" * 30, "Closed", 2)]
    assert [line.split() for line in table_on_terminal(("QUEUE", "STATE", "PODS"), rows, columns=30).lines] == [
        *(["QUEUE", "STATE", "PODS"], ["short", "Open", "1"], ["q" * 30], ["Closed", "2"]),
    ]


NAME = st.text("abc-./", min_size=1, max_size=63).map(lambda text: f"n{text[1:]}")
CELL = NAME | st.lists(NAME, min_size=1, max_size=3).map(tuple)


@given(st.integers(1, 8).flatmap(lambda count: st.lists(st.tuples(NAME, *[CELL] * count), min_size=1, max_size=4)))
def test_any_table_fits_and_breaks_no_name(rows):
    screen = table_on_terminal([f"COLUMN-{number}" for number in range(len(rows[0]))], rows)
    assert max(map(len, screen.lines)) <= 80
    names = {name for row in rows for cell in row for name in (cell if isinstance(cell, tuple) else [cell])}
    assert names <= set(re.split(r"[\s,]+", screen.text))


def test_a_command_is_never_broken():
    command = "kubectl taint nodes --selector pool=spark volchart.io/dedicated:NoSchedule"
    assert wrapped(f"    $ {command}", 40) == [f"    $ {command}"]
    assert wrapped(f"so run `{command}` now", 40) == ["so run", f"`{command}`", "  now"]


def test_a_long_name_keeps_as_much_of_its_indent_as_fits():
    assert wrapped(f"        - {'x' * 35}", 40) == [f"   - {'x' * 35}"]


def test_a_cell_is_neither_markup_nor_an_escape():
    screen = table_on_terminal(("NAME", "NOTE"), [("a", ODD)])
    assert screen.lines[1] == f"a     {SPELT_OUT}"


@pytest.mark.parametrize("output", ["text", "json"])
def test_a_workloads_text_is_neither_markup_nor_an_escape(volchart, tmp_path, output):
    (tmp_path / "work.json").write_text(json.dumps(deployment(ODD, "spark", "nowhere")))
    command = ("lint", "full-stack", "work.json", "-o", output)
    piped = volchart(*command, code=1)
    for text in (
        piped.text,
        on_terminal(volchart, *command, code=1).raw.replace("\r\n", "\n").partition("Deployment")[2],
    ):
        assert "[bold red]x[/] :smile:" in text
        assert not re.search(r"\x1b\[31m\x07|[\x07\x9b]", text)
    if output == "json":
        assert ODD in piped.json()["findings"][0]["workload"]
    else:
        assert SPELT_OUT in piped.out


def test_no_color_turns_colours_off(volchart):
    assert "\x1b[1m" in on_terminal(volchart, "render", "full-stack").raw
    assert "\x1b" not in on_terminal(volchart, "render", "full-stack", env={"NO_COLOR": "1"}).raw


def test_a_wrong_choice_is_named_plainly(volchart):
    error = volchart("show", "full-stack", "-o", "jsn", code=2).err
    assert "Invalid value for '--output' / '-o': 'jsn' is not one of 'text', 'json', 'mermaid'." in error

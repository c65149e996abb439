"""Reads the programs' config files, which values either contain or name."""

from pathlib import Path

from volchart.errors import InputError
from volchart.files.reading import read_bytes
from volchart.from_values.keys import KEYS
from volchart.from_values.values import MAX_VALUES_BYTES, Sourced, Values
from volchart.profile.upstream import Config, parse_config

UPSTREAM_SCHEDULER_CONFIG: Config = {
    "actions": "enqueue, allocate, backfill",
    "tiers": [
        {"plugins": ["priority", {"name": "gang", "enablePreemptable": False}, "conformance"]},
        {
            "plugins": [
                *("overcommit", {"name": "drf", "enablePreemptable": False}),
                *("predicates", "proportion", "nodeorder", "binpack"),
            ]
        },
    ],
}


def inline_config(values: Values, name: str) -> Sourced:
    written = values[name]
    return Sourced(written if isinstance(written, dict) else _parsed(values, name, written or ""), name)


def program_config(values: Values, program: str, stock: Config) -> Sourced:
    """Return the program's `*_config_override`, or else the file that its `*_config_file` names.

    That path is relative to the chart, so the file is looked for beside the values file that names it.
    """
    override, name = f"{program}_config_override", f"{program}_config_file"
    if values[override]:
        return inline_config(values, override)
    relative = values.needed(name)
    file = Path(values.where(name).file).parent / relative
    if not values.is_written(name) or (relative == KEYS[name].default and not file.is_file()):
        return Sourced(stock, name)
    try:
        return Sourced(_parsed(values, name, read_bytes(file, MAX_VALUES_BYTES)), name)
    except InputError as failure:
        hint = f"copy it there from your chart, or put its text in `custom.{override}`"
        values.refuse(name, f"names {file}, which {failure.problems[0].message}", hint)
        return Sourced(stock, name)


def _parsed(values: Values, name: str, text: str | bytes) -> Config:
    try:
        return parse_config(text, name)
    except InputError as failure:
        problem = failure.problems[0]
        place = f"line {problem.location.line} of " if problem.location.line else ""
        values.refuse(name, f"{place}this config {problem.message}", problem.hint)
        return {}

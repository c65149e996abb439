"""Runs an earlier volchart, and compares what it printed with what today's prints."""

import json
from dataclasses import dataclass
from pathlib import Path

from tests import bed
from tests.bed.process import Result

# One process for many commands, as starting it takes longer than most of them.
_RUN_EACH = """
import contextlib, io, json, sys
from volchart.cli.main import run

results = []
for arguments in json.load(sys.stdin):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        results.append((arguments, run(arguments), out.getvalue(), err.getvalue()))
json.dump(results, sys.stdout)
"""


@dataclass(frozen=True)
class EarlierRelease:
    python: str
    env: dict[str, str]
    profiles: Path  # the bundled ones

    def run(self, volchart, *commands, code=0):
        """Each command is a string. They run in the folder, and with the Helm and the cluster, of `volchart`."""
        given = json.dumps([command.split() for command in commands])
        env = volchart.environment(self.env)
        printed = bed.run(self.python, "-c", _RUN_EACH, stdin=given, env=env, cwd=volchart.cwd)
        return [Result(*each).expect(code) for each in printed.json()]

    def printed_by(self, script):
        return bed.run(self.python, "-c", script, env=self.env).json()


def lost(old, new, path=""):
    """The places where `new` lacks or changes what `old` has. It may add keys to a map and entries to a list."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [
            place
            for key, value in old.items()
            for place in (lost(value, new[key], f"{path}.{key}") if key in new else [f"{path}.{key} is gone"])
        ]
    if isinstance(old, list) and isinstance(new, list):
        closest = (min((lost(each, other, f"{path}[]") for other in new or [None]), key=len) for each in old)
        return [place for places in closest for place in places]
    return [] if old == new else [f"{path} was {old!r}, and is {new!r}"]


def without(data, *keys):
    """Blanks the values under those keys, at any depth, but for their type."""
    if isinstance(data, dict):
        return {key: type(value).__name__ if key in keys else without(value, *keys) for key, value in data.items()}
    return [without(each, *keys) for each in data] if isinstance(data, list) else data

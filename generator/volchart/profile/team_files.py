"""The files that `teamsFrom` names, each of which holds one team."""

import glob
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from volchart.errors import Finding, InputError, Location
from volchart.files.document import LocatedList, LocatedMap, parse_document
from volchart.files.reading import MIB, read_bytes, refusal
from volchart.files.writing import real_path
from volchart.profile.fields import shown
from volchart.profile.teams import MAX_TEAMS

MAX_TEAM_BYTES = 2 * MIB  # for all the files that one profile file names


def with_team_files(data: LocatedMap, folder: Path, problems: list[Finding]) -> tuple[LocatedMap, list[Path]]:
    """Append the teams from `teamsFrom` to one profile file's own teams. Also return the files that were read."""
    patterns, written = data.get("teamsFrom"), data.get("teams") or LocatedList()
    if not isinstance(patterns, LocatedList) or not isinstance(written, LocatedList):
        return data, []
    at = Location(data.places["teamsFrom"].file, data.places["teamsFrom"].line, "teamsFrom")
    # A file that two patterns match is one team.
    paths = list({real_path(path): path for path in _matches(patterns, folder, problems)}.values())
    if len(paths) > MAX_TEAMS:
        raise InputError([Finding(at, f"matches more files than the limit of {MAX_TEAMS}", "is the pattern right?")])
    teams, result = LocatedList(), LocatedMap()
    teams.extend(written)
    teams.places.extend(written.places)
    for path, content in _contents(paths, at, problems).items():
        try:
            teams.append(_team(content, str(path)))
            teams.places.append(Location(str(path), min((each.line for each in teams[-1].places.values()), default=1)))
        except InputError as failure:
            problems += failure.problems
    result.update(data, teams=teams)
    result.places, result.blank = {"teams": at} | data.places, data.blank
    return result, paths


def _matches(patterns: LocatedList, folder: Path, problems: list[Finding]) -> Iterator[Path]:
    for index, (pattern, place) in enumerate(zip(patterns, patterns.places, strict=True)):
        if not isinstance(pattern, str):
            continue  # the model reports it
        at = Location(place.file, place.line, f"teamsFrom[{index}]")
        if "**" in pattern:
            problems.append(Finding(at, f"{shown(pattern)} has **", "give each level a pattern, as in teams/*/*.yaml"))
            continue
        # Unlike pathlib's glob, this one skips hidden files, such as an editor's swap files.
        names = glob.iglob(os.path.expanduser(pattern), root_dir=folder)  # noqa: PTH111, PTH207
        found = sorted(islice(names, MAX_TEAMS + 1))
        if not found:
            hint = f"a pattern is relative to {folder.absolute()}; correct it, or remove it"
            problems.append(Finding(at, f"{shown(pattern)} matches no file", hint))
        yield from (_tidied(folder / name) for name in found)


def _tidied(path: Path) -> Path:
    """Removes `..` for the sake of messages, unless a symbolic link makes that another file."""
    short = Path(os.path.normpath(path))
    return short if short == path or real_path(short) == real_path(path) else path


def _contents(paths: list[Path], at: Location, problems: list[Finding]) -> dict[Path, bytes]:
    contents, size = {}, 0
    for path in paths:
        try:
            contents[path] = read_bytes(path, MAX_TEAM_BYTES)
        except InputError as failure:
            problems += failure.problems
            continue
        if (size := size + len(contents[path])) > MAX_TEAM_BYTES:
            message = f"the files together are larger than the limit of {MAX_TEAM_BYTES // MIB} MiB"
            raise InputError([Finding(at, message, "is the pattern right?")])
    return contents


def _team(content: bytes, file: str) -> LocatedMap:
    team = parse_document(content, file)
    for key in ("apiVersion", "teams"):
        if key in team:
            hint = "a file of `teamsFrom` holds the keys of one team, such as `name` and `namespaces`"
            raise refusal(file, team.places[key].line, f"has `{key}`, so it is not a team", hint)
    return team

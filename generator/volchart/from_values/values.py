"""Reads values files and merges them as Helm does. It tracks each value's line, and whether the value was used."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

from semver import Version

from volchart.errors import MOST_GUESSES, Finding, InputError, KeyPath, Location, closest, raise_errors
from volchart.files.document import LocatedMap, Unquoted, locate, parse_helm_values, typed
from volchart.files.reading import MIB, read_bytes
from volchart.from_values.keys import ADDED_IN, KEYS, NOT_CARRIED, SECTIONS, Kind
from volchart.profile.fields import shown

MAX_VALUES_BYTES = MIB
# Keys that `helm get values` adds: its heading and, with --all, the empty values of a subchart.
_HELMS_OWN: dict[str, object] = {
    "USER-SUPPLIED VALUES": None,
    "COMPUTED VALUES": None,
    "jobflow": {"global": {}},
    "global": {},
}
_EXPECTED: dict[Kind, str] = {
    "switch": "true or false",
    "number": "a number",
    "text": "one line of text",
    "map": "a map",
    "list": "a list",
    "config": "a config file's text",
}


@dataclass(frozen=True)
class Sourced:
    """A part of the profile, and the name of the value that it comes from."""

    value: Any
    name: str = field(compare=False)


def read_values(files: Sequence[Path]) -> "Values":
    merged, problems, empty = LocatedMap(), list[Finding](), list[Path]()
    for file in files:
        try:
            documents = parse_helm_values(read_bytes(file, MAX_VALUES_BYTES), str(file))
            merged = reduce(_merged, documents, merged)
            empty += [] if documents else [file]
        except InputError as failure:
            problems += failure.problems
    raise_errors(problems)
    values = Values(merged)
    for file in empty:
        values.note(f"{file} holds no values")
    return values


def _merged(lower: LocatedMap, upper: LocatedMap) -> LocatedMap:
    """Keep nulls, because Helm applies them to the chart's defaults only after it has merged all files."""
    result = LocatedMap()
    result.update(lower | upper)
    result.places = lower.places | upper.places
    for key in upper:
        if isinstance(lower.get(key), LocatedMap) and isinstance(upper[key], LocatedMap):
            result[key] = _merged(lower[key], upper[key])
    return result


def _over_default(default: Any, written: Any) -> Any:
    if not isinstance(written, dict):
        return written
    below = default if isinstance(default, dict) else {}
    merged = below | {key: _over_default(below.get(key), value) for key, value in written.items()}
    return {key: value for key, value in merged.items() if value is not None}


def _fits(kind: Kind, written: Any) -> bool:
    value = typed(written)
    if kind == "switch":
        return value in (True, False)
    if kind in ("number", "text"):
        return not isinstance(value, dict | list) and not (kind == "number" and isinstance(value, bool))
    return isinstance(value, {"map": dict, "list": list, "config": str | dict}[kind])


class Values:
    def __init__(self, written: LocatedMap) -> None:
        self._written = written
        self._used: set[str] = set()
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self._check()
        raise_errors(self.findings)

    def is_written(self, name: str) -> bool:
        return name in self._written.get(KEYS[name].section, {})

    def __getitem__(self, name: str) -> Any:
        """Return the value that upstream's templates would see, or None, and mark it as used."""
        self._used.add(name)
        return self._value(name)

    def _value(self, name: str) -> Any:
        section, kind, default = KEYS[name]
        written = self._written[section][name] if self.is_written(name) else default
        if kind == "text" and isinstance(written, Unquoted):
            return None if written.value is False else str(written)
        if kind == "number" and isinstance(written, str) and re.fullmatch(r"[1-9][0-9]{0,9}", written):
            return int(written)  # the templates print a quoted number without its quotes
        return None if written == "" else _over_default(default, typed(written))

    def first(self, *names: str, otherwise: Any = None) -> Sourced:
        """Return the first value that is not empty. Like upstream's templates, this does not merge them."""
        return next((Sourced(self[name], name) for name in names if self[name]), Sourced(otherwise, names[0]))

    def needed(self, name: str) -> Any:
        if (value := self[name]) is None:
            self.refuse(name, "is empty, and upstream's chart needs a value", "set it, or remove the line")
        return KEYS[name].default if value is None else value

    def where(self, name: str, *within: str | int) -> Location:
        return self._place((KEYS[name].section, name, *within))

    def _place(self, path: KeyPath) -> Location:
        return locate(self._written, "", path)

    def refuse(self, name: str, message: str, hint: str = "") -> None:
        self.findings.append(Finding(self.where(name), message, hint))

    def warn(self, name: str, message: str, hint: str = "", within: KeyPath = ()) -> None:
        self.findings.append(Finding(self.where(name, *within), message, hint, "warning"))

    def note(self, text: str) -> None:
        self.notes += [text] * (text not in self.notes)

    def _is_changed(self, name: str) -> bool:
        return self.is_written(name) and (self._value(name) or None) != KEYS[name].default

    def warn_of_newer_keys(self, version: Version) -> None:
        for series, names in ADDED_IN.items():
            for name in self._used.intersection(names.split()) if series > (version.major, version.minor) else ():
                if self._is_changed(name):
                    message = "was added in upstream's chart {}.{}, so an older chart ignores it".format(*series)
                    self.warn(name, message, "the profile includes it anyway")

    def warn_of_unused_keys(self) -> None:
        for name in KEYS.keys() - self._used:
            if self._is_changed(name):
                idle = ("its component is off, or another value overrides it", "")
                reason, hint = NOT_CARRIED.get(name, idle)
                self.warn(name, f"is not carried: {reason}", hint)

    def _check(self) -> None:
        unknown: list[KeyPath] = []
        for section, content in self._written.items():
            if section not in SECTIONS:
                unknown += [(section,)] * (_HELMS_OWN.get(section, ...) != content)
            elif not isinstance(content, dict):
                message = "is empty, which deletes all of the chart's defaults under it, and Helm fails on that"
                message = message if content is None else f"expected a map, not {shown(content)}"
                self.findings.append(Finding(self._place((section,)), message, "put keys under it, or remove it"))
            else:
                unknown += [(section, name) for name in content if name not in KEYS or KEYS[name].section != section]
                self.findings += self._wrong_kinds(section, content)
        for count, path in enumerate(unknown):
            hint = self._meant(path) if count < MOST_GUESSES else ""
            message = "is not carried: upstream's chart has no such value"
            self.findings.append(Finding(self._place(path), message, hint, "warning"))

    def _wrong_kinds(self, section: str, content: dict[str, Any]) -> Iterator[Finding]:
        for name, written in content.items():
            key = KEYS.get(name)
            if key and key.section == section and written not in (None, "", [], {}) and not _fits(key.kind, written):
                found = Finding(self.where(name), f"expected {_EXPECTED[key.kind]}, not {shown(written)}")
                quoted_switch = key.kind == "switch" and isinstance(written, str)
                yield (
                    replace(found, hint="Helm takes any text as true, so remove the quotes") if quoted_switch else found
                )

    def _meant(self, path: KeyPath) -> str:
        name = str(path[-1])
        content = self._written[name] if len(path) == 1 else None
        if isinstance(content, dict) and not content.keys().isdisjoint(SECTIONS):
            return "if these are a subchart's values, move what is under this key to the top"
        if name in ("apiVersion", "kind", "spec"):
            return "give a file that holds only the chart's values"
        match = closest(name.rpartition(".")[2], [*KEYS, *SECTIONS])
        if match not in KEYS:
            return f'did you mean "{match}"?' if match else ""
        section = KEYS[match].section
        if "." in name or len(path) == 1:  # only Helm's --set reads a dot as nesting
            return f"write `{match}:` indented under `{section}:`"
        return f'did you mean "{section}.{match}"?'

"""Checks that the rules of several sections share."""

from collections.abc import Collection, Iterator
from typing import Any

from semver import Version

from volchart.catalog.versions import Span
from volchart.errors import Finding, KeyPath, error, suggest
from volchart.profile.fields import shown


def too_new(what: str, span: Span, version: Version, at: KeyPath) -> Iterator[Finding]:
    if not span.has(version):
        yield error(at, f"Volcano {version} has no {what}", f"use {span.first} or later, or remove this")


def unknown_keys(data: Any, known: Collection[str], at: KeyPath) -> Iterator[Finding]:
    """Volcano silently ignores unknown keys, so a typo would go unnoticed."""
    if not isinstance(data, dict):
        yield error(at, f"expected a map, not {shown(data)}")
        return
    for key in (key for key in data if key not in known):
        yield error((*at, key), f"unknown key {shown(key)}", suggest(str(key), known))

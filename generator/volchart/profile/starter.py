"""Writing the profile that `volchart init` creates."""

import json
import os
import re
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from volchart.errors import VolchartError, suggest
from volchart.files.manifests import dump_yaml
from volchart.files.writing import write_file
from volchart.profile.bundled import bundled_names, bundled_text
from volchart.profile.fields import ProfileName, shown
from volchart.profile.load import parse_profile
from volchart.profile.model import Profile
from volchart.profile.schema import profile_schema

SCHEMA_FILE = "volchart.schema.json"


def with_fair_shares(text: str) -> str:
    """Turn on `proportion` in a new profile.

    The bundled profiles have it only as a comment, so that the config of profiles that extend them does not change.
    """
    text = text.replace("# plugins: [proportion]", "plugins: [proportion]")
    private = "view: private  # each scheduler sees only its own queues, which `proportion` needs"
    return re.sub(r"# view: private .*", private, text)


def write_starter(template: str, name: str, path: Path) -> Profile:
    """Copy a bundled profile to `path`, and write the schema beside it. Existing files are never replaced."""
    if template not in bundled_names():
        raise VolchartError(f"there is no bundled profile {shown(template)}", suggest(template, bundled_names()))
    check_target(name, path)
    body = re.sub(r"(?m)^name: \S+", dump_yaml({"name": name}).strip(), with_fair_shares(bundled_text(template)))
    text = with_schema_line(body)
    profile = parse_profile(text, path).profile
    write_with_schema(path, text)
    return profile


def check_target(name: str, path: Path) -> None:
    if os.path.lexists(path):
        raise VolchartError(f"{path} exists already", "move it away, or name another file with --out")
    checked_option("--name", ProfileName, name)


def checked_option(option: str, kind: Any, text: str) -> str:
    try:
        return str(TypeAdapter(kind).validate_python(text))
    except ValidationError as failure:
        wording = failure.errors()[0]["ctx"]
        raise VolchartError(f"{option}: {wording['message']}", wording["hint"]) from None


def with_schema_line(text: str) -> str:
    return f"# yaml-language-server: $schema={SCHEMA_FILE}\n{text}"


def write_with_schema(path: Path, text: str) -> None:
    if not (schema := path.with_name(SCHEMA_FILE)).exists():
        write_file(schema, json.dumps(profile_schema(), indent=2) + "\n")
    write_file(path, text)

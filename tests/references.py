"""The reference pages and the README's picture, made from the source. `make generated` writes them."""

import json
import re
import typing
from enum import EnumType
from inspect import cleandoc

import typer.main
from pydantic import BaseModel

from tests.bed import ROOT
from tests.picture import picture
from volchart.cli.main import app
from volchart.profile.model import Profile
from volchart.profile.pods import Component, PodSettings

PROFILE_INTRODUCTION = """\
# Profile reference

Every key of a profile, generated from volchart's models. [Profiles](profiles.md) explains how they work together, and
`volchart schema` prints the same as JSON Schema.
"""
COMMANDS_INTRODUCTION = """\
# Commands

Generated from the command line's own help. PROFILE is a file, or the name of a bundled profile.

| Exit code | Meaning |
|---|---|
| 0 | Success |
| 1 | A failure, or findings |
| 2 | A mistake in the command line |
| 3 | Changes found, with `plan --detailed-exitcode` |

Data goes to stdout; progress, warnings and errors go to stderr. `volchart --install-completion` sets up your shell.

On a terminal, tables and sentences fit its width. A column that does not fit goes below its row, or below the table if
every row has the same value. Names and commands are never cut or broken, so you can copy them. `NO_COLOR=1` turns
colours off. In a pipe or a file the output is plain, with every column and one record to a line.
"""
SCALARS = {str: "text", int: "number", bool: "boolean", dict: "map", list: "list"}


def cell(text):
    return " ".join(str(text).split()).replace("|", "\\|")


def table(header, rows):
    return "\n".join("| " + " | ".join(map(cell, row)) + " |" for row in [header, ["---"] * len(header), *rows]) + "\n"


def link(model):
    return f"[{model.__name__}](#{model.__name__.lower()})"


def type_name(annotation, found):
    """Adds each model that it names to `found`."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        found += [annotation] * (annotation not in found)
        return link(annotation)
    if origin is typing.Annotated:
        return type_name(arguments[0], found)
    if origin is typing.Literal:
        return ", ".join(f"`{each}`" for each in arguments)
    if origin is list:
        return f"list of {type_name(arguments[0], found)}"
    if origin is dict:
        inner = type_name(arguments[1], found)
        return f"map of {inner}" if inner.startswith("[") else "map"
    if arguments:
        return " or ".join(type_name(each, found) for each in arguments if each is not type(None))
    return SCALARS.get(annotation, "any")


def default_of(field):
    if field.is_required():
        return "required"
    if field.default_factory or field.default in (None, "", [], {}):
        return ""
    return f"`{field.default if isinstance(field.default, str) else json.dumps(field.default)}`"


def profile_reference():
    sections, models = [PROFILE_INTRODUCTION], [Profile]
    for model in models:
        base = next((each for each in (Component, PodSettings) if issubclass(model, each) and model is not each), None)
        own = {name: field for name, field in model.model_fields.items() if not (base and name in base.model_fields)}
        rows = [
            (f"`{field.alias}`", type_name(field.annotation, models), default_of(field), field.description)
            for field in own.values()
        ]
        notes = [model.__doc__, base and f"Also takes every key of {type_name(base, models)}."]
        text = " ".join(filter(None, notes))
        header = ("Key", "Type", "Default", "Meaning")
        sections.append(f"## {model.__name__}\n\n" + (f"{text}\n\n" if text else "") + table(header, rows))
    return "\n".join(sections)


def command_sections(command, words):
    if hasattr(command, "commands"):
        return [text for name, inner in command.commands.items() for text in command_sections(inner, [*words, name])]
    about, _, example = cleandoc(command.help).partition("\b\n")
    usage, rows = list(words), []
    for each in command.params:
        if each.param_type_name == "argument":
            name = each.metavar or each.name.upper()
            usage.append((name if each.required else f"[{name}]") + "..." * (each.nargs == -1))
        else:
            kind = typing.get_type_hints(command.callback)[each.name]
            choices = "|".join(kind) if isinstance(kind, EnumType) else ""
            name = ", ".join(each.opts + each.secondary_opts)
            name += "" if each.is_flag else f" {each.metavar or choices or each.name.upper()}"
        if not each.hidden:
            shows_default = each.default not in (None, False, "", [], ()) and "default" not in (each.help or "").lower()
            default = f" The default is `{getattr(each.default, 'value', each.default)}`." if shows_default else ""
            rows.append((f"`{name}`", (each.help or "") + default))
    lines = re.findall(r"(?m)^  (.*)", example)
    parts = [f"## {' '.join(words[1:])}\n", f"`{' '.join(usage)}`\n", about.strip() + "\n"]
    parts += [table(("Argument", "Meaning"), rows), "```sh\n" + "\n".join(lines) + "\n```\n"]
    return ["\n".join(parts)]


def command_reference():
    return "\n".join([COMMANDS_INTRODUCTION, *command_sections(typer.main.get_command(app), ["volchart"])])


PAGES = {
    "docs/profile-reference.md": profile_reference,
    "docs/commands.md": command_reference,
    "docs/picture.svg": picture,
}

if __name__ == "__main__":
    for page, make in PAGES.items():
        (ROOT / page).write_text(make())

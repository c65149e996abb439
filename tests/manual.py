"""Runs the commands that a page of the manual shows.

A `yaml` block whose first line is a comment with a file's name is written to that file. In a `console` block, each
line after `$ ` is run, and must exit 0 unless it ends in `# exits N`. The lines below it must be in its output, apart
from those with an ellipsis.
"""

import os
import re
from pathlib import Path

from tests.bed import ROOT, run
from tests.bed.cli import PROGRAM
from tests.bed.tools import TOOLS

_BLOCK = re.compile(r"^( *)```(\w+)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def blocks(text):
    for indent, language, body in _BLOCK.findall(text):
        yield language, re.sub(f"(?m)^{indent}", "", body)


def run_page(page, cwd, *, env=None, replace=(), before=None):
    """Runs a page from top to bottom, in the folder `cwd`.

    `replace` maps the page's placeholders, such as a registry's host, to what the test has set up. `before(command)`
    is called ahead of each command, to do what the page asks of its reader in prose.
    """
    text = (ROOT / page).read_text()
    for placeholder, actual in dict(replace).items():
        assert placeholder in text, f"{page} no longer has {placeholder}"
        text = text.replace(placeholder, str(actual))
    folders = (PROGRAM.parent, TOOLS / "main/bin", os.environ["PATH"])
    env = {"PATH": os.pathsep.join(map(str, folders)), **{key: str(value) for key, value in (env or {}).items()}}
    for language, body in blocks(text):
        if language == "yaml" and (name := re.match(r"# (\S+\.ya?ml)\n", body)):
            Path(cwd, name[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(cwd, name[1]).write_text(body)
        for command, shown in _COMMAND.findall(body) if language == "console" else ():
            if before:
                before(command)
            code = re.search(r"# exits (\d+)$", command)
            result = run("bash", "-o", "pipefail", "-c", command, code=int(code[1]) if code else 0, env=env, cwd=cwd)
            output = " ".join(result.text.split())
            absent = [line for line in shown.splitlines() if "…" not in line and " ".join(line.split()) not in output]
            assert absent == [], f"`{command}` printed:\n{result.text}"

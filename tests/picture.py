"""The README's picture: what two commands really print on a terminal, as an SVG that loads nothing."""

import re
import tempfile
from html import escape
from pathlib import Path

from tests import bed
from tests.bed.terminal import COLUMNS, on_terminal

_START = """\
apiVersion: volchart/v1
name: prod
type: full-stack
volcano: {version: 1.15.1}
crds: {source: builtin}
ownership: {view: private}
teams:
  - name: search
    namespaces: [search-prod]
    queues:
      - {name: indexing, capability: {cpu: 40}}
schedulers:
  - name: volcano
    nodePool: {label: pool, values: [general]}
  - name: spark
    nodePool: {label: pool, values: [spark], dedicated: true}
"""
_BEFORE = """\
    logLevel: 2
    queues:
      - {name: etl, capability: {cpu: 64}}
"""
_AFTER = """\
    logLevel: 4
    queues:
      - {name: etl, capability: {cpu: 96}}
"""
_COMMANDS = ("show prod.yaml", "diff before.yaml prod.yaml")

_STYLES = {
    "1": 'font-weight="bold"',
    "31": 'fill="#ff7b72"',
    "32": 'fill="#7ee787"',
    "33": 'fill="#e3b341"',
    "36": 'fill="#79c0ff"',
}
_FONT_SIZE, _CELL_WIDTH, _LINE_HEIGHT, _MARGIN = 14, 8.5, 17, 16


def picture():
    lines = []
    with tempfile.TemporaryDirectory() as folder, bed.isolated(Path(folder)):
        Path(folder, "before.yaml").write_text(_START + _BEFORE)
        Path(folder, "prod.yaml").write_text(_START + _AFTER)
        volchart = bed.Volchart(cwd=Path(folder), helm=bed.Helm())
        for command in _COMMANDS:
            lines += [f"\x1b[32m$ \x1b[0m\x1b[1mvolchart {command}\x1b[0m"]
            lines += [*on_terminal(volchart, *command.split()).styled_lines, ""]
    return _svg(lines[:-1])


def _svg(lines):
    width, height = round(COLUMNS * _CELL_WIDTH) + 2 * _MARGIN, len(lines) * _LINE_HEIGHT + 2 * _MARGIN
    texts = (
        f'<text x="{_MARGIN}" y="{_MARGIN + _FONT_SIZE + number * _LINE_HEIGHT}">{spans}</text>\n'
        for number, line in enumerate(lines)
        if (spans := "".join(_spans(line)))
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">\n'
        f'<rect width="{width}" height="{height}" rx="8" fill="#0d1117"/>\n'
        f'<g font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="{_FONT_SIZE}" fill="#e6edf3">\n'
        f"{''.join(texts)}</g>\n</svg>\n"
    )


def _spans(line):
    """Spaces become no-break spaces, which every viewer keeps."""
    styles = []
    for code, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
        if not text:
            styles = [*styles, _STYLES[code]] if code in _STYLES else []
        else:
            content = escape(text, quote=False).replace(" ", "\N{NO-BREAK SPACE}")
            yield f"<tspan {' '.join(styles)}>{content}</tspan>" if styles else content

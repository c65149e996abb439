"""Runs the command line on a pseudo-terminal, and tells what a person would see there."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import sys
import termios
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from unittest import mock

COLUMNS = 80
_STYLE = re.compile(r"\x1b\[[\d;]*m")
_MOVE = re.compile(r"(\r|\n|\x1b\[1A|\x1b\[2K)")


@dataclass(frozen=True)
class Screen:
    code: int
    raw: str  # all that the program wrote

    @property
    def styled_lines(self):
        """What is left once the cursor has moved and lines have been erased. A long line is still one line."""
        lines, row = [""], 0
        for piece in _MOVE.split(self.raw):
            if piece == "\n":
                row += 1
                lines += [""] * (row + 1 - len(lines))
            elif piece == "\x1b[1A":
                row -= 1
            elif piece == "\x1b[2K":
                lines[row] = ""
            elif piece != "\r":
                lines[row] += piece
        return "\n".join(lines).rstrip("\n").split("\n")

    @property
    def lines(self):
        return [_STYLE.sub("", line).rstrip() for line in self.styled_lines]

    @property
    def text(self):
        return "\n".join(self.lines)


def on_terminal(volchart, *args, code=0, typed="", env=None, columns=COLUMNS):
    """`typed` is what the user has typed ahead, which is not echoed."""
    from volchart.cli.main import run

    screen, device = pty.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    modes = termios.tcgetattr(device)
    modes[3] &= ~termios.ECHO
    termios.tcsetattr(device, termios.TCSANOW, modes)
    os.write(screen, typed.encode())
    inherited = {key: value for key, value in os.environ.items() if not re.search("COLOR|COLUMNS|TTY_", key)}
    with ThreadPoolExecutor(1) as reader:
        written = reader.submit(_read_all, screen)
        with (
            os.fdopen(device, encoding="utf-8") as keys,
            os.fdopen(os.dup(device), "w", encoding="utf-8") as display,
            mock.patch.dict(os.environ, inherited | volchart.environment({"TERM": "xterm", **(env or {})}), clear=True),
            mock.patch.multiple(sys, stdin=keys, stdout=display, stderr=display),
            contextlib.chdir(volchart.cwd),
        ):
            exit_code = run(list(map(str, args)))
    result = Screen(exit_code, written.result().decode().replace("[y/N]: ", "[y/N]:\n"))
    assert code in (None, result.code), f"volchart {args} exited with {result.code}:\n{result.text}"
    return result


def _read_all(screen):
    written = b""
    with contextlib.suppress(OSError):  # how a terminal tells that its other end is closed
        while chunk := os.read(screen, 65536):
            written += chunk
    os.close(screen)
    return written

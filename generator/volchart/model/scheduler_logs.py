"""Reads from the scheduler's log whether it loaded its config. Volcano has no status or event for that."""

import re
from typing import NamedTuple

from volchart.wording import quoted

# Logged at verbosity 2 and above. The first follows every attempt to load the config, even a failed one.
_LOADED = re.compile(r"(?:Finished loading scheduler config|Successfully loaded Scheduler conf).*")
_STARTED = "Scheduler completes Initialization and start to run"
# Logged at any verbosity. From 1.14, the chart makes the scheduler exit rather than use Volcano's built-in config.
_REFUSED = re.compile(
    r"Scheduler config (?s:.*?) is invalid: (?P<cause>.*(?:\n  .*)?)"
    r"|(?:Failed to (?:read (?:the )?[Ss]cheduler config|find Action)|Invalid scheduler configuration).*"
)
_NO_PLUGIN = re.compile(r"Failed to get plugin (\S+)\.$", re.MULTILINE)  # in every cycle
_KLOG_PREFIX = re.compile(r"^[IWEF]\d{4} [^\]]*\] ")
_LONGEST = 400


class Start(NamedTuple):
    refusal: str = ""  # why it does not run with the config that it has now
    filling_caches: bool = False  # it has read the config, and is yet to schedule


def start_in(log: str, *, young: bool = False) -> Start:
    """The scheduler reloads its config when the file changes. `young` means that the log is complete from startup."""
    loads = list(_LOADED.finditer(log))
    last_attempt = log[loads[-2].end() :] if len(loads) > 1 else log
    refused = _REFUSED.search(last_attempt)
    in_use = re.split(r"[][ ]", loads[-1][0]) if loads else None
    missing = sorted(name for name in set(_NO_PLUGIN.findall(last_attempt)) if in_use is None or name in in_use)
    refusal = _one_line(refused["cause"] or refused[0]) if refused else ""
    if missing and not refusal:
        refusal = f"its image has no plugin {quoted(missing)}"
    return Start(refusal, filling_caches=young and bool(loads) and _STARTED not in log)


def last_words(message: str) -> str:
    """The line of a crashed container's last output that best explains the crash."""
    lines = message.strip().splitlines()
    fatal = [line for line in lines if re.match(r"F\d{4} |panic: ", line)]
    return _one_line(_KLOG_PREFIX.sub("", (fatal or lines or [""])[-1]))


def _one_line(text: str) -> str:
    return " ".join(text.split())[:_LONGEST]

"""What Volcano's scheduler says of its config. It has no status for that, and sends no event."""

import re
from typing import NamedTuple

from volchart.wording import quoted

# At verbosity 2 and above. The first line follows every attempt to load the config, even one that failed.
_LOADED = re.compile(r"(?:Finished loading scheduler config|Successfully loaded Scheduler conf).*")
_STARTED = "Scheduler completes Initialization and start to run"
# At any verbosity. Since 1.14 the chart has the scheduler exit instead of going on with Volcano's built-in config.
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
    """The config is read again whenever its file changes. Only a `young` log is sure to have its beginning."""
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
    """The telling line of a crashed container's last output."""
    lines = message.strip().splitlines()
    fatal = [line for line in lines if re.match(r"F\d{4} |panic: ", line)]
    return _one_line(_KLOG_PREFIX.sub("", (fatal or lines or [""])[-1]))


def _one_line(text: str) -> str:
    return " ".join(text.split())[:_LONGEST]

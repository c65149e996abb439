"""A container's image, command line and state."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from volchart.files.manifests import Manifest
from volchart.model.fields import list_at, text_at

_FLAG = re.compile(r"--?([a-zA-Z][\w.-]*)(?:=(.*))?", re.DOTALL)
_SWITCH = re.compile(
    r"(enable|disable)-.*|leader-elect|(also)?logtostderr|priority-class|csi-storage|cache-dumper|include-system-usage"
)


def parse_flags(words: list[str]) -> dict[str, list[str]]:
    flags: dict[str, list[str]] = {}
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        if match := _FLAG.fullmatch(word):
            name, value = match[1].replace("_", "-"), match[2]
            if value is None:
                value = "true" if _SWITCH.fullmatch(name) or following.startswith(("-", "2>")) else following
            flags.setdefault(name, []).append(value)
    return flags


def go_bool(text: str) -> bool | None:
    """The boolean that a Go program reads from this flag value or argument, or None if it is not one."""
    return {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}.get(text.lower())


def image_name(image: str) -> str:
    """Without its registry, path, tag and digest."""
    return re.split("[:@]", image.rpartition("/")[2])[0]


def command_words(container: dict[str, Any]) -> list[str]:
    words = [*(container.get("command") or ()), *(container.get("args") or ())]
    if len(words) > 2 and words[0].endswith("sh") and words[1].endswith("c"):
        try:
            # shlex would keep the line break after a backslash as part of the next word.
            words = shlex.split(words[2].replace("\\\n", ""))
        except ValueError:
            words = words[2].split()
    known = {each["name"]: each["value"] for each in container.get("env") or () if "value" in each}
    return [re.sub(r"\$\((\w+)\)", lambda match: known.get(match[1], match[0]), word) for word in words]


def stuck_containers(pod: Manifest) -> Iterator[tuple[str, str]]:
    """Each container that is waiting for a reason other than normal startup, with the kubelet's reason."""
    for container in (*list_at(pod, "status", "initContainerStatuses"), *list_at(pod, "status", "containerStatuses")):
        reason, message = (text_at(container, "state", "waiting", key) for key in ("reason", "message"))
        if reason not in ("", "ContainerCreating", "PodInitializing"):
            yield container["name"], f"{reason}: {message}" if message else reason

"""What doctor and why report."""

import json
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from volchart.errors import Location
from volchart.workloads.rules import Rule


@dataclass(frozen=True)
class Remedy:
    hint: str
    commands: tuple[str, ...] = ()  # ready for a shell
    location: Location | None = None  # the profile line to change


@dataclass(frozen=True)
class Finding:
    rule: Rule
    subject: str  # as in `Deployment data/web`
    message: str
    remedy: Remedy

    def told_of(self, workload: str) -> "Finding":
        """A fault of the cluster's, from the side of a workload that it holds up."""
        names_itself = self.subject == workload or self.subject.startswith("scheduler ")
        return replace(
            self, subject=workload, message=self.message if names_itself else f"{self.subject}: {self.message}"
        )

    def aimed_at(self, kubeconfig: Path | None, context: str | None) -> "Finding":
        """The same, with commands that reach the cluster that was examined and not the current one."""
        flags = [f"--{name}={value}" for name, value in (("kubeconfig", kubeconfig), ("context", context)) if value]
        commands = tuple(f"{line} {shlex.join(flags)}".rstrip() for line in self.remedy.commands)
        return replace(self, remedy=replace(self.remedy, commands=commands))

    def to_json(self) -> dict[str, Any]:
        place = self.remedy.location
        return {
            "rule": str(self.rule),
            "severity": self.rule.severity,
            "object": self.subject,
            "message": self.message,
            "hint": self.remedy.hint,
            "commands": list(self.remedy.commands),
            "profile": place and {"file": place.file, "line": place.line, "key": place.key},
        }


def kubectl(*words: str, namespace: str = "") -> str:
    return shlex.join(["kubectl", *words, *(["-n", namespace] if namespace else [])])


def kubectl_patch(resource: str, name: str, change: object, namespace: str = "") -> str:
    """A merge patch for a dict, a JSON patch for a list."""
    style = "merge" if isinstance(change, dict) else "json"
    text = json.dumps(change, separators=(",", ":"), ensure_ascii=False)
    return kubectl("patch", resource, name, f"--type={style}", "-p", text, namespace=namespace)

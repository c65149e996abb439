"""Volcano's programs in live workloads, whoever installed them, and the flags that they run with."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Literal

from semver import Version

from volchart.files.manifests import Manifest
from volchart.kube import kinds
from volchart.kube.client import Kube
from volchart.kube.objects import dig, labels_of, name_of, namespace_of
from volchart.releases.model import PROFILE_LABEL, SCHEDULER_LABEL, VIEW_LABEL, Lease

Role = Literal["scheduler", "controller", "admission", "kube-scheduler"]

DEFAULT_SCHEDULER_NAME = "volcano"
_BINARIES: dict[str, Role] = {
    "vc-scheduler": "scheduler",
    "vc-controller-manager": "controller",
    "vc-webhook-manager": "admission",
}
# A custom image can have any name, but not any flags.
_TELLING_FLAGS: dict[str, Role] = {
    "scheduler-conf": "scheduler",
    "worker-threads-for-podgroup": "controller",
    "enabled-admission": "admission",
}
_OWN_COMPONENTS: dict[str, Role] = {"controller": "controller", "podgroup-controller": "controller"}
_LEASES = {"scheduler": "volcano", "controller": "vc-controller-manager"}
_FLAG = re.compile(r"--?([a-zA-Z][\w.-]*)(?:=(.*))?", re.DOTALL)
_SWITCH = re.compile(r"(enable|disable)-.*|leader-elect|(also)?logtostderr|priority-class|csi-storage|cache-dumper")


@dataclass(frozen=True)
class Program:
    role: Role
    workload: Manifest = field(repr=False)  # a Deployment or StatefulSet
    container: dict[str, Any] = field(repr=False)
    flags: dict[str, list[str]]  # without dashes; every value given, in order

    @property
    def namespace(self) -> str:
        return namespace_of(self.workload)

    @property
    def name(self) -> str:
        return name_of(self.workload)

    @property
    def replicas(self) -> int:
        return int(self.workload["spec"].get("replicas", 1))

    @property
    def pod(self) -> dict[str, Any]:
        return dig(self.workload, "spec", "template", "spec") or {}

    @property
    def version(self) -> Version | None:
        """From the image's tag, or else the chart's label."""
        tag = self.container.get("image", "").partition("@")[0].rpartition("/")[2].partition(":")[2]
        for text in (tag, labels_of(self.workload).get("app.kubernetes.io/version", "")):
            if numbers := re.match(r"v?(\d+)\.(\d+)\.(\d+)", text):
                return Version(*map(int, numbers.groups()))
        return None

    @property
    def scheduler_names(self) -> tuple[str, ...]:
        """The names that it schedules for or, if it is a controller or admission, serves."""
        if self.role == "kube-scheduler":
            return (labels_of(self.workload)[SCHEDULER_LABEL],)
        return tuple(self.flags.get("scheduler-name", [DEFAULT_SCHEDULER_NAME]))

    @property
    def runs_jobs(self) -> bool:
        """Whether it is a whole controller manager, and not one that only makes PodGroups."""
        chosen = self.list_flag("controllers")
        return self.role == "controller" and (
            not chosen or bool({"*", "job-controller", "+job-controller"} & {*chosen})
        )

    @property
    def lease(self) -> Lease | None:
        """That of Volcano's scheduler or controller; None with leader election off."""
        if self.role not in _LEASES or self.flag("leader-elect", "true").lower() in ("false", "f", "0"):
            return None
        namespace = self.flag("lock-object-namespace") or self.flag("leader-elect-resource-namespace", "volcano-system")
        return Lease(namespace, self.flag("leader-elect-resource-name", _LEASES[self.role]))

    def flag(self, name: str, default: str = "") -> str:
        return self.flags.get(name, [default])[-1]

    def list_flag(self, name: str) -> list[str]:
        """A flag that can be both repeated and split at commas."""
        return [part for value in self.flags.get(name, []) for part in value.split(",") if part]

    def mounted_volume(self, path: str) -> tuple[Manifest, str] | None:
        """The volume behind a file in the container, and the file's key in it."""
        file = PurePosixPath(path)
        volumes = {each["name"]: each for each in self.pod.get("volumes") or ()}
        mounts = [each for each in self.container.get("volumeMounts") or () if file.is_relative_to(each["mountPath"])]
        if not mounts:
            return None
        mount = max(mounts, key=lambda each: len(each["mountPath"]))
        volume = volumes.get(mount["name"], {"name": mount["name"]})  # a StatefulSet's claims are not listed
        inner = str(mount.get("subPath", "") / file.relative_to(mount["mountPath"]))
        items = (volume.get("configMap") or volume.get("secret") or {}).get("items") or ()
        return volume, next((item["key"] for item in items if item["path"] == inner), inner)

    def mounted_key(self, path: str) -> tuple[str, str] | None:
        """The ConfigMap and key behind a file in the container."""
        volume, key = self.mounted_volume(path) or ({}, "")
        return (volume["configMap"]["name"], key) if "configMap" in volume else None

    def __str__(self) -> str:
        return f"{self.workload['kind']} {self.namespace}/{self.name}"


def live_programs(kube: Kube) -> list[Program]:
    """Needs the right to list Deployments and StatefulSets in every namespace."""
    return [each for kind in (kinds.DEPLOYMENT, kinds.STATEFUL_SET) for each in programs_in(kube.list(kind))]


def programs_in(workloads: Iterable[Manifest]) -> Iterator[Program]:
    """A kube-scheduler is recognised only if a volchart chart made it."""
    for workload in workloads:
        for position, container in enumerate(dig(workload, "spec", "template", "spec", "containers") or ()):
            words = _words(container)
            flags = parse_flags(words)
            labelled = _labelled_role(labels_of(workload)) if position == 0 else None
            if role := labelled or _role(container, words, flags):
                yield Program(role, workload, container, flags)


def parse_flags(words: list[str]) -> dict[str, list[str]]:
    flags: dict[str, list[str]] = {}
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        if match := _FLAG.fullmatch(word):
            name, value = match[1].replace("_", "-"), match[2]
            if value is None:
                value = "true" if _SWITCH.fullmatch(name) or following.startswith(("-", "2>")) else following
            flags.setdefault(name, []).append(value)
    return flags


def image_name(image: str) -> str:
    """Without its registry, path, tag and digest."""
    return re.split("[:@]", image.rpartition("/")[2])[0]


def _words(container: dict[str, Any]) -> list[str]:
    words = [*(container.get("command") or ()), *(container.get("args") or ())]
    if len(words) > 2 and words[0].endswith("sh") and words[1].endswith("c"):
        try:
            words = [word for word in shlex.split(words[2]) if word.strip()]
        except ValueError:
            words = words[2].split()
    known = {each["name"]: each["value"] for each in container.get("env") or () if "value" in each}
    return [re.sub(r"\$\((\w+)\)", lambda match: known.get(match[1], match[0]), word) for word in words]


def _labelled_role(labels: dict[str, str]) -> Role | None:
    component = labels.get("app.kubernetes.io/component", "")
    if component == "scheduler" and SCHEDULER_LABEL in labels:
        return "scheduler" if VIEW_LABEL in labels else "kube-scheduler"
    return _OWN_COMPONENTS.get(component) if PROFILE_LABEL in labels else None


def _role(container: dict[str, Any], words: list[str], flags: dict[str, list[str]]) -> Role | None:
    image = image_name(container.get("image", ""))
    by_name = (_BINARIES.get(name) for name in (image, *(word.rpartition("/")[2] for word in words[:2])))
    by_flag = (role for flag, role in _TELLING_FLAGS.items() if flag in flags and "agent" not in image)
    return next(filter(None, by_name), None) or next(by_flag, None)

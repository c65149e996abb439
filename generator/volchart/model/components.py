"""A running program of Volcano's, or a secondary kube-scheduler, whoever installed it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from semver import Version

from volchart.catalog.agents import AGENT_SCHEDULER_NAME, SHARDING_CONTROLLER
from volchart.catalog.versions import supported, treated_like
from volchart.errors import NOWHERE, KeyPath, Location
from volchart.files.manifests import Manifest
from volchart.model.component_kinds import ADMISSION, AGENT, AGENT_SCHEDULER, CONTROLLER, KUBE_SCHEDULER, ComponentKind
from volchart.model.containers import go_bool
from volchart.model.fields import count_at, list_at, map_at, text_at
from volchart.model.kinds import DAEMON_SET, PRIORITY_CLASS, SECRET
from volchart.model.labels import LIKE_LABEL, SCHEDULER_LABEL, VERSION_LABEL
from volchart.model.objects import Lease, ObjectRef, labels_of, name_of, namespace_of
from volchart.model.owners import profile_of

VOLCANO = "volcano"  # Volcano's default scheduler name
DEFAULT_SCHEDULER = "default-scheduler"


@dataclass(frozen=True, eq=False)
class Component:
    kind: ComponentKind
    workload: Manifest = field(repr=False)  # a Deployment, StatefulSet or DaemonSet
    container: dict[str, Any] = field(repr=False)
    flags: dict[str, list[str]]  # without dashes; every value given, in order
    origin: Location = NOWHERE  # where a profile declares it, if it was made from one

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef.of(self.workload)

    @property
    def profile(self) -> str:
        """Empty unless a volchart chart made it."""
        return profile_of(self.workload)

    @property
    def section(self) -> KeyPath:
        """The path of its settings in a profile."""
        owner = labels_of(self.workload).get(SCHEDULER_LABEL)
        return ("schedulers", owner) if owner else (self.kind.role,)

    @property
    def namespace(self) -> str:
        return namespace_of(self.workload)

    @property
    def name(self) -> str:
        return name_of(self.workload)

    @property
    def replicas(self) -> int:
        return wanted_pods(self.workload)

    @property
    def ready_replicas(self) -> int:
        return ready_pods(self.workload)

    @property
    def pod(self) -> dict[str, Any]:
        return map_at(self.workload, "spec", "template", "spec")

    @property
    def references(self) -> list[ObjectRef]:
        """Its pull Secrets, and its PriorityClass unless that is one of Kubernetes' own."""
        secrets = (text_at(each, "name") for each in list_at(self.pod, "imagePullSecrets"))
        found = [ObjectRef("", SECRET.name, self.namespace, name) for name in secrets if name]
        if (priority := text_at(self.pod, "priorityClassName")) and not priority.startswith("system-"):
            found.append(ObjectRef(PRIORITY_CLASS.group, PRIORITY_CLASS.name, "", priority))
        return found

    @property
    def image_tag(self) -> str:
        return text_at(self.container, "image").partition("@")[0].rpartition("/")[2].partition(":")[2]

    @cached_property
    def version(self) -> Version | None:
        """volchart's charts state it in a label. In other installs, an upgrade often changes only the image tag."""
        image = self.container.get("image", "")
        labelled, tagged = labelled_version(self.workload), version_in(self.image_tag)
        if tagged and "volcanosh/" not in image and not supported(tagged):
            tagged = None  # the tag of a custom build need not be a Volcano version
        return labelled if self.profile else tagged or labelled

    @property
    def scheduler_names(self) -> tuple[str, ...]:
        """The names that it schedules for or, if it is a controller or admission, serves."""
        if self.kind is KUBE_SCHEDULER:
            return (labels_of(self.workload)[SCHEDULER_LABEL],)
        if self.kind is AGENT_SCHEDULER:
            return (self.flag("scheduler-name", AGENT_SCHEDULER_NAME),)
        if self.kind is AGENT:
            return ()
        return tuple(self.flags.get("scheduler-name", [VOLCANO]))

    @property
    def runs_jobs(self) -> bool:
        """Whether it is a whole controller manager, and not one that only makes PodGroups."""
        return self._runs("job-controller")

    @property
    def makes_pod_groups(self) -> bool:
        return self._runs("pg-controller")

    @property
    def makes_shards(self) -> bool:
        return self._runs(SHARDING_CONTROLLER)

    def _runs(self, controller: str) -> bool:
        chosen = self.list_flag("controllers") or ["*", f"-{SHARDING_CONTROLLER}"]
        return self.kind is CONTROLLER and runs_controller(chosen, controller)

    def serves(self, webhook_path: str) -> bool:
        """Only the last --enabled-admission counts. Without the flag, the defaults are assumed to include the path."""
        enabled = map(str.strip, self.flag("enabled-admission", webhook_path).split(","))
        return self.kind is ADMISSION and webhook_path in enabled

    def runs_pod(self, pod_name: str) -> bool:
        """A Deployment's pods add two parts to its name, and a StatefulSet's one."""
        return pod_name.rsplit("-", 2 if self.workload["kind"] == "Deployment" else 1)[0] == self.name

    @property
    def lease(self) -> Lease | None:
        """The leader election lease of a Volcano scheduler or controller. None if leader election is off."""
        if not self.kind.default_lease or go_bool(self.flag("leader-elect")) is False:
            return None
        namespace = self.flag("lock-object-namespace") or self.flag("leader-elect-resource-namespace", "volcano-system")
        return Lease(namespace, self.flag("leader-elect-resource-name", self.kind.default_lease))

    def flag(self, name: str, default: str = "") -> str:
        return self.flags.get(name, [default])[-1]

    def list_flag(self, name: str) -> list[str]:
        """A flag that can be both repeated and split at commas."""
        return [part for value in self.flags.get(name, []) for part in value.split(",") if part]

    def has_alpha_feature(self, name: str) -> bool:
        """A feature gate that is named explicitly overrides `AllAlpha`."""
        gates = dict(each.replace(" ", "").partition("=")[::2] for each in self.list_flag("feature-gates"))
        return go_bool(gates.get(name, gates.get("AllAlpha", ""))) is True

    def mounted_volume(self, path: str) -> tuple[Manifest, str] | None:
        """The volume behind a file in the container, and the file's key in it."""
        file = PurePosixPath(path)
        volumes = {each["name"]: each for each in list_at(self.pod, "volumes")}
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
        return f"{self.ref} at {self.origin.file}:{self.origin.line}" if self.origin.file else str(self.ref)


def runs_controller(chosen: list[str], controller: str) -> bool:
    """`chosen` has the entries of the flag --controllers."""
    return not {"*", controller, f"+{controller}"}.isdisjoint(chosen) and f"-{controller}" not in chosen


def wanted_pods(workload: Manifest) -> int:
    if workload.get("kind") == DAEMON_SET.name:
        return count_at(workload, "status", "desiredNumberScheduled")
    return int(workload["spec"].get("replicas", 1))


def ready_pods(workload: Manifest) -> int:
    return count_at(workload, "status", "numberReady" if workload.get("kind") == DAEMON_SET.name else "readyReplicas")


def version_in(text: str) -> Version | None:
    """Of a suffix, only Volcano's pre-release forms (alpha, beta, rc) are kept. Any other suffix names a build."""
    found = re.match(r"v?(\d+)\.(\d+)\.(\d+)(?:-((?:alpha|beta|rc)\.(?:0|[1-9]\d*))\b)?", text)
    return Version(int(found[1]), int(found[2]), int(found[3]), found[4]) if found else None


def labelled_version(manifest: Manifest) -> Version | None:
    labels = labels_of(manifest)
    version = version_in(labels.get(VERSION_LABEL, ""))
    return version and treated_like(version, labels.get(LIKE_LABEL))

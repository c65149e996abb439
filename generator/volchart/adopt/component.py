"""One of Volcano's running workloads, with the state needed to read it into a section of a profile."""

from collections.abc import Mapping
from typing import Any

from volchart.adopt.install import Install, Remarks
from volchart.catalog.flags import Program as Role
from volchart.errors import InputError
from volchart.files.manifests import Manifest
from volchart.model.fields import value_at
from volchart.profile.upstream import parse_config

Section = dict[str, Any]


class Arguments:
    """A container's flags. Taking a flag removes it, so `rest` returns the flags that no setting has used."""

    def __init__(self, flags: Mapping[str, list[str]]) -> None:
        self._flags = dict(flags)

    def has(self, *names: str) -> bool:
        return any(name in self._flags for name in names)

    def take_all(self, name: str) -> list[str]:
        return self._flags.pop(name, [])

    def take_list(self, name: str) -> list[str]:
        return [item.strip() for value in self.take_all(name) for item in value.split(",") if item.strip()]

    def take(self, name: str, default: str = "") -> str:
        return [default, *self.take_all(name)][-1]

    def rest(self) -> list[str]:
        return [f"--{name}={value}" for name, values in self._flags.items() for value in values]


class LiveComponent:
    def __init__(self, install: Install, role: Role, remarks: Remarks) -> None:
        self.install, self.role, self.remarks = install, role, remarks
        self.program = install.programs[role]
        self.name, self.deployment, self.container = self.program.name, self.program.workload, self.program.container
        self.pod = self.program.pod
        self.arguments = Arguments(self.program.flags)
        self.chart_volumes = {"klog-sock"}  # volumes that volchart's chart provides itself

    def lose(self, key: str, message: str, consequence: str = "it is removed") -> None:
        self.remarks.lose(f"{self.role}.{key}", f"{self.program.ref.kind} {self.name} {message}", consequence)

    def take_volume(self, flag: str, source: str) -> tuple[Manifest, str] | None:
        """Return the `configMap` or `secret` that provides the file named by a flag, and the file's key in it."""
        found = self.program.mounted_volume(self.arguments.take(flag))
        if found is None or source not in found[0]:
            return None
        self.chart_volumes.add(found[0]["name"])
        return found[0][source], found[1]

    def take_config(self, flag: str, otherwise: str) -> Section | None:
        """Read the config file that a flag names. If it cannot be read, record that as a loss and return None."""
        found = self.take_volume(flag, "configMap")
        if found is None:
            self.lose("config", f"does not get --{flag} from a ConfigMap", otherwise)
            return None
        if found[0]["name"] != f"{self.name}-configmap":
            self.remarks.note(f"the ConfigMap {found[0]['name']} stays, but its config moves into the profile")
        return self.config(found[0]["name"], found[1], otherwise)

    def config(self, config_map: str, key: str, otherwise: str) -> Section | None:
        text = value_at(self.install.find("ConfigMap", config_map), "data", key)
        where = f"ConfigMap {config_map}, key {key}"
        if text is None:
            self.lose("config", f"reads its config from {where}, which does not exist", otherwise)
            return None
        try:
            return parse_config(text, where)
        except InputError as error:
            problem = error.problems[0]
            self.lose("config", f"has a config that cannot be read ({problem.location}: {problem.message})", otherwise)
            return None

"""How to change a component's settings: in its profile if volchart made it, else with kubectl."""

import shlex
from dataclasses import dataclass

from volchart.cluster.marks import profile_of, release_of
from volchart.cluster.programs import Program
from volchart.diagnose.findings import Remedy, kubectl, kubectl_patch
from volchart.kube.objects import labels_of
from volchart.profile.load import LoadedProfile
from volchart.releases.model import SCHEDULER_LABEL


@dataclass(frozen=True)
class Advisor:
    loaded: LoadedProfile | None = None

    def apply_command(self, profile: str) -> str:
        known = self.loaded and self.loaded.profile.name == profile
        return shlex.join(["volchart", "apply", self.loaded.label if self.loaded and known else "PROFILE"])

    def in_profile(self, program: Program, change: str, *keys: str, shared: bool = False) -> Remedy:
        """`keys` lead from the program's own section to the line to change, or from the top if `shared`."""
        profile = profile_of(program.workload)
        location = None
        if self.loaded and self.loaded.profile.name == profile:
            location = self.loaded.where(*(() if shared else self._section(program)), *keys)
        return Remedy(f'in the profile "{profile}", {change}', (self.apply_command(profile),), location)

    def _section(self, program: Program) -> tuple[str | int, ...]:
        names = [each.name for each in self.loaded.profile.all_schedulers] if self.loaded else []
        name = labels_of(program.workload).get(SCHEDULER_LABEL) or program.scheduler_names[0]
        if program.role in ("scheduler", "kube-scheduler"):
            return ("schedulers", names.index(name)) if name in names else ("schedulers",)
        return (program.role,)

    def restore(self, program: Program) -> Remedy:
        """For a state that no profile asks for, so someone changed it by hand."""
        profile = profile_of(program.workload)
        return Remedy(f'apply the profile "{profile}" again, which restores it', (self.apply_command(profile),))

    def add_flags(self, program: Program, *flags: str) -> Remedy:
        hint = f"add {' '.join(flags)} to {program}"
        if release := release_of(program.workload):
            hint += f", and to the values of Helm release {release} so that an upgrade keeps it"
        words = [*program.container.get("command", ()), *program.container.get("args", ())]
        if words and words[0].endswith("sh"):  # the flags stand inside a script
            return Remedy(hint, (kubectl("edit", resource_of(program), namespace=program.namespace),))
        position = program.pod["containers"].index(program.container)
        path = f"/spec/template/spec/containers/{position}/args"
        patch: list[dict[str, object]] = (
            [] if "args" in program.container else [{"op": "add", "path": path, "value": []}]
        )
        patch += [{"op": "add", "path": f"{path}/-", "value": flag} for flag in flags]
        return Remedy(hint, (kubectl_patch(program.workload["kind"].lower(), program.name, patch, program.namespace),))

    def bring_up(self, program: Program) -> Remedy:
        place = program.namespace
        if not program.replicas:
            return Remedy("scale it up", (kubectl("scale", resource_of(program), "--replicas=1", namespace=place),))
        why = shlex.join(["volchart", "why", resource_of(program), "-n", place])
        return Remedy(
            "find out why its pods do not start", (why, kubectl("logs", resource_of(program), namespace=place))
        )


def resource_of(program: Program) -> str:
    return f"{program.workload['kind'].lower()}/{program.name}"


def restart_command(program: Program) -> str:
    return kubectl("rollout", "restart", resource_of(program), namespace=program.namespace)

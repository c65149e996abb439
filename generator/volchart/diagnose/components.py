"""Schedulers and controllers that are down, that block each other, or that do not know of each other."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain

from volchart.catalog.webhooks import POD_VALIDATION
from volchart.cluster.marks import profile_of
from volchart.cluster.programs import Program
from volchart.cluster.wording import listed, quoted
from volchart.diagnose.advice import Advisor, resource_of, restart_command
from volchart.diagnose.findings import Finding, Remedy, kubectl
from volchart.diagnose.install import Install, elections, ready_replicas, serves
from volchart.kube.objects import condition
from volchart.releases.model import Lease
from volchart.workloads.fields import count_at, text_at
from volchart.workloads.rules import Rule

# Far above a lease's 15 seconds, as this machine's clock may differ from the cluster's.
LEASE_GRACE = timedelta(minutes=2)


def components_down(install: Install, advisor: Advisor) -> Iterator[Finding]:
    """Admission is judged through its webhooks."""
    for program in install.programs or ():
        if program.role != "admission" and not ready_replicas(program):
            state = f"has 0 of {program.replicas} pods ready" if program.replicas else "is scaled to zero"
            message = f"the {program.role} for {quoted(program.scheduler_names)} {state}"
            yield Finding(Rule.COMPONENT_DOWN, str(program), message, advisor.bring_up(program))
    if advisor.loaded and install.programs is not None:
        profile = advisor.loaded.profile
        for index, scheduler in enumerate(profile.all_schedulers):
            if scheduler.name not in install.by_name:
                command = advisor.apply_command(profile.name)
                remedy = Remedy("install it", (command,), advisor.loaded.where("schedulers", index))
                message = "the profile declares it, but the cluster does not run it"
                yield Finding(Rule.COMPONENT_DOWN, f"scheduler {scheduler.name}", message, remedy)


def lease_faults(install: Install, advisor: Advisor) -> Iterator[Finding]:
    """Each finding's subject is the program that suffers."""
    contenders: dict[Lease, list[Program]] = {}
    for program, lease in elections(install.schedulers, install.programs or ()):
        if program.replicas:
            contenders.setdefault(lease, []).append(program)
    for lease, programs in contenders.items():
        place = f"{lease.namespace}/{lease.name}"
        # Copies of one component are meant to take turns.
        if len({(each.role, frozenset(each.scheduler_names)) for each in programs}) > 1:
            holder = text_at(install.leases.get(lease), "spec", "holderIdentity")
            keeper, *others = sorted(programs, key=lambda each: (not _holds(each, holder), len(each.name)))
            for program in others:
                message = f"it shares the lease {place} with {keeper}, so only one of them works at a time"
                yield Finding(Rule.SHARED_LEASE, str(program), message, _own_lease(program, advisor))
        elif neglect := _neglect(install, lease, programs[0]):
            logs = kubectl("logs", resource_of(programs[0]), namespace=programs[0].namespace)
            hint = f"restart it; if that does not help, see in `{logs}` whether it may write leases there"
            remedy = Remedy(hint, (restart_command(programs[0]),))
            yield Finding(Rule.STALE_LEASE, str(programs[0]), f"its lease {place} {neglect}, so no pod leads", remedy)


def _holds(program: Program, holder: str) -> bool:
    """A holder is a pod's name and an ID. A Deployment's pods add two parts to its name, a StatefulSet's one."""
    parts = 2 if program.workload["kind"] == "Deployment" else 1
    return holder.partition("_")[0].rsplit("-", parts)[0] == program.name


def _own_lease(program: Program, advisor: Advisor) -> Remedy:
    if profile_of(program.workload):
        return advisor.restore(program)
    return advisor.add_flags(program, f"--leader-elect-resource-name={program.namespace}-{program.name}")


def _neglect(install: Install, lease: Lease, program: Program) -> str:
    held = install.leases.get(lease)
    if renewed := text_at(held, "spec", "renewTime"):
        age = install.now - datetime.fromisoformat(renewed)
        allowed = LEASE_GRACE + timedelta(seconds=count_at(held, "spec", "leaseDurationSeconds"))
        return f"was last renewed {int(age.total_seconds()) // 60:,} minutes ago" if age > allowed else ""
    since = condition(program.workload, "Available").get("lastTransitionTime")
    settled = since and ready_replicas(program) and install.now - datetime.fromisoformat(since) > LEASE_GRACE
    # Volcano's default is volcano-system wherever it runs, and that namespace may not exist.
    return "has never been taken" if held is not None and settled and lease.namespace != program.namespace else ""


def fault_of(program: Program, install: Install) -> Finding | None:
    """What keeps a scheduler or controller from working."""
    faults = chain(components_down(install, Advisor()), lease_faults(install, Advisor()))
    return next((fault for fault in faults if fault.subject == str(program)), None)


def controller_down(install: Install, serving: str = "") -> Finding | None:
    """Unless another can do the job, which is to make the PodGroups of `serving` or, without that, to run Jobs."""
    if serving:
        able = [each for each in _podgroup_controllers(install) if serving in each.scheduler_names]
    else:
        able = [each for each in install.running("controller") if each.runs_jobs]
    faults = [fault_of(each, install) for each in able]
    return faults[0] if faults and all(faults) else None


def _podgroup_controllers(install: Install) -> list[Program]:
    def makes_groups(program: Program) -> bool:
        enabled = program.list_flag("controllers") or ["*"]
        return "-pg-controller" not in enabled and not {"*", "pg-controller", "+pg-controller"}.isdisjoint(enabled)

    return list(filter(makes_groups, install.running("controller")))


def unserved_names(install: Install, advisor: Advisor) -> Iterator[Finding]:
    controllers = _podgroup_controllers(install)
    served = {name for controller in controllers for name in controller.scheduler_names}
    shared = next((each for each in controllers if each.runs_jobs), None)
    for name, scheduler in install.by_name.items():
        if scheduler.volcano and name not in served:
            message = f'no controller makes PodGroups for "{name}", so its plain pods stay Pending'
            if shared:
                remedy = _serve(shared, name, advisor)
            else:
                remedy = Remedy("install Volcano's control plane", ("volchart apply control-plane",))
            yield Finding(Rule.SCHEDULER_NOT_SERVED, f"scheduler {name}", message, remedy)
        for admission in install.running("admission"):
            if scheduler.volcano and serves(admission, POD_VALIDATION) and name not in admission.scheduler_names:
                message = f'its pod webhook is on, but passes over the pods of "{name}"'
                yield Finding(Rule.SCHEDULER_NOT_SERVED, str(admission), message, _serve(admission, name, advisor))


def _serve(program: Program, name: str, advisor: Advisor) -> Remedy:
    if profile_of(program.workload):
        change = f"add {name} to `controller.schedulerNames`"
        return advisor.in_profile(program, change, "controller", "schedulerNames", shared=True)
    # The first use of the flag drops its default.
    names = [name] if "scheduler-name" in program.flags else [*program.scheduler_names, name]
    return advisor.add_flags(program, *(f"--scheduler-name={each}" for each in names))


def idle_job_default(install: Install) -> Iterator[Finding]:
    """Admission gives its first scheduler name to every Volcano Job that names none."""
    running = sorted(name for name, scheduler in install.by_name.items() if scheduler.volcano)
    for admission in install.running("admission"):
        first = admission.scheduler_names[0]
        if running and first not in running and not profile_of(admission.workload):
            message = f'it sends Volcano Jobs that name no scheduler to "{first}", which the cluster does not run'
            edit = kubectl("edit", resource_of(admission), namespace=admission.namespace)
            remedy = Remedy(f"make its first --scheduler-name one of {listed(running)}", (edit,))
            yield Finding(Rule.UNKNOWN_SCHEDULER, str(admission), message, remedy)

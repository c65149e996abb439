"""Volumes that Volcano counts against a queue although no node offers them."""

from collections.abc import Iterable, Iterator, Mapping, Set

from volchart.cluster.live_schedulers import LiveScheduler
from volchart.cluster.wording import quoted
from volchart.diagnose.advice import Advisor
from volchart.diagnose.findings import Finding, Remedy
from volchart.files.manifests import Manifest
from volchart.kube.kinds import Kind
from volchart.kube.objects import name_of
from volchart.workloads.fields import list_at, text_at
from volchart.workloads.rules import Rule

CSI_DRIVER = Kind("storage.k8s.io/v1", "CSIDriver", "csidrivers", namespaced=False)

_ALWAYS_IGNORED = frozenset({"rancher.io/local-path", "hostpath.csi.k8s.io"})


def driver_of(storage_class: Manifest) -> str:
    """The name under which Volcano counts a claim of this class until it is bound."""
    named = text_at(storage_class, "parameters", "csi.storage.k8s.io/csi-driver-name")
    return named or text_at(storage_class, "provisioner")


def drivers_by_node(csi_nodes: Iterable[Manifest]) -> dict[str, set[str]]:
    return {name_of(node): {driver["name"] for driver in list_at(node, "spec", "drivers")} for node in csi_nodes}


def counts(scheduler: LiveScheduler | None, driver: str) -> bool:
    ignored = scheduler.program.list_flag("ignored-provisioners") if scheduler else []
    return driver not in _ALWAYS_IGNORED and driver not in ignored


def ignore_provisioner(driver: str, schedulers: list[LiveScheduler], advisor: Advisor) -> Remedy:
    remedies = [_ignore_in(scheduler, driver, advisor) for scheduler in schedulers]
    hint = "; ".join(dict.fromkeys(remedy.hint for remedy in remedies))
    commands = tuple(dict.fromkeys(command for remedy in remedies for command in remedy.commands))
    return Remedy(hint, commands, next((remedy.location for remedy in remedies if remedy.location), None))


def _ignore_in(scheduler: LiveScheduler, driver: str, advisor: Advisor) -> Remedy:
    if not scheduler.profile:
        return advisor.add_flags(scheduler.program, f"--ignored-provisioners={driver}")
    declared = advisor.loaded.profile.volcano_schedulers if advisor.loaded else []
    if any(each.name == scheduler.name and each.given("ignored_provisioners") for each in declared):
        change = f'add {driver} to `ignoredProvisioners` of "{scheduler.name}"'
        return advisor.in_profile(scheduler.program, change, "ignoredProvisioners")
    change = f"add {driver} to `defaults.ignoredProvisioners`"
    return advisor.in_profile(scheduler.program, change, "defaults", "ignoredProvisioners", shared=True)


def driverless_classes(
    classes: Mapping[str, Manifest], drivers: Set[str], schedulers: list[LiveScheduler], advisor: Advisor
) -> Iterator[Finding]:
    for name, storage_class in classes.items():
        driver = driver_of(storage_class)
        affected = [scheduler for scheduler in schedulers if counts(scheduler, driver)]
        if affected and driver not in drivers:
            message = (
                f"its provisioner {driver} has no CSI driver, so under {quoted(each.name for each in affected)} "
                "a pod with an unbound claim of this class overdraws its queue and stays Pending"
            )
            remedy = ignore_provisioner(driver, affected, advisor)
            yield Finding(Rule.VOLUME_WITHOUT_DRIVER, f"StorageClass {name}", message, remedy)

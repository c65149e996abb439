"""Volumes that Volcano counts against a queue although no node offers them."""

from collections import defaultdict
from collections.abc import Iterator

from volchart.checks.registry import check
from volchart.checks.remedies import add_flags, in_profile
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.schedulers import Scheduler
from volchart.model.state import LiveState
from volchart.model.storage import counts_volumes_of, driver_of
from volchart.wording import quoted


@check(LiveState)
def driverless_classes(state: LiveState) -> Iterator[Finding]:
    storage = state.storage
    if not storage.classes or storage.drivers_by_node is None:
        return
    drivers = storage.registered_drivers.union(*storage.drivers_by_node.values())
    for name, storage_class in storage.classes.items():
        driver = driver_of(storage_class)
        by_owner = defaultdict(list)  # one change to a profile fixes all its schedulers
        for scheduler in state.volcano_schedulers if driver not in drivers else ():
            if counts_volumes_of(driver, scheduler):
                by_owner[scheduler.profile or str(scheduler)].append(scheduler)
        for affected in by_owner.values():
            names = quoted(each.scheduler_name for each in affected)
            message = (
                f"its provisioner {driver} has no CSI driver, so under {names} "
                "a pod with an unbound claim of this class overdraws its queue and stays Pending"
            )
            remedy = ignore_provisioner(driver, affected[0])
            yield Rule.VOLUME_WITHOUT_DRIVER.about(f"StorageClass {name}", message, remedy)


def ignore_provisioner(driver: str, scheduler: Scheduler) -> Remedy:
    if not scheduler.profile:
        return add_flags(scheduler, f"--ignored-provisioners={driver}")
    change = f"add {driver} to `defaults.ignoredProvisioners`, or to a scheduler's own list if it has one"
    return in_profile(scheduler, change, "ignoredProvisioners")

"""Causes that come from the pods' volume claims."""

from collections.abc import Iterator

from volchart.checks.remedies import kubectl
from volchart.checks.rules import Rule
from volchart.checks.storage import ignore_provisioner
from volchart.diagnose.waiting_gang import WaitingGang
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.model.fields import text_at
from volchart.model.storage import claim_names, counts_volumes_of, driver_of


def _unbound(gang: WaitingGang) -> dict[str, Manifest]:
    """The pods' claims that have no volume yet. A claim that does not exist maps to an empty object."""
    claims = gang.state.storage.claims
    names = [name for pod in gang.templates for name in claim_names(pod)]
    found = {name: claims.get(name, {}) for name in names} if claims is not None else {}
    return {name: claim for name, claim in found.items() if not text_at(claim, "spec", "volumeName")}


def missing_claim(gang: WaitingGang) -> Finding | None:
    for name, claim in _unbound(gang).items():
        if not claim:
            message = f'its volume claim "{name}" does not exist in the namespace {gang.namespace}'
            return gang.cause(Rule.VOLUME_NOT_READY, message, "create the claim, or correct `claimName`")
    return None


def _suspects(gang: WaitingGang) -> Iterator[tuple[str, str, str]]:
    """The claim, StorageClass and driver of each claim that may lack a CSI driver. An unknown driver is empty."""
    classes, drivers = gang.state.storage.classes, gang.state.storage.drivers_by_node or {}
    if not gang.uses_volcano or (gang.scheduler and not gang.scheduler.has_quotas):
        return
    nodes = list(drivers) if gang.pool is None else [node.name for node in gang.pool]
    for name, claim in _unbound(gang).items():
        class_name = text_at(claim, "spec", "storageClassName")
        driver = driver_of((classes or {}).get(class_name, {}))
        offered = any(driver in drivers.get(node, ()) for node in nodes)
        if class_name and (driver or classes is None) and counts_volumes_of(driver, gang.scheduler) and not offered:
            yield name, class_name, driver


def driverless_claim(gang: WaitingGang) -> Finding | None:
    if not gang.scheduler or gang.state.storage.drivers_by_node is None:
        return None
    for name, class_name, driver in (suspect for suspect in _suspects(gang) if suspect[2]):
        message = (
            f'its claim "{name}" (StorageClass {class_name}) comes from {driver}, for which no node has a CSI '
            f'driver, so Volcano counts 1 volume of that kind against a limit of 0 in queue "{gang.queue_name}"'
        )
        return Rule.VOLUME_WITHOUT_DRIVER.about(gang.subject, message, ignore_provisioner(driver, gang.scheduler))
    return None


def suspected_claim(gang: WaitingGang) -> Finding | None:
    """A guess for users who may not read CSINodes. The scheduler never reports this cause, and tries no node."""
    for name, class_name, driver in _suspects(gang) if gang.reports else ():
        provisioner = driver or "its provisioner"
        message = (
            f'the scheduler has tried no node, and its claim "{name}" (StorageClass {class_name}) is unbound, so '
            f"probably {provisioner} has no CSI driver and Volcano counts the volume against a queue limit of 0"
        )
        hint = (
            f"ask an administrator to run `volchart doctor`, and to add {provisioner} to `defaults.ignoredProvisioners`"
        )
        return gang.cause(Rule.VOLUME_WITHOUT_DRIVER, message, hint)
    return None


def unbindable_claim(gang: WaitingGang) -> Finding | None:
    classes = gang.state.storage.classes
    for name, claim in _unbound(gang).items() if classes is not None else ():
        class_name = text_at(claim, "spec", "storageClassName")
        storage_class = (classes or {}).get(class_name)
        if text_at(storage_class, "volumeBindingMode") == "WaitForFirstConsumer":
            continue  # the claim is bound after the pod gets a node
        if storage_class:
            reason = f"{text_at(storage_class, 'provisioner')} has made no volume for it"
        else:
            reason = f'its StorageClass "{class_name}" does not exist' if class_name else "it has no StorageClass"
        describe = kubectl("describe", "pvc", name, namespace=gang.namespace)
        message = f'its volume claim "{name}" is not bound: {reason}'
        return gang.cause(Rule.VOLUME_NOT_READY, message, "give it a working StorageClass, or a volume", describe)
    return None

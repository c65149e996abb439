"""Causes that lie in the pods' volume claims."""

from collections.abc import Iterator

from volchart.diagnose.advice import Advisor
from volchart.diagnose.case import Case
from volchart.diagnose.findings import Finding, kubectl
from volchart.diagnose.storage import counts, driver_of, ignore_provisioner
from volchart.diagnose.surroundings import claim_names
from volchart.files.manifests import Manifest
from volchart.workloads.fields import text_at
from volchart.workloads.rules import Rule


def _unbound(case: Case) -> dict[str, Manifest]:
    """The pods' claims that have no volume yet. One that does not exist is empty."""
    claims = case.surroundings.claims
    names = [name for pod in case.templates for name in claim_names(pod)]
    found = {name: claims.get(name, {}) for name in names} if claims is not None else {}
    return {name: claim for name, claim in found.items() if not text_at(claim, "spec", "volumeName")}


def missing_claim(case: Case) -> Finding | None:
    for name, claim in _unbound(case).items():
        if not claim:
            message = f'its volume claim "{name}" does not exist in the namespace {case.namespace}'
            return case.cause(Rule.VOLUME_NOT_READY, message, "create the claim, or correct `claimName`")
    return None


def _suspects(case: Case) -> Iterator[tuple[str, str, str]]:
    """Claim, class and driver, for each claim not known to be harmless. The driver is empty if it is unknown."""
    classes, drivers = case.surroundings.classes, case.surroundings.drivers or {}
    facts = case.install.layout.schedulers.get(case.scheduler_name)
    if not case.uses_volcano or (facts and not facts.has_quotas):
        return
    nodes = list(drivers) if case.pool is None else [node.name for node in case.pool]
    for name, claim in _unbound(case).items():
        class_name = text_at(claim, "spec", "storageClassName")
        driver = driver_of((classes or {}).get(class_name, {}))
        offered = any(driver in drivers.get(node, ()) for node in nodes)
        if class_name and (driver or classes is None) and counts(case.scheduler, driver) and not offered:
            yield name, class_name, driver


def driverless_claim(case: Case) -> Finding | None:
    if not case.scheduler or case.surroundings.drivers is None:
        return None
    for name, class_name, driver in (suspect for suspect in _suspects(case) if suspect[2]):
        message = (
            f'its claim "{name}" (StorageClass {class_name}) comes from {driver}, for which no node has a CSI '
            f'driver, so Volcano counts 1 volume of that kind against a limit of 0 in queue "{case.queue_name}"'
        )
        remedy = ignore_provisioner(driver, [case.scheduler], Advisor())
        return case.cause(Rule.VOLUME_WITHOUT_DRIVER, message, remedy.hint, *remedy.commands)
    return None


def suspected_claim(case: Case) -> Finding | None:
    """For a tenant. The scheduler never names this cause: it only leaves the pods pending without trying a node."""
    for name, class_name, driver in _suspects(case) if case.reports else ():
        provisioner = driver or "its provisioner"
        message = (
            f'the scheduler has tried no node, and its claim "{name}" (StorageClass {class_name}) is unbound, so '
            f"probably {provisioner} has no CSI driver and Volcano counts the volume against a queue limit of 0"
        )
        hint = (
            f"ask an administrator to run `volchart doctor`, and to add {provisioner} to `defaults.ignoredProvisioners`"
        )
        return case.cause(Rule.VOLUME_WITHOUT_DRIVER, message, hint)
    return None


def unbindable_claim(case: Case) -> Finding | None:
    classes = case.surroundings.classes
    for name, claim in _unbound(case).items() if classes is not None else ():
        class_name = text_at(claim, "spec", "storageClassName")
        storage_class = (classes or {}).get(class_name)
        if text_at(storage_class, "volumeBindingMode") == "WaitForFirstConsumer":
            continue  # it waits for the pod, not the other way round
        if storage_class:
            reason = f"{text_at(storage_class, 'provisioner')} has made no volume for it"
        else:
            reason = f'its StorageClass "{class_name}" does not exist' if class_name else "it has no StorageClass"
        describe = kubectl("describe", "pvc", name, namespace=case.namespace)
        message = f'its volume claim "{name}" is not bound: {reason}'
        return case.cause(Rule.VOLUME_NOT_READY, message, "give it a working StorageClass, or a volume", describe)
    return None

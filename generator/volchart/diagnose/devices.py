"""Causes that come from devices: claims of dynamic resource allocation, and GPUs that Volcano shares."""

from collections import Counter
from collections.abc import Iterator

from volchart.checks.rules import Rule
from volchart.diagnose.waiting_gang import WaitingGang
from volchart.errors import Finding, KeyPath, suggest
from volchart.files.manifests import Manifest
from volchart.model.containers import go_bool
from volchart.model.fields import count_at, list_at, map_at, text_at
from volchart.model.resources import amounts
from volchart.wording import counted

CARDS = "volcano.sh/vgpu-number"
_CARD_MEMORY = "volcano.sh/vgpu-memory"


def unmet_claim(gang: WaitingGang) -> Finding | None:
    around = gang.surroundings
    for reference in (each for pod in gang.templates for each in list_at(pod, "spec", "resourceClaims")):
        path: KeyPath
        kind, known, path = "ResourceClaim", around.device_claims, ("spec",)
        if "resourceClaimTemplateName" in reference:
            kind, known, path = "ResourceClaimTemplate", around.claim_templates, ("spec", "spec")
        name = text_at(reference, "resourceClaimTemplateName") or text_at(reference, "resourceClaimName")
        if known is None:
            continue
        if name not in known:
            message = f'its {kind} "{name}" does not exist in the namespace {gang.namespace}'
            hint = "create it, and then make the pods again, because Volcano may have stopped retrying them"
            return gang.cause(
                Rule.DEVICE_UNAVAILABLE, message, f"{hint}; {suggest(name, known, 'or correct the name')}"
            )
        if not map_at(known[name], "status", "allocation"):
            for fault, hint in _faults(gang, list_at(known[name], *path, "devices", "requests")):
                return gang.cause(Rule.DEVICE_UNAVAILABLE, f'its {kind} "{name}" {fault}', hint)
    return None


def _faults(gang: WaitingGang, requests: list[Manifest]) -> Iterator[tuple[str, str]]:
    """Selectors are not evaluated, so every device is assumed to match every DeviceClass."""
    classes, slices = gang.surroundings.device_classes, gang.surroundings.device_slices
    exact = [each["exactly"] for each in requests if "exactly" in each]
    for name in (each["deviceClassName"] for each in exact):
        if classes is not None and name not in classes:
            yield f'names the DeviceClass "{name}", which does not exist', "install its driver, or correct the name"
    if slices is None or gang.pool is None:
        return
    devices: Counter[str] = Counter()  # devices that are not tied to a node have an empty key
    for each in slices.values():
        devices[text_at(each, "spec", "nodeName")] += len(list_at(each, "spec", "devices"))
    most = devices[""] + max((devices[node.name] for node in gang.pool), default=0)
    if (wanted := sum(count_at(each, "count", default=1) for each in exact)) > most:
        fault = f"asks for {counted(wanted, 'device')}, but no node of the pool offers more than {most}"
        yield fault, "ask for fewer, or add a node whose driver publishes that many"


def too_few_cards(gang: WaitingGang) -> Finding | None:
    """A node advertises many shares of each card, but a container's `vgpu-number` means that many different cards."""
    scheduler = gang.scheduler
    if not (scheduler and scheduler.volcano and gang.pool and shares_cards(gang)):
        return None
    for container in (each for pod in gang.templates for each in list_at(pod, "spec", "containers")):
        limits = amounts(map_at(container, "resources", "limits"))
        wanted, memory = limits.get(CARDS, 0), limits.get(_CARD_MEMORY, 0)
        most = max(sum(card >= memory for card in node.cards) for node in gang.pool)
        if wanted > most:
            size = f" with {memory} of {_CARD_MEMORY}" if memory else ""
            message = (
                f"its container {container['name']} asks for {counted(int(wanted), 'different card')}{size}, "
                f"but no node of the pool has more than {most}"
            )
            return gang.cause(
                Rule.DEVICE_UNAVAILABLE, message, "ask for fewer or smaller cards, or add a node that has them"
            )
    return None


def shares_cards(gang: WaitingGang) -> bool:
    plugins = gang.scheduler.plugins if gang.scheduler else {}
    return go_bool(text_at(plugins, "deviceshare", "arguments", "deviceshare.VGPUEnable")) is True

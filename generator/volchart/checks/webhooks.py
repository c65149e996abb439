"""Webhooks that are registered, but that no server answers."""

from collections.abc import Iterator

from volchart.checks.registry import check
from volchart.checks.remedies import apply_again, bring_up, kubectl, restore_control_plane
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.fields import list_at
from volchart.model.state import LiveState
from volchart.model.webhooks import Registration, WebhookService
from volchart.wording import counted, listed


@check(LiveState)
def unanswered_webhooks(state: LiveState) -> Iterator[Finding]:
    for target in state.webhook_services:
        admission = target.admission
        if target.service == {} or target.answers is False:
            cause = "has no ready pod" if target.service else "does not exist"
            message = f"it {cause}, and {_consequence(target.registrations)}"
            yield Rule.WEBHOOK_WITHOUT_BACKEND.about(str(target), message, _revive(target))
            continue
        if idle := [each for each in target.registrations if admission and not admission.serves(each.path)]:
            message = f"it does not serve {listed(each.path for each in idle)}, and {_consequence(idle)}"
            remedy = Remedy("delete the registration, or add its path to --enabled-admission", (_delete(idle),))
            yield Rule.WEBHOOK_WITHOUT_BACKEND.about(str(admission), message, remedy)


def _consequence(registrations: list[Registration]) -> str:
    closed = [each.hook for each in registrations if each.hook.get("failurePolicy") != "Ignore"]
    blocked = sorted(
        {name for hook in closed for rule in list_at(hook, "rules") for name in list_at(rule, "resources")}
    )
    effect = f"every new object of {listed(blocked, 6)} is refused" if blocked else "nothing is checked or defaulted"
    return f"with {counted(len(registrations), 'webhook')} registered there, {effect}"


def _revive(target: WebhookService) -> Remedy:
    admission = target.admission
    if not admission and (profile := target.registrations[0].profile):
        return restore_control_plane(profile)
    if not admission:
        hint = "no admission program is left, so delete the registrations, or install the control plane again"
        return Remedy(hint, (_delete(target.registrations),))
    if target.service and not admission.ready_replicas:
        return bring_up(admission)
    if admission.profile:
        return apply_again(admission)
    return Remedy(f"install Volcano again from its chart or manifest, so that the Service leads to {admission}")


def _delete(registrations: list[Registration]) -> str:
    return kubectl("delete", *dict.fromkeys(each.reference for each in registrations))

"""Which webhooks the control plane registers, and which pods may reach them."""

import json

from volchart.catalog.webhooks import POD_MUTATION, POD_VALIDATION, Webhook, webhooks
from volchart.profile.model import Profile
from volchart.releases.values import Map, WebhookValues


def enabled_webhooks(profile: Profile) -> list[Webhook]:
    """Those that the profile asks for, by name or through a route, whether or not admission is on."""
    known = webhooks(profile.volcano_version)
    chosen = {path for path in profile.admission.webhooks or [] if path in known}
    chosen = chosen or {path for path, webhook in known.items() if webhook.default}
    if _routes(profile):
        chosen.add(POD_MUTATION)
    return [webhook for path, webhook in known.items() if path in chosen]


def admission_config(profile: Profile) -> Map:
    """Volcano gives a pod the first group that it fits, so routes come first."""
    routes = [
        {"resourceGroup": f"route-{name}", "object": {"key": "namespace", "value": namespaces}, "schedulerName": name}
        for name, namespaces in _routes(profile).items()
    ]
    own = profile.admission.config.get("resourceGroups")
    return {"resourceGroups": [*routes, *(own if isinstance(own, list) else [])]}


def webhook_values(profile: Profile, webhook: Webhook, scheduler_names: list[str]) -> WebhookValues:
    managed = f"object.spec.schedulerName in {json.dumps(scheduler_names)}"
    condition, namespaces = (managed if webhook.path == POD_VALIDATION else ""), list[str]()
    if webhook.path == POD_MUTATION:
        condition, namespaces = _pods_to_mutate(profile, managed)
    return WebhookValues(
        path=webhook.path,
        name=webhook.name,
        rule={
            "apiGroups": [webhook.group],
            "apiVersions": [webhook.version],
            "resources": [webhook.resource],
            "operations": list(webhook.operations),
        },
        # A pod that goes unrouted is better than a cluster that can start no pod.
        failure_policy="Ignore" if webhook.path == POD_MUTATION else profile.admission.failure_policy,
        condition=condition,
        namespaces=namespaces,
    )


def _routes(profile: Profile) -> dict[str, list[str]]:
    return {
        scheduler.name: sorted(set(scheduler.route.namespaces))
        for scheduler in sorted(profile.volcano_schedulers, key=lambda each: each.name)
        if scheduler.route and profile.route_via(scheduler) == "webhook"
    }


def _pods_to_mutate(profile: Profile, managed: str) -> tuple[str, list[str]]:
    """A CEL condition, and the namespaces to which the webhook can be limited."""
    targets = dict(sorted((each, name) for name, namespaces in _routes(profile).items() for each in namespaces))
    # An operator's own webhook may name volcano after ours has run, and ours runs again only if it ran before.
    routed = (
        'object.spec.schedulerName == "volcano" || '
        '(has(object.metadata.annotations) && "scheduling.k8s.io/group-name" in object.metadata.annotations && '
        f'object.spec.schedulerName in ["default-scheduler", {json.dumps(targets)}[request.namespace]])'
    )
    if POD_MUTATION not in (profile.admission.webhooks or []):
        return routed, list(targets)
    # A user's own resource groups exist to give a scheduler to pods that name none.
    elsewhere = "true" if profile.admission.config.get("resourceGroups") else managed
    return (
        f"request.namespace in {json.dumps(list(targets))} ? ({routed}) : {elsewhere}" if targets else elsewhere
    ), []

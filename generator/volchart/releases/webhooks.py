"""Which webhooks the control plane registers, and which pods may reach them."""

import json

from volchart.catalog.webhooks import POD_MUTATION, POD_VALIDATION, Webhook, webhooks
from volchart.profile.model import Profile
from volchart.releases import pod_webhook
from volchart.releases.values import Map, WebhookValues


def enabled_webhooks(profile: Profile) -> list[Webhook]:
    """The webhooks that the profile lists, or needs for a route or a tainted pool, even if admission is off."""
    known = webhooks(profile.volcano_version)
    chosen = {path for path in profile.admission.webhooks or [] if path in known}
    chosen = chosen or {path for path, webhook in known.items() if webhook.default}
    if pod_webhook.is_needed(profile):
        chosen.add(POD_MUTATION)
    return [webhook for path, webhook in known.items() if path in chosen]


def admission_config(profile: Profile) -> Map:
    own = profile.admission.config.get("resourceGroups")
    return {"resourceGroups": [*pod_webhook.resource_groups(profile), *(own if isinstance(own, list) else [])]}


def webhook_values(profile: Profile, webhook: Webhook, scheduler_names: list[str]) -> WebhookValues:
    managed = f"object.spec.schedulerName in {json.dumps(scheduler_names)}"
    condition, namespaces = (managed if webhook.path == POD_VALIDATION else ""), list[str]()
    if webhook.path == POD_MUTATION:
        condition, namespaces = pod_webhook.pods_to_mutate(profile, managed)
    return WebhookValues(
        path=webhook.path,
        name=webhook.name,
        rule={
            "apiGroups": [webhook.group],
            "apiVersions": [webhook.version],
            "resources": [webhook.resource],
            "operations": list(webhook.operations),
        },
        # It is better to leave a pod unrouted than to stop the cluster from starting any pod.
        failure_policy="Ignore" if webhook.path == POD_MUTATION else profile.admission.failure_policy,
        condition=condition,
        namespaces=namespaces,
    )

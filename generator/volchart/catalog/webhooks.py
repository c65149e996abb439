"""Volcano's admission webhooks."""

from typing import NamedTuple

from semver import Version

from volchart.catalog.versions import ALWAYS, SINCE_1_13, Span

JOB_MUTATION = "/jobs/mutate"
POD_MUTATION = "/pods/mutate"
POD_VALIDATION = "/pods/validate"
PODGROUP_MUTATION = "/podgroups/mutate"
QUEUE_VALIDATION = "/queues/validate"


class Webhook(NamedTuple):
    path: str
    name: str
    group: str
    version: str
    operations: tuple[str, ...]
    default: bool
    span: Span = ALWAYS

    @property
    def resource(self) -> str:
        return self.path.split("/")[1]

    @property
    def kind(self) -> str:
        return "MutatingWebhookConfiguration" if self.path.endswith("/mutate") else "ValidatingWebhookConfiguration"

    @property
    def configuration(self) -> str:
        """The admission program looks its configurations up by these names, and no flag changes them."""
        return "volcano-admission-service" + self.path.replace("/", "-")


_BATCH = ("batch.volcano.sh", "v1alpha1")
_SCHEDULING = ("scheduling.volcano.sh", "v1beta1")
_CREATE = ("CREATE",)
_WRITE = ("CREATE", "UPDATE")

WEBHOOKS = (
    Webhook(JOB_MUTATION, "mutatejob.volcano.sh", *_BATCH, _CREATE, True),
    Webhook("/jobs/validate", "validatejob.volcano.sh", *_BATCH, _WRITE, True),
    Webhook("/cronjobs/validate", "validatecronjob.volcano.sh", *_BATCH, _WRITE, True, SINCE_1_13),
    Webhook("/queues/mutate", "mutatequeue.volcano.sh", *_SCHEDULING, _CREATE, True),
    Webhook(QUEUE_VALIDATION, "validatequeue.volcano.sh", *_SCHEDULING, (*_WRITE, "DELETE"), True),
    Webhook("/podgroups/validate", "validatepodgroup.volcano.sh", *_SCHEDULING, _CREATE, True),
    Webhook("/hypernodes/validate", "validatehypernodes.volcano.sh", "topology.volcano.sh", "v1alpha1", _WRITE, True),
    Webhook(PODGROUP_MUTATION, "mutatepodgroup.volcano.sh", *_SCHEDULING, _CREATE, False),
    Webhook("/jobflows/validate", "validatejobflow.volcano.sh", "flow.volcano.sh", "v1alpha1", _WRITE, False),
    Webhook(POD_MUTATION, "mutatepod.volcano.sh", "", "v1", _CREATE, False),
    Webhook(POD_VALIDATION, "validatepod.volcano.sh", "", "v1", _CREATE, False),
)


def webhooks(version: Version) -> dict[str, Webhook]:
    return {webhook.path: webhook for webhook in WEBHOOKS if webhook.span.has(version)}

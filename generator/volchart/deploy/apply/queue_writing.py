"""Writes Queues before Helm runs. Helm would send them in an order that Volcano's webhook refuses."""

import time
from collections.abc import Mapping
from functools import partial

from volchart.checks.queue_order import QueueWrite, write_order, written_queues
from volchart.deploy.apply.waiting import webhook_is_down
from volchart.deploy.apply.writing import Edit, rewrite
from volchart.deploy.plan.field_diff import restored
from volchart.deploy.plan.plan import Plan
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.errors import ForbiddenError, KubeError, UnauthorizedError, UnreachableError
from volchart.model import kinds
from volchart.model.changes import ReleasePlan
from volchart.model.labels import SCHEDULER_LABEL, SECONDARY_LABEL
from volchart.model.objects import ObjectRef, labels_of, name_of, with_metadata
from volchart.model.owners import disowned, restricted_to
from volchart.model.queues import ROOT_QUEUE, Queue, lineage, queues_by_name

# The webhook reads other queues from a cache, and a changed policy takes a moment to take effect.
SETTLE_SECONDS = 6
# Under a mutating policy, the API server refuses a new kind until it has read its schema. It looks every five seconds.
_UNREAD_SCHEMA, _SCHEMA_SECONDS = "There can be a delay between when CustomResourceDefinitions are created", 60
_LONGEST_PAUSE_SECONDS = 0.3
_IN_TRANSIT = {SCHEDULER_LABEL: "in.transit", SECONDARY_LABEL: "true"}  # no scheduler can have that name


def write_queues(kube: Kube, plan: Plan, release: ReleasePlan, timeout: float) -> None:
    """`timeout` is how long to wait for a webhook that does not answer."""
    wanted = queues_by_name(written_queues([release]))
    if not wanted:
        return
    live = _live_queues(kube)
    later = queues_by_name(written_queues(plan.releases[plan.releases.index(release) + 1 :]))
    order = write_order(live, wanted, plan.tree_rules, later)
    _hide_moving_children(kube, live, wanted, timeout)
    for write in order.writes:
        if write.interim:
            write_queue(kube, write.name, partial(_interim_form, write), timeout)
        else:
            queue = wanted[write.name].manifest
            edit = partial(restored, queue, installed=release.installed.get(ObjectRef.of(queue)))
            write_queue(kube, write.name, edit, timeout, crd_is_new=plan.creates_queue_crd)


def _interim_form(write: QueueWrite, live: Manifest | None) -> Manifest | None:
    return live and write.applied_to(live)


def release_queues(
    kube: Kube, names: tuple[str, ...], profile: str, restrictions: Mapping[str, list[str]], timeout: float
) -> None:
    def edit(live: Manifest | None) -> Manifest | None:
        # The charts of volchart 0.1 list a queue's namespaces only in their policy, so copy them to the Queue.
        namespaces = live and restrictions.get(name_of(live))
        return live and disowned(restricted_to(live, namespaces) if namespaces else live, profile)

    before = _live_queues(kube)
    _hide_moving_children(kube, before, {name: Queue({}) for name in names}, timeout)
    for name in sorted(names, key=lambda name: len(lineage(name, before))):
        write_queue(kube, name, edit, timeout)


def _live_queues(kube: Kube) -> dict[str, Queue]:
    return queues_by_name(kube.list(kinds.QUEUE))


def _hide_moving_children(kube: Kube, live: Mapping[str, Queue], wanted: Mapping[str, Queue], timeout: float) -> None:
    """Hide child queues while they move. A private view that shows a busy child but no parent crashes its scheduler."""

    def hidden(queue: Manifest | None) -> Manifest | None:
        return queue and with_metadata(queue, labels=labels_of(queue) | _IN_TRANSIT)

    children = [name for name in wanted if name in live and live[name].parent != ROOT_QUEUE]
    moving = [name for name in children if live[name].view != wanted[name].view]
    for name in sorted(moving, key=lambda name: -len(lineage(name, live))):  # the deepest first
        write_queue(kube, name, hidden, timeout)


def write_queue(kube: Kube, name: str, edit: Edit, timeout: float, *, crd_is_new: bool = False) -> None:
    queue = {"apiVersion": kinds.QUEUE.api_version, "kind": kinds.QUEUE.name, "metadata": {"name": name}}
    last_down = started = time.monotonic()
    while True:
        try:
            return rewrite(kube, queue, edit, crd_is_new=crd_is_new)
        except (UnreachableError, UnauthorizedError, ForbiddenError):
            raise
        except KubeError as refusal:
            now = time.monotonic()
            if webhook_is_down(refusal):
                last_down = now
                if now - started >= timeout:
                    message = f'the queue "{name}" cannot be written while admission does not answer: {refusal.reason}'
                    hint = "run the command again without --no-wait, or see `volchart doctor`"
                    raise VolchartError(message, hint) from None
            elif now - last_down > (_SCHEMA_SECONDS if _UNREAD_SCHEMA in refusal.reason else SETTLE_SECONDS):
                message = f'the cluster refused the queue "{name}": {refusal.reason}'
                raise VolchartError(message, "fix the cause, and then run the command again") from None
        time.sleep(min(now - started, _LONGEST_PAUSE_SECONDS))

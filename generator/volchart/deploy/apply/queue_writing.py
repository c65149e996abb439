"""Writes Queues ahead of Helm, which sends them in any order, and so is refused by Volcano's webhook."""

import time
from collections.abc import Mapping
from functools import partial

from volchart.deploy.apply.waiting import webhook_is_down
from volchart.deploy.apply.writing import Edit, rewrite
from volchart.deploy.plan.field_diff import restored
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.errors import ForbiddenError, KubeError, UnauthorizedError, UnreachableError
from volchart.model import kinds
from volchart.model.fields import map_at, value_at
from volchart.model.labels import SCHEDULER_LABEL, SECONDARY_LABEL
from volchart.model.objects import ObjectRef, labels_of, name_of, with_metadata
from volchart.model.owners import disowned, restricted_to
from volchart.model.queues import ROOT_QUEUE, Queue, lineage, queues_by_name
from volchart.model.resources import amounts

# The webhook reads other queues from a cache, and a changed policy takes a moment to act.
SETTLE_SECONDS = 6
_PAUSE_SECONDS = 0.3
_IN_TRANSIT = {SCHEDULER_LABEL: "in.transit", SECONDARY_LABEL: "true"}  # no scheduler can have that name


def write_queues(kube: Kube, queues: list[Manifest], installed: Mapping[ObjectRef, Manifest], outage: float) -> None:
    """`outage` is how long to wait for a webhook that does not answer."""
    by_name = queues_by_name(queues)
    edits: dict[str, Edit] = {}
    for queue in sorted(queues, key=lambda each: len(lineage(name_of(each), by_name))):  # parents first
        edits[name_of(queue)] = partial(restored, queue, installed=installed.get(ObjectRef.of(queue)))
    if queues:
        _hide_moving_children(kube, _live_queues(kube), by_name, outage)
    edit_queues(kube, edits, outage)


def release_queues(
    kube: Kube, names: tuple[str, ...], profile: str, restrictions: Mapping[str, list[str]], outage: float
) -> None:
    def edit(live: Manifest | None) -> Manifest | None:
        # The charts of 0.1 have a queue's namespaces in their policy alone.
        namespaces = live and restrictions.get(name_of(live))
        return live and disowned(restricted_to(live, namespaces) if namespaces else live, profile)

    before = _live_queues(kube)
    _hide_moving_children(kube, before, {name: Queue({}) for name in names}, outage)
    edit_queues(kube, dict.fromkeys(sorted(names, key=lambda name: len(lineage(name, before))), edit), outage)


def _live_queues(kube: Kube) -> dict[str, Queue]:
    return queues_by_name(kube.list(kinds.QUEUE))


def _hide_moving_children(kube: Kube, live: Mapping[str, Queue], wanted: Mapping[str, Queue], outage: float) -> None:
    """A private scheduler crashes if it sees a busy queue without its parent, so none sees a child on its way."""

    def hidden(queue: Manifest | None) -> Manifest | None:
        return queue and with_metadata(queue, labels=labels_of(queue) | _IN_TRANSIT)

    children = [name for name in wanted if name in live and live[name].parent != ROOT_QUEUE]
    moving = [name for name in children if live[name].view != wanted[name].view]
    deepest_first = sorted(moving, key=lambda name: -len(lineage(name, live)))
    edit_queues(kube, dict.fromkeys(deepest_first, hidden), outage)


def edit_queues(kube: Kube, edits: dict[str, Edit], outage: float) -> None:
    """Goes round until all are written: a parent grows before its children, but shrinks after them."""
    progressed = time.monotonic()
    while edits:
        refusals = {}
        for name, edit in edits.items():
            if refusal := _refusal(kube, name, edit):
                refusals[name] = refusal
                if webhook_is_down(refusal):
                    break
            else:
                progressed = time.monotonic()
                edits = {other: each for other, each in edits.items() if other != name}
        if not refusals:
            return
        name, refusal = next(iter(refusals.items()))
        if any(map(webhook_is_down, refusals.values())):
            if time.monotonic() - progressed >= outage:
                message = f'the queue "{name}" cannot be written while admission does not answer: {refusal.reason}'
                raise VolchartError(message, "run the command again without --no-wait, or see `volchart doctor`")
        elif time.monotonic() - progressed > SETTLE_SECONDS:
            raise VolchartError(
                f'the cluster refused the queue "{name}": {refusal.reason}', "mend that and run it again"
            )
        else:
            # A parent that grows in one resource and shrinks in another must first take the larger of each.
            parents = {value_at(queue, "spec", "parent") for queue in kube.list(kinds.QUEUE)}
            for name in filter(parents.__contains__, refusals):
                _refusal(kube, name, partial(_widened, edits[name]))
        time.sleep(_PAUSE_SECONDS)


def _refusal(kube: Kube, name: str, edit: Edit) -> KubeError | None:
    queue = {"apiVersion": kinds.QUEUE.api_version, "kind": kinds.QUEUE.name, "metadata": {"name": name}}
    try:
        rewrite(kube, queue, edit)
    except (UnreachableError, UnauthorizedError, ForbiddenError):
        raise
    except KubeError as error:
        return error
    return None


def _widened(edit: Edit, live: Manifest | None) -> Manifest | None:
    wanted = edit(live)
    if live is None or wanted is None:
        return None

    def larger(*path: str, unset_is_unlimited: bool = False) -> dict[str, object]:
        old, new = (map_at(queue, "spec", *path) for queue in (live, wanted))
        names = old.keys() & new.keys() if unset_is_unlimited else old.keys() | new.keys()
        return {
            name: old[name] if amounts(old).get(name, -1) > amounts(new).get(name, -1) else new[name] for name in names
        }

    quota = {
        "capability": larger("capability", unset_is_unlimited=True),
        "deserved": larger("deserved"),
        "guarantee": {"resource": larger("guarantee", "resource")},
    }
    return live | {"spec": live["spec"] | quota}

"""Finding the work that prevents a queue from being closed."""

from collections.abc import Collection

from volchart.kube.client import Kube
from volchart.live.reader import Reader
from volchart.live.state import read_state, with_pods
from volchart.live.work import unfinished_work
from volchart.model import kinds
from volchart.model.fields import value_at
from volchart.model.objects import is_finished, title_of
from volchart.model.queues import queue_of


def remaining_work(kube: Kube, queues: Collection[str]) -> dict[str, list[str]]:
    """Finished PodGroups count too. They would keep the Queue in Closing, where Volcano refuses any change to it."""
    if not queues:
        return {}
    unfinished = unfinished_work(kube, read_state(Reader(kube), with_pods), queues)
    found = {name: [each.title for each in work] for name, work in unfinished.items()}
    for group in kube.list(kinds.POD_GROUP):
        if queue_of(group) in queues and is_finished(group):
            owner = value_at(group, "metadata", "ownerReferences", 0)
            way_out = f"delete its {owner['kind']} {owner['name']}" if owner else "delete it"
            found.setdefault(queue_of(group), []).append(f"{title_of(group)} (finished; {way_out})")
    return found

"""Opens and closes Queues as `vcctl` does, with Command objects that Volcano's controller carries out and deletes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from volchart.deploy.apply.waiting import Waiter
from volchart.deploy.lock import LOCK_NAMESPACE
from volchart.deploy.session import Progress
from volchart.kube.client import Kube
from volchart.kube.errors import ConflictError
from volchart.live.draining import remaining_work
from volchart.model import kinds
from volchart.model.queue_ends import QueueStep
from volchart.model.queues import Queue


@dataclass(frozen=True)
class QueueCloser:
    kube: Kube
    steps: Sequence[QueueStep]
    waiter: Waiter | None  # with None, the Commands are sent but not waited for
    progress: Progress

    def open(self) -> None:
        for step in (each for each in self.steps if each.action == "open"):
            self._open(step.name)

    def close(self) -> None:
        """Call this once the policy refuses new work. It skips queues that have received work since the plan."""
        drained = self._still_drained([each for each in self.steps if each.action == "close"])
        for step in drained:
            self._close(step)
        if self.waiter:
            # Reopen a queue that received work at the last moment, because that work would never start.
            settled = self._still_drained(drained)
            for step in (each for each in reversed(drained) if each not in settled):
                self._open(step.name)

    def _still_drained(self, steps: list[QueueStep]) -> list[QueueStep]:
        busy = remaining_work(self.kube, {member for step in steps for member in step.family}).keys()
        for step in (each for each in steps if not busy.isdisjoint(each.family)):
            self.progress(f'the queue "{step.name}" has received work since the plan; apply again when it is empty')
        return [each for each in steps if busy.isdisjoint(each.family)]

    def _open(self, name: str) -> None:
        if (queue := self._live(name)) and queue.is_shut:
            self.progress(f'opening the queue "{name}"')
            self._send(queue, "Open", instead_of="Close")
            if self.waiter:
                self.waiter.queue_states([name], ("Open",))

    def _close(self, step: QueueStep) -> None:
        if queue := self._live(step.name):
            self.progress(f'closing the queue "{step.name}"')
            self._send(queue, "Close", instead_of="Open")
            if self.waiter:
                self.waiter.queue_states(list(step.family), ("Closed", "Closing"))

    def _live(self, name: str) -> Queue | None:
        found = self.kube.get(kinds.QUEUE, name)
        return Queue(found) if found else None

    def _send(self, queue: Queue, verb: str, instead_of: str) -> None:
        """Each Command has a fixed name, so that Commands do not pile up while the controller is down."""
        self.kube.delete(kinds.COMMAND, f"volchart-{instead_of.lower()}-{queue.name}", LOCK_NAMESPACE)
        target = {"apiVersion": kinds.QUEUE.api_version, "kind": kinds.QUEUE.name, "name": queue.name}
        command = {
            "apiVersion": kinds.COMMAND.api_version,
            "kind": kinds.COMMAND.name,
            "metadata": {"name": f"volchart-{verb.lower()}-{queue.name}", "namespace": LOCK_NAMESPACE},
            "action": f"{verb}Queue",
            "target": target | {"uid": queue.manifest["metadata"]["uid"]},
        }
        with suppress(ConflictError):
            self.kube.create(command)

"""The resources that each piece of work holds on its nodes and in its queue, counted as Volcano counts them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Literal

from volchart.model.pods import Group, Pod
from volchart.model.resources import ZERO, Amounts, excess, total

Account = Literal[
    "node",  # what pods request on a node
    "used",  # what a queue's scheduled pods request
    "elastic",  # the part of "used" that is above each PodGroup's minimum
    "promised",  # what a queue reserves for enqueued PodGroups that do not have it yet
    "backlog",  # "promised" as `overcommit` counts it: the whole minimum, until the gang runs
    "waiting",  # what a queue's unscheduled pods request
]
Entry = tuple[Account, str, Amounts]

_KEEP_PODS_RUNNING = ("apps/ReplicaSet", "apps/StatefulSet", "apps/DaemonSet", "v1/ReplicationController", "v1/Node")


@dataclass(frozen=True, eq=False)
class Holder:
    """A PodGroup with its pods, or a pod that has none."""

    group: Group | None
    pods: list[Pod]

    @property
    def title(self) -> str:
        return f"PodGroup {self.group.namespace}/{self.group.name}" if self.group else f"Pod {self.pods[0]}"

    def __str__(self) -> str:
        return (self.group and self.group.owner) or self.title

    @property
    def queue(self) -> str:
        return self.group.queue if self.group else ""

    @cached_property
    def bound(self) -> list[Pod]:
        return [pod for pod in self.pods if pod.node]

    @cached_property
    def pending(self) -> list[Pod]:
        return [pod for pod in self.pods if not pod.node and not pod.leaving]

    @cached_property
    def used(self) -> Amounts:
        return total(pod.needs for pod in self.bound if not pod.leaving)

    @cached_property
    def never_ends(self) -> bool:
        """Whether it runs until someone stops it. A RayJob's pods look endless, but the RayJob deletes them."""
        pods = [pod for pod in self.pods if not pod.leaving]
        all_endless = bool(pods) and all(pod.endless for pod in pods) and not str(self).startswith("RayJob ")
        return all_endless or any(pod.controller in _KEEP_PODS_RUNNING for pod in pods)

    @property
    def is_broken(self) -> bool:
        return any(pod.broken and not pod.leaving for pod in self.bound)

    @cached_property
    def entries(self) -> list[Entry]:
        on_nodes: list[Entry] = [("node", pod.node, pod.needs) for pod in self.bound]
        return on_nodes + [each for each in self._queue_entries() if any(each[2].values())]

    def _queue_entries(self) -> Iterator[Entry]:
        if not (group := self.group):
            return
        yield "used", group.queue, self.used
        yield "elastic", group.queue, excess(self.used, group.needs)
        yield "waiting", group.queue, total(pod.needs for pod in self.pending)
        needs = excess(group.needs, total(pod.needs for pod in self.pending if pod.gated))
        lacking = excess(needs, self.used)
        if group.phase == "Inqueue" or (group.phase == "Running" and len(self.bound) >= group.minimum):
            yield "promised", group.queue, lacking
            yield "backlog", group.queue, lacking if group.started else needs


def holders_of(pods: Iterable[Pod], groups: Iterable[Group]) -> dict[str, Holder]:
    members: dict[tuple[str, str], list[Pod]] = {}
    holders = [Holder(each, members.setdefault((each.namespace, each.name), [])) for each in groups]
    for pod in pods:
        if (pod.namespace, pod.group) in members:
            members[pod.namespace, pod.group].append(pod)
        else:
            holders.append(Holder(None, [pod]))
    return {each.title: each for each in holders if each.pods or (each.group and not each.group.started)}


@dataclass(frozen=True, eq=False)
class Ledger:
    """The sums of some holders' entries, by account and then by node or queue."""

    accounts: dict[Account, dict[str, Amounts]]
    _sums: dict[tuple[Account, frozenset[str], str], Decimal] = field(default_factory=dict)

    @classmethod
    def of(cls, holders: Iterable[Holder]) -> "Ledger":
        return cls({}).plus(holders)

    def __getitem__(self, account: Account) -> dict[str, Amounts]:
        return self.accounts.get(account, {})

    def sum(self, account: Account, names: frozenset[str], resource: str) -> Decimal:
        if (key := (account, names, resource)) not in self._sums:
            held = self[account]
            self._sums[key] = sum((held[name].get(resource, ZERO) for name in names if name in held), ZERO)
        return self._sums[key]

    def plus(self, holders: Iterable[Holder], sign: int = 1) -> "Ledger":
        if not (entries := [entry for each in holders for entry in each.entries]):
            return self
        accounts = defaultdict(dict, {account: dict(sums) for account, sums in self.accounts.items()})
        for account, name, amounts in entries:
            before = accounts[account].get(name, {})
            accounts[account][name] = before | {key: before.get(key, ZERO) + sign * n for key, n in amounts.items()}
        return Ledger(accounts)

    def minus(self, holders: Iterable[Holder]) -> "Ledger":
        return self.plus(holders, -1)

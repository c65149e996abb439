"""A cluster's schedulers, controllers, queues and nodes at one moment. Doctor and why both start from it."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from volchart.catalog.webhooks import PODGROUP_MUTATION
from volchart.cluster.live_schedulers import LiveScheduler, config_source, scheduler_of
from volchart.cluster.nodes import Node
from volchart.cluster.programs import Program, programs_in
from volchart.diagnose.access import Reader
from volchart.files.manifests import Manifest
from volchart.kube import kinds
from volchart.kube.client import in_parallel
from volchart.kube.objects import name_of
from volchart.releases.model import PROFILE_LABEL, Lease
from volchart.workloads.fields import count_at, list_at, text_at
from volchart.workloads.layout import Layout, SchedulerFacts, namespace_queues, queue_facts


@dataclass(frozen=True)
class Install:
    """A part that is None could not be read."""

    now: datetime
    programs: list[Program] | None
    schedulers: list[LiveScheduler]
    unread_configs: frozenset[str]  # schedulers whose plugins are therefore unknown
    leases: dict[Lease, Manifest | None]  # empty for one that does not exist
    queues: dict[str, Manifest] | None
    nodes: list[Node] | None
    policies: dict[str, Manifest]  # ValidatingAdmissionPolicies of volchart's charts
    namespaces: dict[str, Manifest]  # read only if a webhook takes queues from them

    def running(self, role: str) -> list[Program]:
        return [program for program in self.programs or () if program.role == role]

    @property
    def volcano_schedulers(self) -> list[LiveScheduler]:
        return [scheduler for scheduler in self.schedulers if scheduler.volcano]

    @cached_property
    def by_name(self) -> dict[str, LiveScheduler]:
        """Of several under one name, one that is up."""
        ordered = sorted(self.schedulers, key=lambda each: ready_replicas(each.program))
        return {name: scheduler for scheduler in ordered for name in scheduler.names}

    def pool_of(self, scheduler: LiveScheduler | None) -> list[Node]:
        return [node for node in self.nodes or () if not scheduler or scheduler.in_pool(node.labels)]

    @cached_property
    def layout(self) -> Layout:
        schedulers = {name: self._scheduler_facts(name, each) for name, each in self.by_name.items()}
        submitters = {
            queue: tuple(namespaces)
            for scheduler in self.schedulers
            for queue, namespaces in self._policy_literal(scheduler, "submitters", {}).items()
        }
        queues = {}
        for name, queue in (self.queues or {}).items():
            facts = queue_facts(queue)
            owner = facts.owner if facts.owner in schedulers or self.programs is None else ""
            queues[name] = replace(facts, owner=owner, namespaces=submitters.get(name, ()))
        complete = self.programs is not None and self.queues is not None
        reads_namespaces = _reads_namespaces(self.programs)
        return Layout(schedulers, queues, complete, reads_namespaces, namespace_queues(self.namespaces.values()))

    def _scheduler_facts(self, name: str, scheduler: LiveScheduler) -> SchedulerFacts:
        routed = self._policy_literal(scheduler, "routed", [])
        return SchedulerFacts.of(replace(scheduler.traits(), name=name), primary=scheduler.primary, routed=routed)

    def policy_of(self, scheduler: LiveScheduler) -> Manifest:
        return self.policies.get(f"{scheduler.release}-ownership", {})

    def _policy_literal(self, scheduler: LiveScheduler, variable: str, empty: Any) -> Any:
        """The JSON that ends a variable's CEL. Routes and submitters are on record nowhere else in the cluster."""
        for each in list_at(self.policy_of(scheduler), "spec", "variables"):
            if each["name"] == variable:
                with contextlib.suppress(ValueError):
                    literal = json.loads(each["expression"].removeprefix("request.namespace in "))
                    return literal if isinstance(literal, type(empty)) else empty
        return empty


def ready_replicas(program: Program) -> int:
    return count_at(program.workload, "status", "readyReplicas")


def elections(schedulers: Iterable[LiveScheduler], programs: Iterable[Program]) -> Iterator[tuple[Program, Lease]]:
    """Each program that elects a leader, with its lease."""
    yield from ((each.program, each.lease) for each in schedulers if each.lease)
    yield from ((each, each.lease) for each in programs if each.role == "controller" and each.lease)


def serves(admission: Program, path: str) -> bool:
    """Only the flag's last use counts. Without one, the program's defaults are taken to cover the path."""
    return path in map(str.strip, admission.flag("enabled-admission", path).split(","))


def observe_install(reader: Reader) -> Install:
    deployments, sets = reader.stream(kinds.DEPLOYMENT), reader.stream(kinds.STATEFUL_SET)
    programs = None if deployments is None else [*programs_in(deployments), *programs_in(sets or ())]
    scheduling = [each for each in programs or () if each.role in ("scheduler", "kube-scheduler")]
    configs = in_parallel(lambda program: _config_text(reader, program), scheduling)
    schedulers = [scheduler_of(program, text or None) for program, text in zip(scheduling, configs, strict=True)]
    leases = list({lease for _, lease in elections(schedulers, programs or ())})
    held = in_parallel(lambda lease: reader.get(kinds.LEASE, lease.name, lease.namespace), leases)
    now = datetime.now(UTC)
    nodes = reader.stream(kinds.NODE)
    policies = reader.stream(kinds.VALIDATING_POLICY, labels=PROFILE_LABEL) if schedulers else None
    namespaces = reader.named(kinds.NAMESPACE, metadata_only=True) if _reads_namespaces(programs) else None
    return Install(
        now,
        programs,
        schedulers,
        frozenset(each.name for each, text in zip(schedulers, configs, strict=True) if text is None),
        dict(zip(leases, held, strict=True)),
        reader.named(kinds.QUEUE),
        None if nodes is None else list(map(Node.of, nodes)),
        {name_of(policy): policy for policy in policies or ()},
        namespaces or {},
    )


def _config_text(reader: Reader, program: Program) -> str | None:
    """Empty if the scheduler has no config. None if it has one that cannot be read from here."""
    if not (source := config_source(program)):
        return None if program.flag("scheduler-conf") else ""
    config_map = reader.get(kinds.CONFIG_MAP, source[0], program.namespace)
    return None if config_map is None else text_at(config_map, "data", source[1])


def _reads_namespaces(programs: list[Program] | None) -> bool:
    return any(each.role == "admission" and serves(each, PODGROUP_MUTATION) for each in programs or ())

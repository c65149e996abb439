"""The charts of volchart 0.1 record routes and allowed namespaces only in the CEL of their policies."""

import json
from contextlib import suppress
from dataclasses import replace

from volchart.files.manifests import Manifest
from volchart.live.reader import Reader
from volchart.model import kinds
from volchart.model.fields import list_at, map_at
from volchart.model.labels import ENFORCE_ANNOTATION, PROFILE_LABEL, ROUTES_ANNOTATION
from volchart.model.objects import annotated, name_of
from volchart.model.owners import restricted_to
from volchart.model.queues import Queue
from volchart.model.state import LiveState


def with_facts_from_policies(reader: Reader, state: LiveState) -> LiveState:
    """Give the schedulers and queues of such charts the annotations that later charts set."""
    old = [each for each in state.volcano_schedulers if each.profile and not each.enforce]
    listed_policies = reader.stream(kinds.VALIDATING_POLICY, labels=PROFILE_LABEL) if old else None
    policies = {name_of(policy): policy for policy in listed_policies or ()}
    components, queues = list(state.components), dict(state.queues)
    for scheduler in old:
        if not (policy := policies.get(f"{scheduler.release}-ownership")):
            continue
        # Only the binding says whether the policy denies or warns, but no check of a live cluster depends on that.
        facts = {ENFORCE_ANNOTATION: "deny", ROUTES_ANNOTATION: ",".join(list_at(_literal(policy, "routed")))}
        components[components.index(scheduler)] = replace(scheduler, workload=annotated(scheduler.workload, facts))
        for name, namespaces in map_at(_literal(policy, "submitters")).items():
            if name in queues:
                queues[name] = Queue(restricted_to(queues[name].manifest, namespaces))
    return replace(state, components=components, queues=queues)


def _literal(policy: Manifest, variable: str) -> object:
    """Parse the JSON literal at the end of a variable's CEL expression."""
    for each in list_at(policy, "spec", "variables"):
        if each["name"] == variable:
            with suppress(ValueError):
                return json.loads(each["expression"].removeprefix("request.namespace in "))
    return None

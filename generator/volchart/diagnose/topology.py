"""Works out the sets of nodes to which a hard `networkTopology` confines a gang."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from volchart.files.manifests import Manifest
from volchart.model.fields import count_at, list_at, map_at, text_at
from volchart.model.nodes import Node, selects


def is_hard(group: Manifest) -> bool:
    rule = map_at(group, "spec", "networkTopology")
    return rule.get("mode", "hard") == "hard" and bool(rule.keys() & {"highestTierAllowed", "highestTierName"})


def highest_tier(group: Manifest, hypernodes: Mapping[str, Manifest]) -> int:
    rule = map_at(group, "spec", "networkTopology")
    named = (each for each in hypernodes.values() if text_at(each, "spec", "tierName") == rule.get("highestTierName"))
    return count_at(rule, "highestTierAllowed") or count_at(next(named, None), "spec", "tier")


def domains_of(
    group: Manifest, hypernodes: Mapping[str, Manifest] | None, pool: Sequence[Node]
) -> list[frozenset[str]] | None:
    """None if there is no limit. Volcano puts the whole cluster in a HyperNode one tier above the highest."""
    tiers = {name: count_at(each, "spec", "tier") for name, each in (hypernodes or {}).items()}
    if not hypernodes or not 0 < (highest := highest_tier(group, hypernodes)) <= max(tiers.values()):
        return None
    nodes: dict[str, frozenset[str]] = {}
    for name in sorted((name for name in tiers if tiers[name] <= highest), key=tiers.__getitem__):
        members = list_at(hypernodes[name], "spec", "members")
        nodes[name] = frozenset(node for member in members for node in _nodes_of(member, nodes, pool))
    return list(nodes.values())


def _nodes_of(member: Manifest, lower: Mapping[str, frozenset[str]], pool: Sequence[Node]) -> list[str]:
    selector = map_at(member, "selector")
    name = text_at(selector, "exactMatch", "name")
    if member.get("type") == "HyperNode":
        return list(lower.get(name, ()))
    if pattern := text_at(selector, "regexMatch", "pattern"):
        with suppress(re.error):
            return [node.name for node in pool if re.search(pattern, node.name)]
    if "labelMatch" in selector:
        return [node.name for node in pool if selects(selector["labelMatch"], node.labels)]
    return [name]

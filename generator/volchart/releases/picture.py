"""A profile's releases, schedulers, node pools, queues and teams: as data, as a tree, and as a Mermaid chart."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from volchart.catalog.agents import SHARD_MODE_FLAG, SHARD_NAME_FLAG
from volchart.model.containers import parse_flags
from volchart.model.queues import ROOT_QUEUE
from volchart.releases.agent import AgentValues
from volchart.releases.agent_scheduler import AgentSchedulerValues
from volchart.releases.model import Release
from volchart.releases.stack import Stack
from volchart.releases.values import (
    ControlPlaneValues,
    CrdValues,
    KubeSchedulerValues,
    NodePoolValues,
    VolcanoSchedulerValues,
)

Data = dict[str, Any]

_DERIVED = {"parent_queues", "other_schedulers"}


class _Node(NamedTuple):
    label: str
    children: tuple["_Node", ...] = ()


def overview(stack: Stack) -> Data:
    profile = stack.profile
    return {
        "profile": profile.name,
        "type": profile.type,
        "volcano": profile.volcano.version if profile.volcano else None,
        "releases": [_release(release) for release in stack.releases],
    }


def _release(release: Release) -> Data:
    values = release.values
    data: Data = {"name": release.name, "namespace": release.namespace, "kind": release.kind}
    data |= {"version": release.version, "needs": list(release.needs)}
    if isinstance(values, CrdValues):
        data |= {"crds": list(values.crds), "schemas": values.schemas}
    if isinstance(values, ControlPlaneValues):
        data["components"] = ["controller"] * values.controller.enabled + ["admission"] * values.admission.enabled
    if isinstance(values, VolcanoSchedulerValues | KubeSchedulerValues | AgentSchedulerValues):
        data |= {"scheduler": values.scheduler_name, "nodePool": _pool(values.node_pool)}
    if isinstance(values, AgentValues):
        data["nodeSelector"] = values.node_selector
        data["hostMounts"] = [{"path": each.host_path, "writable": each.writable} for each in values.host_mounts]
    if isinstance(values, VolcanoSchedulerValues | AgentSchedulerValues):
        flags = parse_flags(values.version_args if isinstance(values, VolcanoSchedulerValues) else values.sharding_args)
        if SHARD_MODE_FLAG in flags:
            data["sharding"] = {"mode": flags[SHARD_MODE_FLAG][0], "name": flags[SHARD_NAME_FLAG][0]}
    if isinstance(values, VolcanoSchedulerValues):
        data |= {"primary": values.primary, "enforce": values.ownership.enforce, "view": values.ownership.view}
        data |= {"dispatch": values.ownership.dispatch, "names": list(release.claims.scheduler_names)}
        data["teams"] = [team.model_dump(by_alias=True, exclude=_DERIVED) for team in values.teams]
        data["routedNamespaces"] = values.route.namespaces
        data["queues"] = [{"name": each.name, "namespaces": each.namespaces, **each.spec} for each in values.queues]
    return data


def _pool(pool: NodePoolValues) -> Data | None:
    data: Data = {"label": pool.label, "values": pool.values}
    if pool.dedicated or pool.taints:
        data |= pool.model_dump(include={"dedicated", "taints"})
    return data if pool.label else None


def _contents(release: Data) -> Iterator[_Node]:
    if "crds" in release:
        yield _Node(f"{len(release['crds'])} {release['schemas']} CRDs, kept on uninstall")
    if "components" in release:
        yield _Node(" and ".join(release["components"]))
    if "scheduler" in release:
        traits = [release["kind"]]
        if "view" in release:
            traits = ["primary"] * release["primary"] + [f"{release['view']} view", f"enforce {release['enforce']}"]
        if release.get("dispatch") == "queue":
            traits.append("dispatch by queue")
        yield _Node(f"scheduler {release['scheduler']}: {', '.join(traits)}")
        if others := release.get("names", [])[1:]:
            yield _Node(f"also answers to {', '.join(others)}")
        yield _nodes(release["nodePool"])
    if "sharding" in release:
        yield _Node(f"shard {release['sharding']['name']}, {release['sharding']['mode']}")
    if "hostMounts" in release:
        yield from _agent(release)
    if release.get("routedNamespaces"):
        yield _Node(f"takes the Volcano pods of {', '.join(release['routedNamespaces'])}")
    children = defaultdict(list)
    for queue in release.get("queues", []):
        children[queue["parent"]].append(queue)
    yield from _queues(children, ROOT_QUEUE)
    if release.get("primary"):
        yield _Node("queue default, and undeclared queues")
    yield from map(_team, release.get("teams", []))


def _agent(release: Data) -> Iterator[_Node]:
    labels = ", ".join(f"{key}={value}" for key, value in release["nodeSelector"].items())
    yield _Node(f"colocation agent on {f'nodes {labels}' if labels else 'all nodes'}, in their own network")
    for verb, writable in (("may write to", True), ("reads", False)):
        paths = (each["path"] for each in release["hostMounts"] if each["writable"] == writable)
        yield _Node(f"{verb} the node's", tuple(map(_Node, paths)))


def _nodes(pool: Data | None) -> _Node:
    if not pool:
        return _Node("all nodes")
    facts = [f"nodes {pool['label']}={' or '.join(pool['values'])}"] + ["dedicated"] * pool.get("dedicated", False)
    facts += [f"tainted {taint['key']}:{taint['effect']}" for taint in pool.get("taints", [])]
    return _Node(", ".join(facts))


def _team(team: Data) -> _Node:
    default, *others = team["queues"] + team["sharedQueues"]
    work = "every pod" if team["capture"] == "all" else "Volcano work"
    facts = [f"{work} goes to {default}" + (f", or on request to {', '.join(others)}" if others else "")]
    if team["groups"]:
        facts.append(f"members {', '.join(team['groups'])}")
    return _Node(f"team {team['name']} in {' '.join(team['namespaces'])}", tuple(map(_Node, facts)))


def _queues(children: dict[str, list[Data]], parent: str) -> Iterator[_Node]:
    for queue in children.get(parent, []):
        amounts = {**queue, "guarantee": queue.get("guarantee", {}).get("resource")}
        facts = [
            f"{field} {' '.join(f'{resource}={amount}' for resource, amount in amounts[field].items())}"
            for field in ("guarantee", "deserved", "capability")
            if amounts.get(field)
        ]
        if queue["namespaces"]:
            facts.append(f"from {' '.join(queue['namespaces'])}")
        label = f"queue {queue['name']}" + (f": {', '.join(facts)}" if facts else "")
        yield _Node(label, tuple(_queues(children, queue["name"])))


def as_tree(data: Data) -> str:
    title = f"{data['profile']} ({data['type']}" + (f", Volcano {data['volcano']})" if data["volcano"] else ")")
    releases = (_Node(f"{each['name']} in {each['namespace']}", tuple(_contents(each))) for each in data["releases"])
    return "\n".join([title, *_branches(tuple(releases), "")])


def _branches(nodes: tuple[_Node, ...], indent: str) -> Iterator[str]:
    for number, node in enumerate(nodes, 1):
        fork, trunk = ("└── ", "    ") if number == len(nodes) else ("├── ", "│   ")
        yield indent + fork + node.label
        yield from _branches(node.children, indent + trunk)


def as_mermaid(data: Data) -> str:
    ids = {release["name"]: f"r{number}" for number, release in enumerate(data["releases"])}
    lines = ["flowchart LR"]
    for release in data["releases"]:
        own = ids[release["name"]]
        lines.append(f'  {own}["{release["name"]}<br/>{release["namespace"]}"]')
        lines += [f"  {ids[needed]} --> {own}" for needed in release["needs"][-1:]]
        lines += _links(own, tuple(_contents(release)))
    return "\n".join(lines)


def _links(parent: str, nodes: tuple[_Node, ...]) -> Iterator[str]:
    for number, node in enumerate(nodes):
        # A group's name is free text.
        label = re.sub(r'["#<>&`]', lambda found: f"#{ord(found[0])};", node.label)
        yield f'  {parent} -.- {parent}_{number}("{label}")'
        yield from _links(f"{parent}_{number}", node.children)

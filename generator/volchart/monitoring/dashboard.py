"""Builds the Grafana dashboard. It finds schedulers and queues through the recording rules, so it names none."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from volchart.monitoring.queries import (
    CYCLES,
    QUEUE_OWNER,
    SCHEDULER_INFO,
    Series,
    group_count,
    unstarted_jobs,
    waiting_groups,
)

# Variables are written as $name, because Flux would substitute ${name} itself.
_SOURCE = {"type": "prometheus", "uid": "$datasource"}
_CHOSEN_SCHEDULERS, _CHOSEN_QUEUES = 'scheduler=~"$scheduler"', 'queue_name=~"$queue"'
_GRID_WIDTH, _WIDTH, _HEIGHT = 24, 8, 8
_LONGEST_WAITS = 20


class _Panel(NamedTuple):
    title: str
    description: str
    unit: str
    queries: dict[str, str]  # by legend
    kind: str = "timeseries"


def dashboard(match_labels: Mapping[str, str], scheduler: str = "") -> dict[str, Any]:
    """With `scheduler`, return a copy that has its own UID and opens with that scheduler selected."""
    cluster = Series(match_labels)
    marks = [*filter(None, [scheduler]), *(value for _, value in sorted(match_labels.items()))]
    rows = {"Schedulers": _scheduler_panels(cluster), "Queues": _queue_panels(cluster)}
    owners = cluster(QUEUE_OWNER, _CHOSEN_SCHEDULERS)
    return {
        "uid": f"volchart-{hashlib.sha256(json.dumps(marks).encode()).hexdigest()[:12]}" if marks else "volchart",
        "title": "Volcano schedulers and queues" + (f" ({', '.join(marks)})" if marks else ""),
        "tags": ["volcano", "volchart"],
        "schemaVersion": 39,
        "graphTooltip": 1,
        "refresh": "1m",
        "time": {"from": "now-6h", "to": "now"},
        "templating": {
            "list": [
                {"name": "datasource", "label": "Data source", "type": "datasource", "query": "prometheus"},
                _variable("scheduler", f"label_values({cluster(SCHEDULER_INFO)}, scheduler)", scheduler),
                _variable("queue", f"label_values({owners}, queue_name)"),
                {"name": "filters", "label": "Filters", "type": "adhoc", "datasource": _SOURCE},
            ]
        },
        "panels": [{"id": number, **panel} for number, panel in enumerate(_laid_out(rows), 1)],
    }


def _variable(name: str, query: str, chosen: str = "") -> dict[str, Any]:
    return {
        "name": name,
        "label": name.capitalize(),
        "type": "query",
        "datasource": _SOURCE,
        "query": query,
        "refresh": 2,  # when the time range changes
        "sort": 1,
        "multi": True,
        "includeAll": True,
        "allValue": ".+",
        "current": {"text": [chosen or "All"], "value": [chosen or "$__all"]},
    }


def _scheduler_panels(cluster: Series) -> list[_Panel]:
    chosen = f"group by (namespace, service, scheduler) ({cluster(SCHEDULER_INFO, _CHOSEN_SCHEDULERS)})"

    def named(expression: str) -> str:
        return f"{expression} * on (namespace, service) group_left (scheduler) {chosen}"

    def rate(suffix: str, *by: str) -> str:
        # Use max: a standby reports zeros, and a replica that two jobs scrape must not count twice.
        series = cluster(f"{CYCLES}_{suffix}")
        return f"max by ({', '.join(('namespace', 'service', *by))}) (rate({series}[$__rate_interval]))"

    replicas = f"sum by (namespace, service) (max by (namespace, service, instance) ({cluster('up')}))"
    latency = named(f"({rate('sum')} / {rate('count')})")
    return [
        _Panel(
            "Cycles per second",
            "Zero means that there is no leader, or that the leader hangs.",
            "ops",
            {"{{scheduler}}": f"{named(rate('count'))} or 0 * {chosen}"},
        ),
        _Panel("Length of a cycle", "The mean duration of one scheduling cycle.", "ms", {"{{scheduler}}": latency}),
        _Panel(
            "Replicas up",
            "The replicas that Prometheus can scrape, including standbys.",
            "short",
            {"{{scheduler}}": f"{named(replicas)} or 0 * {chosen}"},
        ),
    ]


def _queue_panels(cluster: Series) -> list[_Panel]:
    chosen = cluster(QUEUE_OWNER, _CHOSEN_SCHEDULERS, _CHOSEN_QUEUES)
    owned = f"and on (namespace, service, queue_name) {chosen}"

    def of_owner(metric: str, by: str = "queue_name", *matchers: str) -> str:
        return f"max by ({by}) ({cluster(f'volcano_queue_{metric}', *matchers)} {owned})"

    def amounts(resource: str, scale: str = "", by: str = "queue_name", *matchers: str) -> dict[str, str]:
        legend = " ".join(f"{{{{{label}}}}}" for label in by.split(", "))
        words = {"allocated": "held", "request": "asked for", "deserved": "deserved"}
        return {f"{legend} {word}": of_owner(f"{of}_{resource}", by, *matchers) + scale for of, word in words.items()}

    waiting = f"{waiting_groups(cluster)} and on (queue_name) {chosen}"
    running = f"{group_count(cluster, 'running')} and on (queue_name) {chosen}"
    # Volcano does not reset a queue's share when the queue becomes empty.
    share = f"{of_owner('share')} * ({of_owner('allocated_milli_cpu')} + {of_owner('allocated_memory_bytes')} > bool 0)"
    ages = f"max by (queue_name, job_namespace, job_name) (time() - {unstarted_jobs(cluster)} {owned})"
    amount = "Held: allocated to pods. Asked for: requested, including pending pods. Deserved: the queue's fair share."
    return [
        _Panel("Waiting jobs", "PodGroups that are Pending or Inqueue.", "short", {"{{queue_name}}": waiting}),
        _Panel("Running jobs", "PodGroups that are Running.", "short", {"{{queue_name}}": running}),
        _Panel(
            "Share in use",
            "Allocated divided by deserved, for the resource where that is highest. Ignore it if nothing is deserved.",
            "percentunit",
            {"{{queue_name}}": share},
        ),
        _Panel("CPUs", amount, "short", amounts("milli_cpu", " / 1000")),
        _Panel("Memory", amount, "bytes", amounts("memory_bytes")),
        _Panel(
            "GPUs and other devices",
            amount,
            "short",
            amounts("scalar_resources", " / 1000", "queue_name, resource", 'resource=~".+/.+"'),
        ),
        _Panel(
            "Oldest jobs that wait",
            "Sorted by the age of their PodGroups. Run `volchart why podgroup/NAME -n NAMESPACE` for the cause.",
            "s",
            {"": f"topk({_LONGEST_WAITS}, {ages} and on (queue_name) {waiting_groups(cluster)} > 0)"},
            "table",
        ),
    ]


def _laid_out(rows: Mapping[str, list[_Panel]]) -> Iterator[dict[str, Any]]:
    top = 0
    for title, panels in rows.items():
        yield {"type": "row", "title": title, "gridPos": {"x": 0, "y": top, "w": _GRID_WIDTH, "h": 1}}
        for number, panel in enumerate(panels):
            line, left = divmod(number * _WIDTH, _GRID_WIDTH)
            width = _GRID_WIDTH - left if panel is panels[-1] else _WIDTH
            yield _panel(panel) | {"gridPos": {"x": left, "y": top + 1 + line * _HEIGHT, "w": width, "h": _HEIGHT}}
        top += 1 + (line + 1) * _HEIGHT


def _panel(panel: _Panel) -> dict[str, Any]:
    is_table = panel.kind == "table"
    form = {"instant": True, "format": "table"} if is_table else {}
    columns = {"queue_name": "Queue", "job_namespace": "Namespace", "job_name": "PodGroup", "Value": "Age"}
    table = {
        "transformations": [{"id": "organize", "options": {"excludeByName": {"Time": True}, "renameByName": columns}}],
        "options": {"sortBy": [{"displayName": "Age", "desc": True}]},
    }
    return {
        "type": panel.kind,
        "title": panel.title,
        "description": panel.description,
        "datasource": _SOURCE,
        "fieldConfig": {"defaults": {"unit": panel.unit, "min": 0}, "overrides": []},
        "targets": [
            {"refId": chr(ord("A") + number), "expr": query, "legendFormat": legend, **form}
            for number, (legend, query) in enumerate(panel.queries.items())
        ],
        **(table if is_table else {}),
    }

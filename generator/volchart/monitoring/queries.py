"""PromQL that the rules and the dashboard share."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

SCHEDULER_INFO = "volchart:scheduler:info"
QUEUE_OWNER = "volchart:queue:owner"
CYCLES = "volcano_e2e_scheduling_latency_milliseconds"


def quote(text: str) -> str:
    """Quote text for PromQL, and escape $ and [[, which Grafana would read as the start of a variable."""
    return json.dumps(text, ensure_ascii=False).replace("$", r"\x24").replace("[[", r"\x5b\x5b")


def one_of(names: Iterable[str]) -> str:
    """A quoted regular expression that matches exactly these."""
    return quote("|".join(re.sub(r"([^\w-])", r"\\\1", name) for name in sorted(set(names))))


@dataclass(frozen=True)
class Series:
    """Builds series selectors that all include the same label matchers."""

    labels: Mapping[str, str]

    def __call__(self, metric: str, *matchers: str) -> str:
        every = [*(f"{name}={quote(value)}" for name, value in sorted(self.labels.items())), *matchers]
        return f"{metric}{{{', '.join(every)}}}" if every else metric

    def having(self, **labels: str) -> "Series":
        return Series({**self.labels, **labels})


def group_count(cluster: Series, phase: str) -> str:
    """Count each queue's PodGroups in a phase. Only the controller has this metric, whoever installed it."""
    return f"max by (queue_name) ({cluster(f'volcano_queue_pod_group_{phase}_count')})"


def waiting_groups(cluster: Series) -> str:
    return f"({group_count(cluster, 'pending')} + {group_count(cluster, 'inqueue')})"


def unstarted_jobs(scheduler: Series, window: str = "") -> str:
    """The creation time of each PodGroup whose minimum of pods was not placed, now or at any time in the window.

    The gang plugin reports nothing for a PodGroup without pods. So this takes all and removes the started ones.
    """
    lacking = scheduler("volcano_unschedule_task_count")
    lacking = f"min_over_time({lacking}[{window}])" if window else lacking
    made = _copy_label(scheduler("volcano_e2e_job_scheduling_start_time"), "queue", "queue_name")
    started = _copy_label(f"{lacking} <= 0", "job_id", "job_name")
    return f"({made} unless on (namespace, service, job_name) {started})"


def _copy_label(expression: str, source: str, target: str) -> str:
    return f'label_replace({expression}, "{target}", "$1", "{source}", "(.*)")'

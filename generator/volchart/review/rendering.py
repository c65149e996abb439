"""The objects of each release whose chart differs between the two sides."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from volchart.charts.chart import chart_files
from volchart.helm.adapter import Helm, chart_folder, probed_kinds
from volchart.model.changes import Target
from volchart.model.owners import ReleaseKey
from volchart.releases.stack import Stack
from volchart.review.sides import Sides

_HELM_PROCESSES = 4

_Chart = tuple[ReleaseKey, str, tuple[tuple[str, bytes], ...]]  # with its version and files


@dataclass(frozen=True)
class Rendered:
    """Each side's releases, in install order. A release whose chart is the same on both sides has no manifests."""

    old: Mapping[ReleaseKey, Target]
    new: Mapping[ReleaseKey, Target]


def render_fleet(fleet: Sequence[Sides]) -> list[Rendered]:
    """Helm renders each different chart once, and is not needed if none differs."""
    charts = [(_charts(sides.old), _charts(sides.new)) for sides in fleet]
    differing = list({chart for old, new in charts for chart in {*old} ^ {*new}})
    with ThreadPoolExecutor(_HELM_PROCESSES) as pool:
        targets = dict(zip(differing, pool.map(_render, differing), strict=True))

    def side(own: list[_Chart], other: set[_Chart]) -> dict[ReleaseKey, Target]:
        return {chart[0]: Target(*chart[:2], {}, []) if chart in other else targets[chart] for chart in own}

    return [Rendered(side(old, set(new)), side(new, set(old))) for old, new in charts]


def _charts(stacks: Iterable[Stack]) -> list[_Chart]:
    return [
        (ReleaseKey(each.namespace, each.name), each.version, tuple(chart_files(each).items()))
        for stack in stacks
        for each in stack.releases
    ]


def _render(chart: _Chart) -> Target:
    """Renders for a cluster that serves every API that the chart checks for, so that no object is left out."""
    key, version, files = *chart[:2], dict(chart[2])
    flags = [f"--api-versions={api}/{kind}" for api, kind in sorted(probed_kinds(files))]
    with chart_folder(files) as folder:
        return Target(key, version, files, Helm().template(key.name, folder, key.namespace, *flags))

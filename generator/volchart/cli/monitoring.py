from enum import StrEnum
from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.options import Format, OutputOption, ProfileArgument
from volchart.errors import VolchartError


class Part(StrEnum):
    rules = "rules"
    scrape_configs = "scrape-configs"
    dashboard = "dashboard"


def command(
    part: Annotated[
        Part, typer.Argument(metavar="PART", help="Choose what to print: rules, scrape-configs or dashboard.")
    ],
    profile: ProfileArgument,
    output: OutputOption = Format.text,
) -> None:
    """Print a profile's Prometheus rules, scrape jobs or Grafana dashboard.

    Use it if your Prometheus runs without the Prometheus Operator, or if your Grafana does not load dashboards from
    ConfigMaps. The dashboard is always JSON, and it needs the rules to be installed.

    \b
    Examples:
      volchart monitoring rules volchart.yaml > volcano.rules.yaml
      volchart monitoring dashboard volchart.yaml > volcano.json
    """
    from volchart.files.manifests import dump_yaml
    from volchart.monitoring.dashboard import dashboard
    from volchart.monitoring.rules import rule_groups
    from volchart.monitoring.scraping import scrape_job
    from volchart.releases.monitoring import subjects_of

    stack = console.load(profile)
    monitoring = stack.profile.monitoring
    if part is Part.dashboard:
        console.print_json(dashboard(monitoring.match_labels))
        return
    subjects = {release.name: subjects_of(release) for release in stack.releases}
    if part is Part.scrape_configs:
        programs = (program for each in subjects.values() for program in each.programs)
        data = {"scrape_configs": [scrape_job(each) for each in programs if each.serves_metrics]}
    elif monitoring.enabled:
        data = {"groups": [group for name, each in subjects.items() for group in rule_groups(name, each, monitoring)]}
    else:
        raise VolchartError(f"{stack.loaded.label} has no rules", "add `monitoring: {alerts: true, operator: false}`")
    if output is Format.json:
        console.print_json(data)
    else:
        console.out(dump_yaml(data).rstrip("\n"))

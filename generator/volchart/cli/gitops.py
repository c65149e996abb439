from dataclasses import asdict, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from volchart.cli import console
from volchart.cli.options import Format, OutputOption, cluster_profiles, complete_profile
from volchart.cli.spinner import waiting
from volchart.errors import VolchartError, suggest
from volchart.wording import counted

if TYPE_CHECKING:
    from volchart.gitops.repository import RepositoryPlan


class Engine(StrEnum):
    argocd = "argocd"
    flux = "flux"
    helmfile = "helmfile"


def _text(flag: str, metavar: str, purpose: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=purpose, show_default=False)


def command(
    engine: Annotated[Engine, typer.Option("--engine", help="Write the files for this GitOps tool.")],
    out: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="Write to this folder. It need not be in a Git checkout.")
    ],
    profiles: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PROFILE",
            help="Give the profiles of one cluster. For several clusters, use --cluster instead.",
            autocompletion=complete_profile,
        ),
    ] = None,
    clusters: Annotated[
        list[str] | None,
        _text("--cluster", "NAME=PROFILE[,PROFILE]", "Name a cluster and its profiles. Repeat this for each cluster."),
    ] = None,
    repo_url: Annotated[
        str | None, _text("--repo-url", "URL", "Tell the GitOps tool to fetch the repository from this address.")
    ] = None,
    branch: Annotated[
        str, _text("--branch", "NAME", "Tell the GitOps tool to follow this branch. The default is main.")
    ] = "main",
    repo_path: Annotated[
        str | None,
        _text(
            "--repo-path", "PATH", "Give the path of DIR in that repository. The default is its path in this checkout."
        ),
    ] = None,
    registry: Annotated[
        str | None,
        _text(
            "--registry",
            "oci://HOST/PATH",
            "Use the charts that you published to this registry, instead of copies in DIR.",
        ),
    ] = None,
    plain_http: Annotated[
        bool, typer.Option("--plain-http", help="Connect to the registry with HTTP instead of HTTPS.")
    ] = False,
    name: Annotated[
        str,
        _text(
            "--name",
            "NAME",
            "Give this name to the GitOps tool's objects. The default is the name from the last run, or "
            "volchart-<profile>.",
        ),
    ] = "",
    namespace: Annotated[
        str,
        _text(
            "--namespace",
            "NAME",
            "Put the GitOps tool's objects in this namespace. The default is argocd or flux-system.",
        ),
    ] = "",
    git_secret: Annotated[str | None, _text("--git-secret", "NAME", "Let Flux log in to Git with this Secret.")] = None,
    registry_secret: Annotated[
        str | None, _text("--registry-secret", "NAME", "Let Flux log in to the registry with this Secret.")
    ] = None,
    ca_secret: Annotated[
        str | None, _text("--ca-secret", "NAME", "Let Flux trust the registry's certificate authority in this Secret.")
    ] = None,
    verify_secret: Annotated[
        str | None,
        _text("--verify-secret", "NAME", "Let Flux check the charts' signatures with the cosign key in this Secret."),
    ] = None,
    shared_charts: Annotated[
        bool,
        typer.Option(
            "--shared-charts", help="Write one copy of each chart for all clusters, and a values file for each release."
        ),
    ] = False,
    only: Annotated[
        list[str] | None, _text("--only", "CLUSTER", "Rewrite only this cluster's folder. You can repeat this.")
    ] = None,
    after: Annotated[
        list[str] | None,
        _text("--after", "CLUSTER", "With --only, refuse unless this cluster's folder is already up to date."),
    ] = None,
    narrow_project: Annotated[
        bool,
        typer.Option(
            "--narrow-project",
            help="Remove from Argo CD's project the namespaces and kinds that the charts no longer use.",
        ),
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and exit with 1 if DIR is out of date.")
    ] = False,
    output: OutputOption = Format.text,
) -> None:
    """Write the files with which Argo CD, Flux or helmfile installs profiles.

    Commit the folder to your GitOps repository. When you run the command again, it rewrites only what the profiles
    changed and keeps your own files. It warns you if a change would make the GitOps tool uninstall something.

    \b
    Examples:
      volchart gitops volchart.yaml --engine helmfile --out deploy
      volchart gitops volchart.yaml --engine argocd --out deploy \\
        --repo-url https://git.example.com/ops/deploy.git
      volchart gitops --cluster eu=eu.yaml --cluster us=us.yaml \\
        --engine flux --out deploy --only us --after eu
    """
    from volchart.checks.rules import Rule
    from volchart.gitops.fleet import load_fleet, unacknowledged_in
    from volchart.gitops.repository import plan_repository, write_repository
    from volchart.gitops.rollout import plan_stage
    from volchart.gitops.settings import Settings, path_in_checkout
    from volchart.publish.destination import Destination

    profiles_by_cluster = cluster_profiles(profiles or [], clusters or [])
    stage, earlier = _stages(profiles_by_cluster, only or [], after or [])
    if stage:  # a mistake in the profile of a cluster that is held back must not stop this run
        profiles_by_cluster = {each: profiles_by_cluster[each] for each in stage | earlier}
    settings = Settings(
        engine=engine.value,
        name=name,
        namespace=namespace,
        repo_url=repo_url,
        branch=branch,
        repo_path=path_in_checkout(out) if repo_path is None else repo_path,
        registry=None if registry is None else Destination.parse(registry),
        plain_http=plain_http,
        git_secret=git_secret,
        registry_secret=registry_secret,
        ca_secret=ca_secret,
        verify_secret=verify_secret,
        shared_charts=shared_charts,
        narrow_project=narrow_project,
    )
    with waiting("Reading the profiles"):
        fleet, warnings = load_fleet(profiles_by_cluster, settings)
    console.report(warnings)
    if unused := settings.unused_flags:
        message = f"{', '.join(unused)}: no effect with this engine and source of charts"
        console.report(unacknowledged_in(fleet, [Rule.UNUSED_FLAG.finding(message)]))
    with waiting("Rendering the charts"):
        plan = plan_stage(out, fleet, settings, after=earlier) if stage else plan_repository(out, fleet, settings)
    plan = replace(plan, hazards=tuple(unacknowledged_in(fleet, plan.hazards)))
    for hazard in plan.hazards:
        console.warn(f"cluster {hazard.subject}: {hazard}" if hazard.subject else str(hazard), hazard.rule)
    if not check:
        with waiting("Writing the files"):
            write_repository(plan)
    _print(plan, output, check)
    if check and plan.changes:
        raise VolchartError(f"{out} is stale", "run this command without --check, and commit the result")


def _stages(fleet: dict[str | None, list[str]], only: list[str], after: list[str]) -> tuple[set[str], set[str]]:
    if after and not only:
        raise typer.BadParameter("it needs --only, with the clusters that come next", param_hint="--after")
    if only and None in fleet:
        raise typer.BadParameter("it chooses among clusters: give each with --cluster", param_hint="--only")

    def clusters(flag: str, entries: list[str]) -> set[str]:
        names = {name.strip() for entry in entries for name in entry.split(",")}
        if unknown := sorted(names - fleet.keys()):
            hint = suggest(unknown[0], filter(None, fleet))
            raise typer.BadParameter(f'no --cluster is named "{unknown[0]}"; {hint}', param_hint=flag)
        return names

    stage, earlier = clusters("--only", only), clusters("--after", after)
    if both := stage & earlier:
        raise typer.BadParameter(f"{min(both)} is also in --only, and cannot come after itself", param_hint="--after")
    return stage, earlier


def _print(plan: "RepositoryPlan", output: Format, check: bool) -> None:
    out, changes = plan.out, plan.changes
    if output is Format.json:
        warnings = [
            {"code": each.rule, "message": each.message, "hint": each.hint, "cluster": each.subject or None}
            for each in plan.hazards
        ]
        console.print_json({**asdict(changes), "warnings": warnings})
    elif not changes:
        console.paragraph(f"{out} is up to date")
    elif check:
        for verb, names in (("write", changes.written), ("remove", changes.removed)):
            for name in names:
                console.out(f"would {verb} {out / name}")
    else:
        counts = f"{counted(len(changes.written), 'file')} written, {len(changes.removed)} removed"
        console.paragraph(f"{out}: {counts}. The next steps are in {out / plan.readme}")

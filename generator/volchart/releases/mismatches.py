"""Profiles that each hold one part of a cluster's Volcano, and do not fit together."""

from collections.abc import Iterator, Sequence

from volchart.catalog.crds import crd_names
from volchart.errors import Finding
from volchart.profile.load import LoadedProfile
from volchart.releases.control_plane import served_scheduler_names


def mismatches(profiles: Sequence[LoadedProfile]) -> Iterator[Finding]:
    volcanoes = [each for each in profiles if each.profile.type != "scheduler-only" or each.profile.volcano_schedulers]
    crds = next((each for each in volcanoes if each.profile.has("crds")), None)
    control_plane = next((each for each in volcanoes if each.profile.has("controller")), None)
    if reference := crds or control_plane:
        yield from (problem for loaded in volcanoes for problem in _versions(loaded, reference))
    primary = next((each.profile.primary_name for each in volcanoes if each.profile.primary_name), None)
    if control_plane and primary and (first := served_scheduler_names(control_plane.profile)[0]) != primary:
        message = f'a job that names no scheduler would get "{first}", and the primary is "{primary}"'
        where = control_plane.where("controller", "schedulerNames")
        yield Finding(where, message, f"put {primary} first in this list", "warning")


def _versions(loaded: LoadedProfile, reference: LoadedProfile) -> Iterator[Finding]:
    own, theirs = loaded.profile.volcano_version, reference.profile.volcano_version
    where, other = loaded.where("volcano", "version"), f'the profile "{reference.profile.name}"'
    missing = sorted(set(crd_names(own)) - set(crd_names(theirs)))
    if missing and reference.profile.has("crds"):
        message = f"Volcano {own} waits for ever without {', '.join(missing)}, and {other} has the CRDs of {theirs}"
        yield Finding(where, message, "upgrade that profile first")
    elif own.minor != theirs.minor:
        yield Finding(where, f"is Volcano {own}, and {other} has {theirs}", "use one minor version", "warning")

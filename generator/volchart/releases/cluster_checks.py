"""Running the cluster checks on the cluster that a set of profiles describes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from volchart.checks.acknowledging import unacknowledged
from volchart.checks.isolation import quota_leaks
from volchart.checks.rules import Rule
from volchart.checks.run import as_verdict, run_checks
from volchart.errors import Finding, KeyPath
from volchart.model.components import VOLCANO
from volchart.model.queues import ROOT_QUEUE
from volchart.profile.load import LoadedProfile
from volchart.profile.model import Profile
from volchart.profile.schedulers import VolcanoScheduler
from volchart.releases.state import state_of, with_assumed_schedulers


def run_cluster_checks(profiles: Sequence[LoadedProfile]) -> Iterator[Finding]:
    state = state_of(profiles)
    found = run_checks(state)
    joins_another = all(each.profile.type == "scheduler-only" for each in profiles) and not state.primary
    if joins_another and all(each.rule != Rule.QUOTA_LEAK.code for each in found):
        # The profile will be installed beside some other scheduler, although only `plan` can see which.
        likely = quota_leaks(with_assumed_schedulers(state, [VOLCANO]))
        found += [replace(each, blocking=False) for each in likely]
    by_name = {each.profile.name: each for each in reversed(profiles)}
    reported = set()
    for finding in found:
        loaded = by_name.get(finding.profile, profiles[-1])
        verdict = as_verdict(located(finding, loaded))
        if (fault := (verdict.rule, verdict.location, verdict.hint)) not in reported:
            yield from unacknowledged([verdict], loaded.profile.acknowledged)
        if verdict.location.key.startswith("defaults."):  # report it once, not for each scheduler that inherits it
            reported.add(fault)


def located(finding: Finding, loaded: LoadedProfile) -> Finding:
    """Give a finding its file and line, and replace the names in its path with their indexes in the profile."""
    path = finding.path
    if path[:1] == ("schedulers",) and len(path) > 1:
        index = loaded.profile.scheduler_indexes.get(str(path[1]))
        path = path[:1] if index is None else _within(loaded.profile, index, path[2:])
    if path[:1] == ("teams",) and len(path) > 1:
        index = loaded.profile.team_positions.get(str(path[1]))
        path = path[:1] if index is None else ("teams", index, *path[2:])
    return replace(finding, path=path, location=loaded.where(*path))


def _within(profile: Profile, index: int, keys: KeyPath) -> KeyPath:
    scheduler = profile.all_schedulers[index]
    if keys == ("ignoredProvisioners",) and not scheduler.given("ignored_provisioners"):
        return "defaults", *keys
    if isinstance(scheduler, VolcanoScheduler) and len(keys) > 1 and keys[0] in ("plugins", "configurations"):
        keys = _config_entry(scheduler, keys)
    if keys == ("plugins",) and not scheduler.given("plugins"):  # nested queues can turn the hierarchy on
        nested = any(queue.parent != ROOT_QUEUE for queue in getattr(scheduler, "queues", ()))
        keys = ("tiers" if scheduler.given("tiers") else "queues" if nested else "actions",)
    if keys[:1] == ("aliases",) and len(keys) > 1:
        aliases = getattr(scheduler, "aliases", [])
        keys = ("aliases", aliases.index(keys[1])) if keys[1] in aliases else ("ownership", "dispatch")
    if keys[:1] == ("queues",) and len(keys) > 1:
        position = profile.queue_position(index, str(keys[1]))
        keys = ("queues",) if position is None else ("queues", position, *keys[2:])
    return "schedulers", index, *keys


def _config_entry(scheduler: VolcanoScheduler, keys: KeyPath) -> KeyPath:
    """Find a plugin or a configuration in the profile. The checks refer to it only by name."""
    section, name, *rest = keys
    names = [(("configurations", index), each.name) for index, each in enumerate(scheduler.configurations)]
    entries = names if section == "configurations" else [(at, each.name) for at, each in scheduler.written_plugins]
    return next(((*at, *rest) for at, written in entries if written == name), (section,))

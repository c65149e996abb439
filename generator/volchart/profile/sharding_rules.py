"""Rules for one scheduler's sharding and for the sharding controller. Rules that compare the two are in `checks`."""

import re
from collections.abc import Iterator
from typing import Any

from volchart.catalog.agents import (
    SHARD_MODE_FLAG,
    SHARD_NAME_FLAG,
    SHARD_POLICIES,
    SHARDING_CONFIG_SPAN,
    SHARDING_CONTROLLER,
    SHARDING_SPAN,
)
from volchart.catalog.flags import flag_name
from volchart.checks.rules import Rule
from volchart.errors import Finding, KeyPath, error, suggest
from volchart.model.components import runs_controller
from volchart.model.containers import parse_flags
from volchart.profile.common_rules import too_new, unknown_keys
from volchart.profile.fields import DNS_SUBDOMAIN, shown
from volchart.profile.model import Profile
from volchart.profile.schedulers import AgentScheduler, VolcanoScheduler

_CONFIG_KEYS = ("schedulerConfigs", "shardSyncPeriod", "enableNodeEventTrigger")
_OLD_SHARD_KEYS = ("arguments", "cpuUtilizationMin", "cpuUtilizationMax", "preferWarmupNodes", "minNodes", "maxNodes")


def check_sharding(profile: Profile, scheduler: VolcanoScheduler | AgentScheduler, at: KeyPath) -> Iterator[Finding]:
    if scheduler.sharding.mode == "none":
        if scheduler.sharding.name and not scheduler.sharding.given("mode"):
            yield Rule.IDLE_SETTING.at((*at, "sharding", "name"), "does nothing without a mode", "add `mode: hard`")
        return
    yield from too_new("sharding", SHARDING_SPAN, profile.volcano_version, (*at, "sharding"))
    yield from _set_twice(scheduler.extra_args, (SHARD_MODE_FLAG, SHARD_NAME_FLAG), at)


def check_sharding_controller(profile: Profile) -> Iterator[Finding]:
    controller, version, at = profile.controller, profile.volcano_version, ("controller", "sharding")
    if controller.sharding.enabled:
        yield from too_new("sharding controller", SHARDING_SPAN, version, at)
        chosen = ",".join(parse_flags(controller.arguments).get("controllers", ["*"])).split(",")
        if not runs_controller(chosen, SHARDING_CONTROLLER):
            yield error(
                at,
                "your list of controllers leaves out the sharding controller",
                f"add {SHARDING_CONTROLLER} to that list",
            )
    if controller.sharding.config:
        yield from too_new("sharding config", SHARDING_CONFIG_SPAN, version, (*at, "config"))
        yield from _set_twice(controller.extra_args, ("sharding-configmap", "sharding-configmap-namespace"), at[:1])
        yield from check_sharding_config(controller.sharding.config, (*at, "config"))
        if not controller.sharding.given("enabled"):
            yield Rule.IDLE_SETTING.at(
                (*at, "config"), "does nothing while the sharding controller is off", "add `enabled: true`"
            )


def _set_twice(arguments: list[str], flags: tuple[str, ...], at: KeyPath) -> Iterator[Finding]:
    for index, argument in enumerate(arguments):
        if (name := flag_name(argument)) in flags:
            yield error((*at, "extraArgs", index), f"`sharding` sets --{name} too", "keep one of them")


def check_sharding_config(config: dict[str, Any], at: KeyPath) -> Iterator[Finding]:
    """The controller only logs an invalid config, and then uses its built-in shards."""
    yield from unknown_keys(config, _CONFIG_KEYS, at)
    if not isinstance(period := config.get("shardSyncPeriod", "60s"), str):
        yield error((*at, "shardSyncPeriod"), f"{shown(period)} is not a duration", "add a unit, as in 60s")
    if not isinstance(trigger := config.get("enableNodeEventTrigger", True), bool):
        yield error((*at, "enableNodeEventTrigger"), f"expected true or false, not {shown(trigger)}")
    if not isinstance(shards := config.get("schedulerConfigs"), list) or not shards:
        yield error((*at, "schedulerConfigs"), "needs a list of shards", "add one, as in `- name: volcano`")
        return
    names = []
    for index, shard in enumerate(shards):
        where = (*at, "schedulerConfigs", index)
        yield from unknown_keys(shard, ("name", "type", "policies", *_OLD_SHARD_KEYS), where)
        if not isinstance(shard, dict):
            continue
        if not isinstance(name := shard.get("name"), str) or not re.fullmatch(DNS_SUBDOMAIN, name):
            yield error((*where, "name"), f"{shown(name)} is not a shard's name", "give its scheduler's name")
        elif name in names:
            yield error((*where, "name"), f"the shard {shown(name)} is listed twice", "merge the two")
        names.append(name)
        if not isinstance(policies := shard.get("policies") or [], list):
            yield error((*where, "policies"), f"expected a list, not {shown(policies)}")
            continue
        for number, policy in enumerate(policies):
            yield from _policy(policy, (*where, "policies", number))


def _policy(policy: Any, at: KeyPath) -> Iterator[Finding]:
    yield from unknown_keys(policy, ("name", "weight", "arguments"), at)
    if not isinstance(policy, dict):
        return
    if type(weight := policy.get("weight", 1)) is not int or weight < 0:
        yield error((*at, "weight"), f"expected a whole number of 0 or more, not {shown(weight)}")
    if (name := str(policy.get("name"))) not in SHARD_POLICIES:
        yield error(
            (*at, "name"), f"{shown(policy.get('name'))} is not a sharding policy", suggest(name, SHARD_POLICIES)
        )
        return
    arguments = policy.get("arguments") or {}
    yield from unknown_keys(arguments, SHARD_POLICIES[name], (*at, "arguments"))
    for key, value in arguments.items() if name == "allocation-rate" and isinstance(arguments, dict) else ():
        if type(value) not in (int, float) or not 0 <= value <= 1:
            yield error((*at, "arguments", key), f"expected a number from 0 to 1, not {shown(value)}")

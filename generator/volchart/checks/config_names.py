"""Checks the names and values in a scheduler's config against what each version of Volcano reads."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from semver import Version

from volchart.catalog import plugins as catalog
from volchart.catalog.versions import SINCE_1_14, SINCE_1_15, Span, may_have_more
from volchart.errors import KeyPath, closest, suggest
from volchart.model.fields import list_at, map_at, text_at

_TYPE_NAMES = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    list: "a list",
    dict: "a map",
}
_GO_BOOLEANS = ("1", "t", "T", "TRUE", "true", "True", "0", "f", "F", "FALSE", "false", "False")
_ASCEND_SETTINGS = "init-params"


class Slip(NamedTuple):
    """A mistake in a config. `path` starts with `("plugins", name)` or `("configurations", name)`."""

    path: KeyPath
    message: str
    hint: str
    fatal: bool = False  # whether the scheduler crashes on it; otherwise it is ignored


def lacks(version: Version) -> str:
    """The start of a message about a name that the catalog does not have for this version."""
    return f"for Volcano {version}, this volchart knows no" if may_have_more(version) else f"Volcano {version} has no"


def unknown(what: str, name: str, table: dict[str, Span], version: Version, otherwise: str = "") -> tuple[str, str]:
    """The message and the hint for a name that this version lacks."""
    message = f'{lacks(version)} {what} "{name[:100]}"'
    if respelt := next((each for each in catalog.available(table, version) if each.lower() == name.lower()), None):
        return message, f'did you mean "{respelt}"?'
    if name in table:
        return message, f"it needs Volcano {table[name].first}"
    if name in catalog.REMOVED:
        return message, "it was removed; `sla` now keeps room for jobs that have waited long"
    return message, suggest(name, catalog.available(table, version), otherwise)


def plugin_slips(plugin: Mapping[str, Any], version: Version) -> Iterator[Slip]:
    name = text_at(plugin, "name")
    at, known = ("plugins", name), catalog.plugin_arguments(name, version)
    switches = sorted(map(str, plugin.keys() - {"name", "arguments"}))
    for key in (key for key in switches if not catalog.is_available(key, catalog.SWITCHES, version)):
        yield Slip((*at, key), *_unknown_switch(name, key, plugin.get(key), version))
    if catalog.is_available(name, catalog.PLUGINS, version):
        yield from _argument_slips(at, map_at(plugin, "arguments"), known, version)


def _unknown_switch(plugin: str, key: str, value: object, version: Version) -> tuple[str, str]:
    table = {**catalog.SWITCHES, "arguments": Span()}
    message, hint = unknown("plugin switch", key, table, version, "remove it")
    opposite = closest(key.replace("disable", "enable", 1), table) if key.startswith("disable") else None
    is_custom = plugin not in catalog.PLUGINS and not closest(key, table)
    if is_custom or _type_of(key, catalog.plugin_arguments(plugin, version)):
        hint = "put it under `arguments`"
    elif opposite:
        hint = f"write `{opposite}: {'false' if value else 'true'}`"
    return message, hint


def configuration_slips(config: Mapping[str, Any], version: Version, own_build: bool) -> Iterator[Slip]:
    """Checks `configurations`. Volcano looks its entries up by name, so a plugin can have an entry too."""
    actions, seen = text_at(config, "actions").replace(",", " ").split(), set()
    for entry in list_at(config, "configurations"):
        name = text_at(entry, "name")
        at = ("configurations", name)
        if name in seen:
            yield Slip(at, f'Volcano reads only the first configuration named "{name}"', "merge them")
        elif catalog.is_available(name, catalog.ACTIONS, version):
            if name not in actions:
                yield Slip((*at, "name"), f"the configuration of `{name}` does nothing", f"add {name} to `actions`")
            known = catalog.action_arguments(name, version)
            yield from _argument_slips(at, map_at(entry, "arguments"), known, version)
        elif name != _ASCEND_SETTINGS and (not own_build or _is_near(name, catalog.ACTIONS)):
            hint = unknown("action", name, catalog.ACTIONS, version, "remove it")[1]
            yield Slip((*at, "name"), f'nothing in Volcano {version} reads the configuration "{name[:100]}"', hint)
        seen.add(name)


def _is_near(name: str, choices: Mapping[str, Any]) -> bool:
    return (match := closest(name, choices)) is not None and abs(len(match) - len(name)) <= 2


def _type_of(key: str, known: Mapping[str, type]) -> type | None:
    return next((kind for pattern, kind in known.items() if fnmatchcase(key, pattern)), None)


def _argument_slips(at: KeyPath, given: Mapping[Any, Any], known: dict[str, type], version: Version) -> Iterator[Slip]:
    owner = str(at[1])
    for key, value in ((str(key), value) for key, value in given.items()):
        path, wanted = (*at, "arguments", key), _type_of(key, known)
        if wanted is None:
            known_to = " that this volchart knows" if may_have_more(version) else ""
            message = f'`{owner}` has no argument "{key[:100]}" in Volcano {version}{known_to}'
            yield Slip(path, message, _argument_hint(owner, key, known, version))
        elif not _is_read(owner, key, value, wanted, version):
            fatal = catalog.crashes_on_wrong_type(owner, key) and (value is not None or wanted is str)
            effect = "the scheduler would crash" if fatal else "Volcano ignores it"
            message = f"expected {_TYPE_NAMES[wanted]} for {key} of `{owner}`, not {repr(value)[:60]}, so {effect}"
            yield Slip(path, message, "check the value and its quotes", fatal)
        elif key == "overcommit-factor" and value < 1:
            yield Slip(path, "`overcommit` ignores a factor below 1, and uses 1.2", "write 1.0 or more")
        elif (owner, key) == ("rescheduling", "strategies"):
            yield from _strategy_slips(path, value, version)
        elif key.startswith("binpack.resources.") and not _is_listed(key, given):
            hint = f"add {key.removeprefix('binpack.resources.')} to `binpack.resources`"
            yield Slip(path, f"`binpack` ignores {key}, the weight of a resource that it does not list", hint)


def _strategy_slips(path: KeyPath, strategies: list[Any], version: Version) -> Iterator[Slip]:
    for index, strategy in enumerate(strategies):
        name = text_at(strategy, "name") or text_at(strategy, "Name")
        if name and not catalog.is_available(name, catalog.RESCHEDULING_STRATEGIES, version):
            message, hint = unknown(
                "`rescheduling` strategy", name, catalog.RESCHEDULING_STRATEGIES, version, "remove it"
            )
            yield Slip((*path, index), message, hint)


def _is_listed(weight: str, given: Mapping[Any, Any]) -> bool:
    listed = text_at(given, "binpack.resources").split(",")
    return weight.removeprefix("binpack.resources.") in map(str.strip, listed)


def _is_read(owner: str, key: str, value: object, wanted: type, version: Version) -> bool:
    if wanted is bool and value in _GO_BOOLEANS:
        return SINCE_1_15.has(version)
    converts = wanted is float or (wanted is int and catalog.crashes_on_wrong_type(owner, key))
    return wanted is object or type(value) is wanted or (converts and type(value) in (int, float))


def _argument_hint(owner: str, key: str, known: dict[str, type], version: Version) -> str:
    if span := catalog.argument_span(owner, key):
        return f"it needs Volcano {span.first}" if version < span.first else f"remove it; {span.until} no longer has it"
    # An argument keeps its last word when it moves to another plugin.
    for plugin in sorted(catalog.available(catalog.PLUGINS, version) - {owner}):
        for name in catalog.plugin_arguments(plugin, version):
            if name == key or (plugin == "deviceshare" and name.partition(".")[2] == key.rpartition(".")[2]):
                return f"give the plugin `{plugin}` the argument {name} instead"
    # Compare without the common prefix and suffix, which make all arguments of one plugin look alike.
    stems = {_stem(name): name for name in known}
    if match := closest(_stem(key), stems):
        return f'did you mean "{stems[match]}"?'
    return f"remove it, or use one of: {', '.join(sorted(known))}" if known else "remove it, as it takes no arguments"


def _stem(argument: str) -> str:
    words = argument.removesuffix(".weight").removesuffix("Enable").removesuffix("Verb")
    return words.partition(".")[2] or words


def refusal(config: Mapping[str, Any], version: Version, own_build: bool) -> str:
    """Why the scheduler does not load this config, or crashes on it. Empty if it runs."""
    if wrong := next(_wrong_shapes(config), ""):
        return wrong
    for tier in list_at(config, "tiers"):
        if has_rival_plugins(tier):
            return "`proportion` shares a tier with `drf` under `enableHierarchy`"
        slips = (slip for each in list_at(tier, "plugins") for slip in plugin_slips(each, version))
        if fatal := next((slip for slip in slips if slip.fatal), None):
            return fatal.message
    for action in map(str.strip, text_at(config, "actions").split(",")) if SINCE_1_14.has(version) else ():
        if not action:
            return "`actions` is missing, or has an empty entry"
        if not (own_build or may_have_more(version)) and not catalog.is_available(action, catalog.ACTIONS, version):
            return " (".join(unknown("action", action, catalog.ACTIONS, version)) + ")"
    return ""


def has_rival_plugins(tier: Mapping[str, Any]) -> bool:
    plugins = {text_at(each, "name"): each for each in list_at(tier, "plugins")}
    return "proportion" in plugins and map_at(plugins, "drf").get("enableHierarchy") is True


def _wrong_shapes(config: Mapping[str, Any]) -> Iterator[str]:
    if isinstance(config.get("actions"), list | dict):
        yield "`actions` must be one string, with commas between the names"
    for key, kind in (("tiers", list), ("configurations", list), ("metrics", dict)):
        if not isinstance(config.get(key), kind | None):
            yield f"`{key}` must be {_TYPE_NAMES[kind]}"
    if any(isinstance(value, list | dict) for value in map_at(config, "metrics").values()):
        yield "each value in `metrics` must be text, under a flat key such as `tls.insecureSkipVerify`"
    plugins = [each for tier in list_at(config, "tiers") for each in list_at(tier, "plugins")]
    for entry in (*plugins, *list_at(config, "configurations")):
        if not isinstance(entry, dict) or not isinstance(entry.get("arguments"), dict | None):
            yield "each plugin and configuration must be a map, and so must its `arguments`"
            return
    for plugin in plugins:
        for key in plugin.keys() & catalog.SWITCHES.keys():
            if not isinstance(plugin[key], bool | None) and plugin[key] not in ("y", "Y", "n", "N"):
                yield f"{key} of `{text_at(plugin, 'name')}` must be true or false, without quotes"

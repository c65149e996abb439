"""The profiles that ship with volchart."""

from importlib.resources import files

_PACKAGE = "volchart.profiles"


def bundled_names() -> list[str]:
    return sorted(item.name.removesuffix(".yaml") for item in files(_PACKAGE).iterdir() if item.name.endswith(".yaml"))


def bundled_text(name: str) -> str:
    return files(_PACKAGE).joinpath(f"{name}.yaml").read_text(encoding="utf-8")

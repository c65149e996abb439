"""The parts of the Kubernetes client library that a profile is checked with, loaded on first use."""

import sys
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType

_import: Callable[[str], ModuleType] = import_module


def skip_package_start_up() -> None:
    """Saves loading HTTP and login libraries. It disturbs other threads' imports, so only a whole program may ask."""
    global _import
    _import = _import_alone


def _import_alone(name: str) -> ModuleType:
    """Imports a module while its packages stand in unrun. A later, ordinary import of them runs them as usual."""
    parts, stand_ins = name.split("."), []
    try:
        for package in (".".join(parts[:length]) for length in range(1, len(parts))):
            if package not in sys.modules and (spec := find_spec(package)):
                sys.modules[package] = module_from_spec(spec)
                stand_ins.append(package)
        return import_module(name)
    finally:
        for package in stand_ins:
            del sys.modules[package]


@cache
def kubernetes_model(name: str) -> type:
    model: type = getattr(_import("kubernetes.client"), name)
    return model


@cache
def quantity_parser() -> Callable[[str], Decimal]:
    parser: Callable[[str], Decimal] = _import("kubernetes.utils.quantity").parse_quantity
    return parser

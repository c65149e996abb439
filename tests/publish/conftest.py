import itertools

import pytest

from tests.publish.registries import Registry

_numbers = itertools.count()


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry")) as running:
        yield running


@pytest.fixture(scope="module")
def private_registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry"), password=True) as running:
        yield running


@pytest.fixture
def path():
    """A place in a registry that no other test uses."""
    return f"team{next(_numbers)}/charts"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("volchart.helm.registry.RETRY_DELAYS", (0, 0))

import pytest

from tests.compatibility.release import EarlierRelease
from tests.gitops.earlier import unpack_0_1_1


@pytest.fixture(scope="session")
def earlier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier") / "0.1.1"
    (python, *_), env = unpack_0_1_1(folder)
    return EarlierRelease(python, env, folder / "generator/volchart/profiles")

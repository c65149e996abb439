import pytest

from tests import bed
from tests.profiles import write_profile


@pytest.fixture
def volchart(tmp_path):
    return bed.Volchart(cwd=tmp_path).using(bed.Helm(4))


@pytest.fixture
def diff(volchart, tmp_path):
    """Compares two profiles, each given as its keys."""

    def run(old, new, *flags, code=0):
        files = write_profile(tmp_path / "old", **old), write_profile(tmp_path / "new", **new)
        return volchart("diff", *files, *flags, code=code)

    return run

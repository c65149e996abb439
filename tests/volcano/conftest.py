import pytest

from tests.bed import VOLCANO_VERSIONS, need_volcano


@pytest.fixture(scope="module", params=[pytest.param(v, marks=pytest.mark.xdist_group(v)) for v in VOLCANO_VERSIONS])
def version(request):
    need_volcano(request.param)
    return request.param


@pytest.fixture
def untroubled(stack):
    """Fails the test if a program was refused a request or crashed."""
    yield
    assert stack.new_troubles() == []

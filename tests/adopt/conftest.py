import pytest

from tests.adopt.installs import Slate


@pytest.fixture(scope="module")
def slate(cluster):
    return Slate(cluster)


@pytest.fixture
def empty_cluster(slate):
    slate.wipe()
    return slate.cluster

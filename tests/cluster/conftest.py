import pytest

from tests.cluster.relay import Relay
from tests.cluster.site import Site


@pytest.fixture
def fresh_site(fresh_cluster, helm, tmp_path):
    return Site.of(fresh_cluster, helm.major, tmp_path)


@pytest.fixture
def relay(site):
    with Relay(site.cluster) as relay:
        yield relay

import pytest

from tests import bed
from tests.checks.still import StillCluster


@pytest.fixture
def still(cluster, tmp_path):
    helm = bed.Helm(4)
    found = StillCluster(cluster, helm, bed.Volchart(cwd=tmp_path).using(helm, cluster))
    yield found
    found.clear()

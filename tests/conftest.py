import contextlib
import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from tests import bed

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    max_examples=50,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@contextlib.contextmanager
def skipping_what_is_missing():
    try:
        yield
    except bed.Missing as missing:
        if os.environ.get("CI") == "true" and not missing.optional:
            pytest.fail(str(missing))
        pytest.skip(str(missing))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    with skipping_what_is_missing():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with skipping_what_is_missing():
        return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Sends the tests that share a module's cluster to one worker, so that it starts once."""
    for item in items:
        if "start_cluster" in item.fixturenames and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))


@pytest.fixture(scope="session", autouse=True)
def suite_environment(tmp_path_factory):
    """Isolates fixtures of wider scopes. Collecting garbage less often saves much of the suite's time."""
    gc.set_threshold(50_000)
    with bed.isolated(tmp_path_factory.mktemp("home")):
        os.environ.update(GOGC="400", GOMEMLIMIT="1500MiB")
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    with bed.isolated(folder):
        yield folder


@pytest.fixture(scope="session")
def shared():
    return bed.shared()


@pytest.fixture(scope="module")
def start_cluster():
    """Takes the options of `Cluster`, and starts one that lasts until the module's last test."""
    with contextlib.ExitStack() as clusters:
        yield lambda **options: clusters.enter_context(bed.Cluster(**options))


@pytest.fixture(scope="module")
def cluster(start_cluster):
    return start_cluster()


@pytest.fixture
def fresh_cluster():
    with bed.Cluster() as cluster:
        yield cluster


@pytest.fixture(params=[3, 4], ids=["helm3", "helm4"])
def helm(request):
    return bed.Helm(request.param)


@pytest.fixture
def volchart(tmp_path):
    """The command line, run in the test's own folder."""
    return bed.Volchart(cwd=tmp_path)

"""`verify` on the oldest Volcano, with dispatch by name, a route, and a scheduler from a profile of its own."""

import pytest

from tests import bed
from tests.cluster.site import Site, full_stack, scheduler, scheduler_only
from tests.volcano.stack import running_stack

VERSION = "1.12.4"


@pytest.mark.xdist_group(VERSION)
def test_each_profile_is_verified_by_itself(tmp_path):
    bed.need_volcano(VERSION)
    prod = full_stack(scheduler("volcano"), scheduler("spark", "etl", route={"namespaces": ["data"]}), version=VERSION)
    extra = scheduler_only(scheduler("flink", {"name": "streams", "namespaces": ["streams"]}), version=VERSION)
    with running_stack(tmp_path) as stack:
        site = Site.of(stack.cluster, 4, tmp_path)
        for name in ("volcano", "spark", "flink"):
            stack.add_pool(name)
        stack.cluster.add_namespace("data")
        assert 'names volcano gets the scheduler "spark"' in site.run("apply", prod, "--yes", "--verify").out
        failed = site.run("apply", extra, "--yes", "--verify", code=1)
        assert "Applied team." in failed.err
        assert "no namespace exists that may submit work to it" in failed.out
        stack.cluster.add_namespace("streams")
        assert (
            'a pod in streams that names "flink", in the queue "streams" is bound to flink'
            in site.run("verify", extra, "--yes").out
        )

"""What `validate` judges is what the charts would put in a cluster."""

import pytest

from tests import bed
from tests.profiles import of_kind, templated
from volchart.model import component_kinds
from volchart.model.objects import ObjectRef
from volchart.model.queues import DEFAULT_QUEUE, queues_by_name
from volchart.model.recognition import configured_components
from volchart.model.schedulers import Scheduler
from volchart.model.teams import teams_in
from volchart.profile.bundled import bundled_names
from volchart.releases.stack import load_stack
from volchart.releases.state import state_of

OF_COMPONENTS = ("profile", "replicas", "scheduler_names", "lease", "runs_jobs", "makes_pod_groups")
OF_SCHEDULERS = ("release", "primary", "private", "enforce", "routed_namespaces", "pool", "plugins", "autoscaled")
OF_SCHEDULERS += ("name_for_work", "dedicated", "pool_taints")
OF_QUEUES = ("profile", "team", "scheduler", "secondary", "parent", "namespaces", "capability", "deserved", "guarantee")
OF_QUEUES += ("declared_state", "restricted")


def component_facts(components):
    def names(component):
        return OF_COMPONENTS + (OF_SCHEDULERS if isinstance(component, Scheduler) else ())

    return {(each.ref, each.kind.role): {name: getattr(each, name) for name in names(each)} for each in components}


def queue_facts(queues):
    declared = (queue for queue in queues.values() if queue.profile or queue.name != DEFAULT_QUEUE)
    return {queue.name: {name: getattr(queue, name) for name in OF_QUEUES} for queue in declared}


@pytest.mark.parametrize("name", [name for name in bundled_names() if name != "crds-only"])
def test_the_state_of_a_profile_is_that_of_its_charts(tmp_path, name):
    stack = load_stack(name)
    charts = templated(bed.Helm(4), stack, tmp_path)
    rendered = configured_components({ObjectRef.of(each): each for objects in charts.values() for each in objects})
    declared = state_of([stack.loaded])
    assert rendered
    assert component_facts(declared.components) == component_facts(rendered)
    assert queue_facts(declared.queues) == queue_facts(queues_by_name(of_kind(charts, "Queue")))
    assert declared.teams == teams_in(of_kind(charts, "ConfigMap"))


def test_a_kind_of_component_without_a_release_adds_nothing_to_wait_for(monkeypatch):
    exporter = component_kinds.ComponentKind("exporter", "control-plane", 1, ("crds",), program="vc-exporter")
    monkeypatch.setattr(component_kinds, "COMPONENT_KINDS", (*component_kinds.COMPONENT_KINDS, exporter))
    assert list(load_stack("full-stack").releases[-1].needs) == ["volcano-crds", "volcano-control-plane"]

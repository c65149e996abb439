"""What doctor makes of the flags of an admission program that someone else installed."""

from datetime import UTC, datetime

import pytest

from tests.workloads.samples import deployment, template
from volchart.cluster.live_schedulers import scheduler_of
from volchart.cluster.programs import programs_in
from volchart.diagnose.advice import Advisor
from volchart.diagnose.components import idle_job_default, unserved_names
from volchart.diagnose.install import Install
from volchart.diagnose.webhooks import Backend, Registration, unanswered_webhooks


def program(image, *flags):
    container = {"name": "a", "image": f"volcanosh/{image}:v1.15.1", "args": list(flags)}
    (found,) = programs_in([deployment(template(containers=[container]), image, namespace="volcano-system")])
    return found


def install_with(admission):
    """One scheduler, named `ml`, and a controller that serves it."""
    scheduler, controller = (program(each, "--scheduler-name=ml") for each in ("vc-scheduler", "vc-controller-manager"))
    programs, schedulers = [scheduler, controller, admission], [scheduler_of(scheduler, None)]
    return Install(datetime.now(UTC), programs, schedulers, frozenset(), {}, {}, [], {}, {})


@pytest.mark.parametrize(
    ("lists", "served"),
    [
        ([], True),
        (["/jobs/mutate"], False),
        (["/jobs/mutate, /pods/validate"], True),
        (["/pods/validate", "/jobs/mutate"], False),
        ([""], False),
    ],
)
def test_the_list_of_webhooks_is_read_as_volcano_reads_it(lists, served):
    admission = program("vc-webhook-manager", *(f"--enabled-admission={each}" for each in lists))
    hook = Registration("pods", {"clientConfig": {"service": {"path": "/pods/validate"}}})
    backend = Backend("volcano-system", "admission", [hook], {"spec": {}}, admission, answers=True)
    idle = [str(each.rule) for each in unanswered_webhooks([backend], Advisor())]
    unaware = [str(each.rule) for each in unserved_names(install_with(admission), Advisor())]
    assert idle + unaware == ["scheduler-not-served" if served else "webhook-without-backend"]


@pytest.mark.parametrize(
    ("names", "rules"),
    [
        (["ml"], []),
        (["volcano", "ml"], ["unknown-scheduler"]),
        ([], ["scheduler-not-served", "unknown-scheduler"]),
    ],
)
def test_admissions_scheduler_names_are_compared_with_those_that_run(names, rules):
    install = install_with(program("vc-webhook-manager", *(f"--scheduler-name={name}" for name in names)))
    assert [str(each.rule) for each in (*unserved_names(install, Advisor()), *idle_job_default(install))] == rules

"""What doctor makes of the flags of an admission program that someone else installed."""

from datetime import UTC, datetime

import pytest
from semver import Version

from tests.workloads.samples import deployment, template
from volchart.checks.components import job_default, unserved_names
from volchart.checks.webhooks import unanswered_webhooks
from volchart.model.recognition import components_in
from volchart.model.state import LiveState
from volchart.model.webhooks import Registration, WebhookService


def program(image, *flags):
    container = {"name": "a", "image": f"volcanosh/{image}:v1.15.1", "args": list(flags)}
    (found,) = components_in([deployment(template(containers=[container]), image, namespace="volcano-system")])
    return found


def install_with(admission, **more):
    """One scheduler, named `ml`, and a controller that serves it."""
    others = (program(each, "--scheduler-name=ml") for each in ("vc-scheduler", "vc-controller-manager"))
    return LiveState(now=datetime.now(UTC), version=Version(1, 34), components=[*others, admission], **more)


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
    backend = WebhookService("volcano-system", "admission", [hook], {"spec": {}}, admission, answers=True)
    idle = [str(each.rule) for each in unanswered_webhooks(install_with(admission, webhook_services=[backend]))]
    unaware = [str(each.rule) for each in unserved_names(install_with(admission))]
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
    assert [str(each.rule) for each in (*unserved_names(install), *job_default(install))] == rules

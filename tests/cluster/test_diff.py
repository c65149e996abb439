"""What counts as a difference, and what a plan may show of it."""

import pytest

from volchart.deploy.plan.field_diff import changes, restored
from volchart.deploy.plan.masking import masked
from volchart.model.changes import FieldChange
from volchart.model.containers import parse_flags
from volchart.model.objects import ObjectRef


def manifest(kind, labels=None, **content):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "a", "labels": labels or {}}, **content}


def fields(desired, live, installed=None):
    return [(each.field, each.before, each.after) for each in changes(live, restored(desired, live, installed))]


@pytest.mark.parametrize(
    ("desired", "live"),
    [
        (
            {"resources": {"requests": {"cpu": "2000m", "memory": "1024Mi"}}},
            {"resources": {"requests": {"cpu": "2", "memory": "1Gi"}}},
        ),
        ({"hostNetwork": False, "tolerations": [], "affinity": {}}, {"dnsPolicy": "ClusterFirst"}),
        ({"ports": [{"port": 443}]}, {"clusterIP": "127.1.0.9", "ports": [{"port": 443, "protocol": "TCP"}]}),
        ({"weight": 1}, {"weight": 1, "dequeueStrategy": "traverse"}),
    ],
)
def test_what_the_server_fills_in_or_rewrites_is_no_difference(desired, live):
    assert fields(manifest("Thing", spec=desired), manifest("Thing", {"others": "label"}, spec=live)) == []


@pytest.mark.parametrize(
    ("desired", "live", "expected"),
    [
        ({"weight": 1}, {"weight": 1, "dequeueStrategy": "fifo"}, ("spec.dequeueStrategy", "fifo", None)),
        ({"capability": {"nvidia.com/gpu": "0"}}, {}, ('spec.capability["nvidia.com/gpu"]', None, "0")),
        ({}, {"strategy": {"type": "Recreate"}}, ("spec.strategy.type", "Recreate", None)),
        ({}, {"seccompProfile": {"type": "Unconfined"}}, ("spec.seccompProfile.type", "Unconfined", None)),
        ({"port": 80}, {"port": 80, "hostPort": 80}, ("spec.hostPort", 80, None)),
        ({"allowPrivilegeEscalation": False}, {}, ("spec.allowPrivilegeEscalation", None, False)),
        ({"nodeSelector": {"control-plane": ""}}, {}, ("spec.nodeSelector.control-plane", None, "")),
        ({}, {"nodeSelector": {"type": "gpu"}}, ("spec.nodeSelector.type", "gpu", None)),
        (
            {"env": [{"name": "A", "value": "1.0"}]},
            {"env": [{"name": "A", "value": "1"}]},
            ("spec.env[A].value", "1", "1.0"),
        ),
        (
            {"env": [{"name": "A"}, {"name": "B"}]},
            {"env": [{"name": "B"}, {"name": "A"}]},
            ("spec.env[order]", "B, A", "A, B"),
        ),
    ],
)
def test_a_small_or_empty_value_is_still_a_difference(desired, live, expected):
    assert fields(manifest("Thing", spec=desired), manifest("Thing", spec=live)) == [expected]


def test_a_label_is_removed_only_if_the_chart_had_put_it_there():
    live = manifest("Thing", {"ours": "1", "theirs": "1"})
    assert fields(manifest("Thing"), live, manifest("Thing", {"ours": "1"})) == [("metadata.labels.ours", "1", None)]


def test_a_webhook_keeps_its_ca_bundle_when_it_is_put_back():
    live = manifest("Hook", webhooks=[{"name": "a", "failurePolicy": "Ignore", "clientConfig": {"caBundle": "x"}}])
    desired = manifest("Hook", webhooks=[{"name": "a", "failurePolicy": "Fail", "clientConfig": {}}])
    assert restored(desired, live)["webhooks"] == [
        {"name": "a", "failurePolicy": "Fail", "clientConfig": {"caBundle": "x"}}
    ]


@pytest.mark.parametrize(
    ("kind", "path", "value"),
    [
        ("Secret", ("data", "tls.crt"), "hunter2"),
        ("Deployment", ("env", "[UFM_PASSWORD]", "value"), "hunter2"),
        ("Deployment", ("env", "[AWS_SECRET_ACCESS_KEY]"), {"name": "AWS_SECRET_ACCESS_KEY", "value": "hunter2"}),
        ("Deployment", ("containers", "[new]"), {"name": "new", "env": [{"name": "API_TOKEN", "value": "hunter2"}]}),
        ("Deployment", ("env", "[SECRET_KEY_BASE]", "value"), "hunter2"),
        ("Deployment", ("env", "[DB_PASS]", "value"), "hunter2"),
        ("Deployment", ("args",), ["--token", "hunter2"]),
        ("Deployment", ("args",), ["--header=Authorization=Bearer hunter2"]),
        ("Thing", ("spec",), {"credentials": {"login": "hunter2"}}),
        ("Thing", ("spec", "password"), 123456),
        ("Deployment", ("args",), ["-v=3", "--token=hunter2"]),
        ("ConfigMap", ("data", "scheduler.conf"), "metrics:\n  elasticsearch.password: hunter2\n"),
        ("ConfigMap", ("data", "scheduler.conf"), "address: https://reader:hunter2@metrics.example.com\n"),
    ],
)
def test_credentials_never_reach_a_plan(kind, path, value):
    shown = masked(ObjectRef("", kind, "a", "a"), FieldChange(path, value, value))
    assert "hunter2" not in str(shown)
    assert "(hidden)" in str(shown.after)


def test_where_a_credential_is_kept_is_still_shown():
    pod = {
        "volumes": [{"name": "tls", "secret": {"secretName": "mine"}}],
        "args": ["--tls-private-key-file=/tls.key", "--bypass=1"],
    }
    assert masked(ObjectRef("apps", "Deployment", "a", "a"), FieldChange(("spec",), None, pod)).after == pod


def test_flags_are_read_as_volcanos_programs_read_them():
    words = ["-v", "3", "--leader-elect", "--scheduler-name=a", "--scheduler_name", "b", "--logtostderr", "2>&1"]
    assert parse_flags(words) == {
        "v": ["3"],
        "leader-elect": ["true"],
        "scheduler-name": ["a", "b"],
        "logtostderr": ["true"],
    }

"""Tuning, and the switches for Services, metrics and the controller."""

import pytest

from tests.bed import Helm
from tests.charts.test_settings import args, pods
from tests.profiles import named, of_kind, problems_of, scheduler, stack_of, templated, write_profile
from volchart.catalog.flags import flags
from volchart.profile.tuning import TUNINGS
from volchart.releases.state import state_of

DUAL = {"ipFamilyPolicy": "RequireDualStack", "ipFamilies": ["IPv6", "IPv4"]}


def test_each_reaches_its_objects(tmp_path):
    tuning = {
        "kubeApiQps": 500,
        "percentageNodesToFind": 0,
        "enablePprof": False,
        "featureGates": {"A": True, "B": False},
    }
    stack = stack_of(
        tmp_path,
        defaults={"service": DUAL, "serviceMonitor": True, "containerSecurityContext": {"runAsUser": 7}},
        controller={"metricsEnabled": False, "tuning": {"controllers": "*, -gc-controller"}},
        admission={"initContainerSecurityContext": {"runAsUser": 0}},
        schedulers=[scheduler("volcano", tuning=tuning, extraArgs=["--resync-period=1m"])],
    )
    objects = templated(Helm(), stack, tmp_path)

    assert args(objects, "volcano-scheduler")[-5:] == [
        "--kube-api-qps=500",
        "--feature-gates=A=true,B=false",
        "--percentage-nodes-to-find=0",
        "--enable-pprof=false",
        "--resync-period=1m",
    ]
    assert {"--enable-metrics=false", "--controllers=*,-gc-controller"} < set(args(objects, "volcano-controllers"))
    services = {each["metadata"]["name"]: each["spec"] for each in of_kind(objects, "Service")}
    assert set(services) == {"volcano-admission-service", "volcano-scheduler-service"}
    assert all(spec.items() > DUAL.items() for spec in services.values())
    assert of_kind(objects, "ServiceMonitor") == [named(objects, "ServiceMonitor", "volcano-scheduler")]
    admission = pods(objects)["volcano-admission"]
    init, main = (admission[key][0]["securityContext"] for key in ("initContainers", "containers"))
    assert (init["runAsUser"], init["runAsNonRoot"], main["runAsUser"]) == (0, False, 7)


@pytest.mark.parametrize("program", TUNINGS)
def test_every_key_of_tuning_is_a_flag(program, tmp_path):
    known = flags(program, stack_of(tmp_path).profile.volcano_version)
    assert {name.replace("_", "-") for name in TUNINGS[program].model_fields} < known


@pytest.mark.parametrize(
    ("keys", "key", "words"),
    [
        (
            {"controller": {"tuning": {"kubeApiQps": 9}, "extraArgs": ["--kube_api_qps=8"]}},
            "controller.extraArgs[0]",
            '`tuning.kubeApiQps` sets --kube-api-qps too, to "9"; keep one of them',
        ),
        (
            {"version": "1.14.1", "admission": {"tuning": {"featureGates": {"A": True}}}},
            "admission.tuning.featureGates",
            "it needs Volcano 1.15.0",
        ),
        ({"defaults": {"service": {"ipFamilies": ["IPv6", "IPv4"]}}}, "defaults.service.ipFamilies", "PreferDualStack"),
        ({"defaults": {"service": {"ipFamilies": ["IPv6", "IPv6"]}}}, "defaults.service.ipFamilies", "twice"),
        ({"controller": {"enabled": False}}, "controller.enabled", "no queue will open"),
        ({"controller": {"metricsEnabled": False, "serviceMonitor": True}}, "controller.serviceMonitor", "nothing"),
    ],
)
def test_a_mistake_is_named(tmp_path, keys, key, words):
    (problem,) = problems_of(write_profile(tmp_path, **keys))
    assert problem.location.key == key
    assert words in str(problem)


def test_the_checks_see_tuning_and_policies(tmp_path):
    tuned = write_profile(tmp_path, controller={"tuning": {"controllers": ["*", "-pg-controller"]}})
    assert [each.rule for each in problems_of(tuned)] == ["scheduler-not-served"]
    assert state_of([stack_of(tmp_path, admission={"policies": {"mutating": True}}).loaded]).reads_namespaces


def test_no_alert_waits_for_metrics_that_are_off(tmp_path):
    keys = {"defaults": {"metricsEnabled": False}, "controller": {"enabled": False}, "monitoring": {"alerts": True}}
    stack = stack_of(tmp_path, **keys)
    groups = [group for release in stack.releases[1:] for group in release.values.monitoring.rule_groups]
    rules = [rule for group in groups for rule in group["rules"]]
    (no_leader,) = [rule["expr"] for rule in rules if rule.get("alert") == "VolcanoNoLeader"]
    assert 'deployment="volcano-scheduler"' in no_leader
    assert "volcano_" not in no_leader
    assert not any("volcano-controllers" in rule["expr"] for rule in rules)
    assert "defaults.metricsEnabled" in [each.location.key for each in stack.warnings]

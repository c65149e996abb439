"""promtool runs the rules that Helm renders over made-up histories, with one sample a minute."""

import json
import re

import pytest

from tests.bed import ROOT, Helm, run, tool
from tests.profiles import kube_scheduler, of_kind, scheduler, stack_of, templated

DAY = 86400
PRIMARY = 'namespace="volcano-system",service="volcano-scheduler-service"'
SPARK = 'namespace="spark-system",service="spark-scheduler-service"'
CONTROLLER = 'namespace="volcano-system",service="volcano-controllers-service"'
BINPACK = 'namespace="binpack-system",service="binpack-scheduler-service"'
CYCLES = "volcano_e2e_scheduling_latency_milliseconds_count"
SCHEDULERS = [
    scheduler("volcano", "batch"),
    scheduler("spark", "etl", "a.b", "spot", "team", {"name": "child", "parent": "team"}),
    scheduler("plain", "loose", tiers=[{"plugins": [{"name": "predicates"}]}]),
    kube_scheduler("binpack"),
]


def groups_of(folder, **profile):
    rules = of_kind(templated(Helm(), stack_of(folder, **profile), folder), "PrometheusRule")
    return [group for each in rules for group in each["spec"]["groups"]]


@pytest.fixture(scope="module")
def groups(tmp_path_factory):
    monitoring = {"alerts": {"queueStarving": {"ignoredQueues": ["spot"]}}}
    return groups_of(tmp_path_factory.mktemp("rules"), monitoring=monitoring, schedulers=SCHEDULERS)


@pytest.fixture
def promtool(tmp_path):
    def test(groups, series, **expectations):
        inputs = [{"series": name, "values": values} for name, values in series.items()]
        case = {"interval": "1m", "input_series": inputs, **expectations}
        order = [group["name"] for group in groups]
        (tmp_path / "rules.json").write_text(json.dumps({"groups": groups}, ensure_ascii=False))
        suite = {"rule_files": ["rules.json"], "group_eval_order": order, "tests": [case]}
        (tmp_path / "test.json").write_text(json.dumps(suite, ensure_ascii=False))
        run(tool("promtool"), "test", "rules", "test.json", cwd=tmp_path)

    return test


@pytest.fixture
def expect(promtool, groups):
    """Takes, for some minutes, exactly the alerts of one name that fire then: each as its values of the labels `by`."""

    def check(alert, series, firing, by="scheduler,queue_name", groups=groups):
        def sample(values):
            pairs = zip(by.split(","), values.split(), strict=False)
            return {"labels": "{" + ",".join(f'{label}="{value}"' for label, value in pairs) + "}", "value": 1}

        expression = f'count by ({by}) (ALERTS{{alertname="{alert}", alertstate="firing"}})'
        tests = [
            {"expr": expression, "eval_time": f"{minute}m", "exp_samples": list(map(sample, found))}
            for minute, found in firing.items()
        ]
        promtool(groups, series, promql_expr_test=tests)

    return check


def constant(value):
    return f"{value}+0x130"


def queue(name, *, waiting=0, cpu=0, asked=None, deserved=0, share=0, reporters=(PRIMARY, SPARK)):
    """As two schedulers with the shared view report it, and the controller."""
    values = {"allocated_milli_cpu": cpu, "allocated_memory_bytes": cpu, "deserved_milli_cpu": deserved, "share": share}
    values["request_milli_cpu"] = asked or cpu
    series = {
        f'volcano_queue_{metric}{{{reporter},queue_name="{name}"}}': constant(value)
        for metric, value in values.items()
        for reporter in reporters
    }
    counted = f'volcano_queue_pod_group_%s_count{{{CONTROLLER},queue_name="{name}"}}'
    waits = waiting if isinstance(waiting, str) else constant(waiting)
    return series | {counted % "pending": waits, counted % "inqueue": constant(0)}


def job(name, queue, *, made=0, lacking=None, lasts=None):
    about = f'{SPARK},job_name="{name}",job_namespace="data",queue="{queue}"'
    series = {f"volcano_e2e_job_scheduling_start_time{{{about}}}": lasts or constant(made)}
    return series | ({f'volcano_unschedule_task_count{{{SPARK},job_id="{name}"}}': lacking} if lacking else {})


def test_no_leader_fires_for_what_is_gone_hangs_or_only_stands_by_and_not_for_a_failover(expect):
    series = {
        f'{CYCLES}{{{PRIMARY},pod="first"}}': "0+60x10 stale",
        f'{CYCLES}{{{PRIMARY},pod="standby"}}': "0+0x12 0+60x40",
        f"{CYCLES}{{{SPARK}}}": "0+60x20 1200+0x30",
        f'{CYCLES}{{namespace="plain-system",service="plain-scheduler-service"}}': "0+60x10 stale",
        f'volcano_queue_pod_group_pending_count{{{CONTROLLER},queue_name="default"}}': "0+0x30 stale",
        f"up{{{CONTROLLER}}}": constant(1),
        f"leader_election_master_status{{{BINPACK}}}": "1+0x30 0+0x30",
    }
    gone, hung = "scheduler plain", "scheduler spark"
    firing = {15: [], 17: [gone], 32: [gone, hung], 40: [gone, hung, "scheduler binpack", "controller"]}
    expect("VolcanoNoLeader", series, firing, by="component,scheduler")


def test_a_program_with_no_other_sign_of_life_must_be_up_and_one_scaled_to_zero_need_not(expect, tmp_path):
    schedulers = [scheduler("spark", replicas=0, podGroupController={"replicas": 1})]
    groups = groups_of(tmp_path, type="scheduler-only", monitoring={"alerts": True}, schedulers=schedulers)
    series = {'up{namespace="spark-system",service="spark-scheduler-podgroups"}': "1+0x10 0+0x10"}
    expect("VolcanoNoLeader", series, {10: [], 20: ["podgroup-controller"]}, by="component", groups=groups)


def test_a_program_without_metrics_must_have_a_ready_pod(expect, tmp_path):
    schedulers = [{"name": "fast", "engine": "agent-scheduler"}]
    groups = groups_of(tmp_path, type="scheduler-only", monitoring={"alerts": True}, schedulers=schedulers)
    ready = 'kube_deployment_status_replicas_available{namespace="fast-system",deployment="fast-scheduler"}'
    expect("VolcanoNoLeader", {ready: "_x10 1+0x10 0+0x10"}, {9: [], 20: [], 30: ["fast"]}, groups=groups)


CALLS = 'apiserver_admission_webhook_request_total{name="%s",code="%s"}'
READY = 'kube_deployment_status_replicas_available{namespace="volcano-system",deployment="volcano-admission"}'
JOBS = "validatejob.volcano.sh"


@pytest.mark.parametrize(
    ("series", "fires"),
    [
        ({READY: "1+0x5 0+0x30"}, True),
        ({READY: constant(1), CALLS % (JOBS, 503): "0+0x5 1+1x30", CALLS % (JOBS, 200): constant(900)}, True),
        ({READY: "1+0x17 0 0 0", CALLS % (JOBS, 503): "0+1x30", CALLS % (JOBS, 200): "0+9x30"}, False),
        ({CALLS % (JOBS, 400): "0+9x30", CALLS % ("other.example.com", 503): "0+99x30"}, False),
    ],
    ids=["no ready pod", "out of reach", "a restart and a few failures", "denials and another webhook"],
)
def test_admission_down(expect, series, fires):
    expect("VolcanoAdmissionDown", series, {5: [], 20: ["admission"] * fires}, by="component")


@pytest.mark.parametrize(
    ("pod_days", "secret_days", "fires"), [(340, 3630, True), (340, None, True), (340, 3600, False), (330, 3700, False)]
)
def test_a_generated_certificate_is_judged_by_the_ages_of_its_pod_and_its_secret(expect, pod_days, secret_days, fires):
    started = 'kube_pod_start_time{namespace="volcano-system",pod="volcano-admission-%s"}'
    series = {started % "7d9f8b6c5-x2x4z": constant(-pod_days * DAY), started % "init-x2x4z": constant(-999 * DAY)}
    if secret_days:
        made = 'kube_secret_created{namespace="volcano-system",secret="volcano-admission-secret"}'
        series[made] = constant(-secret_days * DAY)
    expect("VolcanoCertificateEnding", series, {61: ["admission"] * fires}, by="component")


def test_those_ages_are_the_scripts(groups):
    script = (ROOT / "templates/control-plane/files/certificate.sh").read_text()
    (life,), (least,) = set(re.findall(r"-days (\d+)", script)), re.findall(r"year=\$\(\((\d+) \*", script)
    (rule,) = [each for each in groups[0]["rules"] if each["alert"] == "VolcanoCertificateEnding"]
    assert re.findall(r"(\d+) \* 86400", rule["expr"]) == [str(int(least) - 30), str(int(life) - 30)]


def test_an_issued_certificate_fires_once_its_renewal_is_overdue(expect, tmp_path):
    profile = {"type": "control-plane", "admission": {"certificate": "cert-manager"}}
    groups = groups_of(tmp_path, monitoring={"alerts": {"certificateEnding": {"days": 10}}}, **profile)
    honoured, moved = 'namespace="volcano-system"', 'namespace="cert-manager",exported_namespace="volcano-system"'

    def issued(where, ends, renews, name="volcano-admission"):
        metric = f'certmanager_certificate_%s_timestamp_seconds{{{where},name="{name}"}}'
        return {metric % "expiration": constant(ends * DAY), metric % "renewal": constant(renews * DAY)}

    for series, names in [
        (issued(honoured, 9, -1) | issued(honoured, 11, -1, "volcano-admission-ca"), ["volcano-admission"]),
        (issued(moved, 9, -1, "volcano-admission-ca") | issued(moved, 9, 6), ["volcano-admission-ca"]),
        (issued(honoured, 0, 0) | issued('namespace="other"', 9, -1) | issued(moved, 9, -1, "web"), []),
    ]:
        expect("VolcanoCertificateEnding", series, {61: names}, by="name", groups=groups)


def test_a_starving_queue_fires_once_and_for_its_owner(expect):
    series = (
        queue("etl", waiting=2, cpu=1000, deserved=8000, share=0.125)
        | queue("batch", waiting=2, cpu=6000, deserved=8000, share=0.75)
        | queue("a.b", waiting=2, cpu=6000)  # it has no share to fall short of
        | queue("axb", waiting=1)  # nobody declares it, so it is the primary's
        | queue("default", deserved=8000)
        | queue("spot", waiting=9)
        | queue("child", asked=1000)
        | queue("team", asked=1000)
        | queue("root", asked=1000)
    )
    expect("VolcanoQueueStarving", series, {29: [], 33: ["spark etl", "spark child", "volcano axb"]})


def test_work_waits_too_long_by_its_own_age_and_not_by_its_queues(expect):
    series = queue("etl", waiting=2) | job("gang", "etl", lacking=constant(3)) | job("twin", "etl", lacking=constant(1))
    series |= queue("spot", waiting="1+0x80 0+0x50") | job("not-admitted", "spot")
    # Something always waits here, but nothing for long. The service is old, and has only just lost a pod.
    series |= queue("child", waiting=1) | job("first", "child", lasts="0+0x50 stale", lacking="1+0x50 stale")
    series |= job("second", "child", lasts="_x45 2700+0x50 stale") | job("service", "child", lacking="0+0x55 1+0x40")
    series |= queue("a.b") | job("finished", "a.b")
    firing = {60: [], 70: ["spark etl", "spark spot"], 90: ["spark etl"]}
    expect("VolcanoWorkWaiting", series, firing)


def test_without_the_gang_plugin_a_queue_that_never_empties_fires(expect):
    expect("VolcanoWorkWaiting", queue("loose", waiting=1, reporters=()), {59: [], 62: ["plain loose"]})


def test_a_scheduler_without_metrics_keeps_its_queues_from_the_primary(expect, tmp_path):
    schedulers = [scheduler("volcano"), scheduler("quiet", "etl", metricsEnabled=False)]
    groups = groups_of(tmp_path, monitoring={"alerts": True}, schedulers=schedulers)
    series = queue("etl", waiting=1, reporters=(PRIMARY,))
    expect("VolcanoQueueStarving", series, {62: []}, groups=groups)
    expect("VolcanoWorkWaiting", series, {62: ["quiet etl"]}, groups=groups)


def test_every_alert_says_what_to_run(groups):
    alerts = [rule for group in groups for rule in group["rules"] if "alert" in rule]
    assert len({each["alert"] for each in alerts}) == 5
    assert all(re.search(r"Run `(volchart|kubectl) ", each["annotations"]["description"]) for each in alerts)


def test_a_users_text_stays_text_in_queries_and_templates(promtool, tmp_path):
    text = 'é "x"} or up{ \\ {{ $labels.pod }} {{{ <no value> $queue [[queue]] `'
    alerts = {"labels": {"team": text}, "annotations": {"runbook_url": text}, "admissionDown": {"severity": "page"}}
    groups = groups_of(tmp_path, type="control-plane", monitoring={"alerts": alerts, "matchLabels": {"cluster": text}})
    (rule,) = [each for each in groups[0]["rules"] if each["alert"] == "VolcanoAdmissionDown"]
    series = {f"{READY[:-1]},cluster={json.dumps(text)}}}": constant(0), f'{READY[:-1]},cluster="b"}}': constant(1)}
    labels = {
        "severity": "page",
        "namespace": "volcano-system",
        "component": "admission",
        "team": text,
        "cluster": text,
    }
    alert = {"exp_labels": labels, "exp_annotations": rule["annotations"] | {"runbook_url": text}}
    promtool(groups, series, alert_rule_test=[{"eval_time": "6m", "alertname": rule["alert"], "exp_alerts": [alert]}])

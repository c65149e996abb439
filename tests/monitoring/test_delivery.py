"""From a profile's `monitoring` to charts, files and plans."""

import json

import pytest
import yaml

from tests.bed import Helm, run, tool
from tests.manual import run_page
from tests.profiles import named, of_kind, problems_of, rendered, scheduler, stack_of, templated, write_profile
from volchart.charts.chart import chart_files
from volchart.monitoring.dashboard import dashboard
from volchart.releases.stack import load_stack

ON = {"alerts": True, "dashboards": True}


def test_the_page(tmp_path):
    run_page("docs/monitoring.md", tmp_path)
    assert "SUCCESS" in run(tool("promtool"), "check", "rules", tmp_path / "volcano.rules.yaml").out
    assert json.loads((tmp_path / "volcano.json").read_text())["uid"] == "volchart"
    assert yaml.safe_load((tmp_path / "volcano.scrape.yaml").read_text())["scrape_configs"]
    control_plane, primary = (
        each.values.monitoring.rule_groups[0] for each in load_stack(tmp_path / "tuned.yaml").releases[1:]
    )
    assert [(each["alert"], each["for"], each["labels"]["severity"]) for each in control_plane["rules"]] == [
        ("VolcanoNoLeader", "2m", "page"),
        ("VolcanoAdmissionDown", "5m", "critical"),
    ]
    assert "< 0.25" in primary["rules"][-2]["expr"]
    assert "> 21600" in primary["rules"][-1]["expr"]


def test_adding_a_scheduler_changes_no_other_schedulers_release_and_no_rule(tmp_path):
    both = [scheduler("volcano", "batch"), scheduler("spark", "etl")]
    before = stack_of(tmp_path, monitoring=ON, schedulers=both).releases
    after = {
        each.name: each
        for each in stack_of(tmp_path, monitoring=ON, schedulers=[*both, scheduler("ray", "ml")]).releases
    }
    assert [each.name for each in before if chart_files(each) != chart_files(after[each.name])] == [
        "volcano-control-plane"
    ]
    assert before[1].values.monitoring == after["volcano-control-plane"].values.monitoring


def test_the_objects_carry_the_labels_that_select_them_and_no_pod_changes(helm, tmp_path):
    sidecar = {"labels": {"board": "yes"}, "annotations": {"folder": "a: <no value>"}, "namespace": "grafana"}
    monitoring = {
        "alerts": True,
        "dashboards": sidecar,
        "labels": {"release": "1e3"},
        "matchLabels": {"c": "<no value>"},
    }
    schedulers = [scheduler("volcano"), scheduler("spark", serviceMonitor=False)]
    objects = templated(helm, stack_of(tmp_path, monitoring=monitoring, schedulers=schedulers), tmp_path)
    selected = [each for own in objects.values() for each in own if each["metadata"]["labels"].get("release") == "1e3"]
    assert sorted(f"{each['kind']} {each['metadata']['name']}" for each in selected) == [
        *(f"PrometheusRule {name}" for name in ("spark-scheduler", "volcano-control-plane", "volcano-scheduler")),
        *(f"ServiceMonitor {name}" for name in ("volcano-controllers", "volcano-scheduler")),
    ]
    holder = named(objects, "ConfigMap", "volcano-control-plane-dashboard")
    about = holder["metadata"]
    assert (about["namespace"], about["labels"]["board"], about["annotations"]) == (
        "grafana",
        "yes",
        sidecar["annotations"],
    )
    assert json.loads(*holder["data"].values()) == dashboard({"c": "<no value>"})
    unmonitored = templated(helm, stack_of(tmp_path, schedulers=schedulers), tmp_path)
    assert of_kind(objects, "Deployment") == of_kind(unmonitored, "Deployment")


def test_without_the_operator_the_charts_need_none_of_its_kinds(tmp_path):
    stack = stack_of(tmp_path, monitoring=ON | {"operator": False})
    assert [ref for each in stack.releases for ref in each.claims.objects if ref.group == "monitoring.coreos.com"] == []


def test_added_schedulers_dashboards_can_share_a_grafana(tmp_path):
    stack = stack_of(tmp_path, type="scheduler-only", monitoring=ON, schedulers=[scheduler("a" * 40), scheduler("b")])
    boards = [
        *(each.values.monitoring.dashboard for each in stack.releases),
        dashboard({}),
        dashboard({"cluster": "c"}),
    ]
    assert len({each["uid"] for each in boards}) == len({each["title"] for each in boards}) == 4
    assert max(len(each["uid"]) for each in boards) <= 40


def test_grafana_finds_no_variable_in_a_users_text():
    panels = json.dumps(dashboard({"cluster": "$secret [[secret]]"})["panels"])
    assert "secret" in panels
    assert "$secret" not in panels
    assert "[[secret" not in panels


def test_rules_for_another_namespace_are_not_installed(tmp_path):
    chart = rendered(stack_of(tmp_path, monitoring=ON), tmp_path) / "charts/volcano-scheduler"
    refusal = Helm()("template", "volcano-scheduler", chart, "--namespace=other", code=1).err
    assert "watch the release volcano-system/volcano-scheduler, not other/volcano-scheduler" in refusal


def test_argo_cds_project_allows_the_new_objects(volchart, tmp_path):
    monitoring = {"alerts": True, "dashboards": {"namespace": "grafana"}}
    profile = write_profile(tmp_path, type="control-plane", monitoring=monitoring)
    volchart(
        "gitops", profile, "--engine=argocd", "--repo-url=https://git.example.com/a.git", "--out", tmp_path / "git"
    )
    files = (path for path in (tmp_path / "git").rglob("*.yaml") if "kind: AppProject" in path.read_text())
    projects = [
        each["spec"] for path in files for each in yaml.safe_load_all(path.read_text()) if each["kind"] == "AppProject"
    ]
    (project,) = [each for each in projects if "grafana" in (to["namespace"] for to in each["destinations"])]
    assert {"group": "monitoring.coreos.com", "kind": "PrometheusRule"} in project["namespaceResourceWhitelist"]


@pytest.mark.parametrize(
    ("monitoring", "said"),
    [
        ({"alerts": {"noLeader": {"after": "30s5m"}}}, "larger units first"),
        ({"alerts": {"workWaiting": {"after": "0m"}}}, "above zero"),
        ({"alerts": {"noLeeder": False}}, "noLeader"),
        ({"alerts": {"labels": {"severity": "page"}}}, "set `severity` on each alert"),
        ({"alerts": True, "matchLabels": {"k8s.io/cluster": "a"}}, "not a Prometheus label name"),
        ({"alerts": {"annotations": {"note": "a\nb"}}}, "not one line"),
        ({"alerts": True, "operator": False, "labels": {"a": "b"}}, "does nothing with `operator: false`"),
        ({"alerts": {"certificateEnding": True}}, "no metric reports"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, monitoring, said):
    admission = {"certificate": {"mode": "existing-secret", "secretName": "mine"}}
    (problem,) = problems_of(write_profile(tmp_path, type="control-plane", admission=admission, monitoring=monitoring))
    assert said in str(problem)
    assert problem.location.line


def test_rules_are_not_printed_for_a_profile_that_has_none(volchart):
    assert "add `monitoring:" in volchart("monitoring", "rules", "full-stack", code=1).err


def test_diff_does_not_take_a_threshold_for_the_end_of_alerts(volchart, tmp_path):
    old = write_profile(tmp_path / "old", type="control-plane", monitoring={"alerts": True})
    new = write_profile(tmp_path / "new", type="control-plane", monitoring={"alerts": {"noLeader": {"after": "2m"}}})
    told = volchart.using(Helm())("diff", old, new).out
    assert "noLeader.after is set to 2m" in told
    assert "no longer" not in told

"""`plan --gitops`, `status` and `doctor` for releases that GitOps delivers, as a user who may only read."""

import json
import re
from dataclasses import replace

import pytest
import yaml

from tests import bed
from tests.charts.switches import SWITCHES
from tests.cluster.site import (
    NO_ADMISSION,
    Site,
    actions,
    codes,
    full_stack,
    job,
    messages,
    queue,
    scheduler,
    scheduler_only,
)
from tests.manual import blocks, run_page
from tests.profiles import stack_of
from tests.publish.registries import path_with
from volchart.model.delivery import CHART_KINDS
from volchart.model.queues import queues_by_name
from volchart.model.state import ClusterState
from volchart.workloads.closed_queues import way_to_open

pytestmark = pytest.mark.xdist_group("delivered")  # so that each engine's cluster starts once

PAGE = "docs/review.md"
PRIMARY = scheduler("volcano")


def reviewer(cluster):
    """The kubeconfig of a user who has the role that the manual shows, and no other."""
    (role,) = [body for _, body in blocks((bed.ROOT / PAGE).read_text()) if body.startswith("# reviewer.yaml")]
    cluster.apply(yaml.safe_load(role))
    cluster.kubectl("create", "clusterrolebinding", "reviewer", "--clusterrole=volchart-reviewer", "--user=user")
    bed.wait_for(lambda: cluster.kubectl("auth", "can-i", "list", "pods", "--as=user", code=None).code == 0, "the role")
    return cluster.write_kubeconfig("user", cluster.as_user().token)


def prod(*queues, **settings):
    return full_stack(PRIMARY, scheduler("spark", *(queues or ["etl"]), **settings), admission=NO_ADMISSION)


def sync_as(engine, site, profile):
    """Writes the charts' objects as the engine does: Argo CD makes no Helm release, and Flux adds to the version."""
    folder = site.render(profile)
    # No admission runs here, so the Queues go in before its webhooks.
    for release in sorted(bed.releases_in(folder), key=lambda each: each["name"] == "volcano-control-plane"):
        name, namespace = release["name"], release["namespace"]
        site.cluster.add_namespace(namespace)
        for each in site.helm.template(name, folder / release["chart"], namespace):
            labels, annotations = each["metadata"]["labels"], each["metadata"].setdefault("annotations", {})
            if engine == "flux":
                labels |= {"helm.toolkit.fluxcd.io/name": name, "helm.toolkit.fluxcd.io/namespace": "flux-system"}
                annotations |= {"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace}
                labels |= {key: f"{value}_0123456789ab" for key, value in labels.items() if key == "helm.sh/chart"}
            elif engine == "argocd":
                annotations["argocd.argoproj.io/tracking-id"] = f"eu-{name}:/{each['kind']}:{namespace}/x"
            else:
                labels["app.kubernetes.io/instance"] = f"eu-{name}"
            site.cluster.apply(each, manager="helm-controller" if engine == "flux" else "argocd-controller")


def write_helmfile(site, profile, *flags):
    site.run("gitops", profile, "--engine=helmfile", "--out=repo", *flags)
    file = site.volchart.cwd / "repo/helmfile.yaml"
    file.write_text(file.read_text().replace("wait: true", "wait: false"))  # no pod runs here
    return file


def sync_with_helmfile(site, profile, *flags):
    file = write_helmfile(site, profile, *flags)
    env = {"PATH": path_with(site.helm, "helmfile"), "KUBECONFIG": str(site.cluster.kubeconfig)}
    bed.run(bed.tool("helmfile"), "--file", file, "sync", "--sync-args=--disable-openapi-validation", env=env)


@pytest.fixture(scope="module", params=["helmfile", "flux", "argocd", "argocd-by-label"])
def delivered(request, tmp_path_factory):
    """The engine, the cluster as its administrator, and the same as a reviewer."""
    with bed.Cluster() as cluster:
        admin, profile = Site.of(cluster, 4, tmp_path_factory.mktemp("site")), prod(podLabels={"tier": "batch"})
        admin.run("bump", profile)
        if request.param == "helmfile":
            sync_with_helmfile(admin, profile)
        else:
            sync_as(request.param, admin, profile)
        cluster.wait_for_crds()
        cluster.create(job("nightly", "spark", "etl"))
        yield request.param, admin, admin.through(reviewer(cluster))


def test_a_plan_needs_only_read_rights(delivered):
    _, admin, site = delivered
    plan = site.plan(prod(podLabels={"tier": "batch"}), "--gitops", "--detailed-exitcode")
    assert (actions(plan), codes(plan)) == ({}, set())
    assert "secrets" in messages(site.plan(prod(), code=1), "missing-rights")[0]
    assert "plan --gitops" in str(admin.plan(prod(), code=1)["obstacles"])

    changed = prod({"name": "etl", "capability": {"cpu": 4}}, "adhoc", ownership={"enforce": "none"})
    plan = site.plan(changed, "--gitops", "--detailed-exitcode", code=3)
    assert actions(plan) == {"spark-scheduler": "upgrade"}
    objects = {(each["kind"], each["name"]): each for each in plan["releases"][-1]["objects"]}
    assert objects["Queue", "adhoc"]["action"] == "create"
    assert objects["ValidatingAdmissionPolicy", "spark-scheduler-ownership"]["action"] == "delete"
    assert [each["field"] for each in objects["Queue", "etl"]["fields"]] == ["spec.capability.cpu"]
    assert "spec.template.metadata.labels.tier" in str(objects["Deployment", "spark-scheduler"]["fields"])
    assert "no-dry-run" in codes(plan, "notes")


def test_a_pull_secret_is_checked_only_by_those_who_may_read_it(delivered):
    _, admin, site = delivered
    profile = prod(imagePullSecrets=["mirror"])
    assert "missing-reference" in codes(admin.plan(profile, "--gitops"), "warnings")
    assert "missing-reference" not in codes(site.plan(profile, "--gitops"), "warnings")


def test_live_work_stops_a_move_or_a_drop(delivered):
    engine, _, site = delivered
    moved = full_stack(scheduler("volcano", "etl"), scheduler("spark"), admission=NO_ADMISSION)
    plan = site.plan(moved, "--gitops", code=1)
    assert codes(plan) == {"live-work"}
    assert ("hand-over" in codes(plan, "warnings")) == (engine == "helmfile")
    plan = site.plan(prod("adhoc"), "--gitops", code=1)
    assert (
        'the queue "etl" would be dropped while it has live work: Job default/nightly' in messages(plan, "live-work")[0]
    )
    assert "with the same owner" in messages(plan, "queue-released", "notes")[0]
    site.plan(prod("adhoc"), "--gitops", "--force-queue=etl")


def test_a_removed_scheduler_goes_as_its_engine_decides(delivered):
    engine, _, site = delivered
    without, flags = full_stack(PRIMARY, admission=NO_ADMISSION), ["--gitops", "--force-queue=etl"]
    if engine == "helmfile":
        plan = site.plan(without, *flags)
        assert (
            "helm uninstall spark-scheduler --namespace spark-system" in messages(plan, "stale-release", "warnings")[0]
        )
        flags.append("--prune")
    (removal,) = [each for each in site.plan(without, *flags)["releases"] if each["action"] == "uninstall"]
    assert (removal["name"], removal["namespace"]) == ("spark-scheduler", "spark-system")
    assert [each["name"] for each in removal["objects"] if each["action"] == "keep"] == ["etl"]


def test_status_and_doctor_say_when_the_cluster_is_behind(delivered, tmp_path):
    engine, admin, site = delivered
    admin, site = (replace(each, volchart=replace(each.volchart, cwd=tmp_path)) for each in (admin, site))
    admin.run("bump", installed := prod(podLabels={"tier": "batch"}))
    assert not site.run("status", installed, "-o", "json").json()["behind"]

    admin.run("bump", changed := prod({"name": "etl", "weight": 2}, podLabels={"tier": "batch"}))
    status = site.run("status", changed, "-o", "json").json()
    behind = {each["name"]: each["behind"] for each in status["releases"] if each["behind"]}
    assert behind == {"spark-scheduler": "it runs chart version 0.1.0, and the lock has 0.1.1"}
    way = {"helmfile": "helmfile sync", "flux": "that Flux syncs"}.get(engine, "that Argo CD syncs")
    assert way in admin.run("status", changed).err
    assert (way if engine != "helmfile" else "the way that it was installed") in str(status["notes"])

    changed["schedulers"] = [*changed["schedulers"], scheduler("absent")]
    for user in (site, admin):
        findings = user.run("doctor", changed, "-o", "json", code=1).json()["findings"]
        assert "apply" not in json.dumps(findings)
    hints = {(each["rule"], each["object"]): each["hint"] for each in findings}
    assert way in hints["behind-lock", "release spark-scheduler"]
    assert way in hints["component-down", "scheduler absent"]


@pytest.mark.parametrize("delivered", ["argocd"], indirect=True)
def test_verify_advises_a_change_in_git(delivered):
    _, admin, _ = delivered
    changed = full_stack(PRIMARY, scheduler("spark", "etl", "adhoc"), scheduler("ml", "ml"), admission=NO_ADMISSION)
    checks = admin.run("verify", changed, "--yes", "--timeout=1", "-o", "json", code=1).json()["checks"]
    hints = {(each["scheduler"], each["check"]): each["hint"] for each in checks}
    for check in (("spark", "settings"), ("spark", "foreign-queue"), ("ml", "runs")):
        assert "`volchart gitops`" in hints[check]
    assert "`volchart plan --gitops`" in hints["spark", "settings"]
    assert not any("apply" in hint for hint in hints.values())


def test_the_other_live_checks_run(delivered):
    _, admin, site = delivered

    def obstacles(profile, site=site):
        return codes(site.plan(profile, "--gitops", code=1))

    assert obstacles(scheduler_only(scheduler("ml", "etl"))) >= {"foreign-queue"}
    assert obstacles(prod(selectorLabels={"app": "other"})) == {"immutable"}
    assert "name-handover" in obstacles(prod() | {"ownership": {"dispatch": "queue"}})
    team = {"name": "ads", "namespaces": ["ads"], "queues": [{"name": "ads"}], "groups": ["ads"]}
    assert "no-namespace" in obstacles(prod() | {"teams": [team]})
    assert obstacles(prod(serviceMonitor=True)) == {"kind-not-served"}
    # Only the API server knows the range of a weight, and asking it takes the right to write.
    wish = {"weight": 500, "preference": {"matchExpressions": [{"key": "fast", "operator": "Exists"}]}}
    refused = prod(affinity={"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [wish]}})
    assert obstacles(refused, admin) == {"refused"}

    admin.cluster.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "nobody"}})
    nobody = admin.through(admin.cluster.service_account_kubeconfig("nobody", "default"))
    (lacking,) = messages(nobody.plan(prod(), "--gitops", code=1), "missing-rights")
    assert "leases" in lacking
    assert "secrets" not in lacking


def test_no_engine_opens_closes_or_releases_a_queue(fresh_cluster, tmp_path):
    def queues(*entries):
        return prod({"name": "old", "state": "closed"}, {"name": "ads", "namespaces": ["default"]}, *entries)

    def plan(profile, code=0):
        return site.plan(profile, "--gitops", code=code)

    def become(state, *names):
        """No controller runs here."""
        status = json.dumps({"status": {"state": state}})
        fresh_cluster.kubectl("patch", "queue", *names, "--subresource=status", "--type=merge", "-p", status)

    admin, child = Site.of(fresh_cluster, 4, tmp_path), {"name": "kid", "parent": "org"}
    sync_as("argocd", admin, installed := queues("etl", "org", child))
    fresh_cluster.wait_for_crds()
    fresh_cluster.create(job("nightly", "spark", "etl"))
    become("Open", "old", "ads", "etl", "org", "kid")
    site = admin.through(reviewer(fresh_cluster))
    assert 'the queue "old" is drained, and goes on refusing new work' in site.run("status", installed).err
    closing = plan(queues({"name": "etl", "state": "closed"}, "org", child))
    assert closing["queueSteps"] == [{"name": "etl", "action": "drain", "work": ["Job default/nightly"]}]

    assert '"ads" will go on refusing' in str(
        plan(prod({"name": "old", "state": "closed"}, "etl", "org", child))["notes"]
    )
    without = site.plan(full_stack(PRIMARY, admission=NO_ADMISSION), "--gitops", "--force-queue=etl")
    assert '"ads" and "old" would be open' in messages(without, "queue-unguarded", "warnings")[0]

    become("Closed", "org", "kid")
    fresh_cluster.kubectl("annotate", "queue", "kid", "volcano.sh/closed-by-parent=true")
    command = "`vcctl queue operate --action open --name org`"
    (obstacle,) = messages(plan(queues("etl", "org", child | {"state": "open"}), code=1), "closed-parent")
    opening = plan(queues("etl", {"name": "org", "state": "open"}, child | {"state": "open"}))
    (warning,) = messages(opening, "stays-closed", "warnings")
    assert (obstacle.endswith(command), warning.endswith(command), opening["queueSteps"]) == (True, True, [])
    live = ClusterState(components=[], queues=queues_by_name(fresh_cluster.list("Queue")))
    assert way_to_open(live, "kid").endswith(command)  # the hint of `why`


def test_a_release_of_a_shared_chart_is_compared_by_its_objects(fresh_cluster, tmp_path):
    admin = Site.of(fresh_cluster, 3, tmp_path)
    sync_with_helmfile(admin, prod(), "--shared-charts")
    site, changed = admin.through(reviewer(fresh_cluster)), prod({"name": "etl", "weight": 2})
    site.plan(prod(), "--gitops", "--detailed-exitcode")
    assert actions(site.plan(changed, "--gitops")) == {"spark-scheduler": "upgrade"}

    status = site.run("status", prod(), "-o", "json").json()
    assert not status["behind"]
    assert all(each["version"].startswith("1.15.1-c") for each in status["releases"])
    assert "spark-scheduler: it differs from the profile in Queue etl" in site.run("status", changed).err
    without_helm = site.volchart("status", "prod.yaml", env={"PATH": str(tmp_path)})
    assert "Helm is needed to check whether it is behind" in without_helm.err


@pytest.mark.parametrize("major", [3, 4])
def test_an_imported_queue_reaches_helmfile_by_the_plans_own_commands(fresh_cluster, tmp_path, major):
    site = Site.of(fresh_cluster, major, tmp_path)
    sync_with_helmfile(site, profile := full_stack(scheduler("volcano", "etl"), admission=NO_ADMISSION))
    uid = fresh_cluster.create(queue("reports", capability={"cpu": 8}))["metadata"]["uid"]
    assert "Next: volchart plan prod.yaml --gitops" in site.volchart("queues", "import", "prod.yaml").err
    profile = yaml.safe_load((tmp_path / "prod.yaml").read_text())
    (advice,) = messages(site.plan(profile, "--gitops"), "hand-over", "warnings")
    annotate, label, force, rewrite = re.findall("`([^`]+)`", advice)

    def run(command):
        env = {"PATH": path_with(site.helm, "helmfile", "kubectl"), "KUBECONFIG": str(fresh_cluster.kubeconfig)}
        bed.run("sh", "-c", command, cwd=tmp_path / "repo", env=env)

    run(f"{annotate} && {label}")
    plan = site.plan(profile, "--gitops")
    assert "hand-over" not in codes(plan, "warnings")
    if major == 3:
        sync_with_helmfile(site, profile)
    else:
        write_helmfile(site, profile)
    run(rewrite if major == 3 else force)
    site.plan(profile, "--gitops", "--detailed-exitcode")
    assert site.uids("Queue")["Queue", "reports"] == uid


def test_a_release_of_apply_is_behind_only_if_apply_would_change_it(fresh_cluster, tmp_path):
    site, profile = Site.of(fresh_cluster, 4, tmp_path), scheduler_only()
    profile["schedulers"] = [{"name": "binpack", "engine": "kube-scheduler", "version": "1.34.3"}]
    site.run("bump", profile)
    site.apply(profile)
    lock = (tmp_path / "team.lock.yaml").read_bytes()
    site.run("bump", profile, "--set=binpack-scheduler=minor")
    assert "behind" not in site.run("status", profile).text

    profile["schedulers"][0]["logLevel"] = 6
    site.run("bump", profile)
    assert "run `volchart apply " in site.run("status", profile).err
    site.apply(profile)
    assert "behind" not in site.run("status", profile).text
    (tmp_path / "team.lock.yaml").write_bytes(lock)
    assert "0.2.1, which is ahead of 0.1.0 in the lock" in site.run("status", profile).err


def test_a_change_that_the_cluster_has_already_is_only_recorded(fresh_cluster, tmp_path):
    site, binpack = (
        Site.of(fresh_cluster, 4, tmp_path),
        {"name": "binpack", "engine": "kube-scheduler", "version": "1.34.3"},
    )
    site.apply(scheduler_only(binpack))
    (deployment,) = fresh_cluster.list("Deployment")
    labelled = {"spec": {"template": {"metadata": {"labels": {"tier": "batch"}}}}}
    fresh_cluster.patch("Deployment", "binpack-scheduler", labelled, deployment["metadata"]["namespace"])
    out = site.run("plan", scheduler_only(binpack | {"podLabels": {"tier": "batch"}})).out
    assert "upgrade (no object changes; Helm only records what the cluster has already)" in out


@pytest.mark.parametrize("switches", SWITCHES)
def test_every_kind_of_a_chart_is_searched_for(tmp_path, switches):
    refs = [ref for release in stack_of(tmp_path, **SWITCHES[switches]).releases for ref in release.claims.objects]
    assert [ref for ref in refs if ref.kind not in CHART_KINDS.get(ref.group, ())] == []


def test_the_page_on_reviews_runs(fresh_cluster, tmp_path):
    bed.tool("git")

    def before(command):
        if command.startswith("git switch"):
            (tmp_path / "site").mkdir()
            installed = {"apiVersion": "volchart/v1", "name": "eu", "extends": "../base.yaml"}
            sync_as("flux", Site.of(fresh_cluster, 4, tmp_path / "site"), installed)

    identity = {f"GIT_{who}_{key}": "test" for who in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    run_page("docs/review.md", tmp_path, env={"KUBECONFIG": reviewer(fresh_cluster), **identity}, before=before)

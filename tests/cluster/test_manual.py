import json

import yaml

from tests import bed
from tests.cluster.site import Site, job, queue
from tests.manual import blocks, run_page


def test_the_page_on_releases_runs(fresh_cluster, tmp_path):
    run_page("docs/releases.md", tmp_path, env={"KUBECONFIG": fresh_cluster.kubeconfig})


def test_the_page_on_upgrading_runs_and_its_old_profile_takes_everything_back(fresh_cluster, tmp_path):
    site = Site.of(fresh_cluster, 4, tmp_path)

    def before(command):
        if command.startswith("sed"):
            site.register_ca()
            # No admission program runs here to answer for Queues.
            for kind, verb in (
                ("MutatingWebhookConfiguration", "mutate"),
                ("ValidatingWebhookConfiguration", "validate"),
            ):
                fresh_cluster.delete(kind, f"volcano-admission-service-queues-{verb}")
            bed.wait_for(lambda: not fresh_cluster.refusal(queue("scratch", priority=-5)), "the webhooks to be gone")
            fresh_cluster.create(queue("scratch", priority=-5))

    manifests = {f"volcano-{version}.yaml": bed.official_manifest(version) for version in ("1.13.3", "1.15.1")}
    run_page(
        "docs/upgrade.md", tmp_path, env={"KUBECONFIG": fresh_cluster.kubeconfig}, replace=manifests, before=before
    )

    assert site.has_ca()
    kept = site.uids()
    assert "takes Volcano back from 1.15.1 to 1.13.3" in site.volchart("apply", "prod.yaml.bak", "-y", "--no-wait").err
    assert site.container("volcano-controllers", "volcano-system")["image"].endswith(":v1.13.3")
    assert site.uids() == kept


def test_the_page_on_splitting_a_cluster_runs(fresh_cluster, tmp_path):
    bed.install_upstream(fresh_cluster, "1.15.1", edit=bed.fail_open)
    fresh_cluster.create(queue("etl"))
    fresh_cluster.create(job("busy", "volcano", "etl"))
    for name in ("general", "spark"):
        fresh_cluster.add_node(name, {"pool": name})
    page = blocks((bed.ROOT / "docs/splitting.md").read_text())
    edits = [yaml.safe_load(body) for language, body in page if language == "yaml"]

    def edit_the_profile(command):
        if command.startswith(("volchart plan", "volchart apply volchart.yaml --yes")):
            profile, edit = yaml.safe_load((tmp_path / "volchart.yaml").read_text()), edits.pop(0)
            schedulers = {each["name"]: each for each in profile["schedulers"]}
            schedulers |= {each["name"]: schedulers.get(each["name"], {}) | each for each in edit["schedulers"]}
            (tmp_path / "volchart.yaml").write_text(json.dumps(profile | edit | {"schedulers": [*schedulers.values()]}))

    env, replace = {"KUBECONFIG": fresh_cluster.kubeconfig}, {"--yes": "--yes --no-wait"}
    run_page("docs/splitting.md", tmp_path, env=env, replace=replace, before=edit_the_profile)
    assert fresh_cluster.get("Queue", "etl")["metadata"]["labels"]["volchart.io/scheduler"] == "spark"
    assert fresh_cluster.get("Node", "spark")["spec"]["taints"][0]["key"] == "volchart.io/dedicated"

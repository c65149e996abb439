from tests import bed
from tests.cluster.site import Site, queue
from tests.manual import run_page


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

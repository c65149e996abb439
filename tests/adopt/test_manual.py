import shutil

from tests import bed
from tests.adopt.installs import install, uids
from tests.manual import run_page


def test_the_pages_on_adopting_and_on_crds_run_as_written(empty_cluster, tmp_path):
    install(empty_cluster, "1.15.1", helm=bed.Helm())
    identities, env = uids(empty_cluster), {"KUBECONFIG": empty_cluster.kubeconfig}
    unattended = {"--release volcano\n": "--release volcano --yes --no-wait\n", "--undo\n": "--undo --yes\n"}

    def start_afresh(command):
        if "--profile-only" in command or "volchart init" in command:
            (tmp_path / "volchart.yaml").unlink()

    run_page("docs/adopt.md", tmp_path, env=env, replace=unattended, before=start_afresh)
    shutil.copy(bed.official_manifest("1.15.1"), tmp_path / "volcano-development.yaml")
    run_page("docs/crds.md", tmp_path, env=env, before=start_afresh)

    assert uids(empty_cluster) == identities

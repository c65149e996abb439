from tests.manual import run_page
from tests.publish.profiles import full_stack


def test_the_commands_on_the_gitops_page_run(tmp_path):
    full_stack(tmp_path / "volchart.yaml", name="prod")
    run_page("docs/gitops.md", tmp_path)
    assert (tmp_path / "fleet/clusters/eu/helmfile.yaml").is_file()

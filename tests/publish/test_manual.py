from tests import bed
from tests.manual import run_page
from tests.publish.profiles import PRIMARY, full_stack
from tests.publish.registries import PASSWORD, Registry, no_way_out


def test_the_commands_on_the_publishing_page_run(tmp_path):
    bed.tool("cosign")
    full_stack(tmp_path / "volchart.yaml", name="prod", schedulers=[PRIMARY])
    (tmp_path / "password.txt").write_text(PASSWORD)
    with Registry(tmp_path / "registry", tls=True) as registry, no_way_out() as (env, _):
        env |= {"SSL_CERT_FILE": registry.ca_file, "COSIGN_PASSWORD": "secret"}
        run_page("docs/publish.md", tmp_path, env=env, replace=[("registry.example.com", registry.host)])
        assert "prod/volcano-scheduler:0.2.0" in registry.charts("charts")

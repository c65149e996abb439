"""Volcano's programs take the flags and the scheduler configs that volchart renders for their version."""

import json
import re

import pytest
import yaml
from semver import Version

from tests.bed import Cluster, Helm, Process, free_port, install_crds, releases_in, run, volcano_program, wait_for
from tests.bed.images import image_of
from tests.bed.tools import VOLCANO_PROGRAMS
from tests.volcano.stack import BUNDLED, render
from volchart.catalog import plugins

IGNORED = re.compile(
    r"is invalid|using previous configuration|Failed to (get plugin|find Action)|Could not parse argument|panic",
    re.IGNORECASE,
)


@pytest.fixture(scope="module")
def objects(version, tmp_path_factory):
    """All that the bundled profiles render for this version, but for the CRDs."""
    folder, found = tmp_path_factory.mktemp("bundled"), []
    for name, profile in BUNDLED.items():
        if "volcano" in profile:
            output = render(folder, f"my-{name}", extends=name, type=profile["type"], volcano={"version": version})
            for release in releases_in(output):
                if release["name"] != "volcano-crds":
                    found += Helm().template(release["name"], output / release["chart"], release["namespace"])
    return found


@pytest.fixture(scope="module")
def cluster(version):
    with Cluster() as cluster:
        install_crds(cluster, version)
        cluster.add_node("node")
        yield cluster


def test_every_bundled_profiles_flags_are_taken(version, objects):
    commands = {
        (image_of(container)[0], *container["args"])
        for item in objects
        if item["kind"] == "Deployment"
        for container in item["spec"]["template"]["spec"]["containers"]
        if image_of(container) in {(program, version) for program in VOLCANO_PROGRAMS}
    }
    assert {program for program, *_ in commands} == set(VOLCANO_PROGRAMS)
    for program, *args in commands:
        # Flags are read in order, so a bad one is reported before the last is reached.
        text = run(volcano_program(version, program), *args, "--last-flag", code=None).text
        assert "unknown flag: --last-flag" in text, (program, args, text[-300:])


def assert_loads(cluster, version, folder, text):
    """Runs a scheduler with this config for a cycle. Its log must name the config's actions and plugins."""
    config, log = folder / "config" / "scheduler.conf", folder / "log"
    config.parent.mkdir(parents=True)
    config.write_text(text)
    flags = [f"--kubeconfig={cluster.kubeconfig}", f"--scheduler-conf={config}", "--leader-elect=false", "-v=4"]
    flags += [f"--listen-address=127.0.0.1:{free_port()}", "--logtostderr"]
    with Process([volcano_program(version, "vc-scheduler"), *flags], log, env={"DEBUG_SOCKET_DIR": folder}) as process:
        wait_for(lambda: "End scheduling" in process.output() or process.code is not None, detail=process.output)
        assert process.code is None, process.output()[-3000:]
    assert [line for line in process.output().splitlines() if IGNORED.search(line)] == []
    wanted = yaml.safe_load(text)
    if echoed := process.output().partition("loaded Scheduler conf as follows")[2]:  # 1.16 logs the file itself
        assert [line for line in text.strip().splitlines() if line.strip() not in echoed] == []
        return
    loaded = re.findall(r"actions[:=] ?\[(.*?)\], plugins[:=] ?\[(.*?)\]", process.output())[-1]
    assert loaded[0].split() == wanted["actions"].split(", ")
    assert loaded[1].split() == [plugin["name"] for tier in wanted["tiers"] for plugin in tier["plugins"]]


def test_every_bundled_profiles_scheduler_config_loads(cluster, version, objects, tmp_path):
    configs = {item.get("data", {}).get("volcano-scheduler.conf") for item in objects} - {None}
    assert len(configs) > 1
    for number, text in enumerate(sorted(configs)):
        assert_loads(cluster, version, tmp_path / str(number), text)


def test_every_action_and_plugin_of_the_catalog_exists(cluster, version, tmp_path):
    actions, names = (
        sorted(plugins.available(table, Version.parse(version))) for table in (plugins.ACTIONS, plugins.PLUGINS)
    )
    config = {"actions": ", ".join(actions), "tiers": [{"plugins": [{"name": name} for name in names]}]}
    assert_loads(cluster, version, tmp_path, json.dumps(config))

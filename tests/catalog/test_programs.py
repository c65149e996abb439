"""The catalog's flags, held to Volcano's own programs."""

import re

import pytest
from semver import Version

from tests.bed import VOLCANO_VERSIONS, run, volcano_program
from volchart.catalog.flags import MANAGED_FLAGS, flag_name, flags

PROGRAMS = {"scheduler": "vc-scheduler", "controller": "vc-controller-manager", "admission": "vc-webhook-manager"}
DEPRECATED = {"lock-object-namespace"}  # taken, but left out of the help


def listed_flags(path):
    listed = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", run(path, "--help", code=None).text, re.MULTILINE)
    return set(map(flag_name, listed)) - DEPRECATED


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("version", VOLCANO_VERSIONS)
def test_a_program_has_exactly_the_catalogs_flags(version, program):
    path, known = volcano_program(version, PROGRAMS[program]), flags(program, Version.parse(version))
    assert listed_flags(path) == known - DEPRECATED
    for name in known & DEPRECATED:
        assert "unknown flag" not in run(path, f"--{name}=x", "--help", code=None).text


@pytest.mark.parametrize("version", [each for each in VOLCANO_VERSIONS if not each.startswith(("1.12", "1.13"))])
def test_the_agent_scheduler_has_exactly_the_catalogs_flags(version):
    known = flags("agent-scheduler", Version.parse(version))
    assert listed_flags(volcano_program(version, "vc-agent-scheduler")) == known - DEPRECATED
    assert MANAGED_FLAGS["agent-scheduler"].keys() <= known


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_flags_that_charts_manage_exist(program):
    assert MANAGED_FLAGS[program].keys() <= flags(program, Version.parse(VOLCANO_VERSIONS[0]))

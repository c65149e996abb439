"""The catalog's flags, held to Volcano's own programs."""

import re

import pytest
from semver import Version

from tests.bed import VOLCANO_VERSIONS, run, volcano_program
from volchart.catalog.flags import MANAGED_FLAGS, flag_name, flags

PROGRAMS = {"scheduler": "vc-scheduler", "controller": "vc-controller-manager", "admission": "vc-webhook-manager"}
DEPRECATED = {"lock-object-namespace"}  # taken, but left out of the help


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("version", VOLCANO_VERSIONS)
def test_a_program_has_exactly_the_catalogs_flags(version, program):
    path, known = volcano_program(version, PROGRAMS[program]), flags(program, Version.parse(version))
    listed = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", run(path, "--help", code=None).text, re.MULTILINE)
    assert set(map(flag_name, listed)) - DEPRECATED == known - DEPRECATED
    for name in known & DEPRECATED:
        assert "unknown flag" not in run(path, f"--{name}=x", "--help", code=None).text


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_flags_that_charts_manage_exist(program):
    assert MANAGED_FLAGS[program].keys() <= flags(program, Version.parse(VOLCANO_VERSIONS[0]))

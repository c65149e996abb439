import json

import pytest

from tests.workloads.samples import PROFILE


@pytest.fixture
def lint(volchart, tmp_path):
    """Lints files against the sample profile, and returns the JSON report."""
    (tmp_path / "volchart.yaml").write_text(PROFILE)

    def run(*args, **options):
        result = volchart("lint", "volchart.yaml", *args, "-o", "json", code=None, **options)
        report = json.loads(result.out)
        assert result.code == (1 if report["findings"] else 0)
        return report

    return run


@pytest.fixture
def fixed(lint, tmp_path):
    """What --fix makes of a file's bytes. It checks that a second run changes nothing."""

    def run(content, *, left=()):
        file = tmp_path / "work.yaml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        assert [each["rule"] for each in lint(file, "--fix")["findings"]] == list(left)
        result = file.read_bytes()
        assert lint(file, "--fix")["fixed"] == []
        assert file.read_bytes() == result
        return result if isinstance(content, bytes) else result.decode()

    return run

"""What volchart reports when Helm fails."""

import pytest

from tests import bed
from volchart.helm.adapter import chart_folder
from volchart.helm.program import HelmError, run_helm


def test_a_long_error_keeps_the_cause_at_its_end(monkeypatch):
    monkeypatch.setenv("PATH", str(bed.Helm().program.parent))
    files = {
        "Chart.yaml": b"{apiVersion: v2, name: broken, version: 1.0.0}",
        "templates/a.yaml": b'{{ fail (print (repeat 5000 "x") " is too long") }}',
    }
    with chart_folder(files) as chart, pytest.raises(HelmError, match=r"^helm template: .*x is too long"):
        run_helm("template", chart)

import sys

import pytest
from kubernetes.utils import parse_quantity

from tests.bed.process import run
from tests.profiles import scheduler, write_profile
from volchart.model.resources import amount

PROGRAM = """
import sys
from volchart.cli.main import run

print(run(["validate", sys.argv[1]]), "kubernetes" in sys.modules, "requests" in sys.modules)
"""

CALLER = """
import sys
from concurrent.futures import ThreadPoolExecutor
import volchart

with ThreadPoolExecutor(8) as threads:
    print({profile.type for profile in threads.map(volchart.load_profile, [sys.argv[1]] * 8)})

import kubernetes.utils.quantity

print(kubernetes.utils.quantity.parse_quantity("1k"))
"""


def test_a_profile_without_pod_settings_loads_no_http_stack(tmp_path):
    profile = write_profile(tmp_path, schedulers=[scheduler("volcano", {"name": "etl", "capability": {"cpu": "1k"}})])
    assert run(sys.executable, "-c", PROGRAM, profile).out.splitlines()[-1] == "0 False False"


@pytest.mark.parametrize("suffix", ["", *"numkKMGTPE", *(f"{each}i" for each in "KMGTPEkm"), "e3", "E-2", "i", "GB"])
@pytest.mark.parametrize("number", ["", "0", "1", "1.50", ".5", "-2", "9" * 19, "1e999999", "x"])
def test_an_amount_is_what_the_kubernetes_package_makes_of_it(number, suffix):
    def outcome(parse):
        try:
            return str(parse(number + suffix))
        except ValueError:
            return "refused"

    assert outcome(amount) == outcome(parse_quantity)


def test_the_python_api_works_in_threads_and_leaves_its_callers_imports_alone(tmp_path):
    profile = tmp_path / "volchart.yaml"
    profile.write_text(
        "apiVersion: volchart/v1\nname: prod\nextends: full-stack\ndefaults: {resources: {limits: {cpu: 2}}}"
    )
    assert run(sys.executable, "-c", CALLER, profile).out.splitlines() == ["{'full-stack'}", "1000"]

import sys

from tests.bed.process import run

PROGRAM = """
import sys
from volchart.profile.kubernetes_library import kubernetes_model, quantity_parser, skip_package_start_up

skip_package_start_up()
model = kubernetes_model("V1Toleration")
print(quantity_parser()("1Ki"), "requests" in sys.modules)

import kubernetes

print(kubernetes.client.V1Toleration is model, kubernetes.utils.parse_quantity("1k"), "requests" in sys.modules)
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


def test_parts_load_without_the_http_stack_and_the_whole_still_loads_afterwards():
    assert run(sys.executable, "-c", PROGRAM).out.splitlines() == ["1024 False", "True 1000 True"]


def test_the_python_api_works_in_threads_and_leaves_its_callers_imports_alone(tmp_path):
    profile = tmp_path / "volchart.yaml"
    profile.write_text(
        "apiVersion: volchart/v1\nname: prod\nextends: full-stack\ndefaults: {resources: {limits: {cpu: 2}}}"
    )
    assert run(sys.executable, "-c", CALLER, profile).out.splitlines() == ["{'full-stack'}", "1000"]

import sys

from tests.bed.process import run

PROGRAM = """
import sys
from volchart.profile.kubernetes_library import kubernetes_model, quantity_parser

model = kubernetes_model("V1Toleration")
print(quantity_parser()("1Ki"), "requests" in sys.modules)

import kubernetes

print(kubernetes.client.V1Toleration is model, kubernetes.utils.parse_quantity("1k"), "requests" in sys.modules)
"""


def test_parts_load_without_the_http_stack_and_the_whole_still_loads_afterwards():
    assert run(sys.executable, "-c", PROGRAM).out.splitlines() == ["1024 False", "True 1000 True"]

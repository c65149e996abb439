"""Facts about Volcano's own Helm chart, which `adopt` and `init --from-values` both read."""

from volchart.catalog.flags import Program

# The workloads of a release named volcano. Their selectors are the same whatever the release's name.
STOCK_NAMES: dict[Program, str] = {
    "scheduler": "volcano-scheduler",
    "controller": "volcano-controllers",
    "admission": "volcano-admission",
    "agent-scheduler": "volcano-agent-scheduler",
    "agent": "volcano-agent",
}
STOCK_SELECTORS: dict[Program, dict[str, str]] = {role: {"app": f"volcano-{role}"} for role in STOCK_NAMES} | {
    "agent-scheduler": {"app": "agent-scheduler"},
    "agent": {"name": "volcano-agent"},
}

POD_SECURITY = {"seLinuxOptions": {"level": "s0:c123,c456"}, "seccompProfile": {"type": "RuntimeDefault"}}
CONTAINER_SECURITY = {
    "allowPrivilegeEscalation": False,
    "capabilities": {"add": ["DAC_OVERRIDE"], "drop": ["ALL"]},
    "runAsNonRoot": True,
    "runAsUser": 1000,
}

# Upstream's admission policies and their bindings, by the key of `admission.policies` that replaces them.
POLICIES = {
    "validating": [
        (f"{each}-validation-policy", f"{each}-validation-policy-binding")
        for each in ("job", "queue", "podgroup", "pod", "hypernode", "jobflow")
    ],
    "mutating": [
        (f"volcano-{each}-mutation-policy", f"volcano-{each}-mutation-binding")
        for each in ("job", "queue", "podgroup", "pod")
    ],
}
POD_POLICY_DIFFERS = (
    "upstream's mutating policy for pods is left out: it is a fixed example, for the resource group `default` "
    "and the namespace volcano-system"
)


def stock_name(program: Program, release: str) -> str:
    return STOCK_NAMES[program].replace("volcano", release)

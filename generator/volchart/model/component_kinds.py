"""The kinds of component that volchart installs and recognises, as a table."""

from typing import Literal, NamedTuple

from volchart.model import kinds
from volchart.model.kinds import Kind

ChartKind = Literal["crds", "control-plane", "volcano-scheduler", "kube-scheduler", "agent-scheduler", "agent"]

CRDS_RELEASE = "volcano-crds"
CONTROL_PLANE_RELEASE = "volcano-control-plane"
AGENT_RELEASE = "volcano-agent"
SCHEDULER_STAGE = 2


class ComponentKind(NamedTuple):
    role: str
    chart: ChartKind
    stage: int  # its place in the order of installing
    needs: tuple[ChartKind, ...] = ()  # the charts that must be up first
    release: str = ""  # its release's name, if a cluster has only one
    workload: Kind | None = kinds.DEPLOYMENT
    program: str = ""  # the name of Volcano's binary and of its image
    identifying_flag: str = ""  # identifies the program in a custom image, whose name may be anything
    config_flag: str = ""  # only a component that schedules has one
    default_lease: str = ""


CRDS = ComponentKind("crds", "crds", 0, release=CRDS_RELEASE, workload=None)
CONTROLLER = ComponentKind(
    role="controller",
    chart="control-plane",
    stage=1,
    needs=("crds",),
    release=CONTROL_PLANE_RELEASE,
    program="vc-controller-manager",
    identifying_flag="worker-threads-for-podgroup",
    default_lease="vc-controller-manager",
)
ADMISSION = CONTROLLER._replace(
    role="admission", program="vc-webhook-manager", identifying_flag="enabled-admission", default_lease=""
)
SCHEDULER = ComponentKind(
    role="scheduler",
    chart="volcano-scheduler",
    stage=SCHEDULER_STAGE,
    needs=("crds", "control-plane"),
    program="vc-scheduler",
    identifying_flag="scheduler-conf",
    config_flag="scheduler-conf",
    default_lease="volcano",
)
KUBE_SCHEDULER = ComponentKind("kube-scheduler", "kube-scheduler", SCHEDULER_STAGE, config_flag="config")
AGENT_SCHEDULER = ComponentKind(
    role="agent-scheduler",
    chart="agent-scheduler",
    stage=SCHEDULER_STAGE,
    needs=("crds",),
    program="vc-agent-scheduler",
    identifying_flag="scheduler-worker-count",
    config_flag="scheduler-conf",
    default_lease="agent-scheduler",
)
# Nothing depends on the agent, so it is installed in the last stage.
AGENT = ComponentKind(
    "agent", "agent", SCHEDULER_STAGE, release=AGENT_RELEASE, workload=kinds.DAEMON_SET, program="vc-agent"
)

COMPONENT_KINDS = (CRDS, CONTROLLER, ADMISSION, SCHEDULER, KUBE_SCHEDULER, AGENT_SCHEDULER, AGENT)
CHART_NEEDS = {kind.chart: kind.needs for kind in COMPONENT_KINDS}  # in install order


def scheduler_release(scheduler_name: str) -> str:
    return f"{scheduler_name}-scheduler"


def stage(release_name: str) -> int:
    return next((kind.stage for kind in COMPONENT_KINDS if kind.release == release_name), SCHEDULER_STAGE)


def needed_releases(kind: ComponentKind) -> list[str]:
    return list(dict.fromkeys(each.release for each in COMPONENT_KINDS if each.release and each.chart in kind.needs))

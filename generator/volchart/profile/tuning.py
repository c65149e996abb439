"""Typed keys for the flags that most clusters set. Each key is its flag's name, in camelCase."""

from typing import Annotated, Any

from pydantic import Field

from volchart.profile.fields import CommaList, Duration, Model, split_commas

Count = Annotated[int, Field(ge=1, le=1_000_000)]


class Tuning(Model):
    """A key that is not set leaves the program at its own default."""

    kube_api_qps: Count | None = Field(default=None, description="Requests a second to the API server.")
    kube_api_burst: Count | None = Field(default=None, description="Requests in one burst to the API server.")
    feature_gates: dict[str, bool] = Field(default={}, description="Feature gates, each true or false.")

    def flags(self) -> dict[str, str]:
        """The value of each flag that is set, by the flag's name."""
        given = {name: value for name, value in self if value not in (None, [], {})}
        return {name.replace("_", "-"): _as_flag(value) for name, value in given.items()}

    @classmethod
    def key_of(cls, flag: str) -> str | None:
        field = cls.model_fields.get(flag.replace("-", "_"))
        return field.alias if field else None


class AgentSchedulerTuning(Tuning):
    """A key that is not set leaves the agent scheduler at its own default."""

    node_worker_threads: Count | None = Field(default=None, description="Threads that follow changes of nodes.")
    percentage_nodes_to_find: int | None = Field(
        default=None, ge=0, le=100, description="The share of nodes to score for a pod. With 0 it follows their number."
    )
    minimum_feasible_nodes: Count | None = Field(default=None, description="The fewest nodes to score for a pod.")


class SchedulerTuning(AgentSchedulerTuning):
    """A key that is not set leaves the scheduler at its own default."""

    schedule_period: Duration | None = Field(default=None, description="The pause between two scheduling cycles.")
    enable_pprof: bool | None = Field(default=None, description="Serve Go's profiles on the metrics port.")
    plugins_dir: str | None = Field(default=None, min_length=1, description="A folder of plugins to load.")


class PodGroupTuning(Tuning):
    """A key that is not set leaves the PodGroup controller at its own default."""

    worker_threads_for_podgroup: Count | None = Field(default=None, description="Threads that make PodGroups.")


class ControllerTuning(PodGroupTuning):
    """A key that is not set leaves the controller at its own default."""

    worker_threads: Count | None = Field(default=None, description="Threads that run jobs.")
    worker_threads_for_gc: Count | None = Field(default=None, description="Threads that delete finished jobs.")
    worker_threads_for_queue: Count | None = Field(default=None, description="Threads that update queues.")
    worker_threads_for_cronjob: Count | None = Field(default=None, description="Threads that run CronJobs.")
    controllers: CommaList = Field(default=[], description="The controllers to run: `*`, `+name` or `-name`.")


TUNINGS: dict[str, type[Tuning]] = {
    "scheduler": SchedulerTuning,
    "controller": ControllerTuning,
    "admission": Tuning,
    "agent-scheduler": AgentSchedulerTuning,
}


def _as_flag(value: Any) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={_as_flag(on)}" for name, on in value.items())
    if isinstance(value, list):
        return ",".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_setting(model: type[Tuning], flag: str, text: str) -> dict[str, Any] | None:
    """The key that says what a flag says, or None if only `extraArgs` can."""
    if (key := model.key_of(flag)) is None:
        return None
    value: object = text
    if flag == "feature-gates":
        value = dict(each.partition("=")[::2] for each in split_commas(text))
    try:
        return model.model_validate({key: value}).model_dump(by_alias=True, exclude_unset=True)
    except ValueError:
        return None

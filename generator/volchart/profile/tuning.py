"""Typed keys for the flags that most clusters set. Each key is its flag's name, in camelCase."""

from typing import Annotated, Any

from pydantic import Field

from volchart.profile.fields import CommaList, Duration, Model, split_commas

Count = Annotated[int, Field(ge=1, le=1_000_000)]


class Tuning(Model):
    """If you do not set a key, the program uses its own default."""

    kube_api_qps: Count | None = Field(default=None, description="The limit on requests per second to the API server.")
    kube_api_burst: Count | None = Field(
        default=None, description="The limit on a short burst of requests to the API server."
    )
    feature_gates: dict[str, bool] = Field(default={}, description="Feature gates, each set to true or false.")

    def flags(self) -> dict[str, str]:
        """The value of each flag that is set, by the flag's name."""
        given = {name: value for name, value in self if value not in (None, [], {})}
        return {name.replace("_", "-"): _as_flag(value) for name, value in given.items()}

    @classmethod
    def key_of(cls, flag: str) -> str | None:
        field = cls.model_fields.get(flag.replace("-", "_"))
        return field.alias if field else None


class AgentSchedulerTuning(Tuning):
    """If you do not set a key, the agent scheduler uses its own default."""

    node_worker_threads: Count | None = Field(
        default=None, description="The number of threads that process changes to nodes."
    )
    percentage_nodes_to_find: int | None = Field(
        default=None,
        ge=0,
        le=100,
        description="The percentage of nodes to score for a pod. With 0, it depends on the size of the cluster.",
    )
    minimum_feasible_nodes: Count | None = Field(
        default=None, description="The minimum number of nodes to score for a pod."
    )


class SchedulerTuning(AgentSchedulerTuning):
    """If you do not set a key, the scheduler uses its own default."""

    schedule_period: Duration | None = Field(default=None, description="The pause between two scheduling cycles.")
    enable_pprof: bool | None = Field(default=None, description="Serve Go's pprof endpoints on the metrics port.")
    plugins_dir: str | None = Field(
        default=None, min_length=1, description="A folder from which to load custom plugins."
    )


class PodGroupTuning(Tuning):
    """If you do not set a key, the PodGroup controller uses its own default."""

    worker_threads_for_podgroup: Count | None = Field(
        default=None, description="The number of threads that make PodGroups."
    )


class ControllerTuning(PodGroupTuning):
    """If you do not set a key, the controller uses its own default."""

    worker_threads: Count | None = Field(default=None, description="The number of threads that process jobs.")
    worker_threads_for_gc: Count | None = Field(
        default=None, description="The number of threads that delete finished jobs."
    )
    worker_threads_for_queue: Count | None = Field(
        default=None, description="The number of threads that update queues."
    )
    worker_threads_for_cronjob: Count | None = Field(
        default=None, description="The number of threads that process CronJobs."
    )
    controllers: CommaList = Field(
        default=[],
        description="The controllers to run. Write `*` for the default set, `+name` to add one, and `-name` to remove "
        "one.",
    )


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
    """The `tuning` entry that is equivalent to a flag, or None if the flag must go in `extraArgs`."""
    if (key := model.key_of(flag)) is None:
        return None
    value: object = text
    if flag == "feature-gates":
        value = dict(each.partition("=")[::2] for each in split_commas(text))
    try:
        return model.model_validate({key: value}).model_dump(by_alias=True, exclude_unset=True)
    except ValueError:
        return None

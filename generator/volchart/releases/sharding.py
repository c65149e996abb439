"""The flags that sharding gives a scheduler and the controller."""

from volchart.catalog.agents import SHARD_MODE_FLAG, SHARD_NAME_FLAG, SHARDING_CONTROLLER
from volchart.model.containers import parse_flags
from volchart.profile.control_plane import Controller
from volchart.profile.schedulers import AgentScheduler, VolcanoScheduler


def shard_arguments(scheduler: VolcanoScheduler | AgentScheduler) -> list[str]:
    if (sharding := scheduler.sharding).mode == "none":
        return []
    return [f"--{SHARD_MODE_FLAG}={sharding.mode}", f"--{SHARD_NAME_FLAG}={sharding.name or scheduler.name}"]


def sharding_controller_arguments(controller: Controller) -> list[str]:
    """If the profile has its own list of controllers, validation has checked that it includes this one."""
    wanted = controller.sharding.enabled and "controllers" not in parse_flags(controller.arguments)
    return [f"--controllers=*,+{SHARDING_CONTROLLER}"] if wanted else []

"""The `defaults` section, which applies to all components of a profile."""

from typing import Any

from pydantic import Field

from volchart.profile.fields import Provisioner
from volchart.profile.pods import PodSettings
from volchart.profile.schedulers import ActionConfiguration, Actions, PluginEntry, Tier, VolcanoScheduler

CONFIG_KEYS = ("actions", "plugins", "tiers", "configurations")


class Defaults(PodSettings):
    ignored_provisioners: list[Provisioner] = Field(
        default=[],
        description="Storage provisioners that have no CSI driver. Volcano then does not count their volumes against "
        "a queue.",
    )
    actions: Actions = Field(
        default=[], min_length=1, description="The actions of each Volcano scheduler that does not set `actions`."
    )
    plugins: list[PluginEntry] = Field(
        default=[], description="The plugins of each Volcano scheduler that sets neither `plugins` nor `tiers`."
    )
    tiers: list[Tier] | None = Field(
        default=None,
        min_length=1,
        description="The tiers of each Volcano scheduler that does not set `tiers`. A scheduler's `plugins` are "
        "merged into them.",
    )
    configurations: list[ActionConfiguration] = Field(
        default=[], description="The action arguments of each Volcano scheduler that does not set `configurations`."
    )

    def config_for(self, scheduler: VolcanoScheduler) -> dict[str, Any]:
        """The config keys that this scheduler inherits from `defaults`."""
        own = {key for key in CONFIG_KEYS if scheduler.given(key)} | ({"plugins"} if scheduler.tiers else set())
        return {key: getattr(self, key) for key in CONFIG_KEYS if self.given(key) and key not in own}

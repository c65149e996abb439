"""What a profile says once for all its components."""

from typing import Any

from pydantic import Field

from volchart.profile.fields import Provisioner
from volchart.profile.pods import PodSettings
from volchart.profile.schedulers import ActionConfiguration, Actions, PluginEntry, Tier, VolcanoScheduler

CONFIG_KEYS = ("actions", "plugins", "tiers", "configurations")


class Defaults(PodSettings):
    ignored_provisioners: list[Provisioner] = Field(
        default=[], description="Provisioners with no CSI driver, whose volumes Volcano must not count against a queue."
    )
    actions: Actions = Field(default=[], min_length=1, description="For each Volcano scheduler that sets none.")
    plugins: list[PluginEntry] = Field(
        default=[], description="For each Volcano scheduler that sets neither `plugins` nor `tiers`."
    )
    tiers: list[Tier] | None = Field(
        default=None,
        min_length=1,
        description="For each Volcano scheduler that sets none. Its `plugins` are laid over them.",
    )
    configurations: list[ActionConfiguration] = Field(
        default=[], description="For each Volcano scheduler that sets none."
    )

    def config_for(self, scheduler: VolcanoScheduler) -> dict[str, Any]:
        """The parts of its config that a scheduler takes from here."""
        own = {key for key in CONFIG_KEYS if scheduler.given(key)} | ({"plugins"} if scheduler.tiers else set())
        return {key: getattr(self, key) for key in CONFIG_KEYS if self.given(key) and key not in own}

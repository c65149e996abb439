"""Node sharding: a scheduler's use of a shard, and the controller that deals nodes into shards."""

from typing import Annotated, Literal

from pydantic import Field

from volchart.profile.fields import FreeForm, Model, ObjectName
from volchart.profile.pods import shorthand

ShardingMode = Literal["none", "soft", "hard"]


class Sharding(Model):
    mode: ShardingMode = Field(
        default="none", description="With `hard` it uses only its shard's nodes. With `soft` it prefers them."
    )
    name: ObjectName | None = Field(default=None, description="Its NodeShard. Default: the scheduler's name.")


class ShardingController(Model):
    enabled: bool = Field(default=False, description="Run the sharding controller, which makes the NodeShards.")
    config: FreeForm = Field(
        default={},
        description="Its config, with `schedulerConfigs`. Needs Volcano 1.15. Default: Volcano's two built-in shards.",
    )


ShardingEntry = Annotated[Sharding, shorthand("mode", ShardingMode, Sharding)]
ShardingControllerEntry = Annotated[ShardingController, shorthand("enabled", bool, ShardingController)]

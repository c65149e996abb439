"""Node sharding: how a scheduler uses its shard, and the controller that assigns nodes to shards."""

from typing import Annotated, Literal

from pydantic import Field

from volchart.profile.fields import FreeForm, Model, ObjectName, shorthand

ShardingMode = Literal["none", "soft", "hard"]


class Sharding(Model):
    mode: ShardingMode = Field(
        default="none",
        description="With `hard`, the scheduler uses only the nodes of its shard. With `soft`, it prefers them.",
    )
    name: ObjectName | None = Field(
        default=None, description="The name of the NodeShard. The default is the scheduler's name."
    )


class ShardingController(Model):
    enabled: bool = Field(default=False, description="Run the sharding controller, which makes the NodeShards.")
    config: FreeForm = Field(
        default={},
        description="The sharding controller's config, with the key `schedulerConfigs`. It needs Volcano 1.15 or "
        "later. The default is Volcano's two built-in shards.",
    )


ShardingEntry = Annotated[Sharding, shorthand("mode", ShardingMode, Sharding)]
ShardingControllerEntry = Annotated[ShardingController, shorthand("enabled", bool, ShardingController)]

"""Where each of a profile's images comes from, for copying it to a mirror."""

from dataclasses import replace
from typing import Any

from volchart.profile.model import Profile
from volchart.releases.stack import Stack, build_stack


def image_sources(stack: Stack) -> dict[str, str]:
    """Each image that the profile runs, and what it would be without `imageRegistry`."""
    profile = Profile.model_validate(_without_registry(stack.loaded.data))
    unmirrored = build_stack(replace(stack.loaded, profile=profile))
    pairs = (
        pair
        for mirrored, source in zip(stack.releases, unmirrored.releases, strict=True)
        for pair in zip(mirrored.claims.images, source.claims.images, strict=False)
    )
    return dict(sorted(pairs))


def _without_registry(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _without_registry(value) for key, value in data.items() if key != "imageRegistry"}
    return [_without_registry(item) for item in data] if isinstance(data, list) else data

"""The Volcano releases that volchart knows."""

from functools import cache
from typing import Any, NamedTuple

from semver import Version


class Series(NamedTuple):
    """What all patch releases of a minor version share."""

    kubernetes: tuple[tuple[int, int], tuple[int, int]]  # the oldest and newest that Volcano tests against
    crd_fingerprint: str  # a hash of the official CRDs' schemas
    preview: bool = False  # known from a pre-release alone, so the release itself may differ


SERIES = {
    (1, 12): Series(((1, 21), (1, 32)), "68f1edb300c5b469"),
    (1, 13): Series(((1, 23), (1, 33)), "67778b2c1d6a4c87"),
    (1, 14): Series(((1, 23), (1, 34)), "04a89c232a742b8a"),
    (1, 15): Series(((1, 24), (1, 35)), "91b2844722625c65"),
    (1, 16): Series(((1, 24), (1, 36)), "9d1a38d4c9583aa1", preview=True),
}

# The checksum of each release's official install manifest.
MANIFEST_SHA256 = {
    "1.12.0": "09ec9fd4679806b89938f0c6fe068eaebf428f237ff1e1992b63a82a94efcee2",
    "1.12.1": "29a6499d5cd43991bd28f9b260581fd087d8fbf026cbc39df5ed5bc4d13003c8",
    "1.12.2": "7484901d01973dd06b47b3b9e6688f86b79119921b8ab89aefec974e13250531",
    "1.12.3": "c892b59ab9a791d5988e5f5aad8561514952359defc5fcd5aa20d809af5e0811",
    "1.12.4": "628149d5508c1fb9fc6fba874f5039ca0957fd758bde22cd6434931946ebe55d",
    "1.13.0": "d9c36a587a6ac970f5d13e91f95fc53d1b21119b3781496f760b510aaf28b1ea",
    "1.13.1": "6d7e5f16a9cab73d0573717a0e31abeba0c6c6af881336f4442a8731a38b215f",
    "1.13.2": "5645da68e407e2977e79e8506559d0ac06adb2d223a143d126406e90b57aabb2",
    "1.13.3": "7159e2d75b81ad29f688a554b014c37ebe45bab8a72bdaec631b5b6f3b2d978b",
    "1.14.0": "f6ffcb7558d4c2ffbbb3a537141daeecc3d114e747c273d0db9b933fb38aa182",
    "1.14.1": "b5fc426e0984856ba2d9a3f327fb207430094af30ddc8f37a8d8b39fe5500239",
    "1.14.2": "583ecc73d85963aa0024cd82bce0431a1b516bbaf5a24c9a65fe623db2c365a7",
    "1.14.3": "566148496154c0598aca561415a481183b9be7d4626432d4a1d4ac552d924366",
    "1.14.4": "fe5626e9a3f3f363e9426b9c3c340a630892b0fb29e303be463239fdd11c974b",
    "1.15.0": "bf8f59bf0bf8ed85c1375e5612e18e09814b3e2bd4e17c6aaa36f69f221c7ea6",
    "1.15.1": "b5fb45a57bcd1132be7055354999d244266873710609afd1f162005772d15c41",
    "1.16.0-alpha.1": "9156426290780170c66abb7557f32c3e9839bcd1942a428a2739369315b9ebf4",
}

LATEST = str(max(each for each in map(Version.parse, MANIFEST_SHA256) if not each.prerelease))
SERIES_NAMES = {f"{major}.{minor}": (major, minor) for major, minor in SERIES}
OLDEST_SERIES, *_, NEWEST_SERIES = SERIES_NAMES

_LAST_PATCH = 999


class _Lookalike(Version):
    """A version that is newer than the catalog, and that is looked up as the minor version `like`."""

    like: str

    def compare(self, other: Any) -> int:  # the library compares a subclass only with its own kind
        return Version(*self.to_tuple()).compare(other)


def treated_like(version: Version, like: str | None) -> Version:
    """Applies `volcano.like`, if the version is newer than the catalog and the catalog has `like`."""
    if like not in SERIES_NAMES or not is_newer(version):
        return version
    lookalike = _Lookalike(*version.to_tuple())
    lookalike.like = like
    return lookalike


def like_of(version: Version) -> str:
    """The minor version that stands in for this one, if any does."""
    return version.like if isinstance(version, _Lookalike) else ""


def _in_catalog(version: Version) -> tuple[int, int, int]:
    like = like_of(version)
    return (*SERIES_NAMES[like], _LAST_PATCH) if like else (version.major, version.minor, version.patch)


class Span(NamedTuple):
    """The releases from `first` up to, but not including, `until`."""

    first: str = "1.12.0"
    until: str = "2.0.0"

    def has(self, version: Version) -> bool:
        return _numbers(self.first) <= _in_catalog(version) < _numbers(self.until)


@cache
def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


ALWAYS = Span()
SINCE_1_13 = Span("1.13.0")
SINCE_1_14 = Span("1.14.0")
SINCE_1_14_2 = Span("1.14.2")
SINCE_1_15 = Span("1.15.0")
SINCE_1_16 = Span("1.16.0")
EARLY_1_14 = Span("1.14.0", "1.14.2")
BEFORE_1_16 = Span(until="1.16.0")


def supported(version: Version) -> bool:
    return _in_catalog(version)[:2] in SERIES


def is_newer(version: Version) -> bool:
    """Whether its minor version came after all that the catalog has."""
    return (version.major, version.minor) > SERIES_NAMES[NEWEST_SERIES]


def is_preview(version: Version) -> bool:
    series = SERIES.get((version.major, version.minor))
    return bool(series and series.preview)


def may_have_more(version: Version) -> bool:
    """Whether it may have CRDs, flags, actions and plugins that the catalog lacks."""
    return is_newer(version) or (is_preview(version) and str(version) not in MANIFEST_SHA256)


def kubernetes_range(version: Version) -> tuple[tuple[int, int], tuple[int, int]]:
    return SERIES[_in_catalog(version)[:2]].kubernetes


def manifest_url(version: Version) -> str:
    return f"https://raw.githubusercontent.com/volcano-sh/volcano/v{version}/installer/volcano-development.yaml"

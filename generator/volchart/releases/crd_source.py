"""Exact CRDs from a user's files, checked against the profile's Volcano version."""

import hashlib
import json
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path

from semver import Version

from volchart.catalog.crds import crd_names
from volchart.catalog.versions import NEWEST_SERIES, SERIES, SERIES_NAMES, like_of, may_have_more
from volchart.files.manifests import Manifest, load_manifests
from volchart.files.reading import MIB, read_bytes, refusal
from volchart.model.fields import list_at, text_at, value_at
from volchart.model.labels import CRD_SCHEMA_ANNOTATION
from volchart.model.objects import is_builtin
from volchart.model.owners import release_of

VERSION_ANNOTATION = "volchart.io/volcano-version"
MAX_SOURCE_BYTES = 32 * MIB
MAX_SOURCE_FILES = 1000

_PULL = "run `volchart crds pull` for this profile"


_Contents = tuple[tuple[bytes, str], ...]  # each file's bytes and name


def read_crds(path: Path) -> list[Manifest]:
    """The CRDs in a manifest, or in the manifests of a folder and those below it."""
    return _crds_in(_contents(path))


def exact_crds(path: Path, version: Version, skip: Collection[str]) -> tuple[Manifest, ...]:
    """Read the CRDs at `path`, and apply `select_crds` to them."""
    return _selected(_contents(path), version, like_of(version), str(path), frozenset(skip))


def _contents(path: Path) -> _Contents:
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.suffix.lower() in (".yaml", ".yml", ".json"))
        if len(files) > MAX_SOURCE_FILES or sum(file.lstat().st_size for file in files) > MAX_SOURCE_BYTES:
            limit = f"{MAX_SOURCE_FILES} files or {MAX_SOURCE_BYTES // MIB} MiB"
            raise refusal(str(path), 0, f"holds more than the limit of {limit}", "name the folder with the CRDs alone")
    return tuple((read_bytes(file, MAX_SOURCE_BYTES), str(file)) for file in files)


def _crds_in(contents: _Contents) -> list[Manifest]:
    manifests = (each for data, file in contents for each in load_manifests(data, file))
    return [each for each in manifests if each.get("kind") == "CustomResourceDefinition"]


@lru_cache(maxsize=8)  # many clusters' profiles name the same few files
def _selected(
    contents: _Contents, version: Version, _like: str, source: str, skip: frozenset[str]
) -> tuple[Manifest, ...]:
    """`_like` is only part of the cache key, because versions compare equal by their numbers alone."""
    return select_crds(_crds_in(contents), version, source, skip)


def select_crds(
    manifests: Iterable[Manifest], version: Version, source: str, skip: Collection[str] = ()
) -> tuple[Manifest, ...]:
    """The CRDs that this version needs, without the metadata of the cluster or chart that they came from."""
    found = _volcano_crds(manifests, source)
    wanted = [name for name in crd_names(version) if name not in skip]
    if other := _other_series(found, version):
        raise refusal(source, 0, f"holds the CRDs of Volcano {other}, not those of {version}", _PULL)
    if missing := [name for name in wanted if name not in found]:
        lacks = "holds none of the CRDs" if len(missing) == len(wanted) else f"lacks {', '.join(missing)}, of the CRDs"
        raise refusal(source, 0, f"{lacks} that Volcano {version} needs", _PULL)
    if may_have_more(version):
        wanted = sorted({*wanted, *(name for name in _of_one_install(found, wanted) if name not in skip)})
    return tuple(_cleaned(found[name]) for name in wanted)


def _of_one_install(crds: dict[str, Manifest], known: list[str]) -> list[str]:
    """Leave out CRDs that are in Volcano's API groups but belong to another Helm release."""
    owners = {None, *(release_of(crds[name]) for name in known)}
    return [name for name, crd in crds.items() if release_of(crd) in owners]


def series_of_crds(manifests: Iterable[Manifest]) -> list[str]:
    """The minor versions whose official schemas these CRDs have."""
    return _matching_series(_volcano_crds(manifests, "the cluster"))


def _volcano_crds(manifests: Iterable[Manifest], source: str) -> dict[str, Manifest]:
    found: dict[str, Manifest] = {}
    for crd in manifests:
        name = text_at(crd, "metadata", "name")
        if crd.get("kind") != "CustomResourceDefinition" or not name.endswith(".volcano.sh"):
            continue
        if crd.get("apiVersion") == "apiextensions.k8s.io/v1beta1":  # Volcano's source has these too
            continue
        versions = list_at(crd, "spec", "versions")
        if not versions or not all(isinstance(value_at(each, "schema"), dict) for each in versions):
            raise refusal(source, 0, f"its CRD {name} has no `spec.versions` with a schema", _PULL)
        if found.setdefault(name, crd)["spec"] != crd["spec"]:
            raise refusal(source, 0, f"holds two different CRDs named {name}", "keep one version's files there")
    return found


def _other_series(crds: dict[str, Manifest], version: Version) -> str | None:
    """The minor version that these CRDs are known to be for, if it is not the wanted one."""
    own = f"{version.major}.{version.minor}"
    for crd in crds.values():
        if (stamp := text_at(crd, "metadata", "annotations", VERSION_ANNOTATION)) and not stamp.startswith(f"{own}."):
            return stamp
    # A version that is newer than the catalog may have the same schemas as the newest known one.
    expected = NEWEST_SERIES if like_of(version) else own
    if expected in SERIES_NAMES and _has_schemas_of(crds, expected):
        return None
    return next(reversed(_matching_series(crds)), None)


def _matching_series(crds: dict[str, Manifest]) -> list[str]:
    return [name for name in SERIES_NAMES if _has_schemas_of(crds, name)]


def _has_schemas_of(crds: dict[str, Manifest], series_name: str) -> bool:
    numbers = SERIES_NAMES[series_name]
    return _fingerprint(crds, crd_names(Version(*numbers))) == SERIES[numbers].crd_fingerprint


def _fingerprint(crds: dict[str, Manifest], names: Collection[str]) -> str | None:
    if not crds.keys() >= set(names):
        return None
    schemas = {name: [served["schema"] for served in crds[name]["spec"]["versions"]] for name in names}
    try:
        return hashlib.sha256(json.dumps(schemas, sort_keys=True).encode()).hexdigest()[:16]
    except TypeError:  # some keys are not strings, so this is not an official CRD
        return None


def _cleaned(crd: Manifest) -> Manifest:
    spec = {key: value for key, value in crd["spec"].items() if (key, value) != ("conversion", {"strategy": "None"})}
    builtin = {"annotations": {CRD_SCHEMA_ANNOTATION: "builtin"}} if is_builtin(crd) else {}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": crd["metadata"]["name"], **builtin},
        "spec": spec,
    }

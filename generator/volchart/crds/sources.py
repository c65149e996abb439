"""Reading manifests from each kind of place that `crds pull --from` can name."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from semver import Version

from volchart.catalog import versions
from volchart.crds.download import download, public_form
from volchart.errors import VolchartError, suggest
from volchart.files.manifests import Manifest, load_manifests
from volchart.helm.adapter import chart_folder
from volchart.helm.program import HelmError, run_helm
from volchart.kube.client import Kube, in_parallel
from volchart.model import kinds
from volchart.model.objects import name_of
from volchart.releases.crd_source import read_crds

OFFICIAL = "official"
CLUSTER = "cluster"

_GZIP = b"\x1f\x8b"
_CHART_SECONDS = 120
_BY_FILE = "or save the file by other means and pass its path to --from"


@dataclass(frozen=True)
class Source:
    label: str  # safe to print and to commit
    manifests: list[Manifest]
    verified: bool = False  # against the SHA-256 of the official release


def read_source(source: str, version: Version, *, plain_http: bool = False) -> Source:
    """Any source but the cluster."""
    if source == OFFICIAL:
        return _official(version)
    if source.startswith("oci://"):
        return _registry(source, version, plain_http)
    if re.match("https?://", source, re.IGNORECASE):
        return _url(source, version)
    if re.search("://|:.*@", source) and not os.path.lexists(source):  # it may contain a password, so do not quote it
        raise VolchartError(f"cannot read from {source.partition(':')[0]}://", "use https://, oci:// or a path")
    return _local(source)


def _official(version: Version) -> Source:
    url = versions.manifest_url(version)
    if str(version) not in versions.MANIFEST_SHA256:
        message = f"this volchart knows no checksum for Volcano {version}"
        raise VolchartError(message, f"to use that release unchecked, pass --from {url}")
    data = download(url, f"check the network and HTTPS_PROXY, use --from cluster, {_BY_FILE}")
    if not _is_official(data, version):
        message = f"{url} has the SHA-256 {hashlib.sha256(data).hexdigest()}, not that of Volcano {version}"
        raise VolchartError(message, "nothing was saved; find out what changed the download")
    return Source(url, load_manifests(data, url), verified=True)


def _is_official(data: bytes, version: Version) -> bool:
    return hashlib.sha256(data).hexdigest() == versions.MANIFEST_SHA256.get(str(version))


def _url(url: str, version: Version) -> Source:
    label, data = public_form(url), download(url, f"check the address, {_BY_FILE}")
    if not data.startswith(_GZIP):
        return Source(label, load_manifests(data, label), _is_official(data, version))
    with chart_folder({"chart.tgz": data}) as folder:
        return Source(label, _template(folder / "chart.tgz", label))


def _registry(reference: str, version: Version, plain_http: bool) -> Source:
    if re.search("@(?!sha256:)", reference):  # a password may contain a /, and the message must not show it
        raise VolchartError("an oci:// address takes no user or password", "run `helm registry login` first")
    path = reference.removeprefix("oci://").partition("/")[2]
    label = reference if re.search("[:@]", path) else f"{reference.rstrip('/')}:{version}"
    return Source(label, _template(label, label, *(["--plain-http"] if plain_http else [])))


def _local(source: str) -> Source:
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (never raises)
    if not source or not os.path.lexists(path):
        hint = suggest(source, (OFFICIAL, CLUSTER), "give official, cluster, a URL, an oci:// chart or a path")
        raise VolchartError(f'the source "{source}" does not exist', hint)
    chart = path.parent if path.name == "Chart.yaml" else path
    if (chart / "Chart.yaml").is_file() or path.name.endswith((".tgz", ".tar.gz")):
        return Source(source, _template(chart.absolute(), source))
    return Source(source, read_crds(path))


def _template(chart: Path | str, label: str, *flags: str) -> list[Manifest]:
    try:
        rendered = run_helm("template", "volcano", chart, "--include-crds", *flags, timeout=_CHART_SECONDS)
    except HelmError as error:
        raise VolchartError(f"cannot read the chart {label}: {error.message}", error.hint or _way_out(error)) from None
    # Helm 4.2.1 and later print a report of the pull before the first document, and it is not always valid YAML.
    return load_manifests(rendered.stdout.partition(b"---\n")[2], label)


def _way_out(error: HelmError) -> str:
    if re.search("credential not found|unauthorized|denied", error.stderr, re.IGNORECASE):
        return "run `helm registry login` first"
    if "HTTP response to HTTPS client" in error.stderr:
        return "pass --plain-http for a registry without TLS"
    if re.search(r": not found|name unknown", error.stderr):
        return "check the path, and give the chart's version as in oci://HOST/PATH/CHART:1.2.3"
    return "check that `helm template` can render it"


def live_crds(kube: Kube) -> list[Manifest]:
    # A cluster's other CRDs can run to many megabytes, so only names are listed.
    names = [name for name in map(name_of, kube.list(kinds.CRD, metadata_only=True)) if name.endswith(".volcano.sh")]
    return list(filter(None, in_parallel(lambda name: kube.get(kinds.CRD, name), names)))

"""Helm's release records. Reading the Secrets directly avoids starting a Helm process for each release."""

import base64
import gzip
import json
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from volchart.errors import VolchartError
from volchart.files.manifests import Manifest, dump_yaml, parse_manifests
from volchart.model.objects import name_of, namespace_of, with_metadata

_DOCUMENT = re.compile(r"^(---\n# Source: [^\n]*\n)(.*?)(?=^---$|\Z)", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Record:
    """One revision of a release. Its content is unpacked when first read."""

    secret: Manifest = field(repr=False)

    @property
    def labels(self) -> dict[str, str]:
        return dict(self.secret["metadata"]["labels"])

    @property
    def name(self) -> str:
        return self.labels["name"]

    @property
    def namespace(self) -> str:
        return namespace_of(self.secret)

    @property
    def secret_name(self) -> str:
        return name_of(self.secret)

    @property
    def revision(self) -> int:
        return int(self.labels["version"])

    @property
    def status(self) -> str:
        return self.labels.get("status", "unknown")

    @property
    def came_up(self) -> bool:
        """Whether this revision was installed successfully."""
        return self.status in ("deployed", "superseded")

    @property
    def pending(self) -> bool:
        return self.status.startswith("pending-")

    @cached_property
    def content(self) -> dict[str, Any]:
        try:
            packed = base64.b64decode(base64.b64decode(self.secret["data"]["release"]))
            content: dict[str, Any] = json.loads(gzip.decompress(packed) if packed[:2] == b"\x1f\x8b" else packed)
        except (KeyError, ValueError, OSError, EOFError, zlib.error):
            raise self._damaged() from None
        return content

    @property
    def info(self) -> dict[str, Any]:
        return self.content.get("info") or {}

    @property
    def chart(self) -> dict[str, Any]:
        return self.content.get("chart") or {}

    @property
    def chart_metadata(self) -> dict[str, Any]:
        return self.chart.get("metadata") or {}

    @cached_property
    def manifests(self) -> list[Manifest]:
        return parse_manifests(self.content.get("manifest") or "", f"revision {self.revision} of {self.name}")

    @property
    def values(self) -> dict[str, Any]:
        """The values that were given in addition to the chart's defaults."""
        return self.content.get("config") or {}

    @property
    def chart_files(self) -> dict[str, bytes]:
        """The chart that this revision was made from. Its YAML files come back as JSON, without comments."""
        entries = [*(self.chart.get("templates") or ()), *(self.chart.get("files") or ())]
        files = {entry["name"]: base64.b64decode(entry["data"] or "") for entry in entries}
        if any(name.startswith("/") or ".." in name.split("/") for name in files):
            raise self._damaged()
        if self.chart.get("schema"):
            files["values.schema.json"] = base64.b64decode(self.chart["schema"])
        files["Chart.yaml"] = json.dumps(self.chart_metadata, ensure_ascii=False).encode()
        files["values.yaml"] = json.dumps(self.chart.get("values") or {}, ensure_ascii=False).encode()
        return files

    def _damaged(self) -> VolchartError:
        message = f"Helm's record in the Secret {self.namespace}/{self.secret_name} is damaged"
        return VolchartError(message, "delete that Secret; the release's objects stay")

    def with_status(self, status: str, description: str) -> "Record":
        return self._with({"info": self.info | {"status": status, "description": description}}, {"status": status})

    def with_objects(self, kind: str, edit: Callable[[Manifest], Manifest]) -> "Record":
        """A copy in which every object of one kind is edited. Returns `self` if nothing changes."""

        def edited(document: re.Match[str]) -> str:
            if f"\nkind: {kind}\n" not in document[0]:
                return document[0]
            [before] = parse_manifests(document[2], self.secret_name)
            return document[0] if edit(before) == before else document[1] + dump_yaml(edit(before))

        manifest = self.content.get("manifest") or ""
        changed = _DOCUMENT.sub(edited, manifest)
        return self if changed == manifest else self._with({"manifest": changed}, {})

    def _with(self, content: dict[str, Any], labels: dict[str, str]) -> "Record":
        packed = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(self.content | content).encode())))
        return Record(with_metadata(self.secret, labels=self.labels | labels) | {"data": {"release": packed.decode()}})

"""Reading a cluster with whatever rights the user has, and keeping a list of what was refused."""

from collections.abc import Collection, Iterator
from itertools import chain, islice

from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.errors import ForbiddenError
from volchart.model.kinds import Kind
from volchart.model.objects import name_of


class Reader:
    def __init__(self, kube: Kube, required: Collection[Kind] = ()) -> None:
        """Being refused one of the `required` kinds is an error."""
        self.kube, self._required = kube, required
        self._refused: set[str] = set()

    @property
    def unread(self) -> list[str]:
        return sorted(self._refused)

    def stream(
        self,
        kind: Kind,
        namespace: str | None = None,
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
    ) -> Iterator[Manifest] | None:
        """List the objects a page at a time. Return None, not an empty list, if the user may not list them."""
        items = self.kube.list(kind, namespace, labels=labels, fields=fields, metadata_only=metadata_only)
        try:
            return chain(list(islice(items, 1)), items)
        except ForbiddenError as denial:
            self._refuse(kind, namespace, denial)
            return None

    def named(
        self, kind: Kind, namespace: str | None = None, *, metadata_only: bool = False
    ) -> dict[str, Manifest] | None:
        items = self.stream(kind, namespace, metadata_only=metadata_only)
        return None if items is None else {name_of(item): item for item in items}

    def get(self, kind: Kind, name: str, namespace: str | None = None) -> Manifest | None:
        """Return an empty dict if the object does not exist, and None if the user may not read it."""
        try:
            return self.kube.get(kind, name, namespace) or {}
        except ForbiddenError as denial:
            self._refuse(kind, namespace, denial)
            return None

    def _refuse(self, kind: Kind, namespace: str | None, denial: ForbiddenError) -> None:
        if kind in self._required:
            raise denial
        scope = f" in {namespace or 'all namespaces'}" if kind.namespaced else ""
        self._refused.add(kind.resource + scope)

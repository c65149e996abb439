"""What all Kubernetes objects have in common."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from volchart.files.manifests import Manifest
from volchart.model import kinds
from volchart.model.fields import list_at, map_at, text_at, true_at
from volchart.model.kinds import Kind
from volchart.model.labels import CRD_SCHEMA_ANNOTATION

# The state fields of a Pod or PodGroup, a Volcano Job, a SparkApplication and a RayJob. Other jobs have conditions.
_STATE_FIELDS = (("phase",), ("state", "phase"), ("applicationState", "state"), ("jobDeploymentStatus",))
_FINISHED = ("Succeeded", "Failed", "Complete", "Completed", "Terminated", "Aborted")


class ObjectRef(NamedTuple):
    group: str
    kind: str
    namespace: str  # empty for a cluster-scoped object
    name: str

    @classmethod
    def of(cls, manifest: Manifest) -> "ObjectRef":
        metadata = manifest["metadata"]
        group = manifest["apiVersion"].rpartition("/")[0]
        return cls(group, manifest["kind"], metadata.get("namespace", ""), metadata["name"])

    def is_a(self, kind: Kind) -> bool:
        return (self.group, self.kind) == (kind.group, kind.name)

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


class Lease(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def name_of(manifest: Manifest) -> str:
    return text_at(manifest, "metadata", "name") or text_at(manifest, "metadata", "generateName")


def title_of(manifest: Manifest) -> str:
    """As in `Deployment data/web`."""
    place = "/".join(filter(None, [namespace_of(manifest), name_of(manifest)]))
    return f"{text_at(manifest, 'kind')} {place}".strip()


def namespace_of(manifest: Manifest) -> str:
    return text_at(manifest, "metadata", "namespace")


def uid_of(manifest: Manifest) -> str:
    return text_at(manifest, "metadata", "uid")


def labels_of(manifest: Manifest | None) -> dict[str, str]:
    return map_at(manifest, "metadata", "labels")


def annotations_of(manifest: Manifest | None) -> dict[str, str]:
    return map_at(manifest, "metadata", "annotations")


def selector_of(workload: Manifest) -> dict[str, str]:
    return map_at(workload, "spec", "selector", "matchLabels")


def condition(manifest: Manifest | None, name: str) -> dict[str, Any]:
    return next((each for each in list_at(manifest, "status", "conditions") if each.get("type") == name), {})


def controller_of(manifest: Manifest) -> Manifest:
    """The owner reference of whatever manages this object; empty if nothing does."""
    owners = list_at(manifest, "metadata", "ownerReferences")
    return next((owner for owner in owners if true_at(owner, "controller")), {})


def is_finished(manifest: Manifest) -> bool:
    states = [text_at(manifest, "status", *path).capitalize() for path in _STATE_FIELDS]
    conditions = list_at(manifest, "status", "conditions")
    states += [text_at(each, "type") for each in conditions if text_at(each, "status") == "True"]
    return any(state in _FINISHED for state in states)


def holds_user_data(ref: ObjectRef) -> bool:
    """CRDs and Queues, which volchart never deletes, whatever their annotations say."""
    return ref.is_a(kinds.CRD) or is_queue(ref)


def is_queue(ref: ObjectRef) -> bool:
    return ref.is_a(kinds.QUEUE)


def is_webhook(ref: ObjectRef) -> bool:
    return ref.kind.endswith("WebhookConfiguration")


def list_annotation(manifest: Manifest, key: str) -> list[str]:
    return text_at(manifest, "metadata", "annotations", key).replace(",", " ").split()


def with_metadata(manifest: Manifest, **fields: object) -> Manifest:
    """A copy, with these fields of its metadata replaced."""
    return manifest | {"metadata": manifest["metadata"] | fields}


def json_annotation(manifest: Manifest, key: str) -> Any:
    """None if the annotation is missing or is not valid JSON."""
    try:
        return json.loads(text_at(manifest, "metadata", "annotations", key))
    except ValueError:
        return None


def annotated(manifest: Manifest, annotations: Mapping[str, str]) -> Manifest:
    """A copy, with these annotations added."""
    return with_metadata(manifest, annotations={**annotations_of(manifest), **annotations})


def is_builtin(crd: Manifest) -> bool:
    return text_at(crd, "metadata", "annotations", CRD_SCHEMA_ANNOTATION) == "builtin"

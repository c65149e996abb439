"""A workload of any kind, reduced to what decides where its pods go."""

from dataclasses import dataclass, field
from typing import NamedTuple

from volchart.errors import Edit
from volchart.files.manifests import Manifest
from volchart.workloads.fields import FieldPath, text_at
from volchart.workloads.resources import Amounts
from volchart.workloads.rules import Rule

QUEUE_ANNOTATION = "scheduling.volcano.sh/queue-name"  # on a pod: the queue of the PodGroup to make for it
QUEUE_LABEL = "volcano.sh/queue-name"  # on a pod that has a PodGroup: a record of its queue
GROUP_ANNOTATION = "scheduling.k8s.io/group-name"
MIN_MEMBER_ANNOTATION = "scheduling.volcano.sh/group-min-member"
DEFAULT_SCHEDULER = "default-scheduler"
VOLCANO = "volcano"


class Setting(NamedTuple):
    """A field that takes effect. `value` is empty while it is unset, and `path` is then where it belongs."""

    path: FieldPath
    value: str


def setting(manifest: Manifest, *paths: FieldPath) -> Setting:
    """The first of these fields that is set, else the last."""
    return next((Setting(path, value) for path in paths if (value := text_at(manifest, *path))), Setting(paths[-1], ""))


@dataclass(frozen=True)
class PodRole:
    """Pods that are alike: a template, a task, Spark's executors."""

    name: str  # empty if the workload has only one
    metadata: FieldPath  # where the pods' annotations and labels are written
    scheduler: Setting
    queue: Setting
    group: str = ""  # a PodGroup that the user named, whose queue wins
    implied_scheduler: str | None = DEFAULT_SCHEDULER  # if none is named; None for the cluster's default for jobs
    operator: str = ""  # one that knows Volcano under the name `volcano` only
    replicas: int = 1
    requests: Amounts = field(default_factory=dict)


@dataclass(frozen=True)
class Gang:
    """The least that must fit in the queue at once."""

    path: FieldPath
    members: int
    needs: Amounts
    pods: int | None = None  # how many pods the workload makes, where that is known


@dataclass(frozen=True)
class Workload:
    manifest: Manifest
    roles: tuple[PodRole, ...]
    gang: Gang | None = None
    outer_metadata: tuple[FieldPath, ...] = (("metadata",),)  # metadata that is not the pods' own

    @property
    def kind(self) -> str:
        return text_at(self.manifest, "kind")

    @property
    def namespace(self) -> str:
        return text_at(self.manifest, "metadata", "namespace")


@dataclass(frozen=True)
class Fault:
    """A rule that a workload breaks, at one of its fields."""

    rule: Rule
    path: FieldPath
    message: str
    hint: str
    edits: tuple[Edit, ...] = ()  # the repair, if only one makes sense


def name_of(manifest: Manifest) -> str:
    return text_at(manifest, "metadata", "name") or text_at(manifest, "metadata", "generateName")


def group_of(manifest: Manifest) -> str:
    return text_at(manifest, "apiVersion").rpartition("/")[0]


def ignored_rules(manifest: Manifest) -> tuple[str, ...]:
    return tuple(text_at(manifest, "metadata", "annotations", "volchart.io/ignore").replace(",", " ").split())


def title_of(manifest: Manifest) -> str:
    """As in `Deployment data/web`."""
    place = "/".join(filter(None, [text_at(manifest, "metadata", "namespace"), name_of(manifest)]))
    return f"{text_at(manifest, 'kind')} {place}".strip()

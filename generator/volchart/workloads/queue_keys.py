"""Finding the annotations and labels by which someone meant to name a queue."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from volchart.errors import KeyPath
from volchart.files.manifests import Manifest
from volchart.model.fields import map_at, text_at
from volchart.model.labels import QUEUE_ANNOTATION, QUEUE_LABEL
from volchart.workloads.model import Setting


def named_queues(manifest: Manifest, metadata: KeyPath) -> Iterator[Setting]:
    for section in ("annotations", "labels"):
        for key, value in map_at(manifest, *metadata, section).items():
            if means_queue(key) and text_at(value):
                yield Setting((*metadata, section, key), text_at(value))


@lru_cache(maxsize=4096)
def means_queue(key: str) -> bool:
    """True for Volcano's two queue keys and their misspellings. False for the keys of Kueue and YuniKorn."""
    if key in (QUEUE_ANNOTATION, QUEUE_LABEL):
        return True
    prefix, _, name = key[:100].lower().replace("_", "-").rpartition("/")
    if not prefix:
        prefix, _, name = name.rpartition(".")
    ours = prefix == "scheduling.k8s.io" or any(_alike(part, "volcano") for part in prefix.split("."))
    return ours and (name == "queue" or _alike(name, "queue-name"))


def _alike(word: str, right: str) -> bool:
    return SequenceMatcher(None, word, right).ratio() >= 0.8

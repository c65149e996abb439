"""The journal: a Secret that holds the original install for as long as an adoption is unfinished.

Halfway through, some live objects are upstream's and some are volchart's. A resumed run reads the journal instead.
"""

import base64
import dataclasses
import gzip
import json
import zlib
from dataclasses import dataclass

from volchart.adopt.install import Install
from volchart.errors import VolchartError
from volchart.kube.client import Kube
from volchart.model import kinds

NAME = "volchart-adoption"
_KEY = "adoption.json.gz"
_FORMAT = 1


@dataclass(frozen=True)
class Journal:
    profile: str
    install: Install
    backup: str  # the folder, on the machine of the first run


def read_journal(kube: Kube, namespace: str) -> Journal | None:
    secret = kube.get(kinds.SECRET, NAME, namespace)
    if secret is None:
        return None
    try:
        content = json.loads(gzip.decompress(base64.b64decode(secret["data"][_KEY])))
        if content["format"] != _FORMAT:
            raise VolchartError("a newer volchart began this adoption", "finish it with that version")
        lists = {key: tuple(value) for key, value in content["install"].items() if isinstance(value, list)}
        install = Install(**content["install"] | lists)
        return Journal(content["profile"], install, content["backup"])
    except (KeyError, TypeError, AttributeError, ValueError, OSError, EOFError, zlib.error):
        message = f"the Secret {namespace}/{NAME}, which records an unfinished adoption, is damaged"
        raise VolchartError(message, "run this command with --undo, then adopt again") from None


def write_journal(kube: Kube, journal: Journal) -> None:
    packed = gzip.compress(json.dumps({"format": _FORMAT, **dataclasses.asdict(journal)}).encode())
    metadata = {"name": NAME, "namespace": journal.install.namespace}
    data = {_KEY: base64.b64encode(packed).decode()}
    kube.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})


def close_journal(kube: Kube, namespace: str) -> None:
    kube.delete(kinds.SECRET, NAME, namespace)

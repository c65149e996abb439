"""Finding the workload files that a command line names."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from volchart.errors import VolchartError
from volchart.files.reading import MIB, read_bytes, refusal
from volchart.workloads.limits import MAX_FILE_BYTES

STDIN = "-"
_SUFFIXES = (".yaml", ".yml", ".json")


class Input(NamedTuple):
    name: str
    piped: bytes | None = None  # stdin can be read only once; files are read when needed, to keep memory flat

    def read(self) -> bytes:
        if self.piped is None:
            return read_bytes(Path(self.name), MAX_FILE_BYTES)
        if len(self.piped) > MAX_FILE_BYTES:
            raise refusal(self.name, 0, f"is larger than the limit of {MAX_FILE_BYTES // MIB} MiB", "split it")
        return self.piped


@dataclass
class Inputs:
    files: list[Input] = field(default_factory=list)
    charts: list[Path] = field(default_factory=list)  # Helm charts, whose templates are not YAML and are skipped


def find_inputs(arguments: Sequence[str], stdin: BinaryIO) -> Inputs:
    found = Inputs()
    seen = set()
    for argument in dict.fromkeys(arguments):
        if argument == STDIN:
            found.files.append(Input("<stdin>", stdin.read(MAX_FILE_BYTES + 1)))
            continue
        for path in _files_at(Path(argument)):
            if chart := _chart_of(path):
                found.charts += [] if chart in found.charts else [chart]
            elif path.is_fifo():  # as in <(kustomize build)
                found.files.append(Input(str(path), read_bytes(path, MAX_FILE_BYTES)))
            elif path.resolve() not in seen:
                seen.add(path.resolve())
                found.files.append(Input(str(path)))
    return found


def _files_at(path: Path) -> Iterator[Path]:
    if not os.path.exists(path):  # noqa: PTH110, as Path.exists raises for a name that is too long
        raise VolchartError(f"{path} does not exist", "name a file or a folder, or - for stdin")
    if not path.is_dir():
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=_refuse_folder):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name != "node_modules")
        paths = (Path(folder, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))
        yield from (
            each for each in paths if each.is_file() and not each.name.startswith(".") and not _is_other_json(each)
        )


def _is_other_json(path: Path) -> bool:
    """Whether this JSON file is not a manifest. Such files are skipped, because they may be huge or have comments."""
    if path.suffix.lower() != ".json":
        return False
    try:
        with path.open("rb") as file:
            return b"apiVersion" not in file.read(MAX_FILE_BYTES).replace(b"\0", b"")  # UTF-16 pads with zeros
    except OSError:
        return False  # reported when it is read


def _refuse_folder(error: OSError) -> None:
    raise VolchartError(f"{error.filename} cannot be read: {error.strerror}", "check its permissions")


def _chart_of(path: Path) -> Path | None:
    """The Helm chart of which this file is a template. `helm template --output-dir` writes no Chart.yaml."""
    charts = (folder.parent for folder in path.parents if folder.name == "templates")
    return next((chart for chart in charts if (chart / "Chart.yaml").is_file()), None)

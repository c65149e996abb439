"""Chart archives that are the same bytes on every machine, in every time zone."""

import io
import struct
import tarfile
import zlib
from collections.abc import Mapping

from volchart.errors import VolchartError

_GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"  # no name, no time, no operating system
_BLOCK = 0xFFFF


def pack(chart: str, files: Mapping[str, bytes]) -> bytes:
    """A .tgz with `files` under the folder `chart`. Chart.yaml comes first, as in Helm's own archives."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.PAX_FORMAT, encoding="utf-8") as archive:
        for name in sorted(files, key=lambda name: (name != "Chart.yaml", name)):
            entry = tarfile.TarInfo(_inside(f"{chart}/{name}"))  # owned by root, with mode 0644 and time 0
            entry.size = len(files[name])
            archive.addfile(entry, io.BytesIO(files[name]))
    return _gzip(buffer.getvalue())


def _inside(path: str) -> str:
    if "\\" in path or "\0" in path or {"", ".", ".."} & set(path.split("/")):
        raise VolchartError(f"the archive entry {path!r} would not unpack inside its chart's folder")
    return path


def _gzip(data: bytes) -> bytes:
    """Stores without compressing: zlib and zlib-ng give different bytes for the same input, even at level 0."""
    parts = [_GZIP_HEADER]
    for start in range(0, len(data), _BLOCK):
        block = data[start : start + _BLOCK]
        is_last = start + _BLOCK >= len(data)
        parts += [struct.pack("<?HH", is_last, len(block), len(block) ^ 0xFFFF), block]
    return b"".join([*parts, struct.pack("<II", zlib.crc32(data), len(data))])

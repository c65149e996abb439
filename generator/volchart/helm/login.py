"""A registry login for one run, in Docker's format. It is never written to disk, so a killed run cannot leave it."""

import base64
import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

_HELPER = "volchart"
_HELPER_SCRIPT = """#!/bin/sh
printf %s "$VOLCHART_REGISTRY_LOGIN"
"""


@contextlib.contextmanager
def temporary_login(config: Path, server: str, username: str, password: str) -> Iterator[dict[str, str]]:
    """Create `config`, which must be in a private folder. Yield the environment that a program needs to use it."""
    auth = base64.b64encode(f"{username}:{password}".encode()).decode()
    with _in_memory(json.dumps({"auths": {server: {"auth": auth}}})) as file:
        if file:
            config.symlink_to(file)
            yield {}
            return
    # A credential helper is only the fallback, because the temporary folder may be mounted noexec.
    config.write_text(json.dumps({"credHelpers": {server: _HELPER}}))
    helper = config.with_name(f"docker-credential-{_HELPER}")
    helper.write_text(_HELPER_SCRIPT)
    helper.chmod(0o700)
    yield {
        "PATH": os.pathsep.join([str(config.parent), *os.get_exec_path()]),
        "VOLCHART_REGISTRY_LOGIN": json.dumps({"Username": username, "Secret": password}),
    }


@contextlib.contextmanager
def _in_memory(content: str) -> Iterator[Path | None]:
    """A file that only this user can open, and that disappears with this process. None unless on Linux."""
    try:
        descriptor = os.memfd_create("volchart-login")
        process = Path("/proc/self").resolve(strict=True)
    except (AttributeError, OSError):
        yield None
        return
    with os.fdopen(descriptor, "w") as file:
        file.write(content)
        file.flush()
        yield process / "fd" / str(descriptor)

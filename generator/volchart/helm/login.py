"""A registry login for one run, in Docker's format. It never reaches a disk, so even a killed run leaves none."""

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
def lent_login(config: Path, server: str, username: str, password: str) -> Iterator[dict[str, str]]:
    """Makes `config`, in a private folder. Gives the environment that a program needs to use it."""
    auth = base64.b64encode(f"{username}:{password}".encode()).decode()
    with _in_memory(json.dumps({"auths": {server: {"auth": auth}}})) as file:
        if file:
            config.symlink_to(file)
            yield {}
            return
    # Second choice, since a temporary folder can be noexec.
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
    """A file that only this user can open, and that ends with this process. None on systems other than Linux."""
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

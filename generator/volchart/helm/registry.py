"""Reads and writes charts in an OCI registry. It runs Helm, so that Helm's and Docker's logins both work."""

import contextlib
import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from volchart.errors import VolchartError
from volchart.helm.adapter import chart_folder
from volchart.helm.login import temporary_login
from volchart.helm.program import HelmError, HelmOutput, run_helm

# Seconds before each retry. Within one attempt, Helm itself also retries a 429 or 5xx briefly.
RETRY_DELAYS = (1, 3, 8)
TIMEOUT_SECONDS = 180

DOCKER_HUB = ("docker.io", "registry-1.docker.io", "index.docker.io")
_STATUS = r"(status code|:) "  # what precedes an HTTP status; Helm 3.17 writes only the colon
_TRANSIENT = re.compile(
    rf"{_STATUS}(408|429|500|502|503|504)\b|connection (refused|reset)|broken pipe|: (unexpected )?EOF"
    r"|i/o timeout|handshake timeout|deadline exceeded|server misbehaving|did not finish in"
)
_HINTS = {
    rf"credential not found|authorization failed|{_STATUS}401\b": "log in with `helm registry login {host}`, or check"
    " --username and the password; some registries give this answer to a path with more levels than they allow",
    rf"{_STATUS}403\b": "check that this login may read and write there, and that the project exists",
    r"HTTP response to HTTPS client": "it serves plain HTTP: pass --plain-http",
    r"certificate required|bad certificate": "it wants a client certificate: pass --cert-file and --key-file",
    r"x509|failed to verify certificate": "pass its CA with --ca-file, and use a host name that its certificate has",
    rf"{_STATUS}400\b": "if it serves HTTPS, leave out --plain-http",
    rf"{_STATUS}404\b": "check the address; some registries need each repository to be created first",
    r"no such host|connection refused": "check the address and that the registry is up, then run again",
}

T = TypeVar("T")


class RegistryError(VolchartError):
    def __init__(self, message: str, hint: str, *, transient: bool) -> None:
        super().__init__(message, hint)
        self.transient = transient


@dataclass(frozen=True)
class Access:
    """How to reach a registry. Without a user name, the logins of Helm and Docker apply."""

    plain_http: bool = False
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    username: str | None = None
    password: str = field(default="", repr=False)


@dataclass(frozen=True)
class Stored:
    manifest_digest: str
    archive_digest: str


class Registry:
    """Use `open_registry`. A repository is written without a scheme."""

    def __init__(self, host: str, access: Access, scratch: Path, lifetime: contextlib.ExitStack) -> None:
        self.host, self.access, self._scratch = host, access, scratch
        # Helm writes local time into the manifest. An empty cache makes sure that the registry itself answers.
        self._env = {"TZ": "UTC", "HELM_CONTENT_CACHE": str(scratch / "cache"), "HELM_DEBUG": "false"}
        self._login = scratch / "login/config.json"
        self._login.parent.mkdir()
        self._login_env: dict[str, str] = {}
        if access.username is not None:
            # The password is not passed as a flag, because any user of the machine can read a command line.
            login = temporary_login(self._login, _login_key(host), access.username, access.password)
            self._login_env = lifetime.enter_context(login)
            self._env |= {"HELM_REGISTRY_CONFIG": str(self._login), **self._login_env}

    def find(self, repository: str, version: str) -> Stored | None:
        """None only if the registry itself says that it has no such version."""
        return _retried(lambda: self._find(repository, version))

    def push(self, repository: str, version: str, archive: bytes) -> Stored:
        """Push unless the version exists already, and return what the registry holds afterwards."""

        def attempt() -> Stored:
            # Helm overwrites a tag without asking, so check for it as late as possible.
            if stored := self._find(repository, version):
                return stored
            with self._archive_files({"chart.tgz": archive}) as (file,), self._explained(f"push {repository}"):
                output = self._helm("push", file, f"oci://{repository.rpartition('/')[0]}")
            return Stored(_reported(output, "Digest"), sha256_digest(archive))

        return _retried(attempt)

    def highest_version(self, repository: str) -> str:
        def attempt() -> str:
            with self._explained(f"list {repository}"):
                output = self._helm("show", "chart", f"oci://{repository}", "--devel")
                return _reported(output, "Pulled").rpartition(":")[2].replace("_", "+")

        return _retried(attempt)

    def lint(self, archives: Mapping[str, bytes]) -> None:
        """Refuses archives, given by file name, that Helm cannot load and render."""
        with self._archive_files(archives) as files:
            run_helm("lint", "--quiet", *files)

    def docker_environment(self) -> dict[str, str]:
        """The environment that gives Helm's login to a program, such as cosign, that reads only Docker's."""
        if not self._login.exists():
            helms = Path(run_helm("env", "HELM_REGISTRY_CONFIG").stdout.decode().strip())
            if not _has_login(helms, _login_key(self.host)):
                return {}
            self._login.symlink_to(helms.resolve())
        return {"DOCKER_CONFIG": str(self._login.parent), **self._login_env}

    def _find(self, repository: str, version: str) -> Stored | None:
        # Only a missing manifest gives exactly this text. A missing login, and a missing blob, also end in "not found".
        absent = f"{repository}:{version.replace('+', '_')}: not found"
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder, self._explained(f"read {repository}:{version}"):
            try:
                output = self._helm("pull", f"oci://{repository}", "--version", version, "--destination", folder)
            except HelmError as error:
                if error.message.endswith(absent):
                    return None
                raise
            (file,) = Path(folder).iterdir()
            return Stored(_reported(output, "Digest"), sha256_digest(file.read_bytes()))

    def _helm(self, *args: object) -> HelmOutput:
        access = self.access
        files = {"ca-file": access.ca_file, "cert-file": access.cert_file, "key-file": access.key_file}
        flags = [f"--{flag}={path}" for flag, path in files.items() if path] + ["--plain-http"] * access.plain_http
        return run_helm(*args, *flags, env=self._env, timeout=TIMEOUT_SECONDS)

    @contextlib.contextmanager
    def _archive_files(self, archives: Mapping[str, bytes]) -> Iterator[list[Path]]:
        with chart_folder(archives) as folder:
            files = [folder / name for name in archives]
            for file in files:
                os.utime(file, (0, 0))  # Helm puts this time in the manifest, and so in its digest
            yield files

    @contextlib.contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except HelmError as error:
            transient = bool(_TRANSIENT.search(error.message))
            otherwise = "run the command again to continue where it stopped" if transient else error.hint
            hint = next((hint for sign, hint in _HINTS.items() if re.search(sign, error.message)), otherwise)
            message = f"cannot {action}: {error.message}"
            raise RegistryError(message, hint.replace("{host}", self.host), transient=transient) from None


@contextlib.contextmanager
def open_registry(host: str, access: Access) -> Iterator[Registry]:
    try:
        with tempfile.TemporaryDirectory(prefix="volchart-") as scratch, contextlib.ExitStack() as lifetime:
            yield Registry(host, access, Path(scratch), lifetime)
    except OSError as error:
        raise VolchartError(f"cannot use a temporary folder: {error}", "free some space, or set TMPDIR") from None


def _retried(attempt: Callable[[], T]) -> T:
    for delay in RETRY_DELAYS:
        try:
            return attempt()
        except RegistryError as error:
            if not error.transient:
                raise
        time.sleep(delay)
    return attempt()


def _reported(output: HelmOutput, key: str) -> str:
    """Helm reports a transfer on stderr until 4.2.0, and on stdout after it."""
    if found := re.search(rf"^{key}: (\S+)$", output.stderr + output.stdout.decode(errors="replace"), re.MULTILINE):
        return found[1]
    raise HelmError(f'Helm printed no "{key}:" line', "use Helm 3.17 or later")


def sha256_digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _login_key(host: str) -> str:
    return "https://index.docker.io/v1/" if host in DOCKER_HUB else host


def _has_login(config_file: Path, key: str) -> bool:
    try:
        config = json.loads(config_file.read_bytes())
    except (OSError, ValueError):
        return False
    return any(key in (config.get(section) or ()) for section in ("auths", "credHelpers"))

"""Signing and verifying with a cosign key. Nothing but the registry and the key's own store is contacted."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from volchart.errors import VolchartError
from volchart.files.reading import MIB, read_bytes
from volchart.helm.registry import Registry

TIMEOUT_SECONDS = 240

# These two list no services. Without them, cosign would enter each digest in Sigstore's permanent public log.
_SIGNING_CONFIG = {
    "mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json",
    "rekorTlogConfig": {},
    "tsaConfig": {},
}
_TRUSTED_ROOT = {"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}

Signature = Literal["signed", "verified", "missing"]


class CosignError(VolchartError):
    pass


@dataclass(frozen=True)
class Keys:
    """Each key is a file, or an address that cosign accepts, such as a KMS URI."""

    sign: str | None = None
    verify: str | None = None


class Signer:
    """Create it with `open_signer`, which reports a bad key before anything is pushed."""

    def __init__(self, keys: Keys, registry: Registry, scratch: Path) -> None:
        self.keys = keys
        self._env = {**os.environ, **registry.docker_environment()}
        access = registry.access
        files = {"cacert": access.ca_file, "client-cert": access.cert_file, "client-key": access.key_file}
        self._flags = [f"--registry-{flag}={path}" for flag, path in files.items() if path]
        self._flags += ["--allow-http-registry"] * access.plain_http
        self._signing_config = scratch / "signing-config.json"
        self._signing_config.write_text(json.dumps(_SIGNING_CONFIG))
        (scratch / "trusted-root.json").write_text(json.dumps(_TRUSTED_ROOT))
        self._flags.append(f"--trusted-root={scratch / 'trusted-root.json'}")
        self._public_key = keys.verify or scratch / "public.pem"
        if keys.sign:
            (scratch / "public.pem").write_text(self._public_half(keys.sign))

    def sign_or_verify(self, reference: str, *, dry_run: bool = False) -> Signature:
        """Signs `repository@digest` unless it is signed already. Without a signing key, a missing signature raises."""
        try:
            self._verify(reference)
        except CosignError as error:
            if not self.keys.sign:
                message = f"{reference} does not verify with {self.keys.verify}: {error.message}"
                raise VolchartError(message, "check the key, or sign it with --sign-key") from None
        else:
            return "verified"
        if dry_run:
            return "missing"
        config = f"--signing-config={self._signing_config}"
        self._cosign("sign", "--yes", f"--key={self.keys.sign}", config, *self._flags, reference)
        self._verify(reference)
        return "signed"

    def _verify(self, reference: str) -> None:
        self._cosign("verify", f"--key={self._public_key}", "--insecure-ignore-tlog", *self._flags, reference)

    def _public_half(self, private: str) -> str:
        try:
            public = self._cosign("public-key", f"--key={private}")
        except CosignError as error:
            hint = "give cosign's private key, with its password in COSIGN_PASSWORD"
            raise VolchartError(f"cannot use the signing key {private}: {error.message}", hint) from None
        verify = self.keys.verify
        if verify and "://" not in verify and read_bytes(Path(verify), MIB).split() != public.encode().split():
            raise VolchartError(f"{verify} is not the public half of {private}", "check both keys")
        return public

    def _cosign(self, *args: str) -> str:
        try:
            done = subprocess.run(
                ["cosign", *args],
                input="",  # the password if COSIGN_PASSWORD is unset; cosign would treat /dev/null as a terminal
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=self._env,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise VolchartError(f"cosign {args[0]} did not finish in time", "run the command again") from None
        if done.returncode:
            cause = done.stderr.rpartition("error during command execution: ")[2]
            hint = "volchart needs cosign 3; fix the cause, and then run the command again"
            raise CosignError(f"cosign {args[0]}: {' '.join(cause.split())}", hint)
        return done.stdout


@contextlib.contextmanager
def open_signer(keys: Keys, registry: Registry) -> Iterator[Signer | None]:
    """Yields None if there is no key."""
    if not keys.sign and not keys.verify:
        yield None
        return
    if not shutil.which("cosign"):
        raise VolchartError("there is no `cosign` on PATH", "install cosign 3, or leave out the keys")
    for key in (keys.sign, keys.verify):
        if key and "-----BEGIN" in key:  # the message must not print the key
            raise VolchartError("a key was given in place of its path", "for a key in a variable, write env://NAME")
        if key and "://" not in key and not os.path.isfile(key):  # noqa: PTH113 (never raises)
            raise VolchartError(f"the key {key} is not a file", "check the path; `cosign generate-key-pair` makes one")
    with tempfile.TemporaryDirectory(prefix="volchart-") as scratch:
        yield Signer(keys, registry, Path(scratch))

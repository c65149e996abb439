"""A Lease that lets only one run of volchart change a cluster at a time."""

import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from volchart.deploy.session import Progress
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.errors import ConflictError, KubeError
from volchart.model import kinds
from volchart.model.fields import value_at

# Every cluster has `default`, and some managed clusters allow no writes to kube-system.
LOCK_NAMESPACE = "default"
LOCK_NAME = "volchart-lock"
LEASE_SECONDS = 20
RENEW_SECONDS = 2
_POLL_SECONDS = 0.25


class Lock:
    def __init__(self, kube: Kube, holder: str) -> None:
        self._kube, self._holder = kube, holder
        self._renewed = 0.0
        self._lost = False
        self._done = threading.Event()

    def check(self) -> None:
        """Raise an error if another run may have taken the lock. Call this before each step that writes."""
        if self._lost or time.monotonic() - self._renewed > LEASE_SECONDS:
            raise VolchartError("this run lost its lock on the cluster, so it stopped", "run the command again")

    def acquire(self, progress: Progress) -> None:
        """Watch the Lease to see whether its holder is alive. That works even if the two machines' clocks differ."""
        watched, deadline = None, 0.0
        while True:
            lease = self._read()
            holder = value_at(lease, "spec", "holderIdentity")
            if lease and holder and watched is None:
                seconds = min(lease["spec"].get("leaseDurationSeconds") or LEASE_SECONDS, LEASE_SECONDS)
                watched, deadline = lease["metadata"]["resourceVersion"], time.monotonic() + seconds
                progress(f"waiting up to {seconds} seconds for the lock of {holder}")
            elif lease and holder and watched != lease["metadata"]["resourceVersion"]:
                raise VolchartError(f"another run is changing this cluster: {holder}", "try again when it has ended")
            if not holder or time.monotonic() >= deadline:
                with suppress(ConflictError):
                    self._write(lease)
                    return
            time.sleep(_POLL_SECONDS)

    def keep_renewing(self) -> None:
        while not self._done.wait(RENEW_SECONDS):
            with suppress(KubeError):  # `check` notices if failures go on for too long
                lease = self._read()
                if value_at(lease, "spec", "holderIdentity") != self._holder:
                    self._lost = True
                    return
                self._write(lease)

    def release(self, renewer: threading.Thread) -> None:
        self._done.set()
        renewer.join(RENEW_SECONDS)
        with suppress(KubeError):  # the Lease then expires by itself
            lease = self._read()
            if lease and value_at(lease, "spec", "holderIdentity") == self._holder:
                version = lease["metadata"]["resourceVersion"]
                self._kube.delete(kinds.LEASE, LOCK_NAME, LOCK_NAMESPACE, resource_version=version)

    def _read(self) -> Manifest | None:
        return self._kube.get(kinds.LEASE, LOCK_NAME, LOCK_NAMESPACE)

    def _write(self, existing: Manifest | None) -> None:
        started = time.monotonic()
        lease = {
            "apiVersion": kinds.LEASE.api_version,
            "kind": kinds.LEASE.name,
            "metadata": existing["metadata"] if existing else {"name": LOCK_NAME, "namespace": LOCK_NAMESPACE},
            "spec": {
                "holderIdentity": self._holder,
                "leaseDurationSeconds": LEASE_SECONDS,
                "renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
            },
        }
        (self._kube.replace if existing else self._kube.create)(lease)
        self._renewed = started


@contextmanager
def cluster_lock(kube: Kube, command: str, progress: Progress) -> Iterator[Lock]:
    """Take the lock. Wait for a dead run's Lease to expire, but fail as soon as another run renews it."""
    lock = Lock(kube, f"volchart {command} on {socket.gethostname()} (pid {os.getpid()}, run {secrets.token_hex(3)})")
    lock.acquire(progress)
    renewer = threading.Thread(target=lock.keep_renewing, daemon=True)
    renewer.start()
    try:
        yield lock
    finally:
        lock.release(renewer)

"""Helm 3 and 4 behind one interface. This is the only module that knows pyhelm3."""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from volchart.files.manifests import Manifest, parse_manifests
from volchart.helm.program import HelmError, HelmGroup, find_helm, run_helm

OLDEST = (3, 17)  # the first with --take-ownership
HISTORY_LIMIT = 10
_SIDE_BY_SIDE = 6  # each Helm takes about 100 MiB
_PROBE = re.compile(rb'APIVersions\.Has "([^"]+)/([A-Z]\w+)"')


@contextmanager
def chart_folder(files: Mapping[str, bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="volchart-") as folder:
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        yield Path(folder)


def probed_kinds(files: Mapping[str, bytes]) -> set[tuple[str, str]]:
    """The API versions and kinds that a chart asks the cluster about."""
    return {(version.decode(), kind.decode()) for text in files.values() for version, kind in _PROBE.findall(text)}


class Helm:
    """Never waits for pods. Never undoes a failed install, because that would delete the objects that it adopted."""

    def __init__(self, kubeconfig: Path | None = None, context: str | None = None) -> None:
        find_helm()
        self._upgrades = HelmGroup()
        self._target = [
            *([f"--kubeconfig={kubeconfig.expanduser()}"] if kubeconfig else []),
            *([f"--kube-context={context}"] if context else []),
        ]

    @cached_property
    def version(self) -> tuple[int, int]:
        reported = run_helm("version", "--template", "{{ .Version }}", timeout=60).stdout.decode(errors="replace")
        numbers = re.match(r"v?(\d+)\.(\d+)", reported.strip())
        if not numbers or (version := (int(numbers[1]), int(numbers[2]))) < OLDEST:
            message = f'{find_helm()} reports the version "{reported.strip()[:40]}"'
            raise HelmError(message, "install Helm 3.17 or later")
        return version

    @contextmanager
    def side_by_side(self) -> Iterator[Executor]:
        """A thread pool for upgrades. After an error, the upgrades that have started finish. A signal stops them."""
        with ThreadPoolExecutor(_SIDE_BY_SIDE) as pool:
            try:
                try:
                    yield pool
                except Exception:
                    pool.shutdown(cancel_futures=True)
                    raise
            except (KeyboardInterrupt, SystemExit):
                pool.shutdown(wait=False, cancel_futures=True)
                self._upgrades.stop()
                raise

    def template(
        self,
        name: str,
        chart: Path | str,
        namespace: str,
        *flags: str,
        values: Mapping[str, Any] | None = None,
    ) -> list[Manifest]:
        # pyhelm3 is not used here, because its pure-Python parser needs seconds for Volcano's CRDs.
        given = json.dumps(values or {}).encode()
        rendered = run_helm("template", name, chart, "--namespace", namespace, "--values=-", *flags, stdin=given)
        return parse_manifests(rendered.stdout, f"the chart {name}")

    def upgrade(
        self,
        name: str,
        chart: Path,
        namespace: str,
        *,
        labels: Mapping[str, str],
        description: str,
        values: Mapping[str, Any] | None = None,
    ) -> int:
        """Install or upgrade a release, without reusing earlier values, and return the revision.

        Helm takes over every object that exists already, so the caller must have checked who owns them.
        """
        import asyncio  # these are slow to import, and a run with nothing to change never needs them

        from pyhelm3 import Command

        flags = [f"--labels={key}={value}" for key, value in labels.items()]
        # Since Kubernetes 1.25 Helm leaves this validation to the server, but the step is still slow.
        flags.append("--disable-openapi-validation")  # pyhelm3's own option splits the flag into letters
        flags.append("--skip-schema-validation")  # `template` has checked the same values for the plan
        flags += self._target
        group = self._upgrades

        class HelmCommand(Command):  # type: ignore[misc]
            async def run(self, command: list[object], input: bytes | None = None) -> bytes:
                """pyhelm3 cannot pass labels. It also uses a shell, which leaves Helm running after a cancellation."""
                return run_helm(*command, *flags, stdin=input or b"", group=group).stdout

        installing = HelmCommand(history_max_revisions=HISTORY_LIMIT).install_or_upgrade(
            name,
            chart,
            values,
            namespace=namespace,
            description=description,
            create_namespace=False,
            reset_values=True,
            take_ownership=True,
            # Server-side apply fails after any manual edit, and sends even unchanged Queues to the webhook.
            server_side="false" if self.version >= (4, 0) else None,
        )
        # asyncio.run would delay Ctrl-C until Helm had finished.
        with closing(asyncio.new_event_loop()) as loop:
            return int(loop.run_until_complete(installing)["version"])

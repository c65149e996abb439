"""Runs the volchart command line."""

import contextlib
import io
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

from tests.bed.helm import Helm
from tests.bed.process import Result, run

PROGRAM = Path(sys.executable).with_name("volchart")


@dataclass(frozen=True)
class Volchart:
    """Calling it runs a command in this process, which is quick; `spawn` runs the installed program.

    Both fail unless the exit code is `code`; `code=None` accepts any.
    """

    cwd: Path | None = None
    helm: Helm | None = None
    kubeconfig: Path | None = None

    def using(self, helm=None, cluster=None, *, kubeconfig=None):
        """The same, with this Helm first on PATH and KUBECONFIG naming this cluster."""
        kubeconfig = kubeconfig or (cluster.kubeconfig if cluster else self.kubeconfig)
        return replace(self, helm=helm or self.helm, kubeconfig=kubeconfig)

    def environment(self, extra=None):
        env = {}
        if self.helm:
            env["PATH"] = f"{self.helm.program.parent}{os.pathsep}{os.environ['PATH']}"
        if self.kubeconfig:
            env["KUBECONFIG"] = str(self.kubeconfig)
        return env | (extra or {})

    def spawn(self, *args, env=None, cwd=None, **options):
        return run(PROGRAM, *args, env=self.environment(env), cwd=cwd or self.cwd, **options)

    def __call__(self, *args, code=0, env=None, cwd=None, stdin=""):
        from volchart.cli.main import run as run_volchart

        args = [str(arg) for arg in args]
        out, err = _stream(""), _stream("")
        with (
            mock.patch.dict(os.environ, self.environment(env)),
            mock.patch.multiple(sys, stdin=_stream(stdin), stdout=out, stderr=err),
            contextlib.chdir(cwd or self.cwd or "."),
        ):
            exit_code = run_volchart(args)
        texts = (stream.buffer.getvalue().decode() for stream in (out, err))
        return Result(["volchart", *args], exit_code, *texts).expect(code)


def _stream(content):
    data = content if isinstance(content, bytes) else content.encode()
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", write_through=True)

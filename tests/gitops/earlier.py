"""Release 0.1.1, from this repository's own history."""

import subprocess
import sys
import tarfile

from tests import bed

COMMIT = "918544f"


def unpack_0_1_1(folder):
    """The command that runs it, and the environment for that."""
    folder.mkdir(parents=True)
    archive = folder / "source.tar"
    export = [bed.tool("git"), "archive", f"--output={archive}", COMMIT, "generator", "templates", "profiles"]
    if subprocess.run(export, cwd=bed.ROOT, capture_output=True).returncode:
        raise bed.Missing(f"this checkout lacks the commit {COMMIT}, which is release 0.1.1", optional=True)
    with tarfile.open(archive) as source:
        source.extractall(folder)
    for name in ("templates", "profiles"):
        (folder / name).rename(folder / "generator/volchart" / name)
    command = (sys.executable, "-c", "from volchart.cli.main import main; main()")
    env = {"PYTHONPATH": str(folder / "generator")}
    assert "0.1.1" in bed.run(*command, "--version", env=env).out
    return command, env

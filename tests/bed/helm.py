"""Plain Helm 3 or 4, as a user would run it."""

from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from tests.bed.process import run
from tests.bed.tools import tool


def documents(text):
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def releases_in(folder):
    """The entries of a rendered folder's releases.yaml, in install order."""
    return yaml.safe_load(Path(folder, "releases.yaml").read_text())["releases"]


@dataclass(frozen=True)
class Helm:
    major: int = 4
    kubeconfig: Path | None = None

    @property
    def program(self):
        return tool(f"helm{self.major}")

    def on(self, cluster):
        return replace(self, kubeconfig=cluster.kubeconfig)

    def __call__(self, *args, env=None, **options):
        target = {"KUBECONFIG": str(self.kubeconfig)} if self.kubeconfig else {}
        return run(self.program, *args, env=target | (env or {}), **options)

    def template(self, name, chart, namespace="default", *flags):
        return documents(self("template", name, chart, "--namespace", namespace, *flags).out)

    def install(self, name, chart, namespace, *flags, **options):
        """Installs or upgrades."""
        place = ("--namespace", namespace, "--create-namespace")
        # The API server validates all the same, and Helm's own pass takes half a second.
        return self("upgrade", "--install", name, chart, *place, "--disable-openapi-validation", *flags, **options)

    def install_output(self, folder, *flags, only=None):
        """Installs a rendered folder's releases in order, or just those named in `only`."""
        for release in releases_in(folder):
            if only is None or release["name"] in only:
                # What follows the CRDs needs them served, and that wait needs no running pod.
                wait = ["--wait"] if release["name"] == "volcano-crds" else []
                self.install(release["name"], Path(folder, release["chart"]), release["namespace"], *wait, *flags)

    def uninstall_output(self, folder, *flags):
        for release in reversed(releases_in(folder)):
            self("uninstall", release["name"], "--namespace", release["namespace"], *flags)

    def releases(self):
        """Every release of the cluster, by name."""
        every_state = ["--all"] if self.major == 3 else []
        listed = self("list", "--all-namespaces", "--output", "json", *every_state).json()
        return {release["name"]: release for release in listed}

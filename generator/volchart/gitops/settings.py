"""The flags of `gitops` that describe the repository and its engine. They are checked before anything is written."""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from volchart.errors import VolchartError
from volchart.profile.fields import DNS_LABEL, DNS_SUBDOMAIN, shown
from volchart.publish.destination import Destination

EngineName = Literal["argocd", "flux", "helmfile"]

_SCP_FORM = re.compile(r"(?P<user>[\w.-]+)@(?P<host>[\w.-]+):/?(?P<path>.+)", re.ASCII)
# This excludes characters that Argo CD's sourceRepos reads as a pattern, and a query, which could hold a token.
_URL = re.compile(r"(https?|ssh)://([\w.-]+@)?[\w.-]+(:\d{1,5})?/[-\w.~%+=:@/]+", re.ASCII)
_NOT_IN_A_BRANCH = re.compile(r"[ ~^:?*\[\\]|\.\.|@\{|//|^[-/]|(^|/)\.|[/.]$|\.lock(/|$)|^@$")  # git check-ref-format


@dataclass(frozen=True)
class Settings:
    engine: EngineName
    name: str = ""  # of the engine's own objects; empty for the default
    namespace: str = ""  # where the engine runs; empty for its usual namespace
    repo_url: str | None = None
    branch: str = "main"
    repo_path: str = "."  # the output folder, relative to the top of the Git repository
    registry: Destination | None = None
    plain_http: bool = False
    git_secret: str | None = None
    registry_secret: str | None = None
    ca_secret: str | None = None
    verify_secret: str | None = None
    shared_charts: bool = False
    narrow_project: bool = False

    def __post_init__(self) -> None:
        for flag, name in {"--name": self.name, "--namespace": self.namespace}.items():
            if name:
                check_name(flag, name)
        for flag, secret in self.secrets.items():
            if len(secret) > 253 or not re.fullmatch(DNS_SUBDOMAIN, secret):  # not printed, as it may be a password
                raise VolchartError(f"{flag} is not a Kubernetes name", "give the Secret's name, not its content")
        if self.repo_url is not None:
            _check_url(self.repo_url)
        if not self.branch or not self.branch.isprintable() or _NOT_IN_A_BRANCH.search(self.branch):
            raise VolchartError(f"--branch {shown(self.branch)} is not a name that Git takes for a branch")
        path = PurePosixPath(self.repo_path)
        if path.is_absolute() or ".." in path.parts or not self.repo_path.isprintable():
            message = f"the path {shown(self.repo_path)} is not a folder inside the repository"
            raise VolchartError(message, "give --repo-path from the repository's top, as in platform/volcano")
        if self.engine == "argocd" and not self.repo_url and not self.registry:
            hint = "pass --repo-url with this repository's address, or --registry"
            raise VolchartError("Argo CD must be told where the charts are", hint)
        if self.engine == "argocd" and self.registry and self.shared_charts:
            self._check_values_source()

    def _check_values_source(self) -> None:
        if not self.repo_url:
            message = "with --shared-charts, Argo CD reads the values files from Git"
            raise VolchartError(message, "pass --repo-url with this repository's address")
        if special := re.search(r"[$*?\[{\\]", self.repo_path):
            message = f"Argo CD would read the {special[0]} in {shown(self.repo_path)} as a variable or a pattern"
            raise VolchartError(message, "choose a folder without it for the values files")

    @property
    def secrets(self) -> dict[str, str]:
        """The Secrets that were named, by flag."""
        flags = {
            "--git-secret": self.git_secret,
            "--registry-secret": self.registry_secret,
            "--ca-secret": self.ca_secret,
            "--verify-secret": self.verify_secret,
        }
        return {flag: name for flag, name in flags.items() if name is not None}

    @property
    def is_followed(self) -> bool:
        """Whether the engine applies what is pushed, removals included, with nobody running a command."""
        return self.engine == "flux" or (self.engine == "argocd" and bool(self.repo_url))

    @property
    def unused_flags(self) -> list[str]:
        """Flags that were given, but that change nothing for this engine and source."""
        is_flux, in_cluster = self.engine == "flux", self.engine != "helmfile"
        has_git, has_registry = in_cluster and bool(self.repo_url), self.registry is not None
        is_used = {flag: is_flux and (has_git if flag == "--git-secret" else has_registry) for flag in self.secrets}
        is_used |= {
            "--plain-http": has_registry or not self.plain_http,
            "--repo-url": in_cluster or not self.repo_url,
            "--branch": has_git or self.branch == Settings.branch,
            "--name": in_cluster or not self.name,
            "--namespace": in_cluster or not self.namespace,
            "--narrow-project": self.engine == "argocd" or not self.narrow_project,
        }
        return [flag for flag, used in is_used.items() if not used]

    def in_repo(self, *parts: str) -> str:
        """Makes a path within the output folder relative to the top of the Git repository."""
        return str(PurePosixPath(self.repo_path, *parts))


def check_name(what: str, name: str) -> None:
    if len(name) > 63 or not re.fullmatch(DNS_LABEL, name):
        raise VolchartError(
            f"{what} {shown(name)} is not a valid name", "use up to 63 lower-case letters, digits and hyphens"
        )


def with_scheme(url: str) -> str:
    """Turns Git's short form, user@host:path, into the ssh:// form."""
    short = _SCP_FORM.fullmatch(url)
    return f"ssh://{short['user']}@{short['host']}/{short['path']}" if short else url


def path_in_checkout(folder: Path) -> str:
    """The folder's path in its Git checkout. Outside a checkout, the folder is taken to be the repository's top."""
    folder = Path(os.path.realpath(folder))  # os.path never raises; a bad path is reported when it is written
    top = next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), folder)
    return folder.relative_to(top).as_posix()


def _check_url(url: str) -> None:
    """The errors do not print the address, because it may contain a token."""
    full = with_scheme(url)
    login = full.partition("://")[2].partition("/")[0].rpartition("@")[0]
    if "?" in full or ":" in login or (login and not full.startswith("ssh://")):
        hint = "remove it, and give the engine its credentials in a Secret"
        raise VolchartError("--repo-url has a login or a query in it, which would be committed", hint)
    if not _URL.fullmatch(full):
        hint = "write https://HOST/PATH, ssh://git@HOST/PATH or git@HOST:PATH, with %20 for a space"
        raise VolchartError("--repo-url is not the address of a Git repository", hint)

"""Where in a registry a profile's charts go."""

import re
from dataclasses import dataclass

from volchart.errors import VolchartError
from volchart.helm.registry import DOCKER_HUB

SHARED_FOLDER = "shared.charts"  # no profile's folder can have this name, because of the dot

_HOST = r"([a-z0-9]([-a-z0-9.]*[a-z0-9])?|\[[0-9a-f:]+\])(:[0-9]{1,5})?"
_PATH_PART = r"[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*"  # from the OCI distribution spec
_MAX_REPOSITORY = 255
_FORM = "write oci://HOST[:PORT]/PATH, as in oci://registry.example.com/charts"


@dataclass(frozen=True)
class Destination:
    host: str
    path: tuple[str, ...]

    @classmethod
    def parse(cls, url: str) -> "Destination":
        scheme, _, rest = url.strip().rpartition("://")
        if "@" in rest:  # the address is not printed, because it may contain a password
            raise VolchartError("the registry address has a user name, password or digest in it", _FORM)
        if scheme.lower() != "oci":
            plain = ", and pass --plain-http" if scheme.lower() == "http" else ""
            raise VolchartError(f'the registry address "{url}" must start with oci://', f"write oci://{rest}{plain}")
        host, *path = rest.rstrip("/").split("/")
        if not re.fullmatch(_HOST, host.lower()):
            raise VolchartError(f'"{host}" in {url} is not a host name', _FORM)
        if host.lower() != "localhost" and not {".", ":"} & set(host):
            # Helm would look the word up as a host, while cosign and Flux would go to Docker Hub.
            raise VolchartError(f'"{host}" in {url} has no domain or port', f"{_FORM}, or add its port")
        for part in path:
            if not re.fullmatch(_PATH_PART, part):
                hint = "use lower-case letters and digits, joined by '.', '_' or '-', and give no tag"
                raise VolchartError(f'"{part}" in {url} cannot be part of a repository name', hint)
        if host.lower() in DOCKER_HUB and len(path) > 1:
            message = (
                f"Docker Hub allows only an account and a repository in a path, so {url} leaves no room for a chart"
            )
            raise VolchartError(message, f"write oci://{host}/{path[0]}")
        return cls(host.lower(), tuple(path))

    @property
    def is_flat(self) -> bool:
        """Docker Hub allows no folder for a profile, so the charts go directly under the account."""
        return self.host in DOCKER_HUB and bool(self.path)

    @property
    def base(self) -> str:
        """The address without oci://. `folder` and `repository` also leave it out."""
        return "/".join((self.host, *self.path))

    def folder(self, profile: str) -> str:
        return self.base if self.is_flat else f"{self.base}/{profile}"

    def repository(self, profile: str, chart: str) -> str:
        name = f"{self.folder(profile)}/{chart}"
        if len(name) > _MAX_REPOSITORY:
            message = f"the repository name {name} is longer than the {_MAX_REPOSITORY} characters that clients take"
            raise VolchartError(message, "choose a shorter path")
        return name

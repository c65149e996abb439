"""Keeps programs under test away from the user's clusters, registry logins and proxies."""

import contextlib
import os
import re
from unittest import mock

PERSONAL = re.compile(
    r"(HELM|HELMFILE|KUBE|KUBERNETES|XDG|DOCKER|COSIGN|ETCD|GIT)_.*|.*_PROXY"
    r"|REGISTRY_AUTH_FILE|FORCE_COLOR|GITHUB_ACTIONS",
    re.IGNORECASE,
)


@contextlib.contextmanager
def isolated(home):
    kept = {name: value for name, value in os.environ.items() if not PERSONAL.fullmatch(name)}
    own = {"HOME": str(home), "KUBECONFIG": f"{home}/.kube/config", "DOCKER_CONFIG": f"{home}/.docker"}
    with mock.patch.dict(os.environ, kept | own, clear=True):
        yield

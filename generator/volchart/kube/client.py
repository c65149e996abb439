"""Reads and writes a cluster's objects as plain dicts."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from volchart.files.manifests import Manifest
from volchart.kube.config import CONNECTIONS
from volchart.kube.errors import ExpiredListError, KubeError, NotFoundError, UnreachableError
from volchart.kube.transport import JSON, Transport
from volchart.model.components import version_in
from volchart.model.kinds import POD, Kind
from volchart.model.objects import name_of, namespace_of

FIELD_MANAGER = "volchart"
PAGE_SIZE = 500
_FIRST_ANSWER_SECONDS = 8
_LOG_SECONDS = 15  # a log comes from a kubelet, which the API server may be unable to reach
_METADATA = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1,{JSON}"
_METADATA_LIST = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Waiting = Callable[[str], AbstractContextManager[object]]  # shows a progress message while its block runs


def connect(kubeconfig: Path | None = None, context: str | None = None, waiting: Waiting = nullcontext) -> "Kube":
    """Fail at once, with a one-line error, if the cluster does not answer or rejects the credentials."""
    transport = Transport(kubeconfig, context)  # a credential plugin may need the terminal for this
    with waiting(f"Connecting to {transport.connection.target}"):
        return Kube(transport, kubeconfig)


def in_parallel(call: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """Make independent requests in parallel. The answers are in the order of `items`."""
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return list(pool.map(call, items))


def path_of(kind: Kind, namespace: str | None = None, name: str = "") -> str:
    scope = ["namespaces", namespace] if kind.namespaced and namespace else []
    parts = [quote(part, safe=":") for part in (*scope, kind.plural, name) if part]
    return "/".join([_api_path(kind.api_version), *parts])


def _api_path(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


class Kube:
    """Safe to share between threads."""

    def __init__(self, transport: Transport, kubeconfig: Path | None) -> None:
        self.request = transport.request
        self.now = transport.now
        self.kubeconfig = kubeconfig
        self.context = transport.connection.context
        self.server = transport.connection.server
        self.namespace = transport.connection.namespace
        self.target = transport.connection.target
        self._kinds: dict[str, dict[str, Kind]] = {}
        try:
            reported = self.request("GET", "/version", timeout=_FIRST_ANSWER_SECONDS).get("gitVersion")
        except KubeError as error:
            if error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.BAD_REQUEST):  # 400 means http to a TLS port
                raise
            reported = None
        if not (version := version_in(str(reported))):
            message = f"{self.target} does not answer as a Kubernetes API server"
            raise UnreachableError(message, "check the context's server, which is usually https://HOST:PORT")
        self.version = version

    def api_versions(self) -> tuple[str, ...]:
        groups = self.request("GET", "/apis")["groups"]
        return ("v1", *(version["groupVersion"] for group in groups for version in group["versions"]))

    def kinds(self, api_version: str, *, fresh: bool = False) -> dict[str, Kind]:
        """The kinds that the server serves under `api_version`, by name. The answer is cached, unless `fresh`."""
        if fresh or api_version not in self._kinds:
            try:
                resources = self.request("GET", _api_path(api_version))["resources"]
            except NotFoundError:
                resources = []
            self._kinds[api_version] = {
                each["kind"]: Kind(api_version, each["kind"], each["name"], each["namespaced"])
                for each in resources
                if "/" not in each["name"]
            }
        return self._kinds[api_version]

    def serves(self, kind: Kind) -> bool:
        return kind.name in self.kinds(kind.api_version, fresh=True)

    def kind_of(self, manifest: Manifest) -> Kind | None:
        """None if the server does not serve it."""
        return self.kinds(manifest["apiVersion"]).get(manifest["kind"])

    def get(self, kind: Kind, name: str, namespace: str | None = None) -> Manifest | None:
        """None if the object, or its kind, does not exist."""
        try:
            return self.request("GET", path_of(kind, namespace, name))
        except NotFoundError:
            return None

    def list(
        self,
        kind: Kind,
        namespace: str | None = None,
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
        managed_fields: bool = False,
    ) -> Iterator[Manifest]:
        """List a page at a time, in all namespaces by default. A kind that does not exist has no objects."""
        query = {"labelSelector": labels, "fieldSelector": fields, "limit": PAGE_SIZE, "continue": ""}
        accept = _METADATA_LIST if metadata_only else JSON
        while True:
            try:
                page = self.request("GET", path_of(kind, namespace), query=query, accept=accept)
            except NotFoundError:
                return
            except ExpiredListError as expired:
                if not expired.resume or expired.resume == query["continue"]:
                    raise
                query["continue"] = expired.resume
                continue
            for item in page.get("items") or ():
                if not managed_fields:
                    item["metadata"].pop("managedFields", None)
                item["apiVersion"], item["kind"] = kind.api_version, kind.name
                yield item
            query["continue"] = page["metadata"].get("continue", "")
            if not query["continue"]:
                return

    def log(self, pod: Manifest, container: str, lines: int) -> str:
        """The last lines of a container's log."""
        path = path_of(POD, namespace_of(pod), name_of(pod)) + "/log"
        query = {"container": container, "tailLines": lines}
        return str(self.request("GET", path, query=query, timeout=_LOG_SECONDS, as_text=True)["text"])

    def create(
        self, manifest: Manifest, *, manager: str = FIELD_MANAGER, dry_run: bool = False, metadata_only: bool = False
    ) -> Manifest:
        """`metadata_only` shortens the answer, which is much quicker for an object as large as a CRD."""
        path = path_of(self.served(manifest), namespace_of(manifest))
        return self._write("POST", path, manifest, JSON, manager, dry_run, _METADATA if metadata_only else JSON)

    def apply(self, manifest: Manifest, *, manager: str = FIELD_MANAGER) -> Manifest:
        """Server-side apply. Raises ConflictError if another manager has set one of the fields to another value."""
        path = path_of(self.served(manifest), namespace_of(manifest), name_of(manifest))
        return self._write("PATCH", path, manifest, "application/apply-patch+yaml", manager)

    def replace(self, manifest: Manifest, *, manager: str = FIELD_MANAGER, dry_run: bool = False) -> Manifest:
        """Raises ConflictError unless the manifest's resourceVersion is still the live one."""
        path = path_of(self.served(manifest), namespace_of(manifest), name_of(manifest))
        return self._write("PUT", path, manifest, JSON, manager, dry_run)

    def patch(self, kind: Kind, name: str, change: object, namespace: str | None = None) -> Manifest:
        """A merge patch for a dict, a JSON patch for a list."""
        style = f"application/{'merge' if isinstance(change, dict) else 'json'}-patch+json"
        return self._write("PATCH", path_of(kind, namespace, name), change, style)

    def delete(self, kind: Kind, name: str, namespace: str | None = None, *, resource_version: str = "") -> None:
        """A missing object is no error. With `resource_version`, raise ConflictError if the object has changed."""
        options: dict[str, object] = {"propagationPolicy": "Background"}
        if resource_version:
            options["preconditions"] = {"resourceVersion": resource_version}
        with suppress(NotFoundError):
            self.request("DELETE", path_of(kind, namespace, name), options)

    def can(self, verb: str, kind: Kind, namespace: str | None = None) -> bool:
        """Whether RBAC lets this user do it."""
        scope = namespace if kind.namespaced and namespace else ""
        attributes = {"verb": verb, "group": kind.group, "resource": kind.plural, "namespace": scope}
        path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
        return bool(self.request("POST", path, {"spec": {"resourceAttributes": attributes}})["status"]["allowed"])

    def readable_names(self, kind: Kind) -> set[str]:
        """The objects of a cluster-scoped kind that RBAC lets this user get by name."""
        path = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"
        rules = self.request("POST", path, {"spec": {"namespace": self.namespace}})["status"]["resourceRules"]
        wanted = {"verbs": "get", "apiGroups": kind.group, "resources": kind.plural}
        fitting = (rule for rule in rules or () if all({"*", wanted[key]} & set(rule.get(key, ())) for key in wanted))
        return {name for rule in fitting for name in rule.get("resourceNames", ())}

    def served(self, manifest: Manifest) -> Kind:
        api_version, name = manifest["apiVersion"], manifest["kind"]
        if kind := self.kind_of(manifest) or self.kinds(api_version, fresh=True).get(name):
            return kind
        raise NotFoundError(f"{self.target} does not serve {name} in {api_version}", status=404)

    def _write(
        self,
        method: str,
        path: str,
        body: object,
        style: str,
        manager: str = FIELD_MANAGER,
        dry_run: bool = False,
        accept: str = JSON,
    ) -> Manifest:
        query = {"dryRun": "All" if dry_run else "", "fieldManager": manager}
        return self.request(method, path, body, query=query, content_type=style, accept=accept)

"""A small Kubernetes client over plain dicts. It shares no code with volchart, so that it can judge it.

A `kind` is written as for kubectl: `Deployment`, `queues`, `vcjob`, `Job.batch.volcano.sh`.
"""

import json
import re
import threading
from dataclasses import dataclass
from functools import partial

import requests

from tests.bed.process import wait_for

DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
UNREAD_SCHEMA = "There can be a delay between when CustomResourceDefinitions are created"
DROPPED_CONNECTION = re.compile("failed to call webhook: .*(broken pipe|connection reset by peer|EOF|idle connection)$")


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status
        self.message = message


@dataclass(frozen=True)
class Resource:
    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool
    names: frozenset[str]

    @property
    def api_version(self):
        return f"{self.group}/{self.version}".lstrip("/")

    def path(self, namespace=None, name=None, subresource=None):
        scope = f"namespaces/{namespace}" if self.namespaced and namespace else None
        parts = ["apis" if self.group else "api", self.api_version, scope, self.plural, name, subresource]
        return "/" + "/".join(filter(None, parts))


class Api:
    def __init__(self, server, ca_file, token):
        self.server, self.ca_file, self.token = server, ca_file, token
        self._resources = []
        self._thread = threading.local()

    @property
    def warnings(self):
        """The Warning headers of this thread's last request, as one text."""
        return getattr(self._thread, "warnings", "")

    def request(self, method, path, body=None, **options):
        """Under a mutating policy, the server refuses a new kind for a few seconds. That is never a test's answer."""

        def answer():
            try:
                return self._send(method, path, body, **options)
            except ApiError as error:
                if error.status != 503 or UNREAD_SCHEMA not in error.message:
                    raise

        return wait_for(answer, f"the API server to read the schema for {path}")

    def _send(self, method, path, body, *, headers=None, stream=False, **params):
        if not hasattr(self._thread, "session"):
            self._thread.session = requests.Session()
            self._thread.session.trust_env = False
        response = self._thread.session.request(
            method,
            self.server + path,
            params=params,
            data=None if body is None else json.dumps(body),
            headers={"Authorization": f"Bearer {self.token}", "Content-Type": "application/json", **(headers or {})},
            verify=str(self.ca_file),
            stream=stream,
            timeout=120,
        )
        self._thread.warnings = response.headers.get("Warning", "")
        if not response.ok:
            is_status = "json" in response.headers.get("Content-Type", "")
            raise ApiError(response.status_code, response.json().get("message") if is_status else response.text)
        return response

    def resource(self, kind):
        """How the server serves `kind`, or None."""

        def known():
            return next((resource for resource in self._resources if kind.lower() in resource.names), None)

        if not known():
            self._resources = list(self._discover())
        return known()

    def _discover(self):
        for root in ("/api", "/apis"):
            for group in self.request("GET", root, headers={"Accept": DISCOVERY}).json()["items"]:
                name = group["metadata"].get("name", "")
                for version in group["versions"]:
                    for item in version.get("resources", []):
                        kind, plural = item["responseKind"]["kind"], item["resource"]
                        short = {kind.lower(), plural, *item.get("shortNames", [])}
                        names = frozenset(short | {f"{word}.{name}" for word in short})
                        yield Resource(name, version["version"], kind, plural, item["scope"] == "Namespaced", names)

    def _served(self, kind):
        # Discovery lags a moment behind a new CRD.
        return wait_for(lambda: self.resource(kind), f"the API server to serve {kind}", timeout=30)

    def _path_of(self, body, namespace, name=None):
        resource = self._served(f"{body['kind']}.{body['apiVersion'].rpartition('/')[0]}")
        return resource.path(body["metadata"].get("namespace", namespace), name)

    def get(self, kind, name, namespace="default"):
        """The object, or None if it or its kind does not exist."""
        resource = self.resource(kind)
        return self._unless_absent("GET", resource.path(namespace, name)) if resource else None

    def list(self, kind, namespace=None, *, labels=None, fields=None):
        """The objects of one namespace or of all; none if the kind does not exist."""
        resource = self.resource(kind)
        found = resource and self._unless_absent(
            "GET", resource.path(namespace), labelSelector=labels, fieldSelector=fields
        )
        items = found["items"] if found else []
        return [{"apiVersion": resource.api_version, "kind": resource.kind, **item} for item in items]

    def create(self, body, namespace="default", *, dry_run=False):
        path = self._path_of(body, namespace)
        post = partial(self.request, "POST", path, body, fieldValidation="Strict", dryRun="All" if dry_run else None)
        try:
            return post().json()
        except ApiError as error:
            if not DROPPED_CONNECTION.search(error.message):
                raise
        # A webhook's pod can close a connection just as the API server reuses it. An outage fails this request too.
        return post().json()

    def apply(self, body, namespace="default", *, dry_run=False, manager="test"):
        """A forced server-side apply."""
        return self.request(
            "PATCH",
            self._path_of(body, namespace, body["metadata"]["name"]),
            body,
            headers={"Content-Type": "application/apply-patch+yaml"},
            fieldManager=manager,
            force="true",
            fieldValidation="Strict",
            dryRun="All" if dry_run else None,
        ).json()

    def refusal(self, body, namespace="default"):
        """Why the server would refuse to create this object, or None if a dry run passes."""
        try:
            self.create(body, namespace, dry_run=True)
        except ApiError as error:
            return error.message
        return None

    def patch(self, kind, name, change, namespace="default", *, subresource=None, dry_run=False, manager="test"):
        """A merge patch for a dict, a JSON patch for a list."""
        style = "merge" if isinstance(change, dict) else "json"
        return self.request(
            "PATCH",
            self._served(kind).path(namespace, name, subresource),
            change,
            headers={"Content-Type": f"application/{style}-patch+json"},
            fieldManager=manager,
            dryRun="All" if dry_run else None,
        ).json()

    def delete(self, kind, name, namespace="default", *, grace=None):
        """Asks for deletion in the background; an absent object is no error."""
        if resource := self.resource(kind):
            path = resource.path(namespace, name)
            self._unless_absent("DELETE", path, propagationPolicy="Background", gracePeriodSeconds=grace)

    def _unless_absent(self, method, path, **params):
        try:
            return self.request(method, path, **params).json()
        except ApiError as error:
            if error.status != 404:
                raise
        return None

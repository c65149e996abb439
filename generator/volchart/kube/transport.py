"""One request through the `kubernetes` package, with fresh credentials and one-line errors."""

import json
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from kubernetes.client.rest import RESTResponse
from urllib3 import Retry, exceptions

from volchart.kube import errors
from volchart.kube.config import Connection, open_connection

JSON = "application/json"
_CONNECT_SECONDS = 5
_READ_SECONDS = 65  # the server gives up after 60, and says why


class _Retry(Retry):
    def is_retry(self, method: str, status_code: int, has_retry_after: bool = False) -> bool:
        """A failed write may still have taken effect, so it is sent again only if the server asks for a retry."""
        asked = status_code == 429 or (status_code >= 500 and has_retry_after)
        return asked or (status_code >= 500 and super().is_retry(method, status_code))

    def increment(self, *args: Any, **kwargs: Any) -> "_Retry":
        if isinstance(error := kwargs.get("error"), exceptions.ReadTimeoutError):
            raise error  # each further try would take another minute
        return super().increment(*args, **kwargs)


# A server that has answered before is probably restarting. If it never has, the address is probably wrong.
_PATIENT = _Retry(
    total=5,
    other=0,
    redirect=False,
    allowed_methods={"GET"},
    status_forcelist=range(500, 600),
    raise_on_status=False,
    backoff_factor=0.2,
    retry_after_max=10,
)
_FIRST_CONTACT = _PATIENT.new(connect=0, read=0, status_forcelist=())


class Transport:
    """Safe to share between threads."""

    def __init__(self, kubeconfig: Path | None, context: str | None) -> None:
        self._kubeconfig = kubeconfig
        self._renewing = threading.Lock()
        self.connection = open_connection(kubeconfig, context)
        self._api = self.connection.client(_FIRST_CONTACT)
        self._answered = False
        self._clock = datetime.now(UTC), time.monotonic()

    def now(self) -> datetime:
        """The server's present time, to a second. This machine's clock may be wrong."""
        answered_at, ticks = self._clock
        return answered_at + timedelta(seconds=time.monotonic() - ticks)

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, object] | None = None,
        content_type: str = JSON,
        accept: str = JSON,
        timeout: float = _READ_SECONDS,
        as_text: bool = False,
    ) -> dict[str, Any]:
        given = urlencode({key: value for key, value in (query or {}).items() if value})
        url = self.connection.server + (f"{path}?{given}" if given else path)

        def send() -> RESTResponse:
            headers = self.connection.headers | {"Accept": accept, "Content-Type": content_type}
            return self._api.call_api(method, url, headers, body, _request_timeout=(_CONNECT_SECONDS, timeout))

        if (connection := self.connection).expired:
            self._renew(connection)
        try:
            connection, response = self.connection, send()
            if response.status == 401 and self._answered:
                self._renew(connection)
                response = send()
            try:
                content = response.response.data
            except exceptions.ProtocolError:
                if method != "GET":
                    raise
                response = send()  # Retry does not cover an answer that breaks off halfway
                content = response.response.data
        except exceptions.HTTPError as error:
            raise _unreachable(self.connection.target, getattr(error, "reason", error)) from None
        if as_text and response.status < 300:
            return {"text": content.decode(errors="replace")}
        return self._read(response, content)

    def _renew(self, stale: Connection) -> None:
        """The library's own hook ignores a 401, and runs the plugin for each request in a token's last 5 minutes."""
        with self._renewing:
            if self.connection is stale:
                # Name the context, in case `kubectl config use-context` has changed the current one.
                fresh = open_connection(self._kubeconfig, self.connection.context)
                self._api, self.connection = fresh.client(_PATIENT), fresh

    def _read(self, response: RESTResponse, content: bytes) -> dict[str, Any]:
        target, answer = self.connection.target, None
        with suppress(ValueError):
            answer = json.loads(content)
        if response.status >= 300:
            raise _refusal(target, response, answer if isinstance(answer, dict) else {})
        if not isinstance(answer, dict):
            raise errors.UnreachableError(f"{target} does not answer as a Kubernetes API server", "check the context")
        if not self._answered:
            self._api, self._answered = self.connection.client(_PATIENT), True
        with suppress(ValueError):
            self._clock = parsedate_to_datetime(response.headers.get("Date", "")), time.monotonic()
        return answer


def _refusal(target: str, response: RESTResponse, answer: dict[str, Any]) -> errors.KubeError:
    status = response.status
    reason = str(answer.get("message") or f"HTTP {status} {response.reason}")
    if status == 401:
        message = f"{target} rejected the credentials"
        return errors.UnauthorizedError(message, "they may have expired: log in again", status=status)
    if status == 403 and " cannot " in reason and "User " in reason:
        return errors.ForbiddenError(reason, "ask for that right, or use another --context", status=status)
    if status == 410:
        expired = errors.ExpiredListError(reason, "run the command again", status=status)
        expired.resume = answer.get("metadata", {}).get("continue", "")
        return expired
    if status == 429 or status > 500:
        return errors.KubeError(f"{target} is not serving: {reason}", "try again later", status=status, reason=reason)
    return {404: errors.NotFoundError, 409: errors.ConflictError}.get(status, errors.KubeError)(reason, status=status)


def _unreachable(target: str, error: Exception) -> errors.UnreachableError:
    hint = "check the network, and that --context names the right cluster"
    if isinstance(error, exceptions.SSLError):
        cause, hint = f"TLS failed: {error}", "check the context's server and certificates"
    elif isinstance(error, exceptions.ProxyError):
        cause, hint = "the proxy does not connect to it", "check HTTPS_PROXY and NO_PROXY"
    elif isinstance(error, exceptions.NewConnectionError):
        cause = (getattr(error.__cause__, "strerror", None) or "no connection").lower()
    elif isinstance(error, exceptions.TimeoutError):
        cause = "it did not answer in time"
    else:
        cause = "the connection broke" if isinstance(error, exceptions.ProtocolError) else str(error)
    return errors.UnreachableError(f"cannot reach {target}: {cause}", hint)

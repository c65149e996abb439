"""One request to the API server: time-outs, retries, fresh credentials and one-line errors."""

import json
import threading
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlencode

import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, NewConnectionError, ProtocolError, ProxyError, SSLError

from volchart.kube.config import Connection
from volchart.kube.errors import (
    ConflictError,
    ForbiddenError,
    KubeError,
    NotFoundError,
    UnauthorizedError,
    UnreachableError,
)

JSON = "application/json"
_CONNECT_SECONDS = 5
_READ_SECONDS = 65  # the server gives up after 60, and says why
_ATTEMPTS = 6
_LONGEST_PAUSE = 10
_NOT_SENT = (NewConnectionError, ConnectTimeoutError)


class ExpiredListError(KubeError):
    """The snapshot behind a paged list is gone. `resume` continues it from newer data."""

    resume = ""


class Transport:
    """Safe to share between threads."""

    def __init__(self, connect: Callable[[], Connection]) -> None:
        self._connect = connect
        self._reconnecting = threading.Lock()
        self._answered = False
        self.server_time = datetime.now(UTC)
        self.connection = connect()

    @property
    def target(self) -> str:
        context = self.connection.context
        return f'{self.connection.server} (context "{context}")' if context else self.connection.server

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
    ) -> Any:
        given = urlencode({key: value for key, value in (query or {}).items() if value})
        url = f"{path}?{given}" if given else path
        data = None if body is None else json.dumps(body).encode()
        headers = {"Accept": accept, "Content-Type": content_type}
        renewed = False
        if (connection := self.connection).expired:
            self._renew(connection)
        for attempt in range(1, _ATTEMPTS + 1):
            connection, last, pause = self.connection, attempt == _ATTEMPTS, 0.1 * 2**attempt
            try:
                response = _send(connection, method, url, data, headers, timeout)
            except HTTPError as error:
                # A server that answered before is probably restarting. A write may have landed, so it is not resent.
                resend = isinstance(error, _NOT_SENT) or (method == "GET" and isinstance(error, ProtocolError))
                if last or not (self._answered and resend):
                    raise self._unreachable(error) from None
            else:
                if response.status == 401 and self._answered and not renewed and not last:
                    renewed = True
                    self._renew(connection)
                    continue
                wanted = response.headers.get("Retry-After", "")
                repeatable = wanted.isdecimal() or (method == "GET" and self._answered)
                if last or not (response.status == 429 or (response.status >= 500 and repeatable)):
                    return self._read(response)
                pause = min(int(wanted), _LONGEST_PAUSE) if wanted.isdecimal() else pause
            time.sleep(pause)
        raise AssertionError("the last attempt returns or raises")

    def _renew(self, stale: Connection) -> None:
        with self._reconnecting:
            if self.connection is stale:
                self.connection = self._connect()

    def _read(self, response: urllib3.BaseHTTPResponse) -> Any:
        try:
            answer = json.loads(response.data)
        except ValueError:
            answer = None
        if response.status >= 300:
            raise self._refusal(response, answer if isinstance(answer, dict) else {})
        if not isinstance(answer, dict):
            raise UnreachableError(f"{self.target} does not answer as a Kubernetes API server", "check the context")
        self._answered = True
        if date := response.headers.get("Date"):
            self.server_time = parsedate_to_datetime(date)
        return answer

    def _refusal(self, response: urllib3.BaseHTTPResponse, answer: dict[str, Any]) -> KubeError:
        status = response.status
        reason = str(answer.get("message") or f"HTTP {status} {response.reason}")
        if status == 401:
            message = f"{self.target} rejected the credentials"
            return UnauthorizedError(message, "they may have expired: log in again", status=status)
        if status == 403 and " cannot " in reason and "User " in reason:
            return ForbiddenError(reason, "ask for that right, or use another --context", status=status, reason=reason)
        if status == 410:
            expired = ExpiredListError(reason, "run the command again", status=status)
            expired.resume = answer.get("metadata", {}).get("continue", "")
            return expired
        if status == 429 or status > 500:
            return KubeError(f"{self.target} is not serving: {reason}", "try again later", status=status, reason=reason)
        return {404: NotFoundError, 409: ConflictError}.get(status, KubeError)(reason, status=status)

    def _unreachable(self, error: HTTPError) -> UnreachableError:
        hint = "check the network, and that --context names the right cluster"
        if isinstance(error, SSLError):
            cause, hint = f"TLS failed: {error}", "check the context's server and certificates"
        elif isinstance(error, ProxyError):
            cause, hint = "the proxy does not connect to it", "check HTTPS_PROXY and NO_PROXY"
        elif isinstance(error, NewConnectionError):
            cause = (getattr(error.__cause__, "strerror", None) or "no connection").lower()
        elif isinstance(error, urllib3.exceptions.TimeoutError):
            cause = "it did not answer in time"
        else:
            cause = "the connection broke" if isinstance(error, ProtocolError) else str(error)
        return UnreachableError(f"cannot reach {self.target}: {cause}", hint)


def _send(
    connection: Connection, method: str, url: str, data: bytes | None, headers: dict[str, str], timeout: float
) -> urllib3.BaseHTTPResponse:
    return connection.pool.urlopen(
        method,
        connection.server + url,
        body=data,
        headers=connection.headers | headers,
        timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=timeout),
        retries=False,
        redirect=False,
    )

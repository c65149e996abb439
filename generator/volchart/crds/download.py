"""Downloading one file over HTTP, with a size limit. No error message contains a credential."""

from urllib.parse import urlsplit

import requests

from volchart.errors import VolchartError
from volchart.files.reading import MIB

MAX_DOWNLOAD = 32 * MIB
_CONNECT_AND_READ_SECONDS = (10, 30)


def public_form(url: str) -> str:
    """The URL without its user, password and query, any of which may be a credential."""
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0:
            # A / in a password ends the host early, so everything up to the last @ may be a credential.
            return f"{parts.scheme}://{(parts.netloc + parts.path).rpartition('@')[2]}"
    except ValueError:
        pass
    raise VolchartError("the URL has no valid host and port", "percent-encode any / # or ? in its password")


def download(url: str, way_out: str) -> bytes:
    shown = public_form(url)
    try:
        with requests.get(url, stream=True, timeout=_CONNECT_AND_READ_SECONDS) as response:
            if response.status_code != requests.codes.ok:
                raise VolchartError(f"{shown} answered {response.status_code} {response.reason}", way_out)
            if response.headers.get("Content-Type", "").startswith("text/html"):
                raise VolchartError(f"{shown} is a web page", "give the address of the raw file")
            return _body(response, shown)
    # The library's own messages would show the URL's query, which may hold a token.
    except requests.exceptions.SSLError:
        hint = "for a private CA, set REQUESTS_CA_BUNDLE to its certificate file"
        raise VolchartError(f"cannot download {shown}: no trusted TLS connection", hint) from None
    except (OSError, ValueError) as error:
        raise VolchartError(f"cannot download {shown}: {_cause(error)}", way_out) from None


def _body(response: requests.Response, shown: str) -> bytes:
    body = bytearray()
    for chunk in response.iter_content(MIB):
        body += chunk
        if len(body) > MAX_DOWNLOAD:
            message = f"{shown} is larger than the limit of {MAX_DOWNLOAD // MIB} MiB"
            raise VolchartError(message, "is it the right file?")
    return bytes(body)


def _cause(error: BaseException) -> str:
    """A short reason for the failure, from the innermost exception."""
    if isinstance(error, requests.TooManyRedirects):
        return "too many redirects"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut off"
    while error.__context__:
        error = error.__context__
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return getattr(error, "strerror", None) or "the request failed"

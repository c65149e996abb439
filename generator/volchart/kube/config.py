"""Reads the server's address and the credentials from a kubeconfig, in the same way as kubectl and Helm."""

import logging
import os
import re
import ssl
import threading
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any
from urllib.parse import quote

import urllib3
import yaml
from kubernetes.client import ApiClient, ApiException, Configuration
from kubernetes.config import ConfigException, incluster_config, kube_config
from oauthlib.oauth2 import OAuth2Error
from requests import RequestException
from requests.utils import DEFAULT_CA_BUNDLE_PATH

from volchart.errors import suggest
from volchart.kube.errors import KubeError, UnauthorizedError

CONNECTIONS = 8
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|\[::1\]")
_KEY_COPIES = threading.Lock()  # connections with the same key share the library's copy of it
_CHOOSE = "pass --kubeconfig, or set KUBECONFIG"


@dataclass(frozen=True)
class Connection:
    settings: Configuration
    headers: urllib3.HTTPHeaderDict = field(repr=False)
    tls: ssl.SSLContext | None
    context: str  # empty inside a pod, where there is no kubeconfig
    namespace: str
    expiry: datetime | None = None  # of a plugin's credential

    @property
    def server(self) -> str:
        return self.settings.host

    @property
    def target(self) -> str:
        return f'{self.server} (context "{self.context}")' if self.context else self.server

    @property
    def expired(self) -> bool:
        return self.expiry is not None and self.expiry <= datetime.now(UTC)

    def client(self, retries: urllib3.Retry) -> ApiClient:
        self.settings.retries = retries
        try:
            client = ApiClient(self.settings)
        except ImportError:
            raise KubeError("a SOCKS proxy needs the package PySocks", "install it beside volchart") from None
        if self.tls:
            # The library has no setting for an SSL context. Clear its files, or urllib3 would load them again.
            files = dict.fromkeys(("ca_certs", "cert_file", "key_file"))
            client.rest_client.pool_manager.connection_pool_kw.update(files, ssl_context=self.tls)
        return client


def open_connection(kubeconfig: Path | None, context: str | None) -> Connection:
    """Runs the kubeconfig's credential plugin, if it has one, but sends nothing yet."""
    named = [str(kubeconfig)] if kubeconfig else (os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
    paths = [path for name in named if name and (path := Path(name).expanduser()).exists()]
    source = os.pathsep.join(map(str, paths or named))
    try:
        if paths:
            return _from_files(paths, context, source)
        if not kubeconfig and not context and incluster_config.SERVICE_HOST_ENV_NAME in os.environ:
            settings = Configuration()
            incluster_config.load_incluster_config(settings)  # type: ignore[no-untyped-call]
            return _connection(settings, "", "default", {}, {})
    except yaml.YAMLError as error:
        # The parser's own message quotes the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        place = f"{mark.name}:{mark.line + 1}" if mark else source
        raise KubeError(f"{place}: the kubeconfig is not valid YAML", _CHOOSE) from None
    except ssl.SSLError as error:
        raise KubeError(f"the kubeconfig {source} has an unusable certificate or key: {error}", _CHOOSE) from None
    except OSError as error:
        raise KubeError(f"cannot read {error.filename or source}: {error.strerror}", _CHOOSE) from None
    except ConfigException as error:
        # The library's message quotes the whole entry, with its credentials, so cut it at the first brace.
        raise KubeError(f"the kubeconfig {source} is not usable: {str(error).partition('{')[0]}", _CHOOSE) from None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise KubeError(f"{source} is not a valid kubeconfig", _CHOOSE) from None
    raise KubeError(f"there is no kubeconfig at {source}", _CHOOSE)


def _from_files(paths: list[Path], context: str | None, source: str) -> Connection:
    merger: Any = kube_config.KubeConfigMerger("")  # type: ignore[no-untyped-call]
    for path in paths:
        if not path.is_file() or path.stat().st_size:
            merger.load_config(str(path))
    files = list(merger.config_files.values())
    names = [entry["name"] for file in files for entry in file.get("contexts") or []]
    # The library lets the last file choose the context; kubectl and Helm let the first.
    context = context or next((file["current-context"] for file in files if file.get("current-context")), None)
    if not names:
        raise KubeError(f"the kubeconfig {source} has no context", _CHOOSE)
    if not context:
        raise KubeError(f"the kubeconfig {source} has no current context", f"pass --context: {', '.join(names)}")
    if context not in names:
        raise KubeError(f'there is no context "{context}" in {source}', suggest(context, names))
    chosen = _entry(files, "context", context)
    cluster, user = _entry(files, "cluster", chosen.get("cluster")), _entry(files, "user", chosen.get("user"))
    loader: Any = kube_config.KubeConfigLoader(merger.config, context, config_base_path=None)  # type: ignore[no-untyped-call]
    if not cluster.get("server"):
        raise KubeError(f'the cluster of context "{context}" has no server in {source}', _CHOOSE)
    cluster["server"] = _server_url(cluster["server"], context)
    namespace = chosen.get("namespace") or "default"
    with _KEY_COPIES:
        settings = _log_in(loader, user, context)
        try:
            connection = _connection(settings, context, namespace, cluster, user)
        finally:
            _remove_copied_key(settings)
    return replace(connection, expiry=getattr(loader, "expiry", None))


def _remove_copied_key(settings: Configuration) -> None:
    """The library copies an inline key to a temporary file that it deletes at exit. A killed run would leave it."""
    if settings.key_file and settings.key_file in getattr(kube_config, "_temp_files", {}).values():
        Path(settings.key_file).unlink(missing_ok=True)


def _entry(files: list[dict[str, Any]], kind: str, name: str | None) -> dict[str, Any]:
    """The context, cluster or user of that name, from the first file that has it."""
    return next((each[kind] for file in files for each in file.get(f"{kind}s") or [] if each["name"] == name), {})


def _log_in(loader: Any, user: dict[str, Any], context: str) -> Configuration:
    if provider := (user.get("auth-provider") or {}).get("config"):
        # Without a CA, the library would renew an OIDC token without verifying TLS.
        provider.setdefault(
            "idp-certificate-authority", ssl.get_default_verify_paths().cafile or DEFAULT_CA_BUNDLE_PATH
        )
    settings = Configuration()
    # The library only logs a credential plugin's failure, and would go on as an anonymous user.
    logged = BufferingHandler(capacity=100)
    logging.getLogger().addHandler(logged)
    try:
        loader.load_and_set(settings)
    except (ApiException, OAuth2Error, RequestException, urllib3.exceptions.HTTPError) as error:
        message = f'the OIDC token of context "{context}" cannot be renewed: {" ".join(str(error).split())}'
        raise UnauthorizedError(message, "log in again, or set idp-certificate-authority") from None
    finally:
        logging.getLogger().removeHandler(logged)
    if logged.buffer and "exec" in user:
        cause = logged.buffer[0].getMessage().removeprefix("exec: ")
        if cause.startswith("'NoneType'"):  # on a terminal, the library fails on the stderr that it did not capture
            cause = "see what it printed"
        message = f'the credential plugin `{user["exec"].get("command")}` of context "{context}" failed: {cause}'
        raise UnauthorizedError(message, "check that it is installed, and log in again")
    return settings


def _server_url(server: str, context: str) -> str:
    """The library reads certificates only if the scheme is in lower case. As in kubectl, no scheme means http."""
    try:
        return urllib3.util.parse_url(server if "://" in server else f"http://{server}").url
    except ValueError:
        raise KubeError(f'the server of context "{context}" is not a valid URL', "write https://HOST:PORT") from None


def _connection(
    settings: Configuration, context: str, namespace: str, cluster: dict[str, Any], user: dict[str, Any]
) -> Connection:
    settings.connection_pool_maxsize = CONNECTIONS
    settings.keep_alive = True  # a load balancer would silently close idle connections during a prompt
    if "proxy-url" not in cluster and _LOOPBACK.fullmatch(urllib3.util.parse_url(settings.host).host or ""):
        settings.proxy = None  # as kubectl does, which keeps tunnels and local clusters working behind a proxy
    tls = None
    if not settings.verify_ssl:
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    if settings.host.startswith("https://"):
        tls = settings.proxy_ssl_context = _tls(settings)
    return Connection(settings, _headers(settings, user), tls, context, namespace)


def _tls(settings: Configuration) -> ssl.SSLContext:
    """Verifies as kubectl does. Python 3.13 would also demand an Authority Key Identifier, which old clusters lack."""
    tls = ssl.create_default_context(cafile=settings.ssl_ca_cert if settings.verify_ssl else None)
    if not settings.verify_ssl:  # the kubeconfig says insecure-skip-tls-verify
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    tls.hostname_checks_common_name = False
    if settings.cert_file:
        tls.load_cert_chain(settings.cert_file, settings.key_file, password="")
    return tls


def _headers(settings: Configuration, user: dict[str, Any]) -> urllib3.HTTPHeaderDict:
    """The library has no impersonation. It would also send a token over http, which kubectl and Helm never do."""
    pairs = [("Accept-Encoding", "gzip"), ("User-Agent", "volchart")]
    if settings.host.startswith("https://"):
        pairs += [("Authorization", token.strip()) for token in settings.api_key.values()]
    if user.get("as"):
        pairs += [("Impersonate-User", user["as"]), ("Impersonate-Uid", user.get("as-uid") or "")]
        pairs += [("Impersonate-Group", group) for group in user.get("as-groups") or ()]
        for key, values in (user.get("as-user-extra") or {}).items():
            pairs += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    # Otherwise the first request would fail, with the token in its error message.
    if any(character < " " for _, value in pairs for character in value):
        raise ValueError
    # The server reads UTF-8, and http.client writes Latin-1.
    return urllib3.HTTPHeaderDict([(name, value.encode().decode("latin-1")) for name, value in pairs if value])

"""Decides which headers and credentials are sent to which host."""

import base64
import re
import ssl
from collections.abc import Mapping
from pathlib import Path

from onefold.crawler.fetch.addresses import is_loopback
from onefold.crawler.fetch.secrets import Secrets
from onefold.crawler.settings import CrawlSettings, HostAccess, Login
from onefold.dedup.urls.keys import is_bare, origin_of, parse_host, parse_url, readings_of
from onefold.store.errors import UsageError
from onefold.store.records import Headers

CREDENTIAL_HEADERS = frozenset(
    {
        "authentication-info",
        "authorization",
        "cookie",
        "proxy-authentication-info",
        "proxy-authorization",
        "set-cookie",
        "set-cookie2",
    }
)
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
NOT_IN_HEADERS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_PASSWORD = re.compile(r"passw|pwd|pass$", re.IGNORECASE)
_SECRET_HEADER_NAME = re.compile(r"auth|cookie|token|key|secret|session|pass", re.IGNORECASE)


def origins_named(host: str) -> list[str]:
    """The origins that a key of `[crawl.hosts]` stands for: both schemes, unless it gives one."""
    parse_host(host)
    return [origin_of(url) for url in readings_of(host)]


def origins_for_secrets(host: str) -> list[str]:
    """The origins that may be sent a host's secrets.

    Plain http is among them only if the config names that scheme, or if the host is this machine.
    """
    origins = origins_named(host)
    is_plain_allowed = not is_bare(host) or is_loopback(f"{origins[0]}/")
    return [origin for origin in origins if is_plain_allowed or origin.startswith("https:")]


def proxy_url(typed: str) -> str:
    return origin_of(parse_url(f"http://{typed.strip()}" if is_bare(typed) else typed))


def read_authorities(ca_file: str | None) -> str:
    """Reads and checks `ca_file`. Workers are sent its text, since they may run on another machine."""
    try:
        authorities = Path(ca_file).read_text("ascii", errors="ignore") if ca_file else ""
        if ca_file:
            tls_context(authorities or " ")
    except OSError as error:
        problem = "holds no PEM certificate" if isinstance(error, ssl.SSLError) else "cannot be read"
        raise UsageError(f"crawl.ca_file: {ca_file} {problem}. Name your CA's PEM file there.") from None
    return authorities


def tls_context(authorities: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python 3.13 turns this on, and then refuses a company's own CA for lacking an optional extension.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.load_verify_locations(cadata=authorities)
    return context


def check_header(name: str, value: str) -> None:
    if not _HEADER_NAME.fullmatch(name):
        raise UsageError(f"{name!r} cannot name a header. Use letters, digits and hyphens.")
    if NOT_IN_HEADERS.search(value):
        raise UsageError(f"The value of the header {name} holds a line break or control code. Take it out.")


def check_login(login: Login) -> None:
    parse_url(login.url)
    if name := next((name for name in login.fields if _PASSWORD.search(name)), None):
        raise UsageError(
            f"login.fields holds {name}, and the folder keeps a copy of the config. Put the password in an "
            f'environment variable, and name that: fields_env = {{ {name} = "SITE_PASSWORD" }}.'
        )
    if not login.fields_env or not all(variable.isidentifier() for variable in login.fields_env.values()):
        raise UsageError(
            "login.fields_env must name the password's field and the variable that holds it, as in "
            'fields_env = { password = "SITE_PASSWORD" }.'
        )


def _holds_credentials(access: HostAccess) -> bool:
    in_headers = any(_SECRET_HEADER_NAME.search(name) for name in access.headers)
    has_session = access.login is not None or access.cookies_file is not None
    return in_headers or has_session or bool(access.headers_env) or access.username is not None


def origins_with_credentials(settings: CrawlSettings) -> set[str]:
    hosts = (host for host, access in settings.hosts.items() if _holds_credentials(access))
    return {origin for host in hosts for origin in origins_named(host)}


def origins_without_secrets(settings: CrawlSettings) -> set[str]:
    """The http origins of the hosts whose secrets are sent over https alone."""
    hosts = (host for host, access in settings.hosts.items() if _holds_credentials(access))
    return origins_with_credentials(settings).difference(*map(origins_for_secrets, hosts))


class Access:
    """The configured headers and credentials, with their secrets read from the environment."""

    def __init__(self, settings: CrawlSettings, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self.secrets = Secrets()
        self._dropped = set(CREDENTIAL_HEADERS)
        self._headers: dict[str, dict[str, str]] = {}
        self._with_credentials = origins_with_credentials(settings)
        self.proxy = proxy_url(settings.proxy) if settings.proxy else None
        self.proxy_headers: dict[str, str] = {}
        for host, access in settings.hosts.items():
            headers = self._headers_of(host, access)
            plain = {
                name: value for name, value in access.headers.items() if not _SECRET_HEADER_NAME.search(name)
            }
            for origin in origins_named(host):
                sent = headers if origin in origins_for_secrets(host) else plain
                self._headers[origin] = self._headers.get(origin, {}) | sent
            if self.proxy in origins_named(host) and "Authorization" in headers:
                self.proxy_headers["Proxy-Authorization"] = headers["Authorization"]
        self.withheld_from = origins_without_secrets(settings)

    def headers_for(self, url: str) -> Mapping[str, str]:
        return self._headers.get(origin_of(url), {})

    def has_credentials(self, url: str) -> bool:
        return origin_of(url) in self._with_credentials

    def kept_headers(self, headers: Headers) -> Headers:
        """A response's headers without cookies and credentials."""
        return [pair for pair in headers if pair[0].lower() not in self._dropped]

    def _headers_of(self, host: str, access: HostAccess) -> dict[str, str]:
        headers = dict(access.headers)
        for name, variable in access.headers_env.items():
            headers[name] = value = self.secret(host, variable).strip()
            # A page may quote the token without the "Bearer" before it.
            self.secrets.add([value.rpartition(" ")[2]])
            self._dropped.add(name.lower())
        if access.username is not None:
            password = self.secret(host, access.password_env) if access.password_env else ""
            token = base64.b64encode(f"{access.username}:{password}".encode()).decode()
            self.secrets.add([token])
            headers["Authorization"] = f"Basic {token}"
        for name, value in headers.items():
            check_header(name, value)
        return headers

    def secret(self, host: str, variable: str) -> str:
        value = self._environment.get(variable, "").rstrip("\r\n")
        if not value or NOT_IN_HEADERS.search(value):
            problem = "holds a control code" if value else "is not set"
            raise UsageError(
                f'The environment variable {variable}, named in [crawl.hosts."{host}"], {problem}. '
                "Set it to the secret and run the command again."
            )
        self.secrets.add([value])
        return value

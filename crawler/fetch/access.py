"""What to send to which host, and keeping those secrets out of everything that is stored."""

import base64
import re
from collections.abc import Iterable, Mapping

from onefold.crawler.settings import CrawlSettings, HostAccess
from onefold.dedup.urls.keys import is_bare, origin_of, parse_host, parse_url, readings_of
from onefold.store.errors import UsageError
from onefold.store.records import Headers

_CREDENTIAL_HEADERS = frozenset(
    {
        b"authentication-info",
        b"authorization",
        b"cookie",
        b"proxy-authentication-info",
        b"proxy-authorization",
        b"set-cookie",
        b"set-cookie2",
    }
)
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_TELLS_WHO = re.compile(r"auth|cookie|token|key|secret|session|pass", re.IGNORECASE)
_SHORTEST_ECHO = 8  # a shorter secret, such as "admin", would be found in innocent headers


def origins_named(host: str) -> list[str]:
    """The origins that a key of `[crawl.hosts]` stands for: both schemes, unless it gives one."""
    parse_host(host)
    return [origin_of(url) for url in readings_of(host)]


def proxy_url(typed: str) -> str:
    return origin_of(parse_url(f"http://{typed.strip()}" if is_bare(typed) else typed))


def check_header(name: str, value: str) -> None:
    if not _HEADER_NAME.fullmatch(name):
        raise UsageError(f"{name!r} cannot name a header. Use letters, digits and hyphens.")
    if _CONTROL.search(value):
        raise UsageError(f"The value of the header {name} holds a line break or control code. Take it out.")


def _holds_credentials(access: HostAccess) -> bool:
    in_headers = any(_TELLS_WHO.search(name) for name in access.headers)
    has_session = access.login is not None or access.cookies_file is not None
    return in_headers or has_session or bool(access.headers_env) or access.username is not None


class Access:
    """The configured headers and credentials, with their secrets read from the environment."""

    def __init__(self, settings: CrawlSettings, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._secrets: set[str] = set()
        self._dropped = set(_CREDENTIAL_HEADERS)
        self._headers: dict[str, dict[str, str]] = {}
        self._with_credentials: set[str] = set()
        for host, access in settings.hosts.items():
            headers = self._headers_of(host, access)
            if _holds_credentials(access):
                self._with_credentials.update(origins_named(host))
            for origin in origins_named(host):
                self._headers[origin] = self._headers.get(origin, {}) | headers
        self.proxy = proxy_url(settings.proxy) if settings.proxy else None
        self.proxy_headers: dict[str, str] = {}
        if self.proxy and (credentials := self.headers_for(self.proxy).get("Authorization")):
            self.proxy_headers["Proxy-Authorization"] = credentials
        # Headers are kept as Latin-1, so a secret's UTF-8 bytes have a second spelling.
        spellings = self._secrets | {secret.encode().decode("latin-1") for secret in self._secrets}
        self._echoes = sorted((s for s in spellings if len(s) >= _SHORTEST_ECHO), key=len, reverse=True)

    def headers_for(self, url: str) -> Mapping[str, str]:
        return self._headers.get(origin_of(url), {})

    def has_credentials(self, url: str) -> bool:
        return origin_of(url) in self._with_credentials

    def kept_headers(self, raw: Iterable[tuple[bytes, bytes]]) -> Headers:
        """A response's headers without cookies, and without any secret that the server sent back."""
        headers = [
            (name.decode("latin-1"), value.decode("latin-1"))
            for name, value in raw
            if name.lower() not in self._dropped
        ]
        return [(name, self.redacted(value)) for name, value in headers] if self._echoes else headers

    def redacted(self, text: str) -> str:
        for secret in self._echoes:
            text = text.replace(secret, "REDACTED")
        return text

    def _headers_of(self, host: str, access: HostAccess) -> dict[str, str]:
        headers = dict(access.headers)
        for name, variable in access.headers_env.items():
            headers[name] = value = self._secret(host, variable).strip()
            self._secrets.add(value.rpartition(" ")[2])  # the token of "Bearer token"
            self._dropped.add(name.lower().encode())
        if access.username is not None:
            password = self._secret(host, access.password_env) if access.password_env else ""
            token = base64.b64encode(f"{access.username}:{password}".encode()).decode()
            self._secrets.add(token)
            headers["Authorization"] = f"Basic {token}"
        for name, value in headers.items():
            check_header(name, value)
        return headers

    def _secret(self, host: str, variable: str) -> str:
        value = self._environment.get(variable, "").rstrip("\r\n")
        if not value or _CONTROL.search(value):
            problem = "holds a control code" if value else "is not set"
            raise UsageError(
                f'The environment variable {variable}, named in [crawl.hosts."{host}"], {problem}. '
                "Set it to the secret and run the command again."
            )
        self._secrets.add(value)
        return value

"""Decides from a request's headers who may read and who may change."""

import hmac
import ipaddress
import re
import secrets
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import Self

from msgspec import Struct, field
from yarl import URL

from onefold.search.settings import ServeSettings

_HOST = re.compile(r"[\w.:\[\]-]+", re.ASCII)
_DEFAULT_PORT = re.compile(r"(?:(http://.*):80|(https://.*):443)$")
_PREFETCH_HEADERS = ("Sec-Purpose", "Purpose", "X-Purpose", "X-Moz")


class CallerRole(Enum):
    """Who a request is from."""

    OWNER = auto()  # They gave the token.
    READER = auto()  # They gave none, but the server is local and has nothing private to show.
    VISITOR = auto()  # They get the public search alone.
    STRANGER = auto()  # They get only the page that asks for the token.


class AccessPolicy(Struct, frozen=True):
    exposed: bool  # other machines can reach the server
    token: str = field(default_factory=secrets.token_urlsafe)
    is_token_made: bool = False  # the owner set none, and must be told this one
    token_env: str = ServeSettings().token_env
    names: frozenset[str] = frozenset()  # host names that are ours, besides localhost
    session: str = field(default_factory=secrets.token_urlsafe)  # the cookie of a browser that gave the token

    @classmethod
    def of(cls, settings: ServeSettings, address: str, environ: Mapping[str, str], machine: str) -> Self:
        """The policy of a server that listens on `address` of the machine with that name."""
        loopback = ipaddress.ip_address(address).is_loopback
        names = [settings.host, *settings.public_hosts, *([] if loopback else [machine, f"{machine}.local"])]
        token = environ.get(settings.token_env, "").strip()
        return cls(
            exposed=not loopback or bool(settings.public_hosts),
            token=token or secrets.token_urlsafe(),
            is_token_made=not token,
            token_env=settings.token_env,
            names=frozenset(filter(None, map(_host_name, names))),
        )

    def knows_host(self, host: str) -> bool:
        """Whether a Host header is ours, which stops DNS rebinding.

        An attacker cannot rebind an address or localhost.
        """
        name = _host_name(host) if _HOST.fullmatch(host) else ""
        return name == "localhost" or name.endswith(".localhost") or name in self.names or _is_address(name)

    def is_token(self, offered: str) -> bool:
        return _same(offered.strip(), self.token)

    def is_session(self, cookie: str) -> bool:
        return _same(cookie, self.session)


def bearer_token(headers: Mapping[str, str]) -> str | None:
    scheme, _, offered = headers.get("Authorization", "").partition(" ")
    return offered if scheme.lower() == "bearer" else None


def is_cross_site(headers: Mapping[str, str]) -> bool:
    """Whether a browser sent this for another origin. Other programs send none of these headers."""
    if site := headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    source = headers.get("Origin") or headers.get("Referer")
    if source is None:
        return False
    return source.partition("://")[2].partition("/")[0].lower() != headers.get("Host", "").lower()


def is_listed(origin: str, allowed: Iterable[str]) -> bool:
    """Whether an origin is allowed. The list is first normalised as a browser would send it."""
    return any(
        origin == _DEFAULT_PORT.sub(r"\1\2", each.lower().rstrip("/")) for each in allowed if each != "*"
    )


def is_real_visit(method: str, headers: Mapping[str, str]) -> bool:
    """Whether a person asked for this, and not a browser's prefetch or a link checker's HEAD."""
    return method == "GET" and not any(name in headers for name in _PREFETCH_HEADERS)


def _same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode(errors="replace"))


def _host_name(host: str) -> str:
    """A host's name in lower case and punycode, as a browser sends it."""
    try:
        return (URL(host if "://" in host else f"//{host}").raw_host or "").rstrip(".")
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True

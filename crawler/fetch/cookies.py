"""Parses and stores cookies by RFC 6265. A value is sent back exactly as it came, quotes included."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from onefold import clock
from onefold.crawler.content.envelope import values_of
from onefold.crawler.fetch.access import NOT_IN_HEADERS
from onefold.crawler.fetch.addresses import is_loopback
from onefold.crawler.messages import Response
from onefold.dedup.urls.keys import IP_ADDRESS, name_and_port, path_of

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_COOKIE_BYTES = 4096
_PER_DOMAIN = 180
_SECONDS = re.compile(r"-?[0-9]+")
_SESSION_NAME = re.compile(r"sess|sid\b|auth(?!or(?!i[sz]))|token|[cx]srf|login|jwt", re.IGNORECASE)
_ANTI_FORGERY = re.compile(r"[cx]srf", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]{1,14}")
_RANDOM = re.compile(r"(?=[A-Za-z]{0,11}\d)(?=\d{0,11}[A-Za-z])[A-Za-z\d]{12}")


class Cookie(NamedTuple):
    name: str
    value: str
    domain: str
    path: str = "/"
    with_subdomains: bool = False
    secure: bool = False
    expires: float = math.inf

    @property
    def is_token(self) -> bool:
        """Whether it stands for a session, rather than for a preference or a list of pages."""
        return bool(_SESSION_NAME.search(self.name) or _RANDOM.search(self.value))

    @property
    def is_anti_forgery(self) -> bool:
        """Whether it is a CSRF token, which scripts copy into a header and which grants no access alone."""
        return bool(_ANTI_FORGERY.search(self.name))

    @property
    def is_sendable(self) -> bool:
        pair = self.name + self.value
        return bool(self.name) and len(pair) <= _COOKIE_BYTES and not NOT_IN_HEADERS.search(pair)

    def is_for_host(self, name: str) -> bool:
        return name == self.domain or (self.with_subdomains and name.endswith(f".{self.domain}"))

    def is_for(self, url: str) -> bool:
        path = path_of(url).partition("?")[0]
        return (
            self.is_for_host(name_and_port(url)[0])
            and f"{path}/".startswith(self.path.removesuffix("/") + "/")
            and (not self.secure or url.startswith("https:") or is_loopback(url))
            and self.expires > clock.now()
        )


def set_by(response: Response) -> list[Cookie]:
    """The valid cookies that a response sets for its own host."""
    lines = values_of(response.headers, "set-cookie")
    return [cookie for line in lines if (cookie := _parse(line, response.url, response.time))]


def _parse(line: str, url: str, now: float) -> Cookie | None:
    pair, *rest = line.encode("latin-1").decode(errors="surrogateescape").split(";")
    name, equals, value = pair.partition("=")
    attributes = {key.strip().lower(): text.strip() for key, _, text in (a.partition("=") for a in rest)}
    host, domain = name_and_port(url)[0], attributes.get("domain", "").lstrip(".").lower()
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = path_of(url).partition("?")[0].rpartition("/")[0] or "/"
    # A cookie for a public suffix, such as co.uk, would go to other owners' sites.
    with_subdomains = bool(domain) and not (
        IP_ADDRESS.fullmatch(host) or _public_suffixes().is_public(domain)
    )
    scope = (domain or host, path, with_subdomains, "secure" in attributes)
    cookie = Cookie(name.strip(), value.strip(), *scope, _expiry(attributes, now))
    return cookie if equals and cookie.is_sendable and cookie.is_for_host(host) else None


def _expiry(attributes: dict[str, str], now: float) -> float:
    if _SECONDS.fullmatch(age := attributes.get("max-age", "")):
        return now + float(age)
    if not attributes.get("expires"):
        return math.inf
    from aiohttp import CookieJar  # aiohttp is slow to import, and otherwise only the workers need it.

    date = CookieJar._parse_date(attributes["expires"])  # It implements RFC 6265's lenient algorithm.
    return math.inf if date is None else float(date)


@cache
def _public_suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def is_same_site(url: str, other: str) -> bool:
    """Whether two hosts have one owner, as app.example.com and api.example.com do."""
    names = {name_and_port(each)[0] for each in (url, other)}
    owners = {
        name if IP_ADDRESS.fullmatch(name) else _public_suffixes().privatesuffix(name) for name in names
    }
    return len(names) == 1 or (len(owners) == 1 and None not in owners)


def tokens_in(cookies: Iterable[Cookie]) -> list[str]:
    """The cookie values to redact. A plain word, as in login=margaret, is left, since pages may say it."""
    return [cookie.value for cookie in cookies if cookie.is_token and not _WORD.fullmatch(cookie.value)]


def overlaid(below: Iterable[Cookie], above: Iterable[Cookie]) -> tuple[Cookie, ...]:
    """Joins two sets of cookies. Where both have a name, the cookie from `above` wins."""
    winners = tuple(above)
    names = {cookie.name for cookie in winners}
    return (*(cookie for cookie in below if cookie.name not in names), *winners)


class Jar:
    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._by_domain: dict[str, dict[tuple[str, str], Cookie]] = {}
        self.update(cookies)

    def __bool__(self) -> bool:
        return bool(self._by_domain)

    def __iter__(self) -> Iterator[Cookie]:
        return (cookie for held in self._by_domain.values() for cookie in held.values())

    def update(self, cookies: Iterable[Cookie]) -> None:
        for cookie in cookies:
            held = self._by_domain.setdefault(cookie.domain, {})
            held[cookie.name, cookie.path] = cookie
            if len(held) > _PER_DOMAIN:
                del held[next(iter(held))]

    def for_url(self, url: str) -> tuple[Cookie, ...]:
        """The cookies to send to a URL, those with longer paths first."""
        found: list[Cookie] = []
        domain = name_and_port(url)[0] if self._by_domain else ""
        while domain:
            found += (cookie for cookie in self._by_domain.get(domain, {}).values() if cookie.is_for(url))
            domain = domain.partition(".")[2]
        return tuple(sorted(found, key=lambda cookie: -len(cookie.path)))

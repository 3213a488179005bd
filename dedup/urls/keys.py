"""URLs: resolving links as a browser does, the seen key, and reading what a user types.

Every function but `resolve`, `route_of` and those named for typed text expects a URL that they made.
A URL has no fragment, unless that is a route.
"""

import re
import string
from typing import TYPE_CHECKING

from ada_url import join_url

from onefold.store.errors import UsageError

if TYPE_CHECKING:
    from onefold.store.tables import Tables

_WEB = ("http://", "https://")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
# "localhost:8000" begins with a host and "mailto:a" with a scheme.
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+-]*):(?!\d+(?:[/?#]|$))")
_AUTHORITY = re.compile(r"(?:https?:)?[/\\]*([^/\\?#]*)", re.IGNORECASE)
_HOST = re.compile(r"(?:[a-z0-9_][a-z0-9_.-]*|\[[0-9a-f:]+\])(?::[1-9]\d*)?")
IP_ADDRESS = re.compile(r"[\d.]+|\[.*\]")
# The URL standard finds a host in "/docs", "42" and "http//a", which no user means.
_MISREAD = re.compile(r"/(?!/)|\\|\d+(?:\.\d+){0,2}(?![^/:?#])|https?;?//", re.IGNORECASE)
_WRAPPING = string.whitespace + "\u00a0\u200b\ufeff"
_BRACKETS = {"<": ">", '"': '"', "'": "'", "“": "”"}


def resolve(base: str, href: str) -> str | None:
    """Where a link leads, without fragment or credentials; None unless that is an http(s) URL."""
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    if not url.startswith(_WEB):
        return None
    if "#" in url:
        url = url.partition("#")[0]
    if "@" in url:
        scheme, _, authority, rest = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
    return url


def route_of(href: str) -> str:
    """The fragment of a link if it names a page of a script's own, as "#/a" and "#!a" do; else "".

    "#/" is the page itself, and what follows a second "#" is a place in the page.
    """
    route = href.partition("#")[2].partition("#")[0].rstrip(_WRAPPING)
    if not route.startswith(("/", "!")) or not route.strip("!/"):
        return ""
    return "#" + join_url("http://any/", f"#{route}").partition("#")[2]


def place_of(href: str) -> str:
    """The fragment that names a place in the page, which follows the route if there is one."""
    fragment = href.partition("#")[2]
    return fragment.partition("#")[2] if fragment.startswith(("/", "!")) else fragment


def without_route(url: str) -> str:
    """What a server is asked for."""
    return url.partition("#")[0]


def seen_key(url: str) -> str:
    """One spelling for the URLs that RFC 3986 holds to be the same resource."""
    # Next to a stray percent sign, decoding could make a new escape: "%%34%31".
    if "%" not in url or _STRAY_PERCENT.search(url):
        return url
    return _ESCAPE.sub(_plain_escape, url)


def _plain_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if character in _UNRESERVED else match[0].upper()


def origin_of(url: str) -> str:
    """Scheme, host and port, such as "http://www.example.com:8480". An origin is its own origin."""
    end = url.find("/", 8)
    return url if end < 0 else url[:end]


def host_of(url: str) -> str:
    """Host and port, such as "www.example.com:8480"."""
    return url.split("/", 3)[2]


def site_of(url: str) -> str:
    """Host and port without www, such as "example.com:8480"."""
    return url.split("/", 3)[2].removeprefix("www.")


def path_of(url: str) -> str:
    """Path and query, such as "/a/b?c"."""
    return url[url.find("/", 8) :]


def name_and_port(url: str) -> tuple[str, int]:
    """The host without its port, and the port that is connected to. An IPv6 address keeps its brackets."""
    host = host_of(url)
    name, colon, port = host.rpartition(":")
    if colon and port.isdigit():
        return name, int(port)
    return host, 443 if url.startswith("https") else 80


def is_bare(typed: str) -> bool:
    """Whether a user left the scheme out."""
    return not _SCHEME.match(_unwrapped(typed))


def parse_url(typed: str) -> str:
    """A URL as a user types it. A bare name on the default port gets https, and any other bare host http."""
    text = _unwrapped(typed)
    authority = _authority_of(text)
    scheme = _SCHEME.match(text)
    if "@" in authority and not text.lower().startswith("mailto:"):
        raise UsageError(
            f"The URL for {_shown(authority.rpartition('@')[2])} holds a user name or password. Take them "
            "out, and set username and password_env for that host under [crawl.hosts] in the config."
        )
    if scheme and scheme[1].lower() not in ("http", "https"):
        raise UsageError(
            f"{_shown(text)} is not a web address. Give one that starts with http:// or https://."
        )
    url = resolve("about:blank", text if scheme else f"http://{text}")
    if url is None or _MISREAD.match(text) or not _HOST.fullmatch(host_of(url)):
        raise UsageError(f"{_shown(text)} is not a valid URL. Write it like https://example.com/docs/.")
    url += route_of(text)
    if scheme or authority.endswith(":80"):
        return url
    name, port = name_and_port(url)
    is_local = IP_ADDRESS.fullmatch(name) or f".{name}".endswith(".localhost")
    if port == 443 or (port == 80 and not is_local):
        return f"https://{name}{path_of(url)}"
    return url


def parse_host(typed: str) -> str:
    """A host with an optional port as a user types it, in the form that `host_of` gives."""
    url = parse_url(typed)
    if path_of(url) != "/":
        raise UsageError(f"{_shown(typed)} has a path. Give only a host, such as www.example.com:8080.")
    return host_of(url)


def readings_of(typed: str) -> list[str]:
    """The URLs that typed text may stand for, the likelier first: a bare one may have either scheme."""
    url = parse_url(typed)
    if not is_bare(typed):
        return [url]
    other = "http" if url.startswith("https") else "https"
    return [url, parse_url(f"{other}://{_unwrapped(typed)}")]


def find_url(tables: "Tables", typed: str) -> int:
    """The number of a known URL as a user types it, or 0."""
    # A crawl also records links that would be refused as seeds, and a user may ask about those.
    as_linked = resolve("about:blank", typed)
    if as_linked and (number := tables.number_of(seen_key(as_linked + route_of(typed)))):
        return number
    urls = readings_of(typed)
    urls += map(without_route, urls.copy())  # Without a browser, only the URL before the route is known.
    return next(filter(None, (tables.number_of(seen_key(url)) for url in urls)), 0)


def _unwrapped(typed: str) -> str:
    text = typed.strip(_WRAPPING)
    if len(text) > 1 and _BRACKETS.get(text[0]) == text[-1]:
        return text[1:-1].strip(_WRAPPING)
    return text


def _authority_of(text: str) -> str:
    match = _AUTHORITY.match(text)
    return match[1] if match else ""


def _shown(text: str) -> str:
    return repr(text if len(text) <= 200 else f"{text[:200]}...")

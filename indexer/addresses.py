"""The terms under which a URL and its host are found."""

import re
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote

_PARTS = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:www\.)?([^/?#]*)(.*)", re.IGNORECASE | re.DOTALL)
_WHITE_SPACE = re.compile(r"\s")
_PORT = re.compile(r":\d+$")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}(?=$|\?)")
_LONGEST_PATH = 500  # characters
_DEEPEST_PATH = 30


@lru_cache(maxsize=1024)
def split_address(url: str) -> tuple[str, str]:
    """The site (host and port, without www) and the unescaped rest, of a URL whole or as typed."""
    parts = _PARTS.match(url)
    assert parts
    return parts[1].lower(), _WHITE_SPACE.sub(" ", unquote(parts[2]))


def without_port(site: str) -> str:
    return _PORT.sub("", site)


def descriptive_part(site: str, rest: str) -> str:
    """The part of a URL that may say what the page is about: no port, top-level domain or file extension."""
    host = without_port(site)
    return f"{'' if _is_number(host) else host.rpartition('.')[0]} {_EXTENSION.sub('', rest)}"


@lru_cache(maxsize=4096)
def site_terms(site: str) -> frozenset[str]:
    """The terms by which `site:` finds it, the domains above it included, and those of the `host` facet."""
    host = without_port(site)
    labels = [host] if _is_number(host) else host.split(".")
    domains = [".".join(labels[start:]) for start in range(len(labels))]
    port = site[len(host) :]
    return frozenset({*domains, *(domain + port for domain in domains), exact_site(host), exact_site(site)})


def exact_site(site: str) -> str:
    """The term for a site without its subdomains."""
    return f"={site}"


def path_term(prefix: str) -> str:
    """A path after its depth, so that a search by prefix walks one level of a site and not all below it."""
    return f"{prefix[:-1].count('/')}:{prefix.replace(' ', '%20')[:_LONGEST_PATH]}"


def path_terms(rest: str) -> list[str]:
    """A term for each directory of a URL's path, and one for the whole."""
    ends = [found.end() for found in islice(re.finditer("/", rest), _DEEPEST_PATH)]
    return [path_term(rest[:end]) for end in {*ends, len(rest)}]


def _is_number(host: str) -> bool:
    return host.startswith("[") or host.rpartition(".")[2].isdigit()

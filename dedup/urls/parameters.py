"""Reads and removes a URL's parameters: those of its query, parted by & or ;, and those after a ; in its
path.
"""

import re
from collections.abc import Callable

_IN_PATH = re.compile(r";([^;/=]+)=([^;/]*)")
_IN_QUERY = re.compile(r"([&;]?)([^&;]+)")
PAGE_WORDS = "page|seite|pagina"
PAGE_NAMES = rf"{PAGE_WORDS}|paged|pg|page_?n\w{{1,5}}"
"""Parameters that count a list's pages from 1. A bare "p" may also name a post."""
OFFSET_NAMES = "start|offset|skip"
"""Parameters that count a list's items from 0."""
PAGING = re.compile(rf"{PAGE_NAMES}|{OFFSET_NAMES}|page\w+|p|from", re.IGNORECASE)
_LATER_PAGE = re.compile(r"[2-9]|[1-9][0-9]{1,3}")


def is_later_page(name: str, value: str) -> bool:
    return bool(PAGING.fullmatch(name) and _LATER_PAGE.fullmatch(value))


def has_params(url: str) -> bool:
    """A quick test, which a stray ? or ; passes too."""
    return "?" in url or ";" in url


def params_of(url: str) -> list[tuple[str, str]]:
    path, _, query = url.partition("?")
    found = _IN_PATH.findall(path) if ";" in path else []
    for _, param in _IN_QUERY.findall(query):
        name, _, value = param.partition("=")
        found.append((name, value))
    return found


def base_of(url: str) -> str:
    """A URL without any parameter."""
    path = url.partition("?")[0]
    return _IN_PATH.sub("", path) if ";" in path else path


def without_params(url: str, unwanted: Callable[[str], object]) -> str:
    """A URL less the parameters whose names are unwanted, with the rest spelt and ordered as they were."""
    path, mark, query = url.partition("?")
    if ";" in path:
        path = _IN_PATH.sub(lambda found: "" if unwanted(found[1]) else found[0], path)
    params = _IN_QUERY.findall(query)
    kept = [(separator, param) for separator, param in params if not unwanted(param.partition("=")[0])]
    if len(kept) == len(params):
        return path + mark + query
    rest = "".join(separator + param for separator, param in kept[1:])
    return f"{path}?{kept[0][1]}{rest}" if kept else path


def with_sorted_params(url: str) -> str:
    """Sorts a URL's parameters by name. Repeats of one name keep their order, which may matter."""
    path, mark, query = url.partition("?")
    params = [param for _, param in _IN_QUERY.findall(query)]
    separator = "&" if "&" in query else ";"
    return path + mark + separator.join(sorted(params, key=lambda param: param.partition("=")[0]))

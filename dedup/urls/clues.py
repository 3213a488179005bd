"""Reads what a URL suggests about its page: its place in a list, its language and its subject."""

import re
from urllib.parse import unquote

from onefold.dedup.urls.parameters import OFFSET_NAMES, PAGE_NAMES, PAGE_WORDS

_PAGE_NUMBER = re.compile(
    rf"(?:[?&;](?:{PAGE_NAMES})=|[/_-](?:{PAGE_WORDS})[/_-]?)(\d{{1,9}})\b", re.IGNORECASE
)
_OFFSET = re.compile(rf"[?&;](?:{OFFSET_NAMES})=(\d{{1,9}})\b", re.IGNORECASE)
# Codes that are as often a country or a word, such as uk, ca and id, are left out.
_CODES = "ar|bg|cs|da|de|el|en|es|fa|fi|fr|he|hi|hu|it|ja|ko|nb|nl|pl|pt|ro|ru|sk|sv|th|tr|vi|zh"
_LANGUAGE = re.compile(
    rf"(?:/|[?&;](?:lang|language|locale|hl)=)({_CODES})(?:[-_][a-z]{{2,4}})?(?:[/&;.]|$)", re.IGNORECASE
)
_WORD = re.compile(r"[^\W\d_]{3,}")


def part_of(url: str) -> int:
    """A URL's place in a paginated list; 0 for the first page, or for no list at all."""
    if numbered := _PAGE_NUMBER.search(url):
        return max(int(numbered[1]) - 1, 0)
    offset = _OFFSET.search(url)
    return int(offset[1]) if offset else 0


def language_of(url: str) -> str:
    """The "pt" of //pt.site.test/, /pt-br/ or ?lang=pt; empty if it names none."""
    found = _LANGUAGE.search(url)
    return found[1].lower() if found else ""


def without_language(url: str) -> str:
    """What the addresses of a page's translations have in common."""
    found = _LANGUAGE.search(url)
    if found is None:
        return url
    mark, before, after = found[0], url[: found.start()], url[found.end() :]
    if mark[0] == "/":
        return f"{before}/{after}"
    return before + mark[0] + after if after else before


def plainer_forms(url: str) -> set[str]:
    """The URL without its query or one parameter, and the directory that it is a file of."""
    address, _, query = url.partition("?")
    directory, _, file = address.rpartition("/")
    parameters = query.split("&") if query else []
    forms = {address, f"{directory}/" if "." in file else address}
    forms.update(
        f"{address}?{'&'.join(parameters[:at] + parameters[at + 1 :])}" for at in range(len(parameters))
    )
    return forms - {url}


def file_words(url: str) -> str:
    """The "copper kettle" of /shop/copper-kettle-12.html."""
    _, name = _directories_and_name(url.partition("?")[0].rstrip("/"))
    return " ".join(_WORD.findall(unquote(name)))


def qualified_name(url: str, subject: str) -> str:
    """The last three steps of a URL such as /acme/sql/Date.html, when its file is named after the subject."""
    directories, name = _directories_and_name(url.partition("?")[0])
    return " ".join([*directories[-2:], name]) if len(directories) > 1 and name in subject.split() else ""


def _directories_and_name(url: str) -> tuple[list[str], str]:
    *directories, file = url.split("/")[3:] or [""]
    return directories, file.partition(".")[0]

"""Soft 404s: pages that answer 200 where nothing is."""

import re
from collections import Counter
from urllib.parse import unquote

import xxhash

from onefold.crawler.frontier import Frontier
from onefold.crawler.leads import Lead
from onefold.crawler.shapes import repeats
from onefold.dedup.urls import origin_of, path_of
from onefold.dedup.words import KIND, PLAIN, hash_words
from onefold.store.records import Document, Page, Standing

_SHORT_WORDS = 150  # a page with more main text is no error page
_ERROR_WORDS = 40  # nor is one with more than this, on its heading alone
_SUSPECTS = 3
_SUBJECTS_COUNTED = 100_000
_PROBES_PER_HOST = 4
_MISSING = (
    r"not found|(?:can.?t|cannot|could.?n.?t|could not) (?:be found|find)|does(?: not|n.t) exist"
    r"|no longer (?:exists|available)|no such \w+|nicht gefunden|introuvable|no encontrad[ao]|non trovata"
    r"|não encontrada|не найдена|見つかりません|不存在"
)
_FILLER = r"oops|sorry|error|404|the|this|that|requested|page|file|topic|seite|página|pagina|страница"
_MENTIONS_ERROR = re.compile(rf"\b404\b|{_MISSING}", re.IGNORECASE)
_IS_ERROR = re.compile(rf"\W*(?:(?:{_FILLER})\W+)*(?:{_MISSING})(?: yet)?\W*(?:404\W*)?", re.IGNORECASE)
_LETTERS = re.compile(r"[^\W\d]+")


class Soft404s:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._tables = frontier.tables
        self._probes = self._tables.recall("probes", dict[str, list[int]]) or {}  # by origin
        self._suspects: Counter[tuple[str, frozenset[str]]] = Counter()  # by origin and title

    def verdict(self, page: Page, words: int, heading: str) -> str | None:
        """Why a page is a soft 404, if it is one."""
        if words > _SHORT_WORDS or page.depth == 0 or page.role != "page" or page.seen is None:
            return None
        if words <= _ERROR_WORDS and _IS_ERROR.fullmatch((heading or page.seen.title)[:200]):
            return "It answers 200, but says only that the page was not found."
        for number in self._probes.get(origin_of(page.url), ()):
            probe = self._tables.pages[number]
            if page.url.startswith(_directory_of(probe.url)) and self._says_the_same(page, probe):
                return f"It has the text that the server also gives for the made-up address {probe.url}."
        return None

    def _says_the_same(self, page: Page, probe: Page) -> bool:
        ours, theirs = self._tables.document_of(page), self._tables.document_of(probe)
        if not (ours and theirs and probe.seen):
            return False
        # A server that gives its front page for every address makes duplicates, not errors.
        if any(self._tables.pages[copy].depth == 0 for copy in self._tables.gists.get(probe.seen.gist, 1)):
            return False
        return _own_words(ours, page.url, probe.url) == _own_words(theirs, page.url, probe.url)

    def suspect(self, number: int, page: Page, words: int) -> None:
        """Asks for a made-up address once a host has given a few short, barren pages under one title."""
        if words > _SHORT_WORDS or page.role != "page" or page.seen is None or repeats(page.url):
            return
        document = self._tables.document_of(page)
        says_so = document is not None and _MENTIONS_ERROR.search(document.text) is not None
        if "?" in page.url and not says_so:
            return
        if len(self._suspects) > _SUBJECTS_COUNTED:
            self._suspects.clear()
        origin = origin_of(page.url)
        title = frozenset(_LETTERS.findall(page.seen.title)).difference(_LETTERS.findall(page.url))
        self._suspects[origin, title] += 1
        has_probes_left = len(self._probes.get(origin, ())) < _PROBES_PER_HOST
        if self._suspects[origin, title] == _SUSPECTS and has_probes_left:
            urls = [url for url in _made_up_urls(page.url) if not self._frontier.scope.refusal(url)]
            # Below the top, one text for every address is an error only if it says so.
            for url in urls[: 2 if says_so else 1]:
                lead = Lead(number, "rule", page.depth, Standing.REQUIRED, "probe")
                self._remember(origin, self._frontier.offer(url, lead))

    def enrol(self, number: int, probe: Page) -> list[int]:
        """Takes in a probe that answered with text, and returns the pages to judge again."""
        origin = origin_of(probe.url)
        self._remember(origin, number)
        return self._tables.host_pages.get(origin)

    def _remember(self, origin: str, probe: int) -> None:
        known = self._probes.setdefault(origin, [])
        if probe not in known:
            known.append(probe)
            self._tables.remember("probes", self._probes)


def _made_up_urls(url: str) -> list[str]:
    """Where nothing can be: at the URL with another last value, or a file in each of its directories."""
    origin = origin_of(url)
    name = f"no-such-page-{xxhash.xxh32_hexdigest(origin.encode())}"
    if "?" in url:
        return [url[: max(url.rfind("="), url.find("?")) + 1] + name]
    directories = path_of(url).split("/")[:-1]
    return ["/".join((origin, *directories[1:depth], name)) for depth in range(1, len(directories) + 1)]


def _directory_of(url: str) -> str:
    """A query counts as a directory of its path."""
    path, mark, _ = url.partition("?")
    return path + mark if mark else path[: path.rfind("/") + 1]


def _own_words(document: Document, *urls: str) -> set[int]:
    """An error page often repeats the address that it was asked for, and may give the time."""
    words = hash_words(document.text)
    echoed = hash_words(" ".join(map(unquote, urls)))
    return set(words[words & KIND == PLAIN].tolist()) - set(echoed.tolist())

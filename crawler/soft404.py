"""Soft 404s: pages that answer 200 where nothing is."""

import re
from collections import Counter
from urllib.parse import unquote

import xxhash

from onefold.crawler.frontier import Frontier, Lead
from onefold.crawler.shapes import repeats
from onefold.dedup.urls import origin_of, path_of
from onefold.dedup.words import KIND, PLAIN, hash_words
from onefold.store.records import Document, Page, Standing

SHORT = 150
"""Words of main text above which a page is no error page."""
_SUSPECTS = 3
_PROBES_PER_HOST = 4
_MISSING = (
    r"not found|(?:can.?t|cannot|could.?n.?t|could not) be found|does(?: not|n.t) exist|no longer (?:exists|available)"
    r"|no such \w+|nicht gefunden|introuvable|no encontrad[ao]|non trovata|não encontrada|не найдена|見つかりません|不存在"
)
_MENTIONS_ERROR = re.compile(rf"\b404\b|{_MISSING}", re.IGNORECASE)
_IS_ERROR = re.compile(
    rf"\W*(?:(?:oops|sorry|error|404|the|this|that|requested|page|file|topic|seite|página|pagina|страница)\W+)*"
    rf"(?:{_MISSING})(?: yet)?\W*(?:404\W*)?",
    re.IGNORECASE,
)
_ERROR_WORDS = 40


def _own_words(document: Document, *urls: str) -> set[int]:
    """An error page often repeats the address that it was asked for, and may give the time."""
    words = hash_words(document.text)
    echoed = hash_words(" ".join(map(unquote, urls)))
    return set(words[words & KIND == PLAIN].tolist()) - set(echoed.tolist())


class Soft404s:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._tables = frontier.tables
        self._probes = self._tables.recall("probes", dict[str, list[int]]) or {}
        self._suspects: Counter[tuple[str, str]] = Counter()

    def verdict(self, page: Page, words: int, heading: str) -> str | None:
        """Why a page is a soft 404, if it is one."""
        if words > SHORT or page.depth == 0 or page.role != "page" or page.seen is None:
            return None
        if words <= _ERROR_WORDS and _IS_ERROR.fullmatch((heading or page.seen.title)[:200]):
            return "It answers 200, but says only that the page was not found."
        for number in self._probes.get(origin_of(page.url), ()):
            probe = self._tables.pages[number]
            if page.url.startswith(probe.url[: probe.url.rfind("/") + 1]) and self._same(page, probe):
                return f"It has the text that the server also gives for the made-up address {probe.url}."
        return None

    def _same(self, page: Page, probe: Page) -> bool:
        ours, theirs = self._tables.document_of(page), self._tables.document_of(probe)
        if not (ours and theirs and probe.seen):
            return False
        # A server that gives its front page for every address makes duplicates, not errors.
        if any(self._tables.pages[copy].depth == 0 for copy in self._tables.gists.get(probe.seen.gist, 1)):
            return False
        return _own_words(ours, page.url, probe.url) == _own_words(theirs, page.url, probe.url)

    def suspect(self, number: int, page: Page, words: int) -> None:
        """Asks for a made-up address once a host has given a few short pages with one title and nothing new."""
        if words > SHORT or page.role != "page" or page.seen is None or "?" in page.url or repeats(page.url):
            return
        origin = origin_of(page.url)
        if len(self._suspects) > 100_000:
            self._suspects.clear()
        subject = (
            origin,
            " ".join(
                sorted(set(re.findall(r"[^\W\d]+", page.seen.title)) - set(re.findall(r"[^\W\d]+", page.url)))
            ),
        )
        self._suspects[subject] += 1
        known = self._probes.setdefault(origin, [])
        document = self._tables.document_of(page)
        if self._suspects[subject] != _SUSPECTS or len(known) >= _PROBES_PER_HOST or document is None:
            return
        name = f"no-such-page-{xxhash.xxh32_hexdigest(origin.encode())}"
        directories = [
            origin + "/".join(path_of(page.url).split("/")[:depth])
            for depth in range(1, path_of(page.url).count("/") + 1)
        ]
        allowed = [f"{d}/{name}" for d in directories if not self._frontier.scope.refusal(f"{d}/{name}")]
        # Below the top, one text for every address is an error only if it says so.
        for url in allowed[: 2 if _MENTIONS_ERROR.search(document.text) else 1]:
            probe = self._frontier.offer(url, Lead(number, "rule", page.depth, Standing.REQUIRED, "probe"))
            if probe not in known:
                known.append(probe)
                self._tables.remember(
                    "probes", {host: found for host, found in self._probes.items() if found}
                )

    def enrol(self, number: int, probe: Page) -> list[int]:
        """Takes in a probe that answered with text, and returns the pages to judge again."""
        known = self._probes.setdefault(origin_of(probe.url), [])
        if number not in known:
            known.append(number)
            self._tables.remember("probes", self._probes)
        return self._tables.host_pages.get(origin_of(probe.url))

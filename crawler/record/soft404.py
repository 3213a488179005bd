"""Finds soft 404s: error pages that are sent with status 200."""

import re

from msgspec.structs import replace

from onefold.crawler.frontier import transitions
from onefold.dedup.same.notices import Notice
from onefold.dedup.states import observed
from onefold.dedup.urls.keys import origin_of
from onefold.store.reasons import Exclusion
from onefold.store.records import Observation, Page
from onefold.store.views import (
    TextTables,
)

SHORT_WORDS = 150  # A page with more main text is no error page.
_ERROR_WORDS = 40  # Up to this length, a heading such as "Not found" is enough.
_MISSING = (
    r"not found|(?:can.?t|cannot|could.?n.?t|could not) (?:be found|find)|does(?: not|n.t) exist"
    r"|no longer (?:exists|available)|no such \w+|nicht gefunden|introuvable|no encontrad[ao]|non trovata"
    r"|não encontrada|не найдена|見つかりません|不存在"
)
_FILLER = r"oops|sorry|error|404|the|this|that|requested|page|file|topic|seite|página|pagina|страница"
MENTIONS_ERROR = re.compile(rf"\b404\b|{_MISSING}", re.IGNORECASE)
_IS_ERROR = re.compile(rf"\W*(?:(?:{_FILLER})\W+)*(?:{_MISSING})(?: yet)?\W*(?:404\W*)?", re.IGNORECASE)


class Soft404s:
    def __init__(self, tables: TextTables) -> None:
        self._tables = tables
        self.probes = tables.recall("probes", dict[str, list[int]]) or {}
        """By origin: the made-up addresses that it was asked for."""

    def judge(self, number: int, page: Page) -> None:
        """Excludes a page if it is a soft 404.

        Given a probe that answered with text, it judges all pages of the host.
        """
        if page.role != "probe":
            self._exclude(page)
        elif observed(page).document:
            self._tables.pages.put(number, page)
            self.enrol(origin_of(page.url), number)
            for suspect in self._tables.host_pages.get(origin_of(page.url)):
                if self._exclude(other := self._tables.pages[suspect]):
                    self._tables.pages.put(suspect, other)
                    self._tables.dirty.put(suspect, b"")

    def enrol(self, origin: str, probe: int) -> None:
        known = self.probes.setdefault(origin, [])
        if probe not in known:
            known.append(probe)
            self._tables.remember("probes", self.probes)

    def _exclude(self, page: Page) -> bool:
        seen = page.seen
        if seen and seen.is_readable and (detail := self._verdict(page, seen)):
            transitions.observe(page, replace(seen, excluded=Exclusion.SOFT_404, detail=detail))
            return True
        return False

    def _verdict(self, page: Page, seen: Observation) -> str | None:
        """Why a page is a soft 404, if it is one."""
        fingerprint = self._tables.fingerprints[seen.text]
        if fingerprint.words > SHORT_WORDS or page.depth == 0 or page.role != "page":
            return None
        if fingerprint.words <= _ERROR_WORDS and _IS_ERROR.fullmatch(
            (fingerprint.heading or seen.title)[:200]
        ):
            return "It answers 200, but says only that the page was not found."
        for number in self.probes.get(origin_of(page.url), ()):
            probe = self._tables.pages[number]
            if page.url.startswith(_directory_of(probe.url)) and self._says_the_same(page, probe):
                return f"It has the text that the server also gives for the made-up address {probe.url}."
        return None

    def _says_the_same(self, page: Page, probe: Page) -> bool:
        ours, theirs = self._tables.document_of(page), self._tables.document_of(probe)
        if not (ours and theirs and probe.seen):
            return False
        # A server that gives its front page for every address makes duplicates, not errors.
        copies = self._tables.by_content.get(probe.seen.content_key, 1)
        if any(self._tables.pages[copy].depth == 0 for copy in copies):
            return False
        return not Notice.of(ours, page.url).differences(Notice.of(theirs, probe.url))


def _directory_of(url: str) -> str:
    """A URL's directory, or for one with a query its path and "?"."""
    path, mark, _ = url.partition("?")
    return path + mark if mark else path[: path.rfind("/") + 1]

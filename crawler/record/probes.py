"""Asks a host for a made-up address, to learn what its error page says."""

import re
from collections import Counter

import xxhash

from onefold.crawler.frontier.discovery import Discovery
from onefold.crawler.frontier.leads import Lead
from onefold.crawler.frontier.scope import Scope
from onefold.crawler.frontier.shapes import repeats
from onefold.crawler.record.soft404 import MENTIONS_ERROR, SHORT_WORDS, Soft404s
from onefold.dedup.urls.keys import origin_of, path_of
from onefold.store.reasons import FoundBy
from onefold.store.records import Page, Priority
from onefold.store.views import (
    TextTables,
)

_SUSPECTS = 3
_SUBJECTS_COUNTED = 100_000
_PROBES_PER_HOST = 4
_LETTERS = re.compile(r"[^\W\d]+")


class Soft404Probes:
    def __init__(self, tables: TextTables, scope: Scope, discovery: Discovery, soft404s: Soft404s) -> None:
        self._tables = tables
        self._scope = scope
        self._discovery = discovery
        self._soft404s = soft404s
        self._suspects: Counter[tuple[str, frozenset[str]]] = Counter()  # by origin and title

    def suspect(self, number: int, page: Page, words: int) -> None:
        """Asks for a made-up address once a host has given a few short, barren pages under one title."""
        if page.seen is None or page.seen.excluded or page.fruitful or page.role != "page":
            return
        if words > SHORT_WORDS or repeats(page.url):
            return
        if "?" in page.url and not self._mentions_error(page):
            return
        if len(self._suspects) > _SUBJECTS_COUNTED:
            self._suspects.clear()
        origin = origin_of(page.url)
        title = frozenset(_LETTERS.findall(page.seen.title)).difference(_LETTERS.findall(page.url))
        self._suspects[origin, title] += 1
        has_probes_left = len(self._soft404s.probes.get(origin, ())) < _PROBES_PER_HOST
        if self._suspects[origin, title] == _SUSPECTS and has_probes_left:
            urls = [url for url in _made_up_urls(page.url) if not self._scope.refusal(url)]
            # A subdirectory is probed only if the page mentions an error, since one text for all of it may be
            # real.
            for url in urls[: 2 if self._mentions_error(page) else 1]:
                lead = Lead(number, FoundBy.RULE, page.depth, Priority.REQUIRED, "probe")
                self._soft404s.enrol(origin, self._discovery.offer(url, lead))

    def _mentions_error(self, page: Page) -> bool:
        document = self._tables.document_of(page)
        return document is not None and MENTIONS_ERROR.search(document.text) is not None


def _made_up_urls(url: str) -> list[str]:
    """URLs that cannot exist: this one with another last value, or a made-up file in each of
    its directories.
    """
    origin = origin_of(url)
    name = f"no-such-page-{xxhash.xxh32_hexdigest(origin.encode())}"
    if "?" in url:
        return [url[: max(url.rfind("="), url.find("?")) + 1] + name]
    directories = path_of(url).split("/")[:-1]
    return ["/".join((origin, *directories[1:depth], name)) for depth in range(1, len(directories) + 1)]

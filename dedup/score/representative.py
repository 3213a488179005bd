"""The representative selector: ranks a cluster's pages."""

from collections.abc import Set
from typing import NamedTuple

from onefold.dedup.score.originals import copies, superseded
from onefold.dedup.score.quality import Scorer
from onefold.dedup.settings import DedupSettings
from onefold.dedup.states import canonical_of, holds_text
from onefold.dedup.urls.clues import language_of, plainer_forms
from onefold.dedup.urls.patterns import Patterns
from onefold.dedup.urls.views import view_of
from onefold.store.records import Page
from onefold.store.tables import Tables


class Rank(NamedTuple):
    """How well a page would represent its cluster. Lower is better, and a field beats all later ones."""

    pin: int
    prefer: int
    declared: bool
    view: bool
    version: bool
    original: bool
    language: bool
    address: bool
    score: float
    length: int
    url: str


class Selector:
    def __init__(self, tables: Tables, settings: DedupSettings, pins: dict[int, int]) -> None:
        self._tables = tables
        self._scorer = Scorer(tables, settings)
        self._pins = pins
        exceptions = [pattern for pattern in settings.prefer if pattern.startswith("-")]
        wishes = [pattern for pattern in settings.prefer if pattern not in exceptions]
        self._preferred = [Patterns([pattern, *exceptions]) for pattern in wishes]

    def ranks(self, members: dict[int, Page], earlier: Set[int] = frozenset()) -> dict[int, Rank]:
        """For those that serve the page themselves. `earlier` are editions of an earlier year or date."""
        pages = {number: page for number, page in members.items() if holds_text(page)}
        targets = {number: canonical_of(self._tables, page) for number, page in pages.items()}
        declared = {
            number: target for number, target in targets.items() if target in pages and target != number
        }
        named = set(declared.values()) - declared.keys()  # One that names a third has passed the honour on.
        outdated, copied = superseded(pages), copies(self._tables, pages, members)
        untranslated, urls = self._untranslated(pages), {page.url for page in pages.values()}
        return {
            number: Rank(
                pin=-self._pins.get(number, 0),
                prefer=self._preference(page.url),
                declared=number not in named,
                view=view_of(page.url) is not None,
                version=number in outdated or number in earlier,
                original=number in copied,
                language=number in untranslated,
                address=not urls.isdisjoint(plainer_forms(page.url)),
                score=-round(self._scorer.score(number, page), 6),
                length=len(page.url),
                url=page.url,
            )
            for number, page in pages.items()
        }

    def _untranslated(self, pages: dict[int, Page]) -> set[int]:
        """Those whose address names a language that their text is not in."""
        named = {number: language_of(page.url) for number, page in pages.items()}
        if len(set(named.values())) == 1:
            return set()
        documents = ((number, self._tables.document_of(pages[number])) for number in pages if named[number])
        written = {number: document.language for number, document in documents if document}
        return {number for number, tag in written.items() if tag and tag.partition("-")[0] != named[number]}

    def _preference(self, url: str) -> int:
        matching = (rank for rank, patterns in enumerate(self._preferred) if patterns.matches(url))
        return next(matching, len(self._preferred))

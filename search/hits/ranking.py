"""Orders the best results by page, section, meaning, title, quality, language and version."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache

from onefold.dedup.urls.versions import Currency, currency, split_version
from onefold.indexer.languages import term_of
from onefold.indexer.receipts import Blocks
from onefold.search.hits.catalog import Catalog, Indexed
from onefold.search.hits.choosing import Choice
from onefold.search.hits.finding import is_same_name
from onefold.search.query.expansion import OTHER_LANGUAGE_WEIGHT
from onefold.search.query.interpretation import Meant

SECTION_SHARE = 0.4
HEADED_SHARE = 0.8
"""Of the score of a section whose heading has all the words, what its page as a whole gets at least."""
QUALITY_WEIGHT = 0.4
MEANING_WEIGHT = 4.0
LISTING_WEIGHT = 0.6
EARLIER_VERSION_WEIGHT = 0.6
_CLOSE_FIT = 0.4
_JUST_BELOW = 0.99
_RIVAL = 0.5  # the share of another's score from which a page answers the same question
_GATHERERS = 12  # the best pages, which are looked at for whether they gather others
_SAMPLED_BLOCKS = 4
_GATHERING_SIZE = 3  # how many times longer than a page one is that holds all of it, and gathers others too


class Factor(StrEnum):
    """What moves a score, in the words of `--explain`."""

    QUALITY = "its quality counts"
    TITLE = "its title has words of the query"
    MEANING = "it is close in meaning"
    NAMESAKE = "its title is the query"
    LANGUAGE = "it is not in the query's language"
    VERSION = "a later version of it is a hit"
    LISTING = "it is a list of other pages"
    GATHERING = "it gathers the text of other hits"
    REPEAT = "a hit above it shows the same passage"


class Pin(StrEnum):
    """Why a hit goes first whatever its score, in the words of `--explain`."""

    BEST_BET = "It is a best bet for these words."
    FRONT_PAGE = "It answers for its site, which has these words only in its menus or footer."


@dataclass(eq=False)
class Ranked:
    choice: Choice
    page: float = 0.0  # its own score, as a share of the best
    section: float = 0.0  # that of its best section, likewise
    score: float = 0.0
    pin: Pin | None = None
    in_scope: bool = True
    factors: dict[Factor, float] = field(default_factory=dict)  # what each multiplied the score by

    @property
    def order(self) -> tuple[bool, bool, float, str]:
        return not self.pin, not self.in_scope, -self.score, self.choice.cluster.name

    def move(self, factor: Factor, score: float) -> None:
        if score != self.score:
            self.factors[factor] = score / self.score if self.score else 0.0
            self.score = score


def rank(window: list[Ranked], meant: Meant, catalog: Catalog, cosine: Callable[[int], float]) -> None:
    """Sets the scores, and sorts the best first. `cosine` takes a page's number."""
    namesakes, words = [], tuple(meant.words)
    current = _current_versions(window)
    for each in window:
        cluster, shown = each.choice.cluster, each.choice.shown
        traits = catalog.traits(cluster)
        fit = title_fit(traits.title, words, meant.language)
        each.score = (1 - SECTION_SHARE) * each.page + SECTION_SHARE * each.section
        each.move(Factor.QUALITY, each.score * (1 + QUALITY_WEIGHT * traits.quality))
        each.move(Factor.TITLE, each.score * (1 + fit))
        each.move(Factor.MEANING, each.score + MEANING_WEIGHT * cosine(cluster.rows[0].number))
        if meant.language not in (shown.locale, cluster.rows[0].locale):
            each.move(Factor.LANGUAGE, each.score * OTHER_LANGUAGE_WEIGHT)
        if shown.version and currency(shown.version) < current[split_version(shown.url).place]:
            each.move(Factor.VERSION, each.score * EARLIER_VERSION_WEIGHT)
        namesakes += [each] * (fit == 1)
    best = max((each.score for each in window), default=0)
    for each in namesakes:
        each.move(Factor.NAMESAKE, each.score + best)
    _lower_collections(window, namesakes, catalog)
    for each in window:
        each.score = max(other.score for other in window) if each.pin else each.score
    window.sort(key=lambda each: each.order)


def title_fit(title: tuple[str, ...], query: tuple[str, ...], language: str) -> float:
    """1 when the title is the query word for word; else under half, and less for each word not shared."""
    # A query loses its possessives, so the s of "What's new" counts on neither side.
    if not query or [each for each in title if each != "s"] == [each for each in query if each != "s"]:
        return float(bool(query))
    if is_same_name(title, query, language):
        return _CLOSE_FIT
    ours, theirs = _stems(title, language), _stems(query, language)
    return _CLOSE_FIT * (len(ours & theirs) / len(ours | theirs)) ** 2


@lru_cache(maxsize=2**12)
def _stems(words: tuple[str, ...], language: str) -> frozenset[str]:
    return frozenset(term_of(word, language) or word for word in words)


def _current_versions(window: list[Ranked]) -> dict[str, Currency]:
    """By the address without its version."""
    rows = [each.choice.shown for each in window]
    shown = (
        sorted((currency(row.version), row.url) for row in rows) if any(row.version for row in rows) else []
    )
    return {split_version(url).place: version for version, url in shown}


def _lower_collections(window: list[Ranked], namesakes: list[Ranked], catalog: Catalog) -> None:
    """A listing, or a page that gathers others' text, loses weight and stays below the best of them.

    A listing only repeats a hit that answers about as well, and then follows all other pages.
    """
    listings = [
        each for each in window if each not in namesakes and catalog.traits(each.choice.cluster).is_listing
    ]
    others = {each.choice.cluster.rows[0].number: each for each in window if each not in listings}
    scores = {number: each.score for number, each in others.items()}
    last, top = min(scores.values(), default=0), max((each.score for each in window), default=0) or 1.0
    # A listing may link to any member of a family, and not to the one that is shown.
    by_page = dict(scores)
    for each in others.values() if listings else ():
        by_page |= {page: each.score for pages in each.choice.members.values() for page in pages}
    for each in listings:
        linked = catalog.tables.link_targets(each.choice.cluster.rows[0].number)
        items = [by_page[page] for page in by_page.keys() & linked]
        best = max(items, default=each.score)
        ceiling = last * each.score / top if items and best >= _RIVAL * each.score else best
        each.move(Factor.LISTING, min(LISTING_WEIGHT * each.score, _JUST_BELOW * ceiling))
    for each, parts in _gatherings(list(others.values())):
        items = [score for part in parts if (score := scores[part]) >= _RIVAL * each.score]
        if items and each not in namesakes:
            each.move(Factor.GATHERING, min(LISTING_WEIGHT * each.score, _JUST_BELOW * max(items)))


def _gatherings(pages: list[Ranked]) -> Iterator[tuple[Ranked, list[int]]]:
    """Each page that may gather others, with the numbers of those that it does."""
    # A page that gathers another has its heading or the first of its sample, which rules most pairs out.
    by_sign = defaultdict[int, list[Indexed]](list)
    for cluster in (each.choice.cluster for each in pages if each.choice.cluster.blocks.long):
        for sign in (_hashes(cluster.blocks.heading)[0], _hashes(cluster.blocks.long)[0]):
            by_sign[sign].append(cluster)
    signs = set(by_sign)
    for each in heapq.nlargest(_GATHERERS, pages, key=lambda each: each.score):
        own = each.choice.cluster.blocks
        held = signs.intersection(_hashes(own.long + own.short))
        parts = {part.rows[0].number: part.blocks for sign in held for part in by_sign[sign]}
        yield each, [number for number, part in parts.items() if _gathers(own, part)]


def _gathers(page: Blocks, part: Blocks) -> bool:
    """Whether a page has another's heading and one of its paragraphs, or is far longer and has them all."""
    if part.heading == page.heading:
        return False
    if _has_heading(page, part) and not _has_heading(part, page):
        return not set(_hashes(page.long)).isdisjoint(_hashes(part.long))
    is_longer = len(page.long) >= _GATHERING_SIZE * len(part.long)
    return is_longer and set(_hashes(page.long)).issuperset(_hashes(part.long)[:_SAMPLED_BLOCKS])


def _has_heading(page: Blocks, other: Blocks) -> bool:
    return other.heading in page.short or other.heading in page.long


def _hashes(packed: bytes) -> memoryview:
    return memoryview(packed).cast("I")

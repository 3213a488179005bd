"""Pairs each URL of an old site with its successor on a new one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from onefold.dedup.clusters.comparison import compare
from onefold.dedup.same.alignment import without_section_number
from onefold.dedup.states import holds_text, observed, page_behind
from onefold.dedup.urls.keys import parse_url, route_of
from onefold.search.reports.audit.duplicates import Fix, FixAction
from onefold.search.reports.export import csv_lines
from onefold.search.reports.fixes.formats import apache_rules, nginx_rules
from onefold.search.reports.urls import UnknownError, rounded
from onefold.store.errors import UsageError
from onefold.store.records import Page, Stage
from onefold.store.tables import Tables

MAP_FORMATS = ("csv", "nginx", "apache")

_NEAR = 0.5  # At this overlap a text is a likely successor, whatever its title.
_CONTAINED = 0.8  # So is one that holds this share of the old text, as when two pages were joined.
_CANDIDATES = 5  # So many are compared in full for each old page that has no copy.
_CROWD = 50  # A title or a MinHash value that more pages share proposes none of them.
_MINHASH_BYTES = 4


class MatchEvidence(StrEnum):
    SAME = "same-text"
    FAMILY = "family"
    NEAREST = "nearest"


class Confidence(StrEnum):
    SURE = "sure"
    LIKELY = "likely"
    NONE = "none"  # it has no successor


class Successor(Struct):
    url: str
    target: str | None
    confidence: Confidence
    evidence: MatchEvidence | None
    similarity: float | None
    detail: str
    any_query: bool = False  # its redirect may take the URL with any query, such as a campaign's


class _UrlPrefix(NamedTuple):
    """A host, or a directory of one, under either scheme and with or without www."""

    url: str  # ends in a slash

    @classmethod
    def of(cls, typed: str) -> "_UrlPrefix":
        return cls(parse_url(typed).partition("?")[0].removesuffix("/") + "/")

    def rest_of(self, url: str) -> str | None:
        """The part of a URL after this prefix, or None if the URL lies elsewhere."""
        ours, theirs = (each.partition("//")[2].removeprefix("www.") for each in (self.url, url))
        return theirs[len(ours) :] if f"{theirs}/".startswith(ours) else None


class _Pairing(NamedTuple):
    number: int
    evidence: MatchEvidence
    similarity: float
    is_sure: bool
    detail: str


def redirect_map(tables: Tables, old: str, new: str, address: str | None = None) -> list[Successor]:
    """Finds a successor for each old URL. With `address`, the targets name the new site's future address."""
    before, after = _UrlPrefix.of(old), _UrlPrefix.of(new)
    if before.rest_of(after.url) == "":
        raise UsageError(
            "The old site and the new one have one address. Crawl the new one at its staging URL."
        )
    olds, news = _pages_in(tables, before, after, old), _pages_in(tables, after, before, new)
    matcher = _Matcher(tables, before, after, [each for each in news if holds_text(tables.pages[each])], olds)
    published = _UrlPrefix.of(address) if address else None
    taken = {after.rest_of(tables.pages[each].url) for each in news} if published else set()
    # Where either site puts a query after a path, the query may choose the page.
    paths_with_queries = {
        rest.partition("?")[0]
        for prefix, numbers in ((before, olds), (after, news))
        for each in numbers
        if "?" in (rest := prefix.rest_of(tables.pages[each].url) or "")
    }
    rows = []
    for number in olds:
        page, behind = tables.pages[number], page_behind(tables, number)
        if behind is None or (behind[0] not in matcher.olds and page.stage != Stage.PREDICTED):
            continue  # It already redirects away from the old site.
        row = _row_of(tables, page, matcher.successor_of(behind[0]))
        if published and row.target:
            row.target = published.url + (after.rest_of(row.target) or "")
            if row.target != row.url and published.rest_of(row.url) in taken:
                row.confidence = Confidence.LIKELY
                row.detail += " The new site has another page at this URL, which a redirect would hide."
        if row.target and "?" not in row.url + row.target:
            paths = (prefix.rest_of(row.url) for prefix in (before, published or before))
            row.any_query = paths_with_queries.isdisjoint(paths)
        rows.append(row)
    order = list(Confidence)
    return sorted(rows, key=lambda row: (order.index(row.confidence), row.url))


def map_lines(rows: list[Successor], form: str) -> Iterator[str]:
    """A file of the sure pairs alone. `form` is one of MAP_FORMATS."""
    sure = [row for row in rows if row.confidence == Confidence.SURE and row.target != row.url]
    if form == "csv":
        cells = ((row.url, row.target, row.evidence, row.similarity, row.detail) for row in sure)
        return csv_lines(("url", "target", "evidence", "similarity", "detail"), cells)
    redirects = [Fix(row.url, FixAction.REDIRECT, row.target, row.evidence) for row in sure if row.target]
    rules = nginx_rules if form == "nginx" else apache_rules
    return rules(redirects, {row.url for row in sure if row.any_query})


def _pages_in(tables: Tables, prefix: _UrlPrefix, other: _UrlPrefix, typed: str) -> list[int]:
    """The URLs under a prefix that lead to a page.

    If the other prefix lies inside it, that one's URLs are left out.
    """
    is_outer = prefix.rest_of(other.url) is not None
    numbers = [
        number
        for number, page in tables.pages.items()
        if prefix.rest_of(page.url) is not None
        and not (route_of(page.url) or (is_outer and other.rest_of(page.url) is not None))
        and (behind := page_behind(tables, number))
        and observed(behind[1]).document
        and behind[0] in tables.memberships
    ]
    if not numbers:
        raise UnknownError(f"The folder has no page under {typed}. Crawl both sites into it first.")
    return numbers


def _row_of(tables: Tables, page: Page, choice: _Pairing | None) -> Successor:
    if choice is None:
        return Successor(page.url, None, Confidence.NONE, None, None, "No new page has its text or its name.")
    target, detail, is_sure = tables.pages[choice.number], choice.detail, choice.is_sure
    if page.stage == Stage.PREDICTED:
        detail, is_sure = f"{detail} This URL was predicted, not fetched.", False
    elif target.private and not (page.private and target.credentials_sent):
        # A redirect shows its target to anybody, and a share link's address is its only protection.
        detail, is_sure = f"{detail} The new page is private.", False
    confidence = Confidence.SURE if is_sure else Confidence.LIKELY
    return Successor(page.url, target.url, confidence, choice.evidence, rounded(choice.similarity), detail)


class _Matcher:
    """Finds successors.

    It uses the stored clusters and families first, and otherwise compares a few candidates.
    """

    def __init__(
        self, tables: Tables, before: _UrlPrefix, after: _UrlPrefix, news: list[int], olds: list[int]
    ) -> None:
        self._tables, self._before, self._after = tables, before, after
        self.olds, self._news = set(olds), set(news)
        self._proposed_by: dict[object, list[int]] = defaultdict(list)
        for number in news:
            for key in self._keys_of(number, after):
                self._proposed_by[key].append(number)
        self.successor_of = cache(self._successor_of)

    def _successor_of(self, number: int) -> _Pairing | None:
        tables = self._tables
        cluster = tables.clusters[tables.memberships[number].cluster]
        if copies := [each for each in cluster.members if each in self._news]:
            best = next((each for each in copies if self._has_same_path(number, each)), copies[0])
            return _Pairing(
                best, MatchEvidence.SAME, self._overlap(number, best)[0], True, "It is the same page."
            )
        variants = tables.families[cluster.family].members if cluster.family else []
        family = {
            each for variant in variants for each in tables.clusters[variant.cluster].members
        } & self._news
        shared = Counter(
            each
            for key in self._keys_of(number, self._before)
            if len(sharing := self._proposed_by.get(key, [])) <= _CROWD
            for each in sharing * (1 if isinstance(key, bytes) else _CROWD)
        )
        few = sorted(family, key=lambda each: (-shared[each], each))[:_CANDIDATES]
        few += [each for each, _ in shared.most_common(_CANDIDATES) if each not in few]
        choices = [self._weigh(number, each, is_variant=each in family) for each in few]
        return self._best_of(filter(None, choices))

    def _weigh(self, old: int, new: int, *, is_variant: bool) -> _Pairing | None:
        """Judges one candidate.

        It is sure only if two of three things agree: text, path, and title or heading.
        """
        similarity, kept = self._overlap(old, new)
        has_text = is_variant or similarity >= _NEAR or kept >= _CONTAINED
        has_path, has_name = self._has_same_path(old, new), bool(self._names_of(old) & self._names_of(new))
        if has_path and self._before.rest_of(self._tables.pages[old].url) == "":
            return _Pairing(new, MatchEvidence.NEAREST, similarity, True, "Both are the home page.")
        agreeing = {"most of the text": has_text, "the path": has_path, "the heading or title": has_name}
        if not any(agreeing.values()):
            return None
        is_sure = (has_path and (has_text or has_name)) or (
            has_text and has_name and self._is_only_namesake(old, new)
        )
        detail = f"They share {' and '.join(words for words, holds in agreeing.items() if holds)}."
        return _Pairing(
            new, MatchEvidence.FAMILY if is_variant else MatchEvidence.NEAREST, similarity, is_sure, detail
        )

    def _best_of(self, choices: Iterable[_Pairing]) -> _Pairing | None:
        order = sorted(
            choices, key=lambda each: (each.is_sure, each.evidence == MatchEvidence.FAMILY, each.similarity)
        )
        if not order:
            return None
        clusters = {self._tables.memberships[each.number].cluster for each in order if each.is_sure}
        return order[-1]._replace(is_sure=len(clusters) == 1)

    def _is_only_namesake(self, old: int, new: int) -> bool:
        """Whether the new page alone has the name, and is no copy of some other old page."""
        memberships = self._tables.memberships
        namesakes = (self._proposed_by[name] for name in self._names_of(old) & self._names_of(new))
        if not any(len({memberships[each].cluster for each in pages}) == 1 for pages in namesakes):
            return False
        return self.olds.isdisjoint(self._tables.clusters[memberships[new].cluster].members)

    def _keys_of(self, number: int, prefix: _UrlPrefix) -> set[object]:
        page = self._tables.pages[number]
        minhash = self._tables.fingerprints[observed(page).text].minhash
        values = {
            bytes([at]) + minhash[at : at + _MINHASH_BYTES] for at in range(0, len(minhash), _MINHASH_BYTES)
        }
        return {*values, *self._names_of(number), ("path", prefix.rest_of(page.url))}

    def _names_of(self, number: int) -> set[str]:
        seen = observed(self._tables.pages[number])
        names = (seen.title, self._tables.fingerprints[seen.text].heading)
        return {without_section_number(name).casefold() for name in names if name}

    def _has_same_path(self, old: int, new: int) -> bool:
        pages = self._tables.pages
        return self._before.rest_of(pages[old].url) == self._after.rest_of(pages[new].url)

    def _overlap(self, old: int, new: int) -> tuple[float, float]:
        """Their similarity, and how much of the old text the new one holds."""
        if observed(self._tables.pages[old]).text == observed(self._tables.pages[new]).text:
            return 1.0, 1.0
        likeness = compare(self._tables, old, new).likeness
        return (likeness.similarity, likeness.a_in_b) if likeness else (0.0, 0.0)

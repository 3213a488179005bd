"""Works out which members of a matching cluster hold the match."""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice

from whoosh.query import Not, Or, Query

from onefold.indexer.additions import WINDOW
from onefold.indexer.addresses import exact_site, site_terms, split_address
from onefold.indexer.entries import searchable_content
from onefold.indexer.receipts import ledger_of
from onefold.indexer.settings import Language
from onefold.indexer.words import fold
from onefold.search.finding import Finder, Folded, finders_of
from onefold.search.needles import Needle, needle_of, needles_of
from onefold.search.texts import NO_TEXT, PageText, Texts
from onefold.store.records import Cluster
from onefold.store.tables import Tables

_SUSPECTS = 6  # members examined for each needle that the representative lacks
_EXAMINED = 20  # best members examined when all are listed
_MAX_NEEDLES = 16

# How well a member holds a needle.
_ABSENT, _ASIDE, _HELD = 0, 1, 2


class Sought:
    """A query made ready for examining members."""

    def __init__(self, tree: Query, language: Language) -> None:
        self.tree = tree
        self.needles = list(islice(dict.fromkeys(needles_of(tree)), _MAX_NEEDLES))
        self.finders = cache(lambda needle: finders_of(needle, language))


class Members:
    """One cluster, as one search sees it."""

    def __init__(
        self, tables: Tables, texts: Texts, cluster_id: str, cluster: Cluster, sought: Sought
    ) -> None:
        self._tables = tables
        self._texts = texts
        self._id = cluster_id
        self._members = cluster.members
        self._sought = sought
        self._loaded: dict[bytes, PageText] = {}
        self._verdicts: dict[tuple[int, Needle], int] = {}

    def text(self, number: int) -> PageText:
        """A member's text. One that has none, such as a redirect, leads to the representative's."""
        seen = searchable_content(self._tables.pages[number])
        if seen is None:
            return NO_TEXT if number == self._members[0] else self.text(self._members[0])
        if seen.document not in self._loaded:
            self._loaded[seen.document] = self._texts.load(self._tables, seen.document)
        return self._loaded[seen.document]

    def best(self) -> int:
        """The member that holds most of the query; of equals, the best ranked."""
        if len(self._members) == 1:
            return self._members[0]
        return max([self._members[0], *self._suspects], key=self._coverage)

    def matching(self) -> list[int]:
        """The members that match by themselves, `best` first.

        In a large cluster the words of most are not read, and count as the representative's.
        """
        best = self.best()
        examined = {*self._members[:_EXAMINED], *self._suspects}
        # The cluster matched on what no member shows, such as link text, so none can be ruled out on it.
        unseen = {each for each in self._sought.needles if not any(self._grade(n, each) for n in examined)}
        by_address = any(each.scope not in ("text", "title") for each in self._sought.needles)
        tree = self._sought.tree

        def matches(number: int, reader: int, node: Query = tree) -> bool:
            if isinstance(node, Not):
                return True  # no member holds what the cluster does not
            if not node.is_leaf():
                verdicts = (matches(number, reader, child) for child in node.children())
                return any(verdicts) if isinstance(node, Or) else all(verdicts)
            needle = needle_of(node)
            who = reader if needle.scope in ("text", "title") else number
            return needle in unseen or self._grade(who, needle) > _ABSENT

        first = self._members[0]
        usual = matches(first, first)
        return [best] + [
            number
            for number in self._members
            if number != best
            and (
                matches(number, number)
                if number in examined
                else (matches(number, first) if by_address else usual)
            )
        ]

    def _coverage(self, number: int) -> tuple[int, int]:
        """Filters on the address count before words."""
        grades = [
            (each.scope in ("text", "title"), self._grade(number, each)) for each in self._sought.needles
        ]
        return sum(grade for word, grade in grades if not word), sum(grade for word, grade in grades if word)

    def _grade(self, number: int, needle: Needle) -> int:
        finders = self._sought.finders(needle)
        if needle.scope in ("text", "title"):
            text = self.text(number)
            if (id(text), needle) not in self._verdicts:
                self._verdicts[id(text), needle] = _grade_text(text, needle, finders)
            if self._verdicts[id(text), needle] or needle.scope == "title":
                return self._verdicts[id(text), needle]
        site, rest = split_address(self._tables.pages[number].url)
        if needle.site and (
            needle.site if needle.scope == "site" else exact_site(needle.site)
        ) not in site_terms(site):
            return _ABSENT
        address = Folded(fold(site + rest))
        if not all(finder.first(address) for finder in finders):
            return _ABSENT
        return _ASIDE if needle.scope == "text" else _HELD

    @cached_property
    def _suspects(self) -> list[int]:
        """The members that, by the index's ledger, brought what the representative lacks; best first."""
        lacking = [each for each in self._sought.needles if self._grade(self._members[0], each) < _HELD]
        ledger = ledger_of(self._tables, self._id) if lacking and len(self._members) > 1 else None
        if ledger is None:
            return []
        added, addresses = cache(lambda: Folded(ledger.added)), cache(lambda: Folded(ledger.addresses))
        suspects = set(self._members[1:_SUSPECTS])  # the ledger names only the first to hold a passage
        for needle in lacking:
            finders = self._sought.finders(needle)
            if needle.site:
                lines = _lines_of_site(ledger.addresses, needle, finders)
            elif needle.scope == "url":
                lines = _lines_with(addresses(), finders)
            else:
                lines = _lines_with(added(), finders) or _lines_with_parts(added(), needle, self._sought)
                lines = lines or _lines_with(addresses(), finders)
            suspects.update(ledger.members[line] for line in lines)
        return [number for number in self._members if number in suspects]


def _grade_text(text: PageText, needle: Needle, finders: list[Finder]) -> int:
    telling = [text.title] if needle.scope == "title" else [text.title, *text.main]
    if all(any(finder.first(section.words) for section in telling) for finder in finders):
        return _HELD
    aside = needle.scope == "text" and all(
        any(finder.first(section.words) for section in text.other) for finder in finders
    )
    return _ASIDE if aside else _ABSENT


def _lines_with(text: Folded, finders: list[Finder]) -> list[int]:
    return [line for finder in finders for line in islice(_lines(text, finder), _SUSPECTS)]


def _lines_with_parts(text: Folded, needle: Needle, sought: Sought) -> list[int]:
    """A long phrase is in the ledger only where it differs from the other members."""
    runs = [needle.words[start : start + WINDOW] for start in range(len(needle.words) - WINDOW + 1)]
    finders = [finder for run in runs for finder in sought.finders(Needle("text", run))]
    return list(dict.fromkeys(_lines_with(text, finders)))[: 2 * _SUSPECTS]


def _lines(text: Folded, finder: Finder) -> Iterator[int]:
    line = counted = 0
    while span := finder.first(text, counted):
        line += text.folded.count(b"\n", counted, span[0])
        yield line
        line, counted = line + 1, text.folded.find(b"\n", span[0]) + 1
        if not counted:
            return


def _lines_of_site(addresses: bytes, needle: Needle, finders: list[Finder]) -> list[int]:
    name = needle.site.encode()
    term = needle.site if needle.scope == "site" else exact_site(needle.site)
    on_site = cache(lambda site: term in site_terms(site.decode()))
    lines = (
        line
        for line, address in enumerate(addresses.split(b"\n"))
        if name in address
        and on_site(address.partition(b"/")[0])
        and all(finder.first(Folded(address)) for finder in finders)
    )
    return list(islice(lines, _SUSPECTS))

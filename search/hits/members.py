"""Works out which members of a matching cluster hold the match."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import islice

from whoosh.query import And, DisjunctionMax, Not, Query

from onefold.indexer.addresses import site_terms, split_address
from onefold.indexer.entries import WINDOW
from onefold.indexer.receipts import ledger_of
from onefold.indexer.sources import searchable_content
from onefold.indexer.words import fold
from onefold.search.hits.finding import Finder, Folded, finders_of
from onefold.search.hits.texts import NO_TEXT, PageText, Texts
from onefold.search.query.clauses import Clause, clause_of, leaves_of
from onefold.search.query.lexicon import Lexicon
from onefold.store.tables import Tables

_SUSPECTS = 6  # members examined for each clause that the representative lacks
_EXAMINED = 20  # best members examined when all are listed
_MAX_NEEDLES = 16

# How well a member holds a clause.
_ABSENT, _ASIDE, _HELD = 0, 1, 2


class Sought:
    """A query made ready for examining members."""

    def __init__(self, tree: Query, lexicon: Lexicon) -> None:
        self.tree = tree
        self.clauses = list(islice(dict.fromkeys(map(clause_of, leaves_of(tree))), _MAX_NEEDLES))
        self.finders = cache(lambda clause: finders_of(clause, lexicon))
        self._leaves: dict[int, Clause] = {}

    def holds(self, has: Callable[[Clause], bool], node: Query | None = None) -> bool:
        """Whether a member of a matching cluster matches by itself, given which clauses it has."""
        node = self.tree if node is None else node
        if isinstance(node, Not):
            return True  # no member holds what the cluster does not
        if node.is_leaf():
            if id(node) not in self._leaves:
                self._leaves[id(node)] = clause_of(node)
            return has(self._leaves[id(node)])
        verdicts = (self.holds(has, child) for child in node.children())
        return all(verdicts) if isinstance(node, And) else any(verdicts)

    def is_all_in(self, text: Folded, node: Query | None = None) -> bool:
        """Whether a text has every term, as it was typed or as it may have been meant."""
        node = self.tree if node is None else node
        if node.is_leaf():
            clause = clause_of(node)
            return not clause.in_words or all(finder.first(text) for finder in self.finders(clause))
        verdicts = (self.is_all_in(text, each) for each in node.children() if not isinstance(each, Not))
        return any(verdicts) if isinstance(node, DisjunctionMax) else all(verdicts)


class Members:
    """One cluster, as one search sees it."""

    def __init__(
        self, tables: Tables, texts: Texts, cluster_id: str, members: list[int], sought: Sought
    ) -> None:
        self._tables = tables
        self._id = cluster_id
        self._members = members
        self.first = members[0]
        self._sought = sought
        self._texts = texts
        self._loaded: dict[bytes, PageText] = {}
        self._grades: dict[tuple[int, Clause], int] = {}

    def text(self, number: int) -> PageText:
        """A member's text. One that has none, such as a redirect, leads to the representative's."""
        seen = searchable_content(self._tables.pages[number])
        if seen is None:
            return NO_TEXT if number == self.first else self.text(self.first)
        if seen.document not in self._loaded:
            self._loaded[seen.document] = self._texts.load(self._tables, seen.document)
        return self._loaded[seen.document]

    def best(self) -> int:
        """The member that holds most of the query; of equals, the best ranked."""
        if len(self._members) == 1 or not self._suspects:
            return self.first
        return max([self.first, *self._suspects], key=self._coverage)

    def is_as_good(self, number: int, other: int) -> bool:
        return number == other or self._coverage(number) >= self._coverage(other)

    def matching(self) -> list[int]:
        """The members that match by themselves, `best` first.

        In a large cluster the words of most are not read, and count as the representative's.
        """
        first, best = self.first, self.best()
        examined = {*self._members[:_EXAMINED], *self._suspects}
        # The cluster matched on what no member shows, such as link text, so none can be ruled out on it.
        held = cache(lambda clause: any(self._grade(number, clause) for number in examined))

        def matches(number: int) -> bool:
            def has(clause: Clause) -> bool:
                who = first if clause.in_words and number not in examined else number
                return not held(clause) or self._grade(who, clause) > _ABSENT

            return self._sought.holds(has)

        alike = all(clause.in_words for clause in self._sought.clauses)
        usual = matches(first)
        others = (number for number in self._members if number != best)
        return [
            best,
            *(each for each in others if (usual if alike and each not in examined else matches(each))),
        ]

    def _coverage(self, number: int) -> tuple[int, int]:
        """Filters on the address count before words."""
        clauses = self._sought.clauses
        return (
            sum(self._grade(number, clause) for clause in clauses if not clause.in_words),
            sum(self._grade(number, clause) for clause in clauses if clause.in_words),
        )

    def _grade(self, number: int, clause: Clause) -> int:
        if (number, clause) not in self._grades:
            finders = self._sought.finders(clause)
            if self._is_copy(number) and clause.in_words and self._grade(self.first, clause) == _HELD:
                return _HELD
            grade = _grade_text(self.text(number), clause, finders) if clause.in_words else _ABSENT
            if not grade and clause.scope != "title":
                grade = _grade_url(self._tables.pages[number].url, clause, finders)
            self._grades[number, clause] = grade
        return self._grades[number, clause]

    def _is_copy(self, number: int) -> bool:
        """Whether another member has the representative's title and main text, and so need not be read."""
        if number == self.first:
            return False
        own, first = (searchable_content(self._tables.pages[each]) for each in (number, self.first))
        return bool(own and first and (own.text, own.title) == (first.text, first.title))

    @cached_property
    def _suspects(self) -> list[int]:
        """The members that, by the index's ledger, brought what the representative lacks; best first."""
        lacking = [each for each in self._sought.clauses if self._grade(self.first, each) < _HELD]
        ledger = ledger_of(self._tables, self._id) if lacking else None
        if ledger is None:
            return []
        added, addresses = cache(lambda: Folded(ledger.added)), cache(lambda: Folded(ledger.addresses))
        suspects = set(self._members[1:_SUSPECTS])  # the ledger names only the first to hold a passage
        for clause in lacking:
            finders = self._sought.finders(clause)
            if not clause.in_words:
                lines = _lines_with(addresses(), finders)
            else:
                lines = _lines_with(added(), finders) or _lines_with_parts(added(), clause, self._sought)
                lines = lines or _lines_with(addresses(), finders)
            suspects.update(ledger.members[line] for line in lines)
        return [number for number in self._members if number in suspects]


def _grade_url(url: str, clause: Clause, finders: list[Finder]) -> int:
    site, rest = split_address(url)
    if clause.site and clause.site not in site_terms(site):
        return _ABSENT
    if not all(finder.first(Folded(fold(site + rest))) for finder in finders):
        return _ABSENT
    return _ASIDE if clause.in_words else _HELD


def _grade_text(text: PageText, clause: Clause, finders: list[Finder]) -> int:
    telling = [text.title] if clause.scope == "title" else [text.title, *text.main]
    if all(any(finder.first(stretch.words) for stretch in telling) for finder in finders):
        return _HELD
    aside = clause.scope == "text" and all(
        any(finder.first(stretch.words) for stretch in text.other) for finder in finders
    )
    return _ASIDE if aside else _ABSENT


def _lines_with(text: Folded, finders: list[Finder]) -> list[int]:
    return [line for finder in finders for line in islice(_lines(text, finder), _SUSPECTS)]


def _lines_with_parts(text: Folded, clause: Clause, sought: Sought) -> list[int]:
    """A long phrase is in the ledger only where it differs from the other members."""
    runs = [clause.words[start : start + WINDOW] for start in range(len(clause.words) - WINDOW + 1)]
    finders = [finder for run in runs for finder in sought.finders(Clause("text", run, exact=True))]
    return list(dict.fromkeys(_lines_with(text, finders)))[: 2 * _SUSPECTS]


def _lines(text: Folded, finder: Finder) -> Iterator[int]:
    line = counted = 0
    while span := finder.first(text, counted):
        line += text.folded.count(b"\n", counted, span[0])
        yield line
        line, counted = line + 1, text.folded.find(b"\n", span[0]) + 1
        if not counted:
            return

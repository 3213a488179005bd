"""Finds a query's words in a text, without cutting the whole text into words."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, dropwhile, islice
from typing import NamedTuple

from onefold.indexer.languages import SHORTEST_PART, bare_stem, shared_start, stem_of
from onefold.indexer.words import fold, in_sentences, spaced
from onefold.search.query.clauses import AnyOf, Clause, Node, Not, clauses_of
from onefold.search.query.lexicon import Lexicon
from onefold.search.results import Span

_SHARED_START, _LONGEST_NAME = 2, 60  # letters
_MOST_CLAUSES = 16
_SHORT_QUERY = 3  # In a query of more clauses, those that most pages hold do not choose the snippet.
# The spaced text has "c+ " for "c++", so a match that ends in a plus takes the next byte too.
_WORD_END, _ANY_ENDING = rb"(?:(?<=\+)\s|(?!\S))", rb"\S*(?:(?<=\+)\s)?"


class FoldedText:
    """Blocks of text, folded as the index folds them. Offsets count bytes of the folded text."""

    def __init__(self, *blocks: str) -> None:
        self.blocks = blocks
        self.folded = fold("\n".join(blocks))
        self.spaced = spaced(self.folded)

    @cached_property
    def starts(self) -> list[int]:
        """The offset of each block, and one past the end."""
        ends = list(accumulate([len(line) + 1 for line in self.folded.split(b"\n")], initial=0))
        if len(ends) == len(self.blocks) + 1:
            return ends
        first_lines = accumulate([block.count("\n") + 1 for block in self.blocks], initial=0)
        return [ends[line] for line in first_lines]


class WordPattern(NamedTuple):
    """Finds a run of words, a prefix, a symbol or a part of a word."""

    regex: re.Pattern[bytes]
    weight: float = 1.0
    accepts: Callable[[bytes], bool] | None = None  # a further test of the folded text of a match
    is_symbol: bool = False  # It is looked for with the punctuation left in.

    def spans(self, text: FoldedText, start: int = 0, end: int = sys.maxsize) -> Iterator[Span]:
        folded, accepts = text.folded, self.accepts
        spans = map(re.Match.span, self.regex.finditer(folded if self.is_symbol else text.spaced, start, end))
        return (span for span in spans if accepts(folded[span[0] : span[1]])) if accepts else spans

    def first(self, text: FoldedText, start: int = 0, end: int = sys.maxsize) -> Span | None:
        return next(self.spans(text, start, end), None)


def run_of(words: Sequence[str], ending: bytes = _WORD_END) -> re.Pattern[bytes]:
    """It starts with letters and looks back for the word's start, since `re` scans for letters far faster."""
    first, *rest = (word.encode() for word in words)
    following = b"".join(rb"\s+" + re.escape(word) for word in rest)
    return re.compile(re.escape(first) + rb"(?<!\S.{%d})" % len(first) + following + ending)


def is_same_name(heading: Sequence[str], query: Sequence[str], language: str) -> bool:
    """Whether a heading is the query, but for its number, its spaces and its ending."""
    ours, theirs = ("".join(dropwhile(str.isdecimal, words)) for words in (heading, query))
    if ours[:_SHARED_START] != theirs[:_SHARED_START] or max(len(ours), len(theirs)) > _LONGEST_NAME:
        return False
    return bool(ours) and stem_of(ours, language) == stem_of(theirs, language)


class QueryFinder:
    """A query made ready for finding it in texts."""

    def __init__(self, tree: Node, lexicon: Lexicon) -> None:
        self._tree, self._lexicon = tree, lexicon
        self._patterns: dict[Clause, list[WordPattern]] = {}
        every = dict.fromkeys(each for each in clauses_of(tree) if each.is_about_words)
        pages = {each: min(self._pages(each), default=0) for each in islice(every, _MOST_CLAUSES)}
        self._clauses = sorted(pages, key=pages.__getitem__)
        self.tiers: tuple[list[WordPattern], list[WordPattern]] = [], []
        """The patterns, the rarest first. Those of the second list count only in a text without the first."""
        for clause in self._clauses:
            is_common = len(pages) > _SHORT_QUERY and pages[clause] > lexicon.size / 2
            is_phrase = len(clause.words) > 1 and not clause.slack and not clause.prefix
            # The match of a phrase covers the symbols between its words.
            self.tiers[is_common].extend(self._patterns_of(clause)[: 1 if is_phrase else None])
        self.patterns = [*self.tiers[0], *self.tiers[1]]

    def inside_words(self) -> list[WordPattern]:
        """For a page that has the words only inside names or compounds."""
        words = [each.words[0] for each in self._clauses if len(each.words) == 1 and not each.is_quoted]
        stems = (bare_stem(term) for word in words for term in self._lexicon.terms(word).values())
        parts = dict.fromkeys([*words, *(stem for stem in stems if len(stem) >= SHORTEST_PART)])
        return [WordPattern(re.compile(re.escape(each.encode()))) for each in parts]

    def is_all_in(self, text: FoldedText, node: Node | None = None) -> bool:
        """Whether a text has every term, as it was typed or as it may have been meant."""
        node = node or self._tree
        if isinstance(node, Clause):
            return not node.is_about_words or all(each.first(text) for each in self._patterns_of(node))
        if isinstance(node, Not):
            return True
        verdicts = (self.is_all_in(text, each) for each in node.parts)
        return any(verdicts) if isinstance(node, AnyOf) and node.best_only else all(verdicts)

    def _pages(self, clause: Clause) -> list[int]:
        """How many pages hold each of its words."""
        completions = list(self._lexicon.starting(clause.prefix).values()) if clause.prefix else []
        return [*map(self._lexicon.commonness, clause.wording), *completions[:1]]

    def _patterns_of(self, clause: Clause) -> list[WordPattern]:
        """A text that holds the clause has a match for each."""
        if clause not in self._patterns:
            runs = [(word,) for word in clause.wording] if clause.slack else filter(None, [clause.wording])
            found = [self._run(run, clause) for run in runs]
            for symbol in clause.symbols:
                if not clause.is_unfinished(symbol):
                    ending = rb"(?![a-z0-9])" if symbol[-1].isalnum() else b""
                    found.append(WordPattern(re.compile(re.escape(symbol.encode()) + ending), is_symbol=True))
            if clause.prefix:
                found.append(WordPattern(run_of([clause.prefix], _ANY_ENDING)))
            # The 1 is for a word that every page has, which may still be rare among the sections.
            weight = clause.weight * (1 + sum(map(self._lexicon.rarity, self._pages(clause) or [0])))
            self._patterns[clause] = [each._replace(weight=weight / len(found)) for each in found]
        return self._patterns[clause]

    def _run(self, words: tuple[str, ...], clause: Clause) -> WordPattern:
        *first, last = words
        terms = set() if clause.is_quoted else self._lexicon.indexed_terms(last)
        if not terms:
            is_one_sentence = clause.is_quoted and first and words == clause.words
            return WordPattern(run_of(words), accepts=_is_unbroken if is_one_sentence else None)

        def ends_in_a_form(found: bytes) -> bool:
            word = b"".join(spaced(found).split()[-1:]).decode(errors="replace")
            return not terms.isdisjoint(self._lexicon.terms(word).values())

        regex = run_of([*first, shared_start(last, terms)], _ANY_ENDING)
        return WordPattern(regex, accepts=cache(ends_in_a_form))


def _is_unbroken(found: bytes) -> bool:
    return b"\n" not in in_sentences(found)

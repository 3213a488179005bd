"""The words that an index holds: their forms, their completions, and how common they are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from whoosh.query import Every, Query, Term

from onefold.indexer.engines.interface import Field, Role, Snapshot
from onefold.indexer.languages import STEMMERS, beginnings, forms_among, is_stop_word, stems
from onefold.search.query.clauses import clause_of
from onefold.search.query.trees import any_of, sequence, tag, without

_TEXT = (Field.MAIN, Field.TITLE, Field.ADDED, Field.ASIDE)
_FIELDS = (*_TEXT, Field.ANCHORS, Field.PATH, Field.OTHER)
_KEPT = 4_096  # answers of each kind
_NEARLY_ALL = 0.85
_MOST_FORMS = 60
_COMPLETIONS = 20


class Form(NamedTuple):
    word: str
    pages: int
    languages: tuple[str, ...] = ()  # those in which it is a form of the word, unless it is in all


class Lexicon:
    """Serves all searches of one commit. With `public_only` it knows no word of a private page."""

    def __init__(self, snapshot: Snapshot, *, public_only: bool) -> None:
        self._snapshot = snapshot
        self.frequency = lru_cache(4 * _KEPT)(snapshot.frequency)
        self.forms = lru_cache(_KEPT)(self._forms)
        self.commonness = lru_cache(_KEPT)(self._commonness)
        self.pages = lru_cache(4 * _KEPT)(self._pages)
        self.may_hold = lru_cache(4 * _KEPT)(self._may_hold)
        self.root = lru_cache(4 * _KEPT)(self._root)
        self.completions = lru_cache(_KEPT)(self._completions)
        roles = (Role.SPARE, Role.PRIVATE if public_only else Role.STAND_IN)
        self._unseen = [tag(role) for role in roles if snapshot.frequency(Field.TAGS, role.value)]
        self.hides_private = public_only and bool(snapshot.frequency(Field.TAGS, Role.PRIVATE.value))
        # The text of a link to a public page may come from a private one.
        self.fields = [field for field in _FIELDS if not (self.hides_private and field == Field.ANCHORS)]
        self._among = self.visible(Every()) if self.hides_private else None
        self.languages = self.tags("lang")

    def visible(self, query: Query) -> Query:
        """Matches one entry for each cluster that the asker may see."""
        return without(query, any_of(self._unseen))

    def tags(self, kind: str) -> list[str]:
        """The types, languages or days of the pages, the commonest first."""
        found = self._snapshot.completions(Field.TAGS, f"{kind}:", among=self._among)
        return [each.partition(":")[2] for each, _ in found]

    def stems(self, word: str) -> set[str]:
        return {word}.union(*(stems(word, language) for language in self.languages))

    def _root(self, word: str) -> str:
        """Its stem in the language of most pages."""
        return min(stems(word, self.languages[0]), default=word) if self.languages else word

    def is_stop_word(self, word: str) -> bool:
        """In the language of most pages."""
        return any(is_stop_word(word, language) for language in self.languages[:1])

    def _commonness(self, word: str) -> int:
        """About how many entries hold a word in any form."""
        return pooled([form.pages for form in self.forms(word)])

    def is_commonplace(self, commonness: int) -> bool:
        return commonness > self._snapshot.size / 2

    def is_everywhere(self, tree: Query) -> bool:
        """Whether a term, with or without its alternatives, is a word with a form on nearly all pages."""
        words = clause_of(tree if tree.is_leaf() else tree.subqueries[0]).words
        forms = self.forms(words[0]) if len(words) == 1 else ()
        return any(form.pages > _NEARLY_ALL * self._snapshot.size for form in forms)

    def _may_hold(self, word: str) -> bool:
        """A quick test of a word as it is written, which private and removed pages pass too."""
        frequency = self._snapshot.frequency
        return any(frequency(field, word) for field in _TEXT)

    def holds_run(self, words: Sequence[str]) -> bool:
        """Whether some page has the words together, the last with or without a plural's s."""
        runs = {tuple(words), (*words[:-1], words[-1].removesuffix("s"))}
        held = [
            (field, run)
            for field in _TEXT
            for run in runs
            if all(self.frequency(field, each) for each in run)
        ]
        query = any_of([sequence(field, run, 0, 1.0) for field, run in held])
        return bool(held) and self._snapshot.count(self.visible(query)) > 0

    def held_in(self, field: Field, words: Iterable[str]) -> list[str]:
        return [word for word in words if self._snapshot.frequency(field, word)]

    def starting(self, field: Field, prefix: str, limit: int | None = None) -> list[tuple[str, int]]:
        return self._snapshot.completions(field, prefix, limit, self._among)

    def _completions(self, prefix: str) -> list[tuple[str, int]]:
        """The commonest words that start so."""
        return self._vocabulary(prefix, _COMPLETIONS).most_common(_COMPLETIONS)

    def _vocabulary(self, prefix: str, limit: int | None = None) -> Counter[str]:
        found = (each for field in self.fields for each in self.starting(field, prefix, limit))
        return Counter(dict(sorted(found, key=itemgetter(1))))  # of a word's counts, the highest stays

    def _forms(self, word: str) -> tuple[Form, ...]:
        """Those that some page holds: the word itself first, and then the commonest."""
        stemmed = [each for each in self.languages if each in STEMMERS] if len(word) > 2 else []
        starts = {language: beginnings(word, language) for language in stemmed}
        vocabulary = {start: self._vocabulary(start) for start in set().union(*starts.values())}
        pages = {word: self.pages(word)}
        languages = defaultdict(list)
        for language, own in starts.items():
            candidates = {each: count for start in own for each, count in vocabulary[start].items()}
            for form in forms_among(word, candidates, language):
                pages[form] = candidates[form]
                languages[form].append(language)
        others = sorted(languages.keys() - {word}, key=lambda form: (-pages[form], form))[:_MOST_FORMS]
        forms = [Form(word, pages[word])] if pages[word] else []
        for form in others:
            is_everywhere = len(languages[form]) == len(self.languages)
            forms.append(Form(form, pages[form], () if is_everywhere else tuple(languages[form])))
        return tuple(forms)

    def _pages(self, word: str) -> int:
        """About how many entries hold a word as it is written."""
        held = [field for field in self.fields if self.frequency(field, word)]
        if self.hides_private:
            return self._snapshot.count(self.visible(any_of([Term(field.value, word) for field in held])))
        return max((self.frequency(field, word) for field in held), default=0)


def pooled(counts: list[int]) -> int:
    """How many entries hold any of a word's forms, given that they tend to come together."""
    most = max(counts, default=0)
    return most + (sum(counts) - most + 1) // 2

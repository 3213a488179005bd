"""The words that an index holds, and how common they are."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from os.path import commonprefix

from whoosh.query import Every, NullQuery, Query, Term

from onefold.indexer.engines.interface import KEY, MOST_PROFILES, Field, Snapshot
from onefold.indexer.languages import (
    COMPOUNDING,
    SHORTEST_PART,
    UNKNOWN,
    bare_stem,
    ending_term,
    is_stop_word,
    term_of,
)
from onefold.indexer.tags import SLOTS, Flag, in_slot, unpack_profile
from onefold.indexer.words import in_pairs
from onefold.search.query.trees import among, any_of, sequence, tag, without

_STEMMED = (Field.STEMS, Field.ASIDE, Field.MENUS)
_KEPT = 16_384  # answers of each kind
_COMPLETIONS = 20
_COMPOUNDS = 20  # that start with a word, and as many that end with it
_LOOKED_THROUGH = 1_000  # terms with one beginning, for those that a visible page holds
_LEADING_ODDS, _CONTEXT_ODDS = 3, 100
_UNSEEN_SHARE = 1e-5  # of the pages of a language, for a word that none of them holds
_SURELY_A_MENU = 200  # pages


class Lexicon:
    """Serves all searches of one commit.

    An engine's frequencies count removed and private entries too, so they only weigh words. Whether a word
    is known, and whatever is offered to the asker, goes by `holders`.
    """

    def __init__(
        self, snapshot: Snapshot, default_language: str, *, public_only: bool, withheld: Collection[int]
    ) -> None:
        """`withheld` are the keys of entries that the asker may not see, though they are not tagged so."""
        self._snapshot = snapshot
        self.frequency = lru_cache(_KEPT)(snapshot.frequency)
        self.holders = lru_cache(_KEPT)(self._holders)
        self.terms = lru_cache(_KEPT)(self._terms)
        self.commonness = lru_cache(_KEPT)(self._commonness)
        self.completions = lru_cache(_KEPT // 16)(self._completions)
        private = snapshot.frequency(Field.TAGS, Flag.PRIVATE.value) if public_only else 0
        self._unseen = any_of([tag(Flag.PRIVATE) if private else NullQuery, among(KEY, withheld)])
        self._hidden = private + len(withheld) + snapshot.removed
        self.size = self.count(Every()) if private or withheld else snapshot.size
        self.slots = sum(1 for slot in range(SLOTS) if snapshot.frequency(Field.TAGS, in_slot(slot)))
        self._sizes = sizes = self.tags("stems")
        # The first leads. The folder's own language does so unless another has twice its pages.
        self.languages = sorted(sizes, key=lambda each: -sizes[each] * (1 + (each == default_language)))

    def visible(self, query: Query) -> Query:
        return without(query, self._unseen)

    def count(self, query: Query) -> int:
        return 0 if query is NullQuery else self._snapshot.count(self.visible(query))

    def _holders(self, field: Field, term: str) -> int:
        """How many entries that the asker may see hold a term, to within a tenth."""
        frequency = self.frequency(field, term)
        is_close = not frequency or frequency > 10 * self._hidden
        return frequency if is_close else self.count(Term(field.value, term))

    def starting(self, field: Field, prefix: str, limit: int) -> list[tuple[str, int]]:
        """The commonest terms that start so, with their holders."""
        if not self._hidden:
            return self._snapshot.completions(field, prefix, limit)
        found = self.may_start(field, prefix, max(limit, _LOOKED_THROUGH))
        held = ((term, pages) for term in found if (pages := self.holders(field, term)))
        return sorted(islice(held, limit), key=lambda each: (-each[1], each[0]))

    def may_start(self, field: Field, prefix: str, limit: int) -> list[str]:
        """Quicker than `starting`, but private and removed pages have a part in it."""
        return [term for term, _ in self._snapshot.completions(field, prefix, limit)]

    def may_hold(self, word: str, field: Field = Field.MAIN) -> bool:
        """A quick test of a word as it is written, which private and removed pages pass too."""
        return bool(self._snapshot.frequency(field, word))

    def tags(self, kind: str) -> dict[str, int]:
        """The types or languages of the pages, with their numbers."""
        found = self.starting(Field.TAGS, f"{kind}:", _LOOKED_THROUGH)
        return {each.partition(":")[2]: pages for each, pages in found}

    def _terms(self, word: str) -> dict[str, str]:
        """A word's term in each language of the folder. It is empty where it is a stop word."""
        return {language: term_of(word, language) for language in self.languages}

    def stems(self, word: str) -> set[str]:
        return {term or word for term in self.terms(word).values()} or {word}

    def is_indexed(self, term: str) -> bool:
        """Like `may_hold`, for a stem."""
        return bool(term) and any(self.frequency(field, term) for field in _STEMMED)

    def are_forms(self, word: str, other: str, language: str) -> bool:
        return (term_of(word, language) or word) == (term_of(other, language) or other)

    def forms(self, word: str, limit: int) -> list[str]:
        """The word itself, and its commonest forms as pages write them."""
        stems = {term for term in self.stems(word) if self.frequency(Field.STEMS, term)}
        alike = self.may_start(Field.MAIN, beginning(word, stems), _LOOKED_THROUGH) if stems else []
        forms = (each for each in alike if each != word and not stems.isdisjoint(self.stems(each)))
        return [word, *islice(forms, limit)]

    def compounds(self, word: str) -> list[str]:
        """The terms of the compounds that start or end with a word."""
        found: list[str] = []
        for language, term in self.terms(word).items():
            if language in COMPOUNDING and len(bare_stem(term)) >= SHORTEST_PART:
                ending = map(ending_term, self.may_start(Field.TAGS, ending_term(term), _LOOKED_THROUGH))
                for terms in (self.may_start(Field.STEMS, term, _LOOKED_THROUGH), ending):
                    found += islice(
                        (each for each in terms if len(each) >= len(term) + SHORTEST_PART), _COMPOUNDS
                    )
        return found

    def is_stop_word(self, word: str) -> bool:
        """In the leading language."""
        return any(is_stop_word(word, language) for language in self.languages[:1])

    def pages_in(self, language: str, word: str) -> int:
        """How many pages of a language hold a word in any form: in their own text, or else anywhere."""
        term = term_of(word, language)
        if not term:
            return self.holders(Field.MAIN, word)
        return next(filter(None, (self.holders(field, term) for field in _STEMMED)), 0)

    def _commonness(self, word: str) -> int:
        """About how many pages hold a word in any form, outside their menus."""
        terms = [term for term in self.terms(word).values() if term]
        for stemmed, written in ((Field.STEMS, Field.MAIN), (Field.ASIDE,) * 2, (Field.LINKS,) * 2):
            pages = max(sum(self.holders(stemmed, term) for term in terms), self.holders(written, word))
            if pages:
                return pages
        return 0

    def is_written(self, word: str) -> bool:
        """Whether a page has it just so, anywhere."""
        return any(self.holders(field, word) for field in (Field.MAIN, Field.ASIDE, Field.LINKS, Field.MENUS))

    def is_known(self, word: str) -> bool:
        return bool(
            self.commonness(word)
            or self.is_written(word)
            or any(self.pages_in(each, word) for each in self.languages)
        )

    def holds_run(self, words: Sequence[str]) -> bool:
        """Whether some page has the words together, the last with or without a plural's s."""
        runs = {tuple(words), (*words[:-1], words[-1].removesuffix("s"))}
        held = [run for run in runs if all(self.frequency(Field.MAIN, each) for each in run)]
        return self.count(any_of([sequence(Field.MAIN, run, 0, 1.0) for run in held])) > 0

    def is_in_every_menu(self, query: Query, most: int | None) -> bool:
        """Whether a query of the menus matches most pages of a site and language. `most` bounds its hits."""
        if most is not None and most > _SURELY_A_MENU:
            return True
        if most is not None and (most <= 1 or 2 * most <= min(self._all_pages.values(), default=0)):
            return False
        matching = self._pages_by_site(query)
        pages, alike = matching.total(), sum(self._all_pages[each] for each in matching)
        return pages > _SURELY_A_MENU or (pages > 1 and 2 * pages > alike)

    @cached_property
    def _all_pages(self) -> Counter[tuple[str, str]]:
        return self._pages_by_site(Every())

    def _pages_by_site(self, query: Query) -> Counter[tuple[str, str]]:
        """By site and language."""
        counts: Counter[tuple[str, str]] = Counter()
        for packed, pages in self._snapshot.profiles(self.visible(query), MOST_PROFILES)[0].items():
            profile = unpack_profile(packed)
            counts[profile.sites[0][0], profile.language] += pages
        return counts

    def language_of(self, words: Iterable[str], context: str = "") -> str:
        """The language whose pages are likeliest to hold all the words."""
        if len(self.languages) < 2:
            return self.languages[0] if self.languages else UNKNOWN
        distinct = set(in_pairs(" ".join(words)).split())

        def likelihood(language: str) -> float:
            pages = self._sizes[language]
            odds = (
                _CONTEXT_ODDS
                if language == context
                else _LEADING_ODDS
                if language == self.languages[0]
                else 1
            )
            # Nearly every page holds a stop word. Alone, it is likelier a word of another language.
            shares = (
                self.pages_in(language, word) / pages if term_of(word, language) else len(distinct) > 1
                for word in distinct
            )
            weight = max(self._sizes.values()) if odds > 1 else pages
            return math.log(weight * odds) + sum(math.log(share + _UNSEEN_SHARE) for share in shares)

        return max(self.languages, key=likelihood)

    def _completions(self, prefix: str) -> list[tuple[str, int]]:
        """The commonest words that start so."""
        return self.starting(Field.MAIN, prefix, _COMPLETIONS)


def beginning(word: str, terms: Iterable[str]) -> str:
    """What the forms of a word begin with. Stemmers cut endings off, and may change the last letters left."""
    terms = list(terms)
    shared = commonprefix([word, *filter(None, map(bare_stem, terms))])  # noqa: RUF071
    if any(term.startswith("~nl:") for term in terms):  # boom and bomen
        return shared[: max(len(shared) - 2, 2)]
    return shared[:-1] if len(shared) > 3 or (len(shared) == 3 and shared[-1] in "eiy") else shared

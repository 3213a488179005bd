"""One commit of the index as one kind of asker sees it: its entries, its words, and how common they are."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import islice

from onefold.indexer import languages
from onefold.indexer.engines import queries as engine
from onefold.indexer.engines.interface import MOST_FACET_KEYS, Match, Snapshot
from onefold.indexer.engines.queries import EVERYTHING, KEY, NOTHING, WRITTEN, Field, Query, Words, any_of
from onefold.indexer.languages import COMPOUNDING, SHORTEST_PART, bare_stem, ending_term, term_of
from onefold.indexer.tags import URLS_PER_ENTRY, Flag, of_url, unpack_facet_key
from onefold.indexer.words import in_pairs

_KEPT = 16_384  # answers of each kind
_COMPLETIONS = 20
_COMPOUNDS = 20  # that start with a word, and as many that end with it
_SCANNED = 1_000  # terms with one beginning
_LEADING_ODDS, _CONTEXT_ODDS = 3, 100
_UNSEEN_SHARE = 1e-5  # of the pages of a language, for a word that none of them holds
_SURELY_A_MENU = 200  # pages


class Lexicon:
    """Threads may share it.

    An engine's `frequency` counts removed and private entries too, so it only weighs words. Whether a word
    is known, and whatever is offered to the asker, goes by `pages_with`.
    """

    def __init__(
        self, snapshot: Snapshot, default_language: str, *, public_only: bool, withheld: frozenset[int]
    ) -> None:
        """`withheld` are the keys of entries that the asker may not see, though they are not tagged so."""
        self.snapshot, self.withheld = snapshot, withheld
        self.frequency = lru_cache(_KEPT)(snapshot.frequency)
        self.pages_with = lru_cache(_KEPT)(self._pages_with)
        self.terms = lru_cache(_KEPT)(self._terms)
        self.commonness = lru_cache(_KEPT)(self._commonness)
        self.starting = lru_cache(_KEPT // 16)(self._starting)
        private = snapshot.frequency(Field.TAGS, Flag.PRIVATE) if public_only else 0
        self._unseen = any_of([engine.tag(Flag.PRIVATE) if private else NOTHING, engine.among(KEY, withheld)])
        self._hidden = private + len(withheld) + snapshot.removed
        self.size = self.count(EVERYTHING) if private or withheld else snapshot.size
        self.urls_per_entry = sum(1 for at in range(URLS_PER_ENTRY) if self.frequency(Field.TAGS, of_url(at)))
        self._sizes = sizes = self.tags("stems")
        # The first language leads. It is the folder's own, unless another has twice its pages.
        self.languages = sorted(sizes, key=lambda each: -sizes[each] * (1 + (each == default_language)))

    def visible(self, query: Query) -> Query:
        return engine.without(query, self._unseen)

    def search(self, query: Query, limit: int, *, by_day: bool = False) -> list[Match]:
        return [] if query is NOTHING else self.snapshot.search(self.visible(query), limit, by_day=by_day)

    def count(self, query: Query) -> int:
        return 0 if query is NOTHING else self.snapshot.count(self.visible(query))

    def rarity(self, frequency: int) -> float:
        """BM25's inverse document frequency."""
        return math.log(1 + (max(self.snapshot.size - frequency, 0) + 0.5) / (frequency + 0.5))

    def _pages_with(self, field: Field, term: str) -> int:
        """How many entries that the asker may see hold a term, to within a tenth."""
        frequency = self.frequency(field, term)
        is_close = not frequency or frequency > 10 * self._hidden
        return frequency if is_close else self.count(Words(field, (term,)))

    def _starting(self, prefix: str, field: Field = Field.MAIN, limit: int = _COMPLETIONS) -> dict[str, int]:
        """The commonest terms that start so, each with its number of pages."""
        if not self._hidden:
            return dict(self.snapshot.completions(field, prefix, limit))
        found = self.scan(field, prefix, max(limit, _SCANNED))
        held = ((term, pages) for term in found if (pages := self.pages_with(field, term)))
        return dict(sorted(islice(held, limit), key=lambda each: (-each[1], each[0])))

    def scan(self, field: Field, prefix: str, limit: int = _SCANNED) -> list[str]:
        """Quicker than `starting`, but it lists the terms of private and removed pages too."""
        return [term for term, _ in self.snapshot.completions(field, prefix, limit)]

    def tags(self, kind: str) -> dict[str, int]:
        """The types or languages of the pages, with their numbers."""
        found = self.starting(f"{kind}:", Field.TAGS, _SCANNED)
        return {each.partition(":")[2]: pages for each, pages in found.items()}

    def _terms(self, word: str) -> dict[str, str]:
        """A word's term in each language of the folder. It is empty where it is a stop word."""
        return {language: term_of(word, language) for language in self.languages}

    def stems(self, word: str) -> set[str]:
        return {term or word for term in self.terms(word).values()} or {word}

    def indexed_terms(self, word: str) -> set[str]:
        terms = self.terms(word).values()
        return {term for term in terms if term and any(self.frequency(field, term) for field in WRITTEN)}

    def forms(self, word: str, limit: int) -> list[str]:
        """The word itself, and its commonest forms as pages write them."""
        terms = self.indexed_terms(word)
        alike = self.scan(Field.MAIN, languages.shared_start(word, terms)) if terms else []
        forms = (each for each in alike if each != word and not terms.isdisjoint(self.stems(each)))
        return [word, *islice(forms, limit)]

    def compounds(self, word: str) -> list[str]:
        """The terms of the compounds that start or end with a word."""
        found: list[str] = []
        for language, term in self.terms(word).items():
            if language in COMPOUNDING and len(bare_stem(term)) >= SHORTEST_PART:
                ending = map(ending_term, self.scan(Field.TAGS, ending_term(term)))
                for terms in (self.scan(Field.STEMS, term), ending):
                    longer = (each for each in terms if len(each) >= len(term) + SHORTEST_PART)
                    found += islice(longer, _COMPOUNDS)
        return found

    def is_stop_word(self, word: str) -> bool:
        """In the leading language."""
        return any(languages.is_stop_word(word, language) for language in self.languages[:1])

    def pages_in(self, language: str, word: str) -> int:
        """How many pages of a language hold a word in any form: in their own text, or else anywhere."""
        if term := term_of(word, language):
            return next(filter(None, (self.pages_with(field, term) for field in WRITTEN)), 0)
        return self.pages_with(Field.MAIN, word)

    def _commonness(self, word: str) -> int:
        """About how many pages hold a word in any form, outside their menus."""
        terms = [term for term in self.terms(word).values() if term]
        for field in (Field.STEMS, Field.SIDE_STEMS, Field.LINKS):
            as_written = self.pages_with(field.written, word)
            if pages := max(as_written, sum(self.pages_with(field, term) for term in terms)):
                return pages
        return 0

    def is_written(self, word: str) -> bool:
        """Whether a page has the word in just this form, anywhere."""
        return any(self.pages_with(field, word) for field in (*WRITTEN.values(), Field.LINKS))

    def is_known(self, word: str) -> bool:
        in_any_form = (self.pages_in(each, word) for each in self.languages)
        return bool(self.commonness(word)) or self.is_written(word) or any(in_any_form)

    def has_phrase(self, words: Sequence[str]) -> bool:
        """Whether some page has the words together, the last with or without a plural's s."""
        runs = {tuple(words), (*words[:-1], words[-1].removesuffix("s"))}
        possible = (run for run in runs if all(self.frequency(Field.MAIN, each) for each in run))
        return self.count(any_of(Words(Field.MAIN, run) for run in possible)) > 0

    def is_in_every_menu(self, query: Query, most: int | None) -> bool:
        """Whether a query of the menus matches most pages of a site and language. `most` bounds its hits."""
        if most is not None and most > _SURELY_A_MENU:
            return True
        if most is not None and (most <= 1 or 2 * most <= min(self._all_pages.values(), default=0)):
            return False
        matching = self._pages_by_site_and_language(query)
        pages, alike = matching.total(), sum(self._all_pages[each] for each in matching)
        return pages > _SURELY_A_MENU or (pages > 1 and 2 * pages > alike)

    @cached_property
    def _all_pages(self) -> Counter[tuple[str, str]]:
        return self._pages_by_site_and_language(EVERYTHING)

    def _pages_by_site_and_language(self, query: Query) -> Counter[tuple[str, str]]:
        counts: Counter[tuple[str, str]] = Counter()
        for packed, pages in self.snapshot.facet_keys(self.visible(query), MOST_FACET_KEYS)[0].items():
            key = unpack_facet_key(packed)
            counts[key.sites[0][0], key.language] += pages
        return counts

    def language_of(self, words: Iterable[str], locale: str = "") -> str:
        """The language whose pages are likeliest to hold all the words. `locale` is the reader's."""
        if len(self.languages) < 2:
            return self.languages[0] if self.languages else languages.UNKNOWN
        distinct = set(in_pairs(" ".join(words)).split())
        odds = {self.languages[0]: _LEADING_ODDS, locale: _CONTEXT_ODDS}

        def likelihood(language: str) -> float:
            pages = self._sizes[language]
            prior = odds[language] * max(self._sizes.values()) if language in odds else pages
            # Nearly every page holds a stop word. Alone, it is likelier a word of another language.
            shares = (
                self.pages_in(language, word) / pages if term_of(word, language) else len(distinct) > 1
                for word in distinct
            )
            return math.log(prior) + sum(math.log(share + _UNSEEN_SHARE) for share in shares)

        return max(self.languages, key=likelihood)

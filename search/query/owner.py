"""The owner's word: synonyms and best bets."""

from collections.abc import Iterator, Sequence
from itertools import chain

from onefold.indexer.words import words_of
from onefold.search.query.lexicon import Lexicon
from onefold.search.settings import SearchSettings


class OwnersWord:
    def __init__(self, settings: SearchSettings) -> None:
        self._groups = [{text: words_of(text) for text in group} for group in settings.synonyms]
        self._bets = [(words_of(text), url) for text, url in settings.best_bets.items()]
        self._words = {
            word for text in chain(settings.best_bets, *settings.synonyms) for word in words_of(text)
        }

    def names(self, word: str, lexicon: Lexicon) -> bool:
        """Whether a synonym or a best bet has the word, which then is no slip."""
        return any(not lexicon.stems(word).isdisjoint(lexicon.stems(each)) for each in self._words)

    def synonyms(self, words: Sequence[str], lexicon: Lexicon) -> Iterator[tuple[range, str]]:
        """Each run of a query's words that has a synonym, with that synonym."""
        places = _Places(words, lexicon) if self._groups else None
        for group in self._groups:
            for text, own in group.items():
                for run in places.runs(own) if places else ():
                    yield from ((run, other) for other in group if other != text and group[other])

    def best_bets(self, words: Sequence[str], lexicon: Lexicon) -> list[str]:
        """The URLs of the bets whose words are all in a query, the most specific first."""
        places = _Places(words, lexicon) if self._bets else None
        won = [(own, url) for own, url in self._bets if places and own and all(map(places.of, own))]
        return [url for _, url in sorted(won, key=lambda bet: -len(bet[0]))]


class _Places:
    """Where a query has a word, in any form."""

    def __init__(self, words: Sequence[str], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._by_stem: dict[str, set[int]] = {}
        for place, word in enumerate(words):
            for stem in lexicon.stems(word):
                self._by_stem.setdefault(stem, set()).add(place)

    def of(self, word: str) -> set[int]:
        return {place for stem in self._lexicon.stems(word) for place in self._by_stem.get(stem, ())}

    def runs(self, words: list[str]) -> list[range]:
        starts = self.of(words[0]) if words else set()
        for offset, word in enumerate(words[1:], 1):
            starts = {start for start in starts if start + offset in self.of(word)}
        return [range(start, start + len(words)) for start in sorted(starts)]

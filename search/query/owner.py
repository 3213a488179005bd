"""The synonyms and best bets that the owner has set. Their words match in any form."""

from collections.abc import Iterator, Sequence
from itertools import chain

from onefold.indexer.words import words_of
from onefold.search.query.lexicon import Lexicon
from onefold.search.settings import SearchSettings


class OwnerRules:
    def __init__(self, settings: SearchSettings, lexicon: Lexicon) -> None:
        texts = chain(settings.best_bets, *settings.synonyms)
        self._settings = settings
        self._lexicon = lexicon
        self._stems = {text: self._stems_of(words_of(text)) for text in texts}
        self._every_stem = set[str]().union(*chain(*self._stems.values()))

    def has_word(self, word: str) -> bool:
        return not self._every_stem.isdisjoint(self._lexicon.stems(word))

    def synonyms(self, words: Sequence[str]) -> Iterator[tuple[range, str]]:
        """Each run of a query's words that has a synonym, with that synonym."""
        asked, named = self._stems_of(words), self._named_by(words)
        for group in self._settings.synonyms:
            for text in named.intersection(group):
                own = self._stems[text]
                for start in range(len(asked) - len(own) + 1):
                    if all(map(set.intersection, own, asked[start:])):
                        run = range(start, start + len(own))
                        yield from ((run, other) for other in group if other != text and self._stems[other])

    def best_bets(self, words: Sequence[str]) -> list[str]:
        """The URLs of the bets whose words are all in a query, the most specific first."""
        bets, named = self._settings.best_bets, self._named_by(words)
        won = sorted(filter(named.__contains__, bets), key=lambda text: -len(self._stems[text]))
        return [bets[text] for text in won]

    def _named_by(self, words: Sequence[str]) -> set[str]:
        """The owner's texts whose words are all among these."""
        asked = set[str]().union(*self._stems_of(words))
        return {text for text, own in self._stems.items() if own and not any(map(asked.isdisjoint, own))}

    def _stems_of(self, words: Sequence[str]) -> list[set[str]]:
        return list(map(self._lexicon.stems, words))

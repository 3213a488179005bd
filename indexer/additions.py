"""The passages that a duplicate adds to its cluster."""

from collections.abc import Iterator

from onefold.indexer.words import capitals_of, fold, symbols_of, tokens

WINDOW = 6
"""Every run of this many words in any member is indexed unbroken. Longer phrases are sought in such runs."""


def _runs(words: list[bytes]) -> Iterator[int]:
    if len(words) < WINDOW:
        return iter([hash(tuple(words))] if words else [])
    return map(hash, zip(*(words[start:] for start in range(WINDOW)), strict=False))


class Additions:
    """Remembers the runs of words that a cluster's texts have held so far."""

    def __init__(self, first: str) -> None:
        self._first = first  # not cut into runs until a text differs from it
        self._texts = {hash(first), hash("")}
        self._seen: set[int] = set()
        self._symbols: set[bytes] = set()

    def of(self, text: str) -> tuple[list[bytes], set[bytes]]:
        """The passages and symbols that are new in a text."""
        if hash(text) in self._texts:
            return [], set()
        self._texts.add(hash(text))
        if self._first:
            folded = fold(self._first)
            self._seen, self._symbols = set(_runs(tokens(folded).split())), symbols_of(folded)
            self._first = ""
        folded = fold(text)
        symbols = (symbols_of(folded) | capitals_of(text)) - self._symbols
        self._symbols |= symbols
        return self._passages(tokens(folded).split()), symbols

    def _passages(self, words: list[bytes]) -> list[bytes]:
        """The stretches of a text that cover all its new runs."""
        seen = self._seen
        spans: list[list[int]] = []
        for start, run in enumerate(_runs(words)):
            if run not in seen:
                seen.add(run)
                if spans and start <= spans[-1][1]:
                    spans[-1][1] = start + WINDOW
                else:
                    spans.append([start, start + WINDOW])
        return [b" ".join(words[start:end]) for start, end in spans]

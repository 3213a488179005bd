"""The passages that a duplicate adds to its cluster."""

from collections.abc import Iterator

WINDOW = 6
"""Every run of this many words in any member is indexed unbroken. Longer phrases are sought in such runs."""


def _runs(words: list[bytes]) -> Iterator[int]:
    if len(words) < WINDOW:
        return iter([hash(tuple(words))] if words else [])
    return map(hash, zip(*(words[start:] for start in range(WINDOW)), strict=False))


class Additions:
    """Remembers the runs of words that a cluster's texts have held so far."""

    def __init__(self, words: list[bytes]) -> None:
        self._seen = set(_runs(words))

    def passages(self, words: list[bytes]) -> list[bytes]:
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

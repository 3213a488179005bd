"""Finds the lines of a duplicate that say something which its cluster's other texts do not."""

from onefold.indexer.words import fold, symbols_of, tokens

_RUN = 6  # words


class Additions:
    """Goes by runs of words, since another format may break the same text elsewhere."""

    def __init__(self, first: str) -> None:
        self._first = first  # not cut into runs until a line is asked about
        self._seen: set[object] = set()

    def is_new(self, line: str) -> bool:
        if self._first:
            self._seen, self._first = _features(self._first), ""
        new = _features(line) - self._seen
        self._seen |= new
        return bool(new)


def _features(text: str) -> set[object]:
    folded = fold(text)
    words = tokens(folded).split()
    starts = range(max(len(words) - _RUN + 1, 1) if words else 0)
    return {*(hash(tuple(words[start : start + _RUN])) for start in starts), *symbols_of(folded)}

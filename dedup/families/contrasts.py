"""The few words that set each member of a family apart, such as "13 June 2027 · Leeds"."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from onefold.dedup.same.key import Wording
from onefold.dedup.same.tokens import TOKEN
from onefold.dedup.urls.clues import language_of

_SHOWN_WHOLE = 48  # characters
_LONGEST = 80
_SHORTEST = 24
_LONGEST_WORD = 20
_MOST_SHOWN = 3
_MOST_WEIGHED = 40


def contrasts(wordings: Iterable[Wording]) -> list[str]:
    """For each text, from the lines that the fewest others have, after its language if theirs differ."""
    texts_with: Counter[str] = Counter()
    known: dict[str, str] = {}  # A line that thousands share is then held in memory once.
    members, languages = [], []
    for wording in wordings:
        languages.append(language_of(wording.url))
        parts = (
            [wording.document.heading, *wording.quiet[: wording.data]],
            [wording.title, *wording.quiet[wording.data :]],
        )
        members.append(
            [[known.setdefault(line, line) for line in dict.fromkeys(part) if line] for part in parts]
        )
        texts_with.update({line for part in members[-1] for line in part})
    # The title, the structured data and the surroundings count only where nothing in the content differs.
    own = [
        next(filter(None, ([line for line in part if texts_with[line] < len(members)] for part in parts)), [])
        for parts in members
    ]
    own = [lines[:_MOST_WEIGHED] for lines in own]
    pairs = Counter(pair for lines in own for pair in {pair for line in lines for pair in _pairs(line)})
    found = [_summary(lines, texts_with, pairs) for lines in own]
    lacked = next(filter(None, found), "")
    found = [summary or (f"without “{lacked}”" if lacked else "another order") for summary in found]
    if len(set(languages)) == 1:
        return found
    return [" · ".join(filter(None, parts)) for parts in zip(languages, found, strict=True)]


def _summary(lines: list[str], texts_with: Counter[str], pairs: Counter[tuple[str, str]]) -> str:
    rarest = set(sorted(lines, key=lambda line: (texts_with[line], len(line) > _SHOWN_WHOLE))[:_MOST_SHOWN])
    shown = [_excerpt(line.lstrip(), pairs) for line in lines if line in rarest]
    while len(shown) > 1 and sum(map(len, shown)) > _LONGEST:
        shown.pop()
    return " · ".join(shown)


def _excerpt(line: str, pairs: Counter[tuple[str, str]]) -> str:
    """A long line is quoted from the first two words in a row that the fewest others have."""
    if len(line) <= _SHOWN_WHOLE:
        return line
    spans = [found.span() for found in TOKEN.finditer(line)]
    counts = [pairs[pair] for pair in _pairs(line)]
    if not counts:
        return line[:_SHOWN_WHOLE] + "…"
    fewest = min(counts)
    first = counts.index(fewest)
    start = spans[first][0]
    reach = [at for at in range(first, len(counts)) if spans[at + 1][1] - start <= _SHOWN_WHOLE]
    last = max((at for at in reach if counts[at] == fewest), default=first)
    start, end = _widened(line, start, min(spans[last + 1][1], start + _LONGEST))
    return "…" * bool(start) + line[start:end] + "…" * (end < len(line))


def _widened(line: str, start: int, end: int) -> tuple[int, int]:
    """To whole words, and by a word on each side if it is too short to read alone."""
    margin = 2 if end - start < _SHORTEST else 0
    before = line.rfind(" ", max(start - _LONGEST_WORD, 0), max(start - margin, 0))
    after = line.find(" ", end + margin, end + _LONGEST_WORD)
    start = before + 1 if before >= 0 or start < _LONGEST_WORD else start
    return start, after if after >= 0 else len(line) if len(line) - end < _LONGEST_WORD else end


def _pairs(line: str) -> list[tuple[str, str]]:
    return list(pairwise(TOKEN.findall(line)))

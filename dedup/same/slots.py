"""The noise that a site has shown: the slots that changed when one URL was fetched twice in a row.

A slot is a hash of where a short span of text stands and of what stands around it. It holds for the URL that
showed it, and for the whole site once a second URL has shown it too.
"""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Set
from typing import NamedTuple

import xxhash
from msgspec import Struct

from onefold.dedup.same.noise import MASK
from onefold.dedup.urls.keys import origin_of, path_of
from onefold.store.views import Named

_LONGEST_LINE = 300
_MOST_LINES = 8  # A page that changes in more places teaches nothing.
_NEAR_AN_END = 3
_SHORTEST_SENTENCE = 15
_CONTEXT = 16

_PART = r"[A-Za-z]*+\d[A-Za-z\d]*+"
_VALUE = re.compile(rf"(?<![A-Za-z]){_PART}(?:[.,:/-]{_PART}|\s\d{{3}}\b)*")
_WORDS_BEFORE = re.compile(r"(?:[^\s·|•]+\s*){0,2}$")
_WORDS_AFTER = re.compile(r"(?:\s*[^\s·|•]+){0,2}")
_LABEL = re.compile(r"[^:：]{2,40}(?:: |：)")
_CLOCK = re.compile(r"\d:\d\d:\d\d")


class Probe(Struct, array_like=True):
    """What changed when one URL was fetched twice in a row. This is evidence, so a rebuild keeps it."""

    url: int  # a hash
    changed: list[int]  # slots


class Lines(NamedTuple):
    """A page's lines, as far as the place of a slot depends on them."""

    url: str
    texts: list[str]
    main: int  # how many of them are its main text
    surroundings: int  # where those begin


class _Span(NamedTuple):
    slot: int
    start: int
    end: int


def probes_of(tables: Named, url: str) -> list[Probe]:
    return tables.recall(f"noise {origin_of(url)}", list[Probe]) or []


def keep_probes(tables: Named, url: str, probes: list[Probe]) -> None:
    tables.remember(f"noise {origin_of(url)}", probes)


def url_hash(url: str) -> int:
    return _hash(url)


def confirmed(probes: list[Probe]) -> set[int]:
    shown = Counter(slot for slot, _ in {(slot, probe.url) for probe in probes for slot in probe.changed})
    return {slot for slot, urls in shown.items() if urls > 1}


def slots_for(tables: Named, url: str) -> Set[int]:
    if not (probes := probes_of(tables, url)):
        return frozenset()
    own = url_hash(url)
    return confirmed(probes).union(*(probe.changed for probe in probes if probe.url == own))


def without_slots(lines: Lines, slots: Set[int]) -> list[str]:
    """Returns as many lines. One that was nothing but noise is left empty."""
    quiet = lines.texts.copy()
    for at, line in enumerate(lines.texts):
        if 0 < len(line) <= _LONGEST_LINE:
            spans = [span for span in _phrases(lines, at) if span.slot in slots][:1]
            quiet[at] = _masked(line, spans or [span for span in _values(lines, at) if span.slot in slots])
    return quiet


def changed_slots(first: Lines, second: Lines) -> list[set[int]]:
    """For each line that differs, the slots that would mask it. Empty if much of the text differs."""
    if len(first.texts) != len(second.texts):
        return []
    changed = [at for at, line in enumerate(first.texts) if line != second.texts[at]]
    if len(changed) > _MOST_LINES:
        return []
    found, rewritten = [], 0
    for at in changed:
        ours, theirs = first.texts[at], second.texts[at]
        if max(len(ours), len(theirs)) > _LONGEST_LINE:
            return []
        if _shape(ours) == _shape(theirs) and (values := _changed_values(first, second, at)):
            found.append(values)
        else:
            found.append(_changed_phrases(first, second, at))
            rewritten += len(ours)
    return found if 2 * rewritten < sum(map(len, first.texts)) else []


def unknown(changed: list[set[int]], known: Set[int]) -> set[int]:
    """The slots of the lines that no known slot masks."""
    return {slot for line in changed if known.isdisjoint(line) for slot in line}


def _changed_values(first: Lines, second: Lines, at: int) -> set[int]:
    ours, theirs = (
        {(span.slot, lines.texts[at][span.start : span.end]) for span in _values(lines, at)}
        for lines in (first, second)
    )
    return {slot for slot, _ in ours - theirs} & {slot for slot, _ in theirs - ours}


def _changed_phrases(first: Lines, second: Lines, at: int) -> set[int]:
    """If the line has a label, only that slot is learned, since the others would mask more."""
    shared = set(_phrases(first, at))
    theirs = {span.slot for span in _phrases(second, at)}
    shared = {span for span in shared if span.slot in theirs}
    return {span.slot for span in shared if span.start} or {span.slot for span in shared}


def _values(lines: Lines, at: int) -> Iterator[_Span]:
    """Each figure or id, known by the words beside it, or else by a label on the line above."""
    line = lines.texts[at]
    for value in _VALUE.finditer(line):
        before = _WORDS_BEFORE.findall(_shape(line[: value.start()])[-_CONTEXT:])[0]
        after = _WORDS_AFTER.findall(_shape(line[value.end() :])[:_CONTEXT])[0]
        if _names_something(before + after):
            yield _Span(_hash("value", before, after), *value.span())
        elif at and _names_something(label := lines.texts[at - 1]):
            yield _Span(_hash("value", before, after, _shape(label)), *value.span())


def _phrases(lines: Lines, at: int) -> Iterator[_Span]:
    """A whole sentence or a clock, known by its label, by a line next to it, or by its place on the page."""
    texts, line = lines.texts, lines.texts[at]
    if label := _LABEL.match(line):
        yield _Span(_hash("label", _shape(label[0])), label.end(), len(line))
    is_clock = bool(_CLOCK.search(line))
    if not is_clock and (len(line.encode()) < _SHORTEST_SENTENCE or not _names_something(line)):
        return
    # Places are counted within each part, so that a sidebar's tip excuses no date line.
    bounds = 0, lines.main, lines.surroundings, len(texts)
    part = bisect_right(bounds, at)
    first, end = bounds[part - 1 : part + 1]
    for side, neighbour in (("below", at - 1), ("above", at + 1)):
        if first <= neighbour < end and _names_something(texts[neighbour]):
            yield _Span(_hash(side, is_clock, _shape(texts[neighbour])), 0, len(line))
    # A place alone is weak evidence. It holds only among URLs of one kind, and only for a small line.
    for place in (at - first, at - end):
        if -_NEAR_AN_END <= place < _NEAR_AN_END and 4 * len(line) < sum(map(len, texts)):
            kind = is_clock, _shape(line) == line, _section(lines.url)
            yield _Span(_hash("place", part, place, kind), 0, len(line))


def _section(url: str) -> tuple[int, list[str]]:
    steps = path_of(url).partition("?")[0].strip("/").split("/")
    return len(steps), [_shape(step) for step in steps[:-1][:1]]


def _masked(line: str, spans: list[_Span]) -> str:
    for _, start, end in reversed(spans):
        line = line[:start] + MASK + line[end:]
    return "" if line == MASK else line


def _shape(text: str) -> str:
    return _VALUE.sub("#", text)


def _names_something(text: str) -> bool:
    """Whether it has a letter or an icon."""
    return any(character.isalpha() or unicodedata.category(character) == "So" for character in text)


def _hash(*parts: object) -> int:
    return xxhash.xxh3_64_intdigest(repr(parts).encode()) >> 1

"""Chooses the sections at which a hit opens, and takes its snippet from the first."""

from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from onefold.search.hits.finding import Marks, Sought
from onefold.search.hits.snippets import opening, snippet
from onefold.search.hits.texts import PageText
from onefold.search.results import Span

_MORE = 2
_TRIED = 6
_RIVAL = 0.5  # the share of the best section's score from which another is listed


class Place(NamedTuple):
    snippet: str
    highlights: tuple[Span, ...]
    sections: list[int]  # the snippet's first; none if it comes from outside the main text


def place_of(text: PageText, scores: Mapping[int, float], sought: Sought, *, by_meaning: bool) -> Place:
    """`scores` holds those of the best sections, as far as the index can tell."""
    marks = sought.marks
    known = {each: score for each, score in scores.items() if each < len(text.passages)}
    ranked = sorted(known, key=lambda each: (-known[each], each))[:_TRIED]
    rivals = [each for each in ranked if known[each] >= _RIVAL * known[ranked[0]]]
    if len(rivals) > 1 and (named := [each for each in rivals if sought.is_named_by(text.heading(each))]):
        ranked = list(dict.fromkeys([*named, *ranked]))
    # The page as a whole answers a query for its title.
    is_titled = not text.is_paged and sought.is_all_in(text.title.words)
    tops = [each for each in range(min(len(text.passages), 2)) if is_titled and not text.heading(each)]
    firsts = [*(tops or [0] * is_titled), *ranked]
    tried = firsts[: len(firsts) - len(ranked) + 1] if by_meaning else firsts
    found = next(filter(None, (snippet(text.section(each), marks) for each in tried)), None)
    if found is None and by_meaning and firsts:
        found = opening(text.section(firsts[0]))
    if found is None:
        found = snippet(text.main, marks)
    if found is None:
        in_title = any(finder.first(text.title.words) for finder in marks.finders)
        aside = None if in_title else snippet(text.other, marks)
        found = None if in_title or aside else snippet(text.main, sought.parts)
        if found is None:
            words, spans, _ = aside or opening(text.section(0))
            return Place(words, spans, [])
    words, spans, section = found
    more = (
        each
        for each in rivals
        if each != section and text.heading(each) and text.passage(each).anchor and _holds(text, each, marks)
    )
    return Place(words, spans, [section, *islice(more, _MORE)])


def _holds(text: PageText, section: int, marks: Marks) -> bool:
    return any(finder.first(stretch.words) for finder in marks.finders for stretch in text.section(section))

"""Compares two texts. Every difference counts until something explains it."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import islice, pairwise, product

from onefold.dedup.same.alignment import Alignment, Gap, Sentence, Side
from onefold.dedup.same.names import headline_line, name_differences, site_words
from onefold.dedup.same.outcomes import Difference, Explanation
from onefold.dedup.same.tokens import words
from onefold.dedup.urls.clues import language_of
from onefold.dedup.urls.keys import path_of
from onefold.dedup.urls.versions import split_version

_LONGEST_CREDIT = 160
_LONGEST_CELL = 32
_SHORTEST_SENTENCE = 4  # words
_MOST_PAIRED = 10_000
_CREDIT = re.compile(
    r"\W*(?:(?:By|Von|Par|Por|Door) (?:the )?[A-ZÀ-Þ]|(?:Source|Quelle|Fuente|Photo|Foto|Author) ?:"
    r"|©|Copyright|Mirrored|Reprinted|(?:This \w+ was )?(?:[Oo]riginally|[Ff]irst) (?:published|appeared))"
)
_has_digit = re.compile(r"\d").search


class Claim(Enum):
    """What the site says that the first page is: the second one itself, or a kind of view of it."""

    NONE = auto()
    CANONICAL = auto()
    PRESENTATION = auto()
    COMMENTS = auto()
    ORDER = auto()


def differences(first: Side, second: Side, claim: Claim = Claim.NONE) -> list[Difference]:
    """All of them, with those that count first. The texts are the same if none does."""
    reprinted = not first.shares_site_with(second)
    versioned = first.versions != second.versions and stand_in_one_place(first, second)
    translated = language_of(first.wording.url) != language_of(second.wording.url)
    if versioned or translated:
        claim = Claim.NONE
    alignment = Alignment(first, second, versioned=versioned, renumbered=reprinted or versioned)
    is_view = claim not in (Claim.NONE, Claim.CANONICAL)
    found = list(name_differences(first, second, reprinted=reprinted, versioned=versioned, is_view=is_view))
    if claim is Claim.ORDER and _hold_the_same_items(first, second):
        return [*found, Difference("one order", "another order", Explanation.VIEW)]
    # Each part is aligned by itself, so that one part's gap does not run into the next.
    *content, surroundings = zip(_parts(first), _parts(second), strict=True)
    gaps = [gap for ours, theirs in content for gap in alignment.gaps(ours, theirs)]
    found += _judged(gaps, first, second, claim, reprinted=reprinted)
    for gap in alignment.gaps(*surroundings):
        is_dropped = not all(gap) and (versioned or claim is not Claim.NONE)
        is_template = reprinted or translated or is_dropped or claim is Claim.COMMENTS
        found.append(_difference(gap, Explanation.TEMPLATE if is_template else None))
    return sorted(found + alignment.explained, key=lambda each: each.explanation is not None)


def are_same(first: Side, second: Side, claim: Claim = Claim.NONE) -> bool:
    return all(each.explanation for each in differences(first, second, claim))


def stand_in_one_place(*sides: Side) -> bool:
    """Whether their paths are equal but for a version."""
    return len({path_of(split_version(side.wording.url).place) for side in sides}) == 1


def _parts(side: Side) -> list[Sequence[int]]:
    """The lines of its main text less the headline, its details, its structured data and its surroundings."""
    wording, headline = side.wording, headline_line(side.wording)
    beside = pairwise((wording.main, wording.data, wording.surroundings, len(wording.printed)))
    return [[at for at in range(wording.main) if at != headline], *(range(*bounds) for bounds in beside)]


def _judged(
    gaps: list[Gap], first: Side, second: Side, claim: Claim, *, reprinted: bool
) -> Iterator[Difference]:
    cuts = [_less_credits(gap, first, second) for gap in gaps] if reprinted else []
    may_be_reprint = reprinted and not _are_rewordings(cuts)
    for at, gap in enumerate(gaps):
        explanation = _vouched_for(gap, second, claim)
        if not explanation and may_be_reprint and _is_cut(cuts[at], first, second):
            explanation = Explanation.REPRINT
        if claim is not Claim.COMMENTS and (_has_mark(gap.first, first) or _has_mark(gap.second, second)):
            explanation = None  # Striking out or ticking changes words that both have, and adds no line.
        yield _difference(gap, explanation)


def _difference(gap: Gap, explanation: Explanation | None) -> Difference:
    ours, theirs = (" ".join(sentence.text for sentence in side) for side in gap)
    return Difference(ours, theirs, explanation)


def _has_mark(sentences: list[Sentence], side: Side) -> bool:
    return any(side.wording.printed[each.line] in side.wording.marks for each in sentences)


# What a canonical or a view explains.


def _vouched_for(gap: Gap, page: Side, claim: Claim) -> Explanation | None:
    added = gap.first or gap.second
    is_added_around = not (gap.first and gap.second) and _is_at_an_edge(added)
    if claim is Claim.CANONICAL:
        # A figure counts, since a shop's pages for each size and price often name one canonical.
        has_figure = any(_has_digit(sentence.text) for sentence in added)
        return Explanation.DECLARED if is_added_around and not has_figure else None
    if claim is Claim.PRESENTATION:
        is_unfolded = not gap.first and all(
            page.wording.printed[each.line] in page.wording.hidden for each in added
        )
        return Explanation.VIEW if is_added_around or is_unfolded else None
    if claim is Claim.COMMENTS and not _has_edited_sentence(gap.first, gap.second):
        return Explanation.VIEW
    return None


def _hold_the_same_items(first: Side, second: Side) -> bool:
    """What is ticked or chosen is left aside, since a menu on the page shows its order."""
    ours, theirs = (
        sorted(line for line in side.wording.quiet if line and line not in side.wording.marks)
        for side in (first, second)
    )
    return ours == theirs


def _is_at_an_edge(sentences: list[Sentence]) -> bool:
    return sentences[0].near_top or sentences[-1].near_end


def _has_edited_sentence(first: list[Sentence], second: list[Sentence]) -> bool:
    ours, theirs = (
        [found for each in side if len(found := words(each.text)) >= _SHORTEST_SENTENCE]
        for side in (first, second)
    )
    return any(2 * len(a & b) >= len(a | b) for a, b in islice(product(ours, theirs), _MOST_PAIRED))


# What a reprint explains.


def _less_credits(gap: Gap, first: Side, second: Side) -> Gap:
    """Drops bylines and sources: lines that begin like one, or in which each site puts its own name."""
    if not all(_is_at_an_edge(side) for side in gap if side):
        return gap
    ours, theirs = (
        [each for each in side if len(each.text) > _LONGEST_CREDIT or not _CREDIT.match(each.text)]
        for side in gap
    )
    if len(ours) == len(theirs) == 1:
        our_words, their_words = words(ours[0].text), words(theirs[0].text)
        each_names_itself = our_words & site_words(first) and their_words & site_words(second)
        if each_names_itself and our_words - site_words(first) == their_words - site_words(second):
            return Gap([], [])
    return Gap(ours, theirs)


def _is_cut(gap: Gap, first: Side, second: Side) -> bool:
    """Whether one side has nothing there, and the other has lines at an edge, a passage or a mere label."""
    if gap.first and gap.second:
        return False
    if not (added := gap.first or gap.second):
        return True
    fuller, other = (first, second) if gap.first else (second, first)
    wording, start, end = fuller.wording, added[0].line, added[-1].line
    # A listing of code is one block, so a line that is missing from it counts.
    for inside, outside in ((start, start - 1), (end, end + 1)):
        if (
            0 <= outside < wording.main
            and {wording.printed[inside], wording.printed[outside]} <= wording.code
        ):
            return False
    if _is_at_an_edge(added):
        return True
    # A single line within the text may be just what a reader needs: "No experience is required."
    is_label = wording.printed[start] in wording.document.headings or (
        _is_cell(added[0]) and words(added[0].text) <= other.vocabulary
    )
    return added[0].opens_line and added[-1].closes_line and (len(added) > 1 or is_label)


def _are_rewordings(gaps: list[Gap]) -> bool:
    """Whether what one text adds here stands for what the other adds there, as when two cells swap."""
    ours = [sentence for gap in gaps if not gap.second for sentence in gap.first]
    theirs = [sentence for gap in gaps if not gap.first for sentence in gap.second]
    here, there = ({_is_at_an_edge([each]) for each in side if _is_cell(each)} for side in (ours, theirs))
    return not here.isdisjoint(there) or _has_edited_sentence(ours, theirs)


def _is_cell(sentence: Sentence) -> bool:
    is_line = sentence.opens_line and sentence.closes_line
    return is_line and len(sentence.text) <= _LONGEST_CELL and sentence.text[-1] not in ".!?。"

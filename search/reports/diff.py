"""Finds the differences between two main texts, as hunks to show side by side."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from itertools import accumulate, zip_longest
from os.path import commonprefix

from msgspec import Struct

from onefold.search.reports.alignment import align

MAX_PASSAGES = 300
MAX_CHARACTERS = 200_000
_HUNK_CHARACTERS = 12_000
_LINE_CHARACTERS = 600
_CONTEXT_WORDS = 8  # So many words stay on each side of a collapsed stretch.
_LEAST_COLLAPSED_WORDS = 24
_BEFORE, _CHANGE, _AFTER = 70, 300, 30  # The characters shown before, of and after a difference in a list.
_LEAST_SHARED = 0.3  # Below this share, the words in common are chance, and are not marked as the same.

_STRETCH = rf"\S.{{0,{_LINE_CHARACTERS}}}"
_LINE = re.compile(rf"{_STRETCH}?(?:[.;!?}}] |。|\Z)|{_STRETCH} |{_STRETCH}", re.DOTALL)
# A price or a version is one word. Scripts without spaces are compared a character at a time.
_WORD_AND_SPACE = re.compile(
    r"(?:\d{1,20}(?:[.,:]\d{1,20}){1,5}|[^\W\u0e00-\u0eff\u2e80-\u9fff]{1,200}|.)\s*", re.DOTALL
)

_Row = tuple[str, str, bool]  # a stretch of each text, and whether they differ


class DiffSpan(Struct):
    text: str
    changed: bool = False


class HunkKind(StrEnum):
    """What a row of a diff shows."""

    SAME = "same"
    CHANGED = "changed"
    SKIPPED = "skipped"  # Both texts hold it, so only its length is given.


class Hunk(Struct):
    """One row of a side-by-side view. Its spans hold newlines between blocks."""

    kind: HunkKind
    a: list[DiffSpan] = []
    b: list[DiffSpan] = []
    words: int = 0  # How many words a skipped hunk stands for.


class Diff(Struct):
    identical: bool
    passages: list[Hunk]  # The JSON calls hunks passages.
    truncated: bool = False  # there is a further page


def diff_blocks(a: list[str], b: list[str], page: int | None = 1) -> Diff:
    """One page of the diff, or with `page` None all of it."""
    return page_of(_hunks(_lines(a), _lines(b)), page, identical=a == b)


def page_of(hunks: Iterable[Hunk], page: int | None, *, identical: bool) -> Diff:
    if page is None:
        return Diff(identical, list(hunks))
    diff, at, count, characters = Diff(identical, []), 1, 0, 0
    for hunk in hunks:
        if count >= MAX_PASSAGES or characters >= MAX_CHARACTERS:
            at, count, characters = at + 1, 0, 0
        if at > page:
            diff.truncated = True
            break
        if at == page:
            diff.passages.append(hunk)
        count += 1
        characters += sum(len(span.text) for span in hunk.a + hunk.b)
    return diff


def differences(diff: Diff, leads: Callable[[str, str], bool] = lambda a, b: True) -> list[Hunk]:
    """Lists each change briefly, the largest first, and those that `leads` picks before the others.

    Each comes with the words before it, which for a table's cell hold its row's label.
    """
    rows = list(_rows(diff.passages))
    found: list[tuple[bool, int, int, Hunk]] = []
    before = ""
    for (ours, theirs, changed), (after, _, _) in zip(rows, [*rows[1:], ("", "", False)], strict=False):
        if changed:
            context = _ending(before.lstrip(), _BEFORE), _opening(after.partition("\n")[0], _AFTER)
            a, b = (_in_context(text, *context) for text in (ours, theirs))
            found.append(
                (not leads(ours, theirs), -len(ours) - len(theirs), len(found), Hunk(HunkKind.CHANGED, a, b))
            )
        before = "" if changed else (before + ours)[-2 * _BEFORE :]
    return [hunk for *_, hunk in sorted(found)]


def around_first_difference(a: str, b: str) -> tuple[str, str]:
    """Shortens two long texts, starting a little before the place where they first differ."""
    shared = len(commonprefix([a, b])) if max(len(a), len(b)) > _CHANGE else 0  # noqa: RUF071
    before = _ending(a[:shared], _BEFORE)
    return before + _opening(a[shared:], _CHANGE), before + _opening(b[shared:], _CHANGE)


def marked(a: str, b: str) -> Hunk:
    """Two short texts side by side, with the words that differ marked."""
    hunks = list(_changed(a, b))
    gap = [DiffSpan("… ")]
    return Hunk(
        HunkKind.CHANGED,
        [span for each in hunks for span in (gap if each.kind == HunkKind.SKIPPED else each.a)],
        [span for each in hunks for span in (gap if each.kind == HunkKind.SKIPPED else each.b)],
    )


def _rows(hunks: list[Hunk]) -> Iterator[_Row]:
    """Both sides of a hunk have the same unchanged spans, so those divide it into rows."""
    for hunk in hunks:
        same = [span.text for span in hunk.a if not span.changed]
        for ours, theirs, text in zip(
            _between_same(hunk.a), _between_same(hunk.b), [*same, "\n"], strict=False
        ):
            if ours or theirs:
                yield ours, theirs, True
            yield text, text, False


def _between_same(spans: list[DiffSpan]) -> Iterator[str]:
    change = ""
    for span in spans:
        if span.changed:
            change += span.text
        else:
            yield change
            change = ""
    yield change


def _in_context(change: str, before: str, after: str) -> list[DiffSpan]:
    spans = DiffSpan(before), DiffSpan(_opening(change, _CHANGE), True), DiffSpan(after)
    return [DiffSpan(span.text.replace("\n", " · "), span.changed) for span in spans if span.text]


def _opening(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[:characters].rsplit(' ', 1)[0]}… "


def _ending(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"…{text[-characters:].split(' ', 1)[-1]}"


def _lines(blocks: list[str]) -> list[str]:
    """Blocks, with the long ones cut into sentences, since a whole listing may be one block."""
    lines: list[str] = []
    for block in blocks:
        lines += _LINE.findall(f"{block}\n") if len(block) > _LINE_CHARACTERS else [f"{block}\n"]
    return lines


def _hunks(a: list[str], b: list[str]) -> Iterator[Hunk]:
    for equal, in_a, in_b in align(a, b):
        lines = a[in_a.start : in_a.stop]
        if not equal:
            yield from _changed("".join(lines).rstrip(), "".join(b[in_b.start : in_b.stop]).rstrip())
            continue
        head, collapsed, tail = _collapsed(lines)
        yield _same(head)
        if collapsed:
            yield Hunk(HunkKind.SKIPPED, words=collapsed)
            yield _same(tail)


def _collapsed(pieces: list[str]) -> tuple[str, int, str]:
    """A stretch that both hold, as its beginning, the number of words left out, and its end."""
    words = [len(piece.split()) for piece in pieces]
    start, stop = _context(words), len(pieces) - _context(words[::-1])
    if (collapsed := sum(words[start:stop])) < _LEAST_COLLAPSED_WORDS:
        return "".join(pieces), 0, ""
    return "".join(pieces[:start]), collapsed, "".join(pieces[stop:])


def _context(words: list[int]) -> int:
    """How many pieces it takes to give a change enough context: a sentence, or some cells."""
    enough = (at for at, total in enumerate(accumulate(words), 1) if total >= _CONTEXT_WORDS)
    return next(enough, len(words))


def _same(text: str) -> Hunk:
    spans = [DiffSpan(text.rstrip())]
    return Hunk(HunkKind.SAME, spans, spans)


def _changed(left: str, right: str) -> Iterator[Hunk]:
    """Marks the words that differ. A long text goes on in further hunks."""
    a, b = _WORD_AND_SPACE.findall(left), _WORD_AND_SPACE.findall(right)
    runs = list(align([word.rstrip() for word in a], [word.rstrip() for word in b]))
    if sum(len(in_a) for equal, in_a, _ in runs if equal) < _LEAST_SHARED * min(len(a), len(b)):
        runs = [(False, range(len(a)), range(len(b)))]
    rows: list[_Row] = []
    for equal, in_a, in_b in runs:
        ours, theirs = a[in_a.start : in_a.stop], b[in_b.start : in_b.stop]
        head, collapsed, tail = _collapsed(ours) if equal else ("", 0, "")
        if collapsed:
            yield from _gathered([*rows, (head, head, False)])
            yield Hunk(HunkKind.SKIPPED, words=collapsed)
            rows = [(tail, tail, False)]
        else:
            rows += ((*sides, not equal) for sides in zip_longest(_cut(ours), _cut(theirs), fillvalue=""))
    yield from _gathered(rows)


def _cut(words: list[str]) -> Iterator[str]:
    piece: list[str] = []
    characters = 0
    for word in words:
        piece.append(word)
        if (characters := characters + len(word)) >= _HUNK_CHARACTERS:
            yield "".join(piece)
            piece, characters = [], 0
    yield "".join(piece)


def _gathered(rows: list[_Row]) -> Iterator[Hunk]:
    hunk, characters = Hunk(HunkKind.SAME), 0
    for ours, theirs, changed in rows:
        if characters >= _HUNK_CHARACTERS:
            yield hunk
            hunk, characters = Hunk(HunkKind.SAME), 0
        hunk.a += [DiffSpan(ours, changed)] if ours else []
        hunk.b += [DiffSpan(theirs, changed)] if theirs else []
        if changed and (ours or theirs):
            hunk.kind = HunkKind.CHANGED
        characters += max(len(ours), len(theirs))
    if characters:
        yield hunk

"""The differences between two main texts, as passages to show side by side."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from onefold.search.reports.alignment import align

MAX_PASSAGES = 300
MAX_CHARACTERS = 200_000
_PASSAGE_CHARACTERS = 12_000
_LINE_CHARACTERS = 600
_LEAST_SHARED = 0.3  # below this, words in common are chance

_LINE = re.compile(rf"\S.{{0,{_LINE_CHARACTERS}}}?(?:[.;!?}}] |。|\Z)|\S.{{0,{_LINE_CHARACTERS}}}", re.DOTALL)
# Scripts without spaces are compared a character at a time.
_WORD_AND_SPACE = re.compile(r"(?:[^\W\u0e00-\u0eff\u2e80-\u9fff]+|.)\s*", re.DOTALL)


class Span(Struct):
    text: str
    changed: bool = False


class Passage(Struct):
    """One row of a side-by-side view. Its spans hold newlines between blocks."""

    kind: Literal["same", "changed", "skipped"]
    a: list[Span] = []
    b: list[Span] = []
    words: int = 0  # of a skipped passage, which both texts hold


class Diff(Struct):
    identical: bool
    passages: list[Passage]
    truncated: bool = False  # there are more differences than are shown


def diff_blocks(a: list[str], b: list[str]) -> Diff:
    diff, characters = Diff(a == b, []), 0
    for passage, clipped in _passages(_lines(a), _lines(b)):
        if len(diff.passages) >= MAX_PASSAGES or characters >= MAX_CHARACTERS:
            diff.truncated = True
            break
        diff.passages.append(passage)
        diff.truncated |= clipped
        characters += sum(len(span.text) for span in passage.a + passage.b)
    return diff


def _lines(blocks: list[str]) -> list[str]:
    """Blocks, with the long ones cut into sentences, since a whole listing may be one block."""
    lines: list[str] = []
    for block in blocks:
        lines += _LINE.findall(f"{block}\n") if len(block) > _LINE_CHARACTERS else [f"{block}\n"]
    return lines


def _passages(a: list[str], b: list[str]) -> Iterator[tuple[Passage, bool]]:
    for equal, in_a, in_b in align(a, b):
        lines = a[in_a.start : in_a.stop]
        if not equal:
            left, right = "".join(lines).rstrip(), "".join(b[in_b.start : in_b.stop]).rstrip()
            yield _changed(_clip(left), _clip(right)), max(len(left), len(right)) > _PASSAGE_CHARACTERS
        elif len(lines) <= 3:
            yield _same("".join(lines)), False
        else:
            yield _same(lines[0]), False
            yield Passage("skipped", words=sum(len(line.split()) for line in lines[1:-1])), False
            yield _same(lines[-1]), False


def _clip(text: str) -> str:
    return text if len(text) <= _PASSAGE_CHARACTERS else f"{text[:_PASSAGE_CHARACTERS]}…"


def _same(text: str) -> Passage:
    spans = [Span(text.rstrip())]
    return Passage("same", spans, spans)


def _changed(left: str, right: str) -> Passage:
    a, b = _WORD_AND_SPACE.findall(left), _WORD_AND_SPACE.findall(right)
    runs = list(align([word.rstrip() for word in a], [word.rstrip() for word in b]))
    if sum(len(in_a) for equal, in_a, _ in runs if equal) < _LEAST_SHARED * min(len(a), len(b)):
        runs = [(False, range(len(a)), range(len(b)))]
    return Passage(
        "same" if all(equal for equal, _, _ in runs) else "changed",
        [Span("".join(a[at.start : at.stop]), not equal) for equal, at, _ in runs if at],
        [Span("".join(b[at.start : at.stop]), not equal) for equal, _, at in runs if at],
    )

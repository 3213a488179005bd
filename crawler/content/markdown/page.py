"""A document as Markdown. The document says which text there is; the page's HTML gives it its form.

The html-to-markdown package would need the same matching of text to markup, to leave the furniture out and to
split sections, and it changed the text of 93 of the 1,500 random fragments that the tests try.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from onefold.crawler.content.formats.webpage import parse
from onefold.crawler.content.markdown.alignment import align
from onefold.crawler.content.markdown.inline import PERMALINK_MARKS, markdown_of, plain
from onefold.crawler.content.markdown.markup import Block, CodeBlock, Nesting, blocks_of, lines_of
from onefold.crawler.content.markdown.writing import MarkdownLine, written
from onefold.crawler.content.owner import NO_CUTS, Cuts, cut
from onefold.store.documents import TERM, Document

_NOT_COMPARED = re.compile(rf"[\s{PERMALINK_MARKS}]+")
_LOOK_AHEAD = 8  # blocks among which one that was read differently is sought
_LIKENESS = 20  # characters that it must have in common


class _Wanted(NamedTuple):
    block: int
    text: str
    place: Nesting  # as far as the document knows it


def markdown_by_section(document: Document, html: str, url: str, cuts: Cuts = NO_CUTS) -> list[str]:
    """What comes before the first section, then each section. Joined, they are the whole text.

    `html` is empty for a format that has none.
    """
    starts = [section.start for section in document.sections]
    parts: list[list[str]] = [[] for _ in range(len(starts) + 1)]
    tree = parse(html)
    cut(tree, html, cuts)
    for block, text in written(_lines(list(_wanted(document)), blocks_of(tree, url))):
        parts[bisect_right(starts, block)].append(text)
    return ["".join(part) for part in parts]


def _wanted(document: Document) -> Iterator[_Wanted]:
    """The main text, with what a click reveals in its place, and then the details."""

    def hidden_after(block: int) -> Iterator[_Wanted]:
        return (_Wanted(block, line, Nesting()) for line in document.hidden.get(block, "").splitlines())

    levels = {section.start: section.level for section in document.sections if section.level < TERM}
    code: dict[int, _Wanted] = {}
    for start, text in document.code.items():
        place = Nesting(code_block=CodeBlock())
        code |= {at: _Wanted(at, line, place) for at, line in enumerate(lines_of(text), start)}
    yield from hidden_after(-1)
    for at, text in enumerate(document.blocks):
        level = levels.get(at, 0) or int(not levels and text == document.heading)
        yield code.get(at) or _Wanted(at, text, Nesting(level=level))
        yield from hidden_after(at)
    yield from (_Wanted(len(document.blocks) - 1, line, Nesting()) for line in document.details)


def _lines(wanted: list[_Wanted], found: list[Block]) -> Iterator[MarkdownLine]:
    keys = [_key(block.text, block.place) for block in found]
    matches = align([_key(each.text, each.place) for each in wanted], keys)
    last = min(matches.values(), default=0) - 1
    for at, (block, text, known) in enumerate(wanted):
        if (match := matches.get(at)) is None:
            similar = _similar(_key(text, known)[0], keys, last)
            place = known if similar is None else found[similar].place
            last = last if similar is None else similar
            yield MarkdownLine(block, text if place.code_block else plain(text), place)
            continue
        # The document holds no pictures. Those in the midst of its text are its own, unless labelled.
        if at and not any(each.text for each in found[last + 1 : match]):
            for picture in found[last + 1 : match]:
                if picture.place.furniture == found[match].place.furniture:
                    yield MarkdownLine(wanted[at - 1].block, markdown_of(picture.runs), picture.place)
        last, (source, place, runs) = match, found[match]
        if place.code_block:
            yield MarkdownLine(block, text if known.code_block else source, place)
        else:
            yield MarkdownLine(block, markdown_of(runs) or plain(text), place)


def _key(text: str, place: Nesting) -> tuple[str, bool]:
    return _NOT_COMPARED.sub("", text) or text.strip(), bool(place.level)


def _similar(text: str, keys: list[tuple[str, bool]], last: int) -> int | None:
    """A block nearby of which the text is a part, as when a widget was taken out of it."""
    nearby = [*range(last + 1, min(last + 1 + _LOOK_AHEAD, len(keys))), *([last] if last >= 0 else [])]
    start, end = text[:_LIKENESS], text[-_LIKENESS:]
    return next((at for at in nearby if start in keys[at][0] or end in keys[at][0]), None)

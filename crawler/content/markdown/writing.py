"""Lays blocks out as CommonMark, with GitHub's tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from onefold.crawler.content.markdown.inline import fence_for
from onefold.crawler.content.markdown.markup import BULLET, QUOTE, CodeBlock, HtmlTable, Nest, Nesting


class MarkdownLine(NamedTuple):
    block: int  # of the document: the one that it is, or follows
    text: str  # Markdown; in a code block, code
    place: Nesting


def written(lines: Iterable[MarkdownLine]) -> Iterator[tuple[int, str]]:
    """Each paragraph, heading, code block and table with its first block, and the gap before it."""
    before: tuple[Nest, ...] = ()
    for holder, group in groupby(lines, _holder):
        members = list(group)
        first = members[0]
        nests, text = first.place.nests, first.text
        if isinstance(holder, HtmlTable):
            nests, text = holder.nests, _table(holder, members)
        elif isinstance(holder, CodeBlock):
            code = "\n".join(line.text for line in members).strip("\n")
            text = f"{fence_for(code, 3)}{holder.language}\n{code}\n{fence_for(code, 3)}"
        elif first.place.level:
            text = "#" * first.place.level + " " + (text[:-1] + r"\#" if text.endswith("#") else text)
        nests = tuple(nest for nest in nests if not nest.is_layout)
        yield first.block, _nested(text, nests, before)
        before = nests


def _holder(line: MarkdownLine) -> object:
    """Lines with the same holder are written together."""
    cell = line.place.cell
    return cell.table if cell and cell.table.is_grid else line.place.code_block or object()


def _nested(text: str, nests: tuple[Nest, ...], before: tuple[Nest, ...]) -> str:
    shared = sum(nest is other for nest, other in zip(nests, before, strict=False))
    indents = [nest.marker if nest.marker == QUOTE else " " * len(nest.marker) for nest in nests]
    opening = "".join([*indents[:shared], *(nest.marker for nest in nests[shared:])])
    blank_line = "".join(indents[:shared]).rstrip()
    gap = "\n" if _goes_on_with_a_list(nests[shared:], before, shared) else f"\n{blank_line}\n"
    first, *rest = text.split("\n")
    return gap + "\n".join([opening + first, *(("".join(indents) + line).rstrip() for line in rest)])


def _goes_on_with_a_list(opened: tuple[Nest, ...], before: tuple[Nest, ...], shared: int) -> bool:
    if not opened or opened[0].series is None:
        return False
    if shared < len(before):
        return opened[0].series is before[shared].series
    return shared > 0 and opened[0].marker in (BULLET, "1. ")  # no other may interrupt a paragraph


def _table(table: HtmlTable, lines: list[MarkdownLine]) -> str:
    rows: dict[int, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for _, text, place in lines:
        assert place.cell
        ticks = fence_for(text, 1)
        shown = f"{ticks} {text.strip()} {ticks}" if place.code_block else text
        rows[place.cell.row][place.cell.column].append(shown.replace("|", r"\|"))
    header = rows.pop(1, {}) if table.has_header else {}
    grid = [
        ["<br>".join(cells.get(column, ())) for column in range(table.columns)]
        for cells in (header, *rows.values())
    ]
    grid.insert(1, ["---"] * table.columns)
    return "\n".join(f"| {' | '.join(row)} |" for row in grid)

"""Every block of an HTML page, with the lists, quotations, tables and code blocks that it lies in."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content.maintext import hints
from onefold.crawler.content.markdown.inline import Style, StyledText

BULLET, QUOTE = "- ", "> "

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_CODE_BLOCKS = frozenset(("pre", "textarea", "code_block", "xmp", "plaintext"))
_BOXES = """li td th tr dt dd caption summary legend option optgroup body div p section article main nav aside
    header footer menu dir form fieldset figure figcaption blockquote address center details dialog search
    hgroup button select noscript marquee label ul ol dl table br hr"""
_BLOCKS = frozenset((*_BOXES.split(), *_HEADINGS, *_CODE_BLOCKS))
_UNREAD = frozenset(("head", "script", "style", "template", "iframe", "rp", "rt", "annotation", "desc"))
_CODE = frozenset(("code", "tt", "kbd", "samp"))
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*"}
_KEPT_TAGS = {"sup": "sup", "sub": "sub", "del": "del", "s": "del", "strike": "del"}  # 10³ is not 103
_LANGUAGE = re.compile(r"(?:^|\s)(?:language|lang|highlight(?:-source)?)-(?!default|none)([\w+#.-]+)")
_SCHEMES = ("http://", "https://", "mailto:", "tel:")
_DEEPEST = 12  # lists and quotations, each of which indents every line in it
_WIDEST = 100  # columns


@dataclass(eq=False)
class Nest:
    """A list's item or a quotation."""

    marker: str
    series: object = None  # the list
    is_layout: bool = False  # it only arranges sections, and is not written


@dataclass(eq=False)
class HtmlTable:
    nests: tuple[Nest, ...]
    is_layout: bool
    rows: int = 0
    columns: int = 0
    has_header: bool = True
    _column: int = 0
    _taken_until: dict[int, int] = field(default_factory=dict)  # the last row that a column's cell spans

    @property
    def is_grid(self) -> bool:
        return not self.is_layout and self.rows > 1 and self.columns > 1

    def add_row(self) -> None:
        self.rows, self._column = self.rows + 1, 0

    def add_cell(self, node: LexborNode) -> "Cell":
        while self._taken_until.get(self._column, 0) >= self.rows:
            self._column += 1
        column = self._column
        self._column = min(column + max(_number(node, "colspan"), 1), _WIDEST)
        last_row = self.rows + _number(node, "rowspan") - 1
        self._taken_until |= dict.fromkeys(range(column, self._column), last_row)
        self.columns = max(self.columns, column + 1)
        self.is_layout |= column == _WIDEST
        if self.rows == 1 and node.tag == "td" and column and node.parent and node.parent.parent:
            self.has_header &= node.parent.parent.tag == "thead"
        return Cell(self, self.rows, column)


class Cell(NamedTuple):
    table: HtmlTable
    row: int
    column: int


@dataclass(eq=False)
class CodeBlock:
    language: str = ""


@dataclass(eq=False)
class _List:
    number: int | None  # of its next item; None if it has bullets


class Nesting(NamedTuple):
    nests: tuple[Nest, ...] = ()
    level: int = 0  # of a heading
    cell: Cell | None = None
    code_block: CodeBlock | None = None
    furniture: int = 0  # identifies the nearest element around it that is labelled an advert or the like


class Block(NamedTuple):
    text: str  # of a line in a code block: verbatim, after the blank lines above it
    place: Nesting
    runs: list[StyledText]


class _Context(NamedTuple):
    place: Nesting = Nesting()
    style: Style = Style()
    series: _List | None = None
    table: HtmlTable | None = None
    language: str = ""


def blocks_of(tree: LexborHTMLParser, url: str) -> list[Block]:
    declared = tree.css_first("base[href]")
    base = (_absolute(url, declared.attributes["href"]) if declared else "") or url
    blocks: list[Block] = []
    runs: list[StyledText] = []
    node, context = tree.root, _Context()
    open_elements: list[tuple[LexborNode, _Context]] = []

    def end_block(tag: str | None) -> None:
        if tag not in _BLOCKS or not runs:
            return
        if context.place.code_block and tag not in _CODE_BLOCKS:
            if tag == "br" or not runs[-1].text.endswith("\n"):
                runs.append(StyledText("\n", context.style))
        elif context.place.level and tag not in _HEADINGS:
            runs.append(StyledText(" ", context.style))
        else:
            blocks.extend(_finished(runs.copy(), context.place))
            runs.clear()

    while node is not None or open_elements:
        if node is None:
            element, outer = open_elements.pop()
            if element.tag != "br":
                end_block(element.tag)
            node, context = element.next, outer
        elif node.is_element_node and node.tag not in _UNREAD:
            end_block(node.tag)
            if node.tag == "img":
                runs.append(_image(node, base, context.style))
            open_elements.append((node, context))
            context = _entered(node, context, base)
            node = node.first_child
        else:
            if node.is_text_node and (text := node.text_content):
                runs.append(StyledText(text, context.style))
            node = node.next
    return blocks


def lines_of(code_block: str) -> list[str]:
    """Each line with text, after the blank lines above it."""
    lines, blank = [], 0
    for line in code_block.splitlines():
        if line.strip():
            lines.append("\n" * blank + line.rstrip())
        blank = 0 if line.strip() else blank + 1
    return lines


def _finished(runs: list[StyledText], place: Nesting) -> list[Block]:
    text = "".join(run.text for run in runs if not run.image)
    if place.code_block:
        return [Block(line, place, []) for line in lines_of(text)]
    return [Block(text.strip(), place, runs)] if text.strip() or any(run.image for run in runs) else []


def _entered(node: LexborNode, context: _Context, base: str) -> _Context:
    tag, place, style = node.tag or "", context.place, context.style
    if tag in ("div", "pre", "code") and (named := _LANGUAGE.search(node.attributes.get("class") or "")):
        context = context._replace(language=named[1])
        if place.code_block:
            place.code_block.language = named[1]
    if place.code_block:
        return context
    if tag == "a" and "href" in node.attrs:
        return context._replace(style=style._replace(link=_absolute(base, node.attrs["href"])))
    if tag in _CODE:
        return context._replace(style=style._replace(code=True))
    if tag in _KEPT_TAGS:
        return context._replace(style=style._replace(tag=_KEPT_TAGS[tag]))
    if tag in _EMPHASIS and not (style.code or place.level):
        return context._replace(style=style._replace(emphasis=style.emphasis or _EMPHASIS[tag]))
    return _entered_block(node, tag, context) if tag in _BLOCKS else context


def _entered_block(node: LexborNode, tag: str, context: _Context) -> _Context:
    place, table, series = context.place, context.table, context.series
    if place.cell and (
        tag == "table" or tag in _HEADINGS or (tag in _CODE_BLOCKS and "\n" in node.text().strip())
    ):
        place.cell.table.is_layout = True  # a cell of Markdown holds one line
    if hints.of_element(hints.OF_TAG.get(tag, 0), node.attributes, trust_id=False) & hints.FURNITURE:
        place = place._replace(furniture=node.mem_id)
    if tag in _HEADINGS:
        place = place._replace(level=_HEADINGS[tag])
        for nest in place.nests:
            nest.is_layout |= nest.marker == BULLET
    elif tag in _CODE_BLOCKS:
        place = place._replace(code_block=CodeBlock(context.language))
    elif tag in ("ul", "ol", "menu"):
        series = _List(_number(node, "start") if tag == "ol" else None)
    elif tag == "li" and len(place.nests) < _DEEPEST:
        marker = BULLET
        if series and series.number is not None:
            marker, series.number = f"{series.number}. ", series.number + 1
        place = place._replace(nests=(*place.nests, Nest(marker, series)))
    elif tag == "blockquote" and len(place.nests) < _DEEPEST:
        place = place._replace(nests=(*place.nests, Nest(QUOTE)))
    elif tag == "table":
        table = HtmlTable(place.nests, is_layout=node.attrs.get("role") == "presentation")
    elif tag == "tr" and table:
        table.add_row()
    elif tag in ("td", "th") and table and table.rows:
        place = place._replace(cell=table.add_cell(node))
    return context._replace(place=place, table=table, series=series)


def _image(node: LexborNode, base: str, style: Style) -> StyledText:
    attributes = node.attributes
    source = attributes.get("data-src") or attributes.get("src")
    url = _absolute(base, source) if source else ""
    return StyledText(attributes.get("alt") or "", style, url) if url else StyledText(" ", style)


def _absolute(base: str, href: str | None) -> str:
    try:
        url: str = join_url(base, href or "")
    except ValueError:
        return ""
    return url if url.startswith(_SCHEMES) else ""


def _number(node: LexborNode, name: str) -> int:
    text = (node.attrs.get(name) or "").strip()
    return int(text) if text.isdecimal() and len(text) < 9 else 1

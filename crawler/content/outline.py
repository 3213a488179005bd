"""Flatten a parsed page, in one pass, into its blocks of text and the elements that span them.

One loop over the nodes costs less than a selector for the block tags alone, so everything that later
stages need is gathered here, and they work on ranges of block numbers.
"""

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content import hints

Attributes = dict[str, str | None]
_Open = tuple[LexborNode, int, int, int]  # an element, its kind, and the block and piece that it began in


class Box(Struct, gc=False):
    """An element that holds the blocks from `start` up to `end`."""

    start: int
    end: int
    tag: str
    hints: int


class Anchor(Struct, gc=False):
    """A link, which lies in block `start` or holds the blocks from `start` up to `end`."""

    href: str
    text: str
    start: int
    end: int
    attributes: Attributes


class Outline(Struct):
    title: str = ""
    blocks: list[str] = []
    boxes: list[Box] = []  # in the order of their end tags, so inner ones come first
    headings: list[Box] = []
    anchors: list[Anchor] = []
    annotations: list[str] = []  # ruby text, which is visible but would break up the words below it
    metas: list[LexborNode] = []  # meta, link and base elements
    head_metas: int = 0  # how many of those are in the head
    noscript_metas: set[int] = set()  # which of them are inside <noscript>
    scripts: list[LexborNode] = []
    times: list[tuple[int, LexborNode]] = []  # with their block
    has_vacancy: bool = False  # an element meant for the content is empty


# Kinds of element. Those from _LINE on begin and end a block.
_TEXT, _INLINE, _SPAN, _LINK, _SKIP, _GAP, _NOTED, _BREAK, _LINE, _BOX, _HEADING, _PRE = range(12)
_TAGS = {
    _INLINE: """b i em strong code tt var kbd samp sub sup u s q cite abbr dfn mark font big wbr bdi bdo nobr
        del strike ruby label picture head html tbody thead tfoot""",
    _SPAN: "span small ins",
    _LINK: "a",
    _SKIP: "style template noembed datalist rp source track param path desc annotation-xml",
    _GAP: "img input embed video audio canvas meter progress",
    _NOTED: "script meta link base title time rt area frame iframe",
    _BREAK: "br hr",
    _LINE: "li td th tr dt dd caption summary legend option optgroup",
    _BOX: """body div p section article main nav aside header footer ul ol dl menu dir table form fieldset
        figure figcaption blockquote address center details dialog search hgroup button select noscript
        marquee""",
    _HEADING: "h1 h2 h3 h4 h5 h6",
    _PRE: "pre textarea listing xmp plaintext",
}
_SKIP_BY_NAME = frozenset(("annotation", "metadata"))
_NAMED_BY_SUBJECT = frozenset(("section", "li", "dt", "dd", "tr", "dl", *_TAGS[_HEADING].split()))
_PERMALINK_MARKS = frozenset(("¶", "#", "§", "🔗", "⚓", "⚓︎", "∞", "\u200b", "\uf0c1"))


def _number_tags() -> tuple[dict[int, int], dict[int, tuple[str, int, bool]]]:
    """Each tag's kind, and its name, hints and whether its id may be a hint, by the parser's number."""
    sample = LexborHTMLParser("text<!-- comment -->")
    assert sample.body is not None
    text, comment = sample.body.iter(include_text=True)
    kinds = {text.tag_id: _TEXT, comment.tag_id: _SKIP, sample.create_node("noframes").tag_id: _SKIP}
    traits = {}
    for kind, tags in _TAGS.items():
        for tag in tags.split():
            number = sample.create_node(tag).tag_id
            kinds[number] = kind
            traits[number] = (tag, hints.OF_TAG.get(tag, 0), tag not in _NAMED_BY_SUBJECT)
    return kinds, traits


_KINDS, _TRAITS = _number_tags()
_UNKNOWN_TRAITS = ("span", 0, True)


def outline_of(tree: LexborHTMLParser) -> Outline:
    page = Outline()
    blocks, boxes, anchors = page.blocks, page.boxes, page.anchors
    run: list[str] = []  # the pieces of the block being read
    open_elements: list[_Open] = []
    kind_of, enter, leave = _KINDS.get, open_elements.append, open_elements.pop
    in_pre = in_heading = 0
    after_link = -1

    def end_block() -> None:
        nonlocal after_link
        text = "".join(run)
        run.clear()
        after_link = -1
        if in_pre:
            blocks.extend(lines_of(text))
        elif text := " ".join(text.split()):
            blocks.append(text)

    node = tree.root
    while True:
        while node is not None:
            kind = kind_of(node.tag_id)
            if kind == _TEXT:
                text = node.text_content
                if text and (run or not text.isspace()):
                    run.append(text)
                node = node.next
                continue
            if kind is None:
                kind = _kind_by_name(node)
            if kind == _SPAN:
                may_be_widget = (in_heading or not run) and not in_pre
                kind = _LINE if may_be_widget and _is_widget(node.attributes) else _INLINE
            if kind >= _LINE:
                if run:
                    end_block()
                if kind == _HEADING:
                    in_heading += 1
                elif kind == _PRE:
                    in_pre += 1
            elif kind == _LINK:
                if after_link == len(run):  # links side by side are set apart by their style
                    run.append(" ")
            elif kind != _INLINE:
                if kind == _BREAK and run and not in_heading:
                    end_block()
                elif kind == _NOTED:
                    _note(page, node, run, open_elements)
                elif kind != _SKIP and run:
                    run.append(" ")
                node = node.next
                continue
            enter((node, kind, len(blocks), len(run)))
            node = node.first_child

        if not open_elements:
            return page
        element, kind, start, piece = leave()
        node = element.next
        if kind == _INLINE:
            continue
        if kind == _LINK:
            attributes = element.attributes
            if "href" not in attributes:
                continue
            href = attributes["href"] or ""
            if start == len(blocks):
                text = " ".join("".join(run[piece:]).split())
            else:
                text = " ".join(blocks[start : start + 3])
            if not text:
                text = _label_of(element, attributes)
                anchors.append(Anchor(href, text, start, -1, attributes))
            elif start == len(blocks) and (
                (text in _PERMALINK_MARKS and "#" in href)
                or (in_heading and piece and _is_widget(attributes))
            ):
                del run[piece:]
                page.annotations.append(text)
                anchors.append(Anchor(href, "", start, -1, attributes))
            else:
                anchors.append(Anchor(href, text, start, len(blocks), attributes))
                after_link = -1 if in_pre else len(run)
            continue

        if run:
            end_block()
        if kind == _PRE:
            in_pre -= 1
        elif kind == _HEADING:
            in_heading -= 1
        if start == len(blocks):
            if kind == _BOX and not page.has_vacancy and element.first_child is None:
                page.has_vacancy = _is_vacancy(element)
            continue
        tag, found, trust_id = _TRAITS.get(element.tag_id, _UNKNOWN_TRAITS)
        if attributes := element.attributes:
            found = hints.of_element(found, attributes, trust_id=trust_id)
        if found or kind != _LINE:
            box = Box(start, len(blocks), tag, found)
            boxes.append(box)
            if kind == _HEADING:
                page.headings.append(box)


def lines_of(text: str) -> list[str]:
    """The lines that are not blank, with their white space collapsed."""
    return [" ".join(words) for words in map(str.split, text.splitlines()) if words]


def _kind_by_name(node: LexborNode) -> int:
    tag = node.tag or ""
    if tag in _SKIP_BY_NAME:
        return _SKIP
    return _LINE if tag == "text" else _SPAN  # <text> is a label in a drawing


def _is_widget(attributes: Attributes) -> bool:
    if not attributes:
        return False
    names = attributes.get("class")
    return bool(names and hints.of_names(names) & hints.WIDGET) or hints.is_hidden(attributes)


def _is_vacancy(element: LexborNode) -> bool:
    tag_hints = hints.OF_TAG.get(element.tag or "", 0)
    found = hints.of_element(tag_hints, element.attributes, trust_id=True)
    return bool(found & (hints.MAIN | hints.APPLICATION | hints.CONTENT))


def _label_of(link: LexborNode, attributes: Attributes) -> str:
    """What stands for the text of a link that has none."""
    label = attributes.get("aria-label") or attributes.get("title")
    if not label:
        label = next((child.attributes.get("alt") for child in link.iter() if child.tag == "img"), None)
    return " ".join(label.split()) if label else ""


def _note(page: Outline, node: LexborNode, run: list[str], open_elements: list[_Open]) -> None:
    """Keep an element that says something about the page."""
    tag = node.tag
    if tag == "script":
        page.scripts.append(node)
    elif tag in ("meta", "link", "base"):
        _note_meta(page, node, open_elements)
    elif tag == "time":
        page.times.append((len(page.blocks), node))
        run.append(node.text())
    elif tag == "rt":
        page.annotations.append(" ".join(node.text().split()))
    elif tag == "title":
        if not page.title and node.parent is not None and node.parent.tag in ("head", "body"):
            page.title = " ".join(node.text().split())
    else:
        attributes = node.attributes
        if href := attributes.get("href" if tag == "area" else "src"):
            label = " ".join((attributes.get("alt") or attributes.get("title") or "").split())
            page.anchors.append(Anchor(href, label, len(page.blocks), -1, attributes))


def _note_meta(page: Outline, node: LexborNode, open_elements: list[_Open]) -> None:
    parent = open_elements[-1][0].tag
    if parent == "head" or (parent == "body" and not page.blocks and _was_head_cut_short(node)):
        page.head_metas = len(page.metas) + 1
    elif any(element.tag == "noscript" for element, *_ in open_elements[-3:]):
        page.noscript_metas.add(len(page.metas))
    page.metas.append(node)


def _was_head_cut_short(node: LexborNode) -> bool:
    """The parser runs no scripts, so to it, unlike a browser, a <noscript><img> in the head starts the body."""
    head = node.parser.head
    last = head.last_child if head is not None else None
    return last is not None and last.tag == "noscript"

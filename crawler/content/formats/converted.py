"""Add the HTML that a converter made of a document to its draft. All of it is content: it has no menus."""

from selectolax.lexbor import LexborNode

from onefold.crawler.content.formats.drafts import Draft
from onefold.crawler.content.formats.webpage import parse

_LEVELS = {f"h{level}": level for level in range(1, 7)}
_END_OF_ROW = _LEVELS["tr"] = -1
_BLOCKS = """p div li dt dd tr td th caption figcaption blockquote summary aside section article hr pre
    ul ol dl table details h1 h2 h3 h4 h5 h6"""
_BLOCK_TAGS = frozenset(_BLOCKS.split())


def add_html(draft: Draft, markup: str) -> None:
    tree = parse(markup)
    tree.strip_tags(["script", "style", "template"])
    draft.links += [link.attributes["href"] or "" for link in tree.css("a[href]")]
    draft.labels += [image.attributes["alt"] or "" for image in tree.css("img[alt]")]
    draft.margins += [margin.text(separator=" ") for margin in tree.css("header, footer")]
    tree.strip_tags(["header", "footer"])
    pieces: list[str] = []
    # A number among the nodes stands for the end of a block, and is its level as a heading.
    pending: list[LexborNode | int] = [0, tree.body] if tree.body else []
    while pending:
        node = pending.pop()
        if isinstance(node, int) or node.tag in _BLOCK_TAGS:
            draft.add("".join(pieces), max(node, 0) if isinstance(node, int) else 0)
            pieces.clear()
        if isinstance(node, int):
            if node == _END_OF_ROW:
                draft.end_row()
            continue
        if node.tag in ("td", "th"):
            draft.begin_cell()
        if node.tag == "pre":
            draft.add_code(node.text())
        elif node.tag in ("-text", "br"):
            pieces.append(node.text_content or " ")
        else:
            pending += [_LEVELS.get(node.tag, 0)] if node.tag in _BLOCK_TAGS else []
            pending += reversed(list(node.iter(include_text=True)))

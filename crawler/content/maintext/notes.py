"""Note what an outline holds beside its blocks: declarations, pictures, and the furniture that is skimmed."""

from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content.maintext.outline import Attributes, Element, Hyperlink, Outline, Script
from onefold.crawler.content.maintext.surroundings import skimmed_lines
from onefold.crawler.content.maintext.tags import INLINE, SKIP, TRAITS, traits_of

_LINKS = ("a", "iframe", "area")
_OTHER_ADDRESSES = ("xlink:href", "data-src", "src")  # A lazily loaded frame has a placeholder as its src.
_IMAGE_ADDRESSES = ("data-src", "data-lazy-src", "data-original", "src")  # So has such an image.
_NOT_JUST_TEXT = (*_LINKS, "img", "time", "script", "style", "meta", "link", "b", "strong", "em", "wbr")
_IN_FURNITURE = {number: (kind, tag) for number, (kind, tag, *_) in TRAITS.items() if tag in _NOT_JUST_TEXT}


def note_notable(page: Outline, node: LexborNode, attributes: Attributes, is_in_frame: bool = False) -> None:
    tag = node.tag or ""
    page.notable.append(Element(node, tag, attributes, is_in_frame))
    if name := attributes.get("id"):
        page.ids.append(name)
    if tag == "a" and (name := attributes.get("name")):
        page.ids.append(name)


def note_within(page: Outline, element: LexborNode, *, is_frame: bool = False) -> None:
    """Find the notable elements inside one that the walk does not enter."""
    for node in islice(element.traverse(), 1, None):
        watched, attributes = (TRAITS.get(node.tag_id) or traits_of(node))[4], node.attributes
        if watched is None or not watched.isdisjoint(attributes):
            note_notable(page, node, attributes, is_frame)


def skim_furniture(page: Outline, furniture: list[LexborNode]) -> None:
    """Take the text and the links of these elements, which give no blocks."""
    page.was_skimmed, page.skimmed_lines = True, list(skimmed_lines(furniture))
    texts = [_skim(page, element) for element in furniture]
    page.asides.append(" ".join(filter(None, texts)))


def _skim(page: Outline, element: LexborNode) -> str:
    has_joined = False
    for node in [node for node in element.traverse() if node.tag_id in _IN_FURNITURE]:
        kind, tag = _IN_FURNITURE[node.tag_id]
        if tag in _LINKS:
            page.skimmed_links.append(node)
        elif tag == "img":
            page.asides.append(described(node))
        elif tag == "time":
            page.times.append((len(page.blocks), node))
        elif kind == INLINE:
            node.unwrap(delete_empty=True)
            has_joined = True
        else:
            if kind != SKIP:
                note(page, node, [])
            node.decompose(recursive=False)
    if has_joined:
        element.merge_text_nodes()
    return element.text(separator=" ", strip=True, skip_empty=True)


def note_root(page: Outline, tree: LexborHTMLParser) -> None:
    root, body = (node.attributes if node else {} for node in (tree.root, tree.body))
    page.language = body.get("lang") or root.get("lang") or root.get("xml:lang") or ""
    page.onload = body.get("onload") or ""


def note_unread(page: Outline, holder: LexborNode) -> None:
    """What the owner leaves out gives no text, but its links and declarations still count."""
    note_within(page, holder)
    page.unread_links = holder.css(",".join(_LINKS))
    for node in holder.css("script,meta,link,base"):
        note(page, node, [])


def described(picture: LexborNode) -> str:
    """The words for an image, or in a drawing's <title>."""
    attributes = picture.attributes
    texts = (attributes.get("alt"), attributes.get("title"), picture.text() if picture.tag == "title" else "")
    return " ".join(" ".join(dict.fromkeys(filter(None, texts))).split())


def address_of(image: Attributes) -> str:
    address = next(filter(None, map(image.get, _IMAGE_ADDRESSES)), "")
    return "" if address.startswith("data:") else address


def hyperlink_of(node: LexborNode) -> Hyperlink | None:
    """A link, an image map's area or a frame, as a link that lies in no block."""
    attributes = node.attributes
    href = attributes.get("href") or next(filter(None, map(attributes.get, _OTHER_ADDRESSES)), None)
    if href is None:
        return None
    return Hyperlink(href, " ".join(node.text().split()) or label_of(node, attributes), -1, -1, attributes)


def label_of(link: LexborNode, attributes: Attributes) -> str:
    """What stands for the text of a link that has none."""
    label = attributes.get("aria-label") or attributes.get("title") or attributes.get("alt")
    if not label:
        label = next((child.attributes.get("alt") for child in link.iter() if child.tag == "img"), None)
    return " ".join(label.split()) if label else ""


def note(page: Outline, node: LexborNode, run: list[str]) -> None:
    """Keep an element that says something about the page."""
    tag = node.tag
    if tag in ("img", "input", "video", "audio"):
        _note_image_or_field(page, node, run)
    elif tag == "script":
        page.scripts.append(Script((node.attributes.get("type") or "").lower(), node.text()))
    elif tag == "head":
        _note_head(page, node)
    elif tag == "base":
        if page.base is None and "href" in node.attributes:
            page.base = node.attributes["href"] or ""
    elif tag in ("meta", "link"):
        _note_meta(page, node)
    elif tag == "time":
        page.times.append((len(page.blocks), node))
        run.append(node.text())
    elif tag == "rt":
        page.asides.append(" ".join(node.text().split()))
    elif tag == "title":
        _note_title(page, node)
    elif hyperlink := hyperlink_of(node):
        hyperlink.start = len(page.blocks)
        page.hyperlinks.append(hyperlink)


def _note_image_or_field(page: Outline, node: LexborNode, run: list[str]) -> None:
    if run:
        run.append(" ")
    if node.tag == "img":
        page.pictures.append((len(page.blocks), node))
    elif node.tag != "input":  # A recording is to its page what a picture is.
        page.pictures.append((len(page.blocks), node.css_first("source[src]") or node))
    elif (node.attributes.get("type") or "").lower() == "password":
        page.passwords.append((len(page.blocks), node))


def _note_title(page: Outline, node: LexborNode) -> None:
    parent = node.parent and node.parent.tag
    if parent == "svg":
        page.pictures.append((len(page.blocks), node))
    elif not page.title and parent in ("head", "body"):
        page.title = " ".join(node.text().split())


def _note_head(page: Outline, head: LexborNode) -> None:
    for node in head.iter():
        tag = node.tag
        if tag in ("meta", "link"):
            page.metas.append(node.attributes)
        elif tag == "noscript":
            for child in node.iter():
                _note_meta(page, child)
        elif tag in ("script", "title", "base"):
            note(page, node, [])
    page.head_metas = len(page.metas)


def _note_meta(page: Outline, node: LexborNode) -> None:
    parent = node.parent
    assert parent is not None
    if "noscript" in (parent.tag, parent.parent and parent.parent.tag):
        page.noscript_metas.add(len(page.metas))
    elif parent.tag == "body" and not page.blocks and _was_head_cut_short(node):
        page.head_metas = len(page.metas) + 1
    page.metas.append(node.attributes)


def _was_head_cut_short(node: LexborNode) -> bool:
    """To a parser without scripts, unlike a browser, a <noscript><img> in the head starts the body."""
    head = node.parser.head
    last = head.last_child if head is not None else None
    return last is not None and last.tag == "noscript"

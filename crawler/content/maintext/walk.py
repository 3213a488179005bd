"""Make the outline of a parsed page in one pass over its nodes.

This is the hot loop of a crawl, hence one long function. It costs less than a selector for the block tags
alone, and it leaves plain furniture, which is most of a typical page, to a few calls into the parser.
"""

import sys

from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content.maintext import hints
from onefold.crawler.content.maintext.outline import Anchor, Attributes, Box, Outline

# Kinds of element. Those from _LINE on begin and end a block.
_TEXT, _INLINE, _SPAN, _LINK, _SKIP, _GAP, _SCRIPT, _META, _NOTED, _BREAK = range(10)
_LINE, _BOX, _LIST, _HEADING, _PRE = range(10, 15)
_TAGS = {
    _INLINE: """b i em strong code tt var kbd samp sub sup u s q cite abbr dfn mark font big wbr bdi bdo nobr
        del strike ruby label picture html tbody thead tfoot""",
    _SPAN: "span small ins",
    _LINK: "a",
    _SKIP: "style template noembed noframes datalist rp source track param path desc annotation-xml",
    _GAP: "img input embed video audio canvas meter progress",
    _SCRIPT: "script",
    _META: "meta link base",
    _NOTED: "head title time rt area frame iframe",
    _BREAK: "br hr",
    _LINE: "li td th tr dt dd caption summary legend option optgroup",
    _BOX: """body div p section article main nav aside header footer menu dir form fieldset figure
        figcaption blockquote address center details dialog search hgroup button select noscript marquee""",
    _LIST: "ul ol dl table",
    _HEADING: "h1 h2 h3 h4 h5 h6",
    _PRE: "pre textarea listing xmp plaintext",
}
_SKIP_BY_NAME = frozenset(("annotation", "metadata"))
_NAMED_BY_SUBJECT = frozenset(("section", "li", "dt", "dd", "tr", "dl", *_TAGS[_HEADING].split()))
_PERMALINK_MARKS = frozenset(("¶", "#", "§", "🔗", "⚓", "⚓︎", "∞", "\u200b", "\uf0c1"))
_OPENS_CONTENT = hints.MAIN | hints.ARTICLE | hints.CONTENT | hints.ARTICLE_BODY
_ARTICLE_CHARACTERS = 1000  # after an article body this long, comments and teasers are skimmed too
_IN_LISTINGS = "a,br,div,p,li,button,script,style"


def _number_tags() -> tuple[dict[int, int], dict[int, tuple[str, int, bool]]]:
    """Each tag's kind, and its name, hints and whether its id may be a hint, by the parser's number."""
    sample = LexborHTMLParser("text<!-- comment -->")
    assert sample.body is not None
    text, comment = sample.body.iter(include_text=True)
    kinds = {text.tag_id: _TEXT, comment.tag_id: _SKIP}
    traits = {}
    for kind, tags in _TAGS.items():
        for tag in tags.split():
            number = sample.create_node(tag).tag_id
            kinds[number] = kind
            traits[number] = (tag, hints.OF_TAG.get(tag, 0), tag not in _NAMED_BY_SUBJECT)
    return kinds, traits


_KINDS, _TRAITS = _number_tags()
_NOT_JUST_TEXT = frozenset(("a", "iframe", "area", "script", "style", "meta", "b", "strong", "em", "wbr"))
_IN_FURNITURE = frozenset(number for number, (tag, _, _) in _TRAITS.items() if tag in _NOT_JUST_TEXT)
_OF_UNKNOWN_TAG = ("span", 0, True)


def outline_of(tree: LexborHTMLParser, *, skim: bool) -> Outline:
    """With `skim`, plain furniture is taken out of the tree, and gives text and links but no blocks."""
    page = Outline()
    blocks, anchors = page.blocks, page.anchors
    run: list[str] = []  # the pieces of the block being read
    # Each open element with its kind, the block that it began in, and its first piece or its hints.
    open_elements: list[tuple[LexborNode, int, int, int]] = []
    skimmed: list[LexborNode] = []
    spine, has_main = _spine_of(tree) if skim else (set(), False)
    kind_of, traits_of, hints_of, of_names = _KINDS.get, _TRAITS.get, hints.of_element, hints.OF_NAMES
    in_pre = in_heading = in_main = 0
    is_outside = has_main  # of the main landmark
    has_begun = False  # the content, as far as labels tell
    first_heading = sys.maxsize  # in the main landmark, where no plain division after it matters
    to_skim = hints.CERTAIN
    after_link = False

    node = tree.root
    while True:
        while node is not None:
            kind = kind_of(node.tag_id)
            if kind == _TEXT:
                text = node.text_content
                if text and (run or not text.isspace()):
                    run.append(text)
                    after_link = False
                node = node.next
                continue
            if kind is None:
                kind = _kind_by_name(node)
            if kind == _SPAN:
                if (
                    after_link
                    and run
                    and (child := node.first_child)
                    and (child.text_content or "")[:1].isupper()
                ):  # a badge
                    run.append(" ")
                may_be_widget = (in_heading or not run) and not in_pre
                kind = _LINE if may_be_widget and hints.is_widget(node.attributes) else _INLINE
            if kind == _INLINE:
                if node.next is not None:  # a last child has nothing to come back to
                    open_elements.append((node, kind, 0, 0))
            elif kind >= _LINE:
                if run:
                    _end_block(run, blocks, in_pre)
                tag, found, trust_id = traits_of(node.tag_id, _OF_UNKNOWN_TAG)
                if attributes := node.attributes:
                    names = None if found or len(attributes) > 1 else attributes.get("class")
                    found = of_names[names] if names else hints_of(found, attributes, trust_id)
                if (found or is_outside) and skim and not (in_heading or found & hints.HIDDEN):
                    is_above = found & (hints.MENU | hints.HEADER) and not has_begun and kind != _HEADING
                    is_plain = found & to_skim and not found & hints.CONTENTS
                    if (is_outside or is_above or is_plain) and node.mem_id not in spine and tag != "body":
                        skimmed.append(node)
                        node = node.next
                        continue
                if found & _OPENS_CONTENT:
                    has_begun = True
                    in_main += bool(found & hints.MAIN)
                    is_outside = is_outside and not in_main
                if kind == _HEADING:
                    in_heading += 1
                elif kind == _PRE:
                    in_pre += 1
                    if not node.css_matches(_IN_LISTINGS):  # it is only coloured, with a span for each token
                        open_elements.append((node, kind, len(blocks), found))
                        run.append(node.text())
                        break
                open_elements.append((node, kind, len(blocks), found))
            elif kind == _LINK:
                if after_link and run:  # links side by side are set apart by their style
                    run.append(" ")
                open_elements.append((node, kind, len(blocks), len(run)))
            else:
                if kind == _BREAK and run and not in_heading:
                    _end_block(run, blocks, in_pre)
                elif kind == _SCRIPT:
                    page.scripts.append(node)
                elif kind in (_META, _NOTED):
                    _note(page, node, run)
                elif kind != _SKIP and run:
                    run.append(" ")
                node = node.next
                continue
            node = node.first_child

        if not open_elements:
            break
        element, kind, start, found = open_elements.pop()
        node = element.next
        if kind == _INLINE:
            continue
        if kind == _LINK:
            attributes = element.attributes
            if "href" not in attributes:
                continue
            href, end = attributes["href"] or "", len(blocks)
            text = " ".join("".join(run[found:]).split() if start == end else blocks[start : start + 3])
            if not text:
                text, end = _label_of(element, attributes), -1
            elif (text in _PERMALINK_MARKS and "#" in href) or (
                in_heading and found and start == end and hints.is_widget(attributes)
            ):
                del run[found:]
                page.asides.append(text)
                text, end = "", -1
            anchors.append(Anchor(href, text, start, end, attributes))
            after_link = not in_pre and end >= 0
            continue

        if run:
            _end_block(run, blocks, in_pre)
        if (
            not found
            and kind <= _BOX
            and (start > first_heading or (kind == _LINE and len(blocks) - start < 2))
        ):
            continue
        if found & hints.MAIN:
            in_main -= 1
            is_outside = has_main and not in_main
        if kind == _PRE:
            in_pre -= 1
        elif kind == _HEADING:
            in_heading -= 1
        if start == len(blocks):
            page.has_vacancy |= bool(found & (_OPENS_CONTENT | hints.APPLICATION))
        else:
            box = Box(start, len(blocks), traits_of(element.tag_id, _OF_UNKNOWN_TAG)[0], found)
            page.boxes.append(box)
            if found and box.tag != "body":
                page.labelled.append(box)
            if kind == _HEADING:
                page.headings.append(box)
                has_begun = has_begun or box.tag == "h1"
                first_heading = min(first_heading, start) if in_main else first_heading
            elif (
                found & hints.ARTICLE_BODY and sum(map(len, blocks[start : start + 30])) > _ARTICLE_CHARACTERS
            ):
                to_skim |= hints.FURNITURE | hints.EXTRA
    if skimmed:
        _skim(page, skimmed, tree)
    return page


def _end_block(run: list[str], blocks: list[str], in_pre: int) -> None:
    text = "".join(run)
    run.clear()
    if in_pre:
        blocks += [" ".join(words) for words in map(str.split, text.splitlines()) if words]
    elif text := text.strip():
        # No white space but the plain space is printable, and the test is much quicker than the split.
        blocks.append(text if text.isprintable() and "  " not in text else " ".join(text.split()))


def _spine_of(tree: LexborHTMLParser) -> tuple[set[int], bool]:
    """The elements that are or hold a main landmark or an h1, and whether there is such a landmark."""
    spine: set[int] = set()
    landmarks = tree.css("main,h1,[role=main]")
    for landmark in landmarks:
        node: LexborNode | None = landmark
        while node is not None and node.mem_id not in spine:
            spine.add(node.mem_id)
            node = node.parent
    return spine, any(landmark.tag != "h1" for landmark in landmarks)


def _skim(page: Outline, furniture: list[LexborNode], tree: LexborHTMLParser) -> None:
    page.was_skimmed = True
    holder = tree.create_node("div")
    assert tree.root is not None
    tree.root.insert_child(holder, move=True)
    for node in furniture:
        holder.insert_child(node, move=True)
    has_joined = False
    for node in [node for node in holder.traverse() if node.tag_id in _IN_FURNITURE]:
        kind = _KINDS[node.tag_id]
        if kind in (_LINK, _NOTED):
            page.skimmed_links.append(node)
        elif kind == _INLINE:
            node.unwrap(delete_empty=True)
            has_joined = True
        else:
            if kind != _SKIP:
                _note(page, node, [])
            node.decompose(recursive=False)
    if has_joined:
        holder.merge_text_nodes()
    page.asides.append(holder.text(separator=" ", strip=True, skip_empty=True))


def anchor_of(node: LexborNode) -> Anchor | None:
    """A link, an image map's area or a frame, as a link that lies in no block."""
    attributes = node.attributes
    href = attributes.get("href") or attributes.get("src")
    if href is None:
        return None
    return Anchor(href, " ".join(node.text().split()) or _label_of(node, attributes), -1, -1, attributes)


def _kind_by_name(node: LexborNode) -> int:
    tag = node.tag or ""
    if tag in _SKIP_BY_NAME:
        return _SKIP
    return _LINE if tag == "text" else _SPAN  # <text> is a label in a drawing


def _label_of(link: LexborNode, attributes: Attributes) -> str:
    """What stands for the text of a link that has none."""
    label = attributes.get("aria-label") or attributes.get("title") or attributes.get("alt")
    if not label:
        label = next((child.attributes.get("alt") for child in link.iter() if child.tag == "img"), None)
    return " ".join(label.split()) if label else ""


def _note(page: Outline, node: LexborNode, run: list[str]) -> None:
    """Keep an element that says something about the page."""
    tag = node.tag
    if tag == "script":
        page.scripts.append(node)
    elif tag == "head":
        _note_head(page, node)
    elif tag in ("meta", "link", "base"):
        _note_meta(page, node)
    elif tag == "time":
        page.times.append((len(page.blocks), node))
        run.append(node.text())
    elif tag == "rt":
        page.asides.append(" ".join(node.text().split()))
    elif tag == "title":
        if not page.title and node.parent is not None and node.parent.tag in ("head", "body"):
            page.title = " ".join(node.text().split())
    elif anchor := anchor_of(node):
        anchor.start = len(page.blocks)
        page.anchors.append(anchor)


def _note_head(page: Outline, head: LexborNode) -> None:
    for node in head.iter():
        kind = _KINDS.get(node.tag_id)
        if kind == _META:
            page.metas.append(node)
        elif kind == _SCRIPT:
            page.scripts.append(node)
        elif kind == _BOX:  # a noscript
            for child in node.iter():
                _note_meta(page, child)
        elif kind != _SKIP:
            _note(page, node, [])
    page.head_metas = len(page.metas)


def _note_meta(page: Outline, node: LexborNode) -> None:
    parent = node.parent
    assert parent is not None
    if "noscript" in (parent.tag, parent.parent and parent.parent.tag):
        page.noscript_metas.add(len(page.metas))
    elif parent.tag == "body" and not page.blocks and _was_head_cut_short(node):
        page.head_metas = len(page.metas) + 1
    page.metas.append(node)


def _was_head_cut_short(node: LexborNode) -> bool:
    """To a parser without scripts, unlike a browser, a <noscript><img> in the head starts the body."""
    head = node.parser.head
    last = head.last_child if head is not None else None
    return last is not None and last.tag == "noscript"

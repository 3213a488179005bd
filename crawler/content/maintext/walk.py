"""Make the outline of a parsed page in one pass over its nodes.

This is the hot loop of a crawl, hence one long function. Furniture that a tag or a class plainly marks is
most of a typical page, and is only skimmed: a few calls into the parser take its text and its links.
"""

import sys

from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content.maintext import hints
from onefold.crawler.content.maintext.notes import (
    label_of,
    note,
    note_notable,
    note_root,
    note_within,
    skim_furniture,
)
from onefold.crawler.content.maintext.outline import Attributes, Box, Hyperlink, Outline
from onefold.crawler.content.maintext.tags import (
    BOX,
    BREAK,
    CELL,
    HEADING,
    INLINE,
    LINE,
    LINK,
    NOTED,
    PRE,
    ROW,
    SKIP,
    SPAN,
    TERM,
    TRAITS,
    traits_of,
)
from onefold.crawler.content.maintext.teasers import announces_teasers

_PERMALINK_MARKS = frozenset(("¶", "#", "§", "🔗", "⚓", "⚓︎", "∞", "\u200b", "\uf0c1"))
_OPENS_CONTENT = hints.MAIN | hints.ARTICLE | hints.CONTENT | hints.ARTICLE_BODY
_ARTICLE_CHARACTERS = 1000  # After an article body this long, teasers are skimmed too.
_READ_WHOLE = hints.MAIN | hints.COMMENTS
_NEVER_SKIMMED = hints.HIDDEN | hints.COMMENTS
_FRAME = ("nav", "header", "footer")
_CONTROLS = "a,button,input,iframe,nav,dialog"
_LONGEST_BUTTON = 12
_BREAKS_UP_CODE = "a,br,div,p,li,button,script,style"


def outline_of(tree: LexborHTMLParser, *, skim: bool) -> Outline:
    """With `skim`, plain furniture gives text and links but no blocks."""
    page = Outline()
    blocks, hyperlinks, targets = page.blocks, page.hyperlinks, page.targets
    run: list[str] = []  # the pieces of the block being read
    # Each open element with its kind, tag and attributes, the block that it began in, and its hints.
    # A link has the number of its first piece in place of hints. Nothing happens at the end of an inline
    # element, so the node that follows it stands in its place.
    open_elements: list[tuple[LexborNode, int, str, Attributes, int, int]] = []
    skimmed: list[LexborNode] = []
    cells: list[int] = []  # the first block of each cell in the innermost row
    protected, has_main = _never_skimmed(tree) if skim else (set(), False)
    known_traits, of_names = TRAITS.get, hints.OF_NAMES
    in_pre = in_heading = in_main = in_aside = 0
    is_outside = has_main  # whether the page has a <main>, and the walk is not in it
    has_begun = False  # whether a tag or a class has said that the content begins
    first_heading = sys.maxsize  # The first in <main>. After it, a <div> without hints needs no box.
    to_skim = hints.CERTAIN
    after_link = False

    note_root(page, tree)
    node = tree.root
    while True:
        while node is not None:
            if text := node.text_content:
                if run or in_pre or not text.isspace():
                    run.append(text)
                    after_link = False
                node = node.next
                continue
            kind, tag, found, trust_id, watched = known_traits(node.tag_id) or traits_of(node)
            attributes = node.attributes
            if watched is None or not watched.isdisjoint(attributes):
                note_notable(page, node, attributes)
            if kind == SPAN:
                if after_link and run and _is_badge(node):
                    run.append(" ")
                kind = INLINE
                if (in_heading or not run) and not in_pre and attributes:
                    if hints.is_widget(attributes):
                        kind = LINE
                    elif "id" in attributes:
                        targets[len(blocks)] = attributes["id"] or ""
            if kind == INLINE:
                if (following := node.next) is not None:  # After a last child there is nothing to resume.
                    open_elements.append((following, kind, tag, attributes, 0, 0))
            elif kind >= LINE:
                if run:
                    _end_block(run, page, in_pre)
                if len(attributes) == 1 and not found and (names := attributes.get("class")):
                    found = of_names[names]
                elif attributes:
                    found = hints.of_element(found, attributes, trust_id)
                if found or is_outside:
                    if found & hints.CONTROLS and has_begun and _has_nothing_to_click(node):
                        found &= ~hints.SITE
                    if skim and not (in_heading or found & _NEVER_SKIMMED):
                        is_above = found & (hints.MENU | hints.HEADER) and not has_begun and kind != HEADING
                        may_hold_details = (has_begun or blocks) and not found & hints.SITE
                        is_plain = found & to_skim and not (found & hints.CONTENTS or may_hold_details)
                        is_furniture = is_outside or is_above or is_plain
                        if is_furniture and node.mem_id not in protected and tag != "body":
                            skimmed.append(node)
                            note_within(page, node, is_frame=tag in _FRAME)
                            node = node.next
                            continue
                    if found & _OPENS_CONTENT:
                        has_begun = True
                    if found & _READ_WHOLE:
                        in_main += 1
                        is_outside = False
                    if found & hints.FURNITURE:
                        in_aside += 1
                if "id" in attributes:
                    targets[len(blocks)] = attributes["id"] or ""
                open_elements.append((node, kind, tag, attributes, len(blocks), found))
                if kind == CELL:
                    cells.append(len(blocks))
                elif kind == TERM:
                    page.terms.append(len(blocks))
                elif kind == ROW:
                    cells = []
                elif kind == HEADING:
                    in_heading += 1
                elif kind == PRE:
                    in_pre += 1
                    if not node.css_matches(_BREAKS_UP_CODE):  # It is text, with spans that colour it.
                        note_within(page, node)
                        run.append(node.text())
                        break
            elif kind == LINK:
                if after_link and run:  # Links side by side are shown apart, though no space is written.
                    run.append(" ")
                open_elements.append((node, kind, tag, attributes, len(blocks), len(run)))
            else:
                if kind == BREAK and run and not in_heading:
                    _end_block(run, page, in_pre)
                elif kind == NOTED:
                    note(page, node, run)
                    after_link = after_link or tag == "time"
                elif kind != SKIP and run:
                    run.append(" ")
                if node.first_child is not None:
                    note_within(page, node)
                node = node.next
                continue
            node = node.first_child

        if not open_elements:
            break
        element, kind, tag, attributes, start, found = open_elements.pop()
        if kind == INLINE:
            node = element
            continue
        node = element.next
        if kind == LINK:
            is_link = "href" in attributes
            if (in_heading or not is_link) and (name := attributes.get("id") or attributes.get("name")):
                targets[start] = name
            if not is_link:
                if "xlink:href" in attributes:
                    note(page, element, run)
                continue
            href, end = attributes["href"] or "", len(blocks)
            text = " ".join("".join(run[found:]).split() if start == end else blocks[start : start + 3])
            if not text:
                text, end = label_of(element, attributes), -1
            elif (text in _PERMALINK_MARKS and "#" in href) or (
                in_heading and found and start == end and hints.is_widget(attributes)
            ):
                del run[found:]
                page.asides.append(text)
                if "#" in href:
                    page.permalinks[start] = href
                text, end = "", -1
            hyperlinks.append(Hyperlink(href, text, start, end, attributes))
            after_link = not in_pre and end >= 0
            continue

        if run:
            _end_block(run, page, in_pre)
        if kind == ROW:
            if len(cells) > 1 and cells[0] == start:  # A row that holds a table fails this test.
                page.rows.append([*cells, len(blocks)])
            cells, kind = [], LINE
        # Most elements have no hints and hold one line, or lie deep in the content. They need no box.
        if (
            not found
            and kind <= BOX
            and ((start > first_heading and not in_aside) or (kind <= TERM and len(blocks) - start < 2))
        ):
            continue
        if found & hints.FURNITURE:
            in_aside -= 1
        if found & _READ_WHOLE:
            in_main -= 1
            is_outside = has_main and not in_main
        if kind == PRE:
            in_pre -= 1
        elif kind == HEADING:
            in_heading -= 1
        if start == len(blocks):
            page.has_empty_container |= bool(found & (_OPENS_CONTENT | hints.APPLICATION))
            page.has_mount_point |= bool(found & hints.APPLICATION)
        else:
            box = Box(start, len(blocks), tag, found)
            page.boxes.append(box)
            if found and tag != "body":
                page.labelled.append(box)
            if kind == HEADING:
                box.node = element
                page.headings.append(box)
                if tag == "h1":  # What stands between it and <main> may belong to it.
                    has_begun, is_outside = True, False
                if announces_teasers(blocks[start]):  # Every box is needed to find where teasers end.
                    page.teaser_headings.append(box)
                    first_heading = sys.maxsize
                elif in_main and not page.teaser_headings:
                    first_heading = min(first_heading, start)
            elif kind == PRE and not in_pre:
                page.code_blocks.append(box)
            elif (
                found & hints.ARTICLE_BODY and sum(map(len, blocks[start : start + 30])) > _ARTICLE_CHARACTERS
            ):
                to_skim |= hints.FURNITURE | hints.EXTRA
    if skimmed:
        skim_furniture(page, skimmed)
    return page


def _end_block(run: list[str], page: Outline, in_pre: int) -> None:
    text, blocks = "".join(run), page.blocks
    run.clear()
    if in_pre:
        page.verbatim[len(blocks)] = text
        blocks += [" ".join(words) for words in map(str.split, text.splitlines()) if words]
    elif words := text.split():
        blocks.append(" ".join(words))


def _is_badge(span: LexborNode) -> bool:
    """Whether a span that follows a link begins a word of its own, as "New" does."""
    child = span.first_child
    return child is not None and (child.text_content or "")[:1].isupper()


def _has_nothing_to_click(node: LexborNode) -> bool:
    """Whether an element has nothing to click, and more text than the label of a button."""
    return not node.css_matches(_CONTROLS) and len(node.text(strip=True)) > _LONGEST_BUTTON


def _element_before(node: LexborNode) -> LexborNode | None:
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    return before


def _never_skimmed(tree: LexborHTMLParser) -> tuple[set[int], bool]:
    """The elements that are or hold a <main>, an <h1> or the line above it, and whether there is a <main>."""
    protected: set[int] = set()
    landmarks = tree.css("main,h1,[role=main]")
    has_main = any(landmark.tag != "h1" for landmark in landmarks)
    for landmark in landmarks:
        node: LexborNode | None = landmark
        above = _element_before(landmark) if has_main and landmark.tag == "h1" else None
        if above is not None and above.tag in ("p", "div") and not above.css_matches("a,img"):
            protected.add(above.mem_id)
        while node is not None and node.mem_id not in protected:
            protected.add(node.mem_id)
            node = node.parent
    return protected, has_main

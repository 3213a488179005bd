"""Make the outline of a parsed page in one pass over its nodes.

This is the hot loop of a crawl, hence one long function. It costs less than a selector for the block tags
alone, and it leaves plain furniture, which is most of a typical page, to a few calls into the parser.
"""

import sys

from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content.maintext import hints
from onefold.crawler.content.maintext.notes import label_of, note, note_root, skim_furniture
from onefold.crawler.content.maintext.outline import Box, Hyperlink, Outline
from onefold.crawler.content.maintext.tags import (
    BOX,
    BREAK,
    CELL,
    HEADING,
    INLINE,
    KINDS,
    LINE,
    LINK,
    META,
    NOTED,
    OF_UNKNOWN_TAG,
    PRE,
    ROW,
    SCRIPT,
    SKIP,
    SPAN,
    TERM,
    TEXT,
    TRAITS,
    kind_by_name,
)
from onefold.crawler.content.maintext.teasers import announces_teasers

_PERMALINK_MARKS = frozenset(("¶", "#", "§", "🔗", "⚓", "⚓︎", "∞", "\u200b", "\uf0c1"))
_OPENS_CONTENT = hints.MAIN | hints.ARTICLE | hints.CONTENT | hints.ARTICLE_BODY
_ARTICLE_CHARACTERS = 1000  # after an article body this long, teasers are skimmed too
_READ_WHOLE = hints.MAIN | hints.COMMENTS
_NEVER_SKIMMED = hints.HIDDEN | hints.COMMENTS
_CONTROLS = "a,button,input,iframe,nav,dialog"
_LONGEST_BUTTON = 12
_IN_LISTINGS = "a,br,div,p,li,button,script,style"


def outline_of(tree: LexborHTMLParser, *, skim: bool) -> Outline:
    """With `skim`, plain furniture is taken out of the tree, and gives text and links but no blocks."""
    page = Outline()
    blocks, hyperlinks, targets = page.blocks, page.hyperlinks, page.targets
    run: list[str] = []  # the pieces of the block being read
    # Each open element with its kind, the block that it began in, and its first piece or its hints.
    # For an inline element it is the node that follows, since nothing happens at its end.
    open_elements: list[tuple[LexborNode, int, int, int]] = []
    skimmed: list[LexborNode] = []
    cells: list[int] = []  # the first block of each in the innermost row
    spine, has_main = _spine_of(tree) if skim else (set(), False)
    kind_of, traits_of, hints_of, of_names = KINDS.get, TRAITS.get, hints.of_element, hints.OF_NAMES
    in_pre = in_heading = in_main = in_aside = 0
    is_outside = has_main  # of the main landmark
    has_begun = False  # the content, as far as labels tell
    first_heading = sys.maxsize  # in the main landmark, where no plain division after it matters
    to_skim = hints.CERTAIN
    after_link = False

    note_root(page, tree)
    node = tree.root
    while True:
        while node is not None:
            kind = kind_of(node.tag_id)
            if kind == TEXT:
                text = node.text_content
                if text and (run or in_pre or not text.isspace()):
                    run.append(text)
                    after_link = False
                node = node.next
                continue
            if kind is None:
                kind = kind_by_name(node)
            if kind == SPAN:
                if (
                    after_link
                    and run
                    and (child := node.first_child)
                    and (child.text_content or "")[:1].isupper()
                ):  # a badge
                    run.append(" ")
                kind = INLINE
                if (in_heading or not run) and not in_pre and (attributes := node.attributes):
                    if hints.is_widget(attributes):
                        kind = LINE
                    elif "id" in attributes:
                        targets[len(blocks)] = attributes["id"] or ""
            if kind == INLINE:
                if (following := node.next) is not None:  # a last child has nothing to come back to
                    open_elements.append((following, kind, 0, 0))
            elif kind >= LINE:
                if run:
                    _end_block(run, page, in_pre)
                tag, found, trust_id = traits_of(node.tag_id, OF_UNKNOWN_TAG)
                if attributes := node.attributes:
                    names = None if found or len(attributes) > 1 else attributes.get("class")
                    found = of_names[names] if names else hints_of(found, attributes, trust_id)
                    if found & hints.CONTROLS and has_begun and _only_tells(node):
                        found &= ~hints.SITE
                if (found or is_outside) and skim and not (in_heading or found & _NEVER_SKIMMED):
                    is_above = found & (hints.MENU | hints.HEADER) and not has_begun and kind != HEADING
                    may_hold_details = (has_begun or blocks) and not found & hints.SITE
                    is_plain = found & to_skim and not (found & hints.CONTENTS or may_hold_details)
                    if (is_outside or is_above or is_plain) and node.mem_id not in spine and tag != "body":
                        skimmed.append(node)
                        node = node.next
                        continue
                if "id" in attributes:
                    targets[len(blocks)] = attributes["id"] or ""
                if found & (_OPENS_CONTENT | hints.COMMENTS):
                    has_begun = has_begun or bool(found & _OPENS_CONTENT)
                    in_main += bool(found & _READ_WHOLE)
                    is_outside = is_outside and not in_main
                if found & hints.FURNITURE:
                    in_aside += 1
                if kind == HEADING:
                    in_heading += 1
                elif kind == CELL:
                    cells.append(len(blocks))
                elif kind == ROW:
                    cells = []
                elif kind == TERM:
                    page.terms.append(len(blocks))
                elif kind == PRE:
                    in_pre += 1
                    if not node.css_matches(_IN_LISTINGS):  # it is only coloured, with a span for each token
                        open_elements.append((node, kind, len(blocks), found))
                        run.append(node.text())
                        break
                open_elements.append((node, kind, len(blocks), found))
            elif kind == LINK:
                if after_link and run:  # links side by side are set apart by their style
                    run.append(" ")
                open_elements.append((node, kind, len(blocks), len(run)))
            else:
                if kind == BREAK and run and not in_heading:
                    _end_block(run, page, in_pre)
                elif kind == SCRIPT:
                    page.scripts.append(node)
                elif kind in (META, NOTED):
                    note(page, node, run)
                    after_link = after_link or node.tag == "time"
                elif kind != SKIP and run:
                    run.append(" ")
                node = node.next
                continue
            node = node.first_child

        if not open_elements:
            break
        element, kind, start, found = open_elements.pop()
        if kind == INLINE:
            node = element
            continue
        node = element.next
        if kind == LINK:
            attributes = element.attributes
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
            if len(cells) > 1 and cells[0] == start:  # which is not so for a row that holds a table
                page.rows.append([*cells, len(blocks)])
            cells, kind = [], LINE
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
            page.has_vacancy |= bool(found & (_OPENS_CONTENT | hints.APPLICATION))
            page.has_mount_point |= bool(found & hints.APPLICATION)
        else:
            box = Box(start, len(blocks), traits_of(element.tag_id, OF_UNKNOWN_TAG)[0], found)
            page.boxes.append(box)
            if found and box.tag != "body":
                page.labelled.append(box)
            if kind == HEADING:
                box.node = element
                page.headings.append(box)
                if box.tag == "h1":  # what stands between it and the main landmark may belong to it
                    has_begun, is_outside = True, False
                if announces_teasers(blocks[start]):  # it takes the plain divisions to tell where they end
                    page.teaser_headings.append(box)
                    first_heading = sys.maxsize
                elif in_main and not page.teaser_headings:
                    first_heading = min(first_heading, start)
            elif kind == PRE and not in_pre:
                page.listings.append(box)
            elif (
                found & hints.ARTICLE_BODY and sum(map(len, blocks[start : start + 30])) > _ARTICLE_CHARACTERS
            ):
                to_skim |= hints.FURNITURE | hints.EXTRA
    if skimmed:
        skim_furniture(page, skimmed, tree)
    return page


def _end_block(run: list[str], page: Outline, in_pre: int) -> None:
    text, blocks = "".join(run), page.blocks
    run.clear()
    if in_pre:
        page.verbatim[len(blocks)] = text
        blocks += [" ".join(words) for words in map(str.split, text.splitlines()) if words]
    elif text := text.strip():
        # No white space but the plain space is printable, and the test is much quicker than the split.
        blocks.append(text if text.isprintable() and "  " not in text else " ".join(text.split()))


def _only_tells(node: LexborNode) -> bool:
    """Whether an element has nothing to click, and more text than the label of a button."""
    return not node.css_matches(_CONTROLS) and len(node.text(strip=True)) > _LONGEST_BUTTON


def _element_before(node: LexborNode) -> LexborNode | None:
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    return before


def _spine_of(tree: LexborHTMLParser) -> tuple[set[int], bool]:
    """The elements that are or hold a main landmark, an h1 or the line above it, and if there is a main."""
    spine: set[int] = set()
    landmarks = tree.css("main,h1,[role=main]")
    has_main = any(landmark.tag != "h1" for landmark in landmarks)
    for landmark in landmarks:
        node: LexborNode | None = landmark
        above = _element_before(landmark) if has_main and landmark.tag == "h1" else None
        if above is not None and above.tag in ("p", "div") and not above.css_matches("a,img"):
            spine.add(above.mem_id)
        while node is not None and node.mem_id not in spine:
            spine.add(node.mem_id)
            node = node.parent
    return spine, has_main

"""Divide a page's blocks into its own text and the furniture around it.

Furniture in the main text makes different pages look alike, and so does a page's own text left out of it.
So a block leaves only on evidence: a label, a container drawn around the content, or its place and wording.
"""

import re
from collections import Counter
from itertools import compress

from msgspec import Struct
from selectolax.lexbor import LexborNode

from onefold.crawler.content.maintext import hints
from onefold.crawler.content.maintext.composition import BlockRoles, compose
from onefold.crawler.content.maintext.container import container_of
from onefold.crawler.content.maintext.details import details_in
from onefold.crawler.content.maintext.headline import find_headline, possible_headline
from onefold.crawler.content.maintext.measures import Measures, Totals
from onefold.crawler.content.maintext.outline import Box, Outline, both, clear, holds, mark, without
from onefold.crawler.content.maintext.sidetext import comments_in, visible_blocks
from onefold.crawler.content.maintext.surroundings import surroundings_in
from onefold.crawler.content.maintext.teasers import teasers_in
from onefold.crawler.content.maintext.unlabelled import clear_unlabelled
from onefold.store.documents import Document

_CONTENTS_BLOCKS = 6  # An unlabelled table of contents begins this near the headline.
_QUESTION_BYTES = 20  # A button that says less is a control, such as "Show more".
_PLACEHOLDER_BYTES = 400
_PLACEHOLDER_BLOCKS = 8
_PLACEHOLDER = re.compile(
    r"\W*+(?:loading|please wait|skip to (?:main )?content)\W*+$|\{\{.{0,80}\}\}$"
    r"|.{0,30}\b(?:loading|laden|geladen|lädt|chargement|cargando|caricamento|carregando)\b.{0,30}(?:\.\.\.|…)$"
    r"|(?:please|you (?:need to|must)) (?:enable|turn on) javascript\b.{0,80}$"
    r"|.{0,40}\brequires javascript\b.{0,60}$",
    re.IGNORECASE,
)
_LETTER = re.compile(r"\w")
_LISTS = frozenset(("ul", "ol", "dl"))


class MainText(Struct):
    page: Outline
    document: Document
    kept: bytearray  # for each block of the outline, 1 if it is main text
    details: bytearray  # likewise
    pictures: list[LexborNode]  # those of the content
    needs_script: bool = False  # there is no main text, or only a heading, and a script would supply it


def main_text(page: Outline) -> MainText | None:
    """None when a skimmed outline leaves so little that the furniture may be the content."""
    measures = Measures(page)
    visible = visible_blocks(page, measures)
    main = _span([box for box in page.labelled if box.hints & hints.MAIN and visible[box.start]])
    headline, site_names = find_headline(page, measures, main)

    content = bytearray(b"\1") * len(page.blocks)  # It includes what is hidden.
    for box in (*site_names, *_furniture(page, measures, main, headline)):
        clear(content, box.start, box.end)
    comments = comments_in(page, measures, content, headline)
    teasers = teasers_in(page, measures, content, headline)
    for box in (*comments, *teasers):
        clear(content, box.start, box.end)
    kept = both(content, visible)
    container = container_of(page, measures, kept, main, headline)
    if container is not None:
        for marks in (kept, content):
            clear(marks, 0, container.start)
            clear(marks, container.end, len(kept))
    if headline is not None and 1 not in kept[headline.start : headline.end]:
        kept[headline.start] = 1
    clear_unlabelled(page, measures, kept, headline, container=container)

    has_text = _has_text(page, kept)
    is_only_heading = headline is not None and kept.find(1, headline.end) < 0
    if page.was_skimmed and (is_only_heading or not has_text):
        return None
    if main is not None and (is_only_heading or not has_text):
        _restore_lists(page.labelled, kept, main, headline)
    is_shown_by_script = not (has_text or page.has_empty_container) and _has_text(
        page, without(content, visible)
    )
    if is_shown_by_script:
        kept = without(content, visible)
    elif not has_text and not _has_text(page, kept):
        # With nothing else, the furniture is the page, as in a frame that holds a site's menu.
        is_all_furniture = not (page.has_empty_container and page.scripts) and _has_text(page, visible)
        kept = visible.copy() if is_all_furniture else bytearray(len(kept))
    needs_script = 1 not in kept and (
        bool(page.scripts) or any(box.tag == "noscript" for box in page.labelled)
    )
    needs_script |= is_only_heading and page.has_empty_container and bool(page.scripts)
    unsorted = without(visible, kept)
    for box in (*site_names, *comments, *teasers):
        clear(unsorted, box.start, box.end)
    details = details_in(page, measures, kept, unsorted, main, headline or possible_headline(page))
    document, pictures = compose(page, BlockRoles(kept, details, visible, content, comments, headline))
    document.surroundings = surroundings_in(page, measures, without(unsorted, details), headline)
    if not (document.blocks or needs_script):  # The text of a page of pictures is their descriptions.
        document.blocks, document.labels = document.labels.splitlines(), ""
    return MainText(page, document, kept, details, pictures, needs_script)


def whole_text(page: Outline) -> MainText:
    """Take all of a page as main text, since its owner has cut it down to that."""
    measures = Measures(page)
    visible, content = visible_blocks(page, measures), bytearray(b"\1") * len(page.blocks)
    visible = visible if 1 in visible else content
    details = bytearray(len(visible))
    document, pictures = compose(page, BlockRoles(visible, details, visible, content, [], None))
    return MainText(page, document, visible, details, pictures)


def _span(boxes: list[Box]) -> Box | None:
    if not boxes:
        return None
    return Box(min(box.start for box in boxes), max(box.end for box in boxes), "main", hints.MAIN)


def _furniture(page: Outline, measures: Measures, main: Box | None, headline: Box | None) -> list[Box]:
    """The boxes whose labels, or links to the page's own sections, show them to be furniture."""
    content_start = headline.start if headline else main.start if main else _first_sentence(measures.prose)
    whole_headings = {(heading.start, heading.end) for heading in page.headings}
    found = []
    for box in page.labelled:
        label = box.hints
        if holds(box, main) or (holds(box, headline) and not _is_site_header(box, main, measures)):
            continue
        if label & hints.CONTENTS:
            is_in_content = box.start >= content_start and (main is None or holds(main, box))
            is_furniture = (
                not is_in_content
                or measures.inward_share(box) * 2 > measures.link_share(box)
                or measures.lists_parts_of_one_page(box)
            )
        elif label & hints.TOGGLE:
            is_label = measures.text.within(box) < _QUESTION_BYTES and "?" not in page.blocks[box.start]
            is_heading = (box.start, box.end) in whole_headings
            is_furniture = not is_heading and (is_label or box.start < content_start)
        elif label & hints.NOSCRIPT:
            is_short = measures.text.within(box) < _PLACEHOLDER_BYTES
            is_furniture = is_short or measures.prose.within(box) * 2 < measures.prose.total
        elif label & hints.FURNITURE:
            is_layout = not label & hints.CERTAIN and _holds_the_article(box, measures.prose)
            is_heading = (box.start, box.end) in whole_headings and box.tag in ("button", "span")
            is_furniture = not is_layout and not is_heading
        elif label & (hints.MENU | hints.HEADER | hints.LOGO):
            is_above = box.start <= content_start and not (main and holds(main, box))
            is_menu = bool(label & hints.MENU) and measures.link_share(box) > 0.6
            is_furniture = (is_above or is_menu) and not _holds_the_article(box, measures.prose)
        else:
            continue
        if is_furniture:
            found.append(box)
    near_the_top = content_start + _CONTENTS_BLOCKS
    lists = [box for box in page.boxes if box.start <= near_the_top and box.tag in _LISTS]
    return found + [box for box in lists if box.end - box.start > 2 and measures.inward_share(box) > 0.9]


def _is_site_header(box: Box, main: Box | None, measures: Measures) -> bool:
    return (
        bool(box.hints & hints.HEADER) and not (main and holds(main, box)) and measures.link_share(box) > 0.3
    )


def _first_sentence(prose: Totals) -> int:
    return next((number for number, size in enumerate(prose.values) if size), 0)


def _holds_the_article(box: Box, prose: Totals) -> bool:
    if prose.within(box) * 2 <= prose.total:
        return False
    sentences = prose.values[box.start : box.end]
    return len(sentences) - sentences.count(0) >= 4


def _restore_lists(labelled: list[Box], kept: bytearray, main: Box, headline: Box | None) -> None:
    """An index may mark its whole content as navigation, and a list of classifieds as advertisements."""
    start = headline.end if headline else main.start
    inside = [box for box in labelled if start <= box.start and box.end <= main.end]
    alike = Counter((box.tag, box.hints) for box in inside)
    for box in inside:
        is_list = (
            box.tag == "nav" or box.hints & (hints.MENU | hints.CONTENTS) or alike[box.tag, box.hints] > 2
        )
        if is_list and not box.hints & hints.HIDDEN:
            mark(kept, box.start, box.end)


def _has_text(page: Outline, kept: bytearray) -> bool:
    """Whether the blocks hold a word, other than what stands in for the page until its scripts run."""
    if kept.count(1) > _PLACEHOLDER_BLOCKS:
        return any(map(_LETTER.search, compress(page.blocks, kept)))
    own = kept.copy()
    for box in page.labelled:
        if box.hints & hints.NOSCRIPT and 1 in kept[box.start : box.end]:
            text = " ".join(page.blocks[box.start : box.end])
            if len(text) < _PLACEHOLDER_BYTES and "javascript" in text.lower():
                clear(own, box.start, box.end)
    return any(
        _LETTER.search(block) and not (page.scripts and _PLACEHOLDER.match(block))
        for block in compress(page.blocks, own)
    )

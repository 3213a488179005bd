"""Find what a page says of its subject beside its main text: a date line, a byline, a box of facts.

The main text aims to be the article alone. Details err the other way: whatever stands with the content is
one, unless something shows that it belongs to the site or presents other pages.
"""

from bisect import bisect_left
from itertools import compress, count

from onefold.crawler.content.maintext import hints
from onefold.crawler.content.maintext.measures import PROSE_BYTES, Measures
from onefold.crawler.content.maintext.outline import Box, Outline, both, clear, holds, mark
from onefold.crawler.content.maintext.unlabelled import is_notice, leads_to_next_or_previous

_FEWEST_LINKS = 3  # So many make a list of other pages. One or two may name a town and an organiser.
_LINKED_SHARE = 0.5
_LINES_ABOVE = 2  # So many lines above a headline may belong to it.
_LINES_BELOW = 3
_NOT_OF_THE_SUBJECT = hints.SITE | hints.CONTENTS | hints.LOGO | hints.NOSCRIPT | hints.TOGGLE


def details_in(
    page: Outline,
    measures: Measures,
    kept: bytearray,
    rest: bytearray,
    main: Box | None,
    headline: Box | None,
) -> bytearray:
    """Mark the details among `rest`, which are the visible blocks that are not main text."""
    details = bytearray(len(rest))
    if 1 not in rest or 1 not in kept:
        return details
    region = main or _around_the_text(page, kept)
    mark(details, region.start, region.end)
    if headline is not None:
        mark(details, headline.start, max(headline.start, region.start))
        for at in range(max(headline.start - _LINES_ABOVE, 0), headline.start):
            details[at] |= measures.text.values[at] < PROSE_BYTES and not measures.linked.values[at]
    details = both(details, rest)
    if 1 not in details:
        return details
    in_article = bytearray(len(details))
    for box in page.labelled:
        if box.hints & (hints.ARTICLE | hints.MAIN):
            mark(in_article, box.start, box.end)
    for box in page.labelled:
        if holds(box, headline) or holds(box, region):
            continue
        is_of_site = box.hints & (hints.FOOTER | hints.HEADER) and not in_article[box.start]
        is_of_site = is_of_site and not _closes_the_text(page, measures, kept, box)
        is_below = headline is not None and box.start >= headline.end
        if box.hints & _NOT_OF_THE_SUBJECT or (is_of_site and (box.hints & hints.FOOTER or not is_below)):
            clear(details, box.start, box.end)
    if 1 in details:
        _clear_lists_of_pages(page, measures, details, headline)
        for link in page.hyperlinks:
            is_in_details = link.start == link.end < len(details) and details[link.start]
            if is_in_details and leads_to_next_or_previous(link):
                details[link.start] = 0
    may_be_notice = details.copy()
    for box in page.labelled:
        if box.hints & hints.CONTROLS:  # One that is still here has no button, so it asks for no consent.
            clear(may_be_notice, box.start, box.end)
    for at in compress(count(), may_be_notice):
        if is_notice(page.blocks[at]):
            details[at] = 0
    return details


def _closes_the_text(page: Outline, measures: Measures, kept: bytearray, box: Box) -> bool:
    """A short footer with no link between the text and the rest of the page is the text's own."""
    follows_text = 1 in kept[max(box.start - _LINES_BELOW, 0) : box.start]
    is_plain = box.end - box.start <= _LINES_BELOW and not measures.linked.within(box)
    return bool(box.hints & hints.FOOTER) and follows_text and is_plain and box.end < len(page.blocks)


def _around_the_text(page: Outline, kept: bytearray) -> Box:
    """The article, or else the smallest element, that holds all the main text, with an aside next to it."""
    text = Box(kept.find(1), kept.rfind(1) + 1, "", 0)
    holders = [box for box in page.boxes if holds(box, text)] or [text]
    own = next((box for box in holders if box.hints & hints.ARTICLE), holders[0])
    asides = (box.end for box in page.labelled if box.tag in ("aside", "footer") and box.start == own.end)
    return Box(own.start, max(asides, default=own.end), "", 0)


def _clear_lists_of_pages(
    page: Outline, measures: Measures, details: bytearray, headline: Box | None
) -> None:
    text, linked = measures.text.values, measures.linked.values
    starts = sorted(hyperlink.start for hyperlink in page.hyperlinks if hyperlink.end >= 0)
    headings = {box.start for box in page.headings}
    titles = {at for at in headings if details[at] and linked[at] == text[at] and at not in measures.inward}
    lines = [Box(at, at + 1, "p", 0) for at in compress(count(), details) if linked[at]]
    for box in (*lines, *page.boxes):
        if details.find(1, box.start, box.end) < 0 or holds(box, headline):
            continue
        links = bisect_left(starts, box.end) - bisect_left(starts, box.start)
        is_teaser = box.start in titles and len(titles) > 1  # A single linked heading may name the venue.
        # Above the headline, two links may be breadcrumbs.
        fewest = 2 if headline is not None and box.end <= headline.start else _FEWEST_LINKS
        is_linked = links >= fewest and measures.link_share(box) > _LINKED_SHARE
        if is_teaser or (is_linked and box.tag in ("ul", "ol")):
            clear(details, box.start, box.end)
            if box.start - 1 in headings:
                details[box.start - 1] = 0
        elif is_linked and box.tag not in ("dl", "table"):  # There a link is the value beside a label.
            for at in range(box.start, box.end):
                if at in headings or linked[at] > _LINKED_SHARE * text[at]:
                    details[at] = 0

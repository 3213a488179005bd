"""Recognise furniture that no tag or class gives away, by its place and its wording."""

import re
from itertools import compress, count

from onefold.crawler.content.measures import PROSE_BYTES, Measures
from onefold.crawler.content.outline import Box, Outline, clear, holds

_COOKIES = ("ookie", "OOKIE", "куки", "クッキー", "쿠키", "çerez", "ciasteczk")
_CONSENT = re.compile(
    r"\b(?:we|site|website) (?:and our partners )?(?:uses?|stores?)\b|consent|accept|agree|privacy|akzept"
    r"|zustimm|verwende|utilis|utiliz|acept|accett|aceit|gebruik|соглас|использ|同意|使用|동의",
    re.IGNORECASE,
)
_IMPRINT = re.compile(
    r"©|\(c\) ?\d{4}|\bcopyright\b.{0,20}\d{4}|all rights reserved|^powered by\b|版权所有"
    r"|\b(?:generated|rendered|served|(?:server|current|local) time|time is|last (?:updated|modified))\b.{0,60}\d",
    re.IGNORECASE,
)
_ADVERTISEMENT = re.compile(
    r"(?:Advert(?:isement)?|ADVERTISEMENT|Sponsored(?: [Ll]inks?| [Cc]ontent)?|SPONSORED|Anzeige|Publicité"
    r"|Publicidad|Реклама|广告|広告)(?:$|\s?[:：])"
)
_STEP = re.compile(
    r"\W*(?:prev(?:ious)?|next|older|newer|back to top|skip to(?: main)?)"
    r"(?: (?:page|posts?|article|chapter|content|entries))?(?:\W*$|: )",
    re.IGNORECASE,
)
_NOTICE_BYTES = 2500
_LINE_BYTES = 300
_LABEL_BYTES = 24  # the usual most for an entry of a menu
_EDGE_BLOCKS = 12
_CONTAINERS = frozenset(("div", "table", "ul", "ol", "center", "form", "section", "dl"))


def clear_unlabelled(
    page: Outline, measures: Measures, kept: bytearray, headline: Box | None, *, is_framed: bool
) -> None:
    """Clear what looks like furniture. Inside a frame that the page itself drew, its edges are trusted."""
    _clear_signposts(page, measures, kept)
    if is_framed:
        return
    before = kept.copy()
    own = _own_box(page, measures, kept, headline)
    if headline is not None:
        _clear_above(page, measures, kept, headline, own)
    _clear_notices(page, measures, kept, headline, own)
    _clear_menus(page, measures, kept, headline, own)
    if 1 not in kept:
        kept[:] = before


def _clear_signposts(page: Outline, measures: Measures, kept: bytearray) -> None:
    """Lines that label an advertisement, or only lead to the previous or next page."""
    for number in compress(count(), map(_ADVERTISEMENT.match, page.blocks)):
        if len(page.blocks[number]) < _LINE_BYTES and all(box.start != number for box in page.headings[:3]):
            kept[number] = 0
    first, last = kept.find(1), kept.rfind(1)
    edges = {*range(first, first + 3), *range(last - 2, last + 1)} if first < last else set()
    for anchor in [anchor for anchor in page.anchors if anchor.end in edges]:
        number = anchor.start
        if anchor.end == number < len(kept) and _STEP.match(anchor.text):
            is_identifier = anchor.text in ("next", "previous") and anchor.text == page.blocks[number]
            if measures.unlinked(number, number + 1) < _LABEL_BYTES and not is_identifier:
                kept[number] = 0


def _own_box(page: Outline, measures: Measures, kept: bytearray, headline: Box | None) -> Box | None:
    """The smallest container with the headline and text after it, or else with the longest paragraph."""
    if headline is None:
        return None
    text = measures.text.of(kept)
    for box in page.boxes:
        if box.end > headline.end and holds(box, headline) and text.between(headline.end, box.end):
            return box
    return None


def _clear_above(page: Outline, measures: Measures, kept: bytearray, headline: Box, own: Box | None) -> None:
    """Whatever stands in another container above the headline belongs to the site."""
    if own is None:
        return
    prose = measures.prose.of(kept)
    for box in page.boxes:
        if box.end <= headline.start and box.tag != "pre":
            is_apart = box.end <= own.start and box.tag in _CONTAINERS
            if measures.link_share(box) > 0.5 or (is_apart and prose.within(box) < _NOTICE_BYTES):
                clear(kept, box.start, box.end)
    for number in range(headline.start):
        if measures.linked.values[number] * 2 > measures.text.values[number]:
            kept[number] = 0


def _clear_notices(
    page: Outline, measures: Measures, kept: bytearray, headline: Box | None, own: Box | None
) -> None:
    """Consent notices and imprints, near the top or the foot of the page."""
    numbers = [number for number, keep in enumerate(kept) if keep]
    is_about_cookies = _mentions_cookies(page.title)
    verbatim = [box for box in page.boxes if box.tag in ("pre", "textarea")]
    verbatim = verbatim[:_EDGE_BLOCKS] + verbatim[-_EDGE_BLOCKS:]
    first_own = headline.end if headline else -1
    for number in {*numbers[:_EDGE_BLOCKS], *numbers[-_EDGE_BLOCKS:]}:
        text, size = page.blocks[number], measures.text.values[number]
        line = Box(number, number + 1, "p", 0)
        is_consent = not is_about_cookies and _mentions_cookies(text) and _CONSENT.search(text)
        is_imprint = size < _LINE_BYTES and number in numbers[-4:] and _IMPRINT.search(text)
        if not (is_consent or is_imprint) or number in (first_own - 1, first_own):
            continue
        if any(holds(box, line) for box in verbatim):
            continue
        notice = _container_of(line, page, measures, own or headline, numbers)
        is_among_own = own is not None and own.tag != "body" and holds(own, line)
        if is_imprint or (not is_among_own and (notice is not line or number in (numbers[0], numbers[-1]))):
            notice = (
                line
                if is_among_own or (is_imprint and measures.text.within(notice) > _LINE_BYTES)
                else notice
            )
            clear(kept, notice.start, notice.end)


def _mentions_cookies(text: str) -> bool:
    return any(map(text.__contains__, _COOKIES))


def _container_of(line: Box, page: Outline, measures: Measures, own: Box | None, numbers: list[int]) -> Box:
    """The division that a notice stands in, unless the page's own text may stand in it too."""
    for box in page.boxes:
        if box.tag in ("div", "center", "section", "form") and holds(box, line):
            holds_all = box.start <= numbers[0] and numbers[-1] < box.end
            is_apart = not holds_all and not holds(box, own) and measures.text.within(box) < _NOTICE_BYTES
            return box if is_apart and box.end - box.start <= _EDGE_BLOCKS else line
    return line


def _clear_menus(
    page: Outline, measures: Measures, kept: bytearray, headline: Box | None, own: Box | None
) -> None:
    """Runs of short links in containers of their own, on a page whose text is prose."""
    prose = measures.prose.of(kept)
    if own is not None and own.tag != "body":
        if prose.within(own) < 2 * PROSE_BYTES:
            return
        start, end = own.start, own.end
    else:
        sentences = [number for number, size in enumerate(prose.values) if size]
        if not sentences:
            return
        # Links after the text may be what the page is about, unless they stand in a single line.
        start, end = min(sentences[0], headline.start if headline else len(kept)), len(kept)
    links_in = [0] * (len(kept) + 1)
    for anchor in page.anchors:
        links_in[anchor.start] += 1
    for box in page.boxes:
        is_last_line = box.start >= kept.rfind(1) > start if box.end - box.start == 1 else False
        is_outside = box.end <= start or box.start >= end or is_last_line
        if is_outside and box.tag in _CONTAINERS and measures.link_share(box) > 0.65:
            links = sum(links_in[box.start : box.end])
            if links > 1 and measures.text.within(box) <= links * _LABEL_BYTES:
                clear(kept, box.start, box.end)

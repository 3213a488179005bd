"""Recognise furniture that no tag or class gives away, by its place and its wording."""

import re
from itertools import accumulate, compress, count

from onefold.crawler.content.maintext.measures import PROSE_BYTES, Measures
from onefold.crawler.content.maintext.outline import Box, Hyperlink, Outline, clear, holds

_COOKIES = ("ookie", "OOKIE", "куки", "クッキー", "쿠키", "çerez", "ciasteczk")
_CONSENT = re.compile(
    r"\b(?:we|site|website) (?:and our partners )?(?:uses?|stores?)\b|consent|accept|agree|privacy|akzept"
    r"|zustimm|verwende|utilis|utiliz|acept|accett|aceit|gebruik|соглас|использ|同意|使用|동의",
    re.IGNORECASE,
)
_FOOTER_LINE = re.compile(
    r"©|\(c\) ?\d{4}|\bcopyright\b.{0,20}\d{4}|all rights reserved|^powered by\b|版权所有"
    r"|\b(?:page (?:was )?(?:generated|rendered|served)|(?:server|current) time)\b.{0,60}\d:\d\d"
    r"|\blast (?:updated|modified|edited)\b.{0,30}\d",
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
_FOOT_BLOCKS = 4
_FOOTER_TAIL = 200
_CONTAINERS = frozenset(("div", "table", "ul", "ol", "center", "form", "section", "dl"))


def clear_unlabelled(
    page: Outline, measures: Measures, kept: bytearray, headline: Box | None, container: Box | None
) -> None:
    """Clear what looks like furniture. Inside a container that the page marked, only its edges are judged."""
    before = kept.copy()
    _clear_ad_labels_and_steps(page, measures, kept)
    own = _own_box(page, kept, headline)
    if container is None:
        if headline is not None and own is not None:
            _clear_above(page, measures, kept, headline, own)
        _clear_notices(page, measures, kept, headline, own)
        _clear_menus(page, measures, kept, headline, own)
    elif own is not None and holds(container, own):
        _clear_edges(page, kept, container, own)
    if 1 not in kept:
        kept[:] = before


def _clear_edges(page: Outline, kept: bytearray, container: Box, own: Box) -> None:
    """Clear a few short lines above the text's own container, and a footer line below it."""
    if sum(map(len, page.blocks[container.start : own.start])) < _LINE_BYTES:
        clear(kept, container.start, own.start)
    for number in range(max(own.end, container.end - 2), container.end):
        if _is_footer_line(page.blocks[number]):
            kept[number] = 0


def is_notice(text: str) -> bool:
    """Whether a line is a footer line, asks for consent or labels an advertisement."""
    is_consent = _mentions_cookies(text) and _CONSENT.search(text) is not None
    return is_consent or _is_footer_line(text) or _ADVERTISEMENT.match(text) is not None


def leads_to_next_or_previous(hyperlink: Hyperlink) -> bool:
    """Whether a link leads to the previous or next page."""
    return hyperlink.attributes.get("rel") in ("prev", "next") or _STEP.match(hyperlink.text) is not None


def _is_footer_line(text: str) -> bool:
    """Whether a line claims a copyright, names the site's software or tells when the page was made."""
    return len(text) < _LINE_BYTES and _FOOTER_LINE.search(text) is not None


def _clear_ad_labels_and_steps(page: Outline, measures: Measures, kept: bytearray) -> None:
    """Lines that label an advertisement, or only lead to the previous or next page."""
    for number in compress(count(), map(_ADVERTISEMENT.match, page.blocks)):
        if len(page.blocks[number]) < _LINE_BYTES and all(box.start != number for box in page.headings[:3]):
            kept[number] = 0
    first, last = kept.find(1), kept.rfind(1)
    edges = {*range(first, first + 3), *range(last - 2, last + 1)} if first < last else set()
    for hyperlink in [hyperlink for hyperlink in page.hyperlinks if hyperlink.end in edges]:
        number = hyperlink.start
        if hyperlink.end == number < len(kept) and _STEP.match(hyperlink.text):
            is_identifier = hyperlink.text in ("next", "previous") and hyperlink.text == page.blocks[number]
            if measures.unlinked(number, number + 1) < _LABEL_BYTES and not is_identifier:
                kept[number] = 0


def _own_box(page: Outline, kept: bytearray, headline: Box | None) -> Box | None:
    """The smallest container that holds the headline and text after it."""
    following = kept.find(1, headline.end) if headline else -1
    if headline is None or following < 0:
        return None
    return next((box for box in page.boxes if box.start <= headline.start and box.end > following), None)


def _clear_above(page: Outline, measures: Measures, kept: bytearray, headline: Box, own: Box) -> None:
    """Whatever stands in another container above the headline belongs to the site."""
    for box in page.boxes:
        if box.end <= headline.start and box.tag != "pre":
            is_apart = box.end <= own.start and box.tag in _CONTAINERS
            if measures.link_share(box) > 0.5 or (
                is_apart and (headline.tag == "h1" or measures.prose.within(box) < _NOTICE_BYTES)
            ):
                clear(kept, box.start, box.end)
    for number in range(headline.start):
        if measures.linked.values[number] * 2 > measures.text.values[number]:
            kept[number] = 0


def _clear_notices(
    page: Outline, measures: Measures, kept: bytearray, headline: Box | None, own: Box | None
) -> None:
    """Consent notices near the top or the foot of the page, and footer lines at its foot."""
    numbers = list(compress(count(), kept))
    may_ask_consent = not _mentions_cookies(page.title)
    first_own = headline.end if headline else 0
    for number in {*numbers[:_EDGE_BLOCKS], *numbers[-_EDGE_BLOCKS:]}:
        text = page.blocks[number]
        is_consent = may_ask_consent and _mentions_cookies(text) and _CONSENT.search(text) is not None
        is_footer_line = (
            number in numbers[-_FOOT_BLOCKS:]
            and number != first_own
            and _is_footer_line(text[-_FOOTER_TAIL:])
        )
        if not (is_consent or is_footer_line) or (headline and number == headline.start):
            continue
        line = Box(number, number + 1, "p", 0)
        if any(box.tag in ("pre", "textarea") and holds(box, line) for box in page.boxes):
            continue
        notice = _container_of(line, page, measures, headline, numbers)
        is_among_own = own is not None and own.tag != "body" and holds(own, line)
        if notice and not is_among_own and (is_consent or _is_foot(notice, measures, own, numbers[-1])):
            clear(kept, notice.start, notice.end)
        elif number == numbers[-1] or (is_consent and number == numbers[0]):
            # Among what may be the page's own paragraphs, only the outermost is judged.
            is_notice = _is_footer_line(text) or (is_consent and not is_among_own)
            if is_notice and not (headline and number == first_own):
                kept[number] = 0


def _is_foot(box: Box, measures: Measures, own: Box | None, last: int) -> bool:
    """Whether a box with a footer line is the site's footer, and not a text that ends with its credit."""
    if box.end <= last:
        return False
    if measures.unlinked(box.start, box.end) < _LINE_BYTES:
        return True
    has_own_text = (
        own is not None and measures.prose.between(own.start, min(own.end, box.start)) >= 2 * PROSE_BYTES
    )
    return has_own_text and sum(map(bool, measures.prose.values[box.start : box.end])) <= 2


def _mentions_cookies(text: str) -> bool:
    return any(map(text.__contains__, _COOKIES))


def _container_of(
    line: Box, page: Outline, measures: Measures, headline: Box | None, numbers: list[int]
) -> Box | None:
    """The element that a notice stands in, unless the page's own text may stand in it too."""
    for box in page.boxes:
        if box.tag in ("div", "center", "section", "form") and holds(box, line):
            holds_all = box.start <= numbers[0] and numbers[-1] < box.end
            is_small = measures.text.within(box) < _NOTICE_BYTES and box.end - box.start <= _EDGE_BLOCKS
            # Without a headline, nothing says that the last element is not the text with its credit.
            may_be_content = headline is None and box.end - box.start > 1 and box.end > numbers[-1]
            return box if is_small and not (holds_all or may_be_content or holds(box, headline)) else None
    return None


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
    for hyperlink in page.hyperlinks:
        links_in[hyperlink.start] += 1
    links_before = list(accumulate(links_in, initial=0))
    last = kept.rfind(1)
    for box in page.boxes:
        is_last_line = box.start == box.end - 1 == last > start
        is_outside = box.end <= start or box.start >= end or is_last_line
        if is_outside and box.tag in _CONTAINERS and measures.link_share(box) > 0.65:
            links = links_before[box.end] - links_before[box.start]
            if links > 1 and measures.text.within(box) <= links * _LABEL_BYTES:
                clear(kept, box.start, box.end)

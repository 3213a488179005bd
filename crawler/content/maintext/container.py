"""Find the narrowest element that a page marks as its content, and trim what surrounds an article."""

from onefold.crawler.content.maintext import hints
from onefold.crawler.content.maintext.measures import Measures, Totals
from onefold.crawler.content.maintext.outline import Box, Outline, clear, holds

_ARTICLE_BYTES = 500  # With this much prose, a page can do without its captions, comments and teasers.
_BODY_SHARE = 0.75
_LIST_ITEMS = 4
_DATA = frozenset(("table", "pre", "dl"))


def container_of(
    page: Outline, measures: Measures, kept: bytearray, main: Box | None, headline: Box | None
) -> Box | None:
    """Also clears from `kept` what lies outside `main`, and an article's captions and teasers."""
    if main is not None and kept.find(1, main.start, main.end) < 0:
        main = None
    if main is not None:
        clear(kept, 0, main.start)
        clear(kept, main.end, len(kept))
    articles = _labelled(page, hints.ARTICLE, kept)
    bodies = _labelled(page, hints.ARTICLE_BODY, kept)
    own = [box for box in articles if holds(box, headline) or (headline is None and len(articles) == 1)]
    extras = _labelled(page, hints.EXTRA, kept)
    extras = [box for box in extras if not (holds(box, headline) or holds(box, main))]
    if not own and not bodies:
        _trim_page(extras, measures, kept)
        return main or _content_box(page, measures, kept, headline)

    prose = _trim_article(extras, bodies, measures, kept)
    wanted = max(_ARTICLE_BYTES, _BODY_SHARE * prose.total)
    is_list_of_posts = (
        len({box.start for box in articles if any(holds(box, body) for body in bodies[:9])}) > 2
    )
    containers = [box for box in bodies if prose.within(box) >= wanted and not is_list_of_posts]
    is_alone = main is None and len(articles) == 1
    containers += [
        box
        for box in own
        if prose.within(box) >= max(_ARTICLE_BYTES, prose.total / 2) or (is_alone and box.end - box.start > 1)
    ]
    for box in containers[:3]:
        if not _leaves_out_data(box, page, measures, kept, headline):
            return box
    return main or _content_box(page, measures, kept, headline)


def _labelled(page: Outline, hint: int, kept: bytearray) -> list[Box]:
    return [box for box in page.labelled if box.hints & hint and kept.find(1, box.start, box.end) >= 0]


def _trim_article(extras: list[Box], bodies: list[Box], measures: Measures, kept: bytearray) -> Totals:
    """Clear the extras, unless too little prose would be left. Returns the prose that is kept."""
    longest_body = max(bodies, key=measures.prose.within, default=None)
    trimmed = kept.copy()
    for box in extras:
        if not holds(box, longest_body):
            clear(trimmed, box.start, box.end)
    prose = measures.prose.of(trimmed)
    if prose.total < _ARTICLE_BYTES:
        return measures.prose.of(kept)
    kept[:] = trimmed
    return prose


def _trim_page(extras: list[Box], measures: Measures, kept: bytearray) -> None:
    """A page that is no article loses only a short tail: teasers and comments may be what it lists."""
    last = kept.rfind(1)
    if not any(box.end > last for box in extras):
        return
    trimmed = kept.copy()
    for box in extras:
        clear(trimmed, box.start, box.end)
    prose = measures.prose.of(trimmed)
    end = trimmed.rfind(1) + 1
    items, covered = 0, len(kept)
    for box in reversed(extras):  # outer boxes come first this way
        if end <= box.start < covered:
            items, covered = items + 1, box.start
    if items < _LIST_ITEMS and prose.total >= max(_ARTICLE_BYTES, 2 * measures.text.between(end, last + 1)):
        clear(kept, end, len(kept))


def _leaves_out_data(
    container: Box, page: Outline, measures: Measures, kept: bytearray, headline: Box | None
) -> bool:
    """Whether a table or a code block stands beside the container, as a product's details do."""
    start = headline.start if headline else container.start
    return any(
        box.tag in _DATA
        and box.start >= start
        and not (holds(container, box) or holds(box, container))
        and kept[box.start]
        and measures.link_share(box) < 0.3
        for box in page.boxes
    )


def _content_box(page: Outline, measures: Measures, kept: bytearray, headline: Box | None) -> Box | None:
    """An element named as content, if it holds most of the text from the headline on."""
    boxes = _labelled(page, hints.CONTENT, kept)
    if not boxes:
        return None
    text = measures.text.of(kept)
    for box in boxes:
        if headline is None:
            if text.within(box) > 2 * (text.total - text.within(box)):
                return box
        elif holds(box, headline) and box.end > headline.end:
            is_most = box.hints & hints.REGION or text.within(box) > 2 * text.between(box.end, len(kept))
            if is_most and not _leaves_out_data(box, page, measures, kept, headline):
                return box
    return None

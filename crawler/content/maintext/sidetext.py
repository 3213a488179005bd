"""Find the text that is searchable but no part of the main text: what is hidden, and readers' comments."""

from itertools import compress

from onefold.crawler.content.maintext import hints
from onefold.crawler.content.maintext.measures import Measures
from onefold.crawler.content.maintext.outline import Box, Outline, clear, holds


def visible_blocks(page: Outline, measures: Measures) -> bytearray:
    """What a visitor sees without a click. If the whole content is hidden, a script is sure to show it."""
    hidden = [box for box in page.labelled if box.hints & hints.HIDDEN]
    visible = _outside(hidden, page)
    if not hidden:
        return visible
    landmarks = [box for box in page.labelled if box.hints & hints.MAIN]
    landmarks = landmarks or [box for box in page.headings if box.tag == "h1"]
    landmark = None if any(visible[box.start] for box in landmarks) else next(iter(landmarks), None)
    shows_text = _shows_text(page, measures, visible)

    def is_the_page(box: Box) -> bool:
        share = measures.text.within(box) / measures.text.total
        if landmark is not None and holds(box, landmark):
            return bool(landmark.hints & hints.MAIN) or share > 0.5
        return share > 0.9 and box.end - box.start > 1 and not shows_text

    return _outside([box for box in hidden if not is_the_page(box)], page)


def _outside(boxes: list[Box], page: Outline) -> bytearray:
    marks = bytearray(b"\1") * len(page.blocks)
    for box in boxes:
        clear(marks, box.start, box.end)
    return marks


def _shows_text(page: Outline, measures: Measures, visible: bytearray) -> bool:
    """Whether a sentence is in sight, or a heading with something under it."""
    headings = (box for box in page.headings if visible[box.start])
    return any(compress(measures.prose.values, visible)) or any(
        visible[box.end : box.end + 1] == b"\1" for box in headings
    )


def comments_in(page: Outline, measures: Measures, content: bytearray, headline: Box | None) -> list[Box]:
    """The comments under a post. With no post before them, as in a forum, they are the text itself."""
    comments = [box for box in page.labelled if box.hints & hints.COMMENTS and not holds(box, headline)]
    if not comments:
        return []
    outside = _outside(comments, page)
    first = headline.end if headline else 0
    posts = [
        max(box.start, first)
        for box in page.labelled
        if box.hints & (hints.ARTICLE | hints.ARTICLE_BODY) and box.end > first and outside[box.start]
    ]
    # With no article, a sentence counts as the post only if the comments lie in a section of their own.
    # Otherwise it may be a notice above a forum's thread.
    if not posts and not any(map(holds, comments[1:], comments)):
        return []
    if posts:
        opening = (number for number in range(min(posts), len(outside)) if content[number])
    else:
        opening = (number for number in range(first, len(outside)) if measures.prose.values[number])
    post = next((number for number in opening if outside[number] and content[number]), None)
    return [] if post is None else [box for box in comments if box.start > post]

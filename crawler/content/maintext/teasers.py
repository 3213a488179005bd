"""Keep the teasers for other products or posts out of the main text. They often change with each visit."""

import re
from functools import lru_cache

from onefold.crawler.content.maintext import hints
from onefold.crawler.content.maintext.measures import Measures
from onefold.crawler.content.maintext.outline import Box, Outline, holds

_ANNOUNCEMENT = re.compile(
    r"""(?:related|similar|recommended|suggested|complementary)\ (?:products|items|posts|articles|stories)
    |(?:(?:products|items)\ )?(?:you(?:'ve|\ have)?\ |your\ )?recently\ viewed(?:\ products|\ items)?
    |you\ (?:may|might|could)\ (?:also\ )?(?:like|enjoy|need|be\ interested\ in)(?:\ these)?
    |(?:customers|people|others)\b.{0,40}\ also\ (?:bought|viewed|liked|purchased).*
    |(?:frequently|often)\ bought\ together|recommended\ for\ you|more\ like\ this|pairs\ well\ with
    |(?:ähnliche|verwandte|empfohlene)\ (?:produkte|artikel|beiträge)|zuletzt\ angesehen.*
    |kunden\b.{0,40}\ (?:kauften|haben\ sich)\ .*|das\ könnte\ \w+\ auch\ (?:gefallen|interessieren)
    |(?:produits|articles)\ (?:similaires|apparentés|associés|recommandés)|vous\ aimerez\ .*aussi
    |(?:produits\ )?(?:récemment\ (?:consultés|vus)|(?:consultés|vus)\ récemment)
    |(?:productos|artículos|produtos)\ (?:relacionados|similares|recomendados)|vistos\ recie?ntemente
    |también\ te\ (?:puede|podría)\ (?:gustar|interesar)|prodotti\ (?:correlati|simili)|visti\ di\ recente
    |gerelateerde\ producten|(?:recent|laatst)\ bekeken|podobne\ produkty|ostatnio\ oglądane
    |похожие\ товары|вы\ (?:недавно\ )?смотрели
    |相关(?:产品|商品)|最近浏览|関連商品|最近(?:見た|チェックした)商品""",
    re.VERBOSE,
)
_ANNOUNCEMENT_CHARACTERS = 80
_MOST_ANNOUNCEMENTS = 20
_LINKED_SHARE = 0.1  # of a teaser's text


@lru_cache(maxsize=4096)
def _is_announcement(heading: str) -> bool:
    return _ANNOUNCEMENT.fullmatch(heading.lower().replace("’", "'").strip(" .…:!")) is not None


def announces_teasers(heading: str) -> bool:
    return len(heading) < _ANNOUNCEMENT_CHARACTERS and _is_announcement(heading)


def teasers_in(page: Outline, measures: Measures, content: bytearray, headline: Box | None) -> list[Box]:
    """The teasers that a class or a heading marks, unless they are all that the page is about."""
    boxes = [box for box in page.labelled if box.hints & hints.TEASERS]
    boxes += [_announced_by(box, page, measures) for box in page.teaser_headings[:_MOST_ANNOUNCEMENTS]]
    if not boxes or (headline is not None and announces_teasers(page.blocks[headline.start])):
        return []
    own = content.find(1, headline.end if headline else 0)
    return [
        box
        for box in boxes
        if not (holds(box, headline) or box.start <= own < box.end)
        and measures.link_share(box) > _LINKED_SHARE
    ]


def _announced_by(heading: Box, page: Outline, measures: Measures) -> Box:
    """A heading with the list after it, or with the row of like elements that each hold a link."""
    following = {box.start: box for box in page.boxes if box.start >= heading.end}  # the outermost wins
    end, first = heading.end, following.get(heading.end)
    if first is None:  # Only a plain line follows, and those have no box.
        return heading
    while (box := following.get(end)) and (box.tag, box.hints) == (first.tag, first.hints):
        if not measures.linked.within(box) or (box is not first and first.tag in ("ul", "ol", "table")):
            break
        end = box.end
    return Box(heading.start, end, heading.tag, hints.TEASERS)

"""Find the text around a page's content that may not be the site's own: a sidebar, a banner, a button.

Most of it is the template, so it is neither main text nor a detail. But it may be all that names a page's
town or price, so two pages of one site that differ there are not the same.
"""

from collections.abc import Iterator
from itertools import compress, count

from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content.maintext import hints
from onefold.crawler.content.maintext.measures import Measures
from onefold.crawler.content.maintext.outline import Box, Outline, clear, holds
from onefold.crawler.content.maintext.tags import LINE, SKIP, traits_of
from onefold.crawler.content.maintext.unlabelled import is_notice

_FRAME = hints.SITE | hints.FOOTER | hints.LOGO | hints.CONTENTS | hints.TOGGLE
_NOT_OF_THE_SUBJECT = _FRAME | hints.TEASERS | hints.COMMENTS | hints.HIDDEN | hints.NOSCRIPT
_FILTERS = "input[type=checkbox i], input[type=radio i]"
_MOST_ELEMENTS = 200
_TRAILS = "[class*=crumb i], [id*=crumb i], [aria-label*=crumb i]"
_TRAILS_TRIED = 4  # The first may be a wrapper of the whole page, such as <body class="has-breadcrumbs">.
_LONGEST_TRAIL = 400


def surroundings_in(page: Outline, measures: Measures, rest: bytearray, headline: Box | None) -> list[str]:
    """The lines among the skimmed ones and `rest`, which are neither main text nor details."""
    around = rest.copy()
    for box in page.boxes if 1 in around else ():
        is_left = around.find(1, box.start, box.end) >= 0 and not holds(box, headline)
        if is_left and _belongs_to_site(box.tag, box.hints, has_links=bool(measures.linked.within(box))):
            clear(around, box.start, box.end)
    text, linked = measures.text.values, measures.linked.values
    lines = [page.blocks[at] for at in compress(count(), around) if linked[at] < text[at]]
    return [line for line in (*lines, *page.skimmed_lines) if not is_notice(line)]


def skimmed_lines(furniture: list[LexborNode]) -> Iterator[str]:
    """The lines of skimmed furniture that may be surroundings."""
    waiting = furniture[::-1]
    for _ in range(_MOST_ELEMENTS + len(furniture)):
        if not waiting:
            return
        node = waiting.pop()
        kind, tag, found, trust_id, _ = traits_of(node)
        found = hints.of_element(found, node.attributes, trust_id)
        if tag in ("a", "script") or kind == SKIP or _belongs_to_site(tag, found, False):
            continue
        has_links = node.css_matches("a")
        if has_links and _belongs_to_site(tag, found, has_links):
            continue
        children = list(node.iter())
        if any(traits_of(child)[0] >= LINE for child in children) or node.css_matches("script,style"):
            line = node.text(deep=False)
            waiting += reversed(children)
        else:
            is_link = has_links and tag != "dd" and not node.text(deep=False).strip()
            line = "" if is_link or node.css_matches(_FILTERS) else node.text(separator=" ")
        if words := line.split():
            yield " ".join(words)


def last_breadcrumb(tree: LexborHTMLParser) -> str:
    """What follows the last link of the breadcrumbs. That names the page, and the links only a way to it."""
    for trail in tree.css(_TRAILS)[:_TRAILS_TRIED]:
        text, links = trail.text(), trail.css("a:not([aria-current])")
        if links and len(" ".join(text.split())) <= _LONGEST_TRAIL:
            name = links[-1].text()
            return " ".join((text.rpartition(name)[2] if name.strip() else text).split()).lstrip("›»>/|→·- ")
    return ""


def _belongs_to_site(tag: str, found: int, has_links: bool) -> bool:
    if tag == "button":
        return bool(found & (hints.TOGGLE | hints.HIDDEN))
    # A header with no link may be that of a card or of the page itself.
    is_menu = has_links and (tag in ("ul", "ol") or bool(found & (hints.MENU | hints.HEADER)))
    return is_menu or bool(found & _NOT_OF_THE_SUBJECT)

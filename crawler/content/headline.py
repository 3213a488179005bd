"""Tell a page's own headline from the site's name and from the headings of its furniture."""

import re

from onefold.crawler.content import hints
from onefold.crawler.content.measures import Measures
from onefold.crawler.content.outline import Box, Outline, clear, holds

_TITLE_SEPARATOR = re.compile(r"\s(?:[-–—·•»«>/~]|::|--)\s|[|｜]|:\s")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+/?|/|(?:\.\./)+|\./)(?:index\.\w+)?|index\.\w+")
_MOST_CANDIDATES = 40
_NEAR_BLOCKS = 3
_TAGLINE_BYTES = 200


def find_headline(page: Outline, measures: Measures, main: Box | None) -> tuple[Box | None, list[Box]]:
    """The heading that names this page, if one stands out, and those that name the site."""
    if not page.headings:
        return None, []
    in_content, off_header = _places(page, main)
    headings = [heading for heading in page.headings[:_MOST_CANDIDATES] if in_content[heading.start]]
    site_names = [heading for heading in headings if heading.hints & hints.LOGO]
    if headings and not (main and holds(main, headings[0])) and _links_home(headings[0], page):
        site_names.append(headings[0])
    headings = [heading for heading in headings if heading not in site_names]
    if main and headings and headings[0].tag == "h1" and holds(main, headings[0]):
        is_alone = len(headings) == 1 or headings[1].start > headings[0].end + 1
        if is_alone or page.title.startswith(page.blocks[headings[0].start]):
            return headings[0], site_names

    title = _letters(page.title)
    parts = [part for part in map(_letters, _TITLE_SEPARATOR.split(page.title[:300])) if part]
    candidates = [(heading, _letters(page.blocks[heading.start])) for heading in headings]
    titled = [(heading, text) for heading, text in candidates if _is_in_title(text, title, parts)]
    if len(titled) > 1 and _is_site_name_above(
        titled[0], titled[1], parts, measures, not off_header[titled[0][0].start]
    ):
        site_names.append(titled[0][0])
        candidates.remove(titled.pop(0))

    named = {heading.start for heading, _ in titled}
    inner = [heading for heading, _ in candidates if off_header[heading.start]]
    inner = [heading for heading in inner if main and holds(main, heading)] or inner
    for wanted in (
        lambda heading: heading.tag == "h1" and heading.start in named,
        lambda heading: heading.tag == "h1" or heading.start in named,
    ):
        if found := next(filter(wanted, inner), None):
            return _first_of_its_rank(found, inner, measures), site_names

    # Some templates put the page's headline in the site's header. The title then begins with it.
    for heading, text in titled:
        opens_content = main and inner and 0 <= inner[0].start - main.start < _NEAR_BLOCKS
        if heading.tag == "h1" and title.startswith(text) and not (text == title and opens_content):
            return heading, site_names
    return None, site_names


def _places(page: Outline, main: Box | None) -> tuple[bytearray, bytearray]:
    """For each block, whether it is outside plain furniture, and whether outside the site's header."""
    in_content = bytearray(b"\1") * len(page.blocks)
    off_header = in_content.copy()
    articles = [box for box in page.labelled if box.hints & (hints.ARTICLE | hints.CONTENT)][
        :_MOST_CANDIDATES
    ]
    for box in page.labelled:
        if holds(box, main):
            continue
        if box.hints & (hints.CERTAIN | hints.HIDDEN | hints.NOSCRIPT):
            if not (box.hints & hints.WIDGET and box.tag in ("button", "span")):
                clear(in_content, box.start, box.end)
        elif box.hints & (hints.HEADER | hints.LOGO | hints.MENU):
            is_own = (main and holds(main, box)) or any(holds(article, box) for article in articles)
            if not is_own:
                clear(off_header, box.start, box.end)
    return in_content, off_header


def _links_home(heading: Box, page: Outline) -> bool:
    """Whether a heading is a link to the home page, as a logo is."""
    return any(
        anchor.start == heading.start
        and anchor.text == page.blocks[heading.start]
        and _HOME.fullmatch(anchor.href)
        for anchor in page.anchors
    )


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text[:300]).casefold()


def _is_in_title(text: str, title: str, parts: list[str]) -> bool:
    return bool(text) and (text in parts or (text in title and len(text) * 3 >= len(title)))


def _is_site_name_above(
    first: tuple[Box, str], second: tuple[Box, str], parts: list[str], measures: Measures, is_in_header: bool
) -> bool:
    """Whether two headings are the two ends of a title such as "Kettles | Shop", with little between."""
    if first[1] == second[1] or len(parts) < 2:
        return False
    # Titles more often end with the site's name than begin with it.
    may_begin = first[0].tag == second[0].tag or len(first[1]) < len(second[1]) or is_in_header
    if first[1] != parts[-1] and not (first[1] == parts[0] and may_begin):
        return False
    return measures.unlinked(first[0].end, second[0].start) < _TAGLINE_BYTES


def _first_of_its_rank(found: Box, headings: list[Box], measures: Measures) -> Box | None:
    """A heading far down the text, under an equal or higher one, is that of a section."""
    for heading in headings:
        if heading is found:
            break
        if heading.tag <= found.tag and measures.unlinked(heading.end, found.start) >= _TAGLINE_BYTES:
            return heading
    return found

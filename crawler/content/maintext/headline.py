"""Tell a page's own headline from the site's name and from the headings of its furniture."""

import re

from msgspec import Struct

from onefold.crawler.content.maintext import hints
from onefold.crawler.content.maintext.measures import Measures
from onefold.crawler.content.maintext.outline import Box, Outline, clear, holds
from onefold.dedup.same.names import segments

_NOT_A_LETTER = re.compile(r"[\W_]+")
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+/?|/|(?:\.\./)+|\./)(?:index\.\w+)?|index\.\w+")
_MOST_CANDIDATES = 40
_COMPARED_CHARACTERS = 300
_SITE_NAME_LETTERS = 40
_NEAR_BLOCKS = 3
_TAGLINE_BYTES = 200

# Where a block stands, from the least likely place for a headline to the most.
_FURNITURE, _SITE_HEADER, _ANYWHERE, _CONTENT = range(4)


class _Candidate(Struct, gc=False):
    box: Box
    letters: str
    place: int
    is_in_title: bool


def find_headline(page: Outline, measures: Measures, main: Box | None) -> tuple[Box | None, list[Box]]:
    """The heading that names this page, if one stands out, and those that name the site."""
    if not page.headings:
        return None, []
    places = _places(page, main)
    headings = [box for box in page.headings[:_MOST_CANDIDATES] if places[box.start] != _FURNITURE]
    site_names = [box for box in headings if box.hints & hints.LOGO]
    if headings and places[headings[0].start] != _CONTENT and _links_home(headings[0], page):
        site_names.append(headings[0])
    headings = [box for box in headings if box not in site_names]
    if headings and headings[0].tag == "h1" and places[headings[0].start] == _CONTENT:
        return headings[0], site_names

    title = _letters(page.title)
    parts = list(filter(None, map(_letters, segments(page.title[:_COMPARED_CHARACTERS]))))
    candidates = []
    for box in headings:
        letters = _letters(page.blocks[box.start])
        is_in_title = letters in parts or (letters in title and 3 * len(letters) >= len(title) > 0)
        candidates.append(_Candidate(box, letters, places[box.start], is_in_title))
    if candidates and _names_the_site(candidates, parts, measures, main):
        site_names.append(candidates.pop(0).box)

    inner = [candidate for candidate in candidates if candidate.place > _SITE_HEADER]
    standing_out = [candidate for candidate in inner if candidate.box.tag == "h1" or candidate.is_in_title]
    if standing_out:
        best = max(standing_out, key=lambda c: (c.box.tag == "h1" and c.is_in_title, c.place == _CONTENT))
        return _first_of_its_rank(best, inner, measures), site_names
    return _headline_in_header(candidates, inner, title, main), site_names


def possible_headline(page: Outline) -> Box | None:
    """An <h1> that the title begins with. It may name the site, but what it heads may be the page's own."""
    title, ones = _letters(page.title), (box for box in page.headings[:_MOST_CANDIDATES] if box.tag == "h1")
    return next((box for box in ones if title.startswith(_letters(page.blocks[box.start]) or " ")), None)


def plain_headline(blocks: list[str], title: str) -> str:
    """On a page without heading elements, the opening block that a title such as "Tides | Co" begins with."""
    first, *rest = map(_letters, segments(title[:_COMPARED_CHARACTERS]))
    opening = {_letters(block): block for block in blocks[: min(_NEAR_BLOCKS, len(blocks) - 1)]}
    # A title's shortest part may be the site's name, and so may either when the page opens with two.
    is_clear = first and opening.keys().isdisjoint(rest) and (not rest or len(first) > min(map(len, rest)))
    return opening.get(first, "") if is_clear else ""


def _places(page: Outline, main: Box | None) -> bytearray:
    places = bytearray([_ANYWHERE]) * len(page.blocks)
    for box in reversed(page.labelled):  # outer boxes come first this way
        place = None
        if box.hints & (hints.MAIN | hints.ARTICLE) and (places[box.start] != _FURNITURE or holds(box, main)):
            place = _CONTENT if main is None or holds(main, box) else None
        elif holds(box, main) or box.tag in ("button", "span"):
            continue
        elif box.hints & (hints.CERTAIN | hints.HIDDEN | hints.NOSCRIPT):
            clear(places, box.start, box.end)
        elif box.hints & (hints.HEADER | hints.LOGO | hints.MENU) and places[box.start] == _ANYWHERE:
            place = None if _is_in_named_content(box, page) else _SITE_HEADER
        if place is not None:
            places[box.start : box.end] = bytes([place]) * (box.end - box.start)
    return places


def _is_in_named_content(box: Box, page: Outline) -> bool:
    outermost = page.labelled[-_MOST_CANDIDATES:]
    return any(other.hints & hints.CONTENT and other is not box and holds(other, box) for other in outermost)


def _links_home(heading: Box, page: Outline) -> bool:
    """Whether a heading is a link to the home page, as a logo is."""
    text = page.blocks[heading.start]
    return any(
        a.start == heading.start and a.text == text and _HOME.fullmatch(a.href) for a in page.hyperlinks
    )


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text[:_COMPARED_CHARACTERS]).casefold()


def _names_the_site(
    candidates: list[_Candidate], parts: list[str], measures: Measures, main: Box | None
) -> bool:
    """Whether the first heading is the site's name, going by a title such as "Kettles | Shop"."""
    first = candidates[0]
    if first.place == _CONTENT or len(first.letters) > _SITE_NAME_LETTERS:
        return False
    ends_title = len(parts) > 1 and first.letters == parts[-1] != parts[0]
    if main is not None and (ends_title or (parts and not first.is_in_title)):
        return True
    second = next((c for c in candidates[1:] if c.is_in_title and c.letters != first.letters), None)
    if second is None or measures.unlinked(first.box.end, second.box.start) >= _TAGLINE_BYTES:
        return False
    if not first.is_in_title:
        return second.letters == parts[0]
    # Titles more often end with the site's name than begin with it.
    is_likely = first.place == _SITE_HEADER or first.box.tag == second.box.tag or second.place == _CONTENT
    return ends_title or (
        first.letters == parts[0] and (is_likely or len(first.letters) < len(second.letters))
    )


def _first_of_its_rank(found: _Candidate, candidates: list[_Candidate], measures: Measures) -> Box:
    """A heading far down the text, under an equal or higher one, is that of a section."""
    for other in candidates[: candidates.index(found)]:
        is_peer = other.box.tag <= found.box.tag and other.place >= found.place
        if is_peer and measures.unlinked(other.box.end, found.box.start) >= _TAGLINE_BYTES:
            return other.box
    return found.box


def _headline_in_header(
    candidates: list[_Candidate], inner: list[_Candidate], title: str, main: Box | None
) -> Box | None:
    """Some templates put the page's headline in the site's header. The title then begins with it."""
    opens_content = bool(main and inner and 0 <= inner[0].box.start - main.start < _NEAR_BLOCKS)
    for candidate in candidates:
        if candidate.box.tag == "h1" and candidate.is_in_title and title.startswith(candidate.letters):
            # It may be the site's name after all, so the content's own opening or the title is safer.
            is_best = not opens_content if candidate.letters == title else bool(inner)
            return candidate.box if is_best else None
    return None

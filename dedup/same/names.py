"""How two pages' headlines and titles differ, and what explains that."""

import re
from collections.abc import Iterator

from onefold.dedup.same.alignment import Side, without_section_number
from onefold.dedup.same.key import Wording
from onefold.dedup.same.outcomes import Difference, Explanation
from onefold.dedup.same.tokens import tokens, with_plain_signs, words
from onefold.dedup.urls.versions import split_version, without_labels

_OPENING_LINES = 3
_REWRITTEN_WORDS = 3
_SEPARATOR = re.compile(r" (?:[-–—·•»«>/~]|--) | ?[|｜] ?| ?::? ")
_CHAPTER = re.compile(r"^(?:Chapter |Part |Appendix )?(?:\d+|[A-Z]+)\.\s+")
_PRINT = r"print(?:able|(?:er)?[- ]friendly)?(?: (?:view|version|page|preview))?"
_PRINT_MARK = re.compile(rf" ?[(\[]{_PRINT}[)\]]|^{_PRINT}(?::| [-–—|]) | [-–—|] {_PRINT}$", re.IGNORECASE)


def without_print_mark(name: str) -> str:
    """The "Tides" of "Tides (print version)"."""
    return _PRINT_MARK.sub("", name) or name


def plain_name(name: str) -> str:
    return without_print_mark(with_plain_signs(name))


def bare_name(name: str, versions: list[str], url: str) -> str:
    """A heading or title, less a print mark and the label of its own version."""
    return without_labels(plain_name(name), versions, split_version(url).place)


def segments(title: str) -> list[str]:
    """The "Kettle" and the "Acme" of "Kettle | Acme"."""
    return _SEPARATOR.split(title)


def without_site_name(title: str, heading: str) -> str:
    """The site's name is taken to be the last part of the title, or the first if the heading is the last."""
    parts = segments(title)
    if len(parts) == 1:
        return title
    return " ".join(parts[1:] if parts[-1] == heading else parts[:-1])


def site_words(side: Side) -> set[str]:
    """The words by which a page's site is known: its host's name, and its name in the title."""
    title, headline = side.wording.title, _headline(side.wording)
    hosts = {label for site in side.sites for label in site.split(".")[:-1] if label.isalpha()}
    return hosts | (words(title) - words(without_site_name(title, headline)) - words(headline))


def headline_line(wording: Wording) -> int | None:
    """A headline in a plain <div> is part of the main text. It is known by the title, which repeats it."""
    if wording.document.heading:
        return None
    names = {wording.title, *segments(wording.title)}
    opening = wording.printed[: min(_OPENING_LINES, wording.main)]
    return next((at for at, line in enumerate(opening) if line in names), None)


def _headline(wording: Wording) -> str:
    at = headline_line(wording)
    return wording.document.heading if at is None else wording.printed[at]


def name_differences(
    first: Side, second: Side, *, reprinted: bool, versioned: bool, is_view: bool
) -> Iterator[Difference]:
    sides = first, second
    headlines = [_headline(side.wording) for side in sides]
    titles = [side.wording.title for side in sides]
    for names in (headlines, titles):
        if names[0] == names[1]:
            continue
        explanation = _respelled(names, sides, versioned=versioned)
        if not explanation and is_view:
            explanation = Explanation.VIEW
        elif not explanation and reprinted:
            is_reprint = _is_new_headline(*names) if names is headlines else _is_new_title(first, second)
            explanation = Explanation.REPRINT if is_reprint else None
        elif not explanation and names is titles and _adds_site_name(first, second):
            explanation = Explanation.TYPOGRAPHY
        yield Difference(names[0], names[1], explanation)


def _respelled(names: list[str], sides: tuple[Side, Side], *, versioned: bool) -> Explanation | None:
    if tokens(names[0]) == tokens(names[1]):
        return Explanation.TYPOGRAPHY
    names = [without_print_mark(name) for name in names]
    if tokens(names[0]) == tokens(names[1]):
        return Explanation.VIEW
    ours, theirs = (
        without_labels(
            without_section_number(name), side.versions or ["current"], split_version(side.wording.url).place
        )
        for name, side in zip(names, sides, strict=True)
    )
    return Explanation.VERSION if versioned and tokens(ours) == tokens(theirs) else None


def _adds_site_name(first: Side, second: Side) -> bool:
    """Whether one title only adds words that say nothing of the subject, since the page has them anyway."""
    shorter, longer = sorted((first, second), key=lambda side: len(side.wording.title))
    ours, theirs = (words(without_print_mark(side.wording.title)) for side in (shorter, longer))
    document = shorter.wording.document
    known = words(f"{' '.join(shorter.sites)} {document.heading}") | _frame_words(longer)
    return ours < theirs and theirs - ours <= known


def _frame_words(side: Side) -> set[str]:
    """The site's name: the last part of the title, if the header or footer has that too."""
    *others, last = segments(side.wording.title)
    return words(last) if others and last in side.wording.document.other else set()


def _is_new_headline(first: str, second: str) -> bool:
    """Whether it was written anew, renumbered or left out. A changed word or two make another subject."""
    names = [without_section_number(name) for name in (first, second)]
    if not all(names) or any(tokens(_CHAPTER.sub("", a)) == tokens(b) for a, b in (names, names[::-1])):
        return True
    ours, theirs = map(words, names)
    own = ours - theirs, theirs - ours
    have_own_figures = all(any(word[0].isdigit() for word in each) for each in own)
    if not all(own) or (have_own_figures and ours & theirs):
        return False
    # Two characters of Chinese or Japanese make about one word.
    most = max(sum(0.5 if len(word) == 1 and not word.isascii() else 1 for word in each) for each in own)
    return most >= _REWRITTEN_WORDS and max(map(len, own)) >= 2 * len(ours & theirs)


def _is_new_title(first: Side, second: Side) -> bool:
    """Two sites may word a title differently, but not put one word of the subject for another."""
    ours, theirs = (
        without_site_name(side.wording.title, _headline(side.wording)) for side in (first, second)
    )
    shown = words(f"{_headline(first.wording)} {_headline(second.wording)}")
    shown |= site_words(first) | site_words(second)
    has_own_words = words(ours) - words(theirs) - shown and words(theirs) - words(ours) - shown
    return not has_own_words or _is_new_headline(ours, theirs)

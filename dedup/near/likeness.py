"""Whether two texts are alike: they overlap enough and have one subject. Such texts are one result."""

import re
from enum import StrEnum

from onefold.dedup.near.texts import LoadedText, Overlap
from onefold.dedup.same.compare import stand_in_one_place
from onefold.dedup.same.names import bare_name, plain_name, segments, without_site_name
from onefold.dedup.text.words import KIND, PLAIN, hash_words
from onefold.dedup.urls import clues
from onefold.dedup.urls.views import view_of

MIN_WORDS = 20
"""Below this a single word is the content, so only the same text folds."""
_MIN_VARIETY = 0.2  # distinct shingles for each word; a table of noughts has fewer
_VARIETY_WORDS = 2000  # A longer text may repeat itself, and still says enough.
_OWN_SHINGLES = 12  # more than a date or a counter makes
_OWN_ITEMS = 3  # more blocks than an advertisement has
_PAGER = re.compile(
    r"^\W{0,4}(?:next|prev|previous|older|newer|weiter|zurück|suivant|précédent|siguiente|anterior)"
    r"(?: (?:page|posts|entries|results|next))?\W{0,4}$"
    r"|^[«»‹›]{1,2}$"
    r"|\bpage \d+ (?:of|/) \d+"
    r"|(?<!\S)1[\s|·]{1,3}2(?!\S)",
    re.IGNORECASE | re.MULTILINE,
)


class Obstacle(StrEnum):
    """What makes two pages different, rather than variants."""

    OVERLAP = "overlap"
    HEADING = "heading"
    SUBJECT = "subject"
    NAMESAKE = "namesake"
    SHORT = "short"
    REPETITIVE = "repetitive"
    PAGINATION = "pagination"


def obstacle_between(first: LoadedText, second: LoadedText, threshold: float) -> Obstacle | None:
    """None if they are alike."""
    overlap = Overlap.of(first, second)
    if overlap.similarity < threshold:
        return Obstacle.OVERLAP
    if _have_two_headings(first, second):
        return Obstacle.HEADING
    if first.about.subject == second.about.subject and _have_two_subjects(first, second):
        return Obstacle.SUBJECT
    if _names_only_itself(first, second) and _names_only_itself(second, first):
        return Obstacle.NAMESAKE
    if min(len(first.words), len(second.words)) < MIN_WORDS:
        return Obstacle.SHORT
    if _is_repetitive(first) or _is_repetitive(second):
        return Obstacle.REPETITIVE
    return Obstacle.PAGINATION if _are_pages_of_a_list(first, second, overlap) else None


def title_of(text: LoadedText) -> str:
    return bare_name(text.document.title or text.document.heading, text.versions, text.about.url)


def tell_apart(our_name: str, their_name: str, first: LoadedText, second: LoadedText) -> bool:
    """Whether each of two names has a word of its own that is also far commoner in its own text."""
    ours, theirs = (set(hash_words(name).tolist()) for name in (our_name, their_name))
    return _has_own_word(ours - theirs, first, second) and _has_own_word(theirs - ours, second, first)


def _has_own_word(words: set[int], text: LoadedText, other: LoadedText) -> bool:
    """A figure or a date in a name marks a variant, and no other subject."""
    counts = ((text.counts[word], other.counts[word]) for word in words if word & int(KIND) == PLAIN)
    return any(here >= (1.5 * there + 2 if there else 1) for here, there in counts)


def _have_two_headings(first: LoadedText, second: LoadedText) -> bool:
    """Headings "TLS 1.2" and "TLS 1.3" have one subject only if they are two versions of one page."""
    if first.about.subject != second.about.subject:
        return not set(first.about.locales).isdisjoint(second.about.locales)
    printed = {plain_name(text.document.heading) for text in (first, second)}
    return len(printed) > 1 and all(printed) and not stand_in_one_place(first, second)


def _have_two_subjects(first: LoadedText, second: LoadedText) -> bool:
    """Under a heading such as "Product details" or the site's name, something else names the subject."""
    if _titles_differ(first, second):
        return True
    if not (first.document.heading or second.document.heading):
        ours, theirs = (clues.file_words(text.about.url) for text in (first, second))
        if tell_apart(ours, theirs, first, second):
            return True
    return first.shares_site_with(second) and (
        tell_apart(_subheading(first), _subheading(second), first, second)
        or _are_forms_for_two_pages(first, second)
    )


def _titles_differ(first: LoadedText, second: LoadedText) -> bool:
    heading, titles = first.about.subject, [title_of(first), title_of(second)]
    if titles[0] == titles[1]:
        return False
    if all(segments(title)[1:][-1:] == [heading] for title in titles) and first.shares_site_with(second):
        return True  # "Kettle | Acme" and "Toaster | Acme", both under "Acme"
    if heading and all(heading in title for title in titles):
        return False  # "Kettle, red" and "Kettle, blue", both under "Kettle"
    if not first.shares_site_with(second):
        titles = [without_site_name(title, heading) for title in titles]
    return tell_apart(titles[0], titles[1], first, second)


def _subheading(text: LoadedText) -> str:
    return "".join(line for line in text.wording.own_lines[:1] if line in text.document.headings)


def _are_forms_for_two_pages(first: LoadedText, second: LoadedText) -> bool:
    ours, theirs = view_of(first.about.url), view_of(second.about.url)
    if not (ours and theirs and ours.kind == theirs.kind == "comments"):
        return False
    return set(ours.pages).isdisjoint(theirs.pages)


def _names_only_itself(text: LoadedText, other: LoadedText) -> bool:
    """Whether it gives the full name that its URL spells, such as java.sql.Date, and the other does not."""
    name = clues.qualified_name(text.about.url, text.about.subject)
    return text.share_of(name) == 1 > other.share_of(name)


def _is_repetitive(text: LoadedText) -> bool:
    return len(text.shingles) < _MIN_VARIETY * min(len(text.words), _VARIETY_WORDS)


def _are_pages_of_a_list(first: LoadedText, second: LoadedText, overlap: Overlap) -> bool:
    if not first.shares_site_with(second) and title_of(first) != title_of(second):
        return False  # A mirror keeps its titles, and a newspaper adds its own pager to a reprint.
    own = min(overlap.first, overlap.second) - overlap.shared
    if first.about.page_number != second.about.page_number:
        return own > 0  # The last page may have a single item.
    return own >= _OWN_SHINGLES and _has_own_items(first, second) and _has_own_items(second, first)


def _has_own_items(text: LoadedText, other: LoadedText) -> bool:
    """Whether it shows a pager, and blocks that the other lacks even in an edited form."""
    if not _PAGER.search(f"{text.document.other}\n{text.document.text}"):
        return False
    unmatched = set(text.wording.own_lines).difference(other.wording.own_lines)
    return sum(other.share_of(block) < 0.5 for block in unmatched) >= _OWN_ITEMS

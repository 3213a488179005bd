"""Whether two texts are alike: they overlap enough and have one subject. Such texts are one result."""

import re
from collections import Counter
from enum import StrEnum

from onefold.dedup.near.overlap import Body, Overlap
from onefold.dedup.same.names import segments, without_print_mark, without_site_name
from onefold.dedup.same.tokens import with_plain_signs
from onefold.dedup.states import observed
from onefold.dedup.text.words import KIND, PLAIN, hash_words
from onefold.dedup.urls import clues
from onefold.dedup.urls.keys import path_of, site_of
from onefold.dedup.urls.versions import split_version, without_labels
from onefold.dedup.urls.views import view_of
from onefold.store.clusters import Text
from onefold.store.records import Page

MIN_WORDS = 20
"""Below this a single word is the content, so only the same text folds."""
_MIN_VARIETY = 0.2  # distinct shingles for each word; a table of noughts has fewer
_VARIETY_WORDS = 2000  # a long text may repeat itself, and still says enough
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


def describe(pages: list[Page], heading: str) -> Text:
    """A text as the pages that hold it describe it, whatever their order."""
    urls = [page.url for page in pages]
    versions = sorted({split_version(url).version for url in urls})
    first = min(pages, key=lambda page: (len(page.url), page.url))
    seen = observed(first)

    def name(printed: str) -> str:
        return without_labels(_plain_name(printed), versions, split_version(first.url).place)

    subject = name(heading) or name(seen.title)
    return Text(
        subject=subject,
        title=name(seen.title),
        sites=sorted(set(map(site_of, urls))),
        areas=sorted({f"{site_of(url)} {clues.language_of(url)}" for url in urls}),
        part=min(map(clues.part_of, urls)),
        url=first.url,
        document=seen.document,
        time=seen.time,
        qualified_name=max(clues.qualified_name(url, subject) for url in urls),
        versions=versions if any(versions) else [],
    )


def _plain_name(name: str) -> str:
    return without_print_mark(with_plain_signs(name))


def obstacle_between(
    first: Text, second: Text, bodies: tuple[Body, Body], threshold: float
) -> Obstacle | None:
    overlap = Overlap.of(*bodies)
    if overlap.similarity < threshold:
        return Obstacle.OVERLAP
    return _Pair(first, second, bodies, overlap).obstacle()


def tell_apart(first: str, second: str, bodies: tuple[Body, Body]) -> bool:
    """Whether each of two names has a word of its own that is also far commoner in its own text."""
    ours, theirs = (set(hash_words(name).tolist()) for name in (first, second))
    if ours <= theirs or theirs <= ours:
        return False
    here, there = (body.counts for body in bodies)
    return _has_own_word(ours - theirs, here, there) and _has_own_word(theirs - ours, there, here)


def _has_own_word(words: set[int], here: Counter[int], there: Counter[int]) -> bool:
    """A figure or a date in a name marks a variant, and no other subject."""
    plain = (word for word in words if word & int(KIND) == PLAIN)
    return any(here[word] >= (1.5 * there[word] + 2 if there[word] else 1) for word in plain)


class _Pair:
    """Two texts that overlap enough."""

    def __init__(self, first: Text, second: Text, bodies: tuple[Body, Body], overlap: Overlap) -> None:
        self._first, self._second = first, second
        self._bodies = bodies
        self._on_one_site = not set(first.sites).isdisjoint(second.sites)
        self._overlap = overlap

    def obstacle(self) -> Obstacle | None:
        if self._have_two_headings():
            return Obstacle.HEADING
        if self._first.subject == self._second.subject and self._have_two_subjects():
            return Obstacle.SUBJECT
        if self._are_namesakes():
            return Obstacle.NAMESAKE
        if any(len(body.words) < MIN_WORDS for body in self._bodies):
            return Obstacle.SHORT
        if any(map(_is_repetitive, self._bodies)):
            return Obstacle.REPETITIVE
        return Obstacle.PAGINATION if self._are_pages_of_a_list() else None

    def _have_two_headings(self) -> bool:
        """Only at one place in a manual are "TLS 1.2" and "TLS 1.3" one heading with two labels."""
        if self._first.subject != self._second.subject:
            return not set(self._first.areas).isdisjoint(self._second.areas)
        printed = {_plain_name(body.document.heading) for body in self._bodies}
        places = {path_of(split_version(text.url).place) for text in (self._first, self._second)}
        return len(printed) > 1 and all(printed) and len(places) > 1

    def _have_two_subjects(self) -> bool:
        """Under a heading such as "Product details" or the site's name, something else names the subject."""
        return (
            self._titles_differ()
            or self._subheadings_differ()
            or self._file_names_differ()
            or self._are_forms_for_two_pages()
        )

    def _are_forms_for_two_pages(self) -> bool:
        ours, theirs = view_of(self._first.url), view_of(self._second.url)
        if not (self._on_one_site and ours and theirs and ours.kind == theirs.kind == "comments"):
            return False
        return set(ours.pages).isdisjoint(theirs.pages)

    def _titles_differ(self) -> bool:
        heading, titles = self._first.subject, [self._first.title, self._second.title]
        if titles[0] == titles[1]:
            return False
        if all(segments(title)[1:][-1:] == [heading] for title in titles) and self._on_one_site:
            return True  # "Kettle | Acme" and "Toaster | Acme", both under "Acme"
        if heading and all(heading in title for title in titles):
            return False  # "Kettle, red" and "Kettle, blue", both under "Kettle"
        if not self._on_one_site:
            titles = [without_site_name(title, heading) for title in titles]
        return tell_apart(titles[0], titles[1], self._bodies)

    def _subheadings_differ(self) -> bool:
        ours, theirs = (
            "".join(block for block in body.blocks[:1] if block in body.document.headings)
            for body in self._bodies
        )
        return self._on_one_site and tell_apart(ours, theirs, self._bodies)

    def _file_names_differ(self) -> bool:
        if any(body.document.heading for body in self._bodies):
            return False
        ours, theirs = (clues.file_words(text.url) for text in (self._first, self._second))
        return tell_apart(ours, theirs, self._bodies)

    def _are_namesakes(self) -> bool:
        """Whether each text gives the full name that its own URL spells, and the other does not."""
        our_name, their_name = self._first.qualified_name, self._second.qualified_name
        if not (our_name and their_name):
            return False
        ours, theirs = self._bodies
        name_themselves = ours.holds(our_name) and theirs.holds(their_name)
        return name_themselves and not (ours.holds(their_name) or theirs.holds(our_name))

    def _are_pages_of_a_list(self) -> bool:
        if not self._on_one_site and self._first.title != self._second.title:
            return False  # A mirror keeps its titles, and a newspaper adds its own pager to a reprint.
        less = min(self._overlap.unshared)
        if self._first.part != self._second.part:
            return less > 0  # The last page may have a single item.
        ours, theirs = self._bodies
        return (
            less >= _OWN_SHINGLES
            and ours.adds_blocks_to(theirs, _OWN_ITEMS)
            and theirs.adds_blocks_to(ours, _OWN_ITEMS)
            and all(_PAGER.search(f"{body.document.other}\n{body.document.text}") for body in self._bodies)
        )


def _is_repetitive(body: Body) -> bool:
    return len(body.shingles) < _MIN_VARIETY * min(len(body.words), _VARIETY_WORDS)

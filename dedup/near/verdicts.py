"""Whether two texts are one page. A fingerprint only proposes a pair; these checks decide."""

from functools import cached_property
from typing import Literal, NamedTuple

from onefold.dedup.near.facts import Fact, Side, differing_fact
from onefold.dedup.near.overlap import Body, Overlap
from onefold.dedup.text import headings
from onefold.dedup.urls import clues
from onefold.dedup.urls.keys import path_of, site_of
from onefold.dedup.urls.versions import split_version, without_labels
from onefold.dedup.urls.views import view_of
from onefold.store.records import Page, Text

MIN_WORDS = 20
"""Below this a single word is the content, so only the same text folds."""
MIN_VARIETY = 0.2
"""Distinct shingles for each word, below which a text such as a table of noughts is too repetitive."""
_VARIETY_WORDS = 2000  # a long text may repeat itself, and still says enough
OWN_SHINGLES = 12
"""Unshared shingles that are more than a date or a counter."""
OWN_ITEMS = 3
"""Unshared blocks that are more than an advertisement."""

Obstacle = Literal[
    "overlap", "heading", "subject", "namesake", "short", "repetitive", "pagination", "translation", "fact"
]


class Verdict(NamedTuple):
    similarity: float
    obstacle: Obstacle | None
    fact: Fact | None = None


def describe(pages: list[Page], heading: str) -> Text:
    """A text as the pages that hold it describe it, whatever their order."""
    seen = [page.seen for page in pages if page.seen]
    urls = [page.url for page in pages]
    versions = sorted({split_version(url).version for url in urls})
    url = min(urls, key=lambda url: (len(url), url))

    def name(printed: str) -> str:
        return without_labels(headings.without_print_mark(printed), versions, split_version(url).place)

    title = min(name(observation.title) for observation in seen)
    subject = name(heading) or title
    return Text(
        subject=subject,
        title=title,
        sites=sorted(set(map(site_of, urls))),
        part=min(map(clues.part_of, urls)),
        document=min(observation.document for observation in seen),
        qualified_name=max(clues.qualified_name(url, subject) for url in urls),
        url=url,
        versions=versions if any(versions) else [],
    )


def judge(first: Text, second: Text, bodies: tuple[Body, Body], threshold: float) -> Verdict:
    overlap = Overlap.of(*bodies)
    if overlap.similarity < threshold:
        return Verdict(overlap.similarity, "overlap")
    if obstacle := _Pair(first, second, bodies, overlap).obstacle():
        return Verdict(overlap.similarity, obstacle)
    fact = fact_between(first, second, bodies)
    return Verdict(overlap.similarity, "fact" if fact else None, fact)


def fact_between(first: Text, second: Text, bodies: tuple[Body, Body]) -> Fact | None:
    sides = Side(bodies[0], first.versions, first.url), Side(bodies[1], second.versions, second.url)
    return differing_fact(*sides, on_one_site=_share_a_site(first, second))


def _share_a_site(first: Text, second: Text) -> bool:
    return not set(first.sites).isdisjoint(second.sites)


class _Pair:
    """Two texts that overlap enough."""

    def __init__(self, first: Text, second: Text, bodies: tuple[Body, Body], overlap: Overlap) -> None:
        self._first, self._second = first, second
        self._bodies = bodies
        self._on_one_site = _share_a_site(first, second)
        self._overlap = overlap

    def obstacle(self) -> Obstacle | None:
        if self._have_two_headings():
            return "heading"
        if self._have_two_subjects():
            return "subject"
        if self._are_namesakes():
            return "namesake"
        if any(len(body.words) < MIN_WORDS for body in self._bodies):
            return "short"
        if any(map(_is_repetitive, self._bodies)):
            return "repetitive"
        if self._are_pages_of_a_list():
            return "pagination"
        if self._are_translations():
            return "translation"
        return None

    @cached_property
    def _counts(self) -> headings.Counts:
        """Across sites a headline may be rewritten, so it does not count as part of the text."""
        ours, theirs = self._bodies
        if self._on_one_site:
            return ours.counts, theirs.counts
        return ours.counts_without_headline, theirs.counts_without_headline

    def _have_two_headings(self) -> bool:
        """Only at one place in a manual are "TLS 1.2" and "TLS 1.3" one heading with two labels."""
        if self._first.subject != self._second.subject:
            return self._on_one_site
        printed = {headings.without_print_mark(body.document.heading) for body in self._bodies}
        places = {path_of(split_version(text.url).place) for text in (self._first, self._second)}
        return len(printed) > 1 and all(printed) and len(places) > 1

    def _have_two_subjects(self) -> bool:
        if self._first.subject != self._second.subject:
            return headings.name_two_subjects(self._first.subject, self._second.subject, self._counts)
        # A shared heading may be "Product details" or the site's name. Then something else names the subject.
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
        if not self._on_one_site:
            titles = [headings.without_site_name(title, heading) for title in titles]
        elif all(headings.segments(title)[1:][-1:] == [heading] for title in titles):
            return True  # "Kettle | Acme" and "Toaster | Acme", both under "Acme"
        return headings.tell_apart(titles[0], titles[1], self._counts)

    def _subheadings_differ(self) -> bool:
        ours, theirs = (body.subheading for body in self._bodies)
        if ours == theirs or not self._on_one_site or headings.has_date(f"{ours} {theirs}"):
            return False
        return headings.tell_apart(ours, theirs, self._counts)

    def _file_names_differ(self) -> bool:
        if any(body.document.heading for body in self._bodies):
            return False
        ours, theirs = (clues.file_words(text.url) for text in (self._first, self._second))
        return headings.tell_apart(ours, theirs, self._counts)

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
            return False  # a mirror keeps its titles; a newspaper adds its own pager and byline to a reprint
        less, more = sorted(self._overlap.unshared)
        if self._first.part != self._second.part:
            return less > 0 and more >= OWN_SHINGLES  # the last page may have a single item
        ours, theirs = self._bodies
        return (
            less >= OWN_SHINGLES
            and ours.adds_blocks_to(theirs, OWN_ITEMS)
            and theirs.adds_blocks_to(ours, OWN_ITEMS)
            and ours.has_pager
            and theirs.has_pager
        )

    def _are_translations(self) -> bool:
        if min(self._overlap.unshared) < OWN_SHINGLES:
            return False
        languages = {clues.language_of(text.url) for text in (self._first, self._second)}
        if "" in languages:
            # A site's unmarked pages are most often English, and another site's may be in any language.
            return self._on_one_site and bool(languages - {"", "en"})
        return len(languages) > 1


def _is_repetitive(body: Body) -> bool:
    return len(body.shingles) < MIN_VARIETY * min(len(body.words), _VARIETY_WORDS)

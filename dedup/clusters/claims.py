"""When a site is believed that one page is another: by rel=canonical, or by the URL of a view."""

from collections.abc import Iterator

from msgspec.structs import replace

from onefold.dedup.near.copies import Copies
from onefold.dedup.near.likeness import MIN_WORDS, obstacle_between, title_of
from onefold.dedup.near.texts import LoadedText, Overlap, TextReader, text_id
from onefold.dedup.same.compare import Claim, are_same
from onefold.dedup.same.names import segments
from onefold.dedup.states import canonical_of, has_words, observed
from onefold.dedup.text.shingles import among, shingles
from onefold.dedup.text.words import hash_words
from onefold.dedup.urls.keys import path_of, seen_key
from onefold.dedup.urls.views import View, view_of
from onefold.store.clusters import Text
from onefold.store.records import Page
from onefold.store.tables import Tables

_DECLARED_SHARE = 0.75
"""The share of `similarity` that is enough when rel=canonical vouches for a pair."""
_REPEATED = 0.6
"""The share of a page that its view repeats."""
_FORM_SHINGLES = 60
"""What a view may add to its page: a form's labels, and not a book's other chapters."""
_LONGEST_LABEL = 200  # characters
_OPENING_WORDS = 2 * MIN_WORDS


def viewed_by(tables: Tables, page: Page) -> list[int]:
    """The known URLs that this one says it is a view of."""
    view = view_of(page.url)
    return [number for url in (view.pages if view else ()) if (number := tables.number_of(seen_key(url)))]


def claims_between(texts: TextReader, source: int, target: int) -> Iterator[Claim]:
    """The ways in which the site says that the first page is the second, as far as the texts bear it out."""
    tables = texts.tables
    page, other = tables.pages[source], tables.pages[target]
    if not (has_words(page) and has_words(other) and page.private == other.private):
        return
    if (
        (view := view_of(page.url))
        and target in viewed_by(tables, page)
        and _is_of_one_page(texts, page, view)
    ):
        first, second, claim = texts.of_page(page), texts.of_page(other), Claim[view.kind.upper()]
        if _may_be_view(first, second, claim) and are_same(first, second, claim):
            yield claim
    if canonical_of(tables, page) == target and _agrees_with_canonical(texts, page, other):
        yield Claim.CANONICAL


def _agrees_with_canonical(texts: TextReader, page: Page, target: Page) -> bool:
    first, second = texts.of_page(page), texts.of_page(target)
    if first.about.subject != second.about.subject:
        # With no heading, "Tides" and "Tides | Almanac" are one subject.
        extends_title = all(map(str.__eq__, segments(title_of(first)), segments(title_of(second))))
        if first.document.heading or not extends_title:
            return False
        first = texts.load(Text(replace(first.about, subject=second.about.subject), observed(page).time))
    obstacle = obstacle_between(first, second, _DECLARED_SHARE * texts.similarity)
    return not obstacle and are_same(first, second, Claim.CANONICAL)


def _is_of_one_page(texts: TextReader, page: Page, view: View) -> bool:
    """A form that reads the same for every product would join them all."""
    tables, paths = texts.tables, set(map(path_of, view.pages))
    copies = (number for copy in Copies(tables).of(text_id(page)) for number in tables.by_key.get(copy))
    return all(
        other and (other.kind == view.kind == "order" or not paths.isdisjoint(map(path_of, other.pages)))
        for other in (view_of(tables.pages[number].url) for number in copies)
    )


def _may_be_view(view: LoadedText, page: LoadedText, claim: Claim) -> bool:
    """Whether it names the page's subject, and repeats enough of the page."""
    subject = page.about.subject
    if claim is Claim.ORDER:
        return view.about.subject == subject
    words = set(hash_words(subject).tolist())
    is_in_name = words <= set(hash_words(f"{view.about.subject} {title_of(view)}").tolist())
    if not (words and (is_in_name or subject in view.wording.own_lines)):
        return False
    overlap = Overlap.of(view, page)
    added = overlap.first - overlap.shared
    if overlap.shared >= _REPEATED * overlap.second and added <= max(_FORM_SHINGLES, overlap.second / 2):
        return True
    return claim is Claim.COMMENTS and _is_about(view, page, added)


def _is_about(view: LoadedText, page: LoadedText, added: int) -> bool:
    """Comments may be longer than their post, and a form may repeat no more than its product's name."""
    url, page_url = view.about.url, page.about.url
    if not url.startswith(page_url.removesuffix(".html")):
        return False  # /reviews/kettle is an article of its own.
    opening = shingles(page.words[:_OPENING_WORDS])
    opens_alike = among(opening, view.shingles).sum() >= _REPEATED * len(opening) > 0
    # /film/review may be a critic's short review, unlike /film/review/add.
    has_prose = any(len(block) > _LONGEST_LABEL for block in view.wording.own_lines)
    is_article = has_prose and url.removeprefix(page_url).strip("/").isalpha()
    return bool(opens_alike) or (added <= _FORM_SHINGLES and not is_article)

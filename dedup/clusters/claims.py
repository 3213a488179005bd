"""When a site is believed that one page is another: by rel=canonical, or by the URL of a view."""

from collections.abc import Iterator

from msgspec.structs import replace

from onefold.dedup.near.copies import copies_of
from onefold.dedup.near.relations import views_key
from onefold.dedup.near.texts import Texts, text_id
from onefold.dedup.near.views import may_be_view
from onefold.dedup.same.compare import Claim, are_same
from onefold.dedup.same.names import segments
from onefold.dedup.states import holds_text, observed
from onefold.dedup.urls.keys import path_of, seen_key
from onefold.dedup.urls.views import View, view_of
from onefold.store.records import Page
from onefold.store.tables import Tables

_DECLARED_SHARE = 0.75
"""The share of `similarity` that is enough when rel=canonical vouches for a pair."""


def has_words(page: Page) -> bool:
    return holds_text(page) and bool(observed(page).document)


def proposed_views(tables: Tables, number: int, page: Page) -> Iterator[tuple[int, int]]:
    """Pairs of a view and its page that this page is in, going by their URLs."""
    yield from ((view, number) for view in tables.related.get(views_key(page.url)))
    if view := view_of(page.url):
        yield from ((number, each) for each in named_by(tables, view))


def named_by(tables: Tables, view: View) -> list[int]:
    return [number for url in view.pages if (number := tables.number_of(seen_key(url)))]


def claim_of(view: View) -> Claim:
    return Claim[view.kind.upper()]


def is_view_of(texts: Texts, view_page: Page, page: Page) -> bool:
    view = view_of(view_page.url)
    if not (view and _are_comparable(view_page, page) and _is_of_one_page(texts, view_page, view)):
        return False
    first, second = texts.of_page(view_page), texts.of_page(page)
    is_near = may_be_view(view.kind, first, second, texts.bodies(first, second))
    return is_near and are_same(texts.side(first), texts.side(second), claim_of(view))


def agrees_with_canonical(texts: Texts, page: Page, target: Page) -> bool:
    if not _are_comparable(page, target):
        return False
    first, second = texts.of_page(page), texts.of_page(target)
    if first.subject != second.subject:
        # With no heading, "Tides" and "Tides | Almanac" are one subject.
        extends_title = all(map(str.__eq__, segments(first.title), segments(second.title)))
        if texts.fingerprint(text_id(page)).heading or not extends_title:
            return False
        first = replace(first, subject=second.subject)
    is_near = texts.are_alike(first, second, _DECLARED_SHARE)
    return is_near and are_same(texts.side(first), texts.side(second), Claim.CANONICAL)


def _are_comparable(first: Page, second: Page) -> bool:
    return has_words(first) and has_words(second) and first.private == second.private


def _is_of_one_page(texts: Texts, page: Page, view: View) -> bool:
    """A form that reads the same for every product would tie them all together."""
    tables, text = texts.tables, text_id(page)
    if text not in tables.texts:
        return False
    paths = set(map(path_of, view.pages))
    holders = (holder for copy in copies_of(texts, text) for holder in tables.holders.get(copy))
    views = (view_of(tables.pages[holder].url) for holder in holders)
    return all(
        other and (other.kind == view.kind == "order" or not paths.isdisjoint(map(path_of, other.pages)))
        for other in views
    )

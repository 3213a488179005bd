"""Which pages are tied as a page and its view, and which are the re-sorted pages of one listing."""

from collections.abc import Iterator

from onefold.dedup.clusters.kin import orders_key, views_key
from onefold.dedup.near.candidates import family
from onefold.dedup.near.texts import Texts
from onefold.dedup.near.verdicts import describe
from onefold.dedup.near.views import view_similarity
from onefold.dedup.states import holds_text, observed
from onefold.dedup.urls.keys import path_of, seen_key
from onefold.dedup.urls.views import View, view_of
from onefold.store.records import Page, Text
from onefold.store.tables import Tables


def proposed_views(tables: Tables, number: int, page: Page) -> Iterator[tuple[int, int]]:
    """Pairs of a view and its page that this page is in, going by their URLs."""
    yield from ((view, number) for view in tables.kin.get(views_key(page.url)))
    if view := view_of(page.url):
        named = (tables.number_of(seen_key(url)) for url in view.pages)
        yield from ((number, each) for each in named if each)


def confirmed_view(texts: Texts, view_page: Page, page: Page) -> float | None:
    """The similarity of a page and its view, if it is one."""
    view = view_of(view_page.url)
    if not (view and _has_words(view_page) and _has_words(page) and _is_of_one_page(texts, view_page, view)):
        return None
    first, second = _described(texts, view_page), _described(texts, page)
    return view_similarity(view.kind, first, second, texts.bodies(first, second))


def other_orders(tables: Tables, view: View) -> list[int]:
    """All the re-sorted pages of a view's listing."""
    return tables.kin.get(orders_key(view.listing))


def resorted_subject(texts: Texts, pages: dict[int, Page]) -> str | None:
    """The subject of a cluster that holds nothing but re-sorted pages of a listing."""
    views = [view_of(page.url) for page in pages.values()]
    if not all(view and view.listing for view in views):
        return None
    first = min(pages.values(), key=lambda page: page.url)
    return _described(texts, first).subject if _has_words(first) and observed(first).is_listing else None


def _has_words(page: Page) -> bool:
    return holds_text(page) and bool(observed(page).document)


def _described(texts: Texts, page: Page) -> Text:
    return describe([page], texts.fingerprint(observed(page).text).heading)


def _is_of_one_page(texts: Texts, page: Page, view: View) -> bool:
    """A form that reads the same for every product would tie them all together."""
    tables, text = texts.tables, observed(page).text
    if text not in tables.texts:
        return False
    paths = set(map(path_of, view.pages))
    holders = (holder for member in family(texts, text) for holder in tables.holders.get(member))
    views = (view_of(tables.pages[holder].url) for holder in holders)
    return all(
        other and (other.kind == view.kind == "order" or not paths.isdisjoint(map(path_of, other.pages)))
        for other in views
    )

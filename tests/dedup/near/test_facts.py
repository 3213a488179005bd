"""Which changes make another page."""

import pytest

from onefold.dedup.clusters.comparison import compare
from onefold.dedup.near.facts import Side, differing_fact
from onefold.dedup.near.overlap import Body
from onefold.dedup.urls.keys import find_url
from tests.changes import REMARKS, SUBSTANCE
from tests.crawler.content.pages import document_of
from tests.dedup.arrivals import ingest, page_at
from tests.site import html, prose


def page_with(change):
    return html(f"{prose('before')}</p>{change}<p>{prose('after')}", title="Kettle")


def fact_of(first, second, on_one_site=True):
    sides = (Side(Body(document_of(page)), []) for page in (first, second))
    return differing_fact(*sides, on_one_site=on_one_site)


@pytest.mark.parametrize(("kind", "change"), [(k, each) for k in SUBSTANCE for each in SUBSTANCE[k]], ids=str)
def test_substance_is_a_fact_either_way_round(kind, change):
    first, second = map(page_with, change)
    fact = fact_of(first, second)
    assert fact.kind == kind
    assert fact_of(second, first) == (kind, fact.second, fact.first)


@pytest.mark.parametrize("change", [each for changes in REMARKS.values() for each in changes], ids=str)
def test_a_remark_is_none(change):
    assert fact_of(*map(page_with, change)) is None


def test_a_plain_word_is_a_fact_where_each_url_names_its_own():
    def fact(*urls):
        bodies = (Body(document_of(page_with(f"<p>It tastes of {x}.</p>"))) for x in ("mango", "lemon"))
        return differing_fact(*map(Side, bodies, ([], []), urls), on_one_site=True)

    assert fact("http://a.test/tea-mango", "http://a.test/tea?kind=lemon").kind == "variant"
    assert fact("http://a.test/tea", "http://a.test/tea/copy") is None


def test_another_site_may_put_in_its_own_name():
    pages = [page_with(f"<p>Write to the {name} with your story.</p>") for name in ("Gazette", "Courier")]
    assert fact_of(*pages).kind == "variant"
    assert fact_of(*pages, on_one_site=False) is None


def test_a_remark_hides_no_fact_beside_it():
    first, second = (page_with(f"<p>{n} views · Holds {n} litres · Updated {n} May</p>") for n in (2, 3))
    assert fact_of(first, second).kind == "quantity"


def test_a_reprint_has_its_own_dateline_and_section_numbers():
    first, second = (
        html(f"{n} May 2025</p><p>See Chapter {n}. {prose('story')}", title="Tides") for n in (2, 3)
    )
    assert fact_of(first, second, on_one_site=False) is None
    assert fact_of(first, second).kind == "date"


def test_the_price_of_a_teaser_is_not_the_pages():
    first, second = (page_with(f"<h3>{name}</h3><p>£{len(name)}</p>") for name in ("Wok", "Pie dish"))
    assert fact_of(first, second) is None


def test_variants_stay_apart_with_their_copies_and_the_fact_is_quoted(folder):
    sizes = {f"http://shop.test/{n}": f"<p>It holds {n} litres and costs £{n}0.</p>" for n in range(1, 4)}
    copies = {f"{url}?from=mail": f"{size}<p>12 views</p>" for url, size in sizes.items()}
    ingest(folder, [page_at(url, page_with(change)) for url, change in (sizes | copies).items()])
    assert folder.clusters() == {url: {f"{url}?from=mail"} for url in sizes}
    with folder.tables() as tables:
        found = compare(tables, *(find_url(tables, f"http://shop.test/{n}") for n in (3, 1)))
    assert found.rule == "fact"
    assert (
        "first says “It holds 3 litres and costs £30.”, and the second says “It holds 1" in found.explanation
    )
    assert folder.check() == []


@pytest.mark.parametrize("head", ["", '<link rel="canonical" href="/kettle">'])
def test_a_page_that_is_silent_ties_no_two_answers_together(folder, head):
    says = "Size {0}: £{0}5" if head else "It holds {0} litres."
    products = [f"http://shop.test/{n}/kettle" for n in range(12)]  # in some, the silent page is the anchor
    pages = {
        url + query: html(
            f"{prose(url, 200)}</p><p>{text}", title="Kettle", head=head.replace("/kettle", url)
        )
        for url in products
        for query, text in {"": "", "?s=1": says.format(1), "?s=2": says.format(2)}.items()
    }
    ingest(folder, [page_at(*each) for each in pages.items()])
    with folder.tables() as tables:
        assert any(text.additions for text in tables.texts.values())
        for url in products:
            assert compare(tables, *(find_url(tables, f"{url}?s={n}") for n in (1, 2))).rule == "fact"
    assert folder.check() == []

"""A family is one result, which shows the member that fits best."""

import struct
from datetime import UTC, datetime

import pytest

from onefold.search.hits import counting
from onefold.search.results import Count, Link, Variant
from onefold.store.records import Links
from tests.corpus import Corpus, page

TEXT = "Come and meet the team at our open evening. There will be tea."
EVENTS = {"january": "Bristol", "may": "Bristol", "june": "Leeds"}


def event(month, town, number):
    seen = {"date": datetime(2027, number, 1, tzinfo=UTC).timestamp()}
    details = [f"When: 13 {month.title()} 2027", f"Where: {town}"]
    host = "leeds.test" if town == "Leeds" else "site.test"
    return [page(f"http://{host}/{number}", TEXT, "Open evening", details=details, seen=seen)]


@pytest.fixture
def corpus(data):
    with Corpus(data) as corpus:
        variants = {
            month: (event(month, town, number), f"{month.title()} · {town}")
            for number, (month, town) in enumerate(EVENTS.items(), 1)
        }
        corpus.index_family("events", variants)
        corpus.index({"about": [page("/about", "We are open all day, and close in the evening.", "About")]})
        yield corpus


def shown(corpus, query, **options):
    results = corpus.search(query, **options)
    assert results.total == len(results.hits)
    return [hit.cluster for hit in results.hits]


def test_on_a_tie_the_first_member_is_shown_with_the_others_as_variants(corpus):
    assert shown(corpus, "open evening") == ["january", "about"]
    hit = corpus.search("open evening").hits[0]
    assert (hit.difference, hit.variant_count) == ("January · Bristol", 2)
    assert hit.variants == (
        Variant("http://site.test/2", "Open evening", "May · Bristol"),
        Variant("http://leeds.test/3", "Open evening", "June · Leeds"),
    )


@pytest.mark.parametrize("month", EVENTS)
@pytest.mark.parametrize("query", ["open evening {}", "is there tea at the open evening in {}"])
def test_the_member_that_the_query_names_is_shown(corpus, query, month):
    hit = corpus.search(query.format(month)).hits[0]
    assert (hit.cluster, hit.variant_count) == (month, 2)


def test_the_snippet_shows_the_detail_that_was_asked_for(corpus):
    assert "June 2027" in corpus.search("evening june").hits[0].snippet


def test_filters_and_the_order_by_date_choose_among_the_members(corpus):
    assert shown(corpus, "tea site:leeds.test") == shown(corpus, "tea -bristol") == ["june"]
    assert shown(corpus, "tea", sort="date") == ["june"]
    assert shown(corpus, "tea before:2027-03", sort="date") == ["may"]
    (hit,) = corpus.search("tea after:2027-02").hits
    assert (hit.cluster, [each.difference for each in hit.variants]) == ("may", ["June · Leeds"])


def test_a_family_counts_once_unless_folding_is_off(corpus):
    assert corpus.search("evening").facets.host == (Count("site.test", 2), Count("leeds.test", 1))
    assert shown(corpus, "open evening", fold=False) == [*EVENTS, "about"]
    assert shown(corpus, "tea bristol", fold=False) == ["january", "may"]


def test_a_large_family_crowds_nothing_out(corpus):
    corpus.index_family(
        "mugs", {f"m{n}": ([page(f"/m{n}", f"mug mug m{n}", "Mug")], f"m{n}") for n in range(600)}
    )
    corpus.index({f"c{n}": [page(f"/c{n}", f"A mug stood beside c{n} on a shelf.")] for n in range(40)})
    pages = [corpus.search("mug", offset=at) for at in range(0, 50, 10)]
    clusters = [hit.cluster for each in pages for hit in each.hits]
    assert {(each.total, each.approximate) for each in pages} == {(41, False)}
    assert (clusters[0], len(clusters), len(set(clusters))) == ("m0", 41, 41)
    assert (pages[0].hits[0].variant_count, len(pages[0].hits[0].variants)) == (599, 20)


def test_a_total_that_is_not_counted_exactly_says_so(corpus, monkeypatch):
    corpus.index(
        {f"c{n}": [page(f"/{n}", f"mug {n}"), page(f"/{n}/print", f"mug {n} print")] for n in range(60)}
    )
    corpus.index({f"s{n}": [page(f"/s{n}", f"mug s{n}")] for n in range(40)})
    assert (corpus.search("mug").total, corpus.search("mug").approximate) == (100, False)
    monkeypatch.setattr(counting, "_GROUP_KEYS", 20)
    results, unfolded = corpus.search("mug"), corpus.search("mug", fold=False)
    assert results.approximate and results.total == pytest.approx(100, rel=0.05)
    assert (unfolded.total, unfolded.approximate) == (160, False)


def test_the_current_edition_is_shown_unless_the_query_names_another(corpus):
    text = "The mileage allowance is paid by the mile, as it was in 2023. {}"
    editions = {
        year: ([page(f"/policy-{year}", text.format(more), f"Policy {year}")], more, [year])
        for year, more in (("2025", "Ask first."), ("2024", "Ask later."), ("2023", "Mileage is mileage."))
    }
    corpus.index_family("policy", editions)
    (hit,) = corpus.search("mileage").hits
    assert (hit.edition, hit.variant_count) == ("2025", 2)
    assert hit.earlier_editions == tuple(
        Link(year, f"http://site.test/policy-{year}") for year in ("2024", "2023")
    )
    assert hit.variants[0].difference == "2024 · Ask later."
    assert shown(corpus, "mileage 2023") == ["2023"]


def test_a_listing_stays_below_a_family_whichever_member_it_links_to(corpus):
    text = "Open evening, tea, tea and more tea"
    corpus.index({"list": [page("/events", text, "Tea", seen={"is_listing": True})]})
    assert corpus.search("tea OR kettle").hits[0].cluster == "list"
    with corpus.store.write() as tables:
        (listing,), (variant,) = tables.clusters["list"].members, tables.clusters["may"].members
        tables.links.put(listing, Links(struct.pack("<I", variant), b"\0", bytes(4), b""))
    assert [hit.cluster for hit in corpus.search("tea OR kettle").hits] == ["january", "list"]

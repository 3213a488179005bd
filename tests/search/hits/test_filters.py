"""Filters, facets and dates, member by member; and what the public may see."""

from datetime import UTC, date, datetime

import pytest

from onefold.indexer.tags import URLS_PER_ENTRY
from onefold.search.results import Count, TitleMatch
from onefold.store.errors import UsageError
from tests.corpus import Corpus, page

PDF, PRIVATE = {"media_type": "application/pdf"}, {"with_credentials": True}


def dated(year, month=1):
    return {"date": datetime(year, month, 1, tzinfo=UTC).timestamp()}


@pytest.fixture
def corpus(data):
    with Corpus(data) as corpus:
        yield corpus


@pytest.fixture
def reports(corpus):
    corpus.index(
        {
            "a": [
                page("/a", "report", seen=dated(2021)),
                page("http://mirror.test/a.pdf", "report", seen=PDF | dated(2024, 6)),
            ],
            "b": [page("/b", "report", language="de", seen=dated(2023))],
            "c": [page("http://mirror.test/c", "report")],
        }
    )
    return corpus


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("type:pdf", {"a.pdf"}),
        ("report type:PDF", {"a.pdf"}),
        ("report -type:pdf", {"a", "b", "c"}),
        ("report type:docx", set()),
        ("report type:pdf site:site.test", set()),
        ("report lang:de", {"b"}),
        ("report (lang:german OR type:pdf)", {"b", "a.pdf"}),
        ("(report lang:de) OR zzz", {"b"}),
        ("report after:2023", {"b", "a.pdf"}),
        ("report after:2024-06-02", set()),
        ("report before:2023-01-01", {"a"}),
        ("report after:2022 before:2024", {"b"}),
        ("report -site:mirror.test", {"a", "b"}),
    ],
)
def test_a_hit_is_a_member_that_passes(reports, query, expected):
    results = reports.search(query)
    assert {hit.url.rpartition("/")[2] for hit in results.hits} == expected
    assert results.total == len(expected)


@pytest.mark.parametrize("fold", [True, False])
@pytest.mark.parametrize("query", ["report", "report after:2020", "report -url:c"])
@pytest.mark.parametrize("chosen", [{}, {"host": "mirror.test"}, {"type": "html"}])
def test_a_facet_counts_what_choosing_it_gives(reports, query, chosen, fold):
    facets = reports.search(query, fold=fold, **chosen).facets
    for facet in ("host", "type", "lang"):
        assert getattr(facets, facet) or chosen
        for each in getattr(facets, facet):
            results = reports.search(query, fold=fold, **chosen | {facet: each.value})
            assert each.count == results.total == len(results.hits)


def test_sorting_by_date_puts_the_undated_last(reports):
    hits = reports.search("report", sort="date").hits
    assert [hit.date for hit in hits] == [date(2023, 1, 1), date(2021, 1, 1), None]
    assert reports.search("report", sort="date", offset=1, limit=1).hits == hits[1:2]


def test_dates_are_those_of_the_members_that_are_shown(corpus):
    corpus.index(
        {
            name: [
                page(f"/{name}", "report", seen=dated(own)),
                page(f"/{name}.pdf", "report", seen=PDF | dated(pdf)),
            ]
            for name, own, pdf in [("a", 2020, 2025), ("b", 2022, 2021), ("c", 2023, 2024)]
        }
    )

    def years(query, **options):
        return [hit.date.year for hit in corpus.search(query, sort="date", **options).hits]

    assert years("report") == [2023, 2022, 2020]
    assert years("report", type="pdf") == years("report type:pdf") == [2025, 2024, 2021]
    assert years("report after:2021") == [2025, 2023, 2022]
    assert years("report", fold=False, offset=1, limit=4) == [2024, 2023, 2022, 2021]


@pytest.mark.parametrize("fold", [True, False])
def test_counts_hold_where_members_differ_in_their_words(corpus, fold):
    twins = {
        f"n{n}": [page(f"/{n}", f"copper kettle {n}"), page(f"http://mirror.test/{n}", f"copper pot {n}")]
        for n in range(45)
    }
    corpus.index(twins | {"lid": [page("/lid.pdf", "kettle lid", seen=PDF)]})
    for query, chosen in [("kettle", {}), ("pot", {}), ("kettle lid", {"type": "html"}), ("kettle 7", {})]:
        facets = corpus.search(query, fold=fold, **chosen).facets
        for facet in ("host", "type"):
            for each in getattr(facets, facet):
                results = corpus.search(query, fold=fold, limit=100, **chosen | {facet: each.value})
                assert each.count == results.total == len(results.hits), (query, each)
    assert corpus.search("kettle 7", fold=fold).facets.host == (Count("site.test", 1),)


def test_a_date_that_is_none_is_refused(reports):
    with pytest.raises(UsageError, match="after:2024-13 names no date"):
        reports.search("report after:2024-13")


def test_the_public_sees_nothing_that_was_fetched_with_credentials(corpus):
    text = "The canteen opens at noon and closes at two on weekdays."
    corpus.index(
        {
            "open": [page("/open", "canteen menu", "Menu")],
            "secret": [page("http://hr.test/s", "canteen salaries", "Salaries", seen=PRIVATE | PDF)],
            "staff": [page("http://hr.test/m", f"{text} Redundancies follow.", "Staff hours", seen=PRIVATE)],
            "hours": [page("/hours", text, "Hours")],
        }
    )
    assert corpus.found("canteen") == {"open", "secret", "staff", "hours"}
    assert corpus.search("salarees").corrected == "salaries"
    for fold in (True, False):
        results = corpus.search("canteen", public_only=True, fold=fold)
        shown = {(hit.url, hit.title, hit.duplicate_count) for hit in results.hits}
        assert shown == {("http://site.test/open", "Menu", 0), ("http://site.test/hours", "Hours", 0)}
        assert results.total == 2
        assert (results.facets.host, results.facets.type) == ((Count("site.test", 2),), (Count("html", 2),))
        assert "hr.test" not in repr(results) and "Redund" not in repr(results)
    for query in ("salaries", "salarees", "sala", "redundancies", "staff", "site:hr.test"):
        results = corpus.search(query, public_only=True)
        assert (results.total, results.suggestion, results.corrected) == (0, None, None), query
    assert corpus.searcher.suggest("sal").titles == (TitleMatch("Salaries", "http://hr.test/s"),)
    hidden = corpus.searcher.suggest("sal", public_only=True)
    assert (hidden.titles, hidden.completions) == ((), ())
    assert corpus.searcher.suggest("hou", public_only=True).titles == (
        TitleMatch("Hours", "http://site.test/hours"),
    )
    assert corpus.problems() == []


@pytest.mark.parametrize("engine", ["tantivy", "whoosh"])
@pytest.mark.parametrize("is_clustered", [True, False])
def test_a_page_that_turns_private_is_withheld_before_the_index_knows(data, engine, is_clustered):
    with Corpus(data, engine=engine) as corpus:
        corpus.index({"a": [page("/a", "pay day")], "b": [page("/b", "pay salaries", "Salaries", seen=PDF)]})
        assert corpus.search("pay", public_only=True).total == 2
        corpus.put({"b": [page("/b", "pay salaries", "Salaries", seen=PRIVATE | PDF)]})
        with corpus.store.write() as tables:
            (tables.dirty if is_clustered else tables.index_log).clear()
        results = corpus.search("pay", public_only=True, limit=0)
        assert (results.total, results.facets.type) == (1, (Count("html", 1),))
        assert corpus.searcher.suggest("sal", public_only=True).completions == ()
        assert "salaries" not in repr(corpus.search("salarees", public_only=True))
        assert corpus.search("pay").total == 2


@pytest.mark.parametrize("engine", ["tantivy", "whoosh"])
def test_filters_tell_any_number_of_urls_with_one_text_apart(data, engine):
    urls = [f"http://h{n % 5}.test/{('red', 'blue')[n % 2]}/n{n}" for n in range(2 * URLS_PER_ENTRY + 6)]
    members = [page(url, "kettle" if n < URLS_PER_ENTRY else None, "Kettle") for n, url in enumerate(urls)]
    cases = {
        "url:n68 url:red": urls[68:69],
        "url:n68 url:blue": [],
        "url:n41 site:h0.test": [],
        "url:n41 -url:red": urls[41:42],
        "-url:red -url:blue": [],
        "site:h3.test -url:blue": urls[8::10],
    }
    with Corpus(data, engine=engine) as corpus:
        corpus.index({"many": members})
        for filters, expected in cases.items():
            folded, every = (corpus.search(f"kettle {filters}", fold=fold) for fold in (True, False))
            assert (folded.total, every.total) == (bool(expected), len(expected)), filters
            assert [hit.url for hit in folded.hits] == expected[:1]
            assert [(hit.url, hit.title, hit.snippet) for hit in every.hits] == [
                (url, "Kettle", "kettle") for url in expected
            ]
        assert corpus.search("kettle").total == 1
        assert corpus.problems() == []


def test_completions_go_with_the_words_before_them(corpus):
    corpus.index({"a": [page("/a", "copper kettle", "Copper kettles")], "b": [page("/b", "ketchup")]})
    assert set(corpus.searcher.suggest("ket").completions) == {"kettles", "kettle", "ketchup"}
    offered = corpus.searcher.suggest("Copper ket")
    assert [each.title for each in offered.titles] == ["Copper kettles"]
    assert "Copper kettle" in offered.completions and "Copper ketchup" not in offered.completions

"""The reader's language and version come first, and a path confines the search."""

import pytest

from onefold.indexer.tags import URLS_PER_ENTRY
from onefold.search.hits.retrieval import WINDOW
from onefold.search.results import TitleMatch
from tests.corpus import Corpus, page

SITE = "http://site.test"


@pytest.fixture(scope="module", params=["tantivy", "whoosh"])
def corpus(request, tmp_path_factory):
    with Corpus(tmp_path_factory.mktemp("data"), engine=request.param) as corpus:
        corpus.index(
            {
                "en": [page("/en/2.0/dhcp", "The DHCP server hands out leases.", "DHCP", language="en")],
                "de": [
                    page("/de/2.0/dhcp", "DHCP, DHCP: Der Server vergibt Adressen.", "DHCP", language="de")
                ],
                "quota": [
                    page(
                        f"/{place}/quotas", "A quota limits a disk, says the server.", "Quotas", language="en"
                    )
                    for place in ("en/2.0", "en/1.0", "de/2.0")
                ],
                "new": [page("/en/2.0/cache", "Clean the cache now.", "Cache", language="en")],
                "old": [page("/en/1.0/cache", "A cache is a cache: drop the cache.", "Cache", language="en")],
            }
        )
        corpus.index_family(
            "build",
            {
                version: ([page(f"/en/{version}/build", f"Build it with {tool}.", "Build")], tool, [version])
                for version, tool in (("2.0", "ninja"), ("1.0", "make"))
            },
        )
        yield corpus


def paths(corpus, query, **options):
    return [hit.url.removeprefix(SITE) for hit in corpus.search(query, **options).hits]


def test_without_a_scope_the_querys_language_and_the_current_version_lead(corpus):
    assert [(hit.cluster, hit.label) for hit in corpus.search("dhcp").hits] == [("en", "en"), ("de", "de")]
    assert [(hit.cluster, hit.label) for hit in corpus.search("cache").hits] == [
        ("new", "2.0"),
        ("old", "1.0"),
    ]
    assert paths(corpus, "der dhcp server")[0] == "/de/2.0/dhcp"
    assert corpus.search("quota").hits[0].label is None


@pytest.mark.parametrize("context", [f"{SITE}/de/2.0/dhcp", f"{SITE}/de/2.0/never-crawled#top", "/de/2.0/"])
def test_hits_in_the_readers_language_come_first(corpus, context):
    assert paths(corpus, "dhcp", context=context) == ["/de/2.0/dhcp", "/en/2.0/dhcp"]
    assert paths(corpus, "server", context=context)[2:] == ["/en/2.0/dhcp"]
    assert paths(corpus, "quota", context=context) == ["/de/2.0/quotas"]


def test_a_cluster_and_a_family_show_the_member_of_the_readers_version(corpus):
    context = f"{SITE}/en/1.0/cache"
    assert paths(corpus, "cache", context=context) == ["/en/1.0/cache", "/en/2.0/cache"]
    assert paths(corpus, "quota", context=context) == ["/en/1.0/quotas"]
    assert (paths(corpus, "build", context=context), paths(corpus, "build")) == (
        ["/en/1.0/build"],
        ["/en/2.0/build"],
    )
    assert corpus.search("quota", context=context).hits[0].section_url == f"{SITE}/en/1.0/quotas"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/de/", {"/de/2.0/dhcp", "/de/2.0/quotas"}),
        ("de", {"/de/2.0/dhcp", "/de/2.0/quotas"}),
        ("/en/2.0/dh", {"/en/2.0/dhcp"}),
        (f"{SITE}/en/1.0/", {"/en/1.0/quotas"}),
        ("http://other.test/en/", set()),
        ("/2.0/", set()),
        ("/", {"/en/2.0/dhcp", "/de/2.0/dhcp", "/en/2.0/quotas"}),
    ],
)
def test_a_path_confines_the_search(corpus, path, expected):
    results = corpus.search("server", path=path)
    assert {hit.url.removeprefix(SITE) for hit in results.hits} == expected
    assert (results.total, results.filtered_out) == (len(expected), 0 if expected else 3)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("quota url:de url:1.0", []),
        ("quota -url:2.0", ["/en/1.0/quotas"]),
        ("quota -url:en -url:de", []),
        ("server lang:de", ["/de/2.0/dhcp"]),
        ("server after:2020", []),
        ("server -after:2020 -url:quotas -lang:de", ["/en/2.0/dhcp"]),
    ],
)
def test_one_url_must_pass_all_filters(corpus, query, expected):
    for fold in (True, False):
        assert (paths(corpus, query, fold=fold), corpus.search(query, fold=fold).total) == (
            expected,
            len(expected),
        )


def test_a_family_shows_the_member_in_the_querys_language(data):
    with Corpus(data) as corpus:
        original = [page("/en/setup", "Read the notes before the installation.", "Chapter 4", language="en")]
        copy = [page("/da/setup", "Read the notes before the installation.", "Installation", language="en")]
        corpus.index_family("setup", {"en": (original, "Chapter"), "da": (copy, "Installation")})
        assert paths(corpus, "installation") == ["/en/setup"]


def test_suggestions_keep_to_the_scope(corpus):
    suggest = corpus.searcher.suggest
    assert suggest("dh").titles == (TitleMatch("DHCP", f"{SITE}/en/2.0/dhcp"),)
    assert suggest("dh", context=f"{SITE}/de/").titles == (TitleMatch("DHCP", f"{SITE}/de/2.0/dhcp"),)
    assert suggest("quo", context="/en/1.0/").titles == (TitleMatch("Quotas", f"{SITE}/en/1.0/quotas"),)
    confined = suggest("cac", path="/de/")
    assert (confined.titles, confined.completions) == ((), ())


@pytest.mark.parametrize("value", ["http://", "://", "%", "http://[", "\0 \ud800", "/" * 9000])
def test_no_context_or_path_raises(corpus, value):
    assert corpus.search("dhcp", context=value, expected=value).total == 2
    corpus.search("dhcp", path=value)
    corpus.searcher.suggest("dh", context=value, path=value)


def test_the_scope_comes_first_on_every_page_and_in_a_text_with_many_urls(data):
    count = WINDOW + 5
    with Corpus(data) as corpus:
        corpus.index(
            {
                f"{place}{n}": [page(f"/{place}/{n}", text, language=place)]
                for n in range(count)
                for place, text in (("en", "dhcp dhcp dhcp"), ("de", "dhcp ist ein altes Protokoll"))
            }
            | {"many": [page(f"/{n}.0/lease", "lease") for n in range(3 * URLS_PER_ENTRY)]}
        )
        found = [
            path
            for at in range(0, 2 * count, 9)
            for path in paths(corpus, "dhcp", context="/de/", limit=9, offset=at)
        ]
        assert [path[:3] for path in found] == ["/de"] * count + ["/en"] * count
        assert len(set(found)) == 2 * count
        assert (
            paths(corpus, "lease", context="/20.0/")
            == paths(corpus, "lease", path="/20.0/")
            == ["/20.0/lease"]
        )

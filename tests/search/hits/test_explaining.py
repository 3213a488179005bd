"""Why a hit stands where it does, and why a page is no hit."""

import pytest

from tests.corpus import Corpus, page

SITE = "http://site.test"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    with Corpus(tmp_path_factory.mktemp("data")) as corpus:
        corpus.index(
            {
                "copper": [
                    page("/copper", "A copper kettle.", "Kettles"),
                    page("/print", "A copper kettle.", "Kettles"),
                ],
                "steel": [page("/steel", "A steel pot.", anchors=["kettle"])],
            }
        )
        yield corpus


def test_a_hit_says_where_its_words_are_and_what_moved_it(corpus):
    results = corpus.search("ketle", explain=True)
    assert results.explanation[0] == "A hit holds all of: ketle (or kettle)."
    first, second = results.hits
    assert first.explanation[0] == "ketle: in its title and text."
    assert "its title" in first.explanation[-1]
    assert second.explanation[0] == "ketle: in its incoming links."


@pytest.mark.parametrize(
    ("query", "path", "expected"),
    [
        ("kettle", "/steel", "is hit 2."),
        ("kettle", "/print", f"is a duplicate of hit 1, {SITE}/copper."),
        ("copper kettle", "/steel", "is no hit: it lacks copper."),
        ("kettle -pot", "/steel", "is no hit: it holds pot, which is excluded."),
        ("kettle url:copper", "/steel", "is no hit: it does not pass url:copper."),
        ("kettle", "/none", "is not a URL that the crawl has met. `onefold why` says what happened to it."),
    ],
)
def test_an_expected_page_is_accounted_for(corpus, query, path, expected):
    assert f"{SITE}{path} {expected}" in corpus.search(query, expected=SITE + path).explanation


def test_nothing_is_explained_unasked_or_to_a_visitor(corpus):
    for results in (
        corpus.search("kettle"),
        corpus.search("kettle", expected=f"{SITE}/steel", public_only=True),
    ):
        assert (results.explanation, results.hits[0].explanation) == ((), ())


def test_a_relaxed_query_names_the_words_that_were_dropped(corpus):
    assert corpus.search("copper kettle zzzz").dropped == ("zzzz",)

"""No word lost: what only a duplicate holds finds its cluster, and names that duplicate."""

import random

import pytest

from onefold.search.results import LISTED_DUPLICATES, Duplicate
from tests.corpus import Corpus, page

SHARED = """The harbour master posts the tide table every morning beside the old customs house.
Ferries leave the north pier hourly and return before dusk when the weather allows it."""
EDITED = SHARED.replace("hourly", "fortnightly")
ORIGINAL, COPY, PRINT, SESSION = (
    "http://site.test/tides",
    "http://www.mirror.test:81/syndicated",
    "http://site.test/print",
    "http://site.test/tides?visitor=1",
)


@pytest.fixture
def corpus(data):
    with Corpus(data) as corpus:
        members = [
            page(ORIGINAL, SHARED, "Tides"),
            page(COPY, EDITED, "Crossings explained"),
            page(PRINT, f"{SHARED}\nPrinted with --duplex in C++ by Zanzibar.", "Tides"),
            page(SESSION),
        ]
        corpus.index({"tides": members, "other": [page("/other", "A harbour of another kind.")]})
        yield corpus


def test_the_member_that_holds_the_match_is_named(corpus):
    whole = EDITED.replace("\n", " ")
    for query, matched, shown in [
        ("tide", ORIGINAL, "tide table"),
        ("hourly", ORIGINAL, "hourly"),
        ("fortnightly", COPY, "pier fortnightly"),
        ("customs fortnightly", COPY, "fortnightly"),
        ("fortn*", COPY, "fortnightly"),
        ('"pier fortnightly and"', COPY, "fortnightly"),
        (f'"{whole}"', COPY, "harbour master"),
        ('"ferries fortnightly"~5', COPY, "fortnightly"),
        ("crossings", COPY, "harbour master"),
        ("zanzibar harbour", PRINT, "Zanzibar"),
        ("--duplex", PRINT, "--duplex"),
        ("C++", PRINT, "C++"),
        ("syndicated", COPY, "harbour master"),
    ]:
        results = corpus.search(query)
        (hit,) = results.hits
        assert (results.relaxed, hit.url, hit.title, hit.matched_url) == (False, ORIGINAL, "Tides", matched)
        assert shown in hit.snippet, query


def test_under_a_filter_the_member_that_passes_is_shown(corpus):
    def shown(query, **options):
        results = corpus.search(query, **options)
        assert results.total == len(results.hits)
        return [(hit.url, hit.matched_url) for hit in results.hits]

    assert shown("tide site:mirror.test") == shown("tide", host="mirror.test:81") == [(COPY, COPY)]
    assert shown("url:print") == [(PRINT, PRINT)]
    assert shown("url:visitor") == [(SESSION, SESSION)]
    assert shown("tide -site:mirror.test") == shown("tide -url:print") == [(ORIGINAL, ORIGINAL)]
    assert shown("tide site:mirror.test url:print") == shown("hourly site:mirror.test") == []


def test_additions_make_no_phrase_that_no_member_holds(corpus):
    assert corpus.found('"explained ferries"') == set()
    assert corpus.found('"hourly fortnightly"') == set()


def test_one_hit_lists_its_duplicates(corpus):
    (hit,) = corpus.search("tide").hits
    assert hit.duplicate_count == 3
    assert hit.duplicates == (
        Duplicate(COPY, "near"),
        Duplicate(PRINT, "near"),
        Duplicate(SESSION, "predicted"),
    )


def test_with_folding_off_each_matching_member_is_a_hit(corpus):
    def listed(query, **options):
        results = corpus.search(query, fold=False, **options)
        return results.total, [(hit.url, hit.reason) for hit in results.hits]

    everyone = [(ORIGINAL, None), (COPY, "near"), (PRINT, "near"), (SESSION, "predicted")]
    assert listed("tide") == (4, everyone)
    assert listed("tide", offset=1, limit=2) == (4, everyone[1:3])
    assert listed("fortnightly") == (1, [(COPY, "near")])
    assert listed("tide", host="mirror.test") == (1, [(COPY, "near")])
    assert listed("harbour")[0] == 5


def test_several_canonicals_still_give_one_hit(corpus):
    members = [page("/a", SHARED, "First"), page("/b", EDITED, "Second"), page("/c", SHARED, "Third")]
    assert corpus.index({"tides": members}, canonicals=2) == 2
    for query, matched in [("tide", "/a"), ("fortnightly", "/b"), ("title:second", "/b")]:
        results = corpus.search(query)
        assert results.total == 1
        assert [(hit.url[-2:], hit.matched_url[-2:]) for hit in results.hits] == [("/a", matched)]
    assert [hit.url[-2:] for hit in corpus.search("tide -hourly").hits] == ["/b"]
    assert corpus.problems() == []


def test_each_member_of_a_large_cluster_is_found_by_its_own_words(data):
    chance = random.Random(3)
    text = " ".join(f"w{chance.randrange(500)}" for _ in range(400))
    members = [page(f"/{number}", text.replace(" ", f" mark{number} ", 1)) for number in range(1_000)]
    with Corpus(data) as corpus:
        corpus.index({"big": members})
        (hit,) = corpus.search(f"mark876 {text.split()[-1]}").hits
        assert (hit.matched_url, hit.duplicate_count) == ("http://site.test/876", 999)
        assert len(hit.duplicates) == LISTED_DUPLICATES
        assert corpus.search("url:877").hits[0].matched_url == "http://site.test/877"
        assert corpus.search("mark876", fold=False).total == 1
        assert corpus.search(text.split()[5], fold=False).total == 1_000


def test_any_phrase_of_any_member_is_found(data):
    chance = random.Random(5)
    base = [f"w{chance.randrange(300)}" for _ in range(120)]
    texts = [base]
    for _ in range(12):
        words = list(chance.choice(texts))
        at = chance.randrange(len(words))
        words[at : at + chance.randrange(4)] = [
            f"w{chance.randrange(300)}" for _ in range(chance.randrange(4))
        ]
        texts.append(words)
    with Corpus(data) as corpus:
        corpus.index({"c": [page(f"/{number}", " ".join(words)) for number, words in enumerate(texts)]})
        for _ in range(300):
            words = chance.choice(texts)
            at = chance.randrange(len(words))
            phrase = " ".join(words[at : at + chance.randint(1, 12)])
            (hit,) = corpus.search(f'"{phrase}"').hits
            assert f" {phrase} " in f" {' '.join(texts[int(hit.matched_url.rpartition('/')[2])])} "

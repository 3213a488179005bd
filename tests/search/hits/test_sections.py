"""Where a hit opens, and the texts beside the main one."""

import pytest

from onefold.search.results import Link
from onefold.store.documents import TERM, UNTITLED, Section
from tests.corpus import Corpus, page

URL = "http://site.test/guide"
GUIDE = """Kettle guide
It boils water.
Cleaning
Wipe off limescale.
Descaling
Vinegar removes limescale, and limescale comes back.
boil(litres)
Heats it, limescale or not.
Without an anchor
Only gaskets wear out."""
SECTIONS = [
    Section(0, "top", 1),
    Section(2, "cleaning", 2),
    Section(4, "de scaling", 2),
    Section(6, "Kettle.boil", TERM),
    Section(8, "", 2),
]


@pytest.fixture
def corpus(data):
    with Corpus(data) as corpus:
        yield corpus


def test_a_hit_opens_at_its_best_section_and_lists_two_more(corpus):
    guide = page(URL, GUIDE, "Kettle guide", sections=SECTIONS, hidden={3: "Use a chamois."})
    guide[1].heading = "Kettle guide"
    corpus.index({"guide": [guide, page("http://mirror.test/g", GUIDE, "Kettle guide", sections=SECTIONS)]})

    def place(query, **options):
        (hit,) = corpus.search(query, **options).hits
        return hit.section, hit.section_url, hit.snippet

    (hit,) = corpus.search("limescale").hits
    assert (hit.url, hit.section, hit.section_url) == (URL, "Descaling", f"{URL}#de%20scaling")
    assert "Vinegar" in hit.snippet and "Wipe" not in hit.snippet
    assert set(hit.more_sections) == {
        Link("Cleaning", f"{URL}#cleaning"),
        Link("boil(litres)", f"{URL}#Kettle.boil"),
    }
    assert place("litres")[:2] == ("boil(litres)", f"{URL}#Kettle.boil")
    assert place("chamois")[:2] == ("Cleaning", f"{URL}#cleaning")
    assert place("gaskets")[:2] == ("Without an anchor", URL)
    assert place("kettle guide")[:2] == (None, URL)
    assert place("vinegar", host="mirror.test")[1] == "http://mirror.test/g#de%20scaling"


def test_a_forgiven_query_opens_where_the_right_one_would(corpus):
    text = "A kettle boils.\npot.fill\nCall pot.fill on a kettle, or pot.fill a kettle.\npot.drain\nEmpty."
    sections = [Section(1, "fill", TERM), Section(3, "drain", TERM)]
    corpus.index({"guide": [page(URL, text, "Kettle", sections=sections)]})
    assert corpus.search("ketlte").hits[0].section_url == corpus.search("kettle").hits[0].section_url == URL
    assert corpus.search("pot.dra").hits[0].section_url == f"{URL}#drain"


def test_sections_are_found_in_date_order_too(corpus):
    corpus.index({"guide": [page(URL, GUIDE, "Kettle guide", sections=SECTIONS)]})
    (hit,) = corpus.search("limescale", sort="date").hits
    assert (hit.section, len(hit.more_sections)) == ("Descaling", 2)


def test_a_pdf_opens_at_its_page(corpus):
    pages = [Section(0, "page=1", UNTITLED), Section(1, "page=2", UNTITLED)]
    corpus.index({"c": [page("/a.pdf", "Preface\nThe warranty lasts a year.", sections=pages)]})
    (hit,) = corpus.search("warranty").hits
    assert (hit.section, hit.section_url) == ("Page 2", "http://site.test/a.pdf#page=2")


def test_words_that_meet_in_one_section_beat_words_apart(corpus):
    sections = [Section(0, "a", 2), Section(2, "b", 2)]
    corpus.index(
        {
            "apart": [page("/1", "One\ncopper and tin\nTwo\nlead and kettle", sections=sections)],
            "together": [page("/2", "One\ncopper and kettle\nTwo\nlead and tin", sections=sections)],
        }
    )
    assert [hit.cluster for hit in corpus.search("kettle copper").hits] == ["together", "apart"]


@pytest.mark.parametrize("holder", [0, 1], ids=["representative", "duplicate"])
@pytest.mark.parametrize(
    "part",
    [
        {"hidden": {0: "a kumquat"}},
        {"comments": "a kumquat"},
        {"description": "kumquat"},
        {"labels": "kumquat"},
        {"details": ["Where: kumquat"]},
        {"data": [("location.name", "kumquat")]},
    ],
    ids=lambda part: next(iter(part)),
)
def test_every_text_of_every_member_is_found_and_shown(corpus, part, holder):
    corpus.index({"c": [page(f"/{n}", "The post.") for n in range(2)]})
    corpus.index({"c": [page(f"/{n}", "The post.", **(part if n == holder else {})) for n in range(2)]})
    (hit,) = corpus.search("kumquat").hits
    assert (hit.url, hit.matched_url) == ("http://site.test/0", f"http://site.test/{holder}")
    assert ("kumquat" in hit.snippet, hit.section_url) == (True, hit.matched_url)


def test_the_text_beats_comments_which_beat_menus(corpus):
    corpus.index(
        {
            "a-menu": [page("/1", "The post.", other="kumquat")],
            "b-comment": [page("/2", "The post.", comments="kumquat")],
            "c-text": [page("/3", "The kumquat.")],
        }
    )
    assert [hit.cluster for hit in corpus.search("kumquat").hits] == ["c-text", "b-comment", "a-menu"]

"""Questions, slips, unfinished words, compounds, languages, and text that looks like syntax."""

import pytest

from onefold.search.results import pieces
from onefold.search.searcher import Searcher
from onefold.search.settings import SearchSettings
from tests.corpus import Corpus, page

FILLER = "Some other words stand here to make up a text of ordinary length."
VACUUMS = {f"vacuum{n}" for n in range(4)}
PAGES = {
    **{name: page(f"/v/{name[-1]}", f"Run vacuum nightly. {FILLER}") for name in VACUUMS},
    "slip": page("/slip", "Somebody wrote vaccum here."),
    "backup": page("/b", "To restore a database, unpack the archive.", "Restoring"),
    "archive": page("/a", "The archive holds old letters.", other="steel"),
    "chatty": page("/c", "How do I know what I do? I do not."),
    "partial": page("/p", "A partial index covers some rows.", "Partial Indexes"),
    "training": page("/t1", f"training {FILLER}"),
    "trains": page("/t2", f"trains {FILLER}"),
    "wifi": page("/w", "Join the Wi-Fi with your email, then log in."),
    "names": page("/n", "Call getElementById on a HashMap, and set shared_buffers or max_wal_size to 1.5."),
    "null": page("/s1", "A column may be NOT NULL, says CREATE OR REPLACE VIEW."),
    "column": page("/s2", "A column of smoke. Create a view."),
    "venv": page("/py", "Run python -m venv, and find -name x. The option -q is quiet. It has type:string."),
    "python": page("/snake", "A python in a venv will find a name, not steel."),
    "german": page("/de", "Mit den Kindern zu Ladesäulen: Fahrräder und Autos.", language="de-DE"),
    "undeclared": page(
        "/de2", "Die Häuser der Stadt sind alt, und wir wohnen in einem davon.", language="de"
    ),
    "french": page("/fr", "Les vélos sont arrivés; la société a été créée.", language="fr"),
    "spanish": page("/es", "Las informaciones y una canción.", language="es"),
    "portuguese": page("/pt", "A organização.", language="pt-br"),
    "dutch": page("/nl", "Hoge bomen.", language="nl"),
    "english": page("/en", "Polishing a kinder kettle.", language="en"),
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    with Corpus(tmp_path_factory.mktemp("data")) as corpus:
        corpus.index({name: [member] for name, member in PAGES.items()})
        yield corpus


def order(searcher, query, **options):
    return [hit.cluster for hit in searcher.search(query, **options).hits]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("how do I restore a database?", {"backup"}),
        ("how do I", {"chatty"}),
        ("restore archive", {"backup"}),
        ("how to restore a database archive", {"backup", "archive"}),
        ("partial ind", {"partial"}),
        ("unpa", {"backup"}),
        ("shared_buf", {"names"}),
        ("wifi", {"wifi"}),
        ("Wi-Fi", {"wifi"}),
        ("wi fi", {"wifi"}),
        ("e-mail", {"wifi"}),
        ("e-mails", {"wifi"}),
        ("login", {"wifi"}),
        ("data base", {"backup"}),
        ("hash map", {"names"}),
        ("hash_map", {"names"}),
        ("get element by id", {"names"}),
        ("sharedBuffers", {"names"}),
        ("maxwalsize", {"names"}),
        ("partial_index", {"partial"}),
        ("15", set()),
        ("NOT NULL", {"null"}),
        ("column NOT NULL", {"null"}),
        ("column NOT smoke", {"null"}),
        ("CREATE OR REPLACE VIEW", {"null"}),
        ("smoke OR letters", {"column", "archive"}),
        ("python -m venv", {"venv"}),
        ("python -q", {"venv"}),
        ("find -name", {"venv"}),
        ("python -steel", {"venv"}),
        ("python NOT steel", {"venv"}),
        ("archive -steel", {"backup", "archive"}),
        ("type:string", {"venv"}),
        ("Kind", {"german"}),
        ("Kinder", {"german", "english"}),
        ("Ladesäule", {"german"}),
        ("ladesaule", {"german"}),
        ("Fahrrad Auto", {"german"}),
        ("Haus lang:de", {"undeclared"}),
        ("vélo", {"french"}),
        ("arriver sociétés créer", {"french"}),
        ("información canciones", {"spanish"}),
        ("informacion", {"spanish"}),
        ("organizações", {"portuguese"}),
        ("boom", {"dutch"}),
        ("polished", {"english"}),
    ],
)
def test_query(corpus, query, expected):
    assert corpus.found(query) == expected


def test_a_slip_is_corrected_even_when_a_page_has_it(corpus):
    results = corpus.search("vaccum")
    assert (results.corrected, results.suggestion, results.relaxed) == ("vacuum", None, False)
    assert {hit.cluster for hit in results.hits} == VACUUMS | {"slip"}
    assert order(corpus, "vaccum", literal=True) == order(corpus, '"vaccum"') == ["slip"]


@pytest.mark.parametrize(
    ("typed", "corrected"),
    [("rwos", "rows"), ("smke", "smoke"), ("odl", "old"), ("rug", None), ("rowd", None)],
)
def test_a_short_word_is_corrected_only_for_swapped_or_dropped_letters(corpus, typed, corrected):
    results = corpus.search(typed)
    assert (results.corrected, bool(results.hits)) == (corrected, bool(corrected))
    assert results.suggestion


def test_an_unknown_word_is_corrected_marked_and_suggested(corpus):
    results = corpus.search("restore datbase")
    assert (results.corrected, results.suggestion) == ("restore database", "restore database")
    (hit,) = results.hits
    assert [text for text, on in pieces(hit.snippet, hit.highlights) if on] == ["restore", "database"]
    literal = corpus.search("datbase", literal=True)
    assert (literal.total, literal.corrected, literal.suggestion) == (0, None, "database")


def test_nonsense_finds_nothing_though_part_of_it_is_near_a_word(corpus):
    assert (corpus.search("xyzzy smokh").total, corpus.search("smokh").total) == (0, 1)


def test_a_finished_word_is_completed_only_while_typing(corpus):
    assert corpus.found("let") == {"archive"}
    assert corpus.found("name") == {"venv", "python"}
    assert corpus.found("old le", typing=True) == {"archive"}
    assert corpus.found("restored", typing=True) == {"backup"}


def test_the_form_that_was_typed_comes_first(corpus):
    assert order(corpus, "training") == ["training", "trains"]
    assert order(corpus, "trains") == ["trains", "training"]


def test_what_is_excluded_is_named(corpus):
    assert corpus.search('python -steel -"old letters"').excluded == ("steel", "old letters")
    assert corpus.search("python -m venv").excluded == ()


def test_synonyms_count_both_ways_and_leave_phrases_alone(corpus):
    searcher = Searcher(corpus.store, SearchSettings(synonyms=(("WLAN", "wi-fi"), ("email", "old letter"))))
    assert order(searcher, "wlan") == ["wifi"]
    assert set(order(searcher, "old letters")) == {"archive", "wifi"}
    assert set(order(searcher, "emails")) == {"archive", "wifi"}
    assert order(searcher, '"wlan"') == []


def test_a_best_bet_comes_first_unless_the_query_rules_it_out(corpus):
    bets = {"Archives": "http://site.test/w", "vacuum": "http://site.test/v/3", "x": "http://site.test/none"}
    searcher = Searcher(corpus.store, SearchSettings(best_bets=bets))
    assert order(searcher, "archive")[0] == order(searcher, "old archive")[0] == "wifi"
    assert (searcher.search("archive").total, searcher.search("vacuum").total) == (3, 4)
    assert order(searcher, "vacuum")[0] == "vacuum3"
    assert "wifi" not in order(searcher, "archive -email") + order(searcher, "archive url:a")
    assert order(searcher, "x") == ["venv"]

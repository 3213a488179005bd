"""What comes first, paging, and the choice of snippet."""

import pytest
from msgspec.structs import replace

from onefold.search.hits.retrieval import WINDOW
from onefold.search.results import pieces
from onefold.store.documents import TERM, Section
from tests.corpus import Corpus, page

FILLER = "Some other words stand here to make up a text of ordinary length."


@pytest.fixture
def corpus(data):
    with Corpus(data) as corpus:
        yield corpus


def order(corpus, query, **options):
    return [hit.cluster for hit in corpus.search(query, **options).hits]


def test_titles_beat_text_which_beats_furniture(corpus):
    corpus.index(
        {
            "a-furniture": [page("/1", FILLER, "Notes", other="kettle")],
            "b-text": [page("/2", f"{FILLER} kettle", "Notes")],
            "c-title": [page("/3", f"{FILLER} kettle", "Kettle")],
        }
    )
    assert order(corpus, "kettle") == ["c-title", "b-text", "a-furniture"]


def test_a_word_in_every_menu_still_counts_in_a_title(corpus):
    clusters = {
        f"c{n}": [page(f"/{n}", FILLER + " lamp" * (n % 2), "A title", other="index")] for n in range(20)
    }
    corpus.index(
        clusters | {"wanted": [page("/w", f"{FILLER * 5} lamp", "General index of all", other="index")]}
    )
    assert order(corpus, "index lamp")[0] == "wanted"


def test_a_duplicates_passage_beats_furniture(corpus):
    clusters = {f"c{n}": [page(f"/{n}", FILLER, other="kettle" if n < 5 else "menu")] for n in range(200)}
    corpus.index(clusters | {"wanted": [page("/a", FILLER), page("/b", f"{FILLER} kettle")]})
    assert order(corpus, "kettle")[0] == "wanted"


def test_link_text_is_pooled_across_the_cluster(corpus):
    corpus.index({"c": [page("/1", FILLER), page("/2", anchors=["whistling kettle"])]})
    assert order(corpus, '"whistling kettle"') == ["c"]


def test_neighbours_beat_distant_words(corpus):
    corpus.index(
        {"a-far": [page("/1", f"copper {FILLER} kettle")], "b-near": [page("/2", f"copper kettle {FILLER}")]}
    )
    assert order(corpus, "copper kettle") == ["b-near", "a-far"]


def test_quality_counts_without_a_change_to_the_index(corpus):
    corpus.index({"a": [page("/1", "kettle")], "b": [page("/2", "kettle")]})
    assert order(corpus, "kettle") == ["a", "b"]
    with corpus.store.write() as tables:
        tables.clicks.put(tables.clusters["b"].members[0], 20)
    assert order(corpus, "kettle") == ["b", "a"]


@pytest.mark.parametrize("fold", [True, False])
def test_pages_neither_overlap_nor_skip(corpus, fold):
    count = 2 * WINDOW + 13
    corpus.index(
        {
            f"c{n}": [page(f"/{'x' * (n % 9)}{n}", "kettle " * (n % 4 + 1)), page(f"/copy/{n}")]
            for n in range(count)
        }
    )
    whole = corpus.search("kettle", limit=1000, fold=fold).hits
    paged = [
        hit
        for at in range(0, 2 * count, 7)
        for hit in corpus.search("kettle", limit=7, offset=at, fold=fold).hits
    ]
    assert paged == list(whole)
    assert len({hit.url for hit in paged}) == (count if fold else 2 * count)
    assert [hit.score for hit in paged] == sorted((hit.score for hit in paged), reverse=True)


@pytest.mark.parametrize("filler", [FILLER + "\n", "Größere Übungen – naïve œuvres. ", "天气很好。"])
def test_the_snippet_is_where_the_words_meet_however_long_the_page(corpus, filler):
    text = f"copper {filler * 9000} kettle {filler * 9000} a copper kettle {filler * 50}"
    corpus.index({"c": [page("/1", text)]})
    for _ in range(2):  # the second time from memory
        (hit,) = corpus.search("kettle copper").hits
        assert [text for text, marked in pieces(hit.snippet, hit.highlights) if marked] == [
            "copper",
            "kettle",
        ]
        assert len(hit.snippet) < 260


def test_a_cluster_that_has_gone_from_the_store_is_left_out(corpus):
    corpus.index({"a": [page("/1", "kettle")], "b": [page("/2", "kettle")]})
    corpus.put({"a": None})
    assert corpus.found("kettle") == {"b"}


def test_in_a_long_query_the_words_of_every_page_do_not_choose_the_snippet(corpus):
    common = "Acme reference manual. " + FILLER * 9
    corpus.index(
        {f"c{n}": [page(f"/{n}", common)] for n in range(5)}
        | {
            "wanted": [page("/w", f"{common} A kettle.")],
            "titled": [page("/t", f"{FILLER * 9} {common}", "Kettle")],
        }
    )
    hits = corpus.search("kettle acme reference manual").hits
    assert {hit.cluster: hit.snippet[:9] for hit in hits} == {"wanted": "A kettle.", "titled": "Acme refe"}


def test_a_phrase_is_shown_though_its_words_come_often_before_it(corpus):
    corpus.index({"c": [page("/1", "the whistling of a kettle, " * 500 + "\nthe copper whistling kettle")]})
    (hit,) = corpus.search('"the copper whistling kettle"').hits
    assert (hit.snippet, hit.highlights) == ("the copper whistling kettle", ((0, 27),))


def test_a_snippet_keeps_headings_and_items_apart(corpus):
    corpus.index({"c": [page("/1", "Kettles\nA kettle boils.\nIt is made\nof copper")]})
    (hit,) = corpus.search('kettles "a kettle boils" copper').hits
    assert hit.snippet == "Kettles · A kettle boils. It is made of copper"
    assert hit.highlights == ((0, 7), (10, 24), (40, 46))


def test_a_title_with_an_apostrophe_is_the_query_that_quotes_it(corpus):
    rivals = {f"v{n}": [page(f"/{n}", "What is new, new, new.", f"What’s new {n}")] for n in range(3)}
    corpus.index(rivals | {"all": [page("/all/news/index", "Pick a version.", "What’s new")]})
    first, second = corpus.search("What’s new").hits[:2]
    assert first.cluster == "all"
    assert first.score > 1.5 * second.score


def test_a_title_is_found_among_many_that_have_its_words_in_another_order(corpus):
    rivals = {
        f"c{n}": [page(f"/{n}", "Release 2.3 notes " * 9, "Notes 3.2 release")] for n in range(2 * WINDOW)
    }
    corpus.index(rivals | {"wanted": [page("/w", FILLER * 9, "The release 2.3 notes")]})
    assert order(corpus, "The release 2.3 notes")[0] == "wanted"


OPTION = "If set, any conflicting peer dependencies will be treated as a failure of the whole install."


def test_a_passage_counts_once(corpus):
    commands = {f"c{n}": [page(f"/{n}", f"Command {n}.\n{OPTION}", f"Command {n}")] for n in range(9)}
    answer = f"{FILLER * 4}\nA plugin names its peer dependencies, which its host provides."
    corpus.index(commands | {"answer": [page("/a", answer, "The manifest")]})
    assert order(corpus, "peer dependencies")[1] == "answer"
    assert corpus.search("peer dependencies").total == 10


def test_a_heading_that_joins_the_words_is_read_though_many_pages_repeat_a_passage(corpus):
    commands = {f"c{n}": [page(f"/{n}", f"Command {n}.\n{OPTION}", f"Command {n}")] for n in range(15)}
    notes = {f"n{n}": [page(f"/n{n}", f"Note {n} lists peer dependencies {n}.")] for n in range(3)}
    text = f"{FILLER * 20}\npeerDependencies\nA plugin names its host here."
    answer = page("/a", text, "The manifest", sections=[Section(1, "peer", 2)])
    corpus.index(commands | notes | {"answer": [answer]})
    assert corpus.search("peer dependencies").hits[0].section_url == "http://site.test/a#peer"


def test_a_page_that_gathers_others_ranks_below_them(corpus):
    posts = {
        f"Topic {n}": f"Post {n} says that a kettle is descaled with vinegar, {n} times a year."
        for n in range(4)
    }
    threads = {
        title: [page(f"/t/{title[-1]}", f"{title}\n{post}\nA reply to {title}: {FILLER * 6}", title)]
        for title, post in posts.items()
    }
    gathered = "\n".join(line for each in posts.items() for line in each)
    book = "\n".join(members[0][1].text.partition("\n")[2] for members in threads.values())
    corpus.index(
        threads | {"member": [page("/u", gathered, "Posts by Ann")], "book": [page("/p", book, "Print")]}
    )
    found = order(corpus, "kettle vinegar")
    assert found[0] in posts and set(found[-2:]) == {"member", "book"}


def headed(url, text, title, **options):
    member = page(url, text, title, **options)
    return member[0], replace(member[1], heading=text.partition("\n")[0]), *member[2:]


def test_a_common_heading_and_a_shared_paragraph_make_no_gathering(corpus):
    shared = "The access level of a package is either public or restricted, as you choose."
    corpus.index(
        {
            "access": [headed("/access", f"Access command\nDescription\n{shared}", "Access command")],
            "config": [headed("/config", f"Description\naccess\n{shared}\nAccess again.", "Config")],
        }
    )
    assert "gathers" not in repr(corpus.search("access", explain=True))


def test_a_listing_is_not_titled_by_one_of_its_items(corpus):
    listing = {"seen": {"is_listing": True}}
    corpus.index(
        {
            town: [headed(f"/jobs?town={town}", f"{job}\n£{pay}\nWelder", "Vacancies", **listing)]
            for town, job, pay in (("a", "Pilot", 42), ("b", "Clerk", 25))
        }
    )
    assert [hit.title for hit in corpus.search("welder").hits] == ["Vacancies", "Vacancies"]


@pytest.mark.parametrize("count", [5, 2 * WINDOW])
def test_a_section_on_a_name_beats_short_pages_that_mention_it(corpus, count):
    chapters = [f"Chapter {n}\n{FILLER * 9}" for n in range(20)]
    text = "\n".join([*chapters, f"pot.drain\nEmpties it. {FILLER}"])
    sections = [Section(2 * n, f"s{n}", TERM) for n in range(21)]
    mentions = {f"c{n}": [page(f"/{n}", f"See pot.drain for case {n}.", f"Note {n}")] for n in range(count)}
    corpus.index(mentions | {"reference": [page("/r", text, "Reference", sections=sections)]})
    assert corpus.search("pot.drain").hits[0].section_url == "http://site.test/r#s20"

"""The syntax of queries, and what counts as a word."""

import random
import unicodedata

import pytest

from onefold.search.query.parser import MAX_DEPTH, MAX_LENGTH
from onefold.search.results import Count, as_json, pieces
from onefold.store.errors import UsageError
from tests.corpus import Corpus, page

PAGES = {
    "copper": page(
        "/kitchen/pots.html", "The baker's copper kettle is boiling.\nWarning: hot.", "Tea & Cake"
    ),
    "steel": page("/kitchen/pans", "A kettle of steel, with a handle of old red copper.", "Kettles"),
    "hamlet": page("http://www.plays.test/h", "To be, or not to be, that is the question.", "Hamlet"),
    "cafe": page("http://docs.plays.test:8080/caf%C3%A9", "Crème brûlée at the Straße café. Smørrebrød."),
    "naive": page("/n", unicodedata.normalize("NFD", "A naïve résumé, hy\u00adphen ﬁsh² ＷＩＤＥ")),
    "running": page(
        "/r", "Runners were running; a generalization.", other="Legal imprint", anchors=["jogging"]
    ),
    "cpp": page("/1", "Write C++17 or C++/CLI with std::vector and std::vec."),
    "c": page("/2", "Plain C has a net, an init, a verbose pg dump and a vec of std."),
    "sharp": page("/3", "C# runs on ASP.NET, see List#add."),
    "python": page("/4", "Call super().__init__() and os.path.join(a, b), with [--verbose|-q]."),
    "sql": page("/5", "Run pg_dump, then data->>'name' and x % y."),
    "arrow": page("/6", "Follow node->next, and join the os path."),
    "chinese": page("/7", "今天北京的天气很好，我们使用Python编程。"),
    "japanese": page("/8", "東京都のデータベースを検索する"),
    "korean": page("/9", "서울은 한국의 수도입니다"),
    "hindi": page("/10", "हिन्दी भाषा ภาษาไทยง่าย"),
    "russian": page("/11", "Привет, мир: самовар <textarea>", "Ёлка"),
}
KETTLES = {"copper", "steel"}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    with Corpus(tmp_path_factory.mktemp("data")) as corpus:
        corpus.index({name: [member] for name, member in PAGES.items()})
        yield corpus


@pytest.fixture(scope="module")
def in_whoosh(tmp_path_factory):
    with Corpus(tmp_path_factory.mktemp("data"), engine="whoosh") as corpus:
        corpus.index({name: [member] for name, member in PAGES.items()})
        yield corpus


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("kettle", KETTLES),
        ("KETTLES boiled", {"copper"}),
        ("kettle AND steel", {"steel"}),
        ("steel,kettle;handle", {"steel"}),
        ('"steel,kettle"', set()),
        ("天气，北京", {"chinese"}),
        ('"copper kettle"', {"copper"}),
        ("“copper kettle” hot", {"copper"}),
        ('"copper kettles"', set()),
        ('"boiling warning"', set()),
        ('"is boiling. Warning"', {"copper"}),
        ('"kettle copper"', set()),
        ('"to be or not to be"', {"hamlet"}),
        ('"kettle steel"', set()),
        ('"kettle steel"~0', set()),
        ('"kettle steel"~1', {"steel"}),
        ('"steel kettle"~1', {"steel"}),
        ('"kettle copper"~7', {"copper"}),
        ('"kettle copper"~8', KETTLES),
        ('"kettle steel handle"~3', {"steel"}),
        ('"kettle steel handle"~2', set()),
        ("steel OR hamlet", {"steel", "hamlet"}),
        ("kettle hot OR question", {"copper"}),
        ("(kettle hot) OR question", {"copper", "hamlet"}),
        ("kettle -steel", {"copper"}),
        ("kettle NOT steel", {"copper"}),
        ("kettle AND NOT steel", {"copper"}),
        ("NOT NOT steel", {"steel"}),
        ('kettle -"copper kettle"', {"steel"}),
        ("kettle -(hot OR steel)", set()),
        ("kettle -(hot steel)", KETTLES),
        ("kettle -title:tea", {"steel"}),
        ("-kettle", set(PAGES) - KETTLES),
        ("kett*", KETTLES),
        ("runni*", {"running"}),
        ("generalizat*", {"running"}),
        ("BRÛL*", {"cafe"}),
        ("само*", {"russian"}),
        ("kettle -ste*", {"copper"}),
        ("os.pa*", {"python"}),
        ("title:kettle", {"steel"}),
        ("title:kett*", {"steel"}),
        ('title:"tea & cake"', {"copper"}),
        ("Title:(tea OR hamlet)", {"copper", "hamlet"}),
        ("Tea & Cake", {"copper"}),
        ("site:plays.test", {"hamlet", "cafe"}),
        ("site:WWW.plays.test question", {"hamlet"}),
        ("site:docs.plays.test", {"cafe"}),
        ("site:http://docs.plays.test:8080/", {"cafe"}),
        ("site:docs.plays.test:8081", set()),
        ("site:lays.test", set()),
        ("site:site.test/kitchen", KETTLES),
        ("the -site:site.test", {"hamlet", "cafe"}),
        ("url:kitchen", KETTLES),
        ("url:kitchen/pots.html", {"copper"}),
        ("url:kitch* steel", {"steel"}),
        ("url:café", {"cafe"}),
        ("url:kettle", set()),
        ("http://site.test/kitchen/pans", {"steel"}),
        ("pots", {"copper"}),
        ("html", set()),
        ("imprint", {"running"}),
        ("jog", {"running"}),
        ("creme brulee strasse CAFÉ smorrebrod", {"cafe"}),
        ("naïve resume hyphen fish wide", {"naive"}),
        ("елка", {"russian"}),
        ("C++", {"cpp"}),
        ("c++17", {"cpp"}),
        ("C", {"c"}),
        ("C#", {"sharp"}),
        ("add", {"sharp"}),
        (".NET", {"sharp"}),
        ("net", {"sharp", "c"}),
        ("__init__", {"python"}),
        ("std::vec", {"cpp"}),
        ("os.path.join", {"python"}),
        ("os.path.join()", {"python"}),
        ("--verbose", {"python"}),
        ("verbose", {"python", "c"}),
        ('"-q"', {"python"}),
        ("pg_dump", {"sql"}),
        ("->>", {"sql"}),
        ("->", {"arrow"}),
        ("%", {"sql"}),
        ("北京", {"chinese"}),
        ("北京 天气", {"chinese"}),
        ("京北", set()),
        ("使用python", {"chinese"}),
        ("データベース", {"japanese"}),
        ("ﾃﾞｰﾀ", {"japanese"}),
        ("서울", {"korean"}),
        ("हिन्दी", {"hindi"}),
        ("ไทย", {"hindi"}),
        ("kettle:", KETTLES),
        ("warning: kettle", {"copper"}),
        ('"copper kettle', {"copper"}),
        ("baker's kettle", {"copper"}),
        ("kettle?!", KETTLES),
        ("(kettle", KETTLES),
        ("kettle) OR", KETTLES),
        ("NOT OR kettle", KETTLES),
        ("f(x", set()),
        ("OR", {"hamlet", "cpp"}),
        ("", set()),
        ('"" () .', set()),
        ("cluster:copper", set()),
    ],
)
def test_query(corpus, in_whoosh, query, expected):
    assert corpus.found(query) == in_whoosh.found(query) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("steel question", {"steel", "hamlet"}),
        ("the steel zzzz", {"steel"}),
        ("kettle question -steel", {"copper", "hamlet"}),
        ("kettle question site:plays.test", {"hamlet"}),
        ('"copper kettle" question', {"copper", "hamlet"}),
        ("steel-question", {"steel", "hamlet"}),
        ("北京天气", {"chinese"}),
    ],
)
def test_falls_back_to_any_word_and_says_so(corpus, query, expected):
    results = corpus.search(query)
    assert results.relaxed
    assert {hit.cluster for hit in results.hits} == expected


def test_finding_nothing_is_not_called_relaxed(corpus):
    assert as_json(corpus.search("zzzz qqqq")) == {
        "query": "zzzz qqqq",
        "total": 0,
        "approximate": False,
        "relaxed": False,
        "suggestion": None,
        "corrected": None,
        "excluded": [],
        "dropped": [],
        "filtered_out": 0,
        "notice": None,
        "facets": {"host": [], "type": [], "lang": []},
        "hits": [],
    }


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("ketle", "kettle"),
        ("Coppre  kettle -stel", "copper  kettle -stel"),
        ('title:"hamlte" site:plays.test', 'title:"hamlet" site:plays.test'),
        ("generlizaton", "generalization"),
        ("самавар", "самовар"),
        ("kettles", None),
        ("ketle site:plays.test", None),
    ],
)
def test_did_you_mean(corpus, query, expected):
    assert corpus.search(query).suggestion == expected


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("самовар", ["самовар"]),
        ("the kettles boil", ["kettle", "boiling"]),
        ('"to be or not"', ["To be, or not"]),
        ("strasse cafe", ["Straße", "café"]),
        ("resume hyphen wide", ["résumé", "hy\u00adphen", "ＷＩＤＥ"]),
        ("runni*", ["running"]),
        ("天气", ["天气"]),
        ("C++", ["C++", "C++"]),
        ("C#", ["C#"]),
        ("--verbose", ["--verbose"]),
        ("pg_dump", ["pg_dump"]),
        ("->>", ["->>"]),
        ("imprint", ["imprint"]),
    ],
)
def test_exactly_the_match_is_highlighted(corpus, query, marked):
    (hit,) = corpus.search(query).hits
    assert [text for text, on in pieces(hit.snippet, hit.highlights) if on] == marked


def test_titles_and_snippets_are_plain_text(corpus):
    assert corpus.search("самовар").hits[0].snippet == "Привет, мир: самовар <textarea>"
    (hit,) = corpus.search("cake").hits
    assert pieces(hit.title, hit.title_highlights) == [("Tea & ", False), ("Cake", True)]


def test_host_filter_and_counts(corpus):
    for host in ("plays.test", "www.plays.test", "https://PLAYS.test:443/"):
        assert corpus.found("the", host=host) == {"hamlet"}
    for host in ("docs.plays.test", "docs.plays.test:8080"):
        assert corpus.found("the", host=host) == {"cafe"}
    assert corpus.found("the", host="nowhere.test") == set()
    hosts = corpus.search("the", host="plays.test").facets.host
    assert hosts[0] == Count("site.test", 2)
    assert set(hosts[1:]) == {Count("plays.test", 1), Count("docs.plays.test:8080", 1)}


def test_limits(corpus):
    assert corpus.found("(" * MAX_DEPTH + "kettle" + ")" * MAX_DEPTH) == KETTLES
    assert corpus.found("kettle".ljust(MAX_LENGTH)) == KETTLES
    with pytest.raises(UsageError, match="brackets"):
        corpus.search("(" * (MAX_DEPTH + 1) + "kettle")
    with pytest.raises(UsageError, match="characters"):
        corpus.search("k" * (MAX_LENGTH + 1))


@pytest.mark.parametrize(
    "piece", ["a ", "a OR ", "NOT ", "-a ", "a AND b OR ", "a-", "a.", "t* ", "京", '"a" ', "9"]
)
def test_the_longest_queries_are_answered(corpus, piece):
    text = piece * (MAX_LENGTH // len(piece))
    for query in (text, f'"{text[:300]}"', f'"{text[:-5]}"~2', f'"a b"~{text[:-6]}'):
        corpus.search(query)
    corpus.search(" ".join(f"{piece}{number}" for number in range(999))[:MAX_LENGTH])


def test_no_query_raises(corpus):
    syntax = """AND OR NOT - -- ( ) " ~ ~2 * : title: site: url: / . \\ [ ] % http://"""
    words = "kettle the a 's C++ 京 ß ½ ﷺ é:443 \u0301 \ud800 \0"
    parts = f"{syntax} {words}".split()
    chance = random.Random(1)
    for _ in range(600):
        query = "".join(chance.choice(parts) + chance.choice(["", " "]) for _ in range(chance.randint(1, 8)))
        corpus.search(query, fold=chance.random() < 0.8, host=chance.choice([None, None, None, query]))


def test_paging_past_the_end_and_empty_pages(corpus):
    for options in ({"offset": 10**12}, {"limit": 0}, {"offset": 2, "fold": False}):
        results = corpus.search("kettle", **options)
        assert (results.total, results.hits) == (2, ())
    assert len(corpus.search("kettle", limit=10**12).hits) == 2

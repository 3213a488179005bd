"""Slips and words as people type them, in a folder of several languages."""

import pytest

from onefold.search.results import pieces
from tests.corpus import Corpus, page

ENGLISH = "The trigger fills a buffer with a pattern. A subprocess may refuse a command or installation."
PAGES = {
    **{f"en{n}": page(f"/en/{n}", f"{ENGLISH} Page {n}.", language="en", other="Login") for n in range(6)},
    "lanterns": page(
        "/l", "Up they go, under the eaves.", "Hanging up lanterns", language="en", other="Login"
    ),
    "baskets": page("/b", "Hanging is usual: u bolts help.", "Hanging baskets", language="en", other="Login"),
    "names": page(
        "/n", "Call readAllBytes on an XMLHttpRequest to example.com and wait.", language="en", other="Login"
    ),
    "de": page("/de/1", "Der Pate sagt Buf und Trig zur Überwachung der Paketfilter.", language="de"),
    "printer": page("/de/2", "Printers need a driver.", "Druckereinrichtung", language="en"),
    "account": page("/de/3", "Jeder Benutzer hat ein eigenes Konto.", language="de"),
    "es": page("/es", "Vamos a lanzar el cohete.", language="es"),
    "pl": page("/pl", "Szukamy dobrych książek o kotach.", language="pl"),
    "fa": page("/fa", "کتاب فارسی ۱۴۰۲", language="fa"),
    "ar": page("/ar", "مَدرَسة أحمد", language="ar"),
    "hi": page("/hi", "ज़रूरी हँसी", language="hi"),
    "tr": page("/tr", "İstanbul ılık", language="tr"),
    "zh": page("/zh/1", "打印机的设置很简单。", language="zh"),
    "zh2": page("/zh/2", "怎么做饭。", language="zh"),
    "ja": page("/ja", "メールサーバの設定について説明します。", language="ja"),
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    with Corpus(tmp_path_factory.mktemp("data")) as corpus:
        corpus.index({name: [member] for name, member in PAGES.items()})
        yield corpus


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("triger", "trigger"),
        ("bufer", "buffer"),
        ("patern", "pattern"),
        ("subproces fills", "subprocess fills"),
        ("rtigger", "trigger"),
        ("comand", "command"),
        ("instalation", "installation"),
        ("Paketfliter", "paketfilter"),
    ],
)
def test_a_slip_is_mended_though_it_has_a_stem_in_another_language(corpus, typed, meant):
    results = corpus.search(typed)
    found = {hit.cluster for hit in results.hits} - {"names"}  # which has "com and"
    assert (results.corrected, found) == (meant, corpus.found(meant))


def test_a_far_guess_is_only_suggested_and_only_in_the_querys_language(corpus):
    refund, lanyard = corpus.search("refund"), corpus.search("lanyard")
    assert (refund.total, refund.corrected, refund.suggestion) == (0, None, "refuse")
    assert (lanyard.total, lanyard.suggestion) == (0, None)
    assert corpus.search("buffer lamzar").corrected is None
    assert corpus.search("lamzar", context="/en/").corrected is None
    assert corpus.search("lamzar", context="/es/").corrected == "lanzar"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Drucker einrichten", "printer"),
        ("Einrichtung Drucker", "printer"),
        ("Filter", "de"),
        ("Benutzerkonto", "account"),
        ("Ueberwachung", "de"),
        ("kot", "pl"),
        ("كتاب فارسي 1402", "fa"),
        ("مدرسه احمد", "ar"),
        ("जरूरी हंसी", "hi"),
        ("ISTANBUL ilik", "tr"),
        ("bytes", "names"),
        ("request xml", "names"),
        ("メールサーバを設定するには", "ja"),
    ],
)
def test_words_are_found_as_people_type_them(corpus, query, expected):
    assert corpus.found(query) == {expected}


def test_a_question_in_chinese_need_not_stand_on_the_page(corpus):
    assert corpus.search("怎么设置打印机？").hits[0].cluster == "zh"


def test_a_part_of_a_name_is_marked(corpus):
    (hit,) = corpus.search("bytes").hits
    assert [text for text, on in pieces(hit.snippet, hit.highlights) if on] == ["Bytes"]


def test_a_last_word_of_one_letter_is_completed(corpus):
    assert corpus.search("hanging u").hits[0].cluster == "lanterns"
    assert corpus.found("hanging u", literal=True) == {"baskets"}


def test_a_word_of_every_menu_finds_one_page(corpus):
    results = corpus.search("login", explain=True)
    assert (results.total, results.suggestion, results.relaxed) == (1, None, False)
    assert "only in its menus or footer" in results.hits[0].explanation[0]
    assert corpus.found("logi*") == corpus.found("title:login") == set()
    assert corpus.found("login eaves") == {"lanterns"}


@pytest.mark.parametrize("engine", ["tantivy", "whoosh"])
def test_the_front_page_answers_for_the_footer(data, engine):
    footer = "Prices\n12 Wharf Road, Leeds. Telephone 0113 496 0000"
    texts = {"/a/b/c": "Road bikes.", "/tyres": "Our prices.", "/": "Welcome.", "http://two.test/x/": "Hi."}
    pages = {url: [page(url, text, language="en", other=footer)] for url, text in texts.items()}
    pages |= {
        f"/{code}/": [page(f"/{code}/", "Hallo.", language=code, other=footer)] for code in ("de", "ru")
    }
    with Corpus(data, engine=engine) as corpus:
        corpus.index(pages)
        for query in ("0113 496 0000", '"wharf road"', "leeds", "Telephone (0113) 496-0000"):
            assert corpus.found(query) == {"/", "http://two.test/x/"}, query
        assert "0113 496 0000" in corpus.search("0113").hits[0].snippet
        assert [hit.cluster for hit in corpus.search("wharf road", host="site.test").hits] == ["/", "/a/b/c"]
        assert corpus.found("leeds", context="/de/shop", host="site.test") == {"/de/"}
        assert corpus.found("leeds", path="/a/") == {"/a/b/c"}
        assert corpus.found("prices") == {"/tyres"}


@pytest.mark.parametrize(
    ("query", "text"),
    [("فرامل", "ضبط الفرامل"), ("אופניים", "מתקנת את האופניים"), ("wheelSize", "Call readWheelSize first.")],
)
def test_a_word_is_found_after_an_article_and_inside_a_name(data, query, text):
    with Corpus(data) as corpus:
        corpus.index({"a": [page("/a", text, language="ar")], "b": [page("/b", "Other words.")]})
        assert corpus.found(query) == {"a"}


@pytest.mark.parametrize("engine", ["tantivy", "whoosh"])
@pytest.mark.parametrize("gone", [None, [page("/q", "quokka", "Quokka", seen={"with_credentials": True})]])
def test_no_word_of_a_removed_or_private_page_is_offered(data, engine, gone):
    with Corpus(data, engine=engine) as corpus:
        corpus.index(
            {f"c{n}": [page(f"/{n}", "quota")] for n in range(9)} | {"q": [page("/q", "quokka", "Quokka")]}
        )
        assert "quokka" in corpus.searcher.suggest("quo").completions
        corpus.index({"q": gone})
        options = {"public_only": bool(gone)}
        offered = corpus.searcher.suggest("quo", **options)
        assert (offered.titles, offered.completions) == ((), ("quota",))
        for query in ("quoka", "quokk", "qoukka quota", "quokko"):
            assert "quokka" not in repr(corpus.search(query, typing=query == "quokk", **options)), query

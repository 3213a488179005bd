import pytest

from onefold.config.loading import build_config
from onefold.crawler.settings import ContentRule
from onefold.store.errors import UsageError
from tests.crawler.content.pages import anchors_of, document_of, links_of, reading_of

PRODUCT = """<title>Wok</title><nav><a href=/pans>pans</a></nav><main><p>blurb</p></main>
    <aside id=product><h1>Wok</h1><p>steel<span class=ad>buy</span>made</p><p hidden>care</p>
    <div class=more><p class=more><a href=/lid>lid</a></p></div></aside>
    <table><td class=sku>A1<td class=sku>B2"""


def everything(document):
    parts = (document.text, document.hidden_text, document.other, document.labels, *document.details)
    return " ".join(parts).split()


def test_what_is_kept_is_the_main_text_and_all_that_is_read():
    rule = ContentRule(keep=(".sku", "#product", "h1"), drop=(".more", ".ad"))
    document = document_of(PRODUCT, content=(rule,))
    assert (document.heading, document.blocks) == ("Wok", ["Wok", "steel made", "A1", "B2"])
    assert (document.hidden_text, document.other) == ("care", "")
    assert anchors_of(reading_of(PRODUCT, content=(rule,))) == {"/pans": "", "/lid": ""}


@pytest.mark.parametrize("rule", [ContentRule(("/shop/",), keep=("#product",)), ContentRule(keep=("#none",))])
def test_a_rule_that_matches_nothing_changes_nothing(rule):
    assert document_of(PRODUCT, content=(rule,)) == document_of(PRODUCT)


def test_all_the_rules_for_a_url_apply():
    rules = (ContentRule(("/dir/",), drop=("nav",)), ContentRule(("contains:x=1",), drop=("main > p",)))
    found = everything(document_of(PRODUCT, content=rules))
    assert ("Wok" in found, "pans" in found, "blurb" in found) == (True, False, False)


def test_what_is_left_out_still_declares():
    markup = "<p id=a>Oak</p><div><meta name=robots content=noindex><base href=/new/><a href=x>x</a></div>"
    reading = reading_of(markup, content=(ContentRule(keep=("#a",)),))
    assert (reading.noindex, list(links_of(reading))) == (True, ["/new/x"])


def test_links_only():
    reading = reading_of(PRODUCT, content=(ContentRule(links_only=True),))
    assert (reading.excluded, reading.packed_document) == ("links-only", b"")
    assert sorted(links_of(reading)) == ["/lid", "/pans"]


@pytest.mark.parametrize(
    "markup",
    [
        "<p>one<!--googleoff: index-->no <a href=/to>no</a><!--googleon: index-->two</p>",
        "<p>one <!-- googleoff:all -->no</p><div><a href=/to>no</a><p>no<!-- googleon:all --> two</p></div>",
        "<p>one two</p><!--googleoff: all--><nav><a href=/to>no</a><img src=a alt=no></nav>",
        "<!--googleoff: all--><title>T</title><a href=/to>no</a><!--googleon: all--><p>one two</p>",
        "<p>one <!--googleoff: snippet-->two<!--googleon: snippet--></p><a href=/to></a>",
        "<p>one</p><div data-pagefind-ignore><p data-pagefind-ignore=all><a href=/to>no</a></div><p>two</p>",
    ],
)
def test_a_page_may_mark_what_is_not_to_be_indexed(markup):
    assert everything(document_of(markup)) == ["one", "two"]
    assert anchors_of(reading_of(markup)) == {"/to": ""}


def test_a_page_that_is_ignored_whole_gives_its_links():
    reading = reading_of("<body data-pagefind-ignore><p>no <a href=/to>no</a></p>")
    assert (reading.excluded, list(links_of(reading))) == ("empty", ["/to"])


def test_a_page_about_the_marks_is_read_whole():
    markup = "<p>Write &lt;!--googleoff: all--&gt; or data-pagefind-ignore here</p>"
    assert everything(document_of(markup))[-1] == "here"


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ({"keep": ["main", "div[class="]}, r"'div\[class='"),
        ({"drop": ["div[x"]}, r"'div\[x'"),
        ({"drop": ["a:not(.b"]}, "'a:not"),
        ({"drop": [""]}, "'' is not a CSS selector"),
        ({"drop": ["//div"]}, "'//div'"),
        ({"urls": ["/a*"], "links_only": True}, r"'/a\*'"),
        ({"urls": ["/a"]}, "does nothing"),
        ({"keep": "main"}, "must be a list"),
    ],
)
def test_a_bad_rule_is_named(rule, named):
    with pytest.raises(UsageError, match=f"crawl.content.*{named}"):
        build_config({"crawl": {"content": [rule]}})

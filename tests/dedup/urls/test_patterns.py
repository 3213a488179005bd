import pytest

from onefold.dedup.urls.patterns import Patterns
from onefold.store.errors import UsageError


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        ("example.com/", "https://a.b.example.com:81/x", "https://notexample.com/"),
        ("example.com", "http://example.com./", "http://example.com.evil.test/"),
        ("Example.COM/Docs", "http://example.com/Docs2/a", "http://example.com/docs"),
        ("example.com/docs/", "http://example.com/docs/", "http://a.test/?u=example.com/docs/"),
        (".gov/", "http://www.nasa.gov/", "http://gov.test/"),
        ("*.example.com/", "http://a.example.com/", "http://example.org/"),
        ("http://example.com/", "http://www.example.com/", "https://example.com/"),
        ("https://", "https://a.test/", "http://a.test/"),
        ("example.com:8080/", "http://example.com:8080/", "http://example.com/"),
        ("example.com:443/", "https://example.com/", "http://example.com/"),
        ("example.com:*/a", "http://example.com:9/a", "http://example.com:9/b"),
        ("127.0.0.1:8000", "http://127.0.0.1:8000/a", "http://127.0.0.1:800/a"),
        ("[::1]:8000/", "http://[::1]:8000/", "http://[::2]:8000/"),
        ("bücher.test/é", "http://xn--bcher-kva.test/%c3%a9t", "http://xn--bcher-kva.test/e"),
        ("/private/", "http://a.test/%70rivate/x", "http://a.test/my/private/x"),
        ("/find?q=", "http://a.test/find?q=1", "http://a.test/find"),
        ("^http://example.com/", "http://example.com/a", "http://www.example.com/a"),
        ("^example.com/", "https://example.com/a", "https://www.example.com/a"),
        ("^/a/", "http://a.test/a/b", "http://a.test/b/a/"),
        ("^https://a.test/x$", "https://a.test/x", "https://a.test/x/"),
        (".pdf$", "http://a.test/a.pdf", "http://a.test/apdf"),
        ("contains:?do=", "http://a.test/a?do=edit", "http://a.test/ado=edit"),
        ("contains:my café", "http://a.test/my%20caf%C3%A9", "http://a.test/my-cafe"),
        (r"regexp:/20[01]\d/", "http://a.test/2014/x", "http://a.test/2024/x"),
        (r"regexp:\\.gif$", "http://a.test/a.gif", "http://a.test/agif"),
        (r"regexp:/([^/]*)/\\1/\\1/", "http://a.test/x/x/x/", "http://a.test/x/x/y/"),
        (r"regexp:/([^/]*)/\1/", "http://a.test/x/x/", "http://a.test/x/y/"),
        ("regexp:/[[:digit:]]+$", "http://a.test/12", "http://a.test/d]"),
        ("regexpCase:Edit", "http://a.test/Edit", "http://a.test/edit"),
        ("regexpIgnoreCase:Edit", "http://a.test/EDIT", "http://a.test/view"),
    ],
)
def test_each_form(pattern, matched, unmatched):
    assert Patterns([pattern]).matches(matched)
    assert not Patterns([pattern]).matches(unmatched)


def test_an_exception_wins_wherever_it_stands():
    patterns = Patterns(["-contains:/keep/", "# a comment", "example.com/"])
    assert patterns.matches("http://example.com/a")
    assert not patterns.matches("http://example.com/keep/a")


def test_no_pattern_matches_nothing():
    assert not Patterns([])
    assert not Patterns([]).matches("http://example.com/")


@pytest.mark.parametrize(
    "pattern",
    [
        "",
        "-",
        "^",
        "regexp:(",
        "regexp:",
        "contains:",
        "regex:a",
        "logout",
        "*.pdf$",
        "/a/*",
        "a.test:99999/",
    ],
)
def test_a_bad_pattern_is_named(pattern):
    with pytest.raises(UsageError) as caught:
        Patterns([pattern])
    assert repr(pattern) in str(caught.value)

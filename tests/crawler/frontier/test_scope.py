import pytest

from onefold.crawler.frontier.scope import Scope


@pytest.mark.parametrize(
    ("url", "refusal"),
    [
        ("https://example.com/docs/deep/a?x=/y", None),
        ("http://www.example.com/docs/", None),
        ("https://example.com/docs", None),
        ("https://example.com/%64ocs/a", None),
        ("https://example.com/", "scope"),
        ("https://example.com/docs-old/a", "scope"),
        ("https://example.com/a?/docs/", "scope"),
        ("https://example.com:8443/docs/", "scope"),
        ("https://blog.example.com/docs/", "scope"),
    ],
)
def test_the_default_is_the_seeds_directory_on_its_site(url, refusal):
    assert Scope(["https://example.com/docs/intro.html?from=/a/b/"]).refusal(url) == refusal


def test_a_seed_that_turns_out_to_be_a_directory_keeps_the_crawl_inside_it():
    scope = Scope(["http://a.test/docs"])
    assert scope.refusal("http://a.test/shop") is None
    scope.add_seed("https://a.test/docs/")
    assert scope.refusal("http://a.test/shop") == "scope"
    assert scope.refusal("http://a.test/docs/a") is None
    assert Scope(["http://a.test/docs/", "http://a.test/docs"]).refusal("http://a.test/shop") == "scope"
    assert (
        Scope(["http://a.test/", "http://a.test/docs", "http://a.test/docs/"]).refusal("http://a.test/b")
        is None
    )


def test_follow_replaces_the_default_but_the_seed_is_still_fetched():
    scope = Scope(["http://a.test/"], follow=["b.test/"])
    urls = ["http://a.test/", "http://a.test/x", "http://b.test/x"]
    assert [scope.refusal(url) for url in urls] == [None, "scope", None]


def test_exceptions_alone_narrow_the_default():
    scope = Scope(["http://a.test/"], follow=["-/old/"])
    urls = ["http://a.test/new/", "http://a.test/old/", "http://b.test/"]
    assert [scope.refusal(url) for url in urls] == [None, "scope", "scope"]


def test_block_holds_for_seeds_and_assets_too():
    scope = Scope(["http://a.test/ads/"], block=["/ads/"])
    assert scope.refusal("http://a.test/ads/") == "blocked"
    assert scope.refusal("http://cdn.test/ads/a.png", asset=True) == "blocked"
    assert scope.refusal("http://cdn.test/a.png", asset=True) is None

from pathlib import Path

import pytest

from onefold.search.reports.audit import audit
from tests.site import Site, html, prose


@pytest.fixture
def findings(folder, site):
    def crawl_and_audit(*links, config=None):
        folder.crawl(site.page("/", links=links), config=config)
        with folder.tables() as tables:
            return {(each.kind, each.url.removeprefix(site.url(""))): each for each in audit(tables)}

    return crawl_and_audit


def naming(href):
    return f'<link rel="canonical" href="{href}">'


def test_a_tidy_site_has_nothing_to_fix(findings, site):
    site.page("/a", prose("a"), head=naming("/a"))
    site.page("/a-print", prose("a"), head=naming("/a"))
    site.redirect("/old", "/a")
    site.add("/members", status=401)
    assert findings("/a", "/a-print", "/old", "/a?utm_source=x", "/members") == {}


def test_broken_links_name_every_source_even_through_a_redirect(findings, site):
    site.page("/direct", links=["/lost"])
    site.page("/indirect", links=["/moved"])
    site.redirect("/moved", "/lost")
    found = findings("/direct", "/indirect")
    assert list(found) == [("broken-link", "/lost")]
    assert sorted(found["broken-link", "/lost"].sources) == [site.url("/direct"), site.url("/indirect")]


def test_a_page_that_went_is_a_broken_link_while_something_links_to_it(findings, folder, site):
    site.page("/a")
    assert findings("/a") == {}
    site.add("/a", status=410)
    folder.crawl(refresh=True)
    assert list(findings("/a")) == [("broken-link", "/a")]
    site.page("/")
    folder.crawl(refresh=True)
    assert findings() == {}


def test_a_chain_and_a_loop_are_each_reported_once(findings, site):
    for path, to in {"/1": "/2", "/2": "/3", "/3": "/end", "/ping": "/pong", "/pong": "/ping"}.items():
        site.redirect(path, to)
    site.page("/end")
    found = findings("/1", "/ping")
    assert list(found) == [("redirect-loop", "/ping"), ("redirect-chain", "/1")]
    assert found["redirect-chain", "/1"].chain == [site.url(path) for path in ("/1", "/2", "/3", "/end")]
    assert found["redirect-chain", "/1"].sources == [site.url("/")]


def test_overruled_canonicals_say_why(findings, site):
    site.page("/article", head=naming("/"))
    site.page("/dangling", head=naming("/nowhere"))
    site.page("/a", prose("a"), head=naming("/a"))
    site.page("/latest/a", prose("a"), head=naming("/a"))
    found = findings("/article", "/dangling", "/a", "/latest/a", config='[dedup]\nprefer = ["/latest/"]')
    assert "another page" in found["canonical-overruled", "/article"].detail
    assert "404" in found["canonical-overruled", "/dangling"].detail
    assert "prefer" in found["canonical-overruled", "/a"].detail


def test_a_page_that_needs_javascript(findings, site):
    site.add("/app", '<!doctype html><title>App</title><div id="root"></div><script src="/app.js"></script>')
    site.add("/blank", "<!doctype html><body></body>")
    assert list(findings("/app", "/blank")) == [("needs-javascript", "/app")]


def test_www_and_the_bare_host_both_serving(folder):
    with Site() as proxy:
        proxy.handler = lambda request: html(prose("home")) if request.path.endswith(".test/") else None
        Path("config.toml").write_text(f'[crawl]\nproxy = "{proxy.url()}"\ndelay = 0\nallow_private = true\n')
        folder.crawl("http://shop.test/", "http://www.shop.test/")
    with folder.tables() as tables:
        (finding,) = (each for each in audit(tables) if each.kind == "www-and-bare")
    assert (finding.url, finding.target) == ("http://shop.test/", "http://www.shop.test/")

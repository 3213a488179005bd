import gzip
from pathlib import Path

import pytest

from onefold.search.reports.audit.survey import audit, blind_spot
from tests.commands import Commands
from tests.site import Site, html, prose

GZIPPED = {"Content-Encoding": "gzip"}


@pytest.fixture
def findings(folder, site):
    """The findings by kind and path. Only with `titled` do they include the pages that lack a title."""

    def crawl_and_audit(*links, titled=False, **options):
        folder.crawl(site.page("/", links=links, title="Home"), **options)
        with folder.tables() as tables:
            found = (each for each in audit(tables) if titled or each.kind != "missing-title")
            return {(each.kind, each.url.removeprefix(site.url(""))): each for each in found}

    return crawl_and_audit


def naming(href):
    return f'<link rel="canonical" href="{href}">'


def sitemap(site, *paths):
    entries = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in paths)
    body = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    site.add("/sitemap.xml", body, headers={"Content-Type": "application/xml"})


def test_a_tidy_site_has_nothing_to_fix(findings, site):
    site.page("/a", prose("a"), head=naming("/a"), title="A")
    site.page("/a-print", prose("a"), head=naming("/a"), title="A")
    site.add("/notes.txt", "Short.", headers={"Content-Type": "text/plain"})
    sitemap(site, "/", "/a")
    assert findings("/a", "/a-print", "/a?utm_source=x", "/notes.txt", titled=True) == {}


def test_a_broken_link_is_named_as_it_stands_with_its_text_and_chain(findings, site):
    for path in ("/one", "/two"):
        site.page(path, f'{prose(path)} <a href="/moved">Price list {path}</a>')
    site.page("/direct", links=["/lost"])
    site.redirect("/moved", "/lost")
    found = findings("/direct", "/one", "/two")
    assert list(found) == [("broken-link", "/moved"), ("broken-link", "/lost")]
    moved = found["broken-link", "/moved"]
    assert sorted(moved.links) == [(site.url(path), f"Price list {path}") for path in ("/one", "/two")]
    assert (moved.chain, moved.target) == ([site.url("/moved"), site.url("/lost")], site.url("/lost"))
    assert found["broken-link", "/lost"].sources == [site.url("/direct")]


def test_a_link_that_only_a_browser_can_follow_is_not_broken(findings, site):
    refusing = [site.add(f"/guarded/{status}", status=status) for status in (401, 403, 406, 999)]
    assert findings(*refusing, "/item/{{ id }}", "/u/${user}", "/cdn-cgi/l/email-protection#1f") == {}


def test_urls_that_were_never_requested_are_not_broken(folder, site, other_site):
    links = [other_site.url(f"/page-{n}") for n in range(5)]
    other_site.close()
    folder.crawl(site.page("/", title="Home", links=links), other_site.url(), retries=0)
    assert {folder.states()[link][0] for link in links} == {"failed"}
    with folder.tables() as tables:
        assert audit(tables) == []
        assert "not tested" in blind_spot(tables)


def test_an_unfinished_crawl_is_not_given_a_clean_bill(folder, site, capsys):
    sitemap(site, "/a", "/b")
    folder.crawl(site.page("/", title="Home", links=[site.page("/c")]), max_pages=1)
    said = Commands(folder.path, capsys).text("audit")
    assert "not finished" in said and "Nothing to fix" not in said


def test_pages_for_each_town_are_one_finding(findings, site):
    towns = ["Leeds", "York", "Hull", "Bath", "Derby"]
    for town in towns:
        text = " ".join(f"{prose(n, 48)} Our plumbers serve {town}." for n in range(4))
        site.page(f"/{town}", text, title=f"Plumbers in {town}")
    site.page("/half", f"{prose(0, 48)} {prose(1, 48)} {prose('own')}", title="Half")
    (finding,) = findings(*(f"/{town}" for town in towns), "/half").values()
    assert (finding.kind, finding.pages) == ("same-text", sorted(site.url(f"/{town}") for town in towns))


def test_titles_descriptions_and_thin_pages(findings, site):
    described = '<meta name="description" content="All about tea.">'
    for path, title in {"/a": "Tea", "/b": "Tea", "/c": "Cake", "/d": "Cake", "/e": "Cake"}.items():
        site.page(path, title=title, head=described * (path in ("/a", "/c")))
    site.page("/untitled", heading="It has a heading")
    site.page("/short", "Coming soon.", title="Short")
    found = findings(*(path for path in site.routes), titled=True)
    assert [(*key, len(each.pages)) for key, each in found.items()] == [
        ("missing-title", "/untitled", 0),
        ("duplicate-title", "/c", 3),
        ("duplicate-title", "/a", 2),
        ("duplicate-description", "/a", 2),
        ("thin", "/short", 0),
    ]


def test_sitemap_entries_and_orphans(findings, site):
    for path in ("/a", "/lonely", "/behind"):
        site.page(path)
    site.page("/copy-of-a", prose("/a"), head=naming("/a"))
    site.page("/secret", head='<meta name="robots" content="noindex">')
    site.redirect("/old", "/a")
    site.redirect("/door", "/behind")
    sitemap(site, "/", "/a", "/lonely", "/behind", "/copy-of-a", "/secret", "/old", "/lost")
    found = findings("/a", "/door")
    assert list(found) == [
        ("sitemap-broken", "/lost"),
        ("orphan", "/lonely"),
        ("sitemap-redirect", "/old"),
        ("sitemap-duplicate", "/copy-of-a"),
        ("sitemap-excluded", "/secret"),
        ("redirected-link", "/door"),
    ]
    assert found["sitemap-duplicate", "/copy-of-a"].target == site.url("/a")
    assert found["orphan", "/lonely"].sources == [site.url("/sitemap.xml")]


def test_a_page_that_went_is_a_broken_link_while_something_links_to_it(findings, folder, site):
    site.page("/a")
    assert findings("/a") == {}
    site.add("/a", status=410)
    folder.crawl(refresh=True)
    assert list(findings("/a")) == [("broken-link", "/a")]
    site.page("/", title="Home")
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


def test_a_404_that_a_script_fills_is_no_broken_link(findings, site):
    shell = '<title>Shop</title><noscript>404</noscript><div id="app">{}</div><script src="/a.js"></script>'
    site.add("/route", gzip.compress(shell.format("Loading").encode()), status=404, headers=GZIPPED)
    site.redirect("/old-route", "/route")
    site.add("/lost", shell.format("Page not found"), status=404)
    site.add("/perdu", shell.format(prose("sorry", 36)), status=404)
    site.add("/blank", "<title>Shop</title>", status=404)
    assert {path: kind for kind, path in findings(*site.routes)} == {
        **dict.fromkeys(("/route", "/old-route"), "needs-browser"),
        **dict.fromkeys(("/lost", "/perdu", "/blank"), "broken-link"),
    }


def test_a_circle_that_a_cookie_ends_is_no_loop(findings, site):
    bounce = 302, {"Location": "/by-header", "Set-Cookie": "seen=1"}, ""
    site.add("/by-header", lambda request: html(prose("in")) if request.headers["Cookie"] else bounce)
    site.redirect("/by-script", "/check", 302)
    site.add("/check", '<script>document.cookie = "ok=1"; location.href = "/by-script"</script>')
    site.add("/endless", status=302, headers={"Location": "/endless", "Set-Cookie": "visit=1; Path=/endless"})
    found = findings("/by-header", "/by-script", "/endless")
    assert list(found) == [("redirect-loop", "/endless"), ("needs-browser", "/by-script")]

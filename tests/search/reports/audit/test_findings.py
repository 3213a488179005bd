import csv
import gzip
from pathlib import Path

import pytest

from onefold import Onefold
from tests.commands import Commands
from tests.site import Site, html, prose

GZIPPED = {"Content-Encoding": "gzip"}


@pytest.fixture
def findings(folder, site):
    """The findings by kind and path. Only with `titled` do they include what a bare test page lacks."""

    def crawl_and_audit(*links, titled=False, **options):
        folder.crawl(site.page("/", links=links, title="Home"), **options)
        ignored = ["missing-description", *([] if titled else ["missing-title", "missing-h1"])]
        found = (each for each in Onefold(folder.path).audit() if each.kind not in ignored)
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
    assert Onefold(folder.path).audit(kind="errors") == []
    assert "not tested (5): their host did not answer" in Onefold(folder.path).untested()[0]


def test_an_unfinished_crawl_is_not_given_a_clean_bill(folder, site, capsys):
    sitemap(site, "/a", "/b")
    folder.crawl(site.page("/", title="Home", links=[site.page("/c")]), max_pages=1)
    said = Commands(folder.path, capsys).text("audit")
    assert "not finished" in said and "Nothing to fix" not in said


def test_pages_for_each_town_are_one_finding(findings, site):
    towns = ["Leeds", "York", "Hull", "Bath", "Derby"]
    for town in towns:
        text = " ".join(f"{prose(n, 48)} Our plumbers serve {town}." for n in range(4))
        site.page(f"/{town}", text, title=f"Plumbers in {town}", heading=f"Plumbers in {town}")
    site.page("/half", f"{prose(0, 48)} {prose(1, 48)} {prose('own')}", title="Half")
    found = findings(*(f"/{town}" for town in towns), "/half")
    assert list(found) == [("same-text", "/Bath")]
    assert found["same-text", "/Bath"].pages == sorted(site.url(f"/{town}") for town in towns)
    for town in ("Ayr", "Ely", "Rye"):
        site.page(f"/{town}", text.replace("Derby", town), title=f"Plumbers in {town}")
    assert (
        findings("/Ayr", "/Ely", "/Rye", refresh=True)["same-text", "/Ayr"].id
        == found["same-text", "/Bath"].id
    )


def test_duplicates_under_parameters_are_one_finding(findings, site):
    paths = [f"/{name}{query}" for name in "ab" for query in ("", "?x=1", "?y=2&x=1")]
    found = findings(*(site.page(path, prose(path[:2]), title=path[:2]) for path in paths))
    assert [(kind, each.count) for (kind, _), each in found.items()] == [("no-canonical", 4)]


def test_variants_are_look_alikes_but_editions_and_versions_are_not(findings, site):
    def page(path, name, price):
        return site.page(path, f"{prose(name[:4], 200)} It costs {price} pounds.", title=name, heading=name)

    kettles = [page(f"/kettle-{price}", "Kettle", price) for price in (20, 30)]
    reports = [page(f"/report-{year}", f"Report {year}", year % 100) for year in (2023, 2024)]
    manuals = [page(f"/docs/{version}.0/setup", "Setup", version) for version in (1, 2)]
    found = findings(*kettles, *reports, *manuals)
    assert [key for key in found if key[0] == "same-text"] == [("same-text", "/kettle-20")]


def test_a_file_that_we_cannot_read_is_no_broken_link(findings, folder, site):
    assert findings(site.add("/a.pdf", "%PDF-1.4", headers={"Content-Type": "application/pdf"})) == {}
    assert "not tested (1): they answered, but could not be read" in Onefold(folder.path).untested()[0]


def test_every_size_of_an_image_is_tested(folder, site):
    site.add("/a.png", "png", headers={"Content-Type": "image/png"})
    picture = (
        '<picture><source srcset="/a.webp"><img alt="" src="/a.png" srcset="/a.png 1x, /b.png 2x"></picture>'
    )
    folder.crawl(site.page("/", f"{prose(1)} {picture}"))
    (onefold := Onefold(folder.path)).crawl(check_links=True)
    assert [each.url for each in onefold.audit(kind="broken-image")] == [
        site.url("/a.webp"),
        site.url("/b.png"),
    ]


def test_titles_descriptions_and_thin_pages(findings, site):
    described = '<meta name="description" content="All about tea.">'
    for path, title in {"/a": "Tea", "/b": "Tea", "/c": "Cake", "/d": "Cake", "/e": "Cake"}.items():
        site.page(path, title=title, head=described * (path in ("/a", "/c")))
    site.page("/untitled", heading="It has a heading")
    site.page("/short", "Coming soon.", title="Short")
    site.page("/quoting", f"She said:</p><blockquote><p>{prose(1)}</p></blockquote><p>", title="Quoting")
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
    menus = '<title>News</title><nav><a href="/">Home</a></nav><main><ul></ul></main><script src=a></script>'
    empty_lists = [site.add(path, menus) for path in ("/hats/", "/news/page/9/", "/news?tag=none")]
    widget = site.add("/widget", menus.replace("<ul></ul>", '<div id="app"></div>'))
    found = findings("/app", "/blank", widget, *empty_lists)
    assert list(found) == [("needs-javascript", "/app"), ("needs-javascript", "/widget"), ("thin", "/hats/")]
    assert found["thin", "/hats/"].pages == empty_lists


def test_www_and_the_bare_host_both_serving(folder):
    with Site() as proxy:
        proxy.handler = lambda request: html(prose("home")) if request.path.endswith(".test/") else None
        Path("config.toml").write_text(f'[crawl]\nproxy = "{proxy.url()}"\ndelay = 0\nallow_private = true\n')
        folder.crawl("http://shop.test/", "http://www.shop.test/")
    (finding,) = Onefold(folder.path).audit(kind="www-and-bare")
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


def test_a_link_in_the_footer_is_one_finding(findings, site):
    paths = [f"/{n}" for n in range(12)]
    for path in paths:
        site.page(path, footer='<a href="/privacy">Privacy</a> <a href="#menu">Menu</a>')
    found = findings(*paths)
    assert [(kind, each.severity, each.count) for (kind, _), each in found.items()] == [
        ("broken-link", "error", 12),
        ("broken-anchor", "warning", 12),
    ]
    assert found["broken-link", "/privacy"].links == sorted((site.url(path), "Privacy") for path in paths)


def test_canonicals_that_one_template_gets_wrong_are_one_finding(findings, site, other_site):
    for n in range(4):
        site.page(f"/staged/{n}", head=naming(other_site.url(f"/page-{n}")))
        site.page(f"/1.0/{n}", head=naming(f"/latest/{n}"))
        site.page(f"/latest/{n}", head=naming(f"/latest/{n}"))
        site.page(f"/home/{n}", head=naming("/"))
    found = findings(*site.routes)
    assert {key: len(each.pages) for key, each in found.items()} == {
        ("canonical-overruled", path): 4 for path in ("/staged/0", "/1.0/0", "/home/0")
    }
    assert other_site.host in found["canonical-overruled", "/staged/0"].detail


def test_duplicates_of_one_pattern_are_one_finding_with_a_target_each(findings, site, folder, capsys):
    for name in "abc":
        for path in (f"/{name}/", f"/{name}/copy/"):
            site.page(path, prose(name), title=name)
    assert list(findings(*site.routes)) == [("no-canonical", "/a/copy/")]
    rows = csv.DictReader(
        Commands(folder.path, capsys).text("audit", "--csv", "--kind", "warnings").splitlines()
    )
    assert {row["source"]: row["target"] for row in rows} == {
        site.url(f"/{name}/copy/"): site.url(f"/{name}/") for name in "abc"
    }


def test_later_pages_of_a_list_share_its_title_by_right(findings, site):
    paths = ["/news/", "/news/page/2/", "/news/?page=3"]
    for path in paths:
        site.page(path, title="News", head='<meta name="description" content="All our news.">')
    assert findings(*paths) == {}


def test_a_fragment_that_its_page_lacks(findings, site):
    site.page("/guide", f'{prose("guide")}</p><h2 id="größe">Size</h2><a name="old"></a><p id="L1">One')
    site.redirect("/manual", "/guide")
    site.add("/notes.txt", prose("notes"), headers={"Content-Type": "text/plain"})
    sound = ["#größe", "#gr%C3%B6%C3%9Fe", "#old", "#", "#TOP", "#:~:text=One", "#/route", "#q=a", "#L1-L9"]
    links = [f"/guide{fragment}" for fragment in (*sound, "#gone", "#Old")]
    found = findings(*links, "/manual#moved", "/notes.txt#any", "/lost#any")
    assert [url for kind, url in found if kind == "broken-anchor"] == [
        "/guide#Old",
        "/guide#gone",
        "/manual#moved",
    ]
    assert found["broken-anchor", "/guide#gone"].sources == [site.url("/")]


def test_hreflang_links_that_fail_or_are_not_returned(findings, site):
    def alternates(*codes):
        return "".join(f'<link rel="alternate" hreflang="{code}" href="/{code}/">' for code in codes)

    site.page("/en/", head=alternates("en", "de", "fr", "it", "es"))
    site.page("/de/", head=alternates("en", "de"))
    site.page("/fr/")
    site.page("/es/", headers={"Link": '</en/>; rel="alternate"; hreflang="en"'})
    found = findings("/en/")
    assert list(found) == [("hreflang-broken", "/it/"), ("hreflang-not-returned", "/fr/")]
    assert {each.sources[0] for each in found.values()} == {site.url("/en/")}


def test_a_missing_h1_description_or_alt(folder, site):
    described = '<meta name="description" content="{}">'
    logo = '<img src="/logo.png"> <img src="/rule.png" alt=""> <img src="/team.png" alt="The team">'
    site.page("/a", title="A", heading="", head=described.format("A"), footer=logo)
    site.page("/b", title="B", footer=logo)
    folder.crawl(site.page("/", title="Home", links=["/a", "/b"]))
    found = {each.kind: (each.url, each.pages or each.sources) for each in Onefold(folder.path).audit()}
    assert found == {
        "missing-alt": (site.url("/logo.png"), [site.url("/a"), site.url("/b")]),
        "missing-h1": (site.url("/a"), [site.url("/a")]),
        "missing-description": (site.url("/"), [site.url("/"), site.url("/b")]),
    }
    assert "not tested (3): a crawl fetches no image" in Onefold(folder.path).untested()[0]


ENGLISH = (
    "The {0} should be cleaned every week with warm water and a soft cloth. Never leave the {0} standing in "
    "the sink overnight, because the handle will come loose and the metal will lose its shine. When you put "
    "the {0} away, make sure that it is quite dry, and keep it in a cupboard where children cannot reach it."
)
DANISH = (
    "Din {0} skal rengøres hver uge med varmt vand og en blød klud. Lad aldrig din {0} stå i vasken natten "
    "over, fordi håndtaget går løs, og metallet mister sin glans. Når du sætter din {0} væk, skal du sørge "
    "for, at den er helt tør, og opbevare den i et skab, hvor børn ikke kan nå den eller tage den ned."
)


def test_untranslated_pages_are_a_share_of_their_language(folder, site):
    for name in ("kettle", "teapot", "skillet", "ladle"):
        site.page(f"/en/{name}", ENGLISH.format(name), title=name)
        site.page(f"/da/{name}", (DANISH if name == "ladle" else ENGLISH).format(name), title=name)
    folder.crawl(site.page("/", title="Home", links=sorted(site.routes)))
    (finding,) = Onefold(folder.path).audit(kind="untranslated")
    assert finding.pages == [site.url(f"/da/{name}") for name in ("kettle", "skillet", "teapot")]
    assert ("3 of 4 (75%)" in finding.detail, finding.target) == (True, site.url("/en/kettle"))
    assert Onefold(folder.path).fixes() == []

"""The fixes, applied by real web servers."""

import csv
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from onefold import Fix, Onefold
from onefold.search.reports.fixes.formats import apache_rules, nginx_rules
from onefold.search.reports.fixes.sitemap import SITEMAP_URLS, sitemap_xml
from tests.commands import Commands
from tests.search.reports.fixes.servers import applied
from tests.site import prose

HOSTILE = [
    "/x';return%20200;%23",
    "/$host/${a}/$1",
    "/a.*b(c)[d]+|^",
    "/q?a=%22&b={c}\\&d=$arg_a",
    "/%D0%B6%25%1a",
]


def canonical(url):
    return f'<{url}>; rel="canonical"'


@pytest.fixture
def cli(site, other_site, folder, capsys):
    for path in ("/kettle", "/Kettle", "/kettle/index.html", "/copies/kettle", "/kettle?print=1"):
        site.page(path, prose("kettle", 240), title="Kettle")
    site.page(
        "/declared/kettle", prose("kettle", 240), title="Kettle", head='<link rel="canonical" href="/kettle">'
    )
    site.redirect("/old", "/kettle")
    site.page("/tea&cake", title="Tea")
    stranger = other_site.page("/kettle-mirror", prose("kettle", 240), title="Kettle")
    seed = site.page("/", links=[*site.routes, "/kettle?utm_source=x", "/lost", stranger])
    folder.crawl(
        seed, config=f'[crawl]\nfollow = ["{site.url()}", "{other_site.url()}"]\nallow_private = true'
    )
    assert folder.states()[stranger][0] == "duplicate"
    return Commands(folder.path, capsys)


def test_only_another_spelling_of_the_same_page_is_redirected(cli, site):
    rows = list(csv.DictReader(cli.text("fixes", "--format", "csv").splitlines()))
    assert {row["url"].removeprefix(site.url("")): row["action"] for row in rows} == {
        "/Kettle": "redirect",
        "/kettle/index.html": "redirect",
        "/copies/kettle": "canonical",
        "/kettle?print=1": "canonical",
    }
    assert {row["line"] for row in rows} == {
        f"301 {site.url('/kettle')}",
        f'<link rel="canonical" href="{site.url("/kettle")}">',
    }
    assert cli.text("fixes", "--format", "csv", "--bom").startswith("\ufeffurl,")


@pytest.mark.slow
@pytest.mark.parametrize(("server", "form"), [("nginx", "nginx"), ("apache2", "apache")])
def test_a_server_applies_each_fix_and_nothing_else(cli, site, tmp_path, server, form):
    with applied(server, cli.text("fixes", "--format", form), tmp_path) as ask:
        for fix in cli.rows("fixes"):
            assert ask(fix["url"]) == (
                fix["target"] if fix["action"] == "redirect" else canonical(fix["target"])
            )
        assert [ask(site.url(path)) for path in ("/kettle", "/Kettle/", "/Kettle?a", "/")] == [None] * 4
        assert ask(site.url("/Kettle"), "POST") is None


@pytest.mark.slow
@pytest.mark.parametrize(("server", "rules"), [("nginx", nginx_rules), ("apache2", apache_rules)])
def test_crawled_text_stays_text(tmp_path, server, rules):
    fixes = [
        Fix(f"http://www.a.test/{action}{path}", action, f"http://a.test{path}", "text")
        for path in HOSTILE
        for action in ("redirect", "canonical")
    ]
    too_long = Fix(f"http://a.test/{'x' * 9000}", "redirect", "http://a.test/", "text")
    with applied(server, "".join(rules([*fixes, too_long])), tmp_path) as ask:
        for fix in fixes:
            expected = fix.target if fix.action == "redirect" else canonical(fix.target)
            assert unquote(ask(fix.url) or "") == unquote(expected)
            assert ask(fix.url.replace("www.", "")) is None
        assert ask("http://www.a.test/redirect/aXbcd") is None


def locations(xml):
    return [each.text for each in ElementTree.fromstring(xml).findall(".//{*}loc")]


def test_the_sitemap_lists_the_owners_canonicals(cli, site):
    listed = locations(cli.text("fixes", "--format", "sitemap", "--host", site.host))
    assert listed == [site.url(path) for path in ("/", "/kettle", "/tea&cake")]


def test_a_sitemap_past_the_protocols_limit_comes_in_parts():
    urls = [f"http://a.test/{n}" for n in range(SITEMAP_URLS + 1)]
    assert locations("".join(sitemap_xml(urls))) == [f"http://a.test/sitemap-{n}.xml" for n in (1, 2)]
    assert locations("".join(sitemap_xml(urls, 2))) == urls[-1:]


@pytest.mark.parametrize(
    ("later", "is_declared"), [("/post/comment-page-2/", True), ("/post/?cpage=2", False)]
)
def test_a_page_of_comments_stays_its_own_canonical(site, folder, capsys, later, is_declared):
    for path in ("/post/", later):
        comments = f'<div id="comments"><ol><li class="comment"><p>{prose(path, 36)}</p></li></ol></div>'
        head = f'<link rel="canonical" href="{path}">' * is_declared
        site.page(path, f"{prose('post', 480)}</p>{comments}<p>", title="Post", head=head)
    folder.crawl(site.page("/", title="Home", links=list(site.routes)))
    cli = Commands(folder.path, capsys)
    assert folder.clusters(site) == {"/post/": {later}}
    assert cli.rows("fixes") == cli.rows("audit", "--kind", "errors,warnings") == []


def test_nothing_with_words_of_its_own_is_redirected_away(site, folder, capsys):
    pairs = {
        ("/branch", "/branch/"): lambda path: {"footer": f"Call us on {len(path)}"},
        ("/files", "/files/"): lambda _: {"links": ["report.txt"]},
        ("/item/1", "/item/2"): lambda _: {"head": '<script src="/fill.js"></script>'},
        ("/docs/1.0/intro", "/docs/latest/intro"): lambda _: {},
        ("/about", "/about.html"): lambda path: {"head": f'<meta name="description" content="{path}">'},
    }
    for paths, parts in pairs.items():
        for path in paths:
            site.page(path, prose(paths, 240), title=paths[0], **parts(path))
    folder.crawl(site.page("/", links=list(site.routes)))
    assert [fix["action"] for fix in Commands(folder.path, capsys).rows("fixes")] == ["canonical"] * len(
        pairs
    )


def fixes_of(folder, site, **options):
    return {
        fix.url.removeprefix(site.url("")): (fix.action, fix.target.removeprefix(site.url("")))
        for fix in Onefold(folder.path).fixes(**options)
    }


def test_a_url_that_was_never_fetched_gets_no_fix(site, folder):
    site.page("/a?utm_source=x", prose("/a"))
    folder.crawl(site.page("/", links=[site.page("/a"), "/a?utm_source=x"]))
    assert (folder.states(site)["/a?utm_source=x"], fixes_of(folder, site)) == (
        ("duplicate", "predicted"),
        {},
    )
    folder.crawl(verify=True)
    assert fixes_of(folder, site) == {"/a?utm_source=x": ("canonical", "/a")}


def test_another_seed_is_another_owner_unless_the_settings_say_otherwise(site, other_site, folder):
    for each in (site, other_site):
        each.page("/", title=each.host, text=prose(each.host), links=["/a", "/copy/a"])
        for path in ("/a", "/copy/a"):
            each.page(path, prose("a", 240), title="A")
    folder.crawl(site.url(), other_site.url())
    assert len(folder.clusters()) == 1
    for each in (site, other_site):
        assert fixes_of(folder, each, host=each.host) == {"/copy/a": ("canonical", "/a")}
        (finding,) = Onefold(folder.path).audit(host=each.host, kind="no-canonical")
        assert finding.target == each.url("/a")
    aliased = f'[dedup]\npredict = false\nduplicate_hosts = {{ "{site.host}" = ["{other_site.host}"] }}'
    folder.rebuild(aliased)
    assert fixes_of(folder, site, host=other_site.host) == {
        other_site.url(path): ("canonical", "/a") for path in ("/a", "/copy/a")
    }


def test_a_directory_never_gives_way_to_its_index_file(site, folder):
    for path in ("/", "/index.html"):
        site.page(path, prose("home"), title="Home", links=["/", "/index.html", "/docs/", "/docs/index.html"])
    for path in ("/docs/", "/docs/index.html"):
        site.page(path, prose("docs"), title="Docs")
    folder.crawl(site.url(), config='[dedup]\nprefer = ["contains:index.html"]')
    assert set(folder.clusters(site)) == {"/index.html", "/docs/index.html"}
    assert fixes_of(folder, site) == {
        "/index.html": ("redirect", "/"),
        "/docs/index.html": ("redirect", "/docs/"),
    }


def test_a_fix_never_contradicts_a_canonical_of_the_site(site, folder):
    def naming(path):
        return f'<link rel="canonical" href="{path}">'

    heads = {
        "/a": "",
        "/z/a": naming("/z/z/a"),
        "/z/z/a": "",
        "/b": naming("/"),
        "/z/b": "",
        "/c": naming("/c"),
    }
    for path, head in (heads | {"/z/c": naming("/z/c")}).items():
        site.page(path, prose(path[-1], 240), title=path[-1], head=head)
    folder.crawl(site.page("/", links=list(site.routes)), config='[dedup]\nprefer = ["regexp:\\\\d/[ab]$"]')
    assert {"/a", "/b"} <= set(folder.clusters(site))
    assert fixes_of(folder, site) == {"/a": ("canonical", "/z/z/a")}


def test_pages_that_the_owner_merged_are_not_thereby_the_same(site, folder):
    folder.crawl(site.page("/", links=[site.page("/a"), site.page("/b")]))
    folder.override("merge", site.url("/a"), site.url("/b"))
    assert (len(folder.clusters()), fixes_of(folder, site)) == (1, {})


def test_a_list_never_points_to_one_with_other_items(site, folder):
    def listing(path, items):
        rows = (f'<li><a href="/item/{n}">{prose(n, 12)}</a> {prose(-n, 12)}</li>' for n in items)
        return site.page(path, f"</p><ul>{''.join(rows)}</ul><p>", title="Shop")

    orders = {"name": range(12, 0, -1), "price": range(2, 14), "date": range(20, 32)}
    links = [listing("/shop/", range(1, 13)), *(listing(f"/shop/?sort={by}", n) for by, n in orders.items())]
    folder.crawl(site.page("/", links=links), max_depth=1)
    assert fixes_of(folder, site) == {"/shop/?sort=name": ("canonical", "/shop/")}


def test_private_pages_are_in_no_fix_and_no_sitemap(site, folder, capsys, monkeypatch):
    monkeypatch.setenv("KEY", "a-secret-key")
    links = [site.page(path, prose("a")) for path in ("/a", "/copy/a")]
    config = f'[crawl.hosts."{site.url("")}"]\nheaders_env = {{ X-Key = "KEY" }}'
    folder.crawl(site.page("/", links=links), config=config)
    assert (len(folder.clusters()), fixes_of(folder, site)) == (1, {})
    assert locations(Commands(folder.path, capsys).text("fixes", "--format", "sitemap")) == []


def test_a_sitemap_is_for_one_site_and_for_pages_worth_finding(site, other_site, folder, capsys):
    site.page("/basket", "Your basket is empty.", title="Basket")
    reset = f'{prose("reset")}</p><form method="post"><input type="email" name="to"></form><p>'
    site.page("/reset", reset, title="Reset")
    site.page("/spoon", "A small spoon.", title="Spoon")
    site.page("/kettle", f'{prose("kettle")} It comes with <a href="/spoon">a spoon</a>.', title="Kettle")
    site.page(f"/{'long' * 520}", title="Long")
    folder.crawl(site.page("/", title="Home", links=list(site.routes)), other_site.page("/", prose("other")))
    cli = Commands(folder.path, capsys)
    assert site.host in cli.refusal(2, "fixes", "--format", "sitemap")
    listed = locations(cli.text("fixes", "--format", "sitemap", "--host", site.host))
    assert listed == [site.url(path) for path in ("/", "/kettle", "/spoon")]


@pytest.mark.slow
@pytest.mark.parametrize(("server", "form"), [("nginx", "nginx"), ("apache2", "apache")])
def test_the_file_as_it_comes_leaves_the_sites_own_headers_and_rules(cli, site, tmp_path, server, form):
    with applied(server, cli.text("fixes", "--format", form), tmp_path, with_link_line=False) as ask:
        assert ask(site.url("/Kettle")) == site.url("/kettle")
        assert ask(site.url("/legacy")).endswith("/modern")
        for path in ("/kettle", "/copies/kettle", "/Kettle"):
            assert ask(site.url(path), header="Strict-Transport-Security") == "max-age=60"
            assert ask(site.url(path), header="X-Frame-Options") == "DENY"

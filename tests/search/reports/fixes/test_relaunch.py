import csv

import pytest

from onefold import Onefold
from tests.commands import Commands
from tests.search.reports.fixes.servers import applied
from tests.site import prose

TOWN = " ".join(f"{prose(n, 48)} Our plumbers serve {{0}}." for n in range(4))


@pytest.fixture
def cli(site, other_site, folder, capsys):
    old = {
        "/kettle.php": ("Kettle", prose("kettle", 240)),
        "/teapot.php": ("Teapot", f"{prose('teapot', 240)} It holds two litres. {prose('spout')}"),
        "/history.php": ("History", f"{prose('early', 240)} {prose('dropped', 60)}"),
        "/contact": ("Contact", prose("old address")),
        "/press.php": ("Press", prose("old releases")),
        "/leeds.php": ("Plumbers in Leeds", TOWN.format("Leeds")),
        "/closed.php": ("Our old shop", prose("closed")),
        "/part.php": ("First steps", prose("part", 120)),
        "/item.php": ("Cup", prose("cup", 240)),
        "/item.php?id=2": ("Saucer", prose("saucer")),
    }
    new = {
        "/kettle/": ("Kettle", prose("kettle", 240)),
        "/teapot/": ("2.1. Teapot", f"{prose('teapot', 240)} It holds three litres. {prose('spout')}"),
        "/history/": ("History", f"{prose('early', 240)} {prose('added', 100)}"),
        "/contact": ("Contact", prose("new address")),
        "/press/": ("Press", prose("new releases")),
        "/york/": ("Plumbers in York", TOWN.format("York")),
        "/guide/": ("First steps and more", f"{prose('part', 120)} {prose('rest', 160)}"),
        "/cup/": ("Cup", prose("cup", 240)),
    }
    site.redirect("/wasserkessel.php", "/kettle.php")
    for each, pages in ((site, old), (other_site, new)):
        for path, (title, text) in pages.items():
            each.page(path, text, title=title)
        each.page("/", prose(each.host), title=f"Home {len(pages)}", links=list(each.routes))
    folder.crawl(site.url(), other_site.url())
    return Commands(folder.path, capsys)


def test_each_old_url_gets_its_successor_and_how_sure_that_is(cli, site, other_site, folder):
    rows = Onefold(folder.path).map(site.host, other_site.url())
    pairs = {
        row.url.removeprefix(site.url("")): (
            row.confidence,
            row.target and row.target.removeprefix(other_site.url("")),
        )
        for row in rows
    }
    assert pairs == {
        "/": ("sure", "/"),
        "/kettle.php": ("sure", "/kettle/"),
        "/wasserkessel.php": ("sure", "/kettle/"),
        "/teapot.php": ("sure", "/teapot/"),
        "/history.php": ("sure", "/history/"),
        "/contact": ("sure", "/contact"),
        "/press.php": ("likely", "/press/"),
        "/leeds.php": ("likely", "/york/"),
        "/closed.php": ("none", None),
        "/part.php": ("likely", "/guide/"),
        "/item.php": ("sure", "/cup/"),
        "/item.php?id=2": ("none", None),
    }
    evidence = {row.url.removeprefix(site.url("")): row.evidence for row in rows}
    assert [evidence[path] for path in ("/kettle.php", "/contact")] == ["same-text", "nearest"]
    filed = csv.DictReader(cli.text("map", site.url(), other_site.url(), "--format", "csv").splitlines())
    assert [row["url"] for row in filed] == [row.url for row in rows if row.confidence == "sure"]
    assert "7 sure, 3 likely, 2 with no successor" in cli.text("map", site.url(), other_site.url())
    assert "no page under" in cli.refusal(1, "map", site.url(), "nowhere.test")
    assert "one address" in cli.refusal(2, "map", site.url(), site.host)


@pytest.mark.slow
@pytest.mark.parametrize(("server", "form"), [("nginx", "nginx"), ("apache2", "apache")])
def test_a_relaunch_at_the_old_address_redirects_only_what_moved(
    cli, site, other_site, tmp_path, server, form
):
    rules = cli.text("map", site.url(), other_site.url(), "--as", site.url(), "--format", form)
    with applied(server, rules, tmp_path) as ask:
        assert ask(site.url("/teapot.php")) == site.url("/teapot/")
        assert ask(site.url("/teapot.php?utm_source=a%20b")) == site.url("/teapot/?utm_source=a%20b")
        assert [ask(site.url(f"/item.php{query}")) for query in ("", "?id=2")] == [site.url("/cup/"), None]
        assert ask(site.url("/teapot.php5")) is None
        assert [ask(site.url(path)) for path in ("/", "/contact", "/teapot/", "/leeds.php")] == [None] * 4

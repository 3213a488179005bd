"""Every number opens its list, and the summary, `stats`, the pages and the CSV count alike."""

import csv
import io
from collections import Counter
from contextlib import ExitStack

import pytest
from yarl import URL

from tests.commands import Commands, stock
from tests.folder import Folder
from tests.search.web.conftest import serving
from tests.site import Site, html


def calendar(request):
    if request.path.startswith("/calendar/"):
        day = int(request.path.rpartition("/")[2])
        return html("Nothing is planned.", title="Days", links=[f"/calendar/{2 * day + n}" for n in (0, 1)])
    return None


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """Two hosts with every fate, crawled twice: the summary of the second run, the folder and its pages."""
    folder = Folder(tmp_path_factory.mktemp("numbers") / "data")
    with ExitStack() as stack:
        site, other = stack.enter_context(Site()), stack.enter_context(Site())
        site.handler = calendar
        site.redirect("/moved", "/missing")
        site.add("/error", status=500)
        links = [
            "/moved",
            "/error",
            "/missing?utm_source=x",
            "/calendar/1",
            "/Straße",
            "http://outside.test/",
        ]
        seeds = stock(site), site.page("/more", links=links), stock(other)
        folder.crawl(*seeds, config="", retries=0)
        site.add("/teapot", status=503)
        other.page("/teapot", title="Another teapot")
        summary = folder.crawl(refresh=True, retries=0)
        yield summary, folder, stack.enter_context(serving(folder.path)), site


@pytest.fixture
def cli(crawled, capsys):
    return Commands(crawled[1].path, capsys)


def length_of(client, href):
    """How many rows a list has, over all its pages."""
    rows = 0
    while href:
        reply = client.get(href)
        rows += len(reply.select("main ol.rows > li:not(.band)"))
        href = next((each.attrs["href"] for each in reply.select(".pager [rel=next]")), None)
    return rows


def table_of(reply):
    return list(csv.DictReader(io.StringIO(reply.text.removeprefix("\ufeff"))))


@pytest.mark.parametrize("page", ["/stats", "/rules", "/urls?state=failed&text=m", "/audit", "/changes"])
def test_every_number_opens_a_list_of_that_length(crawled, page):
    client = crawled[2]
    links = client.get(page).select("a.count, .figures a, .pill:has(span)")
    numbers = {(each.attrs["href"], each.text().split()[-1].replace(",", "")) for each in links}
    counts = [(href, int(number)) for href, number in numbers if number.isdigit()]
    assert len(counts) > {"/stats": 25, "/changes": 2}.get(page, 3)
    for href, count in counts:
        assert length_of(client, href) == count, href
        if (address := URL(href)).path == "/urls":
            assert len(table_of(client.get("/urls.csv", **address.query))) == count, href
            assert client.get("/api/urls", **address.query).headers["X-Total-Count"] == str(count)


def test_the_summary_stats_and_the_rows_count_alike(crawled, cli):
    summary, stats, rows = crawled[0], cli.json("stats"), cli.rows("urls")
    states = {"canonical": summary.canonicals, "duplicate": summary.folded, "failed": summary.failed}
    states |= {"excluded": sum(summary.skipped.values()), "queued": summary.queued}
    assert states == stats["states"]
    assert Counter(states) == Counter(row["state"] for row in rows)
    assert summary.fetched == stats["fetched"] == sum(row["fetched"] for row in rows)
    assert (summary.failed, summary.stale, stats["stale"]) == (6, 1, 1)
    saved = summary.predicted + summary.skipped["trap"]
    assert saved == stats["fetches_saved"] == sum(rule["fetches_saved"] for rule in cli.rows("rules"))
    assert summary.changed == len(cli.rows("changes", "--kind", "changed")) == 1


def test_a_rule_lists_what_it_saved(cli):
    rules = cli.rows("rules")
    assert {rule["origin"] for rule in rules if rule["fetches_saved"]} >= {"trap", "tracking"}
    for rule in rules:
        assert len(cli.rows("urls", "--rule", rule["id"])) == rule["fetches_saved"]
    assert "no rule" in cli.refusal(1, "urls", "--rule", "nonesuch")


def test_urls_are_filtered_by_host_reason_and_text(crawled, cli):
    site = crawled[3]
    rows = cli.rows("urls", "--host", site.host, "--reason", "HTTP-404", "--text", "STRASSE")
    assert [row["url"] for row in rows] == [site.url("/Stra%C3%9Fe")]
    assert len(cli.rows("urls", "--host", "127.0.0.1", "--text", "/teapot")) == 2


@pytest.mark.parametrize("host", ["exa mple..com", "http://[", "user@host", "nowhere.test"])
def test_a_mistyped_host_gives_an_empty_list(crawled, cli, host):
    assert crawled[2].get("/fixes", host=host).status == 404
    for path in ("/urls", "/clusters"):
        reply = crawled[2].get(path, host=host)
        assert (reply.status, len(reply.select(".empty"))) == (200, 1)
        assert cli.rows(path[1:], "--host", host) == []


def test_the_links_ask_for_a_bom_and_a_program_gets_none(crawled, cli, tmp_path):
    client = crawled[2]
    for path in ("/urls", "/clusters", "/audit"):
        (download,) = client.get(path).select("a[href*='.csv']")
        assert client.get(download.attrs["href"]).text == "\ufeff" + client.get(f"{path}.csv").text
    assert cli.text("audit", "--csv", "--bom") == "\ufeff" + cli.text("audit", "--csv")
    cli.text("export", "marked.csv", "--bom")
    assert (tmp_path / "marked.csv").read_bytes().startswith(b"\xef\xbb\xbfurl,")

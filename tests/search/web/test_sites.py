"""The owner's pages on sites: adding, removing, blocking, crawling, and mending a failed search."""

import time
from pathlib import Path

import pytest

from onefold.search.web.access import AccessPolicy
from onefold.store.progress import Progress
from onefold.store.store import Store
from tests.commands import Commands
from tests.search.web.conftest import eventually
from tests.site import Site, prose


def found(client, query):
    return [hit["url"] for hit in client.get("/api/search", q=query, limit=50, literal=1).json()["hits"]]


def press(client, page, label, **typed):
    """Sends the form that has this button, and returns the page that it leads to."""
    form = next(each for each in page.select("form") if each.css_first("button").text() == label)
    fields = {each.attrs["name"]: each.attrs.get("value") or "" for each in form.css("input")} | typed
    reply = (client.post if form.attrs.get("method") else client.get)(form.attrs["action"], **fields)
    return client.get(reply.headers["Location"]) if reply.status == 303 else reply


def when_idle(client):
    eventually(lambda: not client.get("/sites").select("[data-running]"))
    return client.get("/sites")


def test_a_block_is_shown_first_holds_in_later_crawls_and_is_undone(site, crawl, start, data, capsys):
    drafts = [site.page(f"/drafts/{n}", f"A kettle. {prose(n)}") for n in range(2)]
    crawl(site.page("/", links=drafts))
    client = start()
    preview = press(client, client.get("/sites"), "Block…", of="/drafts/")
    assert (sorted(preview.texts(".rows a")), len(found(client, "kettle"))) == (drafts, 2)
    press(client, preview, "Block")
    assert found(client, "kettle") == []

    site.page("/", links=[*drafts, site.page("/drafts/new", f"A kettle. {prose(9)}")])
    onefold = Commands(data, capsys)
    onefold.text("crawl", "--refresh")
    assert "/drafts/new" not in site.requests
    assert [row["subjects"] for row in onefold.rows("overrides")] == [["/drafts/"]]
    press(client, client.get("/sites"), "Unblock")
    assert sorted(found(client, "kettle")) == drafts


def test_a_site_is_removed_with_its_pages_and_comes_back(site, other_site, crawl, start, data, capsys):
    pages = [each.page("/a", f"A kettle. {prose(each.host)}") for each in (site, other_site)]
    crawl(*(each.page("/", links=["/a"]) for each in (site, other_site)))
    client = start()
    preview = client.get(client.get("/sites").select("#sites a.button")[1].attrs["href"])
    assert sorted(preview.texts(".rows a")) == [other_site.url("/"), pages[1]]
    removed, asked = press(client, preview, "Remove"), len(other_site.requests)
    Commands(data, capsys).text("crawl", "--refresh")
    assert (found(client, "kettle"), len(other_site.requests)) == (pages[:1], asked)
    assert len(press(client, removed, "Undo").select("#sites > li")) == 2
    assert sorted(found(client, "kettle")) == pages


def test_the_command_line_crawls_an_added_site_and_an_undo_removes_it(site, start, data, capsys):
    client, onefold = start(), Commands(data, capsys)
    client.post("/overrides", kind="site", url=site.page("/", f"A kettle. {prose(1)}"))
    onefold.text("crawl")
    assert found(client, "kettle") == [site.url("/")]
    assert "Sites page" in onefold.refusal(2, "crawl", "--drop-seed", site.url("/"))
    onefold.text("overrides", "--undo", onefold.json("overrides")["id"])
    assert client.get("/").texts("h1") == ["Which site?"]


def test_the_config_file_wins_and_the_pages_say_so(site, start, data, capsys):
    kept, other = (site.page(f"/drafts/{n}", f"A kettle. {prose(n)}") for n in ("kept", "other"))
    written = f'[crawl]\nseeds = ["{site.page("/", links=[kept, other])}"]\nblock = ["-/drafts/kept"]'
    Path("config.toml").write_text(written)
    Commands(data, capsys).text("crawl")
    client = start()
    assert "can only be removed there" in client.get("/sites").texts("#sites")[0]
    assert client.post("/overrides", kind="site-off", url=site.url("/")).status == 400
    preview = client.get("/removal", kind="block", of="/drafts/")
    assert (preview.texts(".rows a"), "config file wins" in preview.texts(".notice")[0]) == ([other], True)
    press(client, preview, "Block")
    assert (found(client, "kettle"), Path("config.toml").read_text()) == ([kept], written)


def test_no_form_names_a_file_a_flag_or_a_secret(start):
    client = start()
    for url in ("file:///tmp/notes.txt", "/tmp/notes.txt", "http://ann:s3cret@127.0.0.1/", "--config=a b"):
        assert client.post("/sites", url=url).status == 400
        assert client.post("/overrides", kind="site", url=url).status == 400
        assert client.post("/crawl", task="one", url=url).status == 400
    assert client.post("/overrides", kind="block", pattern="-/drafts/").status == 400
    assert client.post("/crawl", task="rebuild").status == 400
    assert client.get("/").texts("h1") == ["Which site?"]


@pytest.mark.parametrize(
    ("path", "body", "status", "advice"),
    [
        ("/", "No", 401, "asks for a login"),
        ("/", "No", 403, "refuses us"),
        ("/", "No", 404, "There is no page"),
        ("/", '<div id="app"></div><script src="/app.js"></script>', 200, "until its scripts have run"),
        ("/robots.txt", "User-agent: *\nDisallow: /", 200, "robots.txt forbids"),
    ],
)
def test_a_site_that_gives_nothing_gets_its_next_step(site, start, data, capsys, path, body, status, advice):
    site.add(path, body, status=status)
    Commands(data, capsys).run("crawl", site.url("/"))
    assert advice in start().get("/box").texts(".next-step")[0]


def test_a_run_that_went_wrong_shows_on_every_page_until_one_goes_right(site, start, data, capsys):
    onefold, client = Commands(data, capsys), start()
    assert onefold.run("crawl", site.url("/")).code == 1
    onefold.text("rebuild")
    assert all(client.get(path).select(".trouble") for path in ("/", "/urls", "/audit", "/nothing"))
    assert not start(visitors=True).get("/").select(".trouble")
    onefold.text("crawl", site.page("/"))
    assert not client.get("/").select(".trouble")


def test_only_an_allowed_site_gets_the_box_of_an_owners_server(shop, start):
    client = start(AccessPolicy(exposed=True))

    def ask(path, origin=None):
        reply = client.stranger.get(path, {"Origin": origin or shop.url("")}, q="copper")
        return reply.status, reply.headers["Access-Control-Allow-Origin"]

    assert ask("/visitors/api/search") == (401, None)
    allowed = press(client, client.get("/box"), "Allow")
    assert ask("/visitors/api/search") == (200, shop.url(""))
    assert ask("/visitors/api/search", "https://other.example") == (200, None)
    assert (ask("/api/search"), ask("/visitors/api/urls")) == ((401, None), (404, None))
    press(client, allowed, "Withdraw")
    assert ask("/visitors/api/search") == (401, None)


@pytest.mark.parametrize("mending", ["Put it first", "Add the synonym"])
def test_one_step_mends_a_failed_search_on_a_running_visitors_server(shop, start, mending):
    visitor, owner = start(visitors=True), start()
    assert visitor.get("/api/search", q="brewer").json()["total"] == 0
    typed = {"url": "/teapot"} if mending == "Put it first" else {"same": "Teapot"}
    mended = press(owner, owner.get("/queries"), mending, **typed)
    assert found(visitor, "brewer")[0] == shop.url("/teapot")
    assert set(mended.texts(".queries .tag")) == {"Mended"}
    press(owner, mended, "Undo")
    assert found(visitor, "brewer") == []


def test_a_synonym_that_the_site_lacks_is_not_called_a_mend(shop, start):
    start(visitors=True).get("/api/search", q="brewer")
    owner = start()
    page = press(owner, owner.get("/queries"), "Add the synonym", same="percolator")
    assert set(page.texts(".queries .tag")) == {"Still finds nothing"}


@pytest.mark.parametrize("typed", ["cup", "cup/", "/cup/", "{host}/cup/", "http://{host}/cup/"])
def test_a_path_to_block_is_understood_however_it_is_typed(client, shop, typed):
    assert shop.url("/cup/1") in client.get("/removal", kind="block", of=typed.format(host=shop.host)).texts(
        "a"
    )


def test_a_page_that_no_crawl_would_fetch_is_refused_with_the_way_back(client, other_site):
    client.post("/overrides", kind="block", pattern="/cup/")
    for typed, cause in ((other_site.url("/"), "on none of your sites"), ("/cup/1", "is blocked")):
        reply = client.post("/crawl", {"Referer": f"{client.origin}/sites"}, task="one", url=typed)
        assert cause in reply.texts(".problem")[0]
        assert reply.select(".button.primary")[0].attrs["href"] == "/sites"
    unknown = client.get("/why", url=other_site.url("/"))
    assert "on none of your sites" in press(client, unknown, "Read it now").texts(".problem")[0]
    assert not client.get("/sites").select(".trouble, [data-running]")


def test_a_finished_crawl_is_not_called_stopped_when_a_site_is_added(client, other_site):
    client.post("/overrides", kind="site", url=other_site.url("/"))
    assert client.get("/sites").texts("#crawl h2") == ["There is more to read"]


def test_a_path_names_the_page_of_the_one_site_that_has_it(site, other_site, crawl, start):
    only = other_site.page("/only", prose(1))
    crawl(site.page("/", prose(2)), other_site.page("/", prose(3), links=[only]))
    client = start()
    assert client.get("/why", url="/only").texts("p.url") == [only]
    assert "several sites" in client.get("/why", url="/").texts(".problem")[0]


def test_the_box_is_allowed_where_the_site_redirects(site, start, data, capsys):
    client = start()
    client.post("/overrides", kind="site", url=site.url("/"))
    client.post("/overrides", kind="box", origin=site.url(""))
    with Site() as moved:
        site.add("/", "", status=301, headers={"Location": moved.page("/", prose(1))})
        Commands(data, capsys).text("crawl")

    def is_allowed():
        reply = client.stranger.get("/visitors/api/search", {"Origin": moved.url("")}, q="tea")
        return "Access-Control-Allow-Origin" in reply.headers

    assert is_allowed()
    press(client, client.get("/box"), "Withdraw")
    assert not is_allowed()


@pytest.mark.parametrize(
    ("left", "said"), [(0.04, ": less than a minute left."), (1210, ": about 20 min left."), (None, ".")]
)
def test_a_running_crawl_says_how_long_it_will_take(client, data, left, said):
    with Store(data) as store, store.write() as tables:
        run = Progress(started=time.time(), phase="fetching", fetched=3, queued=1210, seconds_left=left)
        tables.remember("progress", run)
    assert client.get("/box").texts("#crawl p")[0].startswith(f"3 read, 1,210 to go{said}")


@pytest.mark.slow
def test_a_page_is_forgotten_after_its_preview_even_during_a_crawl(site, crawl, start):
    links = [site.page(f"/{n}", f"A kettle. {prose(n)}") for n in range(2)]
    crawl(site.page("/", links=links))
    Path("config.toml").write_text("[crawl]\ndelay = 600")
    client, asked = start(), len(site.requests)
    assert client.get("/removal", kind="forget", of="/nowhere/").status == 400
    press(client, client.get("/sites"), "Refresh all")
    eventually(lambda: len(site.requests) > asked)
    preview = press(client, client.get("/sites"), "Forget…", of=links[0])
    assert preview.texts(".rows a") == links[:1]
    press(client, preview, "Forget")
    client.post("/crawl", task="stop")
    assert "is forgotten" in when_idle(client).texts("#left-out")[0]
    assert (found(client, "kettle"), client.get("/api/page", url=links[0]).status) == (links[1:], 404)


@pytest.mark.slow
def test_regular_refreshes_are_switched_on_from_the_page(site, crawl, start):
    schedule = "[crawl.recrawl]\nfirst_hours = 0.0003\nmin_hours = 0.0003\nmax_hours = 0.0003"
    crawl(site.page("/", f"A kettle. {prose(1)}"), config=schedule)
    client = start()
    site.page("/", f"A samovar. {prose(2)}")
    press(client, client.get("/sites"), "Switch on")
    eventually(lambda: found(client, "samovar"))

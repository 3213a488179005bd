import json
import shutil
from urllib.parse import urlsplit

import pytest

from onefold.search.web.server import all_routes
from onefold.store.store import Store
from tests.commands import Commands
from tests.site import prose

OPEN = {"/", "/go", "/widget.js", "/health", "/robots.txt", "/opensearch.xml"}
OPEN |= {"/api/search", "/api/suggest", "/api/searches"}
SITE = "https://tea.example"


@pytest.fixture
def visitor(shop, start):
    return start(visitors=True, site_name="Tea & <Co>", allow_origins=(SITE,))


def test_every_other_route_is_closed(visitor, shop):
    closed = [
        route for route in all_routes() if route.path not in OPEN and not route.path.startswith("/static/")
    ]
    assert {"/why", "/text", "/urls.csv", "/api/page", "/queries", "/api/overrides"} <= {
        each.path for each in closed
    }
    for route in closed:
        assert visitor.send(route.method, f"{route.path}?url={shop.url('/kettle')}").status == 404, route.path


@pytest.mark.parametrize(
    "target", ["/", "/?q=copper", "/?q=copper&fold=0", "/?q=vellum", "/?q=zzzz", "/nothing"]
)
def test_the_pages_have_the_sites_name_and_lead_nowhere_closed(visitor, target):
    page = visitor.get(target)
    assert page.texts(".brand") == ["Tea & <Co>"]
    assert "onefold" not in page.texts("body")[0].lower()
    links = [
        node.attrs.get("href") or node.attrs["action"] for node in page.select("a[href]:not(.way-back), form")
    ]
    assert {urlsplit(link).path for link in links} <= {"", "/", "/go"}


def test_an_empty_folder_shows_visitors_none_of_the_owners_affairs(start):
    visitor = start(visitors=True)
    assert "onefold" not in visitor.get("/", q="tea").texts("body")[0].lower()
    assert visitor.get("/health").json() == {
        "status": "empty",
        "updated": None,
        "problem": "There is no page to show.",
    }


def test_pages_behind_a_login_are_left_out_unless_the_owner_opts_in(
    site, other_site, crawl, start, monkeypatch
):
    monkeypatch.setenv("SECRET", "s3cret")
    private = other_site.page(
        "/pay", f"Kettle salaries are confidential. {prose(1)}", title="Kettle salaries"
    )
    public = site.page("/", f"Kettle sales are open. {prose(2)}", title="Kettle sales")
    crawl(public, private, config=f'[crawl.hosts."{other_site.host}"]\nheaders_env = {{X-Key = "SECRET"}}')
    visitor = start(visitors=True)
    assert visitor.get("/api/search", q="kettle").json()["total"] == 1
    assert [match["url"] for match in visitor.get("/api/suggest", q="kettle sal").json()["titles"]] == [
        public
    ]
    for path, query in (
        ("/", "kettle"),
        ("/", "salarios"),
        ("/api/search", "salarios"),
        ("/api/suggest", "sal"),
    ):
        for reply in (visitor.get(path, q=query), visitor.get(path, q=query, fold=0, typing=1)):
            assert "salaries" not in reply.text.lower()
            assert other_site.host not in reply.text
    assert (visitor.get("/go", url=public).status, visitor.get("/go", url=private).status) == (303, 404)
    assert start(visitors=True, show_private=True).get("/api/search", q="kettle").json()["total"] == 2


def test_each_client_has_a_limit(shop, start):
    visitor = start(visitors=True, requests_per_minute=3, allow_origins=("*",))
    one, other = {"X-Forwarded-For": "192.0.2.1", "Origin": SITE}, {"X-Forwarded-For": "192.0.2.2"}
    replies = [visitor.get("/api/search", one, q="copper") for _ in range(4)]
    assert [reply.status for reply in replies] == [200, 200, 200, 429]
    assert 0 < int(replies[-1].headers["Retry-After"]) <= 20
    assert replies[-1].headers["Access-Control-Allow-Origin"] == SITE
    assert visitor.get("/health", one).status == visitor.get("/", other, q="copper").status == 200
    assert visitor.get("/api/search", other, q="copper", limit=51).status == 400


def test_only_listed_origins_may_call_the_api(visitor, start):
    def allowed(client, origin, path="/api/search"):
        return client.get(path, {"Origin": origin}, q="tea").headers["Access-Control-Allow-Origin"]

    assert allowed(visitor, SITE) == SITE
    assert {allowed(visitor, each) for each in (f"{SITE}.evil.example", f"{SITE}:8443", "null")} == {None}
    assert visitor.send("OPTIONS", "/api/suggest", {"Origin": SITE}).status == 204
    assert visitor.post("/api/searches?q=tea", {"Origin": "https://other.example"}).status == 403

    owner = start(allow_origins=("*", "HTTPS://Tea.example:443/"))
    assert (allowed(owner, SITE), allowed(owner, SITE, "/api/stats")) == (SITE, None)
    assert allowed(owner, "https://other.example") is allowed(owner, SITE, "/urls") is None
    assert owner.post("/api/overrides", {"Origin": SITE}, kind="pin", url="x").status == 403


def test_the_owner_sees_what_visitors_look_for(visitor, start, shop, data, capsys):
    address = {"X-Forwarded-For": "192.0.2.77"}
    for query in ("Copper", "copper ", "cup", "=<b>zzzz"):
        visitor.get("/", address, q=query)
    visitor.get("/", q="cup", page=2)
    visitor.get("/api/search", q="cop", typing=1)
    visitor.get("/", {"Sec-Purpose": "prefetch"}, q="teapot")
    page = visitor.get("/", address, q="copper")
    assert (
        visitor.get(page.select(".hit h2 a")[0].attrs["href"])
        .headers["Location"]
        .startswith(shop.url("/kettle"))
    )

    onefold, owner = Commands(data, capsys), start()
    owner.get("/", q="the owner's own")
    report = onefold.json("queries")
    assert report == owner.get("/api/queries").json()
    assert report["commonest"][0] == {"query": "copper", "searches": 3, "clicks": 1, "hits": 1}
    assert report["searches"] == 5
    assert [[each["query"] for each in report[name]] for name in ("no_hits", "no_clicks")] == [
        ["=<b>zzzz"],
        ["cup"],
    ]
    assert "=<b>zzzz" in owner.get("/queries").texts("td a")
    assert "Nothing found" in onefold.text("queries")
    (day,) = (data / "queries").glob("*.jsonl")
    assert {key for line in day.read_text().splitlines() for key in json.loads(line)} == {"query", "hits"}


def test_visitors_clicks_never_reach_the_ranking(visitor, shop, data):
    for _ in range(3):
        assert visitor.get("/go", url=shop.url("/teapot#lid 1"), q="tea").headers["Location"] == shop.url(
            "/teapot#lid%201"
        )
    with Store(data) as store:
        assert store.inbox.after(0) == []


def test_the_log_can_be_switched_off(shop, start, data):
    visitor = start(visitors=True, keep_queries_days=0)
    assert visitor.get("/", q="copper").select(".hit h2 a")[0].attrs["href"].startswith(shop.url("/kettle"))
    assert visitor.post("/api/searches?q=copper&hits=1").status == 204
    assert not (data / "queries").exists()


def test_suggestions_are_titles_and_completions(visitor, shop):
    found = visitor.get("/api/suggest", q="copper ket").json()
    assert found["titles"][0] == {"title": "Copper kettle", "url": shop.url("/kettle")}
    assert "copper kettle" in found["completions"]
    assert visitor.get("/api/suggest").json() == {"query": "", "titles": [], "completions": []}
    assert "/api/suggest?q={searchTerms}&amp;format=opensearch" in visitor.get("/opensearch.xml").text
    query, texts = visitor.get("/api/suggest", q="teap", format="opensearch").json()
    assert (query, "Teapot" in texts) == ("teap", True)


def test_the_owners_api_has_the_clean_text(client, shop):
    page = client.get("/api/page", url=shop.url("/old-kettle")).json()
    assert (page["url"], page["markdown"][:17]) == (shop.url("/kettle"), "# Copper kettle\n\n")
    assert client.get("/api/page", url=shop.url("/lost")).status == 404


def test_health_fails_while_the_index_cannot_be_read_and_names_no_file(shop, start, data):
    with Store(data) as store, store.write():  # so that the server cannot make the index again
        shutil.rmtree(store.index_path)
        visitor = start(visitors=True)
        for reply in (visitor.get("/health"), visitor.get("/api/search", q="tea"), visitor.get("/", q="tea")):
            assert (reply.status, str(data) in reply.text) == (503, False)
    assert visitor.get("/health").json()["status"] == "ok"
    assert visitor.get("/api/search", q="copper").json()["total"] == 1


def test_filters_orders_and_pages_of_a_search_count_as_that_search(visitor, start):
    page = visitor.get("/", q="porcelain")
    second = visitor.get(page.select("a[rel=next]")[0].attrs["href"])
    for link in (*page.select(".pill"), *second.select(".pager a")):
        visitor.get(link.attrs["href"])
    visitor.get("/", {"Referer": f"{visitor.origin}/?q=porcelain"}, q="porcelain")
    assert start().get("/api/queries").json()["searches"] == 1


def test_past_the_rate_limit_a_click_still_leads_to_its_page(shop, start):
    visitor = start(visitors=True, requests_per_minute=1)
    target = visitor.get("/", q="copper").select(".hit h2 a")[0].attrs["href"]
    assert [visitor.get(path).status for path in ("/?q=copper", target, target)] == [429, 303, 303]
    assert start().get("/api/queries").json()["commonest"][0]["clicks"] == 1


def test_the_page_leads_back_to_the_site_and_keeps_its_scope(visitor, shop):
    def way_back(**params):
        return visitor.get("/", **params).select(".way-back")[0].attrs["href"]

    assert way_back() == way_back(q="cup", context="https://other.example/") == shop.url("/")
    assert way_back(q="cup", context=shop.url("/teapot")) == shop.url("/teapot")
    page = visitor.get("/", q="cup", path="/cup/", explain=1)
    assert page.select("form input[name=path]")[0].attrs["value"] == "/cup/"
    assert not page.select(".explanation")


def test_an_owners_server_leaves_the_time_for_which_queries_are_kept(start, data):
    start(visitors=True, keep_queries_days=90)
    start()
    assert (data / "queries/keep-days").read_text() == "90\n"

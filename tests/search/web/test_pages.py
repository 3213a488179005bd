import csv
import io
import time
from contextlib import ExitStack
from xml.etree import ElementTree

import pytest

from onefold.store.progress import Progress
from onefold.store.store import Store
from tests.site import Site

LISTS = [
    "/",
    "/clusters",
    "/urls",
    "/why",
    "/rules",
    "/stats",
    "/audit",
    "/fixes",
    "/changes",
    "/review",
    "/overrides",
    "/unlock",
]


def state(client, url):
    story = client.get("/api/why", url=url).json()
    return story["state"], story["reason"]


def test_a_hit_opens_to_its_duplicates(client):
    reply = client.get("/", q="copper")
    assert reply.texts(".hit h2") == ["Copper kettle"]
    assert reply.texts(".hit summary") == ["5 duplicates folded"]
    reasons = sorted(reply.texts(".duplicates .tag"))
    assert reasons == ["Declared canonical", "Predicted", "Redirect", "Redirect", "Same bytes"]


def test_the_switch_shows_duplicates(client, shop):
    switch = client.get("/", q="copper").select(".switch")[0].attrs["href"]
    shown = " ".join(client.get(switch).texts(".hit > .url"))
    assert all(shop.url(path) in shown for path in ("/kettle", "/copies/of/kettle", "/archive/print/kettle"))


def test_a_match_in_a_folded_copy_names_it(client, shop):
    assert client.get("/", q="vellum").texts(".hit .aside a") == [shop.url("/archive/print/kettle")]


def test_paging_and_the_host_filter(client, shop):
    first = client.get("/", q="porcelain", host=shop.host)
    second = client.get(first.select("[rel=next]")[0].attrs["href"])
    assert sorted(first.texts(".hit h2") + second.texts(".hit h2")) == sorted(f"Cup {n}" for n in range(12))
    assert "The list ends on page 2" in client.get("/", q="porcelain", page=9).text
    assert "search all hosts" in client.get("/", q="porcelain", host="other.example").text


def test_a_loosened_or_misspelt_query_says_so(client):
    assert "No page holds all" in client.get("/", q="copper porcelain").text
    assert client.get("/", q="porcelian").texts(".suggestion a") == ["porcelain"]


def test_the_api_gives_the_objects_of_the_command_line(client, shop):
    found = client.get("/api/search", q="copper").json()
    assert (found["total"], found["hits"][0]["duplicate_count"]) == (1, 5)
    assert len(client.get("/api/search", q="porcelain", limit=5, offset=10).json()["hits"]) == 2
    clusters = client.get("/api/clusters", limit=1)
    assert ([each["size"] for each in clusters.json()], clusters.headers["X-Total-Count"]) == ([6], "2")
    assert client.get("/api/cluster", id=found["hits"][0]["cluster"]).json()["size"] == 6
    assert [row["url"] for row in client.get("/api/urls", state="failed").json()] == [shop.url("/lost")]
    assert (
        client.get("/api/why", url=shop.url("/kettle"), other=shop.url("/teapot")).json()["together"] is False
    )
    assert client.get("/api/stats").json()["states"]["duplicate"] == 6
    assert "tracking" in {rule["origin"] for rule in client.get("/api/rules").json()}
    assert client.get("/api/audit", kind="broken-link").json()[0]["sources"] == [shop.url("/")]


def test_opensearch_names_this_server(client):
    urls = ElementTree.fromstring(client.get("/opensearch.xml").text).findall("{*}Url")
    template = urls[0].get("template").removeprefix(client.origin)
    reply = client.get(template.replace("{searchTerms}", "copper").replace("{startPage?}", ""))
    assert reply.texts(".hit h2") == ["Copper kettle"]


def test_clusters_are_filtered_and_downloaded(client, shop):
    assert client.get("/clusters").texts(".sheets b") == ["6", "2"]
    assert client.get("/clusters", min_size=3, host=shop.host).texts(".sheets b") == ["6"]
    assert "No cluster fits" in client.get("/clusters", host="other.example").text
    download = client.get("/clusters", reason="declared").select("a[href*='.csv']")[0].attrs["href"]
    assert {row["canonical"] for row in csv.DictReader(io.StringIO(client.get(download).text))} == {
        shop.url("/kettle")
    }


def test_a_cluster_shows_members_chains_and_scores(client, shop):
    reply = client.get("/cluster", url=shop.url("/old-kettle"))
    assert len(reply.select(".picture.wide .node")) == len(reply.select(".member")) == 6
    assert ["301", "302", "200"] in [
        [hop.text() for hop in each.css(".status")] for each in reply.select(".chain")
    ]
    assert "Looks of the URL" in reply.texts(".scores tbody th")
    assert len(client.get("/cluster", url=shop.url("/kettle"), reason="redirect").select(".member")) == 2


def test_split_and_merge_and_their_undoing(client, shop):
    copy, teapot = shop.url("/copies/of/kettle"), shop.url("/teapot")
    for fields, url, changed, original in (
        ({"kind": "split", "url": copy}, copy, ("canonical", None), ("duplicate", "checksum")),
        (
            {"kind": "merge", "url": shop.url("/"), "other": teapot},
            teapot,
            ("duplicate", "manual"),
            ("canonical", None),
        ),
    ):
        after = client.get(client.post("/overrides", **fields).headers["Location"])
        assert state(client, url) == changed
        undo = {each.attrs["name"]: each.attrs["value"] for each in after.select(".notice input")}
        client.post("/overrides", **undo)
        assert state(client, url) == original


def test_the_confirmation_says_what_came_of_a_decision(client, shop):
    def confirmation(**fields):
        return client.get(client.post("/overrides", **fields).headers["Location"]).texts(".notice")[0]

    assert "A crawl must fetch" in confirmation(kind="split", url=shop.url("/kettle?utm_source=mail"))
    merged = confirmation(kind="merge", url=shop.url("/teapot"), other=shop.url("/"))
    assert f"{shop.url('/')} represents them" in merged


def test_a_rule_is_switched_off_and_on(client):
    for label in ("Switch off", "Switch on", "Switch off"):
        rule = next(each for each in client.get("/rules").select(".rule") if "tracking" in each.text())
        assert rule.css_first("button").text() == label
        client.post("/overrides", **{each.attrs["name"]: each.attrs["value"] for each in rule.css("input")})


def test_a_change_during_a_crawl_is_left_for_it(client, shop, data):
    with Store(data) as store, store.write():
        reply = client.post("/overrides", kind="pin", url=shop.url("/copies/of/kettle"))
        assert "The running crawl will apply this" in client.get(reply.headers["Location"]).text


def test_the_overview_has_the_chart_the_audit_and_the_repeats(client):
    reply = client.get("/stats")
    assert reply.texts(".chart .whole") == ["Canonical 16 70%", "Duplicate 6 26%", "Failed 1 4%"]
    assert "Broken links" in reply.text and "own earlier captures" in reply.text
    repeated = client.get("/api/stats").json()["repeats"]["digest_only"]["urls"]
    assert reply.texts(".repeats > table tbody td:nth-child(2)") == ["0 0%", "0 0%", f"{repeated} 100%"]
    assert "Refresh" not in reply.headers


@pytest.mark.parametrize(("silence", "paused", "refresh"), [(0, 0, "2"), (0, 1, None), (600, 0, None)])
def test_the_overview_refreshes_while_a_crawl_lives(client, data, silence, paused, refresh):
    with Store(data) as store, store.write() as tables:
        tables.remember("progress", Progress(started=time.time() - silence, fetched=3, queued=19))
    reply = client.get("/stats", paused=paused)
    counts = (
        ["22 fetched", "0 queued"] if silence else ["3 fetched", "19 queued"]
    )  # the folder's, or the run's
    assert (reply.headers["Refresh"], reply.texts(".tally li")[:2]) == (refresh, counts)
    assert ("gone silent" in reply.text) == bool(silence)


def test_the_overview_lists_every_host_and_seed(start, crawl):
    with ExitStack() as stack:
        sites = [stack.enter_context(Site()) for _ in range(10)]
        crawl(*(site.page("/") for site in sites))
    reply = start().get("/stats")
    assert {site.host for site in sites} | {site.url("/") for site in sites} <= set(reply.texts("a.url"))


def test_the_list_of_urls_shows_and_keeps_its_filters(client, shop):
    reply = client.get("/urls", host=shop.host, exact=1, reason="http-404")
    kept = {each.attrs["name"]: each.attrs["value"] for each in reply.select(".filters [type=hidden]")}
    assert kept == {"exact": "1", "reason": "http-404"}
    assert "1 URL on exactly this host and port with the reason http-404" in reply.texts("main")[0]


def test_new_pages_appear_without_a_restart(start, site, crawl):
    client = start()
    assert (
        client.get("/api/stats").json()["urls"] == client.get("/api/search", q="samovar").json()["total"] == 0
    )
    crawl(site.page("/", "A brass samovar."))
    assert (
        client.get("/api/stats").json()["urls"] == client.get("/api/search", q="samovar").json()["total"] == 1
    )


def test_an_empty_folder_says_what_to_do(start):
    client = start()
    assert [client.get(path).status for path in LISTS] == [200] * len(LISTS)
    for path in ("/", "/?q=tea", "/clusters", "/urls", "/rules", "/stats"):
        assert ("Which site?" if path == "/" else "onefold crawl") in client.get(path).text


@pytest.mark.parametrize(
    ("target", "status", "words"),
    [
        ("/?q=tea&page=0", 400, "whole number"),
        ("/?q=" + "tea+" * 5000, 400, "Shorten it"),
        ("/api/search?q=tea&limit=many", 400, "whole number"),
        ("/api/search?q=" + "(" * 500 + "tea", 400, "deep"),
        ("/clusters?reason=spite", 400, "must be one of"),
        ("/cluster?id=0000", 404, "no such cluster"),
        ("/api/why", 400, "missing"),
        ("/why?url=site.test/a", 200, "never met"),
        ("/text?url=site.test/a", 404, "No text is stored"),
        ("/static/../server.py", 404, "nothing at this address"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_refusal_names_its_cause(client, target, status, words):
    reply = client.get(target)
    assert (reply.status, words in reply.text) == (status, True)


def test_no_parameter_breaks_a_page(client, shop):
    paths = [*LISTS, "/cluster", "/text", "/go", "/clusters.csv", "/urls.csv", "/audit.csv"]
    paths += [
        f"/api/{name}"
        for name in ("search", "clusters", "cluster", "why", "urls", "rules", "audit", "changes")
    ]
    names = "q page host reason min_size id url other via focus state kind limit offset back done fold show"
    for value in ("", "%00", "%ff", "%ed%a0%80", "-1", "99999", "9" * 30, "%C2%B2", "http://[", "x" * 600):
        for path in paths:
            for name in names.split():
                if name in ("url", "page", "id", "host", "offset") or path in ("/", "/cluster", "/unlock"):
                    target = f"{path}?{name}={value}&q=copper&url={shop.url('/kettle')}"
                    assert client.get(target).status < 500, target


def test_a_bad_form_changes_nothing(client, shop):
    for fields in (
        {},
        {"kind": "burn"},
        {"kind": "pin", "url": "site.test/a"},
        {"kind": "rule-off", "rule": "x" * 600},
    ):
        assert client.post("/overrides", **fields).status == 400
    assert client.post("/overrides", kind="merge", url=shop.url("/teapot")).status == 400
    assert client.send("POST", "/overrides", {"Content-Type": "application/json"}, "{}").status == 415
    assert (
        client.send(
            "POST", "/overrides", {"Content-Type": "application/x-www-form-urlencoded"}, b"\xff"
        ).status
        == 400
    )
    assert "decided nothing" in client.get("/overrides").text


def test_every_link_leads_somewhere(client):
    waiting, seen = ["/?q=copper"], set()
    while waiting:
        reply = client.get(target := waiting.pop())
        assert reply.status in (200, 303), target
        links = {node.attrs["href"].partition("#")[0] for node in reply.select("[href^='/']")} - seen
        seen |= links
        waiting += links
    assert len(seen) > 80

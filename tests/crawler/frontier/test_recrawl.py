"""`crawl --refresh` and `--due`: what is asked, what changes, what is reported and what is reclaimed."""

import zlib
from contextlib import suppress

import pytest

from onefold.crawler.policy.recheck import due_time, next_interval
from onefold.crawler.settings import Recrawl
from onefold.store.errors import OnefoldError
from onefold.store.pages import Pages
from onefold.store.records import Page
from onefold.store.store import Store
from tests.site import html, prose

HOUR = 3600
MONDAY = "Mon, 01 Jan 2024 00:00:00 GMT"
VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def validated(site, path, text, *, validator="ETag", **parts):
    """A page that answers 304 to its own validator."""
    body = html(text, **parts)
    value = f'"{zlib.crc32(body.encode())}"' if validator == "ETag" else MONDAY

    def answer(request):
        if request.headers[VALIDATORS[validator]] == value:
            return 304, {"Content-Length": None}, ""
        return 200, {validator: value}, body

    return site.add(path, answer)


def changes(run):
    names = ("new", "changed", "unchanged", "gone", "merged", "split")
    return {name: getattr(run, name) for name in names if getattr(run, name)}


def found(folder, site, query):
    return [hit.url.removeprefix(site.url("")) for hit in folder.search(query).hits]


def let_pass(folder, hours):
    with Store(folder.path) as store, store.write() as tables:
        for number, page in tables.pages.items():
            page.checked -= hours * HOUR
            tables.pages.put(number, page)


def asked_when_due(site, folder, hours):
    let_pass(folder, hours)
    site.log.clear()
    folder.crawl(due=True)
    return set(site.page_requests)


@pytest.mark.parametrize("validator", VALIDATORS)
def test_an_unchanged_site_costs_no_body_and_no_index_entry(site, folder, validator):
    validated(site, "/a", f"kettle {prose('a')}", validator=validator)
    folder.crawl(validated(site, "/", prose("home"), links=["/a"], validator=validator))
    for _ in range(2):  # a 304 without validators must not make us forget them
        run = folder.crawl(refresh=True)
        assert (changes(run), run.indexed) == ({"unchanged": 2}, 0)
    with folder.tables() as tables:
        statuses = [capture.status for capture in tables.captures.values() if capture.role == "page"]
    assert statuses == [200, 200, 304, 304, 304, 304]
    assert (found(folder, site, "kettle"), folder.check()) == (["/a"], [])


def test_without_validators_an_unchanged_page_is_still_unchanged(site, folder):
    folder.crawl(site.page("/", footer="Served at 10:00:01"))
    site.page("/", footer="Served at 11:30:59")
    assert changes(folder.crawl(refresh=True)) == {"unchanged": 1}


def test_a_changed_page_is_found_by_its_new_words_only(site, folder):
    folder.crawl(validated(site, "/", f"kettle {prose(1)}"))
    validated(site, "/", f"teapot {prose(2)}")
    assert changes(folder.crawl(refresh=True)) == {"changed": 1}
    assert (found(folder, site, "kettle"), found(folder, site, "teapot")) == ([], ["/"])
    assert changes(folder.crawl(refresh=True)) == {"unchanged": 1}


def test_changed_pages_merge_and_split(site, folder):
    site.page("/a", prose("a"))
    site.page("/bb", prose("b"))
    folder.crawl(site.page("/", links=["/a", "/bb"]))
    site.page("/bb", prose("a"))
    assert changes(folder.crawl(refresh=True)) == {"changed": 1, "unchanged": 2, "merged": 1}
    assert folder.clusters(site) == {"/a": {"/bb"}}
    site.page("/a", prose("c"))
    assert changes(folder.crawl(refresh=True)) == {"changed": 1, "unchanged": 2, "split": 1}
    assert (folder.canonicals(site), folder.check()) == ({"/", "/a", "/bb"}, [])


def test_pages_that_are_gone_leave_the_results_until_they_return(site, folder):
    site.page("/a", f"kettle {prose('a')}")
    site.page("/b", f"kettle {prose('b')}")
    folder.crawl(site.page("/", links=["/a", "/b"]))
    site.add("/a", status=404)
    site.add("/b", status=410)
    assert changes(folder.crawl(refresh=True)) == {"unchanged": 1, "gone": 2}
    assert found(folder, site, "kettle") == []
    site.page("/a", f"kettle {prose('a')}")
    assert changes(folder.crawl(refresh=True)) == {"new": 1, "unchanged": 1}
    assert (found(folder, site, "kettle"), folder.states(site)["/b"]) == (["/a"], ("excluded", "gone"))


def test_the_next_member_takes_over(site, folder):
    for path in ("/a", "/copies/of/a"):
        validated(site, path, f"kettle {prose('a')}")
    site.redirect("/old", "/a")
    folder.crawl(site.page("/", links=["/a", "/copies/of/a", "/old"]))
    assert found(folder, site, "kettle") == ["/a"]
    site.add("/a", status=410)
    folder.crawl(refresh=True)
    assert (found(folder, site, "kettle"), folder.check()) == (["/copies/of/a"], [])
    assert folder.states(site)["/old"] == ("excluded", "gone")


def test_a_page_that_moves_is_found_at_its_new_address(site, folder):
    site.page("/old", f"kettle {prose('a')}")
    folder.crawl(site.page("/", links=["/old"]))
    site.redirect("/old", site.page("/new", f"kettle {prose('a')}"))
    folder.crawl(refresh=True)
    assert (found(folder, site, "kettle"), folder.clusters(site)) == (["/new"], {"/new": {"/old"}})


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("/a", {"status": 503}),
        ("/a", {"status": 403}),
        ("/a", {"body": "broken", "headers": {"Content-Encoding": "gzip"}}),
        ("/a", {"body": "<p>cut", "headers": {"Content-Length": "900", "Connection": "close"}}),
        ("/robots.txt", {"status": 503}),
    ],
)
def test_a_passing_failure_deletes_nothing(site, folder, path, answer):
    site.page("/a", f"kettle {prose('a')}")
    folder.crawl(site.page("/", links=["/a"]), retries=0)
    site.add(path, **answer)
    with suppress(OnefoldError):  # raised when not even the seed is reached
        assert folder.crawl(refresh=True).stale == 1
    assert (found(folder, site, "kettle"), folder.check()) == (["/a"], [])
    assert folder.canonicals(site) == {"/", "/a"}


def test_a_refresh_obeys_a_new_robots_file(site, folder):
    validated(site, "/a", f"kettle {prose('a')}")
    folder.crawl(site.page("/", links=["/a"]))
    site.add("/robots.txt", "User-agent: *\nDisallow: /a")
    assert changes(folder.crawl(refresh=True)) == {"unchanged": 1, "gone": 1}
    assert (found(folder, site, "kettle"), site.requests.count("/a")) == ([], 1)
    site.add("/robots.txt", "")
    folder.crawl(refresh=True)
    assert (found(folder, site, "kettle"), folder.check()) == (["/a"], [])


def test_a_refresh_finds_new_links_and_sitemap_entries(site, folder):
    def list_in_sitemap(*paths):
        entries = "".join(f"<url><loc>{site.page(path)}</loc></url>" for path in paths)
        site.add("/sitemap.xml", f"<urlset>{entries}</urlset>", headers={"Content-Type": "application/xml"})

    list_in_sitemap("/listed")
    folder.crawl(site.page("/"))
    list_in_sitemap("/listed", "/listed-later")
    site.page("/", links=[site.page("/linked-later", links=[site.page("/behind")])])
    assert folder.crawl(refresh=True).new == 3
    assert folder.canonicals(site) == {"/", "/listed", "/listed-later", "/linked-later", "/behind"}


def test_the_interval_follows_the_changes_within_its_bounds():
    settings = Recrawl()
    assert next_interval(0, settings, changed=True) == 24 * HOUR
    assert next_interval(24 * HOUR, settings, changed=True) == 12 * HOUR
    assert next_interval(24 * HOUR, settings, changed=False) == 36 * HOUR
    assert next_interval(1.5 * HOUR, settings, changed=True) == HOUR
    assert next_interval(700 * HOUR, settings, changed=False) == 720 * HOUR


def test_a_lowered_bound_holds_at_once():
    page = Page("http://site.test/", checked=0, interval=700 * HOUR)
    assert due_time(page, Recrawl(), now=0) > 3 * HOUR
    assert due_time(page, Recrawl(max_hours=2), now=0) <= 3 * HOUR


def test_due_asks_busy_pages_sooner_and_duplicates_later(site, folder):
    site.add("/news", lambda request: html(prose(request.time)))
    site.page("/a", prose("a"))
    site.page("/copies/of/a", prose("a"))
    site.add("/closed", status=403)
    folder.crawl(site.page("/", links=["/news", "/a", "/copies/of/a", "/closed"]))
    assert (asked_when_due(site, folder, 23), site.requests) == (set(), [])
    assert asked_when_due(site, folder, 2) == {"/", "/news", "/a", "/closed"}
    assert asked_when_due(site, folder, 13) == {"/news"}
    assert asked_when_due(site, folder, 7) == {"/news"}
    assert asked_when_due(site, folder, 52) == {"/", "/news", "/a", "/closed", "/copies/of/a"}


@pytest.mark.parametrize(("keep_versions", "bodies"), [(0, 4), (1, 1), (2, 2)])
def test_what_nothing_refers_to_is_reclaimed(site, folder, keep_versions, bodies):
    site.handler = lambda request: (404, {}, "")
    folder.crawl(site.page("/", prose(0)), config=f"[crawl.recrawl]\nkeep_versions = {keep_versions}")
    for version in (1, 2, 3):
        site.page("/", prose(version))
        folder.crawl(refresh=True)
    with folder.tables() as tables:
        # The text before the latest run is kept with its fingerprint, for `changes`.
        # The document before that is still in the history when space is reclaimed.
        assert (len(tables.bodies), len(tables.documents), len(tables.fingerprints)) == (bodies, 3, 2)
    folder.rebuild()
    assert (found(folder, site, prose(3).split()[1]), folder.check()) == (["/"], [])


def test_a_body_that_another_url_still_serves_is_kept(site, folder):
    for path in ("/a", "/b"):
        validated(site, path, f"kettle {prose('a')}")
    folder.crawl(site.page("/", links=["/a", "/b"]), config="[crawl.recrawl]\nkeep_versions = 1")
    validated(site, "/a", prose("new"))
    folder.crawl(refresh=True)
    folder.rebuild()
    assert (found(folder, site, "kettle"), folder.check()) == (["/b"], [])


def test_refreshing_a_real_site_downloads_no_page_and_rewrites_no_entry(realweb, folder):
    first = folder.crawl(realweb["postgres"])
    run = folder.crawl(refresh=True)
    assert (changes(run), run.indexed) == ({"unchanged": first.new}, 0)
    with folder.tables() as tables:
        captures = [capture for capture in tables.captures.values() if capture.time >= run.started]
    assert [capture.url for capture in captures if capture.role == "page" and capture.status == 200] == []


def test_a_304_may_bring_a_new_etag(site, folder):
    folder.crawl(site.page("/", headers={"ETag": '"old"'}))
    site.add("/", status=304, headers={"ETag": '"new"', "Content-Length": None})
    for _ in range(2):
        folder.crawl(refresh=True)
    assert [request.headers["If-None-Match"] for request in site.log if request.path == "/"][-1] == '"new"'


def test_a_page_that_changed_is_no_copy_of_its_old_text(site, folder):
    folder.crawl(site.page("/", prose(1)))
    site.page("/", prose(2))
    folder.crawl(refresh=True)
    with folder.tables() as tables:
        assert tables.by_content.keys() == [tables.pages[1].seen.content_key]


def test_a_long_chain_of_redirects_is_walked_once(site, folder, monkeypatch):
    hops = [site.redirect(f"/hop/{number}", f"/hop/{number + 1}") for number in range(400)]
    site.page("/hop/400")
    reads, read = [], Pages.__getitem__
    monkeypatch.setattr(Pages, "__getitem__", lambda pages, key: reads.append(key) or read(pages, key))
    folder.crawl(site.page("/", links=hops))
    folder.crawl(refresh=True)
    assert (len(folder.clusters(site)["/hop/400"]), folder.check()) == (400, [])
    assert len(reads) < 150 * len(hops)


def test_the_headers_of_a_304_count(site, folder):
    folder.crawl(site.page("/", f"kettle {prose(1)}", headers={"ETag": '"1"'}))
    for robots, expected, hits in (("noindex", {"gone": 1}, []), (None, {}, []), ("all", {"new": 1}, ["/"])):
        site.add("/", status=304, headers={"X-Robots-Tag": robots, "Content-Length": None})
        assert (changes(folder.crawl(refresh=True)), found(folder, site, "kettle")) == (expected, hits)
        folder.rebuild()
        assert (found(folder, site, "kettle"), folder.check()) == (hits, [])

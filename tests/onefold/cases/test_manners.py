"""Faults from the field, end to end: robots.txt, meta robots, sitemaps and politeness."""

import gzip
import threading
from itertools import pairwise

import msgspec
import pytest

from onefold.crawler.fetch.robots import LIFETIME
from onefold.store.store import Store
from tests.site import html, prose

CLOSED = "User-agent: *\nDisallow: /private/"
XML = {"Content-Type": "application/xml"}


def sitemap(*urls, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>\n    {url}\n  </loc></{entry}>" for url in urls)
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
    )


@pytest.fixture
def home(site):
    site.page("/private/x")
    return site.page("/", links=["/private/x"])


def test_a_byte_order_mark_hides_no_rule(site, home, folder, crawl):
    site.add("/robots.txt", "\ufeffUser-agent: *\nDisallow: /")
    (problem,) = crawl(home).problems
    assert "obey_robots" in problem
    assert site.requests == ["/robots.txt"]
    assert folder.states(site) == {"/": ("excluded", "robots")}


def test_a_robots_file_that_fails_is_no_permission(site, home, folder, crawl):
    site.add("/robots.txt", status=503)
    (problem,) = crawl(home, retries=0).problems
    assert "robots.txt answered 503" in problem
    assert set(site.requests) == {"/robots.txt"}

    site.add("/robots.txt", status=404)
    crawl()
    assert folder.canonicals(site) == {"/", "/private/x"}


def test_a_redirected_robots_file_is_obeyed(site, home, folder, crawl):
    site.redirect("/robots.txt", "/rules.txt")
    site.add("/rules.txt", CLOSED)
    crawl(home)
    assert folder.states(site) == {"/": ("canonical", None), "/private/x": ("excluded", "robots")}
    assert "/private/x" not in site.requests


def test_our_own_group_replaces_the_general_one(site, folder, crawl):
    ours = "User-agent: Onefold\nDisallow: /shop/\nAllow: /shop/*/page=*/$\n"
    site.add("/robots.txt", f"{ours}\nUser-agent: *\nDisallow: /news")
    paths = ["/news", "/shop/tea/page=2/", "/shop/tea/"]
    for path in paths:
        site.page(path)
    crawl(site.page("/", links=paths))
    assert [path in site.requests for path in paths] == [True, True, False]
    assert all(request.headers["User-Agent"].startswith("Onefold") for request in site.log)


def test_robots_is_cached_between_runs_until_it_expires(site, home, data, folder, crawl):
    site.add("/robots.txt", CLOSED)
    crawl(home)
    crawl(site.page("/second"))
    assert site.requests.count("/robots.txt") == 1

    with Store(data) as store, store.write() as tables:
        record = tables.robots[site.url("")]
        tables.robots.put(site.url(""), msgspec.structs.replace(record, time=record.time - LIFETIME - 1))
    site.add("/robots.txt", "User-agent: *\nDisallow: /third")
    crawl(site.page("/fourth", links=["/third"]))
    assert folder.states(site)["/third"] == ("excluded", "robots")


def test_an_owner_may_switch_robots_off(site, home, folder, crawl):
    site.add("/robots.txt", CLOSED)
    crawl(home, config="[crawl]\nobey_robots = false")
    assert "/private/x" in folder.canonicals(site)


def test_noindex_counts_in_a_tag_or_header_but_not_in_a_comment(site, folder, crawl):
    tag = '<META NAME="ROBOTS" CONTENT="NOINDEX, FOLLOW">'
    site.page("/a", "apple", head=tag, links=["/child"])
    site.page("/b", "banana", headers={"X-Robots-Tag": "noindex"})
    site.page("/c", "cherry", head=f"<!-- {tag} -->")
    site.page("/child", "damson")
    crawl(site.page("/", links=["/a", "/b", "/c"]))
    assert [folder.search(word).total for word in ("apple", "banana", "cherry", "damson")] == [0, 0, 1, 1]
    assert folder.states(site)["/a"] == folder.states(site)["/b"] == ("excluded", "noindex")


def test_nofollow_counts_in_a_link_a_tag_or_a_header(site, folder, crawl):
    site.page("/tag", head='<meta name="robots" content="nofollow">', links=["/x"])
    site.page("/header", headers={"X-Robots-Tag": "nofollow"}, links=["/y"])
    crawl(site.page("/", links=["/tag", "/header"], footer='<a rel="ugc NoFollow" href="/z">z</a>'))
    assert {folder.states(site)[path] for path in ("/x", "/y", "/z")} == {("excluded", "nofollow")}
    assert not {"/x", "/y", "/z"} & set(site.requests)


def test_crawl_delay_and_retry_after_are_kept(site, folder, crawl, clock):
    clock.stop()
    site.add("/robots.txt", "User-agent: *\nCrawl-delay: 1")
    answers = iter([(429, {"Retry-After": "2"}, ""), html(prose("p2"))])
    site.add("/p2", lambda request: next(answers))
    site.page("/p3")
    site.page("/p4")
    crawl(site.page("/p1", links=["/p2", "/p3", "/p4"]), concurrency=8)
    pages = [request for request in site.log if request.path.startswith("/p")]
    refused = next(request for request in pages if request.path == "/p2")
    for earlier, later in pairwise(pages):
        assert later.time - earlier.time >= (2 if earlier is refused else 1)
    assert folder.canonicals(site) == {"/p1", "/p2", "/p3", "/p4"}


def test_retries_are_bounded(site, folder, crawl):
    site.add("/broken", status=500)
    crawl(site.page("/", links=["/broken"]), retries=1)
    assert site.requests.count("/broken") == 2
    assert folder.states(site)["/broken"] == ("failed", "http-500")


def test_a_host_that_hangs_holds_up_no_other(site, other_site, folder, crawl):
    other_is_done = threading.Event()
    waited = []

    def hang(request):
        waited.append(other_is_done.wait(20))
        return html(prose(request.path))

    def last(request):
        other_is_done.set()
        return html(prose("last"))

    for number in range(20):
        site.add(f"/slow-{number}", hang)
    for number in range(10):
        other_site.page(f"/step-{number}", links=[f"/step-{number + 1}"])
    other_site.add("/step-10", last)
    slow_seed = site.page("/", links=[f"/slow-{number}" for number in range(20)])
    crawl(slow_seed, other_site.url("/step-0"), concurrency=4)
    assert waited == [True] * 20


def test_the_per_host_limit_holds(site, crawl, clock):
    clock.stop()
    active, most = set(), []

    def slow(request):
        active.add(request.path)
        most.append(len(active))
        clock.sleep(1)
        active.remove(request.path)
        return html(prose(request.path))

    paths = [f"/page-{number}" for number in range(12)]
    for path in paths:
        site.add(path, slow)
    crawl(site.page("/", links=paths), host_connections=2)
    assert len(most) == 12
    assert max(most) == 2


def test_white_space_does_not_void_a_sitemap(site, folder, crawl):
    site.add("/robots.txt", "Sitemap: /sitemap.php")
    site.add("/sitemap.php", "\n" + sitemap(site.page("/orphan")))
    crawl(site.page("/"))
    assert folder.states(site) == dict.fromkeys(["/", "/orphan"], ("canonical", None))


def test_pages_are_found_through_indexes_packed_sitemaps_and_feeds(site, folder, crawl):
    packed = gzip.compress(sitemap(site.page("/listed")).encode())
    part = site.add("/part.xml.gz", packed, headers={"Content-Type": "application/gzip"})
    site.add("/sitemap.xml", sitemap(part, root="sitemapindex", entry="sitemap"), headers=XML)
    site.add(
        "/feed", f"<rss><channel><item><link>{site.page('/news')}</link></item></channel></rss>", headers=XML
    )
    crawl(site.page("/", head='<link rel="alternate" type="application/rss+xml" href="/feed">'))
    assert folder.canonicals(site) == {"/", "/listed", "/news"}

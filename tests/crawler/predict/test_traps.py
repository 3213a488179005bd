"""Traps end, and what only looks like one does not."""

import itertools
import random
import re
import time
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.site import html, prose

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
FACETS = {
    "colour": "red blue green black",
    "size": "small large huge",
    "sort": "price name age",
    "make": "acme zenith",
}


def calendar(address):
    def page(request):
        numbers = [int(n) for n in "".join(c if c.isdigit() else " " for c in request.path).split()]
        year, month, *day = numbers or (2030, 6)
        near = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
        links = [address.format(y, m + 1) for y, m in near]
        links += [] if day else [address.format(year, month) + f"-{d}" for d in range(1, 29)]
        cells = "".join(f"<td>{d}" for d in range(1, 29))
        return html(
            f"Nothing is planned.<table>{cells}</table>", title=f"{MONTHS[month - 1]} {year}", links=links
        )

    return page


def facets(request):
    chosen = dict(parse_qsl(request.path.partition("?")[2]))
    links = [
        f"/trap/?{urlencode(chosen | {name: value})}" for name in FACETS for value in FACETS[name].split()
    ]
    items = sorted((prose(n, 8) for n in range(12)), key=lambda item: prose((item, request.path), 1))
    items = items[: 12 - 2 * len(chosen)]
    listing = "".join(f"<li>{item}" for item in items)
    return html(
        f"{len(items)} results for {' '.join(chosen.values())}<ul>{listing}</ul>", title="Shop", links=links
    )


def clock(request):
    now = time.time_ns()
    text = f"{prose('clock')} Served at {time.strftime('%H:%M:%S')}, stamp {now}."
    return html(text, title="Status", links=[f"/trap/?t={now}", f"/trap/?t={now + 1}&r=1"])


def many_facets(request):
    """Each combination shows another handful of the same goods, so the first few bring news."""
    chosen = dict(parse_qsl(request.path.partition("?")[2]))
    options = itertools.product(["colour", "size", "make", "sort", "shop"], ["ab", "cd", "ef", "gh"])
    links = [f"/trap/?{urlencode(sorted((chosen | {name: value}).items()))}" for name, value in options]
    items = "".join(f"<li>{prose(n, 6)}" for n in random.Random(request.path).sample(range(30), 10))
    return html(f"<ul>{items}</ul>", title="Shop", links=links)


def almanac(request):
    """A calendar with week numbers, computed figures and a picture for every month."""
    rng = random.Random(request.path)
    rows = "".join(f"<tr><td>Sunrise<td>{rng.randrange(24)}:{rng.randrange(60)}<td>{n}" for n in range(9))
    extra = f'<table>{rows}</table><img src="/chart{request.path}" width="600"></main>'
    return calendar("/trap/{}/{}")(request).replace("</main>", extra)


def counters(request):
    """Endless, with a picture that is never cached and a few figures that always change."""
    number, rng = int(request.path.partition("=")[2] or 0), random.Random(request.path)
    rows = f"<tr><td>Visitors<td>{rng.randrange(10**6)}<tr><td>Seconds<td>{rng.random():.4f}"
    text = f'No results.<table>{rows}</table><img src="/logo.png?t={time.time_ns()}" width="600">'
    return html(text, title=f"Results, page {number}", links=[f"/trap/?page={number + 1}"])


def priced_facets(request):
    page = many_facets(request).replace("<ul>", "<table>").replace("</ul>", "</table>")
    return re.sub(r"<li>([^<]+)", lambda item: f"<tr><td>{item[1]}<td>£{len(item[1])}.99<td>4", page)


TRAPS = {
    "a calendar with figures and pictures": almanac,
    "endless pages with counters": counters,
    "facets with prices": priced_facets,
    "a relative picture": lambda request: html(
        f'You are in {request.path}<img src="map.png" width="600">', title="Maze", links=["a/", "b/"]
    ),
    "forty new links on every page": lambda request: html(
        "Nothing", links=[f"/trap/{n}" for n in random.Random(request.path).sample(range(10**8), 40)]
    ),
    "many facets": many_facets,
    "calendar in the query": calendar("/trap/?month={}-{}"),
    "calendar in the path": calendar("/trap/{}/{}"),
    "facets": facets,
    "the time in links": clock,
    "a relative link": lambda request: html("Library", title="Library", links=["lib/old/"]),
    "branching links": lambda request: html(
        f"You are in {request.path}", title="Maze", links=["a/", "b/", "c/d/e/"]
    ),
    "a growing query": lambda request: html(
        "Search", title="Search", links=[request.path + "&?"["?" not in request.path] + "q="]
    ),
}


def around(site, trap):
    site.handler = lambda request: trap(request) if request.path.startswith("/trap/") else None
    for n in range(5):
        site.page(f"/page{n}")
    return site.page("/", links=["/trap/", *site.routes])


@pytest.mark.parametrize("trap", TRAPS)
def test_a_trap_ends_within_about_a_hundred_requests(site, folder, trap):
    report = folder.crawl(around(site, TRAPS[trap]), max_pages=1000)
    assert report.ended == "finished"
    assert len(site.page_requests) <= 6 + 105
    assert {f"/page{n}" for n in range(5)} <= folder.canonicals(site)
    states = set(folder.states().values())
    assert ("excluded", "trap") in states or ("duplicate", "predicted") in states
    assert folder.check() == []
    asked = len(site.requests)
    folder.crawl()
    assert len(site.requests) == asked


def test_a_trap_ends_over_many_short_runs(site, folder):
    seed = around(site, TRAPS["calendar in the query"])
    runs = (folder.crawl(seed, max_pages=25).ended for _ in range(7))
    assert "finished" in runs


def test_stopping_can_be_switched_off(site, folder):
    folder.crawl(around(site, TRAPS["calendar in the path"]))
    report = folder.crawl(config="[crawl.infinite_space]\nenabled = false", max_pages=200)
    assert (report.ended, report.fetched) == ("max-pages", 200)


@pytest.mark.parametrize(("url_check", "threshold", "fetched"), [(False, 3, 3), (False, 7, 7), (True, 3, 20)])
def test_identical_content_past_the_threshold(site, folder, url_check, threshold, fetched):
    for n in range(20):
        site.page(f"/t/{n}", prose("same", 200), title="Same", links=[f"/t/{min(n + 1, 19)}"])
    config = f"[crawl.infinite_space]\nurl_check = {str(url_check).lower()}\nidentical_urls = {threshold}"
    folder.crawl(site.page("/", links=["/t/0"]), config=config)
    assert len(site.page_requests) == 1 + fetched
    assert folder.canonicals(site) == {"/", "/t/0"}


@pytest.mark.parametrize(
    "error",
    [
        lambda request: html(f"We looked for {request.path} in vain. Try our search.", title="Acme"),
        lambda request: html("Try our search.", title="Page not found"),
    ],
)
def test_soft_404s_are_set_aside(site, folder, error):
    site.handler = lambda request: None if request.path.endswith((".txt", ".xml")) else error(request)
    site.page("/real", "A short but real page.", title="Acme")
    missing = [f"/{prose(n, 1).lower()}html" for n in range(8)]
    folder.crawl(site.page("/", links=["/real", *missing]))
    for _ in range(2):
        assert folder.canonicals(site) == {"/", "/real"}
        assert {folder.states(site)[path] for path in missing} == {("excluded", "soft-404")}
        folder.rebuild()


def test_a_long_archive_is_no_trap(site, folder):
    for n in range(300):
        site.page(f"/archive?year=2020&page={n}", links=[f"/archive?year=2020&page={min(n + 1, 299)}"])
    folder.crawl(site.page("/", links=["/archive?year=2020&page=0"]))
    assert len(folder.canonicals()) == 301


def test_tiny_pages_are_all_fetched(site, folder):
    links = [site.page(f"/item?id={n}", f"Item {n}") for n in range(200)]
    folder.crawl(site.page("/", links=links))
    assert len(folder.canonicals()) == 201


def test_one_useful_action_in_ten(site, folder):
    actions = ["view", *(prose(n, 1).lower()[:-1] for n in range(9))]
    for n, action in itertools.product(range(50), actions):
        site.page(f"/w?id={n}&do={action}", prose(n) if action == "view" else "Please log in.")
    folder.crawl(site.page("/", links=list(site.routes)))
    assert {f"/w?id={n}&do=view" for n in range(50)} <= folder.canonicals(site)
    assert len(site.page_requests) < 200


def test_pages_behind_bare_listings(site, folder):
    for n in range(100):
        items = [site.page(f"/item/{n}-{k}") for k in range(3)]
        site.page(f"/list?cat=all&page={n}", "Items", links=[*items, f"/list?cat=all&page={min(n + 1, 99)}"])
    folder.crawl(site.page("/", links=["/list?cat=all&page=0"]))
    assert sum(path.startswith("/item") for path in folder.canonicals(site)) == 300


def test_another_version_of_a_page_is_found_without_reopening_the_trap_beside_it(site, folder):
    files = [site.page(f"/repo/tree/file{n}") for n in range(12)]
    screens = [f"/repo/log/?from={n}&{name}={n}" for n in range(30) for name in "abcdefgh"]
    versions = [f"/repo/tree/old{n}?at={n}" for n in range(12)]
    for n, path in enumerate(screens + versions):
        site.page(path, f"Entry {n}")
    changed = site.page(versions[10])
    for name, links in {"log": screens, "old": versions}.items():
        for step in range(3):  # too far from the front page to be taken for its list
            links = [site.page(f"/{name}{step}", "Choose.", links=links)]
        files += links
    folder.crawl(site.page("/", links=files))
    assert changed in folder.canonicals()
    assert sum("/log/" in path for path in site.requests) <= 50


def test_a_probe_crosses_a_gap_of_deleted_pages(site, folder):
    links = [f"/post?forum=1&id={n}" for n in range(300)]
    for link in links[:20] + links[80:]:
        site.page(link)
    folder.crawl(site.page("/", links=links))
    assert len(folder.canonicals()) == 241


def test_what_a_sitemap_lists_is_never_stopped(site, folder):
    urls = [site.page(f"/x?a={n}&b=1", f"Number {n}") for n in range(60)]
    entries = "".join(f"<url><loc>{url.replace('&', '&amp;')}</loc></url>" for url in urls)
    site.add("/sitemap.xml", f"<urlset>{entries}</urlset>")
    folder.crawl(site.page("/", links=urls))
    assert len(folder.canonicals()) == 61


def test_a_catch_all_server_that_makes_up_directories(site, folder):
    def page(request):
        links = [f"/{prose((request.path, n), 1)[:-1]}/more" for n in range(3)]
        return html("Try one of these.", title="Acme", links=links)

    site.handler = page
    report = folder.crawl(site.page("/", links=["/gone"]), max_pages=300)
    assert report.ended == "finished"
    assert len(site.page_requests) <= 100


def test_a_link_with_the_time_on_every_page(site, folder):
    def page(request):
        path = request.path.partition("?")[0]
        links = [f"/now?t={time.time_ns()}", *(f"/p{n}" for n in range(100) if path == "/")]
        return None if "." in path else html(prose(path), links=[] if path == "/now" else links)

    site.handler = page
    folder.crawl(site.url("/"))
    assert len(folder.canonicals()) == 102
    assert len(site.page_requests) <= 125


def test_a_soft_404_behind_a_query(site, folder):
    def missing(request):
        path, _, name = request.path.partition("?id=")
        return html(f"Sorry, we could not find {name}.", title="Acme") if path == "/item" else None

    site.handler = missing
    real = [site.page(f"/item?id={n}") for n in range(3)]
    folder.crawl(site.page("/", links=[f"/item?id={n}" for n in range(10)]))
    assert folder.canonicals() == {site.url("/"), *real}
    assert folder.states(site)["/item?id=9"] == ("excluded", "soft-404")


def test_a_chain_of_tiny_pages_is_followed_as_far_as_a_trap_may_cost(site, folder):
    for n in range(80):
        site.page(f"/p{n}", f"This is page {n}.", links=[f"/p{min(n + 1, 79)}"])
    folder.crawl(site.url("/p0"))
    assert len(folder.canonicals()) == 80


def test_a_list_of_screens_that_are_not_to_be_indexed_ends(site, folder):
    noindex = '<meta name="robots" content="noindex">'
    links = [site.page(f"/w?id={n}&do=history", head=noindex) for n in range(60)]
    folder.crawl(site.page("/", links=links))
    assert len(site.page_requests) <= 15

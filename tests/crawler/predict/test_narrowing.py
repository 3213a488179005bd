"""A rule with exceptions is narrowed, says how, and loses no page for long."""

import itertools
import random
import zlib

import pytest

from onefold.crawler.policy.rules import url_hash
from tests.crawler.predict.test_prediction import article, manual, predicted, serve
from tests.folder import Folder
from tests.site import html, prose

EXTRA = [f"own{n}.html" for n in range(5)]
DAY = 86_400


def mirror_rule(folder, source):
    return max((rule for rule in folder.rules() if rule.source == source), key=lambda rule: rule.support)


def in_order_of_sampling(prefix, pages):
    return sorted(range(pages), key=lambda n: url_hash(f"http://site.test{prefix}p{n}.html"))


@pytest.mark.parametrize("where", ["front page", "front page's text", "every page"])
def test_a_mirror_with_five_pages_of_its_own(site, other_site, folder, where):
    seeds = manual(site, "/", 120), manual(other_site, "/m/", 120)
    if where.startswith("front page"):
        text = prose("contents") + (" And five more." if "text" in where else "")
        other_site.page("/m/", text, title="Manual", links=[*(f"p{n}.html" for n in range(120)), *EXTRA])
    for n in range(120) if where == "every page" else ():
        other_site.add(f"/m/p{n}.html", article(n, ["./", *EXTRA]))
    own = {other_site.page(f"/m/{name}") for name in EXTRA}
    folder.crawl(*seeds)
    assert own <= folder.canonicals()
    assert len(other_site.page_requests) <= 55
    assert (mirror_rule(folder, seeds[1]).state, folder.check()) == ("active", [])


@pytest.mark.parametrize("how", ["text", "link"])
def test_a_mirror_with_many_exceptions_is_withdrawn(site, other_site, folder, how):
    odd = range(3, 120, 8)
    seeds = manual(site, "/", 120), manual(other_site, "/", 120, differing=odd if how == "text" else ())
    for n in odd if how == "link" else ():
        other_site.add(f"/p{n}.html", article(n, ["./", other_site.page(f"/own{n}")]))
    folder.crawl(*seeds)
    assert len(folder.canonicals()) == 121 + len(odd)
    assert mirror_rule(folder, seeds[1]).state == "ended"


def test_a_differing_page_is_kept_as_an_exception(site, other_site, folder):
    odd = in_order_of_sampling("/", 160)[0]
    seeds = manual(site, "/", 160), manual(other_site, "/", 160, differing=[odd])
    folder.crawl(*seeds)
    assert (len(folder.canonicals()), predicted(folder) >= 25) == (162, True)
    assert mirror_rule(folder, seeds[1]).description.endswith(f", except on /p{odd}.html")


def tree(site, root, own, pages=40):
    """Three directories. `own` has, by directory, the pages that are not the original's."""
    paths = [(part, n) for part in ("ch1", "ch2", "api") for n in range(pages)]
    for part, n in paths:
        site.add(f"{root}{part}/p{n}.html", article((part, n, root if n in own.get(part, ()) else "")))
    site.add(root, html(prose(root), title="Manual", links=[f"{part}/p{n}.html" for part, n in paths]))
    return site.url(root)


def test_a_mirror_is_split_by_directory(site, other_site, folder):
    seeds = tree(site, "/", {}, 80), tree(other_site, "/copy/", {"ch2": range(80)}, 80)
    folder.crawl(*seeds)
    assert (len(folder.canonicals()), predicted(folder) >= 20) == (2 + 240 + 80, True)
    assert ", except on /copy/ch2/" in mirror_rule(folder, seeds[1]).description


def test_a_few_translations_in_any_directory_are_found(site, folder):
    translated = {"ch1": random.Random(1).sample(range(40), 15), "api": (31,)}
    folder.crawl(tree(site, "/en/", {}), tree(site, "/de/", translated))
    assert (len(folder.canonicals()), folder.check()) == (2 + 120 + 16, [])


def test_a_narrowed_parameter_rule_says_where_it_fails(site, folder):
    links = [f"/a/p{n}{query}" for n in range(30) for query in ("", "?v=x")] + ["/list", "/list?v=x"]
    folder.crawl(serve(site, links, r"/(list.*|a/p\d+).*", lambda m: article(m[1])))
    (rule,) = folder.rules()
    assert rule.state == "active" and rule.description.endswith(", except on /list?v=x")


def test_a_site_gives_the_same_pages_under_any_latencies_and_concurrency(site, other_site, tmp_path, clock):
    """One parameter is noise, one matters on a few pages, and the mirror has a few pages of its own."""
    paths = [f"/p{n}.html" for n in range(50)]
    links = [path + query for query in ("?ref=x", "?tab=y", "") for path in paths]
    pages = {
        link: article(link if "tab" in link and "7" in link else link.partition("?")[0]) for link in links
    }
    mirrored = {path: article((path, "own")) if "3." in path else pages[path] for path in paths}
    clock.stop()
    outcomes = []
    for seed, concurrency in enumerate([1, 3, 32, 32]):
        for server, routes in ((site, pages), (other_site, mirrored)):
            routes = routes | {"/": html(prose("home"), links=list(routes))}

            def late(request, routes=routes, salt=f"{seed}{server.host[:9]}"):
                clock.sleep(zlib.crc32((salt + request.path).encode()) % 50 / 10)
                return routes.get(request.path)

            server.handler = late
        folder = Folder(tmp_path / str(seed))
        folder.crawl(site.url(), other_site.url(), concurrency=concurrency)
        with folder.tables() as tables:
            outcomes.append(
                {page.seen.content for page in tables.pages.values() if page.seen and page.seen.text}
            )
        assert predicted(folder) >= 30
    assert all(outcome == outcomes[0] for outcome in outcomes)


def test_a_host_that_hangs_holds_up_no_later_seed(site, other_site, folder, clock):
    seeds, asked_by_then = (site.url(), manual(other_site, "/", 20)), []

    def hanging(request):
        clock.sleep(30)
        asked_by_then.append(len(other_site.page_requests))
        return article("home")

    clock.stop()
    site.add("/", hanging)
    folder.crawl(*seeds)
    assert asked_by_then == [21]


@pytest.mark.parametrize("how", ["refresh", "due"])
def test_a_prediction_is_a_postponement(site, other_site, folder, clock, how):
    odd = [n for n in in_order_of_sampling("/", 60) if n > 30][-1]
    folder.crawl(manual(site, "/", 60), manual(other_site, "/", 60, differing=[odd]))
    for path, (status, _, body) in site.routes.items():
        site.add(path, body, status=status, headers={"ETag": '"1"'})
    skipped = set(other_site.routes) - set(other_site.requests)
    assert f"/p{odd}.html" in skipped
    for _ in range(4):
        clock.move_date(7.5 * DAY)
        folder.crawl(**{how: True})
    assert (predicted(folder), other_site.url(f"/p{odd}.html") in folder.canonicals()) == (0, True)
    assert not any(request.headers["If-None-Match"] for request in other_site.log)


def test_checking_predictions_does_not_multiply_session_ids(site, folder):
    def page(found):
        session = f"f{len(site.log):04}e7c1d9a"
        return article(found[1], [f"/p{(int(found[1]) + step) % 15}?sid={session}" for step in (1, 2, 7)])

    folder.crawl(serve(site, ["/p0"], r"/p(\d+).*", page))
    requests = [folder.crawl(refresh=True).requests for _ in range(6)]
    assert max(requests) <= 5 * 15 and len(folder.canonicals()) == 16
    site.handler = lambda request: (410, {}, "")
    folder.crawl(refresh=True)
    assert (folder.canonicals(site), folder.check()) == ({"/"}, [])


def test_a_view_counter_hides_no_rule(site, folder):
    views = itertools.count(1000, 7)

    def page(found):
        return html(f"{prose(found[1])}<p>Read by {next(views)} people", title=prose(found[1], 2))

    variants = ("", "?ref=nav", "?sid=8f3a{n}c91b", "/", "?print=1")
    links = [f"/doc/p{n}{variant.format(n=n)}" for n in range(60) for variant in variants]
    folder.crawl(serve(site, links, r"/doc/p(\d+).*", page))
    assert len(folder.canonicals()) == 61
    assert len(site.requests) <= 95

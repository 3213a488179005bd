"""A rule with exceptions is narrowed, says how, and loses no page."""

import random
import threading

import pytest

from tests.crawler.predict.test_prediction import article, manual, serve
from tests.site import html, prose

pytestmark = pytest.mark.parametrize("concurrency", [1, 32])
EXTRA = [f"own{n}.html" for n in range(5)]


def mirror_rule(folder, source):
    return max((rule for rule in folder.rules() if rule.source == source), key=lambda rule: rule.support)


@pytest.mark.parametrize(
    "where", ["front page", "front page's text", "one page", "first pages", "every page"]
)
def test_a_mirror_with_five_pages_of_its_own(site, other_site, folder, concurrency, where):
    seeds = manual(site, "/", 120), manual(other_site, "/m/", 120)
    pages = [f"p{n}.html" for n in range(120)]
    if where.startswith("front page"):
        text = prose("contents") + (" And five more." if "text" in where else "")
        other_site.page("/m/", text, title="Manual", links=[*pages, *EXTRA])
    links = {
        "one page": {7: EXTRA},
        "first pages": {n: EXTRA[n : n + 1] for n in range(5)},
        "every page": dict.fromkeys(range(120), EXTRA),
    }
    for n, extra in links.get(where, {}).items():
        other_site.add(f"/m/p{n}.html", article(n, ["./", *extra]))
    own = {other_site.page(f"/m/{name}") for name in EXTRA}
    folder.crawl(*seeds, concurrency=concurrency)
    assert own <= folder.canonicals()
    assert len(site.requests + other_site.requests) <= 160
    rule = mirror_rule(folder, seeds[1])
    assert rule.state == "active" and ", except on /m/" in rule.description
    assert folder.check() == []


@pytest.mark.parametrize("how", ["text", "link"])
def test_a_mirror_with_many_exceptions_is_withdrawn(site, other_site, folder, concurrency, how):
    odd = range(3, 120, 8)
    seeds = manual(site, "/", 120), manual(other_site, "/", 120, differing=odd if how == "text" else ())
    for n in odd if how == "link" else ():
        other_site.add(f"/p{n}.html", article(n, ["./", other_site.page(f"/own{n}")]))
    folder.crawl(*seeds, concurrency=concurrency)
    assert len(folder.canonicals()) == 121 + len(odd)
    assert mirror_rule(folder, seeds[1]).state == "ended"


def test_a_few_differing_pages_are_kept_as_exceptions(site, other_site, folder, concurrency):
    seeds = manual(site, "/", 200), manual(other_site, "/", 200, differing=(4, 11))
    folder.crawl(*seeds, concurrency=concurrency)
    assert len(folder.canonicals()) == 203
    assert len(other_site.page_requests) <= 80
    assert mirror_rule(folder, seeds[1]).description.endswith(("/p4.html, /p11.html", "/p11.html, /p4.html"))


def tree(site, root, own):
    """Three directories of 50 pages. `own` has, by directory, those that are not the original's."""
    paths = [(part, n) for part in ("ch1", "ch2", "api") for n in range(50)]
    for part, n in paths:
        site.add(f"{root}{part}/p{n}.html", article((part, n, root if n in own.get(part, ()) else "")))
    site.add(root, html(prose(root), title="Manual", links=[f"{part}/p{n}.html" for part, n in paths]))
    return site.url(root)


def fetched(site, directory):
    return sum(path.startswith(directory) for path in site.page_requests)


def test_a_mirror_is_split_by_directory(site, other_site, folder, concurrency):
    seeds = tree(site, "/", {}), tree(other_site, "/copy/", {"ch2": range(50)})
    folder.crawl(*seeds, concurrency=concurrency)
    assert len(folder.canonicals()) == 2 + 150 + 50
    assert fetched(other_site, "/copy/ch1/") + fetched(other_site, "/copy/api/") <= 45
    assert ", except in /copy/ch2/" in mirror_rule(folder, seeds[1]).description


@pytest.mark.parametrize(
    "translated",
    [
        {"ch1": range(50)},
        {"ch1": range(50), "ch2": range(40, 50)},
        {"ch1": random.Random(1).sample(range(50), 15), "ch2": range(0, 50, 4)},
    ],
)
def test_untranslated_directories_are_predicted(site, folder, concurrency, translated):
    seeds = tree(site, "/en/", {}), tree(site, "/de/", translated), tree(site, "/fr/", {"api": range(25)})
    folder.crawl(*seeds, concurrency=concurrency)
    assert len(folder.canonicals()) == 3 + 150 + sum(map(len, translated.values())) + 25
    assert max(fetched(site, "/de/api/"), fetched(site, "/fr/ch1/"), fetched(site, "/fr/ch2/")) <= 26
    assert all(
        ", except " in r.description for r in folder.rules() if r.state == "active" and r.counter_examples
    )
    assert folder.check() == []


@pytest.fixture
def slow_down(clock):
    def slow_down(site, paths, seconds=0.5):
        answers = {path: site.routes[path] for path in paths}
        site.routes.update(
            dict.fromkeys(paths, lambda request: clock.sleep(seconds) or answers[request.path])
        )

    clock.stop()
    return slow_down


def test_a_copy_does_not_run_ahead_while_the_original_is_slow_to_start(site, folder, concurrency, slow_down):
    seeds = tree(site, "/en/", {}), tree(site, "/de/", {"ch1": range(50)})
    slow_down(site, ["/en/ch1/p0.html", "/en/api/p0.html"])
    folder.crawl(*seeds, concurrency=concurrency)
    assert fetched(site, "/de/api/") <= 20


def test_a_mirror_does_not_run_ahead_of_a_slow_host(site, other_site, folder, concurrency, slow_down):
    seeds = manual(site, "/", 120), manual(other_site, "/m/", 120)
    slow_down(site, ["/"])
    folder.crawl(*seeds, concurrency=concurrency)
    assert len(other_site.page_requests) <= 35


def test_a_host_that_hangs_holds_up_no_later_seed_for_long(site, other_site, folder, concurrency):
    seeds, ended, waits = (site.url(), manual(other_site, "/", 60)), threading.Event(), []
    other_site.add("/p59.html", lambda _: ended.set() or article(59))
    site.add("/", lambda _: waits.append(ended.wait(20)) or article("home"))
    folder.crawl(*seeds, concurrency=concurrency + 1)
    assert waits == [True] and len(folder.canonicals()) == 62


def test_a_mirror_that_starts_late_is_sampled_from_its_first_pages(
    site, other_site, folder, concurrency, slow_down
):
    seeds = manual(site, "/", 120), manual(other_site, "/m/", 120, differing=[2])
    slow_down(other_site, ["/m/"])
    slow_down(site, [f"/p{n}.html" for n in range(10, 60)], 0.7 if concurrency > 1 else 0)
    folder.crawl(*seeds, concurrency=concurrency)
    assert other_site.url("/m/p2.html") in folder.canonicals()


def test_a_run_of_exceptions_counts_alike_in_any_order(site, other_site, folder, concurrency, slow_down):
    seeds = manual(site, "/", 120), manual(other_site, "/m/", 120)
    for n, name in enumerate(EXTRA):
        other_site.add(f"/m/p{2 * n}.html", article(2 * n, ["./", other_site.page(f"/m/{name}")]))
    slow_down(other_site, ["/m/own1.html"])
    folder.crawl(*seeds, concurrency=concurrency)
    rule = mirror_rule(folder, seeds[1])
    assert (len(rule.exceptions), rule.differing) == (5, {})


def test_one_fetch_counts_as_a_trial_of_every_rule_that_it_tests(site, folder, concurrency, slow_down):
    folder.crawl(tree(site, "/de/", {"ch2": range(15, 50, 4)}), tree(site, "/en/", {}))
    seed = tree(site, "/fr/", {})
    # Half of the sample is still on its way when page 15 shows that /fr/ copies /en/, and not /de/.
    slow_down(site, [f"/fr/ch2/p{n}.html" for n in range(7, 15)])
    folder.crawl(seed, concurrency=concurrency)
    assert fetched(site, "/fr/ch2/") <= 20


def test_translations_that_are_rare_in_one_directory_are_looked_for_in_all(site, folder, concurrency):
    seeds = tree(site, "/en/", {}), tree(site, "/de/", {"ch1": (5, 44), "api": (31,)})
    folder.crawl(*seeds, concurrency=concurrency)
    assert len(folder.canonicals()) == 2 + 150 + 3


def test_a_narrowed_parameter_rule_says_where_it_fails(site, folder, concurrency):
    links = [f"/a/p{n}{query}" for n in range(30) for query in ("", "?v=x")] + ["/list", "/list?v=x"]
    folder.crawl(serve(site, links, r"/(list.*|a/p\d+).*", lambda m: article(m[1])), concurrency=concurrency)
    (rule,) = folder.rules()
    assert rule.state == "active" and ", except on /list " in rule.description

"""The spider's limits, its fairness among hosts, and what a folder remembers between runs."""

import threading
from contextlib import ExitStack

import pytest

from onefold.crawler.fetch import robots
from onefold.run import pipeline
from onefold.store.errors import OnefoldError
from onefold.store.progress import Progress
from tests.confined.sitecustomize import NAMES, confine
from tests.site import Site, html, prose


def hub(site, count):
    paths = [f"/page-{number}" for number in range(count)]
    for path in paths:
        site.page(path, prose(site.url(path)))
    return site.page("/", prose(site.host), links=paths)


def chain(site, length):
    for number in range(length):
        site.page(f"/step-{number}", links=[f"/step-{number + 1}"])
    return site.url("/step-0")


def test_max_pages_is_exact_and_counts_one_run(site, folder):
    run = folder.crawl(hub(site, 19), max_pages=7)
    assert (run.ended, run.fetched, len(site.page_requests), run.queued) == ("max-pages", 7, 7, 13)
    assert (folder.crawl(max_pages=5).fetched, len(site.page_requests)) == (5, 12)
    assert folder.crawl().ended == "finished"
    assert len(site.page_requests) == len(folder.canonicals()) == 20


def test_a_retry_and_a_seeds_redirect_cost_no_page(site, folder):
    answers = {path: iter([(500, {}, "")]) for path in ("/home", "/sitemap.xml")}
    site.add("/home", lambda request: next(answers["/home"], html(prose(0), links=["/a", "/b"])))
    site.add("/sitemap.xml", lambda request: next(answers["/sitemap.xml"], None))
    site.page("/a")
    site.page("/b")
    folder.crawl(site.redirect("/", "/home"), max_pages=2)
    assert folder.canonicals(site) == {"/home", "/a"}


def test_max_depth_is_remembered_and_can_be_raised(site, folder):
    folder.crawl(chain(site, 5), max_depth=0)
    assert site.requests == ["/robots.txt", "/step-0"]
    folder.crawl(max_depth=2)
    folder.crawl(refresh=True)
    assert folder.canonicals(site) == {"/step-0", "/step-1", "/step-2"}
    assert folder.states(site)["/step-3"] == ("excluded", "limit")


def test_depth_is_the_shortest_way_even_if_that_is_found_last(site, folder):
    long_way_done = threading.Event()
    site.add("/slow", lambda request: long_way_done.wait(20) and html(prose("slow"), links=["/c"]))
    site.page("/a/", links=["/b"])
    site.page("/b", links=["/c"])
    site.add("/c", lambda request: long_way_done.set() or html(prose("c"), links=["/d"]))
    site.page("/d", links=["/e"])
    folder.crawl(site.page("/", links=["/a/", "/slow"]), max_depth=3)
    assert folder.canonicals(site) == {"/", "/slow", "/a/", "/b", "/c", "/d"}


def test_an_edited_setting_beats_a_remembered_flag(site, folder):
    folder.crawl(chain(site, 5), config="[crawl]\nmax_depth = 3", max_depth=1)
    folder.crawl()
    assert len(folder.canonicals()) == 2
    folder.crawl(config="[crawl]\nmax_depth = 2")
    assert len(folder.canonicals()) == 3


def test_the_last_config_stays_in_force_until_another_says_otherwise(site, folder):
    folder.crawl(hub(site, 2), config='[crawl]\nblock = ["/page-1"]')
    folder.override("pin", site.url())
    pipeline.crawl(folder.path, None, refresh=True)
    assert folder.states(site)["/page-1"] == ("excluded", "blocked")
    assert pipeline.rebuild(folder.path, None).notes == []
    assert folder.states(site)["/page-1"] == ("excluded", "blocked")
    (note,) = folder.rebuild("[crawl]\nblock = []").notes
    assert "crawl.block has changed" in note
    assert folder.states(site)["/page-1"] == ("queued", None)


def test_a_scope_that_grew_in_a_short_run_is_taken_up_by_the_next(site, other_site, folder):
    first = site.page("/", links=[other_site.page("/early")])
    folder.crawl(first)
    folder.crawl(site.redirect("/away", other_site.page("/", links=[other_site.page("/a")])), max_pages=1)
    folder.crawl()
    assert folder.states(other_site)["/early"] == ("canonical", None)


def test_several_hosts_that_hang_leave_room_for_another(site, folder):
    done, waited = threading.Event(), []

    def hang(request):
        waited.append(done.wait(20))
        return html(prose(request.time))

    with ExitStack() as stack:
        seeds = [chain(site, 10)]
        site.add("/step-10", lambda request: done.set())
        for number in (2, 3):
            slow = stack.enter_context(Site(f"127.0.0.{number}"))
            seeds += [slow.add(f"/{page}", hang) for page in range(8)]
        folder.crawl(*seeds, concurrency=8)
    assert waited == [True] * 16


def test_a_host_that_asks_for_a_long_pause_is_left_for_the_next_run(site, other_site, folder):
    seed = hub(site, 5)
    site.add("/page-0", status=429, headers={"Retry-After": "86400"})
    run = folder.crawl(seed, hub(other_site, 5), host_connections=1)
    assert (run.ended, site.page_requests) == ("finished", ["/", "/page-0"])
    assert (len(folder.canonicals()), len(run.problems)) == (7, 1)
    site.page("/page-0", prose("back"))
    folder.crawl()
    assert (len(site.page_requests), folder.check()) == (7, [])


def test_the_end_does_not_wait_for_a_pause_that_nothing_follows(site, folder):
    site.add("/last", status=503, headers={"Retry-After": "290"})
    assert folder.crawl(site.page("/", links=["/last"]), retries=0, sitemaps=False).seconds < 290


def test_robots_is_read_again_when_it_expires_during_a_run(site, folder, clock):
    def close_the_rest(request):
        site.add("/robots.txt", "User-agent: *\nDisallow: /step-2")
        clock.move_date(robots.LIFETIME)
        return html(prose("late"), links=["/step-2"])

    seed = chain(site, 3)
    site.add("/step-1", close_the_rest)
    folder.crawl(seed)
    assert folder.states(site)["/step-2"] == ("excluded", "robots")


def test_pages_are_searchable_while_the_crawl_waits(site, folder):
    indexed, phases = threading.Event(), []

    def watch(progress):
        phases.append(progress.phase)
        if progress.indexed:
            indexed.set()

    site.add("/last", lambda request: html(f"waited {indexed.wait(30)}"))
    pipeline.crawl(folder.path, None, seeds=[site.page("/", links=["/last"])], on_progress=watch)
    assert folder.search('"waited True"').total == 1
    assert list(dict.fromkeys(phases)) == ["fetching", "settling", "indexing", "done"]
    with folder.tables() as tables:
        assert tables.recall("progress", Progress).ended == "finished"


def test_the_stored_progress_stays_fresh_within_a_long_step(site, folder, monkeypatch):
    stored = []

    def long_step(tables, _):
        for _ in range(2):
            tables.checkpoint()
            stored.append(tables.recall("progress", Progress))

    monkeypatch.setattr("onefold.run.folder.settle_signals", long_step)
    folder.crawl(site.page("/"))
    assert [progress.phase for progress in stored] == ["settling"] * 2
    assert stored[0].seconds < stored[1].seconds


def test_a_seed_that_is_missing_is_named_with_its_status(site, folder):
    with pytest.raises(OnefoldError, match="/absent: it answered 404"):
        folder.crawl(site.url("/absent"))


def test_growing_paths_and_parameters_end_and_are_named(site, folder):
    def endless(request):
        if request.path.startswith("/t/"):
            return html("Library", links=["lib/old/"])
        return html("Search", links=[f"{request.path}&q="]) if request.path.startswith("/s?") else None

    site.handler = endless
    ordinary = [site.page(f"/page-{number}") for number in range(5)]
    assert folder.crawl(site.page("/", links=["/t/", "/s?q=", *ordinary])).ended == "finished"
    stopped = {path[:2] for path, state in folder.states(site).items() if state == ("excluded", "trap")}
    assert (stopped, set(ordinary) - folder.canonicals()) == ({"/t", "/s"}, set())
    assert len([rule for rule in folder.rules() if rule.origin == "trap"]) == 2


@pytest.fixture
def names(monkeypatch, tmp_path):
    """Stands in for DNS, in the workers too: a name has the address in its file, or none."""
    (names := tmp_path / "names").mkdir()
    monkeypatch.setenv(NAMES, str(names))
    confine(monkeypatch.setattr)
    return names


def test_a_private_seed_allows_the_sites_that_it_redirects_to(site, other_site, folder, names):
    (names / "wiki.test").write_text("127.0.0.1")
    (names / "files.test").write_text("127.0.0.2")
    with Site("127.0.0.3") as last, Site("127.0.0.4") as stranger:
        home = last.page("/", footer=f'<img src="{stranger.url("/image.png")}">')
        other_site.redirect("/", home)
        site.redirect("/", other_site.url().replace("127.0.0.2", "files.test"))
        folder.crawl(site.url().replace("127.0.0.1", "wiki.test"), assets=True, delay=0)
    assert (folder.canonicals(), stranger.requests) == ({home}, [])


def test_follow_adds_hosts_to_a_private_seed(site, other_site, folder, names):
    (names / "wiki.test").write_text("127.0.0.1")
    site.page("/", links=[other_site.page("/docs/a"), other_site.page("/b")])
    seed = site.url().replace("127.0.0.1", "wiki.test")
    folder.crawl(seed, follow=[f"{other_site.host}/docs/"], delay=0)
    assert other_site.requests == ["/robots.txt", "/docs/a"]


def test_a_public_seed_gains_nothing_by_turning_private(site, folder, names):
    (names / "shop.test").write_text("93.184.216.34")  # only classified: every request goes to the proxy
    site.page("http://shop.test/")
    folder.crawl("http://shop.test/", proxy=site.url(), delay=0)
    (names / "shop.test").write_text("127.0.0.1")
    site.log.clear()
    with pytest.raises(OnefoldError, match="private address"):
        folder.crawl(refresh=True)
    assert site.requests == []


def test_behind_a_proxy_a_name_is_not_looked_up_for_each_request(site, folder, names):
    paths = [f"http://shop.test/{number}" for number in range(5)]
    for path in paths:
        site.page(path, links=paths)
    folder.crawl(paths[0], proxy=site.url(), delay=0)
    asked = (names / "asked").read_text().split()
    assert (len(folder.canonicals()), asked) == (5, ["shop.test"] * 2)  # as a seed, and as a host

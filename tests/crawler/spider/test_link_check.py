"""`crawl --check-links`. Every link here leads to a server of the test's own, on loopback."""

from itertools import pairwise

import pytest

from onefold import Onefold
from tests.site import Site, prose


@pytest.fixture
def onefold(folder):
    return Onefold(folder.path)


def with_markup(site, *parts):
    return site.page("/", f"{prose('home')} {' '.join(parts)}", title="Home")


def link(url, rel=""):
    return f'<a href="{url}" rel="{rel}">more</a>'


def errors(onefold):
    return {(each.kind, each.url) for each in onefold.audit(kind="errors")}


def test_images_outgoing_and_nofollow_links_are_tested_and_not_stored(site, other_site, onefold, folder):
    other_site.redirect("/moved", "/dead")
    other_site.redirect("/circle", "/circle")
    outgoing = [other_site.page("/fine", links=["/deeper"]), *map(other_site.url, ("/moved", "/circle"))]
    images = [site.add("/logo.png", b"\x89PNG"), site.url("/lost.png"), other_site.url("/lost.png")]
    hidden = [site.page("/hidden"), site.url("/hidden-and-lost")]
    seed = with_markup(
        site,
        *map(link, [*outgoing, other_site.add("/guarded", status=403)]),
        *(f'<img src="{url}" alt="">' for url in images),
        *(link(url, "nofollow") for url in hidden),
    )
    onefold.crawl(seed)
    assert (errors(onefold), other_site.requests) == (set(), [])
    assert [sentence[:20] for sentence in onefold.untested()] == [
        "URLs not tested (6):",
        "URLs not tested (3):",
    ]
    assert onefold.crawl(check_links=True).links_checked == 9
    assert errors(onefold) == {
        *(("broken-outgoing", url) for url in outgoing[1:]),
        *(("broken-image", url) for url in images[1:]),
        ("broken-link", hidden[1]),
    }
    assert ["turned the crawler away" in sentence for sentence in onefold.untested()] == [True]
    assert folder.canonicals() == {seed} and "/deeper" not in other_site.requests
    with folder.tables() as tables:
        assert not {capture.url for capture in tables.captures.values()} & {*outgoing, *images, *hidden}


def test_what_failed_is_asked_again_and_its_mending_is_a_change(site, other_site, onefold):
    onefold.crawl(
        with_markup(site, link(other_site.page("/fine")), link(other_site.url("/lost"))), check_links=True
    )
    other_site.page("/lost")
    assert onefold.crawl(check_links=True).links_checked == 1
    assert [(each.kind, each.finding) for each in onefold.changes()] == [("finding-fixed", "broken-outgoing")]


def test_it_keeps_the_crawls_manners(site, other_site, onefold, folder, clock):
    clock.stop()
    other_site.add("/robots.txt", "User-agent: *\nDisallow: /private\nCrawl-delay: 5")
    times = []
    other_site.handler = lambda request: times.append(clock.monotonic())
    paths = ("/a", "/b", "/private", "/blocked", "/logout.php")
    other_site.redirect("/door", "/private")
    seed = with_markup(site, *(link(other_site.url(path)) for path in (*paths, "/door")))
    folder.crawl(seed, config='[crawl]\nblock = ["contains:/blocked"]')
    onefold.crawl(check_links=True)
    assert other_site.requests == ["/robots.txt", "/a", "/b", "/door"]
    assert all(later - earlier >= 4.99 for earlier, later in pairwise(times))


def test_the_address_guard_holds_for_a_site_that_is_not_private(site, other_site, onefold, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_text(
        f"<title>Home</title><p>{prose(1)} {link(other_site.url('/admin'))}"
    )
    onefold.crawl("site", address=site.url(), check_links=True)
    assert (other_site.requests, errors(onefold), len(onefold.untested())) == ([], set(), 1)


@pytest.mark.parametrize(("silent", "broken"), [(1, 1), (3, 0)])
def test_a_dead_host_is_broken_unless_none_answers(site, onefold, silent, broken):
    hosts = [Site("127.0.0.3") for _ in range(silent)]
    for each in hosts:
        each.close()
    onefold.crawl(with_markup(site, *(link(each.url()) for each in hosts)), check_links=True)
    assert len(errors(onefold)) == broken

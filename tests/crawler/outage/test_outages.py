"""An outage is not evidence, and ordinary upkeep is no outage."""

import json
import subprocess
from itertools import count

import pytest

from onefold import Onefold
from onefold.store.store import Store
from tests.commands import ONEFOLD
from tests.site import html, prose

DOWN = "We are down for scheduled maintenance and will be back shortly. Thank you for your patience."
FORM = '<form method="post"><input name="user"><input type="password" name="password"></form>'
serial = count()


def maintenance(request):
    return html(DOWN, title="Maintenance")


def redirecting(target, final=maintenance):
    def answer(request):
        is_there = request.path.startswith(target.partition("?")[0].partition("{")[0])
        return final(request) if is_there else (302, {"Location": target.format(request.path)}, "")

    return answer


OUTAGES = {
    "maintenance": maintenance,
    "parked": lambda request: html(f"{DOWN} {request.path} Ray {next(serial)}f3a9", links=["/buy"]),
    "noindex": lambda request: html(DOWN, head='<meta name="robots" content="noindex">'),
    "sign-in": redirecting("/login?next={}", lambda request: html(f"Sign in {FORM}", title="Sign in")),
    "one target": redirecting("/maintenance.html"),
    "a target each": redirecting("/down{}"),
    "another host": lambda request: (302, {"Location": f"http://127.0.0.2:9/?from={request.path}"}, ""),
    "loop": lambda request: (301, {"Location": request.path}, ""),
    "404": lambda request: (404, {}, "Not found"),
    "403": lambda request: (403, {}, "Forbidden"),
    "blank": lambda request: "",
}


def publish(site, pages=12):
    paths = [f"/articles/{number}" for number in range(pages)]
    for path in paths:
        site.page(path, f"kettle {prose(path)}", title=f"On {prose(path, 1)}")
    site.page("/", links=paths)
    return paths


def break_down(site, handler):
    healthy, site.routes, site.handler = site.routes, {"/robots.txt": (404, {}, "")}, handler

    def mend():
        site.routes, site.handler = healthy, lambda request: None

    return mend


def kettles(folder):
    return folder.search("kettle").total


@pytest.mark.parametrize("kind", OUTAGES)
def test_the_last_good_pages_outlive_an_outage(site, folder, kind):
    paths = publish(site)
    folder.crawl(site.url())
    mend = break_down(site, OUTAGES[kind])
    for _ in range(2):
        run = folder.crawl(refresh=True)
        assert run.went_wrong and "seems to be down" in run.problems[0]
        assert (f"redirect to {site.url('/login')}" in run.problems[0]) == (kind == "sign-in")
        assert (folder.canonicals(site), run.gone, run.changed, run.stale) == ({"/", *paths}, 0, 0, 13)
        assert (kettles(folder), folder.search("maintenance").total, folder.check()) == (12, 0, [])
    assert "seemed to be down" in Onefold(folder.path).why(site.url(paths[0])).detail
    folder.rebuild()
    assert kettles(folder) == 12

    mend()
    site.add("/maintenance.html", maintenance)
    run = folder.crawl(refresh=True)
    assert (run.went_wrong, run.problems, run.unchanged, run.stale) == (False, [], 13, 0)
    assert (folder.canonicals(site), folder.check()) == ({"/", *paths}, [])


def test_pages_that_really_changed_meanwhile_are_updated_and_new_urls_wait(site, folder):
    paths = publish(site)
    folder.crawl(site.url())
    mend = break_down(site, maintenance)
    site.page(paths[3], f"teapot {prose('new')}", links=["/fresh"])
    assert folder.crawl(refresh=True).changed == 1
    assert (kettles(folder), folder.search("teapot").total, folder.search("maintenance").total) == (11, 1, 0)
    mend()
    site.page("/fresh", f"samovar {prose('fresh')}")
    folder.crawl()
    assert folder.search("samovar").total == 1


@pytest.mark.parametrize("kind", ["maintenance", "404", "one target"])
@pytest.mark.parametrize(("start", "end"), [(34, 1000), (40, 1000), (10, 20)])
def test_an_outage_during_part_of_a_run(site, folder, kind, start, end):
    publish(site, 40)
    folder.crawl(site.url())
    healthy, asked = site.routes, count()

    def answer(request):
        is_page = request.path in healthy
        is_down = start <= next(asked) < end if is_page else "maintenance" in request.path
        return OUTAGES[kind](request) if is_down else healthy.get(request.path)

    break_down(site, answer)
    run = folder.crawl(refresh=True, concurrency=1)
    assert (kettles(folder), run.gone, run.went_wrong) == (40, 0, end == 1000)
    assert folder.search("maintenance").total == 0


def test_a_few_due_pages_are_judged_by_the_others(site, folder):
    paths = publish(site, 30)
    folder.crawl(site.url())

    def make_due(due):
        with Store(folder.path) as store, store.write() as tables:
            for number, page in tables.pages.items():
                page.checked = 0 if page.url in map(site.url, due) else page.checked
                tables.pages.put(number, page)

    make_due(paths[:2])
    mend = break_down(site, OUTAGES["404"])
    assert (folder.crawl(due=True).went_wrong, kettles(folder)) == (True, 30)
    mend()
    for path in paths[:8]:
        del site.routes[path]
    make_due(paths[:8])
    assert (folder.crawl(due=True).went_wrong, kettles(folder)) == (False, 22)


@pytest.mark.parametrize("kind", ["maintenance", "403"])
@pytest.mark.parametrize("how", [{"accept_changes": True}, {"config": "[crawl.recrawl]\noutage_days = 1e-7"}])
def test_the_owners_word_or_time_makes_it_true(site, folder, kind, how):
    publish(site)
    folder.crawl(site.url())
    break_down(site, OUTAGES[kind])
    assert folder.crawl(refresh=True).went_wrong
    assert (folder.crawl(refresh=True, **how).went_wrong, kettles(folder), folder.check()) == (False, 0, [])


@pytest.mark.parametrize("answer", [(404, {}, ""), (301, {"Location": "/"}, "")])
@pytest.mark.parametrize("removed", [slice(30), slice(-30, None)])
def test_upkeep_counts_at_once(site, folder, answer, removed):
    paths = publish(site, 100)
    folder.crawl(site.url())
    site.routes |= dict.fromkeys(paths[removed], answer)
    site.log.clear()
    run = folder.crawl(refresh=True)
    assert (run.went_wrong, run.gone, run.unchanged, run.fetched, kettles(folder)) == (False, 30, 71, 101, 70)
    assert len(site.page_requests) <= 104


@pytest.mark.parametrize("new", ["/new{}", "/view?page={}"])
def test_a_site_that_moves_page_by_page(site, folder, new):
    paths = publish(site)
    folder.crawl(site.url())
    for path in paths:
        site.routes[new.format(path)] = site.routes[path]
        site.redirect(path, new.format(path))
    assert not folder.crawl(refresh=True).went_wrong
    assert (folder.canonicals(site), folder.check()) == ({"/", *map(new.format, paths)}, [])


def test_a_site_that_rewrites_every_page_or_every_figure(site, folder):
    paths = publish(site)
    folder.crawl(site.url())
    for path in paths:
        site.page(path, f"Scores {prose('table', 6)} {path}7 {path}8")
    folder.crawl(accept_changes=True)
    for text in (lambda path: f"Scores {prose('table', 6)} {path}1 {path}2", lambda path: prose([path])):
        for path in paths:
            site.page(path, text(path))
        run = folder.crawl(refresh=True)
        assert (run.went_wrong, run.changed) == (False, 12)


@pytest.mark.parametrize("status", [401, 403, 451])
def test_a_lone_refusal_counts_the_second_time_in_a_row(site, folder, status):
    path = publish(site)[0]
    folder.crawl(site.url())
    page, left = site.routes[path], []
    for answer in ((status, {}, ""), page, (status, {}, ""), (status, {}, ""), (status, {}, ""), page):
        site.routes[path] = answer
        assert not folder.crawl(refresh=True).went_wrong
        left.append(kettles(folder))
    assert left == [12, 12, 12, 11, 11, 12]


def test_one_host_of_two_that_does_not_answer_fails_the_command(site, other_site, folder):
    publish(site)
    folder.crawl(site.url(), other_site.page("/"), retries=0)
    break_down(site, lambda request: (500, {}, ""))
    done = subprocess.run(
        [*ONEFOLD, "crawl", "--refresh", "--json", "--data", folder.path], capture_output=True
    )
    assert (done.returncode, json.loads(done.stdout)["unchanged"], kettles(folder)) == (1, 1, 12)
    assert f"{site.host} seems to be down" in done.stderr.decode()


@pytest.mark.parametrize(("missing", "left"), [(5, 5), (6, 10)])
def test_a_control_counts_once_in_telling_whether_most_pages_fail(site, folder, missing, left):
    paths = publish(site, 10)
    folder.crawl(site.url())
    for path in paths[:missing]:
        site.add(path, "Not found", status=404)
    run = folder.crawl(refresh=True)
    assert kettles(folder) == left
    assert ["6 of the 11 indexed pages" in each for each in run.problems] == [True] * (left == 10)

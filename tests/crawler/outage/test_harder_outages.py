"""Outages that look like a site, and upkeep that looks like an outage."""

import json
import subprocess
import threading
import time
from itertools import count

import pytest

from onefold.store.store import Store
from tests.commands import ONEFOLD
from tests.crawler.outage.test_outages import DOWN, OUTAGES, break_down, kettles, maintenance, publish
from tests.site import html, prose

TERMS = prose("terms", 400)


def publish_in_template(site, own_words, template=TERMS, edition=""):
    paths = [f"/items/{number}" for number in range(12)]
    for path in paths:
        site.page(path, f"kettle {prose(path + edition, own_words)}</p><p>{template}", title=prose([path], 2))
    site.page("/", links=paths)
    return paths


def change_pages(folder, change):
    with Store(folder.path) as store, store.write() as tables:
        for number, page in tables.pages.items():
            change(page)
            tables.pages.put(number, page)


def make_due(site, folder, paths):
    urls = set(map(site.url, paths))
    change_pages(folder, lambda page: page.url in urls and setattr(page, "checked", 0))


def age_outages(folder, days):
    with Store(folder.path) as store, store.write() as tables:
        since = tables.recall("outages", dict[str, float]) or {}
        tables.remember("outages", {site: began - days * 86_400 for site, began in since.items()})


@pytest.mark.parametrize(("own_words", "keeps_title"), [(0, False), (5, False), (96, False), (96, True)])
def test_a_maintenance_page_inside_the_template(site, folder, own_words, keeps_title):
    publish_in_template(site, own_words)
    folder.crawl(site.url())

    def answer(request):
        return html(f"{DOWN}</p><p>{TERMS}", title=prose([request.path], 2) if keeps_title else "Sorry")

    break_down(site, answer)
    run = folder.crawl(refresh=True)
    assert (run.went_wrong, run.changed, folder.search("maintenance").total) == (True, 0, 0)


@pytest.mark.parametrize(
    ("own_words", "how"),
    [(0, {"template": prose("new", 400)}), (5, {"template": prose("new", 400)}), (5, {"edition": "new"})],
)
@pytest.mark.parametrize("concurrency", [1, 32])
def test_templated_pages_that_all_change(site, folder, own_words, how, concurrency):
    publish_in_template(site, own_words)
    folder.crawl(site.url())
    publish_in_template(site, own_words, **how)
    run = folder.crawl(refresh=True, concurrency=concurrency)
    assert (run.went_wrong, run.changed) == (False, 12)


STAND_INS = {
    "keywords by lot": lambda request: html(f"{DOWN} {prose(request.time, 6)}", title="For sale"),
    "an id with a part that has no digit": lambda request: html(
        f"In maintenance. Quote 3f9a-{prose(request.path, 1)}"
    ),
    "three languages": lambda request: html(f"maintenance {prose(sum(request.path.encode()) % 3, 20)}"),
    "5xx mixed in": lambda request: maintenance(request) if request.path[-1] in "01234" else (503, {}, ""),
}


@pytest.mark.parametrize("kind", STAND_INS)
def test_stand_ins_that_vary_under_a_home_page_that_stays_up(site, folder, kind):
    paths = publish(site)
    folder.crawl(site.url())
    break_down(site, STAND_INS[kind])
    site.page("/", links=["/fresh/1", *paths, "/fresh/2"])
    run = folder.crawl(refresh=True, retries=0)
    assert (run.went_wrong, kettles(folder), folder.search("maintenance").total) == (True, 12, 0)


@pytest.mark.parametrize("leads_on", [False, True])
def test_a_new_front_page_over_errors_counts_only_if_it_leads_somewhere(site, folder, leads_on):
    paths = publish(site)
    folder.crawl(site.url())
    break_down(site, OUTAGES["404"])
    site.page("/", "Welcome! This server works.", title="Welcome", links=paths if leads_on else [])
    assert folder.crawl(refresh=True).went_wrong
    assert (kettles(folder), folder.search("welcome").total) == (12, leads_on)


@pytest.mark.parametrize("kind", ["parked", "one target", "404"])
def test_copies_aliases_and_rules_outlive_an_outage(site, folder, kind):
    paths = publish(site, 30)
    for path in paths:
        site.routes[f"{path}?view=full"] = site.routes[path]
    site.redirect("/old", paths[0])
    site.page("/", links=[*paths, *(f"{path}?view=full" for path in paths), "/old"])
    folder.crawl(site.url())
    before = folder.states(site), [(rule.id, rule.state) for rule in folder.rules()]
    assert ("duplicate", "predicted") in before[0].values()
    mend = break_down(site, OUTAGES[kind])
    assert folder.crawl(refresh=True).went_wrong
    assert (kettles(folder), folder.search("maintenance").total, folder.check()) == (30, 0, [])
    assert folder.states(site)["/old"] == ("duplicate", "redirect")
    assert [(rule.id, rule.state) for rule in folder.rules()] == before[1]
    mend()
    assert not folder.crawl(refresh=True).went_wrong
    assert {path: folder.states(site)[path][0] for path in before[0]} == {
        path: state for path, (state, _) in before[0].items()
    }


@pytest.mark.parametrize("upkeep", ["rewritten", "redirected", "removed"])
def test_upkeep_of_one_page_with_many_copies(site, folder, upkeep):
    paths = publish(site, 3)
    copies = [f"/{prose(number, 1)}" for number in range(8)]
    site.routes |= dict.fromkeys(copies, site.routes[paths[0]])
    site.page("/", links=paths + copies)
    folder.crawl(site.url())
    if upkeep == "rewritten":
        site.routes |= dict.fromkeys([paths[0], *copies], (200, {}, html(f"kettle {prose('new')}")))
    else:
        site.routes |= dict.fromkeys(
            copies, (404 if upkeep == "removed" else 301, {"Location": paths[0]}, "")
        )
    run = folder.crawl(refresh=True)
    assert (run.went_wrong, run.stale, kettles(folder)) == (False, 0, 3)


def test_a_site_that_moves_without_redirects(site, folder):
    paths = publish(site)
    folder.crawl(site.url())
    site.routes |= {f"/new{path}": site.routes.pop(path) for path in paths}
    site.page("/", links=[f"/new{path}" for path in paths])
    run = folder.crawl(refresh=True)
    assert (run.went_wrong, run.gone, run.new, kettles(folder)) == (False, 12, 12, 12)


def test_a_site_that_moves_to_another_host(site, other_site, folder):
    paths = publish(site)
    folder.crawl(site.url())
    other_site.routes = dict(site.routes)
    break_down(site, lambda request: (301, {"Location": other_site.url(request.path)}, ""))
    assert not folder.crawl(refresh=True).went_wrong
    assert folder.canonicals() == set(map(other_site.url, ["/", *paths]))


def test_a_late_outage_that_spares_the_first_and_the_last_page(site, folder):
    paths = publish(site, 40)
    folder.crawl(site.url())
    healthy, asked = site.routes, count()

    def answer(request):
        is_up = next(asked) < 30 or request.path in ("/", paths[-1])
        return healthy.get(request.path) if is_up else None

    break_down(site, answer)
    assert (folder.crawl(refresh=True, concurrency=1).went_wrong, kettles(folder)) == (True, 40)


def test_one_control_may_be_a_page_that_was_removed_too(site, folder):
    paths = publish(site, 60)
    folder.crawl(site.url())
    for path in paths[:24]:
        del site.routes[path]
    make_due(site, folder, paths[:6])
    assert (folder.crawl(due=True).went_wrong, kettles(folder)) == (False, 53)


def test_a_few_pages_that_always_fail_are_no_outage(site, folder):
    paths = publish(site, 30)
    folder.crawl(site.url())
    site.routes |= dict.fromkeys(paths[:25:5], (500, {}, ""))
    assert not folder.crawl(refresh=True, retries=0).went_wrong
    assert (folder.crawl(due=True).went_wrong, kettles(folder)) == (False, 30)


def test_a_page_limit_neither_hides_an_outage_nor_makes_one(site, folder):
    paths = publish(site, 60)
    folder.crawl(site.url())
    mend = break_down(site, OUTAGES["one target"])
    run = folder.crawl(refresh=True, max_pages=3)
    assert (run.went_wrong, run.ended, kettles(folder), folder.check()) == (True, "max-pages", 60, [])
    mend()
    for path in paths[:15]:
        del site.routes[path]
    site.log.clear()
    assert not any(folder.crawl(max_pages=10).went_wrong for _ in range(2))
    assert (kettles(folder), folder.check()) == (45, [])
    assert len(site.page_requests) <= 2 * (10 + 6)


def test_a_limit_that_falls_among_the_controls(site, folder):
    paths = publish(site, 60)
    folder.crawl(site.url())
    for path in paths[:8]:
        del site.routes[path]
    make_due(site, folder, paths[:8])
    assert (folder.crawl(due=True, max_pages=9).went_wrong, kettles(folder)) == (False, 52)


@pytest.mark.parametrize("earlier", ["accepted", "lasted", "unanswered"])
def test_an_earlier_outage_does_not_age_a_new_one(site, other_site, folder, earlier):
    publish(site)
    folder.crawl(site.url(), other_site.page("/"))
    mend = break_down(site, (lambda request: (500, {}, "")) if earlier == "unanswered" else OUTAGES["404"])
    assert folder.crawl(refresh=True, retries=0).went_wrong
    age_outages(folder, 15)
    if earlier == "lasted":
        assert (folder.crawl(refresh=True).went_wrong, kettles(folder)) == (False, 0)
    if earlier != "unanswered":
        mend()
        folder.crawl(refresh=True, accept_changes=earlier == "accepted")
    break_down(site, maintenance)
    assert (folder.crawl(refresh=True).went_wrong, kettles(folder)) == (True, 12)


@pytest.mark.slow
def test_a_kill_in_an_outage_and_what_the_commands_then_say(site, folder):
    paths = publish(site)
    folder.crawl(site.url())
    answers, killed = threading.Semaphore(8), threading.Event()

    def hang_after_a_few(request):
        if not answers.acquire(blocking=False):
            killed.wait(60)
        return maintenance(request)

    break_down(site, hang_after_a_few)
    refresh = [*ONEFOLD, "crawl", "--refresh", "--concurrency", "1", "--data", folder.path]
    with subprocess.Popen(refresh, stderr=subprocess.DEVNULL) as running:
        while running.poll() is None and not is_held(folder):
            time.sleep(0.05)
        running.kill()
    killed.set()
    assert kettles(folder) == 12

    site.handler = maintenance
    done = subprocess.run([*ONEFOLD, "crawl", "--data", folder.path], capture_output=True, text=True)
    assert (done.returncode, kettles(folder), folder.check()) == (1, 12, [])
    assert "13 of the 13 indexed pages" in done.stderr and "--accept-changes" in done.stderr
    why = subprocess.check_output([*ONEFOLD, "why", site.url(paths[0]), "--json", "--data", folder.path])
    assert "seemed to be down" in json.loads(why)["detail"]


def is_held(folder):
    with folder.tables() as tables:
        return len(tables.unanswered) > 0

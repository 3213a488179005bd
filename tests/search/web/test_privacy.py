"""Nothing that took credentials to fetch reaches a visitor, and nothing public is lost to it."""

import json

import pytest

from onefold.dedup.urls.keys import find_url
from onefold.store.store import Store
from tests.site import prose

QUERIES = ("kettle", "salary", "salaty", "sal", "kettle OR salary", "kettle -salary", "url:payroll", "-zzz")


@pytest.fixture
def staff(other_site, monkeypatch):
    """A site that is crawled with a secret, under the settings in its `config`."""
    monkeypatch.setenv("SECRET", "s3cret")
    other_site.config = f'[crawl.hosts."{other_site.host}"]\nheaders_env = {{X-Key = "SECRET"}}\n'
    return other_site


def told(visitor, queries=QUERIES):
    """All that the server says to these, less what it repeats of them."""
    answers = []
    for query in queries:
        for options in ({}, {"fold": 0}, {"typing": 1}, {"sort": "date"}):
            answers.append(
                visitor.get("/api/search", q=query, **options).json() | {"query": "", "excluded": ""}
            )
        answers.append(visitor.get("/api/suggest", q=query).json() | {"query": ""})
    return json.dumps(answers).lower()


def hits(visitor, query):
    return visitor.get("/api/search", q=query, limit=50).json()["hits"]


@pytest.mark.parametrize("first", ["public", "private"])
def test_a_page_with_a_private_copy_shows_only_itself(site, staff, folder, start, first):
    text = f"A copper kettle. {prose(1, 400)}"
    pages = {
        "public": site.page("/kettle", text, title="Kettle"),
        "private": staff.page("/payroll", f"{text}</p><p>The salary is high.", title="Kettle"),
    }
    bets = f'[search.best_bets]\nsalary = "{staff.page("/payroll/2", title="Salary")}"'
    seeds = *pages.values(), staff.url("/payroll/2"), staff.redirect("/payroll/3", pages["public"])
    folder.crawl(*seeds, config=staff.config + bets)
    folder.override("pin", pages[first])
    visitor = start(visitors=True)
    assert [(hit["url"], hit["duplicate_count"]) for hit in hits(visitor, "kettle")] == [(pages["public"], 0)]
    assert hits(visitor, "salary") == []
    assert not [word for word in ("salary", "payroll", staff.host) if word in told(visitor)]


@pytest.mark.parametrize("first", ["public", "private"])
def test_a_private_mirror_neither_hides_public_pages_nor_shows_its_urls(site, staff, folder, start, first):
    paths = [f"/page/{number}" for number in range(40)]
    for each in (site, staff):
        each.page("/", f"Kettle. {prose(0)}", title="Home", links=paths)
        for path in paths:
            each.page(path, f"Kettle. {prose(path)}", title=f"About {prose(path, 3)}")
    for each in (site, staff) if first == "public" else (staff, site):
        folder.crawl(each.url(), config=staff.config, concurrency=1)
    visitor = start(visitors=True)
    assert {hit["url"] for hit in hits(visitor, "kettle")} == {site.url(path) for path in ("/", *paths)}
    assert staff.host not in told(visitor, ["kettle"])
    assert {visitor.get("/go", url=staff.url(path)).status for path in paths} == {404}


def test_a_private_edition_is_not_hinted_at(staff, folder, start):
    def policy(year):
        text = f"In {year} a kettle may cost {year - 1990} euros. {prose(1, 300)}"
        return staff.page(f"/policy-{year}", text, title=f"Policy {year}")

    folder.crawl(policy(2025), config="[crawl]")
    folder.crawl(policy(2024), policy(2026), config=staff.config)
    assert {hit["edition"] for hit in hits(start(), "kettle")} == {None, "2026"}
    (hit,) = hits(start(visitors=True), "kettle")
    assert (hit["edition"], hit["earlier_editions"]) == (None, [])


def test_the_text_of_a_link_from_a_private_page_finds_nothing(site, staff, folder, start):
    public = site.page("/", f"Kettle. {prose(1)}")
    folder.crawl(
        public, staff.page("/", f'<a href="{public}">takeover target</a> {prose(2)}'), config=staff.config
    )
    assert hits(start(visitors=True), "takeover") == []


def test_a_private_phrase_changes_no_answer(site, staff, folder, start):
    public = [site.page(f"/{n}", f"{'Kettle. ' * n}{prose(n, 40 * n)}") for n in range(1, 5)]
    folder.crawl(*public, staff.page("/pay", f"Ann earns ninety. {prose(0)}"), config=staff.config)
    right, wrong = (f'kettle OR "ann earns {guess}"' for guess in ("ninety", "eighty"))
    visitor = start(visitors=True)
    assert hits(visitor, right) == hits(visitor, wrong) != []
    scores = [[hit.score for hit in folder.search(each, public_only=True).hits] for each in (right, wrong)]
    assert scores[0] == scores[1]


def test_private_text_is_not_shown_while_the_index_lags(staff, folder, start):
    folder.crawl(staff.page("/", f"Kettle. {prose(1)}", title="Kettle"))
    with Store(folder.path) as store, store.write() as tables:
        number = find_url(tables, staff.url())
        page = tables.pages[number]
        page.seen.with_credentials = True
        tables.pages.put(number, page)
    assert staff.url() not in told(start(visitors=True), ["kettle"])


def test_a_page_follows_the_credentials_that_it_was_last_fetched_with(staff, folder, start):
    folder.crawl(staff.page("/", f"Kettle. {prose(1)}"), config="[crawl]")
    visitor = start(visitors=True)
    assert len(hits(visitor, "kettle")) == 1
    folder.crawl(refresh=True, config=staff.config)
    assert hits(visitor, "kettle") == []
    folder.crawl(refresh=True, config="[crawl]")
    assert len(hits(visitor, "kettle")) == 1


def test_the_history_of_a_page_that_was_private_takes_the_token(staff, folder, start):
    folder.crawl(page := staff.page("/", f"The salary is high. {prose(1)}"), config=staff.config)
    staff.page("/", prose(2))
    folder.crawl(refresh=True, config="[crawl]")
    owner = start()
    assert "salary" in owner.get("/changes", url=page).text
    assert owner.stranger.get("/why", url=page).status == 200
    for path in ("/changes", "/changes.csv", "/api/changes"):
        assert owner.stranger.get(path, url=page).status == 401

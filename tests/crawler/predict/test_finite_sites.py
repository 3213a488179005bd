"""Finite sites whose pages have few words of their own are crawled to their end."""

import random

import pytest

from tests.crawler.predict.test_traps import TRAPS, around
from tests.site import html, prose

TEAMS = [prose(n, 1)[:-1] for n in range(8)]


def table(key, row="<tr><td>{}<td>{}<td>{}<td>{}", around="<table>{}</table>"):
    rng = random.Random(key)
    return around.format("".join(row.format(team, *rng.choices(range(10), k=3)) for team in TEAMS))


def picture(name):
    return f'<img src="/img/{name}.jpg" width="800" height="600">'


def chain(site, address, page, length=130):
    """Pages that link only to the next."""
    paths = [address.format(n, *divmod(n, 12)) for n in range(1, length + 1)]
    for n, path in enumerate(paths):
        site.add(path, page(n + 1, paths[n + 1 : n + 2]))
    return site.page("/", links=paths[:1])


def missed(site):
    return set(site.routes) - set(site.requests)


CHAINS = {
    "tables": ("/t?league={1}&week={2}", lambda n, links: html(table(n), title="Table", links=links)),
    "tables in plain text": (
        "/t?league={1}&week={2}",
        lambda n, links: html(table(n, "{} {} {} {}\n", "<pre>{}</pre>"), title="Table", links=links),
    ),
    "scores": (
        "/r?league={1}&week={2}",
        lambda n, links: html(table(n, "<li>{} {} - {} Leeds", "<ul>{}</ul>"), title="Results", links=links),
    ),
    "photos": ("/p?album=1&id={}", lambda n, links: html(picture(n), title=f"Photo {n}", links=links)),
    "a comic without a word": ("/comic/{}/", lambda n, links: html(picture(n), links=links)),
    "films": ("/f/{}", lambda n, links: html(f'<video src="/{n}.mp4"></video>', title="Film", links=links)),
    "titles": ("/c/{}", lambda n, links: html("Read on.", title=prose(n, 3), heading="Comic", links=links)),
}


@pytest.mark.parametrize("kind", CHAINS)
def test_new_figures_pictures_and_titles_are_news(site, folder, kind):
    folder.crawl(chain(site, *CHAINS[kind]))
    assert not missed(site)


def test_figures_and_pictures_alone_do_not_lead_on_for_ever(site, folder, monkeypatch):
    def endless(request):
        n = int(request.path.removeprefix("/n/"))
        text = table(n) + picture(n) + "".join(f"<p>Lot {n * 7919 + k} sold" for k in range(20))
        return html(text, title="Draw", links=[f"/n/{2 * n}", f"/n/{2 * n + 1}"])

    monkeypatch.setattr("onefold.crawler.record.novelty._WORDLESS_RUN", 40)
    site.handler = lambda request: endless(request) if request.path.startswith("/n/") else None
    folder.crawl(site.page("/", links=["/n/1"]), max_pages=400)
    assert 40 < len(site.requests) < 250
    assert [rule.state for rule in folder.rules() if rule.origin == "trap"] == ["active"]


@pytest.mark.parametrize("index", ["prose", "bare"])
@pytest.mark.parametrize("address", ["/item?shop=1&id={}", "/item?shop=north&id={}"])
def test_what_one_page_lists_is_fetched(site, folder, index, address):
    links = [site.page(address.format(n), f"Item {n}") for n in range(100)]
    site.page("/list", prose("list") if index == "prose" else "Item 1", links=links)
    folder.crawl(site.page("/", prose("home") + "<p>Item 1", links=["/list"]))
    assert not missed(site)


def test_a_catalogue_whose_items_differ_only_in_numbers(site, folder):
    for n in range(12):
        sizes = {f"/item?shop=1&id={900 + 8 * n + k}": f"Bolt {k + 3} x {5 * n + 20}" for k in range(8)}
        items = [site.page(path, "Made of steel.", title=size) for path, size in sizes.items()]
        site.page(f"/list?shop=1&page={n}", "Bolts", links=[*items, f"/list?shop=1&page={min(n + 1, 11)}"])
    folder.crawl(site.page("/", links=["/list?shop=1&page=0"]))
    assert not missed(site)


def test_pages_that_differ_only_in_their_recording_stay_apart(site, folder):
    players = ['<video src="/{}.mp4">No player.</video>', '<audio><source src="/{}.ogg"></audio>']
    pages = [f"{prose('talk')}{player.format(name)}" for player in players for name in ("oak", "elm")]
    folder.crawl(*(site.page(f"/talk{n}", text, title="Talk") for n, text in enumerate(pages)))
    assert (len(folder.canonicals()), folder.search("player").total) == (4, 0)


def test_a_few_real_pages_in_a_list_of_empty_ones(site, folder):
    links = [site.page(f"/r?year=1&no={n}", prose(n) if n % 37 == 36 else "No results.") for n in range(120)]
    folder.crawl(site.page("/", links=links))
    assert not missed(site)


@pytest.mark.parametrize("empty_pages", [False, True])
@pytest.mark.parametrize("thread", ["/t?id={}", "/t?f=2&id={}"])
def test_the_second_pages_of_a_few_threads(site, folder, thread, empty_pages):
    """Every thread links to its first page, and perhaps to a second that only repeats it."""
    threads = [thread.format(n) for n in range(40)]
    for n, path in enumerate(threads):
        is_long = n >= 20 and n % 7 == 0
        pages = [f"{path}&page={number}" for number in ((1, 2) if is_long or empty_pages else (1,))]
        for address in (path, *pages):
            site.page(address, prose((n, is_long and address.endswith("page=2"))), links=pages)
    folder.crawl(site.page("/", links=threads))
    assert len(folder.canonicals()) == 44


def test_pages_that_differ_only_in_their_comments(site, folder):
    for n in range(30):
        for query in ("", "?c=older"):
            comments = f'<section id="comments"><h2>Comments</h2><p>{prose((n, query), 30)}</section></main>'
            site.add(f"/p{n}{query}", html(prose(n), title=prose(n, 2)).replace("</main>", comments))
    folder.crawl(site.page("/", links=list(site.routes)))
    assert not missed(site)


def tiny_pages_on_many_lists(site):
    for n in range(20):
        site.page(f"/list{n}", links=[site.page(f"/i?shop={n}&id={k}", f"Item {k}") for k in range(3)])
    return site.page("/", links=[path for path in site.routes if "list" in path])


@pytest.mark.parametrize(
    "kind",
    ["tiny pages", pytest.param("many facets", marks=pytest.mark.slow), "a relative link", "branching links"],
)
def test_a_trap_that_is_switched_off_gives_back_all_that_it_stopped(site, folder, kind):
    seed = tiny_pages_on_many_lists(site) if kind == "tiny pages" else around(site, TRAPS[kind])
    folder.crawl(seed)
    with folder.tables() as tables:
        stopped = {rule.id: tables.rule_urls.get(rule.id) for rule in folder_traps(tables)}
    trap = max(stopped, key=lambda name: len(stopped[name]))
    folder.override("rule-off", trap)
    folder.crawl(max_pages=len(stopped[trap]) + 60)
    with folder.tables() as tables:
        assert stopped[trap] and not [n for n in stopped[trap] if tables.pages[n].skipped]


def folder_traps(tables):
    return [rule for rule in tables.rules.values() if rule.origin == "trap"]


def test_a_lists_plain_pages_outlast_the_trap_of_its_facets(site, folder):
    facets = [f"/shop/?{name}=x&page={n}" for name in "abcdefgh" for n in range(1, 9)]
    for n, path in enumerate(facets):
        site.page(path, f"Item {n}")
    for n in range(2, 13):
        site.page(f"/shop/?page={n}", f"Item {n}00", links=[f"/shop/?page={min(n + 1, 12)}", *facets])
    folder.crawl(site.page("/", prose("home") + "<p>Item 200", links=["/shop/?page=2"]), concurrency=1)
    assert "/shop/?page=12" in site.requests


@pytest.mark.parametrize("listing", ["page", "sitemap"])
def test_listed_pages_that_differ_only_in_a_number_are_all_kept(site, folder, listing):
    urls = [site.page(f"/v/{n}", f"{prose('bolt', 24)}<p>{1000 + 7 * n}", title="Bolt") for n in range(90)]
    if listing == "sitemap":
        site.add(
            "/sitemap.xml", f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"
        )
    folder.crawl(site.page("/", links=[site.page("/all", "Index", links=urls if listing == "page" else ())]))
    assert len(folder.canonicals()) == 92

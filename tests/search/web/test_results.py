"""The results page and the stored text, on crawled sites."""

from itertools import combinations
from urllib.parse import parse_qs, urlsplit

import pytest

from onefold.search.hits import counting
from onefold.search.hits.retrieval import WINDOW
from tests.folder import Folder
from tests.search.web.conftest import serving
from tests.site import Site, prose

PAGES = 2 * WINDOW + 5
GUIDE = """Start here.</p><h2 id="loops">Loops</h2><p>A samovar needs a loop.</p>
<pre>for cup in cups:\n    pour(cup)</pre><p>Then rest."""


@pytest.fixture(scope="module")
def mirrored(tmp_path_factory):
    """A site whose even pages are on a mirror too, and a client of their search."""
    folder = Folder(tmp_path_factory.mktemp("mirrored") / "data")
    with Site() as site, Site("127.0.0.2") as mirror:
        seeds = [site.page("/guide", GUIDE, title="Guide")]
        for number in range(PAGES):
            for each in (site, mirror) if number % 2 == 0 else (site,):
                seeds.append(each.page(f"/{number}", f"A kettle. {prose(number)}", title=f"Page {number}"))
        folder.crawl(*seeds, config="[dedup]\npredict = false")
    with serving(folder.path) as client:
        yield site, mirror, client


def walk(client, **params):
    """The URLs on every page of results, by way of each page's link to the next."""
    reply, urls = client.get("/", **params), []
    while True:
        urls += [text.split()[0] for text in reply.texts(".hit > p.url")]
        following = reply.select("a[rel=next]")
        if not following:
            return urls, reply
        assert len(urls) % 10 == 0
        reply = client.get(following[0].attributes["href"])


@pytest.mark.parametrize("fold", ["1", "0"])
@pytest.mark.parametrize("sort", ["relevance", "date"])
def test_every_page_of_filtered_results_shows_each_passing_url_once(mirrored, fold, sort):
    site, mirror, client = mirrored
    originals = {site.url(f"/{number}") for number in range(PAGES)}
    copies = {mirror.url(f"/{number}") for number in range(0, PAGES, 2)}
    for expected, params in [
        (copies, {"q": "kettle", "host": mirror.host}),
        (copies, {"q": f"kettle site:{mirror.host} -url:guide type:html"}),
        (originals, {"q": "kettle", "host": site.host, "lang": "en"}),
        (originals, {"q": f"kettle -site:{mirror.host}"}),
    ]:
        urls, last = walk(client, fold=fold, sort=sort, **params)
        assert sorted(urls) == sorted(expected)
        assert last.texts(".query .aside")[0].startswith(f"{len(expected)} results")
    pills = client.get("/", q="kettle", fold=fold).texts("[aria-label=Hosts] .pill")
    assert pills == ["All hosts", f"{site.host} {len(originals)}", f"{mirror.host} {len(copies)}"]


def test_the_page_says_what_it_corrected_and_excluded(mirrored):
    *_, client = mirrored
    reply = client.get("/", q="samovor -kettle")
    assert reply.texts(".suggestion") == ["Showing results for samovar -kettle."]
    assert reply.texts(".excluded q") == ["kettle"]
    assert reply.texts(".syntax summary") == ["How to search"]
    literal = client.get(reply.select(".literal a")[0].attributes["href"])
    assert not literal.select(".hit")
    assert client.get("/api/search", q="samovor").json()["corrected"] == "samovar"


def test_a_result_links_to_its_section_and_its_text_keeps_code_and_marks(mirrored):
    site, _, client = mirrored
    reply = client.get("/", q="samovar pour")
    assert reply.texts(".hit .section") == ["Loops"]
    way_out = reply.select(".hit h2 a")[0].attributes["href"]
    assert client.get(way_out.partition("#")[0]).headers["Location"].startswith(site.url("/guide"))
    assert "loops" in (urlsplit(way_out).fragment, parse_qs(urlsplit(way_out).query)["url"][0][-5:])
    text = client.get(reply.select(".more a")[0].attributes["href"].partition("#")[0])
    assert text.select(".prose pre")[0].text() == "for cup in cups:\n    pour(cup)"
    assert (text.texts(".prose mark"), text.texts("#match")) == (
        ["samovar", "pour"],
        ["A samovar needs a loop."],
    )
    assert text.texts(".prose p")[-1] == "Then rest."


def test_the_text_of_an_unfetched_url_says_whose_it_is(site, data, start):
    site.page("/a")
    Folder(data).crawl(site.page("/", links=["/a", "/a?utm_source=x"]))
    client = start()
    (notice,) = client.get("/text", url=site.url("/a?utm_source=x")).texts(".notice")
    assert "never fetched" in notice and site.url("/a,") in notice
    assert not client.get("/text", url=site.url("/a")).select(".notice")


def test_a_lone_family_is_shown_opened_and_the_owner_can_ask_why(site, crawl, start):
    months = {month: f"/{month.lower()}" for month in ("June", "July", "August", "October")}
    for month, path in months.items():
        site.page(path, f"A regatta on 3 {month}. {prose('regatta', 240)}", title="Open day")
    crawl(site.page("/", links=list(months.values())))
    client = start()
    page = client.stranger.get("/", q="regatta")
    assert (len(page.select(".hit")), page.texts(".variants[open] summary")) == (1, ["3 variants"])
    for link in page.select(".variants a"):
        assert link.attrs["href"] in [
            site.url(path) for month, path in months.items() if month in link.text()
        ]
    stops = [each.text() for each in page.select("a[href], button, input:not([type=hidden]), summary")]
    assert stops.index("Show duplicates") < 12
    explained = client.get(page.select(".tools a")[1].attrs["href"])
    assert explained.select(".hit .explanation li")
    assert (
        site.url("/")
        in client.get("/", q="regatta", explain=1, expected=site.url("/")).texts(".explanation")[0]
    )


def test_the_scope_reaches_each_route_and_languages_are_named(site, crawl, start):
    texts = {"en": "The regatta is on the lake. " * 9, "ja": "regatta は湖で行われます。" * 9}
    for code, text in texts.items():
        site.add(f"/{code}/a", f'<html lang="{code}"><meta charset="utf-8"><title>Regatta</title><p>{text}')
    crawl(site.page("/", links=["/en/a", "/ja/a"]))
    client = start()
    assert {"English 1", "Japanese 1"} <= set(client.get("/", q="regatta").texts(".pill"))
    assert sorted(client.get("/", q="regatta").texts(".hit h2 .tag")) == ["English", "Japanese"]
    for code in texts:
        url = site.url(f"/{code}/a")
        for scope in ({"context": url}, {"path": f"/{code}/"}):
            assert client.get("/", q="regatta", **scope).texts(".hit > p.url")[0] == url
            assert client.get("/api/search", q="regatta", **scope).json()["hits"][0]["url"] == url
            assert client.get("/api/suggest", q="regat", **scope).json()["titles"][0]["url"] == url


def test_a_total_that_is_an_estimate_says_about(mirrored, monkeypatch):
    client = mirrored[-1]
    assert client.get("/", q="kettle").texts(".query .aside") == [f"{PAGES} results"]
    monkeypatch.setattr(counting, "MOST_FACET_KEYS", 1)
    assert client.get("/", q="kettle", fold=0).texts(".query .aside")[0].startswith("About ")


# This comes last: from here on Playwright occupies the event loop that a crawl would need.
def test_on_a_phone_and_by_keyboard_the_first_hit_comes_before_the_filters(mirrored, browser):
    *_, client = mirrored
    page = browser.new_page(viewport={"width": 320, "height": 568})
    page.goto(f"{client.origin}/?q=kettle")
    first = page.locator(".hit h2 a").first
    assert first.bounding_box()["y"] < 400
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    pills = [pill.bounding_box() for pill in page.locator(".pill").all()]
    for one, other in combinations(pills, 2):
        assert any(
            a[start] + a[size] <= b[start]
            for a, b in ((one, other), (other, one))
            for start, size in (("x", "width"), ("y", "height"))
        )
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    assert first.evaluate("link => link === document.activeElement")
    page.close()

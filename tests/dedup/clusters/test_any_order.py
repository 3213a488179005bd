"""Any order of arrival, once settled, gives what a rebuild gives."""

import random

import pytest

from onefold.crawler.messages import Response
from onefold.dedup.near import pivots
from tests.dedup.arrivals import ingest, page_at
from tests.folder import Folder
from tests.seeds import seeds
from tests.site import html, prose

SITES = [f"http://site{number}.test" for number in range(4)]
PATHS = [*map(str, range(6)), "de/0", "0?page=2", "1?utm_source=feed", "2/print", "1.0/3", "2.0/3"]
URLS = [f"{site}/{path}" for site in SITES for path in PATHS]
STORIES = [[prose(("story", number, block), 12) for block in range(24)] for number in range(2)]
CHANGES = ["", "", "", "12 views", "It is red.", "It is blue.", "IT IS RED.", "From 2024.", "From 2026."]


def history(rng):
    """Responses for a few URLs that drift, copy, redirect, declare and vanish. The latest of each counts."""
    for time in range(1, 130):
        url, kind = rng.choice(URLS), rng.random()
        if kind < 0.12:
            yield Response(url, time, 301, headers=[("Location", rng.choice(URLS))])
        elif kind < 0.2:
            yield Response(url, time, rng.choice([404, 503]))
        elif kind < 0.26:
            image = b"\x89PNG" + bytes([rng.randrange(2)])
            yield Response(f"{url}.png", time, 200, "", [("Content-Type", "image/png")], image, role="asset")
        else:
            start = rng.choice([0, 0, 0, 1, 2, 4])
            text = "</p><p>".join([*rng.choice(STORIES)[start : start + 18], rng.choice(CHANGES)])
            head = f'<link rel="canonical" href="{rng.choice(URLS)}">' * (rng.random() < 0.3)
            title = rng.choice(["One", "One", "One", "Two", "Told in other words"])
            yield page_at(url, html(text, title=title, head=head, links=rng.sample(URLS, 3)), time)


def outcome(folder):
    with folder.tables() as tables:

        def described(number):
            place = tables.memberships[number]
            via = place.via and tables.pages[place.via].url
            return tables.pages[number].url, place.reason, via, place.similarity

        return {name: list(map(described, cluster.members)) for name, cluster in tables.clusters.items()}


def families(folder):
    with folder.tables() as tables:
        return dict(tables.families.items())


@pytest.mark.parametrize("seed", seeds(4))
def test_any_order_gives_the_clusters_of_a_rebuild(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(pivots, "PROPOSED", [1, 2, 6][seed % 3])  # few, so that buckets overflow
    rng = random.Random(seed)
    responses = list(history(rng))
    in_order, shuffled = Folder(tmp_path / "in-order"), Folder(tmp_path / "shuffled")
    ingest(in_order, responses, lambda: True)
    ingest(shuffled, rng.sample(responses, len(responses)), lambda: rng.random() < 0.3)
    expected = outcome(in_order)
    assert any(reason == "near" for members in expected.values() for _, reason, *_ in members)
    assert families(in_order) == families(shuffled) != {}
    assert in_order.check() == shuffled.check() == []
    assert outcome(shuffled) == expected
    in_order.rebuild()
    assert outcome(in_order) == expected
    assert families(in_order) == families(shuffled)


@pytest.mark.parametrize("seed", seeds(4))
def test_so_it_does_with_overrides_and_settings_along_the_way(folder, seed):
    rng = random.Random(seed)
    responses = list(history(rng))
    for start in range(0, len(responses), 45):
        ingest(folder, responses[start : start + 45], lambda: rng.random() < 0.3)
        first, second = rng.sample(sorted(url for url in folder.canonicals() if ".png" not in url), 2)
        folder.override("merge", first, second)
        assert second in cluster_of(folder, first)
        pinned = rng.choice(folded_pages(folder))
        folder.override("pin", pinned)
        assert cluster_of(folder, pinned)[0] == pinned
        split = rng.choice([url for url in folded_pages(folder) if url not in (first, second)] or [""])
        if split:
            folder.override("split", split)
            assert cluster_of(folder, split)[0] == split
        folder.override(*rng.choice([("merge", first, second), ("pin", pinned)]), undo=True)
        assert folder.check() == []
        if start == 45:
            folder.rebuild('[crawl]\nblock = ["/3"]\n[dedup]\nprefer = ["site2.test/"]')
    expected = outcome(folder)
    folder.rebuild()
    assert outcome(folder) == expected


def cluster_of(folder, url):
    clusters = ([member[0] for member in members] for members in outcome(folder).values())
    return next(urls for urls in clusters if url in urls)


def folded_pages(folder):
    """Those that serve a text themselves, since a redirect cannot be pinned."""
    folded = ("checksum", "text", "near", "declared", "manual")
    return sorted(url for url, (_, reason) in folder.states().items() if reason in folded)


def test_a_split_beats_the_pages_own_declaration(site, folder):
    site.page("/copy", prose("a"), title="A", head='<link rel="canonical" href="/a">')
    folder.crawl(site.page("/a", prose("a"), title="A", links=["/copy"]))
    folder.override("split", site.url("/copy"))
    assert folder.canonicals(site) == {"/a", "/copy"}

"""Any order of arrival, once settled, gives what a rebuild gives."""

import random

import pytest

from onefold.crawler.content.manager import read
from onefold.crawler.content.options import ReadOptions
from onefold.crawler.messages import Response
from onefold.dedup import anchoring
from onefold.folder import open_run
from tests.folder import Folder
from tests.site import html, prose

SITES = [f"http://site{number}.test" for number in range(4)]


def history(rng):
    """Responses for a few URLs that drift, copy, redirect, declare and vanish. The latest of each counts."""
    urls = [f"{site}/{name}" for site in SITES for name in range(12)]
    stories = [prose(("story", number), 400).split() for number in range(2)]
    for time in range(1, 130):
        url, kind = rng.choice(urls), rng.random()
        if kind < 0.12:
            yield Response(url, time, 301, headers=[("Location", rng.choice(urls))])
        elif kind < 0.2:
            yield Response(url, time, rng.choice([404, 503]))
        else:
            start = 5 * rng.randrange(14)
            text = " ".join(rng.choice(stories)[start : start + 120])
            head = f'<link rel="canonical" href="{rng.choice(urls)}">' * (rng.random() < 0.3)
            page = html(
                text, title=rng.choice(["One", "One", "Two", "Three"]), head=head, links=rng.sample(urls, 3)
            )
            yield Response(url, time, 200, headers=[("Content-Type", "text/html")], body=page.encode())


def ingest(folder, responses, fold_now):
    with open_run(folder.path, None, "import") as run:
        for response in responses:
            reading = read(response, ReadOptions.of(run.config.crawl))
            run.recorder.adopt(run.recorder.keep(response, reading, imported=True), response, reading)
            if fold_now():
                run.detector.fold()
        run.settle()


def outcome(folder):
    with folder.tables() as tables:

        def url(number):
            return number and tables.pages[number].url

        return {
            name: [
                (url(n), (m := tables.memberships[n]).reason, url(m.via), m.similarity)
                for n in cluster.members
            ]
            for name, cluster in tables.clusters.items()
        }


@pytest.mark.parametrize("seed", range(12))
def test_any_order_gives_the_clusters_of_a_rebuild(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(anchoring, "PROPOSED", [1, 2, 6][seed % 3])  # few, so that buckets overflow
    rng = random.Random(seed)
    responses = list(history(rng))
    in_order, shuffled = Folder(tmp_path / "in-order"), Folder(tmp_path / "shuffled")
    ingest(in_order, responses, lambda: True)
    ingest(shuffled, rng.sample(responses, len(responses)), lambda: rng.random() < 0.3)
    expected = outcome(in_order)
    assert any(reason == "near" for members in expected.values() for _, reason, *_ in members)
    assert in_order.check() == shuffled.check() == []
    assert outcome(shuffled) == expected
    in_order.rebuild()
    assert outcome(in_order) == expected

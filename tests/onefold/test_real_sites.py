"""The main job on real sites behind a real server."""

from collections import Counter

import pytest

from onefold import Onefold
from tests.commands import Commands


@pytest.fixture
def cli(data, capsys):
    return Commands(data, capsys)


def test_postgres(cli, realweb):
    seed = realweb["postgres"]
    assert cli.json("crawl", seed)["ended"] == "finished"
    assert len(cli.rows("urls", "--state", "canonical")) >= 1160
    assert cli.json("why", seed, f"{seed}index.html")["together"]
    hits = cli.json("search", '"partial index"', "--limit", 3)["hits"]
    assert f"{seed}indexes-partial.html" in [hit["url"] for hit in hits]
    cli.text("check")


def test_pydocs_and_its_mirror_give_each_page_one_hit(cli, realweb, data):
    original, mirror = realweb["pydocs"], realweb["mirror"]
    cli.text("crawl", original, mirror)
    clusters = {row["url"]: row["cluster"] for row in cli.rows("urls") if row["cluster"]}
    pages = [url.removeprefix(original) for url in clusters if url.startswith(original) and "?" not in url]
    assert len(pages) >= 520
    assert [page for page in pages if clusters.get(mirror + page) != clusters[original + page]] == []
    hits = Onefold(data).search("os.path", limit=30).hits
    assert len({hit.cluster for hit in hits}) == 30
    for hit in hits:
        copies = {hit.url, *(duplicate.url for duplicate in hit.duplicates)}
        assert {original, mirror} == {mirror if url.startswith(mirror) else original for url in copies}


def test_java_crawls_to_its_end(cli, realweb):
    run = cli.json("crawl", realweb["java"])
    assert (run["ended"], run["queued"]) == ("finished", 0)
    fates = Counter(row["reason"] or row["state"] for row in cli.rows("urls"))
    assert fates["canonical"] >= 10_100
    assert fates["trap"] == 0
    cli.text("check")

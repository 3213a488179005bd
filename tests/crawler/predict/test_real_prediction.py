"""Rules and traps on the real sites: few requests, and nothing lost."""

import re
from urllib.parse import urlsplit

from onefold.dedup.states import holds_text

EVERY_LINK = "[crawl]\nobey_nofollow = false"


def bodies(folder, pattern):
    """Those of the indexed pages whose path and query match."""
    with folder.tables() as tables:
        return {
            page.url: tables.body(tables.captures[page.seen.capture].body).decode(errors="replace")
            for page in tables.pages.values()
            if holds_text(page) and re.fullmatch(r"http://[^/]+" + pattern, page.url)
        }


def wiki_pages(folder):
    return {urlsplit(url).query or "id=start" for url in bodies(folder, r"/(doku\.php\?id=[^&]+)?")}


def test_a_wiki(folder, realweb):
    assert folder.crawl(realweb["wiki"]).requests <= 200
    assert len(wiki_pages(folder)) == 43


def test_a_wiki_with_every_link_followed(folder, realweb):
    assert folder.crawl(realweb["wiki"], config=EVERY_LINK, max_pages=1000).requests <= 400
    assert len(wiki_pages(folder)) == 43


def test_a_repository_browser(folder, realweb):
    assert folder.crawl(realweb["git"], config=EVERY_LINK, max_pages=1000).requests <= 600
    commits = " ".join(bodies(folder, r"/filters/commit/(\?.*)?").values())
    assert len(set(re.findall(r"<th>commit</th>.*?>([0-9a-f]{40})<", commits))) == 15
    versions = {
        (urlsplit(url).path, blob)
        for url, body in bodies(folder, r"/filters/tree/.+").items()
        for blob in re.findall(r"blob: ([0-9a-f]{40})", body)
    }
    assert (len(dict(versions)), len(versions)) == (12, 21)


def test_a_mirror_adds_few_requests(folder, realweb):
    run = folder.crawl(realweb["pydocs"], realweb["mirror"])
    originals = [url for url in bodies(folder, r"/[^?]*\.html") if url.startswith(realweb["pydocs"])]
    assert len(originals) >= 520
    assert run.requests <= 1.2 * len(originals)

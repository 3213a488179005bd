import json

import pytest

BUILT = ["Sun, 05 Jan 2020 10:00:58 GMT", "Sun, 05 Jan 2020 10:00:59 GMT", "Sun, 05 Jan 2020 10:01:01 GMT"]
EDITED = "Mon, 06 Jan 2020 08:00:00 GMT"


def dated(folder):
    return {hit.url.rpartition("/")[2] for hit in folder.search("after:2019-01-01").hits}


@pytest.mark.parametrize("order", ["abcd", "dcba"])
def test_a_last_modified_that_pages_share_is_no_date(site, folder, order):
    site.page("/", links=[f"/{name}" for name in order])
    for name, modified in zip("abcd", [*BUILT, EDITED], strict=True):
        site.page(f"/{name}", headers={"Last-Modified": modified})
    folder.crawl(site.url())
    assert dated(folder) == {"d"}
    folder.rebuild()
    assert dated(folder) == {"d"}

    site.page("/a", "Written anew.", headers={"Last-Modified": "Tue, 07 Jan 2020 08:00:00 GMT"})
    folder.crawl(site.url(), refresh=True)
    assert dated(folder) == {"a", "b", "c", "d"}


def test_the_summary_names_the_versions_that_were_not_crawled(site, folder):
    listed = [{"version": "2.0", "aliases": ["latest"]}, {"version": "1.0", "aliases": []}]
    site.add("/versions.json", json.dumps(listed), headers={"Content-Type": "application/json"})
    site.page("/latest/", head='<script type=application/json>{"version": {"menu": true}}</script>')
    site.page("/1.0/")
    [note] = [note for note in folder.crawl(site.url("/latest/")).notes if "versions" in note]
    assert (site.url("/1.0/") in note, "/2.0/" in note) == (True, False)
    assert not [note for note in folder.crawl(site.url("/1.0/")).notes if "versions" in note]

"""A folder that an earlier Onefold wrote must go on working."""

import tarfile

from onefold.dedup.urls.keys import path_of
from onefold.store.lmdb.table import Table
from onefold.store.store import FORMAT
from tests.store.make_folder import packed_folder

STATES = {
    "/": ("canonical", None),
    "/kettle-copy": ("canonical", None),
    "/kettle": ("duplicate", "checksum"),
    "/kettle-edited": ("duplicate", "near"),
    "/old": ("duplicate", "redirect"),
    "/kettle?utm_source=mail": ("duplicate", "predicted"),
    "/teapot": ("canonical", None),
    "/missing": ("failed", "http-404"),
    "/private/x": ("excluded", "robots"),
    "/hidden": ("excluded", "noindex"),
}


def assert_as_crawled(folder):
    (hit,) = folder.search("vinegar").hits
    assert (path_of(hit.url), path_of(hit.matched_url)) == ("/kettle-copy", "/kettle-edited")
    assert {path_of(url): state for url, state in folder.states().items()} == STATES
    assert folder.check() == []


def test_a_committed_folder_opens_searches_and_rebuilds(folder, tmp_path):
    with tarfile.open(packed_folder(FORMAT)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    with folder.tables() as tables:
        for table in vars(tables).values():
            if isinstance(table, Table):
                assert len(list(table.values())) == len(table)  # every record still decodes
    assert_as_crawled(folder)
    folder.rebuild()
    assert_as_crawled(folder)

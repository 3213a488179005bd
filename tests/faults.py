"""A site to crawl under faults, and all that must come out as in an undisturbed crawl."""

import shutil
from collections import Counter
from contextlib import contextmanager, suppress

import pytest

from onefold.store import store
from tests.folder import Folder
from tests.site import prose


def fill(site, pages):
    """A tree of pages. Each ten hold a copy and a near copy, and link to a redirect and to nothing."""
    for number in range(pages):
        links = [f"/page-{child}" for child in range(4 * number + 1, min(4 * number + 5, pages))]
        original = number - number % 10 if number % 10 in (3, 7) else number
        text = f"Kettle. {prose(original, 240)}{' Descale it.' if number % 10 == 7 else ''}"
        if number % 10 == 5:
            links += [site.redirect(f"/old-{number}", f"/page-{number}"), f"/missing-{number}"]
            links += [f"/page-{number}?utm_source=mail"]
        head = f'<link rel="canonical" href="/page-{original}">' if number % 10 == 7 else ""
        site.page(f"/page-{number}", text, title=f"Page {original}", links=links, head=head)
    return site.url("/page-0")


def outcome(folder):
    with folder.tables() as tables:
        # A request that was repeated must not be recorded twice.
        captures = Counter(capture.url for capture in tables.captures.values() if capture.role == "page")
    results = folder.search("kettle", limit=100)
    return {
        "check": folder.check(),
        "states": folder.states(),
        "clusters": folder.clusters(),
        "captures": captures,
        "hits": (results.total, folder.search("descale").total),
    }


@contextmanager
def copied_before_each_commit(folder):
    """Gives the folders that a kill would leave: with all that was committed, and all done outside LMDB."""
    copies, real = [], store.Tables

    def tables(transaction, handles, checkpoint):
        def copy_and_commit():
            copy = folder.path.with_name(f"killed-{len(copies)}")
            with suppress(shutil.Error):  # the index may drop a merged file meanwhile
                shutil.copytree(folder.path, copy, ignore=shutil.ignore_patterns("*lock"))
            copies.append(Folder(copy))
            checkpoint()

        return real(transaction, handles, copy_and_commit)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(store, "Tables", tables)
        yield copies

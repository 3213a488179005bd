"""Drops the stored bodies and texts that nothing needs any more."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rbloom import Bloom

from onefold.store.records import Page
from onefold.store.tables import Tables
from onefold.store.views import Named

T = TypeVar("T")

_REPLACED = "replaced"
_WRONGLY_KEPT = 1e-7
_BETWEEN_CHECKPOINTS = 50_000


def note_replacement(tables: Named) -> None:
    """Tells the next `reclaim`, even that of a later run, that something may have fallen out of use."""
    tables.remember(_REPLACED, (tables.recall(_REPLACED, int) or 0) + 1)


def reclaim(tables: Tables, keep_versions: int) -> None:
    """Drops the texts that no URL has or had before its last change, and bodies beyond `keep_versions`."""
    replaced = tables.recall(_REPLACED, int)
    if replaced and tables.is_worth_a_pass(replaced):
        drop_unused(tables, keep_versions)


def drop_unused(tables: Tables, keep_versions: int = 0) -> None:
    # A filter takes four bytes a key where a set takes a hundred, and errs only by keeping something.
    needed = Bloom(5 * len(tables.pages) + len(tables.captures) + 1, _WRONGLY_KEPT)
    for page in _checkpointing(tables, tables.pages.values()):
        if page.seen:
            needed.update((page.seen.document, page.seen.text))
        if keep_versions:
            _trim_history(tables, page, keep_versions)
    for before in tables.pages.replaced_values():
        if before.seen:
            needed.update((before.seen.document, before.seen.text))
    needed.update(document for _, document in tables.earlier_texts.values())
    needed.update(capture.body for capture in tables.captures.values())
    for table in (tables.documents, tables.bodies, tables.fingerprints):
        for key in _checkpointing(tables, table.keys()):
            if key not in needed:
                table.delete(key)
    tables.remember(_REPLACED, 0)


def _checkpointing(tables: Tables, rows: Iterable[T]) -> Iterator[T]:
    """Commits now and then, since a transaction holds its changes in memory."""
    for count, row in enumerate(rows, 1):
        yield row
        if count % _BETWEEN_CHECKPOINTS == 0:
            tables.checkpoint()


def _trim_history(tables: Tables, page: Page, keep_versions: int) -> None:
    kept = {tables.captures[page.seen.capture].body} if page.seen else set()
    for number, capture in tables.history(page):
        if capture.body and capture.body not in kept and not capture.imported:
            if len(kept) < keep_versions:
                kept.add(capture.body)
            else:
                capture.body = b""
                tables.captures.put(number, capture)

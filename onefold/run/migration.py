"""Brings a folder of an older format up to date: the evidence stays, and what follows from it is redone."""

import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from onefold.dedup.urls.keys import origin_of
from onefold.store.marker import FORMAT, format_of
from onefold.store.progress import Progress
from onefold.store.store import (
    FolderBusyError,
    NoDataError,
    ReadOnlyError,
    Store,
    derived_under,
    note_migrated,
)
from onefold.store.tables import Tables

Say = Callable[[str], None]
OnProgress = Callable[[Progress], None]

_BETWEEN_CHECKPOINTS = 10_000
_PAUSE_SECONDS = 0.1
_PAUSES_FOR_THE_MARK = 10  # a migration that has the lock raises FORMAT at once, and an older Onefold never


def is_outdated(data: Path) -> bool:
    """Quick, since every command asks."""
    try:
        with Store(data) as store, store.read() as tables:
            return derived_under(tables) < FORMAT
    except NoDataError:
        return False


def migrate(data: Path, say: Say, on_progress: OnProgress | None = None) -> None:
    """Waits for a migration under way. A folder that cannot be written to is left to be read as it is."""
    for pauses in count():
        try:
            with Store(data) as store:
                _migrate(store, say, on_progress)
            return
        except ReadOnlyError:
            say(f"{data} awaits a migration to data format {FORMAT}, by a user who may write to it.")
            return
        except FolderBusyError:
            if not is_outdated(data):
                return
            if pauses == _PAUSES_FOR_THE_MARK:
                if format_of(data) < FORMAT:
                    say(f"An older Onefold is writing to {data}. It will be migrated once that has ended.")
                    return
                say(f"Waiting for another command to migrate {data} to data format {FORMAT}.")
            time.sleep(_PAUSE_SECONDS)


def _migrate(store: Store, say: Say, on_progress: OnProgress | None) -> None:
    # A search in a current folder never loads the crawler.
    from onefold.crawler.fetch.access import origins_with_credentials
    from onefold.run.folder import running
    from onefold.run.pipeline import derive_again

    with store.write() as tables:
        if (older := derived_under(tables)) == FORMAT:
            return
        say(
            f"Migrating {store.path} from data format {older} to {FORMAT}: its stored pages are read, folded "
            "and indexed again, with no network. Overrides, rules, frontier and history are kept. "
            "It is safe to stop; older versions of Onefold can no longer open the folder."
        )
        with running(store, tables, "migration", on_progress=on_progress) as run:
            if older == 1:  # which did not note that
                _mark_fetched_with_credentials(tables, origins_with_credentials(run.config.crawl))
            derive_again(run)
            note_migrated(tables)
    for note in run.progress.notes:
        say(note)
    say(f"Migrated {store.path}: {run.progress.fetched:,} stored responses were read again.")


def _mark_fetched_with_credentials(tables: Tables, origins: set[str]) -> None:
    """So that the public is not shown what took the owner's password to see."""
    for number, page in tables.pages.items() if origins else ():
        if number % _BETWEEN_CHECKPOINTS == 0:
            tables.checkpoint()
        if origin_of(page.url) not in origins:
            continue
        for at, capture in tables.history(page):
            capture.with_credentials = not capture.imported
            tables.captures.put(at, capture)
        if page.seen:
            page.seen.with_credentials = tables.captures[page.seen.capture].with_credentials
            tables.pages.put(number, page)

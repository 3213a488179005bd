"""Brings a folder of an older format up to date: the evidence stays, and what follows from it is redone."""

import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from onefold.store.errors import OnefoldError
from onefold.store.marker import FORMAT, format_of
from onefold.store.progress import Command, OnProgress
from onefold.store.store import (
    FolderBusyError,
    NoDataError,
    ReadOnlyError,
    Store,
    derived_under,
    note_migrated,
)

Say = Callable[[str], None]

_PAUSE_SECONDS = 0.1
# A migration updates the FORMAT file as soon as it has the lock. If the file is still old after so many
# pauses, the lock's holder is an older Onefold.
_PAUSES_FOR_THE_MARK = 10


def is_outdated(data: Path) -> bool:
    """Whether a folder needs a migration. Every command asks, so this must stay quick."""
    try:
        with Store(data) as store, store.read() as tables:
            return derived_under(tables) < FORMAT
    except NoDataError:
        return False


def migrate(data: Path, say: Say, on_progress: OnProgress | None = None) -> None:
    """Migrates a folder, or waits for another command to do so.

    Nobody may read it before, since older formats do not say which pages are private.
    """
    for pauses in count():
        try:
            with Store(data) as store:
                _migrate(store, say, on_progress)
            return
        except ReadOnlyError as error:
            raise OnefoldError(
                f"{data} awaits a migration to data format {FORMAT}. "
                "Run `onefold stats` once as a user who may write to it."
            ) from error
        except FolderBusyError as error:
            if not is_outdated(data):
                return
            if pauses == _PAUSES_FOR_THE_MARK:
                if format_of(data) < FORMAT:
                    raise OnefoldError(
                        f"An older Onefold is writing to {data}. Wait for it or stop it, and try again."
                    ) from error
                say(f"Waiting for another command to migrate {data} to data format {FORMAT}.")
            time.sleep(_PAUSE_SECONDS)


def _migrate(store: Store, say: Say, on_progress: OnProgress | None) -> None:
    # These are imported late, so that a search in a current folder never loads the crawler.
    from onefold.crawler.fetch.access import origins_with_credentials
    from onefold.run.folder import running
    from onefold.run.older_formats import mark_credentials, mark_private, mark_robots
    from onefold.run.pipeline import derive_again
    from onefold.search.reports.history.baseline import record_older_run

    with store.write() as tables:
        if (older := derived_under(tables)) == FORMAT:
            return
        say(
            f"Migrating {store.path} from data format {older} to {FORMAT}: its stored pages are read, folded "
            "and indexed again, with no network. Overrides, rules, frontier and history are kept. "
            "It is safe to stop; older versions of Onefold can no longer open the folder."
        )
        record_older_run(tables)
        tables.discard_derived()
        with running(store, tables, Command.MIGRATION, on_progress=on_progress) as run:
            origins = origins_with_credentials(run.config.crawl)
            if older == 1:  # Format 1 did not note which requests carried credentials.
                mark_credentials(tables, origins)
            mark_robots(tables, origins)
            mark_private(tables)
            derive_again(run)
            tables.mark_baseline()
            note_migrated(tables)
    for note in run.progress.notes:
        say(note)
    say(f"Migrated {store.path}: {run.progress.fetched:,} stored responses were read again.")

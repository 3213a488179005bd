"""Imports web archives into a data folder, and exports one from it."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from onefold.config.loading import load_config
from onefold.crawler.warc.earlier_crawls import EarlierCrawls
from onefold.crawler.warc.exporter import Exporter, ExportSummary
from onefold.crawler.warc.files import require_readable, was_crawled_with_assets
from onefold.crawler.warc.importer import Importer
from onefold.crawler.warc.privacy import begin_import, is_shown_today, judge_imported
from onefold.crawler.warc.writer import ArchiveWriter
from onefold.crawler.workers.stream import open_stream
from onefold.run.crawling.wiring import adoption_of
from onefold.run.folder import Run, open_run
from onefold.store.archive.payloads import PayloadLedger
from onefold.store.archive.repeats import KEPT_AS, Repeats
from onefold.store.drafts import replacing
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.progress import Command, Ending, OnProgress, Progress
from onefold.store.reasons import FoundBy
from onefold.store.records import Stage
from onefold.store.store import FolderBusyError, ReadOnlyError, Store
from onefold.store.tables import Tables

_SNAPSHOT_CAPTURES = 200


def import_archives(
    data: Path,
    config_file: Path | None,
    files: Sequence[Path],
    *,
    public: bool = False,
    cluster: str | None = None,
    on_progress: OnProgress | None = None,
) -> Progress:
    """Imports the files. One that is damaged or no archive is named in `problems`, and stops no other."""
    require_readable(files)
    with open_run(data, config_file, Command.IMPORT, on_progress=on_progress) as run:
        before = _private_pages(run.tables)
        if not public:
            begin_import(run.tables)
        asyncio.run(_import(run, files, cluster, public=public))
        judge_imported(run.tables, public=public, is_complete=run.progress.ended != Ending.INTERRUPTED)
        if marked := len(_private_pages(run.tables) - before):
            run.progress.private = marked
            run.progress.notes.append(
                f"Pages marked private: {marked:,}. Their requests carried a password or a cookie, or only "
                "such pages lead to them. If anybody may read them, import again with --public."
            )
        run.settle()
    return run.progress


def _private_pages(tables: Tables) -> set[int]:
    pages = ((number, tables.pages[number]) for number in tables.pages.private.keys())  # noqa: SIM118
    return {number for number, page in pages if page.seen and page.role == "page"}


async def _import(run: Run, files: Sequence[Path], cluster: str | None, *, public: bool) -> None:
    settings = run.config.crawl
    settings = replace(settings, assets=settings.assets or any(map(was_crawled_with_assets, files)))
    async with open_stream(settings, cluster) as stream:
        adoption = adoption_of(run)
        # Folding would publish a share link before the private page that leads to it is judged.
        tick = partial(run.tick, fold=public)
        importer = Importer(
            run.tables, adoption.captures, adoption, stream, run.progress, tick, public=public
        )
        try:
            await importer.run(files, settings.limits.body_bytes)
        except asyncio.CancelledError:  # Ctrl-C cancels the task, always between two records.
            run.progress.ended = Ending.INTERRUPTED


def export_archive(
    data: Path,
    config_file: Path | None,
    target: Path,
    *,
    against: Sequence[Path] = (),
    public: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> ExportSummary:
    """Writes every response in the folder, or with `public` those that a visitor could get today.

    `on_progress` is given the captures done and their total.
    """
    config = load_config(config_file)
    require_readable(against)
    if target.exists() and any(target.samefile(path) for path in against):
        raise UsageError(f"{target} holds the payloads that the export would refer to. Choose another name.")
    summary = ExportSummary(str(target))
    with Store(data) as store, PayloadLedger() as ledger, PayloadLedger() as written:
        with store.read() as tables:
            summary.predicted, with_assets = _predicted_and_assets(tables)
            is_private = not public and _has_private_captures(tables)
        with _writing(target, private=is_private) as file:
            earlier = EarlierCrawls(ledger, config.crawl.limits.body_bytes)
            earlier.load(against)
            writer = ArchiveWriter(
                file, target.name, gzipped=target.suffix.lower() == ".gz", with_assets=with_assets
            )
            exporter = Exporter(writer, summary, config.archive, ledger, written, earlier.algorithms)
            _write_captures(store, exporter, on_progress, public=public)
            summary.bytes = file.tell()
        summary.warnings = earlier.warnings + _warnings_on_gaps(summary, exporter)
        if against:
            summary.repeats = repeats = exporter.repeats
            repeats.baseline, repeats.against = "earlier crawls", [_printable(path) for path in against]
            repeats.finish()
            summary.warnings += _keep_report(store, repeats)
    return summary


def _predicted_and_assets(tables: Tables) -> tuple[int, bool]:
    """How many URLs were predicted rather than fetched, and whether pages' links to assets were taken."""
    predicted, with_assets = 0, False
    for page in tables.pages.values():
        predicted += page.stage == Stage.PREDICTED and page.seen is None
        with_assets = with_assets or (
            page.found_by == FoundBy.ASSET and tables.pages[page.found_on].role == "page"
        )
    return predicted, with_assets


def _has_private_captures(tables: Tables) -> bool:
    return tables.holds_private or any(capture.with_credentials for capture in tables.captures.values())


def _write_captures(
    store: Store, exporter: Exporter, on_progress: Callable[[int, int], None] | None, *, public: bool
) -> None:
    """Writes the captures from short snapshots, since a long one would make a running crawl's store grow."""
    with store.read() as tables:
        last = tables.captures.last_key() or 0
    for start in range(1, last + 1, _SNAPSHOT_CAPTURES):
        end = min(start + _SNAPSHOT_CAPTURES - 1, last)
        with store.read() as tables:
            for number in range(start, end + 1):
                if not public or is_shown_today(tables, number):
                    exporter.add(tables, tables.captures[number])
        if on_progress:
            on_progress(end, last)


@contextmanager
def _writing(target: Path, *, private: bool) -> Iterator[BinaryIO]:
    if target.is_dir():
        raise UsageError(f"{target} is a folder. Name a file, such as crawl.warc.gz.")
    try:
        with replacing(target, private=private) as file:
            yield file
    except OSError as error:
        raise OnefoldError(f"Cannot write {target} ({error.strerror}). Choose another place.") from error


def _warnings_on_gaps(summary: ExportSummary, exporter: Exporter) -> list[str]:
    gaps = {
        "Predicted URLs that were never fetched, and so are not in the archive: {}. "
        "Run `onefold crawl --verify` and export again to include them.": summary.predicted,
        "Older versions written without their payload, which crawl.recrawl.keep_versions had removed: {}. "
        "Set it to 0 to keep every version.": exporter.reclaimed,
        "Imported revisits that cannot be replayed from this archive: {}. "
        "Import the archives that hold their originals and export again.": exporter.unresolved,
    }
    return [sentence.format(count) for sentence, count in gaps.items() if count]


def _keep_report(store: Store, repeats: Repeats) -> list[str]:
    try:
        with store.write() as tables:
            tables.remember(KEPT_AS, repeats)
    except ReadOnlyError:
        return ["The report was not kept, since this user may not write to the folder."]
    except FolderBusyError:
        return [
            "The report was not kept, since another command is writing to the folder. Export again after it."
        ]
    return []


def _printable(path: Path) -> str:
    return str(path).encode(errors="replace").decode()

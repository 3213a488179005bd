"""Runs `export` and `publish`."""

import os
from pathlib import Path

from onefold.cli.amounts import counted, size
from onefold.cli.commands.figures import print_repeats
from onefold.cli.invocation import Invocation
from onefold.cli.progress import StatusLine
from onefold.export.targets import ExportFormat, format_named_by, require_replaceable
from onefold.store.errors import UsageError
from onefold.store.store import Store

_PAGEFIND_BOX = """\
  <link href="/pagefind/pagefind-component-ui.css" rel="stylesheet">
  <script src="/pagefind/pagefind-component-ui.js" type="module"></script>
  <pagefind-searchbox></pagefind-searchbox>"""
_FAILURES_SHOWN = 20


def export(call: Invocation) -> None:
    target: Path | None = call.args.file
    if target is None and call.args.against:
        raise UsageError("Name the file to write before --against, which takes all the names after it.")
    if target is None:
        raise UsageError("Name the file to write, ending in .csv, .jsonl or .warc.gz.")
    require_replaceable(target)
    form = format_named_by(target)
    if call.args.since is not None and form is not ExportFormat.PAGES:
        raise UsageError("--since is for JSON Lines. Name a file that ends in .jsonl.")
    if form is ExportFormat.ARCHIVE:
        _export_archive(call, target)
    elif call.args.against:
        raise UsageError("--against is for archives. Name a file that ends in .warc.gz.")
    elif form is ExportFormat.URLS:
        _export_urls(call, target)
    else:
        _export_pages(call, target)


def publish(call: Invocation) -> int:
    from onefold.export import publishing
    from onefold.export.remote import RemoteIndex

    index = RemoteIndex(call.args.index, os.environ)
    with Store(call.data) as store, StatusLine(call.err) as status:
        summary = publishing.publish(
            store,
            index,
            lambda done, total: status.show(f"publishing  {done:,} of {total:,}"),
            public=call.args.public,
        )
    for url, cause in list(summary.failed.items())[:_FAILURES_SHOWN]:
        call.err.line(f"{url} was refused: {cause}")
    if call.json:
        call.out.json(summary)
    elif summary.written or summary.removed or summary.failed:
        call.out.line(
            f"Wrote {counted(summary.written, 'page')} to {summary.index}, and removed {summary.removed:,}.",
            f" {len(summary.failed):,} failed, and the next run tries again." if summary.failed else "",
        )
    else:
        call.out.line(f"{summary.index} is up to date.")
    return 1 if summary.failed else 0


def _export_urls(call: Invocation, target: Path) -> None:
    from onefold.export.feed import export_urls

    with Store(call.data) as store:
        rows = export_urls(store, target, public=call.args.public, bom=call.args.bom).rows
    if call.json:
        call.out.json({"file": str(target), "rows": rows})
    else:
        call.out.line(f"Wrote {counted(rows, 'URL')} to {target}.")


def _export_pages(call: Invocation, target: Path) -> None:
    from onefold.export.feed import export_pages
    from onefold.search.reports.times import microseconds

    since = None if call.args.since is None else microseconds(call.args.since)
    with Store(call.data) as store, StatusLine(call.err) as status:
        summary = export_pages(
            store,
            target,
            since,
            lambda done, total: status.show(f"writing  {done:,} of {total:,} pages"),
            public=call.args.public,
        )
    if call.json:
        call.out.json(summary)
        return
    removals = "" if since is None else f" and {counted(summary.removed, 'removal')}"
    call.out.line(f"Wrote {counted(summary.rows - summary.removed, 'page')}{removals} to {target}.")
    call.out.line(f"For what changes from here on, export with --since {summary.until}")


def _export_archive(call: Invocation, target: Path) -> None:
    from onefold.run.archiving import export_archive

    with StatusLine(call.err) as status:
        summary = export_archive(
            call.data,
            call.args.config,
            target,
            against=call.args.against,
            public=call.args.public,
            on_progress=lambda done, total: status.show(f"writing  {done:,} of {total:,} captures"),
        )
    for warning in summary.warnings:
        call.err.line(call.advice(warning))
    if call.json:
        call.out.json(summary)
        return
    records = f"{counted(summary.responses, 'response')} and {counted(summary.revisits, 'revisit')}"
    call.out.line(f"Wrote {records} to {target} ({size(summary.bytes)}).")
    if summary.repeats:
        call.out.line()
        print_repeats(call.out, summary.repeats)


def pagefind(call: Invocation) -> None:
    from onefold.export.pagefind import export_pagefind

    args = call.args
    if args.file is None:
        raise UsageError("Name the folder to write, such as site/pagefind.")
    if args.since is not None or args.against:
        raise UsageError("A Pagefind bundle is written whole, so it takes neither --since nor --against.")
    with Store(call.data) as store, StatusLine(call.err) as status:
        bundle = export_pagefind(
            store, args.file, lambda done, total: status.show(f"writing  {done:,} of {total:,} pages")
        )
    if call.json:
        call.out.json(bundle)
        return
    left_out = f", and left out {counted(bundle.left_out, 'private page')}" if bundle.left_out else ""
    call.out.line(f"Wrote {counted(bundle.rows, 'page')} to {bundle.file}{left_out}.")
    if len(languages := [code for code in bundle.languages if code]) > 1:
        call.out.line(f"A page searches the language of its <html lang>: {', '.join(languages)}.")
    call.out.line("Serve the folder as /pagefind/, and put this where the search box should be:")
    for line in _PAGEFIND_BOX.splitlines():
        call.out.line(line)

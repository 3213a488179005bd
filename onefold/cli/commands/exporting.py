"""`export`."""

from pathlib import Path

from onefold.cli.amounts import counted, size
from onefold.cli.commands.figures import print_repeats
from onefold.cli.invocation import Invocation
from onefold.cli.progress import StatusLine
from onefold.search.reports.export import canonicals_jsonl, urls_csv, write_lines
from onefold.store.errors import UsageError


def export(call: Invocation) -> None:
    target: Path | None = call.args.file
    if target is None and call.args.against:
        raise UsageError("Name the file to write before --against, which takes all the names after it.")
    if target is None:
        raise UsageError("Name the file to write, ending in .csv, .jsonl or .warc.gz.")
    name = target.name.lower()
    if name.endswith((".warc.gz", ".warc")):
        _export_archive(call, target)
    elif not name.endswith((".csv", ".jsonl")):
        raise UsageError(
            f"Cannot tell which format {target} should have. End it in .csv, .jsonl or .warc.gz."
        )
    elif call.args.against:
        raise UsageError("--against is for archives. Name a file that ends in .warc.gz.")
    else:
        _export_rows(call, target, as_csv=name.endswith(".csv"))


def _export_rows(call: Invocation, target: Path, *, as_csv: bool) -> None:
    with call.tables() as tables:
        lines = write_lines(target, urls_csv(tables) if as_csv else canonicals_jsonl(tables))
    rows = lines - 1 if as_csv else lines  # less the header
    if call.json:
        call.out.json({"file": str(target), "rows": rows})
    else:
        call.out.line(f"Wrote {counted(rows, 'URL' if as_csv else 'page')} to {target}.")


def _export_archive(call: Invocation, target: Path) -> None:
    from onefold.run.archiving import export_archive

    with StatusLine(call.err) as status:
        summary = export_archive(
            call.data,
            call.args.config,
            target,
            against=call.args.against,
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

"""Runs `fixes` and `map`, which write redirects and canonicals for a web server."""

from collections import Counter

from onefold.cli.amounts import counted, percent
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import bold, dim, link
from onefold.search.reports.export import with_bom
from onefold.search.reports.fixes import formats
from onefold.search.reports.fixes.relaunch import MAP_FORMATS, Confidence, map_lines, redirect_map
from onefold.store.errors import UsageError

_HEADINGS = {
    Confidence.SURE: "Sure",
    Confidence.LIKELY: "Likely: check these, since no file holds them",
    Confidence.NONE: "With no successor",
}


def fixes(call: Invocation) -> None:
    args = call.args
    call.check_format({"--format": args.format}, is_csv=args.format == "csv")
    if args.part and args.format != "sitemap":
        raise UsageError("--part is for a sitemap. Add --format sitemap.")
    with call.tables() as tables:
        lines = formats.lines_of(tables, args.format, args.host, args.part) if args.format else None
        found = [] if lines else formats.fixes(tables, args.host)
    if lines:
        call.out.file(with_bom(lines, wanted=args.bom))
        return
    for fix in found:
        if call.json:
            call.out.json(fix)
        else:
            call.out.line(f"{fix.action:<10}", link(fix.url), dim(f"  -> {fix.target}"))
    if not call.json:
        as_file = call.command("fixes", *(["--host", args.host] if args.host else []), "--format", "F")
        call.out.line(f"{counted(len(found), 'fix', 'fixes')}. As a file: {as_file}")
        call.out.line(dim(f"F is one of {', '.join(formats.FORMATS)}."))


def map_(call: Invocation) -> None:
    args, out = call.args, call.out
    call.check_format({"--format": args.format}, is_csv=args.format == "csv")
    with call.tables() as tables:
        rows = redirect_map(tables, args.old, args.new, args.address)
    counts = Counter(row.confidence for row in rows)
    sure, likely, lost = (counts[each] for each in Confidence)
    summary = (
        f"{counted(len(rows), 'old URL')}: {sure:,} sure, {likely:,} likely, {lost:,} with no successor."
    )
    if args.format:
        out.file(with_bom(map_lines(rows, args.format), wanted=args.bom))
        call.err.line(f"{summary} The file holds the sure pairs alone.")
        return
    for at, row in enumerate(rows):
        if call.json:
            out.json(row)
            continue
        if not at or rows[at - 1].confidence != row.confidence:
            out.line(bold(f"{_HEADINGS[row.confidence]} ({counts[row.confidence]:,})"))
        out.line("  ", link(row.url))
        if row.target:
            target = "stays where it is" if row.target == row.url else f"-> {row.target}"
            out.line(f"    {target}", dim(f"  {row.evidence}, {percent(row.similarity or 0)}. {row.detail}"))
    if not call.json:
        as_file = call.command("map", args.old, args.new, *(["--as", args.address] if args.address else []))
        out.line(f"{summary} As a file: {as_file} --format F")
        out.line(dim(f"F is one of {', '.join(MAP_FORMATS)}."))

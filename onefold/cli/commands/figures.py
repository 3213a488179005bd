"""Runs `stats`, and prints the report on repeated payloads, which `export --against` shows too."""

from onefold.cli.amounts import changes_of, counted, duration, moment, percent, size
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import Part, Terminal, bold, dim
from onefold.search.reports import stats as report
from onefold.search.reports.urls import MARKS, UrlMark
from onefold.search.reports.wording import meaning
from onefold.store.archive.repeats import RepeatCounts, Repeats

_LISTED = 5


def stats(call: Invocation) -> None:
    with call.tables() as tables:
        figures = report.stats(tables)
    out = call.out
    if call.json:
        out.json(figures)
        return
    out.line(bold(f"Where the {counted(figures.urls, 'URL')} went"))
    rows: list[tuple[Part, ...]] = []
    for state, count in figures.states.items():
        rows.append((state, f"{count:,}", out.bar(count / (figures.urls or 1))))
        for reason, part in figures.reasons.get(state, {}).items():
            rows.append((dim(f"  {reason}"), dim(f"{part:,}"), dim(meaning(state, reason))))
    out.table(rows, "<><")
    out.line()
    _print_totals(out, figures)
    out.line()
    print_repeats(out, figures.repeats)
    out.line()
    out.line(f"For the URLs behind a number: {call.command('urls', '--state', 'S', '--reason', 'R')}")


def _print_totals(out: Terminal, figures: report.Stats) -> None:
    if figures.seeds:
        more = f" and {len(figures.seeds) - _LISTED:,} more" if len(figures.seeds) > _LISTED else ""
        out.field("Seeds", ", ".join(figures.seeds[:_LISTED]), more)
    fetched = f"{counted(figures.fetched, 'URL')}, {size(figures.bytes_fetched)}"
    out.field(
        "Fetched", f"{fetched} in their latest bodies; {counted(figures.requests, 'capture')} in all runs"
    )
    if figures.stale:
        out.field("Stale", f"{counted(figures.stale, 'URL')} {MARKS[UrlMark.STALE]}")
    if len(figures.hosts) > 1:
        largest = list(figures.hosts.items())[:_LISTED]
        rest = len(figures.hosts) - len(largest)
        named = ", ".join(f"{host} ({count:,})" for host, count in largest)
        out.field("Largest hosts", named, f" and {rest:,} more, which --json lists" if rest else "")
    if figures.clusters:
        out.field(
            "Clusters",
            f"{figures.clusters:,} with duplicates; the largest has {figures.largest_cluster:,} URLs",
        )
    if figures.families:
        out.field("Families", f"{figures.families:,} of pages that are alike and not the same")
    out.field("Folded", f"{size(figures.duplicate_bytes)} of fetched duplicates, kept out of the index")
    out.field(
        "Saved",
        counted(figures.fetches_saved, "fetch", "fetches"),
        f" and about {size(figures.bytes_saved)}" if figures.bytes_saved else "",
        f", by {counted(figures.rules, 'rule')} and {counted(figures.traps, 'trap')}",
    )
    if run := figures.last_run:
        ending = run.ended or "not finished"
        out.field("Last run", f"{run.command} at {moment(run.started)}, {duration(run.seconds)}, {ending}")
        out.field("", changes_of(run) or "nothing changed")


def print_repeats(out: Terminal, repeats: Repeats) -> None:
    out.paragraph(bold("Repeated payloads"), f", against {repeats.baseline_words}")
    out.line(
        f"  {repeats.repeated_urls:,} of {counted(repeats.payloads, 'payload')}, "
        f"{size(repeats.repeated_bytes)} of {size(repeats.payload_bytes)}"
    )
    if not repeats.repeated_urls:
        return
    rows: list[tuple[Part, ...]] = [tuple(map(dim, ("", "", "URLs", "share", "bytes", "share")))]
    if len(repeats.media_types) > 1:
        rows += _class_rows("all types", repeats, with_empty=True)
        for name, classes in repeats.media_types.items():
            rows += _class_rows(name, classes, with_empty=False)
    else:
        rows += _class_rows(next(iter(repeats.media_types), ""), repeats, with_empty=True)
    out.table(rows, "<<>>>>")
    beyond = repeats.beyond_exact_url
    out.paragraph(
        f"Matching whatever the URL finds {counted(beyond.urls, 'payload')} and {size(beyond.bytes)} "
        f"beyond the exact URL: {percent(beyond.byte_share)} of the repeated bytes.",
        indent="  ",
    )


def _class_rows(name: str, classes: RepeatCounts, *, with_empty: bool) -> list[tuple[Part, ...]]:
    kinds = {
        "exact URL": classes.exact_url,
        "canonical URL": classes.canonical_url,
        "digest only": classes.digest_only,
    }
    shown = [(kind, each) for kind, each in kinds.items() if each.urls or with_empty]
    return [
        (
            "" if at else name,
            kind,
            f"{each.urls:,}",
            percent(each.url_share),
            size(each.bytes),
            percent(each.byte_share),
        )
        for at, (kind, each) in enumerate(shown)
    ]

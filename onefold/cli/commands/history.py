"""Runs `changes`, which lists what the crawls have changed."""

from onefold.cli.amounts import counted, moment
from onefold.cli.commands.auditing import SHOWN, print_some
from onefold.cli.diffs import print_diff
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import bold, dim, link
from onefold.search.reports.export import with_bom
from onefold.search.reports.history import changes as history
from onefold.search.reports.history.kinds import CHANGE_KINDS, PAGE_KINDS, change_kind
from onefold.search.reports.times import microseconds
from onefold.store.errors import UsageError
from onefold.store.tables import Tables


def changes(call: Invocation) -> None:
    args = call.args
    call.check_format({"--csv": args.csv}, is_csv=args.csv)
    if args.url:
        _page_change(call)
        return
    since = None if args.since is None else microseconds(args.since)
    wanted = history.ChangeFilter(change_kind(args.kind), args.host, since)
    with call.tables() as tables:
        if args.csv:
            call.out.file(with_bom(history.changes_csv(tables, wanted), wanted=args.bom))
        elif call.json:
            for change in history.changes(tables, wanted):
                call.out.json(change)
        else:
            _print_changes(call, tables, wanted)


def _print_changes(call: Invocation, tables: Tables, wanted: history.ChangeFilter) -> None:
    out, args, counts = call.out, call.args, history.count_changes(tables, wanted)
    if (start := history.start_of(tables, wanted)) is None:
        out.line(call.advice(history.NO_HISTORY))
        return
    given = {"--host": args.host, "--since": args.since}
    same = [part for flag, value in given.items() if value for part in (flag, value)]
    for kind, count in counts.items():
        out.line(bold(f"{CHANGE_KINDS[kind]} ({count:,})"))
        for change in history.changes(
            tables, wanted._replace(kind=kind), slice(None if args.kind else SHOWN)
        ):
            when = f"  {moment(change.time or 0)}" if args.since else ""
            out.line("  ", link(change.url), dim(f"  {change.title or ''}{when}"))
            if change.detail:
                out.paragraph(change.detail, indent="    ")
            print_some(out, change.urls, len(change.urls))
        if count > SHOWN and not args.kind:
            out.line(f"  and {count - SHOWN:,} more: {call.command('changes', '--kind', kind, *same)}")
        out.line()
    total = counted(sum(counts.values()), "change")
    if args.since:
        out.line(f"{total} since {moment(start / 1e6)}.")
    else:
        out.line(f"{total} in the latest run that changed anything, of {moment(start / 1e6)}.")
        out.line(f"For earlier ones: {call.command('changes', '--since', '7d', *same)}")
    if not counts.keys().isdisjoint(PAGE_KINDS):
        out.line(f"For a page's diff: {call.command('changes', 'URL')}")


def _page_change(call: Invocation) -> None:
    args = call.args
    if args.csv or args.host or args.since or args.kind:
        raise UsageError(
            "A URL shows that page's latest change. Leave out --csv, --host, --kind and --since."
        )
    with call.tables() as tables:
        change = history.page_change(tables, args.url, page=None)
    if call.json:
        call.out.json(change)
        return
    call.out.line(link(change.url))
    when = f" in the run of {moment(change.time)}" if change.time else ""
    call.out.paragraph(bold(f"{change.kind.capitalize()}{when}. "), change.detail or "")
    if change.diff:
        call.out.line(dim("A is its text before that run, and B its text now."))
        call.out.line()
        print_diff(call.out, change.diff, None)

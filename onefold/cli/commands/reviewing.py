"""Runs `review`, which lists the close calls of folding."""

from onefold.cli.amounts import counted, percent
from onefold.cli.diffs import print_diff
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import bold, dim, link
from onefold.search.reports.close_calls import CallSide, CloseCall, candidates, close_call
from onefold.search.reports.diff import Diff


def review(call: Invocation) -> None:
    with call.tables() as tables:
        chosen = [each for each in candidates(tables) if call.args.side in (None, each.side)]
        calls = [close_call(tables, each) for each in chosen[: call.args.limit]]
    for each in calls:
        if call.json:
            call.out.json(each)
        else:
            _print_call(call, each)
    if not call.json:
        call.out.line(f"{len(calls):,} of {counted(len(chosen), 'close call')} shown, the closest first.")


def _print_call(call: Invocation, close: CloseCall) -> None:
    out, is_folded = call.out, close.side == CallSide.FOLDED
    side = "Folded" if is_folded else "Kept apart"
    out.line(bold(f"{side}, main texts {percent(close.similarity or 0)} alike"))
    out.line("  A  ", link(close.other), dim(f"  {close.other_title or ''}"))
    out.line("  B  ", link(close.url), dim(f"  {close.title or ''}"))
    out.paragraph(close.explanation, indent="  ")
    out.line()
    print_diff(out, Diff(False, close.largest), None)
    if close.more:
        whole = call.command("why", close.other, close.url, "--full")
        out.line(dim(f"  And {counted(close.more, 'more difference')}: {whole}"))
    remedy = ("split", close.url, "--from", close.other) if is_folded else ("merge", close.other, close.url)
    out.line(f"  If that is wrong: {call.command(*remedy)}")
    out.line()

"""Runs `queries`, which shows what visitors searched for."""

from datetime import date

from onefold.cli.amounts import counted
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import bold, dim
from onefold.search.visitors.querylog import QueryCount, QueryLog
from onefold.store.store import Store


def queries(call: Invocation) -> None:
    with Store(call.data) as store:
        report = QueryLog(store.path).report(date.today(), limit=call.args.limit, days=call.args.days)
    out = call.out
    if call.json:
        out.json(report)
        return
    if not report.searches:
        out.line(call.advice("No searches so far. `onefold serve --visitors` counts them."))
        return
    out.line(f"Visitors made {counted(report.searches, 'search', 'searches')}.")
    lists = {
        "Commonest": report.commonest,
        "Nothing found": report.no_hits,
        "Nothing chosen": report.no_clicks,
    }
    for heading, counts in lists.items():
        if counts:
            rows = [
                (f"{each.searches:,}", f"{each.hits:,}", f"{each.clicks:,}", _named(each)) for each in counts
            ]
            out.line()
            out.line(bold(heading))
            out.table([tuple(map(dim, ("searches", "results", "clicks", "query"))), *rows], ">>><")


def _named(count: QueryCount) -> str:
    return f"{count.query} (shown instead: {count.instead})" if count.instead else count.query

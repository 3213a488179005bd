"""Runs `check` and `compact`."""

from onefold.cli.amounts import counted, size
from onefold.cli.invocation import Invocation
from onefold.store.store import Store


def check(call: Invocation) -> int:
    from onefold.run import checking

    problems = checking.check(call.data)
    if call.json:
        call.out.json({"ok": not problems, "problems": problems})
    elif problems:
        for problem in problems:
            call.out.line(problem)
        call.out.line(f"{counted(len(problems), 'disagreement')}. To mend: {call.command('rebuild')}")
    else:
        call.out.line("The store, the clusters and the index agree.")
    return 1 if problems else 0


def compact(call: Invocation) -> None:
    with Store(call.data) as store:
        before, after = store.compact()
    if call.json:
        call.out.json({"bytes_before": before, "bytes_after": after})
    else:
        call.out.line(f"The store took {size(before)} and now takes {size(after)}.")

"""Runs `forget`, which shows what it would erase and asks first."""

import sys

from onefold.cli.amounts import counted
from onefold.cli.invocation import Invocation
from onefold.run import forgetting, overriding
from onefold.run.forgetting import Forgetting
from onefold.store.errors import OnefoldError
from onefold.store.store import Store

_LISTED = 20


def forget(call: Invocation) -> None:
    if call.args.undo:
        _undo(call)
        return
    with Store(call.data) as store:
        _announce(call, forgetting.preview(store, call.args.urls))
        if not call.args.yes:
            _ask(call)
        done = forgetting.forget(store, call.args.urls)
    if call.json:
        call.out.json(done)
        return
    call.out.line(f"Erased {counted(done.pages, 'page')}. No crawl or import brings them back.")
    call.out.line("Earlier exports and backups still hold them; publish again to update another index.")
    call.out.line(f"To let them be fetched again: {call.command('forget', *call.args.urls, '--undo')}")


def _announce(call: Invocation, plan: Forgetting) -> None:
    call.err.line(f"This erases all that is stored of {counted(len(plan.urls), 'URL')}, for good:")
    _list(call, plan.urls)
    if plan.copies:
        call.err.line("These hold the same page, or once did, and stay unless you name them too:")
        _list(call, plan.copies)


def _list(call: Invocation, urls: list[str]) -> None:
    for url in urls[:_LISTED]:
        call.err.line(f"  {url}")
    if len(urls) > _LISTED:
        call.err.line(f"  and {len(urls) - _LISTED:,} more")


def _ask(call: Invocation) -> None:
    call.err.line("Go on? [y/N]")
    call.err.flush()
    if sys.stdin is None or sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise OnefoldError("Nothing was erased. Answer y, or give --yes.")


def _undo(call: Invocation) -> None:
    with Store(call.data) as store:
        applied = [overriding.override(store, "forget", [each], undo=True) for each in call.args.urls]
    if call.json:
        call.out.json({"kind": "forget", "urls": call.args.urls, "undo": True, "applied": all(applied)})
    else:
        call.out.line(f"No longer forgotten. To fetch them again: {call.command('crawl')}")

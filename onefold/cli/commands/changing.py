"""Runs the commands that make and undo overrides: `pin`, `split`, `merge`, `rules --off` and `overrides`."""

from onefold.cli.invocation import Invocation
from onefold.cli.terminal import Part, bold, dim, link
from onefold.run import overriding
from onefold.search.reports.overrides import OverrideRow, describe, latest_note, overrides
from onefold.search.reports.why import why
from onefold.store.reasons import UrlState
from onefold.store.store import Store

_LEFT_FOR_THE_WRITER = "Noted. The command that is now writing to the folder will apply it in a moment."


def override(call: Invocation) -> None:
    kind, urls, undo = call.args.command, call.args.urls, call.args.undo
    if other := vars(call.args).get("other"):
        urls = [*urls, other]
    with Store(call.data) as store:
        applied = overriding.override(store, kind, urls, undo=undo)
        with store.read() as tables:
            stories = [why(tables, url) for url in urls]
            note = None if undo else latest_note(tables, kind)
    if call.json:
        call.out.json(
            {"kind": kind, "urls": [story.url for story in stories], "undo": undo, "applied": applied}
        )
    elif not applied:
        call.out.line(_LEFT_FOR_THE_WRITER)
    else:
        for story in stories:
            call.out.line(link(story.url))
            call.out.line(f"  {story.summary}")
        if note:
            call.out.line(note)
        if any(story.state == UrlState.QUEUED for story in stories):
            call.out.line(f"The {kind} takes effect once it is fetched: {call.command('crawl')}")
        if not undo:
            call.out.line(f"To take it back: {call.command(kind, *call.args.urls, '--undo')}")


def decisions(call: Invocation) -> None:
    if call.args.undo is not None:
        _undo_by_id(call)
        return
    with call.tables() as tables:
        rows = overrides(tables)
    for row in rows:
        if call.json:
            call.out.json(row)
        else:
            call.out.paragraph(*decision_parts(row), indent=f"{row.id:>6}  ", hanging=" " * 8)
    if not call.json:
        undo = f"To take one back: {call.command('overrides', '--undo', 'ID')}"
        call.err.line(undo if rows else "You have decided nothing in this folder.")


def decision_parts(row: OverrideRow) -> list[Part]:
    return [row.description, bold("" if row.in_force else " Not in force."), dim(f" {row.note or ''}")]


def _undo_by_id(call: Invocation) -> None:
    with Store(call.data) as store:
        undone, applied = overriding.undo_by_id(store, call.args.undo)
    if call.json:
        call.out.json({"kind": undone.kind, "subjects": undone.subjects, "undo": True, "applied": applied})
    else:
        call.out.line(f"Undone: {describe(undone)}" if applied else _LEFT_FOR_THE_WRITER)


def switch_rule(call: Invocation) -> None:
    on = call.args.on is not None
    rule = call.args.on if on else call.args.off
    with Store(call.data) as store:
        applied = overriding.override(store, "rule-off", [rule], undo=on)
    if call.json:
        call.out.json({"rule": rule, "off": not on, "applied": applied})
    elif not applied:
        call.out.line(_LEFT_FOR_THE_WRITER)
    elif on:
        call.out.line(f"Rule {rule} is on again.")
    else:
        call.out.line(f"Rule {rule} is off. To fetch what it skipped: {call.command('crawl')}")

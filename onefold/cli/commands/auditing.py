"""`audit`, `fixes` and `changes`: what an owner should act on."""

from collections.abc import Collection
from itertools import groupby

from onefold.cli.amounts import counted, moment
from onefold.cli.diffs import print_diff
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import Terminal, bold, dim, link
from onefold.search.reports.audit import survey
from onefold.search.reports.audit.findings import KINDS, Finding, of_kind
from onefold.search.reports.export import audit_csv, with_bom
from onefold.search.reports.fixes import formats, plan
from onefold.search.reports.history import changes as history
from onefold.search.reports.history.baseline import baseline_time
from onefold.store.errors import UsageError

_SHOWN = 20  # of each kind
_URLS_SHOWN = 3


def audit(call: Invocation) -> None:
    args = call.args
    _check_form(call, is_csv=args.csv, is_file=args.csv)
    _check_kind(args.kind, KINDS)
    with call.tables() as tables:
        findings, blind_spot = of_kind(survey.audit(tables), args.kind), survey.blind_spot(tables)
    if args.csv:
        call.out.file(with_bom(audit_csv(findings), wanted=args.bom))
    elif call.json:
        for finding in findings:
            call.out.json(finding)
    elif findings:
        for kind, group in groupby(findings, lambda finding: finding.kind):
            _print_findings(call, kind, list(group))
        in_full = call.command("audit", "--csv")
        call.out.line(f"{counted(len(findings), 'finding')}. For all in full: {in_full}")
    else:
        call.out.line(
            "No finding so far." if blind_spot else f"Nothing {'of this kind ' * bool(args.kind)}to fix."
        )
    if blind_spot:
        (call.err if args.csv or call.json else call.out).line(call.advice(blind_spot))


def _print_findings(call: Invocation, kind: str, findings: list[Finding]) -> None:
    out, words, shown = call.out, KINDS[kind], findings[: None if call.args.kind else _SHOWN]
    out.line(bold(f"{words.heading} ({len(findings):,})"), dim(f"  {call.advice(words.remedy)}"))
    for finding in shown:
        out.line("  ", link(finding.url))
        out.paragraph(finding.detail, indent="    ")
        for hop in finding.chain[1:]:
            out.line(f"    -> {hop}")
        if finding.target and not finding.chain:
            out.line(f"    {words.target} {'itself' if finding.target == finding.url else finding.target}")
        _print_some(out, [f"and {url}" for url in finding.pages[1:]])
        if finding.anchors:
            _print_some(
                out, [f"linked from {url}" + (f' as "{text}"' if text else "") for url, text in finding.links]
            )
        else:
            _print_some(out, [f"listed in {url}" for url in finding.sources])
    if len(findings) > len(shown):
        out.line(f"  and {len(findings) - len(shown):,} more: {call.command('audit', '--kind', kind)}")
    out.line()


def _print_some(out: Terminal, lines: list[str]) -> None:
    for line in lines[:_URLS_SHOWN]:
        out.line(dim(f"    {line}"))
    if len(lines) > _URLS_SHOWN:
        out.line(dim(f"    and {len(lines) - _URLS_SHOWN:,} more"))


def fixes(call: Invocation) -> None:
    args = call.args
    _check_form(call, is_csv=args.format == "csv", is_file=bool(args.format))
    if args.part and args.format != "sitemap":
        raise UsageError("--part is for a sitemap. Add --format sitemap.")
    with call.tables() as tables:
        lines = formats.lines_of(tables, args.format, args.host, args.part) if args.format else None
        found = [] if lines else plan.fixes(tables, args.host)
    if lines:
        call.out.file(with_bom(lines, wanted=args.bom))
        return
    for fix in found:
        if call.json:
            call.out.json(fix)
        else:
            call.out.line(f"{fix.action:<10}", link(fix.url), dim(f"  -> {fix.target}"))
    if not call.json:
        call.out.line(
            f"{counted(len(found), 'fix', 'fixes')}. As a file: {call.command('fixes', '--format', 'F')}"
        )
        call.out.line(dim(f"F is one of {', '.join(formats.FORMATS)}."))


def changes(call: Invocation) -> None:
    if call.args.url:
        _page_change(call)
        return
    out, wanted = call.out, call.args.kind
    _check_kind(wanted, history.CHANGE_KINDS)
    with call.tables() as tables:
        since = baseline_time(tables)
        found = [change for change in history.changes(tables) if wanted in (None, change.kind)]
    if call.json:
        for change in found:
            out.json(change)
        return
    if since is None:
        out.line(call.advice(history.NO_BASELINE))
        return
    for kind, group in groupby(found, lambda change: change.kind):
        _print_changes(call, kind, list(group))
    out.line(f"{counted(len(found), 'change')} since the run of {moment(since)} began.")
    if any(change.kind in history.PAGE_KINDS for change in found):
        out.line(f"For a page's diff: {call.command('changes', 'URL')}")


def _print_changes(call: Invocation, kind: str, found: list[history.Change]) -> None:
    out, shown = call.out, found[: None if call.args.kind else _SHOWN]
    out.line(bold(f"{history.CHANGE_KINDS[kind]} ({len(found):,})"))
    for change in shown:
        out.line("  ", link(change.url), dim(f"  {change.title or ''}"))
        if change.detail:
            out.paragraph(change.detail, indent="    ")
        _print_some(out, change.urls)
    if len(found) > len(shown):
        out.line(f"  and {len(found) - len(shown):,} more: {call.command('changes', '--kind', kind)}")
    out.line()


def _page_change(call: Invocation) -> None:
    with call.tables() as tables:
        change = history.page_change(tables, call.args.url, page=None)
    if call.json:
        call.out.json(change)
        return
    call.out.line(link(change.url))
    call.out.paragraph(bold(f"{change.kind.capitalize()}. "), change.detail or "")
    if change.diff:
        call.out.line(dim("A is its text before the run, and B its text now."))
        call.out.line()
        print_diff(call.out, change.diff, None)


def _check_form(call: Invocation, *, is_csv: bool, is_file: bool) -> None:
    if call.json and is_file:
        raise UsageError(
            f"Choose {'--csv' if call.args.command == 'audit' else '--format'} or --json, not both."
        )
    if call.args.bom and not is_csv:
        raise UsageError("--bom is for CSV. Ask for CSV too, or leave it out.")


def _check_kind(kind: str | None, kinds: Collection[str]) -> None:
    if kind and kind not in kinds:
        raise UsageError(f"There is no kind {kind!r}. Choose from {', '.join(kinds)}.")

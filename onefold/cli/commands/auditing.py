"""Runs `audit`, which lists what a site's owner should fix, and `accept`."""

from collections import Counter
from contextlib import suppress

from onefold.cli.amounts import counted
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import Terminal, bold, dim, link
from onefold.search.reports.audit import survey
from onefold.search.reports.audit.files import audit_csv, audit_json, read_baseline
from onefold.search.reports.audit.findings import Finding
from onefold.search.reports.audit.kinds import FINDING_KINDS, Severity, kinds_named
from onefold.search.reports.audit.report import Audit, FindingFilter
from onefold.search.reports.export import with_bom
from onefold.search.reports.sites import require_crawled
from onefold.store.errors import OnefoldError
from onefold.store.store import Store

SHOWN = 20  # Findings or changes of each kind.
URLS_SHOWN = 3
_NOTES_SHOWN = 3


def audit(call: Invocation) -> int:
    args = call.args
    is_html = args.html is not None
    call.check_format({"--csv": args.csv, "--html": is_html}, is_csv=args.csv)
    wanted = FindingFilter(kinds_named(args.kind), args.host, args.accepted)
    fatal = kinds_named(args.fail_on, or_graver=True) if args.fail_on is not None else None
    with call.tables() as tables:
        require_crawled(tables, args.host)
        if fatal and not len(tables.clusters):
            raise OnefoldError("The folder holds no page, so nothing was audited. `onefold urls` says why.")
        report, holds_private = survey.audit(tables), tables.holds_private
    remarks = report.untested(args.host)
    if args.baseline:
        known = report.keep_what_is_new(read_baseline(args.baseline))
        remarks.insert(0, f"Left out as known from {args.baseline}: {counted(known, 'finding')}.")
    failing = report.total(FindingFilter(fatal, args.host)) if fatal else 0
    with suppress(BrokenPipeError):  # --fail-on must hold even if the reader stops early, as `head` does.
        if args.csv:
            call.out.file(with_bom(audit_csv(report, wanted), wanted=args.bom))
        elif is_html:
            _write_html(call, report, wanted, remarks, private=holds_private)
        elif call.json:
            call.out.file(audit_json(report, wanted))
        else:
            _print_report(call, report, wanted)
        for remark in remarks:
            (call.err if args.csv or is_html or call.json else call.out).paragraph(call.advice(remark))
        if failing:
            call.err.line(f"The audit failed: --fail-on {args.fail_on} covers {counted(failing, 'finding')}.")
    return 1 if failing else 0


def _write_html(
    call: Invocation, report: Audit, wanted: FindingFilter, remarks: list[str], *, private: bool
) -> None:
    from onefold.export.feed import write_lines
    from onefold.search.web.pages.audit import standalone_report

    html = standalone_report(report, wanted, remarks)
    if call.args.html is True:
        call.out.file([html])
    else:
        write_lines(call.args.html, [html], private=private)


def _print_report(call: Invocation, report: Audit, wanted: FindingFilter) -> None:
    args, out = call.args, call.out
    given = {"--host": args.host, "--baseline": args.baseline}
    same = [part for flag, value in given.items() if value for part in (flag, str(value))]
    same += ["--accepted"] * args.accepted
    counts, by_severity = report.counts(wanted), Counter[Severity]()
    for kind, count in counts.items():
        about = FINDING_KINDS[kind]
        by_severity[about.severity] += count
        shown = None if args.kind else _NOTES_SHOWN if about.severity == Severity.NOTE else SHOWN
        out.line(
            bold(f"{about.severity.capitalize()}: {about.heading} ({count:,})"),
            dim(f"  {call.advice(about.remedy)}"),
        )
        for finding in report.findings(
            wanted._replace(kinds=frozenset([kind])), slice(shown), URLS_SHOWN + 1
        ):
            _print_finding(out, finding)
        if shown and count > shown:
            out.line(f"  and {count - shown:,} more: {call.command('audit', '--kind', kind, *same)}")
        out.line()
    if counts:
        figures = ", ".join(counted(by_severity[each], each) for each in Severity)
        out.line(bold(f"{figures}."), f" For all in full: {call.command('audit', '--csv', *same)}")
        undo = ["--undo"] * args.accepted
        out.line(f"To {'reopen' if undo else 'accept'} one: {call.command('accept', 'ID', *undo)}")
    elif args.accepted:
        out.line("No finding is accepted.")
    else:
        what = f"Nothing {'new ' * bool(args.baseline)}{'of this kind ' * bool(args.kind)}to fix."
        out.line(what if report.is_finished else "No finding so far.")
    if not args.accepted and (accepted := report.total(wanted._replace(accepted=True))):
        out.line(
            f"Left out as accepted: {counted(accepted, 'finding')}. ",
            call.command("audit", "--accepted", *same),
        )


def _print_finding(out: Terminal, finding: Finding) -> None:
    about = FINDING_KINDS[finding.kind]
    out.line("  ", link(finding.url), dim(f"  [{finding.id}]"))
    out.paragraph(finding.detail, indent="    ")
    for hop in finding.chain[1:]:
        out.line(f"    -> {hop}")
    if finding.target and not finding.chain:
        out.line(f"    {about.target} {'itself' if finding.target == finding.url else finding.target}")
    if finding.pages:
        print_some(out, [f"likewise {url}" for url in finding.pages[1:]], finding.count - 1)
    else:
        sources = [f"{about.source} {url}" + (f' as "{text}"' if text else "") for url, text in finding.links]
        print_some(out, sources, finding.count)


def print_some(out: Terminal, lines: list[str], total: int) -> None:
    for line in lines[:URLS_SHOWN]:
        out.line(dim(f"    {line}"))
    if total > URLS_SHOWN:
        out.line(dim(f"    and {total - URLS_SHOWN:,} more"))


def accept(call: Invocation) -> None:
    from onefold.run.overriding import accept_findings

    args = call.args
    with Store(call.data) as store:
        for name, label, applied in accept_findings(store, args.ids, undo=args.undo):
            if call.json:
                call.out.json({"id": name, "finding": label, "undo": args.undo, "applied": applied})
            else:
                later = "" if applied else " The running command will apply that."
                call.out.line(f"{'Reopened' if args.undo else 'Accepted'} {label}.{later}")

"""`urls`, `clusters`, `rules` and `audit`."""

from itertools import groupby

from onefold.cli.amounts import counted, percent
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import Terminal, bold, dim, link
from onefold.search.reports import audit as auditing
from onefold.search.reports.clusters import ClusterFilter, ClusterRow, Duplicate, cluster_rows
from onefold.search.reports.export import audit_csv
from onefold.search.reports.rules import Example, RuleRow, rule_rows
from onefold.search.reports.urls import url_rows
from onefold.store.errors import UsageError

_DUPLICATES_SHOWN = 10
_FINDINGS_SHOWN = 20
_EXAMPLES_SHOWN = 2
_SOURCES_SHOWN = 3


def urls(call: Invocation) -> None:
    count = 0
    with call.tables() as tables:
        for row in url_rows(tables, call.args.state):
            count += 1
            if call.json:
                call.out.json(row)
            else:
                folded = f"  -> {row.canonical}" if row.state == "duplicate" else ""
                call.out.line(f"{row.state:<10}{row.reason or '-':<13} ", link(row.url), dim(folded))
    if not (count or call.json):
        call.err.line(f"No URL is {call.args.state or 'known'}.")


def clusters(call: Invocation) -> None:
    args, count = call.args, 0
    wanted = ClusterFilter(args.host, args.reason, args.min_size)
    with call.tables() as tables:
        for row in cluster_rows(
            tables, wanted, limit=args.limit, duplicates=None if call.json else _DUPLICATES_SHOWN
        ):
            count += 1
            if call.json:
                call.out.json(row)
            else:
                print_cluster(call.out, row)
    if call.json:
        return
    if count:
        call.out.line(f"{counted(count, 'cluster')} shown. For the evidence: {call.command('why', 'URL')}")
    else:
        call.out.line("No page has a duplicate." if wanted == ClusterFilter() else "No cluster matches.")


def print_cluster(out: Terminal, row: ClusterRow) -> None:
    out.paragraph(bold(row.title or "Untitled"), dim(f"  {row.size:,} URLs, cluster {row.cluster}"))
    out.line(f"  {'canonical':<11}", link(row.canonical))
    print_duplicates(out, row.duplicates, row.size - 1)
    out.line()


def print_duplicates(out: Terminal, duplicates: list[Duplicate], total: int) -> None:
    for duplicate in duplicates:
        out.line(f"  {duplicate.reason or '':<11}{duplicate.url}", dim(_likeness(duplicate)))
    if unlisted := total - len(duplicates):
        out.line(dim(f"  and {unlisted:,} more, which `clusters --json` lists"))


def _likeness(duplicate: Duplicate) -> str:
    similarity = duplicate.similarity
    return f"  {percent(similarity)} alike" if similarity and similarity < 1 else ""


def rules(call: Invocation) -> None:
    if call.args.off is not None or call.args.on is not None:
        from onefold.cli.commands.changing import switch_rule

        switch_rule(call)
        return
    with call.tables() as tables:
        rows = rule_rows(tables)
    for row in rows:
        if call.json:
            call.out.json(row)
        else:
            print_rule(call.out, row)
    if call.json:
        return
    if rows:
        call.out.line(f"To switch one off: {call.command('rules', '--off', 'ID')}")
    else:
        call.out.line("No URL rule has been learned and no trap found.")


def print_rule(out: Terminal, rule: RuleRow) -> None:
    out.paragraph(bold(rule.description))
    facts = [rule.origin, rule.state, f"{counted(rule.fetches_saved, 'fetch', 'fetches')} saved"]
    if rule.origin == "trap":
        facts.append(f"{counted(rule.support, 'page')} in it brought nothing new")
    elif rule.origin in ("guessed", "learned"):
        facts += counted(rule.support, "agreeing pair"), counted(rule.audits, "audit")
    out.paragraph(f"id {rule.id}: {', '.join(facts)}", indent="  ")
    _print_examples(out, "example", "=", rule.examples)
    _print_examples(out, "failed on", "!=", rule.counter_examples)
    out.line()


def _print_examples(out: Terminal, label: str, sign: str, examples: list[Example]) -> None:
    for example in examples[:_EXAMPLES_SHOWN]:
        out.line(dim(f"  {label:<10}{example.url}"))
        if example.twin:
            out.line(dim(f"  {sign:>9} {example.twin}"))
        if example.detail:
            out.line(dim(f"  {'':<10}{example.detail}"))


def audit(call: Invocation) -> None:
    if call.json and call.args.csv:
        raise UsageError("Choose --csv or --json, not both.")
    with call.tables() as tables:
        findings = auditing.audit(tables)
    if call.args.csv:
        call.out.file(audit_csv(findings))
    elif call.json:
        for finding in findings:
            call.out.json(finding)
    elif findings:
        for kind, group in groupby(findings, lambda finding: finding.kind):
            _print_findings(call.out, kind, list(group))
        call.out.line(
            f"{counted(len(findings), 'finding')}. For all in full: {call.command('audit', '--csv')}"
        )
    else:
        call.out.line("Nothing to fix.")


def _print_findings(out: Terminal, kind: str, findings: list[auditing.Finding]) -> None:
    out.line(bold(f"{auditing.KINDS[kind]} ({len(findings):,})"))
    for finding in findings[:_FINDINGS_SHOWN]:
        out.line("  ", link(finding.url))
        out.paragraph(finding.detail, indent="    ")
        for hop in finding.chain[1:]:
            out.line(f"    -> {hop}")
        if finding.target and not finding.chain:
            label = {"no-canonical": "should name", "canonical-overruled": "names"}.get(kind, "and")
            out.line(f"    {label} {'itself' if finding.target == finding.url else finding.target}")
        for source in finding.sources[:_SOURCES_SHOWN]:
            out.line(dim(f"    linked from {source}"))
        if len(finding.sources) > _SOURCES_SHOWN:
            out.line(dim(f"    and from {counted(len(finding.sources) - _SOURCES_SHOWN, 'more page')}"))
    if len(findings) > _FINDINGS_SHOWN:
        out.line(f"  and {len(findings) - _FINDINGS_SHOWN:,} more")
    out.line()

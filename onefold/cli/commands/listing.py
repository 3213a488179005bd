"""Runs the commands that list things: `urls`, `clusters` and `rules`."""

from onefold.cli.amounts import counted, listed_counts, percent
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import Terminal, bold, dim, link
from onefold.search.reports.clusters import ClusterFilter, ClusterRow, DuplicateRow, cluster_rows
from onefold.search.reports.families import FamilyRow, VariantRow, family_list
from onefold.search.reports.rules import Example, RuleRow, rule_rows
from onefold.search.reports.urls import UrlFilter, url_rows
from onefold.search.reports.wording import meaning
from onefold.store.errors import UsageError
from onefold.store.reasons import RuleOrigin, UrlState

_DUPLICATES_SHOWN = 10
_VARIANTS_SHOWN = 20
_EXAMPLES_SHOWN = 2


def urls(call: Invocation) -> None:
    args, count = call.args, 0
    wanted = UrlFilter(args.state, args.reason, args.host, args.exact, args.text, args.rule, args.only)
    with call.tables() as tables:
        for row in url_rows(tables, wanted):
            count += 1
            if call.json:
                call.out.json(row)
            else:
                fate = (
                    f"-> {row.canonical}"
                    if row.state == UrlState.DUPLICATE
                    else meaning(row.state, row.reason)
                )
                call.out.line(f"{row.state:<10}{row.reason or '-':<13} ", link(row.url), dim(f"  {fate}"))
    if not (count or call.json):
        call.err.line(
            f"No URL is {args.state or 'known'}." if wanted == UrlFilter(args.state) else "No URL matches."
        )


def clusters(call: Invocation) -> None:
    args, count = call.args, 0
    if args.variants:
        _families(call)
        return
    wanted = ClusterFilter(args.host, args.reason, args.min_size)
    with call.tables() as tables:
        families = len(tables.families)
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
    if families:
        listing = call.command("clusters", "--variants")
        call.out.line(f"{counted(families, 'family', 'families')} of pages that are only alike: {listing}")


def _families(call: Invocation) -> None:
    args = call.args
    if args.reason:
        raise UsageError("--reason is for duplicates. Variants have none, so leave it out.")
    with call.tables() as tables:
        shown = None if call.json else _VARIANTS_SHOWN
        rows, total = family_list(tables, args.host, args.min_size, slice(args.limit), shown)
    for row in rows:
        if call.json:
            call.out.json(row)
        else:
            call.out.paragraph(
                bold(row.title or "Untitled"), dim(f"  {row.size:,} variants, family {row.family}")
            )
            print_variants(call.out, row)
            call.out.line()
    if total and not call.json:
        compare = call.command("why", "URL", "OTHER")
        call.out.line(
            f"{len(rows):,} of {counted(total, 'family', 'families')} shown. To compare two: {compare}"
        )
    elif not call.json:
        call.out.line("No family matches." if args.host or args.min_size > 2 else "No page has a variant.")


def print_variants(out: Terminal, family: FamilyRow) -> None:
    out.table([(link(each.url), _set_apart_by(each)) for each in family.variants], "<<")
    if unlisted := family.size - len(family.variants):
        out.line(dim(f"  and {unlisted:,} more, which `clusters --variants --json` lists"))


def _set_apart_by(variant: VariantRow) -> str:
    labels = [label for label in variant.editions if label not in variant.difference]
    return " · ".join(filter(None, (*labels, variant.difference))) or "-"


def print_cluster(out: Terminal, row: ClusterRow) -> None:
    out.paragraph(bold(row.title or "Untitled"), dim(f"  {row.size:,} URLs, cluster {row.cluster}"))
    out.line(f"  {'canonical':<11}", link(row.canonical))
    print_duplicates(out, row.duplicates, row.size - 1)
    out.line()


def print_duplicates(out: Terminal, duplicates: list[DuplicateRow], total: int) -> None:
    for duplicate in duplicates:
        out.line(f"  {duplicate.reason or '':<11}{duplicate.url}", dim(_likeness(duplicate)))
    if unlisted := total - len(duplicates):
        out.line(dim(f"  and {unlisted:,} more, which `clusters --json` lists"))


def _likeness(duplicate: DuplicateRow) -> str:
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
        call.out.line(f"For what one skipped: {call.command('urls', '--rule', 'ID')}")
        call.out.line(f"To switch one off: {call.command('rules', '--off', 'ID')}")
    else:
        call.out.line("No URL rule has been learned and no trap found.")


def print_rule(out: Terminal, rule: RuleRow) -> None:
    out.paragraph(bold(rule.description))
    facts = [rule.origin, rule.state, f"{counted(rule.fetches_saved, 'fetch', 'fetches')} saved"]
    if rule.origin == RuleOrigin.TRAP:
        facts.append(f"{counted(rule.support, 'page')} in it brought nothing new")
    elif rule.origin in (RuleOrigin.GUESSED, RuleOrigin.LEARNED):
        facts += counted(rule.support, "agreeing pair"), counted(rule.audits, "audit")
        facts += [f"{rule.differed:,} that differed"] * bool(rule.differed)
    out.paragraph(f"id {rule.id}: {', '.join(facts)}", indent="  ")
    if rule.released:
        out.paragraph(f"What it had skipped is now: {listed_counts(rule.released)}.", indent="  ")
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

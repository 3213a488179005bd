"""Runs `why`, for one URL or for two."""

from itertools import groupby

from onefold.cli.amounts import counted, percent, size
from onefold.cli.commands.changing import decision_parts
from onefold.cli.commands.listing import print_duplicates, print_variants
from onefold.cli.diffs import has_changes, print_diff
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import Part, Terminal, bold, dim, link
from onefold.search.reports import why as report
from onefold.search.reports.diff import Diff
from onefold.search.reports.evidence import Step
from onefold.search.reports.pair import DifferenceRow, Pair, why_pair
from onefold.search.reports.urls import UrlRow
from onefold.search.reports.wording import CHOSEN_BY, FOLDED, FOUND_BY, meaning, sentence
from onefold.store.reasons import FoldReason, FoundBy, RuleOrigin, UrlState

_CAPTURES_SHOWN = 5
_CHANGES_SHOWN = 20
_KEYS: dict[str, str] = {FoldReason.REDIRECT: "Target ID", FoldReason.PREDICTED: "Predictive ID"}


def why(call: Invocation) -> None:
    url, other, page = call.args.url, call.args.other, None if call.args.full else 1
    with call.tables() as tables:
        answer = report.why(tables, url) if other is None else why_pair(tables, url, other, page)
    if isinstance(answer, report.Why) and answer.advice:
        answer.advice = call.advice(answer.advice)
    if call.json:
        call.out.json(answer)
    elif isinstance(answer, Pair):
        _print_pair(call, answer)
    else:
        _print_story(call.out, answer)


def _print_story(out: Terminal, story: report.Why) -> None:
    out.line(link(story.url))
    out.paragraph(bold(story.summary))
    if story.detail:
        out.paragraph(sentence(story.detail))
    if story.advice:
        out.line(story.advice)
    if story.nearby:
        _heading(out, "Known URLs most like it")
        for url in story.nearby:
            out.line(f"  {url}")
    if story.state == "unknown":
        return
    out.line()
    _print_facts(out, story)
    if story.duplicates:
        _heading(out, "Folded into it")
        print_duplicates(out, story.duplicates, story.cluster_size - 1)
    if story.variants:
        _heading(
            out, "Editions, the current one first" if story.editions else "Variants, which are one result"
        )
        print_variants(out, story.variants)
    if story.refused:
        _heading(out, "Requests that were refused when it was rendered")
        for line in story.refused:
            out.line(f"  {line}")
    if story.evidence:
        _print_steps(out, "Evidence, from this URL to the representative", story.evidence)
    _print_scores(out, story)
    if story.captures:
        _heading(out, f"Fetches, the latest first ({story.capture_count:,} in all)")
        rows = [
            (
                each.time,
                str(each.status or "-"),
                size(each.size),
                meaning(UrlState.FAILED, each.failure) or (each.digest or "")[:12],
            )
            for each in story.captures[:_CAPTURES_SHOWN]
        ]
        out.table(rows, "<>><")


def _print_facts(out: Terminal, story: report.Why) -> None:
    out.field("State", _state(story))
    if story.title:
        out.field("Title", story.title)
    if story.cluster:
        out.field("Cluster", f"{story.cluster}, {counted(story.cluster_size, 'URL')}")
    source = story.found_on if story.found_by not in (FoundBy.SEED, FoundBy.IMPORT) else None
    how = FOUND_BY.get(story.found_by or "", story.found_by or "")
    out.field("Found", f"{how} {source}, at depth {story.depth}" if source else how)
    out.field("Links to it", f"{story.inlinks:,}")
    for at, hop in enumerate(story.redirect_chain):
        out.field("" if at else "Redirects", f"{hop.status or '---'} {hop.url}")
    if story.declared_canonical:
        out.field("rel=canonical", story.declared_canonical)
    if story.listing:
        out.field("Kind", "a listing: its items have pages of their own, which search ranks above it")
    out.field("Checksum ID", story.checksum_id or "none")
    out.field("Target ID", story.target_id or "none")
    out.field("Predictive ID", story.predictive_id or "none")
    if rule := story.rule:
        label = "Trap" if rule.origin == RuleOrigin.TRAP else "Rule"
        out.field(label, rule.description, dim(f" (id {rule.id}, {rule.origin}, {rule.state})"))
    for override in story.overrides:
        out.field("Your decision", *decision_parts(override))


def _print_steps(out: Terminal, heading: str, steps: list[Step]) -> None:
    _heading(out, heading)
    out.line(f"  {steps[0].url}")
    for step in steps:
        facts = [FOLDED[step.reason or ""]]
        if step.similarity and step.similarity < 1:
            facts.append(f"{percent(step.similarity)} alike")
        if step.key:
            facts.append(f"{_KEYS.get(step.reason or '', 'Checksum ID')} {step.key}")
        out.line(dim(f"    {step.reason}: {', '.join(facts)}"))
        out.line(f"  {step.via}")


def _print_scores(out: Terminal, story: report.Why) -> None:
    scores = {"this URL": story.score}
    if story.canonical != story.url:
        scores["representative"] = story.representative_score
    columns = {name: score for name, score in scores.items() if score}
    if not columns:
        return
    chosen = f"The representative was chosen because {CHOSEN_BY[story.chosen_by or 'score']}"
    _heading(out, chosen if story.cluster_size > 1 else "Quality score")
    if story.chosen_because:
        out.paragraph(story.chosen_because, indent="  ")
    first = next(iter(columns.values()))
    rows: list[list[Part]] = [[dim("signal"), *map(dim, columns)]]
    rows += ([name, *(f"{score.shares[name]:.2f}" for score in columns.values())] for name in first.shares)
    rows.append(
        [bold(f"score, of {first.maximum:g}"), *(bold(f"{each.total:.2f}") for each in columns.values())]
    )
    out.table(rows, "<" + ">" * len(columns))


def _print_pair(call: Invocation, pair: Pair) -> None:
    out = call.out
    for name, row in (("A", pair.a), ("B", pair.b)):
        out.line(f"{name}  ", link(row.url), dim(f"  {_state(row)}"))
    out.line()
    out.paragraph(bold("Together. " if pair.together else "Apart. "), sentence(pair.explanation))
    out.line()
    out.field("Rule", pair.rule)
    if pair.similarity is not None:
        out.field("Similarity", percent(pair.similarity), dim(" of the main texts"))
    if pair.a_in_b is not None and pair.b_in_a is not None:
        out.field("Containment", f"{percent(pair.a_in_b)} of A is in B, {percent(pair.b_in_a)} of B is in A")
    if pair.simhash_distance is not None:
        out.field("SimHash", f"{pair.simhash_distance} of 64 bits differ")
    for name, row, stand_in in zip("AB", (pair.a, pair.b), pair.stand_ins, strict=False):
        if stand_in != row.url:
            out.field(
                name,
                "leads to " if row.fetched else "was never fetched, and is predicted to equal ",
                stand_in,
            )
    if len(pair.steps) > 1:
        _print_steps(out, "Evidence, from A to B", pair.steps)
    if pair.differences:
        _print_differences(call, pair)
    elif pair.diff and not has_changes(pair.diff):
        out.field("Main text", "the same")
    elif pair.diff:
        _heading(out, "Differences")
        if print_diff(out, pair.diff, None if call.args.full else _CHANGES_SHOWN):
            out.line(f"For all differences in full: {call.command('why', pair.a.url, pair.b.url, '--full')}")


def _print_differences(call: Invocation, pair: Pair) -> None:
    out = call.out
    _heading(out, "Differences")
    for verdict, group in groupby(pair.differences, DifferenceRow.verdict):
        out.line(f"  {verdict}:")
        print_diff(out, Diff(False, [each.passage() for each in group]), None)
    if call.args.full and pair.diff:
        out.line(bold("The texts side by side"))
        print_diff(out, pair.diff, None)
        return
    unlisted = pair.difference_count - len(pair.differences)
    more = f"And {unlisted:,} more. " if unlisted else ""
    out.line(f"{more}For all differences in full: {call.command('why', pair.a.url, pair.b.url, '--full')}")


def _state(row: UrlRow) -> str:
    return f"{row.state} ({meaning(row.state, row.reason)})" if row.reason else row.state


def _heading(out: Terminal, text: str) -> None:
    out.line()
    out.line(bold(text))

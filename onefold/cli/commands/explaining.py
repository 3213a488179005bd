"""`why URL` and `why URL OTHER`."""

from onefold.cli.amounts import counted, percent, size
from onefold.cli.commands.listing import print_duplicates
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import Part, Styled, Terminal, bold, dim, link
from onefold.search.reports import why as report
from onefold.search.reports.diff import Diff, Span
from onefold.search.reports.pair import Pair, why_pair
from onefold.search.reports.wording import CHOSEN_BY, FOLDED, FOUND_BY, sentence

_CAPTURES_SHOWN = 5
_CHANGES_SHOWN = 20
_CONTEXT_CHARACTERS = 60
_CHANGE_CHARACTERS = 400
_SPANS_SHOWN = 21
_KEYS = {"redirect": "Target ID", "predicted": "Predictive ID"}
_MARKS = {"A": ("[-{}-]", "31"), "B": ("{{+{}+}}", "32")}  # brackets for a file, and a colour for a terminal


def why(call: Invocation) -> None:
    url, other = call.args.url, call.args.other
    with call.tables() as tables:
        answer = report.why(tables, url) if other is None else why_pair(tables, url, other)
    if call.json:
        call.out.json(answer)
    elif isinstance(answer, Pair):
        _print_pair(call.out, answer)
    else:
        _print_story(call, answer)


def _print_story(call: Invocation, story: report.Why) -> None:
    out = call.out
    out.line(link(story.url))
    out.paragraph(bold(story.summary))
    if story.detail:
        out.paragraph(sentence(story.detail))
    if story.advice:
        out.line(call.advice(story.advice))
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
    if story.evidence:
        _print_evidence(out, story)
    _print_scores(out, story)
    if story.captures:
        _heading(out, "Fetches, the latest first")
        rows = [
            (each.time, str(each.status or "-"), size(each.size), each.failure or (each.digest or "")[:12])
            for each in story.captures[:_CAPTURES_SHOWN]
        ]
        out.table(rows, "<>><")


def _print_facts(out: Terminal, story: report.Why) -> None:
    out.field("State", story.state, f" ({story.reason})" if story.reason else "")
    if story.title:
        out.field("Title", story.title)
    if story.cluster:
        out.field("Cluster", f"{story.cluster}, {counted(story.cluster_size, 'URL')}")
    source = story.found_on if story.found_by not in ("seed", "import") else None
    how = FOUND_BY.get(story.found_by or "", story.found_by or "")
    out.field("Found", f"{how} {source}, at depth {story.depth}" if source else how)
    out.field("Links to it", f"{story.inlinks:,}")
    for at, hop in enumerate(story.redirect_chain):
        out.field("" if at else "Redirects", f"{hop.status or '---'} {hop.url}")
    if story.declared_canonical:
        out.field("rel=canonical", story.declared_canonical)
    out.field("Checksum ID", story.checksum_id or "none")
    out.field("Target ID", story.target_id or "none")
    out.field("Predictive ID", story.predictive_id or "none")
    if rule := story.rule:
        label = "Trap" if rule.origin == "trap" else "Rule"
        out.field(label, rule.description, dim(f" (id {rule.id}, {rule.origin}, {rule.state})"))
    for override in story.overrides:
        out.field("Your override", f"{override.kind} {' '.join(override.urls)}")


def _print_evidence(out: Terminal, story: report.Why) -> None:
    _heading(out, "Evidence, from this URL to the representative")
    out.line(f"  {story.url}")
    for step in story.evidence:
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
    first = next(iter(columns.values()))
    rows: list[list[Part]] = [[dim("signal"), *map(dim, columns)]]
    rows += ([name, *(f"{score.shares[name]:.2f}" for score in columns.values())] for name in first.shares)
    rows.append(
        [bold(f"score, of {first.maximum:g}"), *(bold(f"{each.total:.2f}") for each in columns.values())]
    )
    out.table(rows, "<" + ">" * len(columns))


def _print_pair(out: Terminal, pair: Pair) -> None:
    for name, row in (("A", pair.a), ("B", pair.b)):
        out.line(f"{name}  ", link(row.url), dim(f"  {row.state}{f' ({row.reason})' if row.reason else ''}"))
    out.line()
    out.paragraph(bold("Together. " if pair.together else "Apart. "), sentence(pair.explanation))
    out.line()
    out.field("Rule", pair.rule)
    if pair.similarity is not None:
        out.field("Similarity", percent(pair.similarity))
    if pair.a_in_b is not None and pair.b_in_a is not None:
        out.field("Containment", f"{percent(pair.a_in_b)} of A is in B, {percent(pair.b_in_a)} of B is in A")
    if pair.simhash_distance is not None:
        out.field("SimHash", f"{pair.simhash_distance} of 64 bits differ")
    if pair.diff:
        _print_diff(out, pair.diff)


def _print_diff(out: Terminal, diff: Diff) -> None:
    changes = [passage for passage in diff.passages if passage.kind == "changed"]
    if not changes:
        out.field("Main text", "the same")
        return
    _heading(out, "Differences in the main text")
    for passage in changes[:_CHANGES_SHOWN]:
        _print_side(out, "A", passage.a)
        _print_side(out, "B", passage.b)
        out.line()
    if diff.truncated or len(changes) > _CHANGES_SHOWN:
        out.line("There are more differences than these.")


def _print_side(out: Terminal, name: str, spans: list[Span]) -> None:
    if not spans:
        return
    brackets, code = _MARKS[name]
    parts = [_marked_span(span, "{}" if out.colour else brackets, code) for span in spans[:_SPANS_SHOWN]]
    if len(spans) > _SPANS_SHOWN:
        parts.append("...")
    out.paragraph(*parts, indent=f"  {name}  ", hanging=" " * 5)


def _marked_span(span: Span, brackets: str, code: str) -> Part:
    if not span.changed:
        return _shortened(span.text, _CONTEXT_CHARACTERS)
    words = span.text.rstrip()
    return Styled(brackets.format(_shortened(words, _CHANGE_CHARACTERS // 2)) + span.text[len(words) :], code)


def _shortened(text: str, ends: int) -> str:
    if len(text) <= 2 * ends + 20:
        return text
    return f"{text[:ends].rsplit(' ', 1)[0]} ... {text[-ends:].split(' ', 1)[-1]}"


def _heading(out: Terminal, text: str) -> None:
    out.line()
    out.line(bold(text))

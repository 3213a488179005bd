"""Runs `search`, and prints its hits."""

from onefold.cli.amounts import counted
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import Terminal, bold, dim, link, marked
from onefold.search.results import Hit, as_json, pieces
from onefold.search.searcher import Searcher
from onefold.store.store import Store

_DUPLICATES_SHOWN = 3
_VARIANTS_SHOWN = 5


def search(call: Invocation) -> None:
    args, out = call.args, call.out
    query = " ".join(args.query)
    with Store(call.data) as store:
        results = Searcher(store, call.config.search).search(
            query,
            limit=args.limit,
            offset=args.offset,
            host=args.host,
            sort=args.sort or "relevance",
            literal=args.literal,
            context=args.context,
            path=args.path,
            explain=args.explain,
            expected=args.expected,
        )
    if results.notice:
        call.err.line(call.advice(results.notice))
    if call.json:
        out.json(as_json(results))
        return
    if results.corrected:
        out.line("Showing results for ", bold(results.corrected), ". For your words alone, add --literal.")
    if results.relaxed:
        lacks = (
            f" The first lacks: {', '.join(results.dropped)}" if results.dropped and not args.offset else ""
        )
        out.line(f"No page holds all of the words. These hold some.{lacks}")
    if results.excluded:
        out.line(f"Without pages that hold: {', '.join(results.excluded)}")
    for line in results.explanation:
        out.paragraph(line, hanging="  ")
    if results.corrected or results.relaxed or results.excluded or results.explanation:
        out.line()
    for rank, hit in enumerate(results.hits, args.offset + 1):
        _print_hit(out, rank, hit, is_alone=results.total == 1)
    shown = args.offset + len(results.hits)
    about = "about " * results.approximate
    if results.filtered_out:
        out.line(f"Nothing passes the filters. Without them: {counted(results.filtered_out, 'result')}.")
    elif not results.total and results.suggestion:
        out.line("Nothing found. Did you mean ", bold(results.suggestion), "?")
    elif not results.total:
        out.line(f"Nothing found. Try other words, or see what is indexed: {call.command('stats')}")
    elif not results.hits or len(results.hits) == results.total:
        out.line(about.title(), counted(results.total, "result"), " in all." if not results.hits else ".")
    else:
        more = f" For more, add --offset {shown}." if shown < results.total else ""
        out.line(f"Results {args.offset + 1:,} to {shown:,} of {about}{results.total:,}.{more}")


def _print_hit(out: Terminal, rank: int, hit: Hit, *, is_alone: bool) -> None:
    number = f"{rank:>2}. "
    indent = " " * len(number)
    apart = hit.label or hit.edition
    out.paragraph(bold(hit.title or hit.url), f" ({apart})" if apart else "", indent=number, hanging=indent)
    out.line(indent, link(hit.section_url if hit.matched_url == hit.url else hit.url))
    if hit.section:
        out.paragraph(dim(f"Section: {hit.section}"), indent=indent)
    if hit.snippet:
        runs = pieces(hit.snippet, hit.highlights)
        out.paragraph(*(marked(text) if matched else text for text, matched in runs), indent=indent)
    if hit.matched_url != hit.url:
        out.line(indent, dim(f"The match is in {hit.section_url}"))
    for section in hit.more_sections:
        out.line(indent, dim(f"Also: {section.url}"))
    for edition in hit.earlier_editions:
        out.line(indent, dim(f"Earlier edition, {edition.label}: {edition.url}"))
    if hit.variant_count and hit.difference and not hit.edition:
        out.line(indent, dim(f"This one: {hit.difference}"))
    earlier = {each.url for each in hit.earlier_editions}
    variants = [each for each in hit.variants if each.url not in earlier]
    listed = variants[: None if is_alone else _VARIANTS_SHOWN]
    for variant in listed:
        out.line(indent, dim(f"Variant, {variant.difference or variant.title}: {variant.url}"))
    if more := len(variants) - len(listed) + hit.variant_count - len(hit.variants):
        out.line(indent, dim(f"And {counted(more, 'more variant')}."))
    if hit.duplicate_count:
        some = ", among them" if hit.duplicate_count > _DUPLICATES_SHOWN else ""
        out.line(indent, dim(f"{counted(hit.duplicate_count, 'duplicate')} folded{some}:"))
        for duplicate in hit.duplicates[:_DUPLICATES_SHOWN]:
            out.line(indent, dim(f"  {duplicate.reason:<10}{duplicate.url}"))
    for at, line in enumerate(hit.explanation):
        out.paragraph(line, indent=indent + ("     " if at else "Why: "), hanging=f"{indent}       ")
    out.line()

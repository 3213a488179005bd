"""`search`."""

from onefold.cli.amounts import counted
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import Terminal, bold, dim, link, marked
from onefold.search.results import Hit, as_json, pieces
from onefold.search.searcher import Searcher
from onefold.store.store import Store

_DUPLICATES_SHOWN = 3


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
        )
    if results.notice:
        call.err.line(call.advice(results.notice))
    if call.json:
        out.json(as_json(results))
        return
    if results.corrected:
        out.line("Showing results for ", bold(results.corrected), ". For your words alone, add --literal.")
    if results.relaxed:
        out.line("No page holds all of the words. These hold some.")
    if results.excluded:
        out.line(f"Without pages that hold: {', '.join(results.excluded)}")
    if results.corrected or results.relaxed or results.excluded:
        out.line()
    for rank, hit in enumerate(results.hits, args.offset + 1):
        _print_hit(out, rank, hit)
    shown = args.offset + len(results.hits)
    if not results.total:
        out.line(f"Nothing found. Try other words, or see what is indexed: {call.command('stats')}")
    elif not results.hits or len(results.hits) == results.total:
        out.line(counted(results.total, "result"), " in all." if not results.hits else ".")
    else:
        more = f" For more, add --offset {shown}." if shown < results.total else ""
        out.line(f"Results {args.offset + 1:,} to {shown:,} of {results.total:,}.{more}")


def _print_hit(out: Terminal, rank: int, hit: Hit) -> None:
    number = f"{rank:>2}. "
    indent = " " * len(number)
    out.paragraph(bold(hit.title or hit.url), indent=number, hanging=indent)
    out.line(indent, link(hit.section_url if hit.matched_url == hit.url else hit.url))
    if hit.section:
        out.paragraph(dim(f"Section: {hit.section}"), indent=indent)
    if hit.snippet:
        runs = pieces(hit.snippet, hit.highlights)
        out.paragraph(*(marked(text) if matched else text for text, matched in runs), indent=indent)
    if hit.matched_url != hit.url:
        out.line(indent, dim(f"The match is in {hit.matched_url}"))
    for section in hit.more_sections:
        out.line(indent, dim(f"Also: {section.url}"))
    for edition in hit.earlier_editions:
        out.line(indent, dim(f"Earlier edition, {edition.label}: {edition.url}"))
    if hit.duplicate_count:
        some = ", among them" if hit.duplicate_count > _DUPLICATES_SHOWN else ""
        out.line(indent, dim(f"{counted(hit.duplicate_count, 'duplicate')} folded{some}:"))
        for duplicate in hit.duplicates[:_DUPLICATES_SHOWN]:
            out.line(indent, dim(f"  {duplicate.reason:<10}{duplicate.url}"))
    out.line()

"""Runs `crawl`, `import` and `rebuild`, and prints the summary that each ends with."""

from onefold.cli.amounts import changes_of, counted, duration, listed_counts, size
from onefold.cli.invocation import Invocation
from onefold.cli.progress import StatusLine
from onefold.cli.terminal import bold, dim
from onefold.config.seed_file import read_seeds
from onefold.run import pipeline
from onefold.search.reports.urls import MARKS, UrlMark
from onefold.search.reports.wording import EXCLUDED
from onefold.store.progress import Command, Ending, Progress
from onefold.store.reasons import Exclusion

_SETTINGS_WITH_FLAGS = ("max_pages", "max_depth", "delay", "concurrency", "assets", "render")
_INTERRUPTED = 130
_NOT_ARCHIVED = "the archive links to it, but does not hold it"


def crawl(call: Invocation) -> int:
    args = call.args
    seeds = [*args.urls, *(seed for file in args.seeds or () for seed in read_seeds(file, call.err.line))]
    flags = {name: getattr(args, name) for name in _SETTINGS_WITH_FLAGS if getattr(args, name) is not None}
    with StatusLine(call.err) as status:
        run = pipeline.crawl(
            call.data,
            args.config,
            seeds=seeds,
            flags=flags,
            refresh=args.refresh or args.due,
            due=args.due,
            verify=args.verify,
            accept_changes=args.accept_changes,
            only=args.only,
            address=args.address,
            check_links=args.check_links,
            dropped_seeds=args.drop_seed,
            cluster=args.cluster,
            on_progress=status.show_run,
        )
    return _close(call, run)


def import_(call: Invocation) -> int:
    from onefold.run.archiving import import_archives

    args = call.args
    with StatusLine(call.err) as status:
        run = import_archives(
            call.data,
            args.config,
            args.files,
            public=args.public,
            cluster=args.cluster,
            on_progress=status.show_run,
        )
    return _close(call, run) or (1 if run.problems else 0)


def rebuild(call: Invocation) -> int:
    with StatusLine(call.err) as status:
        run = pipeline.rebuild(
            call.data, call.args.config, cluster=call.args.cluster, on_progress=status.show_run
        )
    return _close(call, run)


def _close(call: Invocation, run: Progress) -> int:
    for remark in (*run.problems, *run.notes):
        call.err.line(call.advice(remark))
    if call.json:
        call.out.json(run)
    else:
        _print_summary(call, run)
    return _INTERRUPTED if run.ended == Ending.INTERRUPTED else int(run.went_wrong)


def _print_summary(call: Invocation, run: Progress) -> None:
    out = call.out
    out.paragraph(bold(_ending(run)))
    if run.command == Command.CRAWL:
        requests = counted(run.requests, "request")
        out.field("Fetched", f"{counted(run.fetched, 'URL')}, {size(run.bytes)}, in {requests}")
    elif run.command == Command.IMPORT:
        out.field("Read", f"{counted(run.fetched, 'record')}, {size(run.bytes)}")
    if run.links_checked:
        out.field("Tested", f"{counted(run.links_checked, 'URL')} of images and links, without storing them")
    out.field("Changes", changes_of(run) or "none")
    out.field(
        "Indexed",
        counted(run.canonicals - run.assets, "page"),
        f", beside {counted(run.assets, 'asset')} kept" if run.assets else "",
        f", with {counted(run.folded, 'duplicate')} folded in",
    )
    if run.failed:
        out.field("Failed", counted(run.failed, "URL"))
    if run.stale:
        out.field("Stale", f"{counted(run.stale, 'URL')} {MARKS[UrlMark.STALE]}")
    skipped = sorted(((count, reason) for reason, count in run.skipped.items() if count), reverse=True)
    meanings = EXCLUDED | {Exclusion.SCOPE: _NOT_ARCHIVED} if run.command == Command.IMPORT else EXCLUDED
    for at, (count, reason) in enumerate(skipped):
        out.field("" if at else "Skipped", f"{count:,} {reason}", dim(f": {meanings.get(reason, '')}"))
    if unfetched := listed_counts(
        {"predicted by URL rules": run.predicted, "stopped in traps": run.skipped.get(Exclusion.TRAP, 0)}
    ):
        out.field("Not fetched", unfetched)
    out.line()
    out.line(bold("Next"))
    out.table([(command, dim(purpose)) for command, purpose in _next_steps(call, run)], "<<")


def _ending(run: Progress) -> str:
    name, took = run.command.capitalize(), duration(run.seconds)
    waiting = f", with {counted(run.queued, 'URL')} still queued" if run.queued else ""
    if run.ended == Ending.INTERRUPTED:
        return f"{name} interrupted after {took}{waiting}. What was done is saved."
    if run.ended == Ending.MAX_PAGES:
        return f"{name} stopped at its page limit (--max-pages) after {took}{waiting}."
    if run.went_wrong:
        return f"{name} ended after {took}{waiting}, but not well: see the lines above."
    if run.command == Command.CRAWL and not run.queued:
        return f"{name} finished in {took}: nothing is left to fetch."
    return f"{name} finished in {took}{waiting}."


def _next_steps(call: Invocation, run: Progress) -> list[tuple[str, str]]:
    crawled, interrupted = run.command == Command.CRAWL, run.ended == Ending.INTERRUPTED
    same_again = [run.command, *map(str, getattr(call.args, "files", ()))]
    steps = [
        (crawled and (run.queued or interrupted), ["crawl"], "go on"),
        (interrupted and not crawled, same_again, "go on"),
        (crawled and not (run.fetched or run.queued), ["crawl", "--refresh"], "look for changes"),
        (run.canonicals, ["search", "WORDS"], "search"),
        (run.canonicals, ["serve"], "search and inspect in a browser"),
        (run.links_checked, ["audit"], "see what to fix"),
        (run.folded, ["clusters"], "see what folded"),
        (run.failed, ["urls", "--state", "failed"], "see what failed"),
        (run.stale, ["urls", "--only", "stale"], "see what is stale"),
        (run.changed or run.gone or (run.new and run.unchanged), ["changes"], "see what changed"),
        (not run.canonicals, ["urls"], "see why nothing is indexed"),
        (run.predicted, ["crawl", "--verify"], "fetch the predicted URLs"),
        (run.skipped.get(Exclusion.TRAP), ["rules"], "see the traps; after --off ID a crawl enters one"),
    ]
    return [(call.command(*words), purpose) for applies, words, purpose in steps if applies]

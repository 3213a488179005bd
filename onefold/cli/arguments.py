"""Declares every command and its flags."""

from argparse import ArgumentParser, Namespace

from onefold.cli.parser import Commands, at_least, duration, path, text
from onefold.store.reasons import FoldReason, UrlState


def parse(arguments: list[str]) -> Namespace:
    """The result's `handler` names the module in `commands/` and the function that runs the command."""
    commands = Commands()
    for add in (_add_writers, _add_readers, _add_audits, _add_decisions, _add_exports, _add_others):
        add(commands)
    return commands.parse(arguments)


def _add_writers(commands: Commands) -> None:
    crawl = commands.add("crawl", "running.crawl", "Crawl, fold and index; with no URL, resume")
    crawl.add_argument("urls", nargs="*", type=text, metavar="URL", help="where to start")
    crawl.add_argument("--seeds", type=path, action="append", metavar="FILE", help="a file of URLs")
    crawl.add_argument("--max-pages", type=at_least(1), metavar="N", help="stop this run after N pages")
    crawl.add_argument("--max-depth", type=at_least(0), metavar="N", help="follow N links from a seed")
    crawl.add_argument("--delay", type=duration, metavar="S", help="seconds between requests to a host")
    crawl.add_argument("--concurrency", type=at_least(1), metavar="N", help="requests at once, in all")
    crawl.add_argument("--refresh", action="store_true", help="recheck known URLs")
    crawl.add_argument("--due", action="store_true", help="recheck only those whose time has come")
    crawl.add_argument(
        "--only",
        type=text,
        nargs="+",
        default=[],
        metavar="URL",
        help="recheck just these pages, and fetch what is new behind them",
    )
    crawl.add_argument(
        "--accept-changes", action="store_true", help="refresh, and take what looks like an outage as true"
    )
    crawl.add_argument(
        "--drop-seed", type=text, action="append", default=[], metavar="URL", help="forget a seed"
    )
    crawl.add_argument(
        "--as",
        dest="address",
        type=text,
        metavar="URL",
        help="read a build folder or a staging URL as this site",
    )
    crawl.add_argument("--check-links", action="store_true", help="test images, outgoing and nofollow links")
    crawl.add_argument("--verify", action="store_true", help="fetch the URLs that rules predicted")
    crawl.add_argument(
        "--assets", action="store_const", const=True, help="fetch images, styles and scripts too"
    )
    crawl.add_argument(
        "--render", action="store_const", const=True, help="run the scripts of pages that need them"
    )

    archives = commands.add(
        "import", "running.import_", "Read WARC, ARC or WACZ files as if they were crawled"
    )
    archives.add_argument("files", nargs="+", type=path, metavar="FILE")
    _add_public(archives, "anybody may read these pages, whatever cookies their requests carried")

    rebuild = commands.add(
        "rebuild", "running.rebuild", "Fold and index again with today's settings, offline"
    )
    for parser in (crawl, archives, rebuild):
        parser.add_argument("--cluster", metavar="ADDRESS", help="use the workers of this Dask scheduler")


def _add_readers(commands: Commands) -> None:
    search = commands.add("search", "searching.search", "Search; one hit for each cluster or family")
    search.add_argument(
        "query", nargs="+", type=text, metavar="QUERY", help='words, "phrases", OR, -word, pre*'
    )
    search.add_argument("--limit", type=at_least(0), default=10, metavar="N", help="hits to show (10)")
    search.add_argument("--offset", type=at_least(0), default=0, metavar="N", help="hits to skip")
    search.add_argument("--host", type=text, metavar="H", help="only pages on this host")
    _add_choice(search, "--sort", ("relevance", "date"), "the best first (default), or the newest")
    search.add_argument("--literal", action="store_true", help="correct and complete no word")
    search.add_argument(
        "--context", type=text, metavar="URL", help="put this page's language and version first"
    )
    search.add_argument("--path", type=text, metavar="PREFIX", help="only pages whose path or URL starts so")
    search.add_argument("--explain", action="store_true", help="say why each hit stands where it does")
    search.add_argument(
        "--expected", type=text, metavar="URL", help="explain, and say what became of this page"
    )

    clusters = commands.add(
        "clusters", "listing.clusters", "List clusters of two or more URLs, largest first"
    )
    clusters.add_argument("--host", type=text, metavar="H", help="only those with a member on this host")
    _add_choice(
        clusters, "--reason", tuple(map(str, FoldReason)), "only those with a member folded for this reason"
    )
    clusters.add_argument("--min-size", type=at_least(1), default=2, metavar="N", help="at least N URLs")
    clusters.add_argument("--limit", type=at_least(0), metavar="N", help="only the N largest")
    clusters.add_argument(
        "--variants",
        action="store_true",
        help="list families instead: pages that are alike, and what differs",
    )

    why = commands.add(
        "why", "explaining.why", "Say what happened to a URL, or why two are together or apart"
    )
    why.add_argument("url", type=text, metavar="URL")
    why.add_argument("other", nargs="?", type=text, metavar="OTHER")
    why.add_argument("--full", action="store_true", help="print all of the diff, however long")

    urls = commands.add("urls", "listing.urls", "List every known URL with its state and reason")
    _add_choice(urls, "--state", tuple(map(str, UrlState)), "only those in this state")
    urls.add_argument("--reason", type=str.lower, metavar="R", help="only for this reason, such as http-404")
    urls.add_argument("--host", type=text, metavar="H", help="only those on this host or its subdomains")
    urls.add_argument("--exact", action="store_true", help="with --host: no subdomain and no other port")
    urls.add_argument("--text", type=text, metavar="T", help="only those with this text in the URL")
    urls.add_argument("--rule", type=text, metavar="ID", help="only those that this rule or trap skipped")
    _add_choice(urls, "--only", ("fetched", "saved", "stale"), "only those that `stats` counts as")

    rules = commands.add("rules", "listing.rules", "List URL rules and traps, or switch one off")
    switch = rules.add_mutually_exclusive_group()
    switch.add_argument("--off", type=text, metavar="ID", help="switch it off and queue what it skipped")
    switch.add_argument("--on", type=text, metavar="ID", help="switch it on again")

    commands.add("stats", "figures.stats", "Show the crawl in figures")


def _add_audits(commands: Commands) -> None:
    audit = commands.add("audit", "auditing.audit", "List what a site's owner should fix")
    audit.add_argument(
        "--kind",
        metavar="K",
        help="only these, and all of them: errors, warnings, notes or kinds, with commas",
    )
    audit.add_argument("--csv", action="store_true", help="print CSV, with every source of every link")
    audit.add_argument(
        "--html", nargs="?", type=path, const=True, metavar="FILE", help="print or write a report to mail"
    )
    audit.add_argument("--fail-on", metavar="K", help="exit 1 on errors, on warnings too, or on these kinds")
    audit.add_argument("--baseline", type=path, metavar="FILE", help="only what this `audit --json` lacked")
    audit.add_argument("--accepted", action="store_true", help="list the findings that you accepted")

    accept = commands.add("accept", "auditing.accept", "Accept a finding, so that audits leave it out")
    accept.add_argument("ids", nargs="+", type=text, metavar="ID", help="as `onefold audit` shows it")
    accept.add_argument("--undo", action="store_true", help="report it again")

    fixes = commands.add("fixes", "fixing.fixes", "Write the redirects and canonicals that end duplicates")
    _add_choice(fixes, "--format", ("csv", "nginx", "apache", "sitemap"), "print a file")
    fixes.add_argument("--part", type=at_least(1), default=0, metavar="N", help="of a very large sitemap")

    relaunch = commands.add(
        "map", "fixing.map_", "Pair an old site's URLs with their successors on a new one"
    )
    relaunch.add_argument("old", type=text, metavar="OLD", help="the old site's host or directory")
    relaunch.add_argument("new", type=text, metavar="NEW", help="the new site's")
    relaunch.add_argument(
        "--as", dest="address", type=text, metavar="URL", help="where NEW will be published"
    )
    _add_choice(relaunch, "--format", ("csv", "nginx", "apache"), "print a file of the sure pairs")

    changes = commands.add("changes", "history.changes", "List what the crawls changed")
    changes.add_argument("url", nargs="?", type=text, metavar="URL", help="show this page's diff")
    changes.add_argument("--kind", type=str.lower, metavar="K", help="only this kind, and all of it")
    changes.add_argument("--since", type=text, metavar="TIME", help="of all runs since a date, or 24h or 7d")
    changes.add_argument("--csv", action="store_true", help="print CSV")

    review = commands.add("review", "reviewing.review", "List close calls: unsure folds and near misses")
    _add_choice(review, "--side", ("folded", "apart"), "only these")
    review.add_argument("--limit", type=at_least(0), default=10, metavar="N", help="how many to show (10)")

    for parser in (audit, fixes, changes):
        parser.add_argument("--host", type=text, metavar="H", help="only this host and its subdomains")
    for parser in (audit, fixes, relaunch, changes):
        _add_bom(parser)


def _add_decisions(commands: Commands) -> None:
    for name, count, summary in (
        ("pin", 1, "Make a URL the representative of its cluster"),
        ("split", 1, "Take a URL out of its cluster"),
        ("merge", 2, "Put two URLs in one cluster"),
    ):
        override = commands.add(name, "changing.override", summary)
        override.add_argument("urls", nargs=count, type=text, metavar="URL")
        override.add_argument("--undo", action="store_true", help=f"take the {name} back")
    commands.parsers["split"].add_argument(
        "--from", dest="other", type=text, metavar="OTHER", help="part two texts: URL's copies leave with it"
    )
    forget = commands.add("forget", "forgetting.forget", "Erase pages, and keep them from coming back")
    forget.add_argument("urls", nargs="+", type=text, metavar="URL", help="a URL, or a URL pattern")
    forget.add_argument("--yes", action="store_true", help="do not ask first")
    forget.add_argument("--undo", action="store_true", help="let them be fetched again")
    decisions = commands.add("overrides", "changing.decisions", "List your decisions, or undo one")
    decisions.add_argument("--undo", type=at_least(1), metavar="ID", help="take this one back")


def _add_exports(commands: Commands) -> None:
    export = commands.add(
        "export", "exporting.export", "Write a .csv of URLs, a .jsonl of pages or a .warc.gz"
    )
    # Only argparse takes this for optional, so that the command can explain why it is missing.
    export.add_argument("file", nargs="?", type=path, metavar="FILE", help="its ending chooses the format")
    export.add_argument(
        "--against",
        nargs="+",
        action="extend",
        default=[],
        type=path,
        metavar="EARLIER",
        help="earlier WARC, CDX or CDXJ files, whose payloads become revisits",
    )
    export.add_argument("--since", type=text, metavar="TIME", help="only what changed or left since then")
    export.add_argument(
        "--pagefind",
        dest="handler",
        action="store_const",
        const="exporting.pagefind",
        help="write FILE as a folder: a Pagefind bundle of the public pages",
    )
    _add_bom(export)
    _add_public(export)
    export.usage = (
        "%(prog)s FILE [--public] [--bom] [--since TIME] [--against EARLIER ...] [--pagefind]"
        " [--data DIR] [--config FILE] [--json]"
    )

    publish = commands.add(
        "publish", "exporting.publish", "Keep an OpenSearch or Elasticsearch index up to date"
    )
    publish.add_argument("index", type=text, metavar="URL", help="such as http://localhost:9200/pages")
    audience = publish.add_mutually_exclusive_group()
    audience.add_argument("--public", action="store_const", const=True, help="leave private pages out")
    audience.add_argument("--private", dest="public", action="store_const", const=False, help="send them too")
    mcp = commands.add(
        "mcp", "serving.mcp", "Offer search and the pages' text to an AI assistant, over stdio"
    )
    _add_public(mcp)


def _add_others(commands: Commands) -> None:
    queries = commands.add("queries", "queries.queries", "Show what visitors searched for")
    queries.add_argument("--days", type=at_least(1), metavar="N", help="only the last N days")
    queries.add_argument("--limit", type=at_least(0), default=20, metavar="N", help="rows in each list (20)")

    commands.add("check", "upkeep.check", "Exit 1 if the store, the clusters and the index disagree")
    commands.add("compact", "upkeep.compact", "Give the store's free space back to the disk")
    serve = commands.add("serve", "serving.serve", "Start the web frontend")
    serve.add_argument("--host", type=text, metavar="H", help="the address to listen on (127.0.0.1)")
    serve.add_argument(
        "--visitors", action="store_true", help="serve the search alone, for a site's visitors"
    )
    serve.add_argument("--refresh", action="store_true", help="recheck pages as their time comes")
    serve.add_argument("--base-path", type=text, metavar="PATH", help="where a reverse proxy puts it (/)")
    demo = commands.add("demo", "serving.demo", "Crawl a bundled site and open it in the frontend")
    for parser in (serve, demo):
        parser.add_argument("--port", type=at_least(0, 65_535), metavar="N", help="8080; 0 takes a free one")


def _add_choice(parser: ArgumentParser, flag: str, choices: tuple[str, ...], summary: str) -> None:
    parser.add_argument(
        flag,
        type=str.lower,
        choices=choices,
        metavar=flag[2].upper(),
        help=f"{summary}: {', '.join(choices)}",
    )


def _add_bom(parser: ArgumentParser) -> None:
    parser.add_argument("--bom", action="store_true", help="begin CSV with the mark that Excel needs")


def _add_public(parser: ArgumentParser, summary: str = "only the pages that a visitor may see") -> None:
    parser.add_argument("--public", action="store_true", help=summary)

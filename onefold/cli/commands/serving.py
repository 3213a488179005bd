"""Runs the commands that start a server: `serve`, `demo` and `mcp`."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from onefold.cli.amounts import counted
from onefold.cli.commands.listing import print_cluster, print_rule
from onefold.cli.invocation import Invocation
from onefold.cli.progress import StatusLine
from onefold.cli.terminal import bold, link
from onefold.export.pages import find_text
from onefold.run import overriding
from onefold.run.managing import Manager
from onefold.search.reports.clusters import ClusterFilter, cluster_rows
from onefold.search.reports.rules import rule_rows
from onefold.search.reports.sites import has_pages
from onefold.search.searcher import Searcher
from onefold.search.settings import ServeSettings
from onefold.search.web import server
from onefold.search.web.access import AccessPolicy
from onefold.search.web.params import link as with_query
from onefold.store.errors import OnefoldError
from onefold.store.progress import Ending, Progress
from onefold.store.store import Store


def serve(call: Invocation) -> None:
    given = {"host": call.args.host or None, "port": call.args.port, "base_path": call.args.base_path}
    settings = replace(
        call.config.serve, **{name: value for name, value in given.items() if value is not None}
    )
    settings.check()
    visitors = call.args.visitors
    with Store(call.data, create=not visitors) as store, ExitStack() as beside:
        manager = Manager(store, call.args.config, always_refreshes=call.args.refresh)

        def on_ready(url: str, access: AccessPolicy) -> None:
            beside.enter_context(manager.crawls)
            if visitors:
                _warn_if_empty(call, store, settings)
            _announce(call, call.data, url, None if visitors else access)
            if visitors and not call.json:
                _print_terms(call, settings)

        server.serve(store, settings, _services(call, store, manager), on_ready=on_ready, visitors=visitors)


def mcp(call: Invocation) -> None:
    try:
        from onefold.mcp_server import build_server
    except ModuleNotFoundError as error:
        raise OnefoldError("`mcp` needs the MCP SDK. Install it with: pip install '.[mcp]'") from error

    with Store(call.data) as store:
        build_server(store, Searcher(store, call.config.search), public=call.args.public).run("stdio")


def demo(call: Invocation) -> None:
    from onefold.demo.launch import running_demo

    with running_demo(call.args.data) as sites, ExitStack() as opened:
        with StatusLine(call.err) as status:
            run = sites.crawl(status.show_run)
        if run.ended == Ending.INTERRUPTED:
            raise KeyboardInterrupt
        if not call.json:
            _print_folding(call, sites.data, sites.seeds, run)
        port = call.config.serve.port if call.args.port is None else call.args.port
        announce = partial(_announce, call, sites.data)
        store = opened.enter_context(Store(sites.data))
        manager = Manager(store, sites.config)
        opened.enter_context(manager.crawls)
        start = partial(server.serve, store, services=_services(call, store, manager), on_ready=announce)
        try:
            start(ServeSettings(port=port))
        except OnefoldError:
            if call.args.port is not None:
                raise
            start(ServeSettings(port=0))  # No port was asked for, so any will do.


def _services(call: Invocation, store: Store, manager: Manager) -> server.Services:
    override, click = partial(overriding.override, store), partial(overriding.click, store)
    return server.Services(Searcher(store, call.config.search), override, click, find_text, manager)


def _announce(call: Invocation, data: Path, url: str, access: AccessPolicy | None) -> None:
    """Prints the server's address.

    A token that the owner set is never printed, since the output may end in a log.
    """
    token = access.token if access and access.is_token_made else None
    unlock_url = token and with_query(url, token=token)
    if call.json:
        call.out.json({"url": url, "data": str(data), "token": token, "unlock_url": unlock_url})
    else:
        if unlock_url:
            call.out.line(bold("Open this link, which unlocks your browser: "), link(unlock_url))
        call.out.line(bold("Onefold is at "), link(url), " (Ctrl-C stops it)")
    call.out.flush()


def _warn_if_empty(call: Invocation, store: Store, settings: ServeSettings) -> None:
    with store.read() as tables:
        if not len(tables.indexed):
            cause = "the folder holds no page yet. `onefold urls` tells what became of each URL"
        elif not has_pages(tables, public_only=not settings.show_private):
            cause = "every page is private. If they may see those, set show_private = true under [serve]"
        else:
            return
    call.err.line(call.advice(f"Visitors will find nothing: {cause}."))


def _print_terms(call: Invocation, settings: ServeSettings) -> None:
    out, rate, days = call.out, settings.requests_per_minute, settings.keep_queries_days
    out.field("Serves", "search alone, ", "with" if settings.show_private else "without", " private pages")
    out.field("Each client", f"{counted(rate, 'request')} a minute" if rate else "no limit")
    out.field("Queries", f"kept for {counted(days, 'day')}, with no addresses" if days else "not kept")
    out.field(
        "Widget",
        ", ".join(settings.allow_origins) or "on this origin, and on those allowed at /box",
    )
    out.flush()


def _print_folding(call: Invocation, data: Path, seeds: list[str], run: Progress) -> None:
    from onefold.demo.site import QUERIES

    out = call.out
    with Store(data) as store, store.read() as tables:
        clusters = list(cluster_rows(tables, ClusterFilter()))
        rules = [rule for rule in rule_rows(tables) if rule.fetches_saved]
    out.line("The demo has crawled its bundled sites. Here is each way in which their pages folded.")
    out.line()
    shown: set[str] = set()
    for cluster in clusters:
        if not shown.issuperset(cluster.reasons):
            shown.update(cluster.reasons)
            print_cluster(out, cluster)
    for rule in rules:
        print_rule(out, rule)
    out.paragraph(
        f"In all, {' and '.join(seeds)} came to {counted(run.canonicals, 'page')} "
        f"and {counted(run.folded, 'duplicate')} in {counted(len(clusters), 'cluster')}."
    )
    for query, lesson in QUERIES.items():
        out.paragraph("Search for ", bold(query), f": {lesson}.", indent="  ", hanging="    ")
    out.line(f"Other commands work on it with --data {data}")
    out.line()

"""Puts the frontend together and serves it."""

import asyncio
import errno
import gc
import logging
import os
import pkgutil
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from aiohttp import web
from aiohttp.http import HttpProcessingError

from onefold import system
from onefold.search.searcher import Searcher
from onefold.search.settings import ServeSettings
from onefold.search.visitors.querylog import QueryLog
from onefold.search.web import pages
from onefold.search.web.access import AccessPolicy
from onefold.search.web.admission import is_for_visitors
from onefold.search.web.folder import ServedFolder
from onefold.search.web.frontend import FRONTEND, STATIC, VISITORS_PATH, FindText, Frontend, Overrider
from onefold.search.web.guard import add_safety_headers, guard, prefix_redirect
from onefold.search.web.management import Management
from onefold.search.web.pages import overview
from onefold.search.web.pages.sites import note_trouble
from onefold.search.web.visitors import receive_visitors
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.store import Store

MAX_REQUEST = 128 * 1024
"""The most bytes in a request line, a header or a form. It fits three of the longest URLs, escaped."""

_log = logging.getLogger(__name__)
# A malformed request gets its 400, and is no reason to print a traceback.
_log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))


class Services(NamedTuple):
    """What the server's caller provides, since it needs settings or parts that `search` may not import."""

    searcher: Searcher
    override: Overrider
    click: Callable[[str], None]
    find_text: FindText
    management: Management


def serve(
    store: Store,
    settings: ServeSettings,
    services: Services,
    *,
    on_ready: Callable[[str, AccessPolicy], None],
    visitors: bool = False,
) -> None:
    """Blocks until Ctrl-C or SIGTERM. `on_ready` is given the frontend's URL, and who may use it."""
    with _listen(settings) as listener, suppress(KeyboardInterrupt):
        address, port = listener.getsockname()[:2]
        access = AccessPolicy.of(settings, address, os.environ, socket.gethostname())
        app = build_app(store, access, settings, services, visitors=visitors)
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}{settings.prefix}/"
        # Searches make few reference cycles, and a full collection would delay one by tens of milliseconds.
        gc.freeze()
        gc.set_threshold(50_000)
        asyncio.run(_run(app, listener, lambda: on_ready(url, access)))


def build_app(
    store: Store, access: AccessPolicy, settings: ServeSettings, services: Services, *, visitors: bool
) -> web.Application:
    folder = ServedFolder(store, overview.is_live)
    limits = {"max_line_size": MAX_REQUEST, "max_field_size": MAX_REQUEST}
    app = web.Application(middlewares=[guard, note_trouble], client_max_size=MAX_REQUEST, handler_args=limits)
    app[FRONTEND] = Frontend(folder, access, settings, visitors, QueryLog(store.path), *services)
    receive_visitors(app)
    public = [route for route in all_routes() if is_for_visitors(route.path)]
    parts = {"": public} if visitors else {"": list(all_routes()), VISITORS_PATH: public}
    for prefix in {"", settings.prefix}:  # Some proxies take the base path off, and some pass it on.
        for part, routes in parts.items():
            app.add_routes(web.route(each.method, prefix + part + each.path, each.handler) for each in routes)
    app.on_response_prepare.extend((add_safety_headers, prefix_redirect))
    app.on_cleanup.append(lambda _: asyncio.to_thread(folder.close))
    return app


def all_routes() -> Iterator[web.RouteDef]:
    """The routes of every module in `pages/`, and one for each static file."""
    for module in pkgutil.iter_modules(pages.__path__):
        yield from getattr(import_module(f"{pages.__name__}.{module.name}"), "routes", ())
    for file in STATIC.iterdir():
        yield web.get(f"/static/{file.name}", _static)


async def _static(request: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / request.url.name)


def _listen(settings: ServeSettings) -> socket.socket:
    host = settings.host.strip("[]")
    try:
        found = socket.getaddrinfo(host, settings.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise UsageError(
            f"Cannot find the host {host!r}. Give --host an address, such as 127.0.0.1."
        ) from error
    family, *_, address = min(found, key=lambda each: each[0])  # IPv4 first
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise OnefoldError(f"Port {settings.port} is in use. Choose another with --port.") from error
        cause = os.strerror(error.errno or 0)
        raise OnefoldError(
            f"Cannot listen on {host}, port {settings.port} ({cause}). Choose another --host or --port."
        ) from error


async def _run(app: web.Application, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    runner = web.AppRunner(app, access_log=None, logger=_log, shutdown_timeout=2)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        with system.on_signals((signal.SIGINT, signal.SIGTERM), lambda: loop.call_soon_threadsafe(stop.set)):
            on_ready()
            await stop.wait()
    finally:
        await runner.cleanup()

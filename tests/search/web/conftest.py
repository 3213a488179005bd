import asyncio
import http.client
import json
import shutil
import threading
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from urllib.parse import urlencode

import pytest
from aiohttp import web
from selectolax.lexbor import LexborHTMLParser

from onefold.export.pages import find_text
from onefold.run.managing import Manager
from onefold.run.overriding import click, override
from onefold.search.searcher import Searcher
from onefold.search.settings import ServeSettings
from onefold.search.web.access import AccessPolicy
from onefold.search.web.server import Services, build_app
from onefold.store.store import Store
from tests.folder import Folder
from tests.search.web.shop import open_shop
from tests.site import Site

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def eventually(condition):
    """For what another process does. The deadline only keeps a failing test from hanging."""
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Reply:
    def __init__(self, response):
        self.status, self.headers, self.text = response.status, response.headers, response.read().decode()

    def json(self):
        return json.loads(self.text)

    def select(self, selector):
        return LexborHTMLParser(self.text).css(selector)

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.select(selector)]


class Client:
    """Plain HTTP to a frontend on loopback, with the token if it has one. It follows no redirect."""

    def __init__(self, port, token=None):
        self.port, self.origin, self.token = port, f"http://127.0.0.1:{port}", token
        self.unlock_url = f"{self.origin}/?token={token}"

    @property
    def stranger(self):
        """The same server, for someone who lacks the token."""
        return Client(self.port)

    def send(self, method, target, headers=None, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        try:
            connection.request(method, target, body, bearer | (headers or {}))
            return Reply(connection.getresponse())
        finally:
            connection.close()

    def get(self, path, /, headers=None, **params):
        return self.send("GET", f"{path}?{urlencode(params)}" if params else path, headers)

    def post(self, path, headers=None, **fields):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.send("POST", path, form | (headers or {}), urlencode(fields))


@contextmanager
def serving(data, access=None, *, visitors=False, **settings):
    """Always on loopback: `access` says what the server would decide on another address."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def run(work):
        return asyncio.run_coroutine_threadsafe(work, loop).result(30)

    with Store(data, create=True) as store, (manager := Manager(store, None)).crawls:
        changes = partial(override, store), partial(click, store)
        services = Services(Searcher(store), *changes, find_text, manager)
        access = access or AccessPolicy(exposed=False)
        app = build_app(store, access, ServeSettings(**settings), services, visitors=visitors)
        runner = web.AppRunner(app, shutdown_timeout=1)
        run(runner.setup())
        run(web.TCPSite(runner, "127.0.0.1", 0).start())
        try:
            yield Client(runner.addresses[0][1], None if visitors else access.token)
        finally:
            run(runner.cleanup())
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()


@pytest.fixture(scope="session")
def crawled_shop(tmp_path_factory):
    with Site() as shop:
        folder = Folder(tmp_path_factory.mktemp("shop") / "data")
        folder.crawl(open_shop(shop), config="")
        yield shop, folder.path


@pytest.fixture(scope="module")
def browser(crawled_shop):  # the crawl comes first, since Playwright occupies this thread's event loop
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def shop(crawled_shop, data):
    """The shop's site. The test's own data folder holds a copy of its crawl."""
    shutil.copytree(crawled_shop[1], data)
    return crawled_shop[0]


@pytest.fixture
def start(data):
    with ExitStack() as stack:
        yield lambda access=None, **settings: stack.enter_context(serving(data, access, **settings))


@pytest.fixture
def client(shop, start):
    return start()

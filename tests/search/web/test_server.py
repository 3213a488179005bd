import asyncio
import json
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, build_opener

import pytest

from onefold.run.overriding import override
from onefold.search.searcher import Searcher
from onefold.search.settings import ServeSettings
from onefold.search.web.folder import ServedFolder
from onefold.search.web.server import serve
from onefold.store.errors import OnefoldError
from onefold.store.store import Store


@pytest.fixture
def store(data):
    with Store(data, create=True) as opened:
        yield opened


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_serves_on_loopback_until_it_is_stopped(shop, data, stop):
    command = [sys.executable, "-m", "onefold", "serve", "--data", data, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = json.loads(process.stdout.readline())
            url = said["url"]
            assert said["unlock_url"] == f"{url}?token={said['token']}"
            assert url.startswith("http://127.0.0.1:")
            assert json.load(build_opener(ProxyHandler({})).open(f"{url}api/search?q=copper"))["total"] == 1
        finally:
            process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=30)[1]
        assert process.returncode == 0


def test_a_busy_port_is_one_line(store):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(OnefoldError, match=r"in use.*--port"),
    ):
        serve(store, ServeSettings(port=taken.getsockname()[1]), None, on_ready=None)


async def test_slow_reports_hold_up_no_search_and_are_made_once(store):
    folder, release, made = ServedFolder(store, lambda tables: False), threading.Event(), []

    def slow(tables):
        made.append(release.wait(30))

    surveys = asyncio.gather(*(folder.cached_report(slow) for _ in range(20)))
    lookups = asyncio.gather(*(folder.look_up(lambda tables: release.wait(30)) for _ in range(20)))
    await asyncio.sleep(0)
    assert await folder.search(lambda: list(made)) == []
    release.set()
    await surveys, await lookups
    assert made == [True]
    with store.write() as tables:
        tables.remember("seeds", ["http://site.test/"])
    await folder.cached_report(slow)
    assert made == [True, True]
    folder.close()


async def test_a_change_gets_through_a_crowd_of_readers(shop, data):
    relay = threading.Condition()

    def read_until_relieved(tables):
        with relay:
            relay.notify_all()
            relay.wait(0.2)

    async def reader():
        while not pinned.done():
            await folder.look_up(read_until_relieved)

    with Store(data) as store:
        folder = ServedFolder(store, lambda tables: False)
        pinned = folder.change(lambda: override(store, "pin", [shop.url("/teapot")]))
        await asyncio.gather(reader(), reader())
        folder.close()
    assert pinned.result() is True


def test_slow_queries_hold_up_neither_others_nor_health(client, monkeypatch):
    search, begun, release = Searcher.search, threading.Semaphore(0), threading.Event()

    def slow_search(searcher, query, **options):
        if query == "slow":
            begun.release()
            release.wait(60)
        return search(searcher, query, **options)

    monkeypatch.setattr(Searcher, "search", slow_search)
    with ThreadPoolExecutor(4) as threads:
        slow = [threads.submit(client.get, "/api/search", q="slow") for _ in range(4)]
        try:
            assert all(begun.acquire(timeout=30) for _ in slow)
            assert client.stranger.get("/api/search", q="copper").json()["total"] == 1
            assert client.get("/health").json()["status"] == "ok"
            assert not any(each.done() for each in slow)
        finally:
            release.set()

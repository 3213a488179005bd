import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from onefold.crawler.settings import CrawlSettings, Limits
from onefold.crawler.workers import dask_host
from onefold.crawler.workers.stream import open_stream
from onefold.run import pipeline
from onefold.run.archiving import export_archive, import_archives
from onefold.store.errors import OnefoldError, UsageError
from tests.crawler.content.pages import reading_of, response_of, timeless
from tests.folder import Folder
from tests.site import html, prose

distributed = pytest.importorskip("distributed")
pytestmark = [pytest.mark.slow, pytest.mark.real_workers]

MANUAL = (Path(__file__).parents[3] / "docs/cluster.md").read_text()
PAGES = [f"<h1>Page {number}</h1><p>{prose(number)}</p>" for number in range(300)]


class Cluster:
    """A real scheduler and its workers, each a process on loopback."""

    def __init__(self, folder):
        self.folder = folder
        self.workers = []
        described = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", described)
        deadline = time.monotonic() + 60
        while not (described.exists() and described.read_text().endswith("}")):
            assert time.monotonic() < deadline, "the scheduler did not start"
            time.sleep(0.05)
        self.address = json.loads(described.read_text())["address"]

    def _start(self, *arguments):
        (documented,) = (line for line in MANUAL.splitlines() if line.startswith(f"dask {arguments[0]}"))
        on_loopback = ["--host", "127.0.0.1", *documented[documented.index("--no-dashboard") :].split()]
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *on_loopback],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            stderr=subprocess.DEVNULL,
        )

    def have_two_workers(self):
        while len(self.workers) < 2:
            self.workers.append(self._start("worker", self.address, "--no-nanny", "--nthreads", "1"))
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)

    def kill_a_worker(self):
        worker = self.workers.pop(0)
        worker.kill()
        worker.wait()

    def close(self):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    running = Cluster(tmp_path_factory.mktemp("dask"))
    yield running
    running.close()


@pytest.fixture
def dask(started):
    started.have_two_workers()
    return started


async def test_a_cluster_reads_as_we_do_and_keeps_the_limits(dask):
    async with open_stream(CrawlSettings(limits=Limits(parse_seconds=0.3)), dask.address) as stream:
        pages = ["<div>" * 200_000, *PAGES]
        slow, *readings = await asyncio.gather(*(stream.submit(response_of(page)) for page in pages))
    assert "crawl.limits.parse_seconds" in slow.detail
    assert list(map(timeless, readings)) == [timeless(reading_of(page)) for page in PAGES]


def test_crawl_rebuild_and_import_give_the_clusters_of_a_local_run(dask, site, tmp_path):
    paths = [f"/{kind}{number}" for number in range(60) for kind in ("page", "copy", "edit")]
    site.page("/", links=paths)
    for path in paths:
        text = prose(path[5:], 200) + (" One more remark." if path.startswith("/edit") else "")
        site.page(path, text, title=f"Story {path[5:]}")
    local, remote, imported = (Folder(tmp_path / name) for name in ("local", "remote", "imported"))
    config = tmp_path / "onefold.toml"
    config.write_text("[dedup]\npredict = false\n")
    pipeline.crawl(local.path, config, seeds=[site.url()])
    expected = local.clusters()
    assert [len(others) for others in expected.values()] == [1] * 60
    assert (len(local.canonicals()), local.search("remark").total) == (121, 60)  # an edit is a variant

    def kill_a_worker_and_answer(request):
        if len(dask.workers) == 2:  # it may have been the one that asked
            dask.kill_a_worker()
        return html(prose("30", 200), title="Story 30")

    site.add("/page30", kill_a_worker_and_answer)
    pipeline.crawl(remote.path, config, seeds=[site.url()], cluster=dask.address)
    assert len(dask.workers) == 1
    assert remote.clusters() == expected

    pipeline.rebuild(remote.path, config, cluster=dask.address)
    assert remote.clusters() == expected

    export_archive(local.path, config, tmp_path / "crawl.warc.gz")
    import_archives(imported.path, config, [tmp_path / "crawl.warc.gz"], cluster=dask.address)
    assert imported.clusters() == expected


async def test_the_batches_of_a_killed_worker_are_read_by_another(dask):
    async with open_stream(CrawlSettings(), dask.address) as stream:
        dask.workers[0].send_signal(signal.SIGSTOP)  # so that it is sure to hold some when it dies
        futures = [stream.submit(response_of(page)) for page in PAGES]
        _, held = await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)
        assert held
        dask.kill_a_worker()
        readings = await asyncio.gather(*futures)
    assert list(map(timeless, readings)) == [timeless(reading_of(page)) for page in PAGES]


async def test_a_cluster_that_has_no_worker_or_goes_away_is_one_clear_error(tmp_path, monkeypatch):
    empty = Cluster(tmp_path)
    try:
        async with open_stream(CrawlSettings(), empty.address) as stream:
            monkeypatch.setattr(dask_host, "WORKER_SECONDS", 0.3)
            with pytest.raises(OnefoldError, match="has no worker"):
                await stream.submit(response_of("Oak"))
        monkeypatch.undo()
        async with open_stream(CrawlSettings(), empty.address) as stream:
            future = stream.submit(response_of("Oak"))
            empty.close()
            with pytest.raises(OnefoldError, match="went away"):
                await future
    finally:
        empty.close()


async def test_an_unreachable_scheduler_is_one_clear_error(monkeypatch):
    monkeypatch.setattr(dask_host, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(OnefoldError, match="No Dask scheduler answers"):
            await open_stream(CrawlSettings(), f"127.0.0.1:{closed.getsockname()[1]}").__aenter__()


@pytest.mark.parametrize("address", ["", "http://127.0.0.1:1", "127.0.0.1", "tcp://127.0.0.1:port"])
async def test_a_bad_address_is_a_usage_error(address):
    with pytest.raises(UsageError, match="address"):
        await open_stream(CrawlSettings(), address).__aenter__()


async def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match=r"pip install .*\[cluster\]"):
        await open_stream(CrawlSettings(), "127.0.0.1:1").__aenter__()


def test_the_documented_commands_listen_only_where_they_say(dask):
    sockets = (
        each
        for process in (dask.scheduler, *dask.workers)
        for each in psutil.Process(process.pid).net_connections()
    )
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}

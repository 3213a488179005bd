import asyncio
import hashlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from onefold.crawler.settings import CrawlSettings, Limits
from onefold.crawler.workers.stream import open_stream
from onefold.store.errors import OnefoldError
from tests.crawler.content.pages import reading_of, response_of, timeless
from tests.site import prose

pytestmark = [
    pytest.mark.real_workers,
    pytest.mark.skipif(sys.platform != "linux", reason="finds workers in /proc"),
]

PAGES = [f"<h1>Page {number}</h1><p>{prose(number)}</p>" for number in range(200)]
SLOW = "<div>" * 200_000
GREEDY = "<p>" + "".join(f"<b id={number}>" for number in range(1500)) + "<p>x" * 1500


def children_of(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [
        int(child) for child in children if b"workers.worker" in Path(f"/proc/{child}/cmdline").read_bytes()
    ]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def expected_readings():
    return [timeless(reading_of(page)) for page in PAGES]


async def read_all(stream, pages):
    readings = await asyncio.gather(*(stream.submit(response_of(page)) for page in pages))
    return [timeless(reading) for reading in readings]


async def test_workers_start_as_needed_and_end_with_the_stream():
    async with open_stream(CrawlSettings(workers=2)) as stream:
        await read_all(stream, PAGES[:2])
        assert len(children_of(os.getpid())) == 1
        assert await read_all(stream, PAGES) == expected_readings()
        assert len(children_of(os.getpid())) == 2
    assert children_of(os.getpid()) == []


async def test_the_stream_says_when_it_is_full():
    async with open_stream(CrawlSettings(workers=1)) as stream:
        futures = []
        while not stream.full:
            futures.append(stream.submit(response_of(b"\0" * 2**23, media_type="image/png")))
        assert len(futures) == 8
        await asyncio.gather(*futures)
        assert not stream.full


@pytest.mark.parametrize(
    ("page", "limit"), [(SLOW, {"parse_seconds": 0.3}), (GREEDY, {"parse_memory_bytes": 2**26})], ids=range(2)
)
async def test_a_page_past_a_limit_costs_that_page_alone(page, limit):
    async with open_stream(CrawlSettings(workers=1, limits=Limits(**limit))) as stream:
        readings = await read_all(stream, [*PAGES[:5], page, *PAGES[5:]])
    stopped = readings.pop(5)
    assert (stopped.excluded, stopped.body_key[:20]) == ("limit", hashlib.sha1(page.encode()).digest())
    assert f"crawl.limits.{next(iter(limit))}" in stopped.detail
    assert readings == expected_readings()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGSEGV, signal.SIGINT])
@pytest.mark.slow
async def test_a_killed_worker_loses_nothing(number):
    async with open_stream(CrawlSettings(workers=1)) as stream:
        futures = [stream.submit(response_of(page)) for page in PAGES]
        await futures[10]
        os.kill(children_of(os.getpid())[0], number)
        assert [timeless(reading) for reading in await asyncio.gather(*futures)] == expected_readings()


async def test_workers_that_cannot_start_are_one_clear_error(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/bin/false")
    async with open_stream(CrawlSettings(workers=1)) as stream:
        with pytest.raises(OnefoldError, match="end as they start"):
            await read_all(stream, PAGES[:1])


SCRIPT = """
import asyncio
from onefold.crawler.workers.stream import open_stream
from onefold.crawler.messages import Response
from onefold.crawler.settings import CrawlSettings, Limits

async def main():
    async with open_stream(CrawlSettings(limits=Limits(parse_seconds=600))) as stream:
        await stream.submit(Response("http://site.test/", 0, 200, body=b"<p>Oak"))
        slow = stream.submit(Response("http://site.test/", 0, 200, body=b"<div>" * 1_000_000))
        while not any(worker._current for worker in stream._pool._workers):
            await asyncio.sleep(0.01)
        print("parsing", flush=True)
        await slow

asyncio.run(main())
"""


def test_no_worker_outlives_a_script_that_is_killed_in_mid_parse(tmp_path):
    script = tmp_path / "search.py"
    script.write_text(SCRIPT)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, env=environment) as parent:
        assert parent.stdout.readline() == b"parsing\n"
        (worker,) = children_of(parent.pid)
        parent.kill()
    deadline = time.monotonic() + 20
    while is_running(worker) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not is_running(worker)

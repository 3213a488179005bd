import asyncio
import json
from contextlib import AsyncExitStack
from pathlib import Path

from tests.commands import ONEFOLD
from tests.crawler.fetch.wire import serving
from tests.site import prose

HOSTS, OPEN_FILES = 250, 128


async def keeping_alive(reader, writer):
    while request := await reader.readuntil(b"\r\n\r\n"):
        body = prose(request, 24).encode() if request.startswith(b"GET / ") else b""
        head = b"HTTP/1.1 %d X\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n"
        writer.write(head % (200 if body else 404, len(body)) + body)


async def test_more_hosts_and_more_concurrency_than_open_files(data):
    Path("config.toml").write_text("[crawl]\nworkers = 2")
    async with AsyncExitStack() as servers:
        seeds = [f"http://{await servers.enter_async_context(serving(keeping_alive))}/" for _ in range(HOSTS)]
        command = [*ONEFOLD, "crawl", *seeds, "--data", data, "--concurrency", "1000", "--json"]
        limited = ["sh", "-c", f'ulimit -n {OPEN_FILES} && exec "$@"', "sh", *command]
        process = await asyncio.create_subprocess_exec(*limited, stdout=asyncio.subprocess.PIPE)
        summary = json.loads((await process.communicate())[0])
    assert (summary["new"], summary["failed"], summary["requests"]) == (HOSTS, 0, 3 * HOSTS)

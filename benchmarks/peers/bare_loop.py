"""aiohttp, selectolax and ada-url following links on one host and nothing else, near Python's limit: SEED."""

import asyncio
import sys
from contextlib import suppress

import aiohttp
from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser

CONCURRENCY = 32


async def crawl(seed: str) -> None:
    seen, queue = {seed}, asyncio.Queue[str]()
    queue.put_nowait(seed)

    async def visit(session: aiohttp.ClientSession, page: str) -> None:
        async with session.get(page, allow_redirects=False) as response:
            body = await response.read()
        if response.content_type != "text/html":
            return
        for href in {(a.attrs.get("href") or "").partition("#")[0] for a in LexborHTMLParser(body).css("a")}:
            with suppress(ValueError):
                if (url := join_url(page, href)).startswith(seed) and url not in seen:
                    seen.add(url)
                    queue.put_nowait(url)

    async def work(session: aiohttp.ClientSession) -> None:
        while True:
            with suppress(aiohttp.ClientError):
                await visit(session, await queue.get())
            queue.task_done()

    async with aiohttp.ClientSession() as session:
        workers = [asyncio.create_task(work(session)) for _ in range(CONCURRENCY)]
        await queue.join()
        for worker in workers:
            worker.cancel()


if __name__ == "__main__":
    asyncio.run(crawl(sys.argv[1]))

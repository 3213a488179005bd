"""Lends the workers to code that runs outside an event loop, as a `map` over bytes."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from onefold.crawler.settings import CrawlSettings
from onefold.crawler.workers.stream import open_stream

Work = Callable[[bytes], bytes]

_BATCH = 16
_BATCHES_AHEAD = 24


@contextmanager
def spread_over_workers(
    settings: CrawlSettings, cluster: str | None
) -> Iterator[Callable[[Work, Iterable[bytes]], Iterator[bytes]]]:
    stream = open_stream(settings, cluster)

    def spread(work: Work, items: Iterable[bytes]) -> Iterator[bytes]:
        name, unsent = f"{work.__module__}:{work.__name__}", iter(items)
        sent: deque[tuple[list[bytes], asyncio.Task[list[bytes]]]] = deque()
        while True:
            while len(sent) < _BATCHES_AHEAD and (batch := list(islice(unsent, _BATCH))):
                sent.append((batch, runner.get_loop().create_task(stream.call(name, batch))))
            if not sent:
                return
            batch, task = sent.popleft()
            yield from runner.get_loop().run_until_complete(task) or map(work, batch)

    with asyncio.Runner() as runner:
        runner.run(stream.__aenter__())
        try:
            yield spread
        finally:
            runner.run(stream.__aexit__())

"""Starts the demo's two sites, and prepares a data folder for them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlsplit

from onefold.demo.server import serving
from onefold.demo.site import almanac, courier
from onefold.run import pipeline
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.progress import Progress
from onefold.store.store import Store

_REMEMBERED_AS = "demo"


class Demo(NamedTuple):
    data: Path
    seeds: list[str]
    config: Path  # It is empty, so that ./config.toml has no say in what is crawled.

    def crawl(self, on_progress: Callable[[Progress], None] | None = None) -> Progress:
        # One request at a time, so that the rule is learned at the same point in every run.
        flags = {"concurrency": 1, "workers": 1}
        return pipeline.crawl(self.data, self.config, seeds=self.seeds, flags=flags, on_progress=on_progress)


@contextmanager
def running_demo(data: Path | None) -> Iterator[Demo]:
    """Serves the demo's sites, with a temporary data folder unless one is named.

    An earlier demo's folder gets its sites on the same ports.
    """
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="onefold-demo-")))
        data = data or scratch / "data"
        ports = [urlsplit(seed).port or 0 for seed in _earlier_seeds(data)] or [0, 0]
        try:
            seeds = [
                stack.enter_context(serving(*each)) for each in zip((almanac, courier), ports, strict=True)
            ]
        except OSError as error:
            raise OnefoldError(
                f"Cannot serve the demo's sites ({error.strerror}). "
                f"Stop the other demo that uses {data}, or leave --data out."
            ) from error
        with Store(data, create=True) as store, store.write() as tables:
            tables.remember(_REMEMBERED_AS, seeds)
        config = scratch / "config.toml"
        config.write_text("[crawl]\n")
        yield Demo(data, seeds, config)


def _earlier_seeds(data: Path) -> list[str]:
    if not data.exists() or not any(data.iterdir()):
        return []
    if (data / "FORMAT").exists():
        with Store(data) as store, store.read() as tables:
            seeds = tables.recall(_REMEMBERED_AS, list[str])
            # A folder that has been given other seeds since would have those crawled too.
            if seeds and set(tables.recall("seeds", list[str]) or ()) <= set(seeds):
                return seeds
    raise UsageError(
        f"{data} is in use, and the demo will not add to it. Name a new folder, or leave --data out."
    )

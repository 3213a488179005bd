"""Rechecks the pages that are due, again and again, beside a server.

Each round is `onefold crawl --due` in a child process, so that no search waits for it and no failure of
its own ends the server.
"""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from onefold.config.loading import DEFAULT_FILE, build_config, read_config
from onefold.config.remembered import last_file
from onefold.store.store import Store

_SHORTEST_PAUSE, _LONGEST_PAUSE = 1.0, 900.0
_POLL_SECONDS = 0.2


@contextmanager
def refreshing(store: Store, config_file: Path | None) -> Iterator[None]:
    command = [sys.executable, "-P", "-m", "onefold", "crawl", "--due", "--json"]
    command += ["--data", str(store.path.resolve())]
    if written := read_config(config_file) or {}:
        command += ["--config", str((config_file or DEFAULT_FILE).resolve())]
    with store.read() as tables:
        written = last_file(tables) | written
    shortest_interval = build_config(written).crawl.recrawl.min_hours * 3600
    pause = min(max(shortest_interval / 4, _SHORTEST_PAUSE), _LONGEST_PAUSE)
    stop = threading.Event()

    def repeat() -> None:
        while not stop.is_set():
            # In the data folder it finds no config.toml. What goes wrong, it says on our stderr.
            with subprocess.Popen(command, cwd=store.path, stdout=subprocess.DEVNULL) as crawl:
                while crawl.poll() is None and not stop.wait(_POLL_SECONDS):
                    pass
                crawl.terminate()
            stop.wait(pause)

    thread = threading.Thread(target=repeat, name="refresh")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()

"""Shows progress on stderr: one moving line on a terminal, and a plain line now and then in a log."""

import time
from collections import deque
from contextlib import suppress
from typing import Self

from onefold.cli.amounts import duration
from onefold.cli.terminal import Terminal
from onefold.search.reports.wording import run_counts
from onefold.store.progress import Phase, Progress

_LOG_SECONDS = 5.0
_RATE_SECONDS = 10.0


class StatusLine:
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._logged = time.monotonic()
        self._samples: deque[tuple[float, int]] = deque([(0.0, 0)])
        self._live = None
        if terminal.interactive:
            from rich.console import Console
            from rich.live import Live

            self._live = Live(console=Console(file=terminal.stream), transient=True, refresh_per_second=5)

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
            self.show("starting")
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def show(self, status: str) -> None:
        if self._live:
            from rich.text import Text

            self._live.update(Text(status))
        elif time.monotonic() - self._logged >= _LOG_SECONDS:
            self._logged = time.monotonic()
            with suppress(OSError):  # A full disk under the log must not end the crawl.
                self._terminal.line(status)

    def say(self, remark: str) -> None:
        """Prints a line that stays, above the moving one."""
        if self._live:
            self._live.stop()
        self._terminal.paragraph(remark)
        if self._live:
            self._live.start()

    def show_run(self, run: Progress) -> None:
        if run.phase == Phase.EMBEDDING:
            self.show(f"embedding  {run.embedded:,} of {run.to_embed:,} pages  {duration(run.seconds)}")
            return
        samples = self._samples
        while len(samples) > 1 and run.seconds - samples[1][0] >= _RATE_SECONDS:
            samples.popleft()
        since, before = samples[0]
        samples.append((run.seconds, run.fetched))
        rate = (run.fetched - before) / max(run.seconds - since, 0.1)
        counts = "  ".join(f"{count:,} {label}" for count, label in run_counts(run))
        times = duration(run.seconds) + (
            f", about {duration(run.seconds_left)} left" if run.seconds_left else ""
        )
        self.show(f"{run.phase}  {counts}  {rate:,.{0 if rate >= 10 else 1}f}/s  {times}")

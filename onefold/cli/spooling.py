"""Output put by on disk, so that a command is never kept waiting by whoever reads it."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile

from onefold.cli.terminal import Terminal

_IN_MEMORY = 8 * 2**20


@contextmanager
def held_back(terminal: Terminal) -> Iterator[None]:
    """What is written meanwhile is passed on at the end, unless an exception ends it."""
    stream = terminal.stream
    with SpooledTemporaryFile(_IN_MEMORY) as spool:
        terminal.stream = text = io.TextIOWrapper(spool, stream.encoding, stream.errors)
        try:
            yield
        finally:
            terminal.stream = stream
        text.seek(0)
        stream.flush()
        shutil.copyfileobj(spool, stream.buffer)
        stream.flush()

"""Holds what a command is given: its arguments, the settings and where to write."""

import re
import shlex
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from onefold.cli.parser import DEFAULT_DATA
from onefold.cli.terminal import Terminal
from onefold.config.loading import Config
from onefold.store.errors import UsageError
from onefold.store.store import Store
from onefold.store.tables import Tables


class Invocation:
    def __init__(self, args: Namespace, config: Config, out: Terminal, err: Terminal) -> None:
        self.args, self.config, self.out, self.err = args, config, out, err
        self.data: Path = args.data or DEFAULT_DATA
        self.json: bool = args.json

    @contextmanager
    def tables(self) -> Iterator[Tables]:
        """Yields a snapshot, and holds the output back until its end.

        A pager could otherwise keep it open, which makes a running crawl's store grow.
        """
        with self.out.held_back(), Store(self.data) as store, store.read() as tables:
            yield tables

    def command(self, *words: str) -> str:
        """A command to suggest, which works on the same folder and settings as this one."""
        given = {"--data": self.args.data, "--config": self.args.config}
        options = [part for flag, path in given.items() if path for part in (flag, str(path))]
        return shlex.join(["onefold", *words, *options])

    def advice(self, text: str) -> str:
        """Adds this call's --data and --config to each `onefold …` command in a text."""
        return re.sub(r"`onefold ([^`]+)`", lambda found: f"`{self.command(*found[1].split())}`", text)

    def check_format(self, files: dict[str, object], *, is_csv: bool) -> None:
        """Refuses flags that ask for two formats.

        `files` has the command's format flags, with their values.
        """
        chosen = [flag for flag, value in (files | {"--json": self.json}).items() if value]
        if len(chosen) > 1:
            raise UsageError(f"Choose {chosen[0]} or {chosen[1]}, not both.")
        if self.args.bom and not is_csv:
            raise UsageError("--bom is for CSV. Ask for CSV too, or leave it out.")

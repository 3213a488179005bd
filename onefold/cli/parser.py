"""Parses the command line: picks the command, and turns each typed argument into its value."""

import math
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from onefold.store.errors import UsageError

DEFAULT_DATA = Path("onefold-data")

_DESCRIPTION = "Crawl sites, fold their duplicate pages into one result, and search them."
_EXAMPLES = """\
To begin:
  onefold demo                          see it all on a bundled site
  onefold crawl https://example.com/    crawl, fold and index a site
  onefold search some words             then search it
  onefold serve                         or do so in a browser

`onefold COMMAND --help` lists a command's flags."""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = message.removeprefix("argument ")
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


class Commands:
    def __init__(self) -> None:
        self.parsers: dict[str, _Parser] = {}

    def add(self, name: str, handler: str, summary: str) -> _Parser:
        parser = self.parsers[name] = _Parser(f"onefold {name}", description=summary, allow_abbrev=False)
        parser.set_defaults(command=name, handler=handler)
        shared = parser.add_argument_group("for every command")
        shared.add_argument("--data", type=path, metavar="DIR", help=f"the data folder (./{DEFAULT_DATA})")
        shared.add_argument("--config", type=path, metavar="FILE", help="the settings (./config.toml)")
        shared.add_argument("--json", action="store_true", help="print JSON")
        return parser

    def parse(self, arguments: list[str]) -> Namespace:
        name, *rest = arguments or ["--help"]
        if name == "help":
            name, rest = (rest[0], ["--help"]) if rest else ("--help", [])
        if name not in self.parsers:
            self._answer_without_command(name)
        if name == "search":
            # argparse takes `-word` for a flag, but not once it has a space in it.
            rest = [
                f" {word}" if word[:1] == "-" and word[:2] != "--" and word != "-h" else word for word in rest
            ]
        parser = self.parsers[name]
        return parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest)

    def _answer_without_command(self, word: str) -> NoReturn:
        if word == "--version":
            from importlib.metadata import version

            print(f"onefold {version('onefold')}")
            raise SystemExit(0)
        if word in ("-h", "--help"):
            listing = "\n".join(f"  {name:<10}{parser.description}" for name, parser in self.parsers.items())
            print(f"usage: onefold COMMAND [flags] | --version\n\n{_DESCRIPTION}\n\n{listing}\n\n{_EXAMPLES}")
            raise SystemExit(0)
        if word.startswith("-"):
            raise UsageError(
                f"Name the command first and {word} after it. `onefold --help` lists the commands."
            )
        from difflib import get_close_matches

        guess = "".join(
            f" Did you mean `{name}`?" for name in get_close_matches(word.lower(), self.parsers, 1)
        )
        raise UsageError(f"There is no command {word!r}.{guess} `onefold --help` lists them.")


def text(typed: str) -> str:
    """Replaces bytes that are not text.

    They reach Python as lone surrogates, which cannot be stored or printed.
    """
    return typed.encode(errors="surrogateescape").decode(errors="replace").strip()


def path(typed: str) -> Path:
    if not typed:
        raise ArgumentTypeError("the path is empty")
    return Path(os.path.expanduser(typed))  # noqa: PTH111 - Path.expanduser raises for an unknown ~name


def at_least(least: int, most: int = 2**31) -> Callable[[str], int]:
    def number(typed: str) -> int:
        if not (typed.strip().isdecimal() and least <= int(typed) <= most):
            raise ArgumentTypeError(f"{typed.strip()!r} is not a whole number from {least} to {most:,}")
        return int(typed)

    return number


def duration(typed: str) -> float:
    try:
        seconds = float(typed)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise ArgumentTypeError(f"{typed!r} is not a number of seconds, such as 0.5")
    return seconds

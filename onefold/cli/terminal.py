"""Writes to a terminal or a pipe, and removes the control characters that a page's text may hold."""

import io
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, TextIO

import msgspec

# Control characters, and the marks that reverse the direction of what follows them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_DEFAULT_WIDTH = 100
_SPOOLED_IN_MEMORY = 8 * 2**20


class Styled(NamedTuple):
    text: str
    code: str


Part = str | Styled


def bold(text: str) -> Styled:
    return Styled(text, "1")


def dim(text: str) -> Styled:
    return Styled(text, "2")


def red(text: str) -> Styled:
    return Styled(text, "31")


def marked(text: str) -> Styled:
    return Styled(text, "1;33")


def link(text: str) -> Styled:
    return Styled(text, "36")


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
        self.stream = stream
        self.interactive = stream.isatty() and os.environ.get("TERM") != "dumb"
        self.colour = self.interactive and not os.environ.get("NO_COLOR")
        self.unicode = stream.encoding.lower().replace("-", "") == "utf8"
        self.width = (
            os.get_terminal_size(stream.fileno()).columns if self.interactive else 0
        ) or _DEFAULT_WIDTH

    def line(self, *parts: Part) -> None:
        runs = groupby(parts, lambda part: part.code if self.colour and isinstance(part, Styled) else "")
        rendered = (_render("".join(map(_text_of, run)), code) for code, run in runs)
        self.stream.write("".join(rendered).rstrip(" ") + "\n")

    def paragraph(self, *parts: Part, indent: str = "", hanging: str | None = None) -> None:
        """Like `line`, but broken at spaces to fit a terminal. Into a pipe it stays one line."""
        if not self.interactive:
            self.line(indent, *parts)
            return
        hanging = indent if hanging is None else hanging
        line: list[Part] = [indent]
        used = len(indent)
        for part in parts:
            for word in re.findall(r"\S+\s*|\s+", _text_of(part)):
                if (
                    used + len(word.rstrip()) >= min(self.width, 110)
                    and len(line) > 1
                    and _text_of(line[-1])[-1] == " "
                ):
                    self.line(*line)
                    line, used = [hanging], len(hanging)
                line.append(word if isinstance(part, str) else Styled(word, part.code))
                used += len(word)
        self.line(*line)

    def field(self, label: str, *parts: Part) -> None:
        """A value beside its label."""
        self.paragraph(*parts, indent=f"  {label:<16}", hanging=" " * 18)

    def table(self, rows: Sequence[Sequence[Part]], align: str, indent: str = "  ") -> None:
        """`align` has "<" or ">" for each column."""
        widths = [max(len(_text_of(cell)) for cell in column) for column in zip(*rows, strict=True)]
        for row in rows:
            parts: list[Part] = [indent]
            for cell, width, side in zip(row, widths, align, strict=True):
                padding = " " * (width - len(_text_of(cell)))
                parts += (cell, padding, "  ") if side == "<" else (padding, cell, "  ")
            self.line(*parts)

    def bar(self, share: float, width: int = 24) -> str:
        return ("█" if self.unicode else "#") * round(share * width)

    def json(self, value: object) -> None:
        line = json.dumps(msgspec.to_builtins(value), ensure_ascii=not self.unicode)
        self.stream.write(_UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n")

    def file(self, lines: Iterable[str]) -> None:
        """Writes lines that are meant for a file: in UTF-8, with their own line ends."""
        if isinstance(self.stream, io.TextIOWrapper):
            self.stream.reconfigure(encoding="utf-8", newline="")
        self.stream.writelines(lines)

    @contextmanager
    def held_back(self) -> Iterator[None]:
        """Spools what is written, and passes it on at the end unless an exception is raised."""
        stream = self.stream
        with SpooledTemporaryFile(_SPOOLED_IN_MEMORY) as spool:
            self.stream = text = io.TextIOWrapper(spool, stream.encoding, stream.errors)
            try:
                yield
            finally:
                self.stream = stream
            text.seek(0)
            stream.flush()
            shutil.copyfileobj(spool, stream.buffer)
            stream.flush()

    def flush(self) -> None:
        self.stream.flush()


def _render(text: str, code: str) -> str:
    text = _UNPRINTABLE.sub(" ", text)
    return f"\x1b[{code}m{text}\x1b[0m" if code and text else text


def _text_of(part: Part) -> str:
    return part if isinstance(part, str) else part.text

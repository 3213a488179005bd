"""Turns what was typed for an argument into its value, or tells argparse why it cannot."""

import math
import os
from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path


def text(typed: str) -> str:
    """Bytes that are not text reach Python as lone surrogates, which nothing else can carry."""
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

"""The nodes of Whoosh's query trees, imported without the parts of Whoosh that a search never runs.

Whoosh's import pulls in an HTTP client, asyncio and a table of English inflections, each for the sake of
one name. That is a quarter of the time of `onefold search`, so for that moment they have stand-ins.
"""

import functools
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

__all__ = [
    "And",
    "AndMaybe",
    "AndNot",
    "ConstantScoreQuery",
    "Every",
    "Not",
    "NullQuery",
    "Or",
    "Phrase",
    "Prefix",
    "Query",
    "SpanNear2",
    "Term",
    "qparser",
]


def _deferred(module: str, function: str) -> Callable[..., object]:
    """A function whose module is imported when it is first called."""
    return lambda *args, **options: getattr(import_module(module), function)(*args, **options)


@contextmanager
def _standing_in(module: str, name: str, value: object) -> Iterator[None]:
    # Another thread might import the module meanwhile, and keep the stand-in.
    if module in sys.modules or threading.active_count() > 1:
        yield
        return
    stand_in = sys.modules[module] = ModuleType(module)
    setattr(stand_in, name, value)
    try:
        yield
    finally:
        del sys.modules[module]


with (
    _standing_in("urllib.request", "urlretrieve", _deferred("urllib.request", "urlretrieve")),
    _standing_in("whoosh.lang.morph_en", "variations", _deferred("whoosh.lang.morph_en", "variations")),
    _standing_in("cached_property", "cached_property", functools.cached_property),
):
    from whoosh import qparser
    from whoosh.query import (
        And,
        AndMaybe,
        AndNot,
        ConstantScoreQuery,
        Every,
        Not,
        NullQuery,
        Or,
        Phrase,
        Prefix,
        Query,
        SpanNear2,
        Term,
    )

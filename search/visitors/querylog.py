"""Logs what visitors searched for, in a file for each day, with no address and no time of day.

Plain files need no lock, and deleting one leaves nothing of it behind.
"""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

import msgspec
from msgspec import UNSET, Struct, UnsetType

from onefold.search.results import Results
from onefold.store.errors import OnefoldError

LONGEST_QUERY = 200
MOST_BYTES_A_DAY = 5_000_000


class QueryCount(Struct):
    query: str
    searches: int = 0
    clicks: int = 0
    hits: int = 0  # for the words as typed and with no filter, when it was last searched for
    instead: str | UnsetType = UNSET  # if it has no hits, the words whose results were shown in their place


class QueryReport(Struct):
    searches: int
    commonest: list[QueryCount]
    no_hits: list[QueryCount]
    no_clicks: list[QueryCount]  # of those with hits


class _LogLine(Struct, omit_defaults=True):
    query: str
    hits: int | None = None  # None for a click
    instead: str | UnsetType = UNSET


_decode = msgspec.json.Decoder(_LogLine).decode


class QueryLog:
    def __init__(self, data: Path) -> None:
        self._folder = data / "queries"
        self._keep = self._folder / "keep-days"

    @property
    def is_begun(self) -> bool:
        return self._keep.exists()

    def keep_for(self, days: int, today: date) -> None:
        """Sets how long queries are kept. The number is stored, so that `onefold queries` obeys it too."""
        try:
            if days or self._folder.exists():
                self._folder.mkdir(exist_ok=True)
                self._keep.write_text(f"{days}\n")
        except OSError as error:
            raise OnefoldError(
                f"Cannot write to {self._folder} ({error.strerror}). "
                "Mend that, or set serve.keep_queries_days = 0."
            ) from error
        self.expire(today)

    def expire(self, today: date) -> None:
        with suppress(OSError, ValueError):
            days = int(self._keep.read_text())
            for age, file in self._files(today):
                if age >= days or not days:
                    file.unlink(missing_ok=True)

    def searched(self, results: Results, today: date) -> None:
        """Logs a search.

        One that had to be corrected or relaxed counts as having no hits, and one that only a filter emptied
        does not.
        """
        query = _normal(results.query)
        if results.total and (results.corrected or results.relaxed):
            dropped = set(map(_normal, results.dropped))
            words = _normal(results.corrected or query).split()
            self._append(_LogLine(query, 0, " ".join(word for word in words if word not in dropped)), today)
        else:
            self._append(_LogLine(query, results.total or results.filtered_out), today)

    def clicked(self, query: str, today: date) -> None:
        self._append(_LogLine(_normal(query)), today)

    def report(self, today: date, *, limit: int, days: int | None = None) -> QueryReport:
        self.expire(today)
        counts: dict[str, QueryCount] = {}
        for event in self._events(today, days):
            count = counts.setdefault(event.query, QueryCount(event.query))
            if event.hits is None:
                count.clicks += 1
            else:
                count.searches, count.hits, count.instead = count.searches + 1, event.hits, event.instead
        searched = [count for count in counts.values() if count.searches]
        searched.sort(key=lambda count: (-count.searches, count.query))
        return QueryReport(
            searches=sum(count.searches for count in searched),
            commonest=searched[:limit],
            no_hits=[count for count in searched if not count.hits][:limit],
            no_clicks=[count for count in searched if count.hits and not count.clicks][:limit],
        )

    def _append(self, event: _LogLine, today: date) -> None:
        # A full disk must not cost a visitor the answer.
        with suppress(OSError), (self._folder / f"{today}.jsonl").open("ab") as file:
            if event.query and file.tell() < MOST_BYTES_A_DAY:
                file.write(msgspec.json.encode(event) + b"\n")

    def _events(self, today: date, days: int | None) -> Iterator[_LogLine]:
        for age, file in self._files(today):
            if days is None or age < days:
                for line in file.read_bytes().splitlines():
                    with suppress(ValueError):  # A full disk or a kill may have cut a line short.
                        yield _decode(line)

    def _files(self, today: date) -> Iterator[tuple[int, Path]]:
        """The log's files, the oldest first, each with its age in days."""
        for file in sorted(self._folder.glob("????-??-??.jsonl")):
            yield (today - date.fromisoformat(file.stem)).days, file


def _normal(query: str) -> str:
    """Normalises case and spacing. Operators stay in capitals, since they work only so."""
    words = unicodedata.normalize("NFKC", query[:LONGEST_QUERY]).split()
    return " ".join(word if word in ("AND", "OR", "NOT") else word.lower() for word in words)

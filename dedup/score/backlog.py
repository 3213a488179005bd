"""What has changed since all links were last weighed, and so whether it is time to weigh them again."""

from msgspec import Struct

from onefold.store.tables import Tables

_NAME = "settling"


class Backlog(Struct):
    first_new: int = 1  # the first URL that was not known then
    changes: int = 0  # a URL counts each time, so that the same few come to a whole pass in the end
    is_fresh: bool = True  # some came after the last pass of any kind


def backlog_of(tables: Tables) -> Backlog:
    return tables.recall(_NAME, Backlog) or Backlog()


def note_unsettled(tables: Tables, numbers: list[int]) -> None:
    for number in numbers:
        tables.unsettled.put(number, b"")
    backlog = backlog_of(tables)
    tables.remember(_NAME, Backlog(backlog.first_new, backlog.changes + len(numbers)))


def note_settled(tables: Tables, *, whole: bool) -> None:
    backlog = Backlog(len(tables.pages) + 1) if whole else backlog_of(tables)
    backlog.is_fresh = False
    tables.remember(_NAME, backlog)
    if whole:
        tables.unsettled.clear()

"""Dates a page by its Last-Modified header, unless that only tells when the whole site was built."""

import struct
from typing import Protocol

from onefold.crawler.content.dates import header_time
from onefold.dedup.urls.keys import site_of
from onefold.store.lmdb.table import SetTable
from onefold.store.records import Observation
from onefold.store.tables import digest_key
from onefold.store.views import TextTables

_SHARED_BY = 3  # So many different files within a minute or two show that the time is a build's.
_MOST_READ = 100  # The most URLs read for one minute. It matters only if one file is at very many URLs.
_FILE = struct.Struct(">8sI")  # the start of its checksum, and the number of its URL


class DatedTables(TextTables, Protocol):
    modified: SetTable[bytes, bytes]


class BuildDates:
    """A page's date follows from the latest captures of its site alone, in whatever order they came."""

    def __init__(self, tables: DatedTables) -> None:
        self._tables = tables

    def withdraw(self, number: int, url: str, seen: Observation) -> None:
        """Takes out an observation that is being replaced."""
        if modified := header_time(seen.last_modified or ""):
            self._change(site_of(url), int(modified // 60), _FILE.pack(seen.checksum, number), is_added=False)

    def date(self, number: int, url: str, seen: Observation, modified: float) -> float | None:
        site, minute = site_of(url), int(modified // 60)
        is_shared = self._change(site, minute, _FILE.pack(seen.checksum, number), is_added=True)
        return None if is_shared else modified

    def _change(self, site: str, minute: int, file: bytes, *, is_added: bool) -> bool:
        """Dates anew the other pages that the change bears on. Returns whether the minute is now shared."""
        table = self._tables.modified
        own_key = digest_key(f"{site} {minute}")
        # This quick way serves nearly every page of a build.
        if is_added and len(self._checksums(own_key)) >= _SHARED_BY:
            table.add(own_key, file)
            return True
        keys = [digest_key(f"{site} {each}") for each in range(minute - 2, minute + 3)]
        before = self._shared(keys)
        (table.add if is_added else table.remove)(own_key, file)
        after = before if is_added and all(before) else self._shared(keys)
        for key, was_shared, is_shared in zip(keys[1:4], before, after, strict=True):
            for other in table.get(key) if was_shared != is_shared else ():
                if other != file:
                    self._set_date(_FILE.unpack(other)[1], is_shared=is_shared)
        return after[1]

    def _shared(self, keys: list[bytes]) -> list[bool]:
        """For each of the three middle minutes, whether it and its neighbours hold enough files to be a
        build's.
        """
        files = [self._checksums(key) for key in keys]
        return [len(set().union(*files[at : at + 3])) >= _SHARED_BY for at in range(3)]

    def _checksums(self, key: bytes) -> set[bytes]:
        found = {file[:8] for file in self._tables.modified.get(key, _SHARED_BY)}
        if 0 < len(found) < _SHARED_BY:
            found = {file[:8] for file in self._tables.modified.get(key, _MOST_READ)}
        return found

    def _set_date(self, number: int, *, is_shared: bool) -> None:
        page = self._tables.pages[number]
        if page.seen:
            page.seen.date = None if is_shared else header_time(page.seen.last_modified or "")
            self._tables.pages.put(number, page)
            self._tables.dirty.put(number, b"")

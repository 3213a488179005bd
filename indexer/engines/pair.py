"""The two indexes that are written together: of pages, and of their sections.

They are apart because BM25 judges a text's length against the average of its index.
"""

from typing import NamedTuple

from onefold.indexer.engines.interface import Engine, Entry, Snapshot


class Snapshots(NamedTuple):
    pages: Snapshot
    sections: Snapshot


class Indexes:
    def __init__(self, pages: Engine, sections: Engine) -> None:
        self._pages = pages
        self._sections = sections

    def snapshot(self) -> Snapshots:
        return Snapshots(self._pages.snapshot(), self._sections.snapshot())

    def generation(self) -> int:
        return self._pages.generation() + self._sections.generation()

    def verify(self) -> None:
        self._pages.verify()
        self._sections.verify()

    def add(self, pages: list[Entry], sections: list[Entry]) -> None:
        for entry in pages:
            self._pages.add(entry)
        for entry in sections:
            self._sections.add(entry)

    def remove(self, cluster: str) -> None:
        self._pages.remove(cluster)
        self._sections.remove(cluster)

    def commit(self) -> None:
        self._sections.commit()
        self._pages.commit()

    def close(self) -> None:
        try:
            self._sections.close()
        finally:
            self._pages.close()

"""Groups and sorts an audit's findings in a temporary database, so that they need not fit in memory."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from onefold.dedup.urls.keys import site_of
from onefold.search.reports.audit.findings import Fault, Finding, Untested, UntestedReason, finding_id
from onefold.search.reports.audit.kinds import FINDING_KINDS, MENDED_BY_PAGE, NEEDING_TWO_PAGES, FindingKind
from onefold.search.reports.sites import site_test

_BATCH = 5000
_ORDER = list(FINDING_KINDS)
_RANK = {kind: rank for rank, kind in enumerate(_ORDER)}
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -32000;
PRAGMA temp_store = FILE;
CREATE TABLE faults (id, rank, site, url, detail, target, chain, is_group, member, anchor);
CREATE TABLE untested (url, site, gap, PRIMARY KEY (url, site)) WITHOUT ROWID;
CREATE TABLE accepted (id PRIMARY KEY);
"""
# Beside min(), SQLite takes the other columns from the row that has the minimum.
_GROUPING = """
CREATE INDEX faults_by_id ON faults (id, member);
CREATE TABLE findings AS
  SELECT id, rank, site, min(url) AS url, detail, target, chain, is_group,
    count(DISTINCT member) AS count, id IN accepted AS accepted
  FROM faults GROUP BY id HAVING count > 1 OR rank NOT IN ({shared});
CREATE UNIQUE INDEX findings_by_id ON findings (id);
CREATE INDEX findings_in_order ON findings (rank, count DESC, url);
"""
_UNFINISHED = (
    "The crawl is not finished, so this covers only what it has fetched. "
    "If it has stopped, run `onefold crawl` to go on."
)


class FindingFilter(NamedTuple):
    kinds: frozenset[FindingKind] = frozenset(FindingKind)
    host: str | None = None
    accepted: bool | None = False  # None takes both


EVERY_OPEN_FINDING = FindingFilter()


class Audit:
    """An audit's findings. Once made, it needs no snapshot of the folder, and several threads may read it."""

    def __init__(
        self, seen: Iterable[Fault | Untested], accepted: Iterable[str], *, is_finished: bool
    ) -> None:
        self.is_finished = is_finished
        self._db = db = sqlite3.connect("", check_same_thread=False, cached_statements=0)
        weakref.finalize(self, db.close)
        db.executescript(_SCHEMA)
        db.executemany("INSERT OR IGNORE INTO accepted VALUES (?)", ((each,) for each in accepted))
        seen = iter(seen)
        while batch := list(islice(seen, _BATCH)):
            faults = (_row_of(each) for each in batch if isinstance(each, Fault))
            db.executemany("INSERT INTO faults VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", faults)
            gaps = (
                (each.url, site_of(each.source), each.gap.name)
                for each in batch
                if isinstance(each, Untested)
            )
            db.executemany("INSERT OR IGNORE INTO untested VALUES (?, ?, ?)", gaps)
        db.executescript(_GROUPING.format(shared=_ranks(NEEDING_TWO_PAGES)))
        sites = db.execute("SELECT site FROM findings UNION SELECT site FROM untested")
        self._sites: list[str] = [site for (site,) in sites]

    def findings(
        self,
        wanted: FindingFilter = EVERY_OPEN_FINDING,
        window: slice = slice(None),
        members: int | None = None,
    ) -> Iterator[Finding]:
        """Yields the most urgent kind first, and in it the findings with most pages.

        `members` limits the pages listed.
        """
        where, values = self._where(wanted)
        query = f"SELECT * FROM findings WHERE {where} ORDER BY rank, count DESC, url LIMIT ? OFFSET ?"
        for row in self._db.execute(query, (*values, *_limit_and_offset(window))):
            yield self._finding_of(row, slice(members))

    def finding(self, name: str, members: slice = slice(None)) -> Finding | None:
        row = self._db.execute("SELECT * FROM findings WHERE id = ?", (name,)).fetchone()
        return row and self._finding_of(row, members)

    def members(self, name: str, window: slice = slice(None)) -> Iterator[tuple[str, str | None, str | None]]:
        """A finding's pages or sources, each with the text of its link and its own target."""
        query = """SELECT member, max(anchor), target FROM faults WHERE id = ? AND member IS NOT NULL
            GROUP BY member ORDER BY member LIMIT ? OFFSET ?"""
        return self._db.execute(query, (name, *_limit_and_offset(window)))

    def counts(self, wanted: FindingFilter = EVERY_OPEN_FINDING) -> dict[FindingKind, int]:
        where, values = self._where(wanted)
        rows = self._db.execute(f"SELECT rank, count(*) FROM findings WHERE {where} GROUP BY rank", values)
        return {_ORDER[rank]: count for rank, count in sorted(rows)}

    def total(self, wanted: FindingFilter = EVERY_OPEN_FINDING) -> int:
        return sum(self.counts(wanted).values())

    def untested(self, host: str | None = None) -> list[str]:
        """A sentence for each thing that the audit could not look at."""
        where, values = self._on_host(host)
        query = f"SELECT gap, count(DISTINCT url) FROM untested WHERE {where} GROUP BY gap"
        counts = dict(self._db.execute(query, values))
        sentences = [
            f"URLs not tested ({counts[gap.name]:,}): {gap.value}."
            for gap in UntestedReason
            if gap.name in counts
        ]
        return sentences if self.is_finished else [_UNFINISHED, *sentences]

    def sites(self, host: str | None = None) -> list[str]:
        """The sites that have a finding or an untested URL."""
        return list(filter(site_test(host), self._sites))

    def is_untested(self, url: str) -> bool:
        """Whether a page links to the URL, and nothing is known of what it answers."""
        return bool(self._db.execute("SELECT 1 FROM untested WHERE url = ?", (url,)).fetchone())

    def keep_what_is_new(self, earlier: Iterable[Finding]) -> int:
        """Drops the findings that an earlier audit had, and returns how many it dropped."""
        db, dropped = self._db, 0
        for old in earlier:
            if old.kind in MENDED_BY_PAGE:
                known = ((old.id, page) for page in old.pages)
                db.executemany("DELETE FROM faults WHERE id = ? AND member = ?", known)
                query = "SELECT count(DISTINCT member), min(url), target FROM faults WHERE id = ?"
                if (left := db.execute(query, (old.id,)).fetchone())[0]:
                    db.execute(
                        "UPDATE findings SET count = ?, url = ?, target = ? WHERE id = ?", (*left, old.id)
                    )
                    continue
            dropped += db.execute("DELETE FROM findings WHERE id = ?", (old.id,)).rowcount
        return dropped

    def _where(self, wanted: FindingFilter) -> tuple[str, list[str]]:
        where, values = self._on_host(wanted.host)
        if wanted.accepted is not None:
            where += f" AND accepted = {int(wanted.accepted)}"
        return f"{where} AND rank IN ({_ranks(wanted.kinds)})", values

    def _on_host(self, host: str | None) -> tuple[str, list[str]]:
        if not host:
            return "1", []
        sites = self.sites(host)
        return f"site IN ({','.join('?' * len(sites))})", sites

    def _finding_of(self, row: tuple[Any, ...], window: slice) -> Finding:
        name, rank, site, url, detail, target, chain, is_group, count, accepted = row
        kind = _ORDER[rank]
        finding = Finding(kind, url, detail, target, chain.split(), id=name, site=site, count=count)
        finding.severity, finding.accepted = FINDING_KINDS[kind].severity, bool(accepted)
        for member, anchor, _ in self.members(name, window) if count else ():
            (finding.pages if is_group else finding.sources).append(member)
            if anchor is not None:
                finding.anchors.append(anchor)
        return finding


def _row_of(fault: Fault) -> tuple[object, ...]:
    kind, url, detail, target, chain, source, anchor, cause = fault
    site, is_group = site_of(source or url), bool(cause and not source)
    member = url if is_group else source or None
    name = finding_id(kind, site, cause or url)
    return (
        name,
        _RANK[kind],
        site,
        url,
        detail,
        target,
        " ".join(chain),
        is_group,
        member,
        anchor if source else None,
    )


def _ranks(kinds: Iterable[FindingKind]) -> str:
    return ",".join(str(_RANK[kind]) for kind in kinds)


def _limit_and_offset(window: slice) -> tuple[int, int]:
    start = window.start or 0
    return -1 if window.stop is None else window.stop - start, start

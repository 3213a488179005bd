"""Records which URLs had which payloads.

It uses a scratch database, so memory does not grow with a collection.
"""

import sqlite3
from enum import StrEnum
from typing import NamedTuple, Self

from onefold.store.archive.wayback import wayback_key
from onefold.store.errors import OnefoldError
from onefold.store.records import Capture


class UrlMatch(StrEnum):
    """Where a repeated payload was seen before."""

    EXACT_URL = "exact_url"  # At this URL.
    CANONICAL_URL = "canonical_url"  # At a URL with the same Wayback key.
    DIGEST_ONLY = "digest_only"  # At an unrelated URL.


_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE originals (digest, body, url, date, label, record_id, PRIMARY KEY (digest, body)) WITHOUT ROWID;
CREATE TABLE repeats (digest, wayback, url, PRIMARY KEY (digest, wayback, url)) WITHOUT ROWID;
CREATE TABLE aliases (other PRIMARY KEY, digest) WITHOUT ROWID;
"""


class Original(NamedTuple):
    """The record that holds a payload."""

    url: str
    date: str = ""  # as WARC writes it
    label: str = ""  # The digest as its own archive spells it, which a replay tool looks up.
    record_id: str = ""


class PayloadLedger:
    """Knows the first record that held each payload, and every URL that repeated it."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # SQLite makes a temporary file, and removes it on closing.
        self._db.executescript(_SCHEMA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.OperationalError):
            raise OnefoldError(f"Cannot write a temporary file ({error}). Free some space or set TMPDIR.")

    def note_original(self, digest: bytes, body: bytes, original: Original) -> None:
        """Notes a record that holds a payload.

        `body` is the payload's key in the store, which tells SHA-1 collisions apart. It is empty for an entry
        of a CDX index.
        """
        row = (digest, body, *original)
        if not self._db.execute("INSERT OR IGNORE INTO originals VALUES (?,?,?,?,?,?)", row).rowcount:
            self.note_repeat(digest, original.url)

    def note_repeat(self, digest: bytes, url: str) -> None:
        """Notes that a URL had a payload which some other record holds."""
        self._db.execute("INSERT OR IGNORE INTO repeats VALUES (?,?,?)", (digest, wayback_key(url), url))

    def note_alias(self, other: bytes, digest: bytes) -> None:
        """Notes that an archive knows a payload by another digest. Call `merge_aliases` to apply it."""
        self._db.execute("INSERT OR IGNORE INTO aliases VALUES (?,?)", (other, digest))

    def merge_aliases(self) -> None:
        for table in ("originals", "repeats"):
            self._db.execute(
                f"UPDATE OR IGNORE {table}"
                f" SET digest = (SELECT digest FROM aliases WHERE other = {table}.digest)"
                " WHERE digest IN (SELECT other FROM aliases)"
            )
        self._db.execute("DELETE FROM aliases")

    def original(self, digest: bytes, body: bytes) -> Original | None:
        row = self._db.execute(
            "SELECT url, date, label, record_id FROM originals"
            " WHERE digest = ?1 AND (body = ?2 OR body = x'' OR ?2 = x'') ORDER BY body DESC",
            (digest, body),
        ).fetchone()
        return Original(*row) if row else None

    def url_match(self, digest: bytes, url: str, original: Original) -> UrlMatch:
        """Says how `url` is related to the closest of the URLs that had this payload before."""
        if url == original.url:
            return UrlMatch.EXACT_URL
        key = wayback_key(url)
        alike = "SELECT 1 FROM repeats WHERE digest = ? AND wayback = ?"
        if self._db.execute(f"{alike} AND url = ?", (digest, key, url)).fetchone():
            return UrlMatch.EXACT_URL
        if key == wayback_key(original.url) or self._db.execute(alike, (digest, key)).fetchone():
            return UrlMatch.CANONICAL_URL
        return UrlMatch.DIGEST_ONLY


def has_payload(capture: Capture) -> bool:
    """Whether a capture holds a whole, non-empty body as the server sent it.

    An empty one is left out because a revisit record would be longer than the response.
    """
    is_as_sent = not (capture.truncated or capture.rendered)
    return bool(capture.status and capture.size and capture.digest and is_as_sent)

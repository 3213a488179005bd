"""Remembers which archive records a folder has, and matches each revisit with its original."""

from collections.abc import Iterator

from onefold.crawler.warc.parsing.exchanges import Exchange, ExchangeKind
from onefold.crawler.warc.parsing.fields import EMPTY_DIGESTS, Digest, digest_of, warc_date
from onefold.store.records import Capture, Headers, header
from onefold.store.tables import Tables, digest_key

_REGISTERED = "archived-up-to"
_BATCH = 256


class Originals:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def register_crawled(self) -> Iterator[None]:
        """Registers the captures that the folder crawled itself.

        A revisit may refer to one, and importing the folder's own export must add nothing. It yields after
        each capture, so that the caller can commit.
        """
        tables = self._tables
        for number, capture in tables.captures.items((tables.recall(_REGISTERED, int) or 0) + 1):
            if capture.status and not capture.imported:
                identity = _identity(
                    capture.url, capture.time, capture.status, capture.headers, _payload_digest(capture)
                )
                tables.archived.put(identity, number)
                if capture.status != 304:
                    self.offer(number, None)
            yield
        tables.remember(_REGISTERED, tables.captures.last_key() or 0)

    def has(self, identity: bytes) -> bool:
        return identity in self._tables.archived

    def note(self, identity: bytes, number: int) -> None:
        self._tables.archived.put(identity, number)

    def offer(self, number: int, stated: Digest | None) -> None:
        """Registers a capture as an original, under every key that a revisit may look for."""
        capture = self._tables.captures[number]
        digests = {
            digest for digest in (stated, None if capture.truncated else _payload_digest(capture)) if digest
        }
        names = [_by_date(capture.url, capture.time)]
        names += [_by_digest(digest, url) for digest in digests for url in ("", capture.url)]
        for name in names:
            if not (capture.truncated and name in self._tables.archived):
                self._tables.archived.put(name, number)

    def wait(self, number: int, revisit: Exchange) -> None:
        """Files a revisit under the key of the original that it needs."""
        digest, url = revisit.digest, revisit.original_url
        if digest is None:
            name = _by_date(url, revisit.original_time or 0)
        else:
            name = _by_digest(digest, url)
            # Any URL's copy will do, unless the revisit needs the headers too.
            if revisit.response.status and name not in self._tables.archived:
                name = _by_digest(digest, "")
        self._tables.revisits.add(name, number)

    def resolvable(self) -> Iterator[tuple[bytes, int, Capture]]:
        """The waiting revisits whose original has arrived: the original's key, the revisit, the original."""
        tables = self._tables
        for name in tables.revisits.keys():  # noqa: SIM118
            number = tables.archived.get(name)
            original = tables.captures[number] if number else None
            if original is None or not self._is_usable(original):
                continue
            start = 0
            while batch := tables.revisits.get(name, _BATCH, start):
                yield from ((name, revisit, original) for revisit in batch)
                start = batch[-1] + 1

    def resolved(self, name: bytes, number: int) -> None:
        self._tables.revisits.remove(name, number)

    @property
    def waiting(self) -> int:
        return len(self._tables.revisits)

    def _is_usable(self, original: Capture) -> bool:
        """Whether an original can still supply its payload, which it cannot once the body is reclaimed."""
        return (
            original.truncated
            or not original.size
            or bool(original.body and original.body in self._tables.bodies)
        )


def identity_of(exchange: Exchange) -> bytes:
    """A key that one capture has in any file, as a response or a revisit, whatever its record ID."""
    response = exchange.response
    digest = exchange.digest if exchange.kind == ExchangeKind.REVISIT else digest_of(response.body)
    return _identity(response.url, response.time, response.status, response.headers, digest)


def _identity(url: str, time: float, status: int, headers: Headers, digest: Digest | None) -> bytes:
    payload = digest.label if digest and digest not in EMPTY_DIGESTS else ""
    location = "" if status == 304 else header(headers, "location")
    return digest_key(f"record {url} {warc_date(time)} {status} {payload} {location}")


def _payload_digest(capture: Capture) -> Digest:
    return Digest("sha1", capture.digest) if capture.size and not capture.truncated else digest_of(b"")


def _by_digest(digest: Digest, url: str) -> bytes:
    return digest_key(f"digest {digest.label} {url}")


def _by_date(url: str, time: float) -> bytes:
    return digest_key(f"date {int(time)} {url}")

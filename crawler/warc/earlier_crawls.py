"""Loads the payloads of earlier crawls from their archives or indexes, for an export to refer to."""

from collections.abc import Sequence
from pathlib import Path

from onefold.crawler.warc.files import DamageLog, exchanges_in, is_archive, reading
from onefold.crawler.warc.parsing.cdx import BadLine, read_index
from onefold.crawler.warc.parsing.exchanges import ExchangeKind, web_url
from onefold.crawler.warc.parsing.fields import digest_of, warc_date
from onefold.store.archive.payloads import Original, PayloadLedger
from onefold.store.compressed import body_key


class EarlierCrawls:
    def __init__(self, ledger: PayloadLedger, limit: int) -> None:
        self.warnings: list[str] = []
        self.algorithms: set[str] = set()  # The digest algorithms other than SHA-1 that the indexes use.
        self._ledger = ledger
        self._limit = limit

    def load(self, paths: Sequence[Path]) -> None:
        for path in paths:
            with reading(path):
                if is_archive(path):
                    self._load_archive(path)
                else:
                    self._load_index(path)
        self._ledger.merge_aliases()

    def _load_archive(self, path: Path) -> None:
        damage = DamageLog(path)
        for exchange in exchanges_in(path, self._limit, damage):
            response, stated, fields = exchange.response, exchange.digest, exchange.fields
            if exchange.kind != ExchangeKind.RESPONSE:
                if stated:
                    self._ledger.note_repeat(stated.value, response.url)
            elif response.body:
                digest = digest_of(response.body)
                label = fields["warc-payload-digest"] if stated else digest.label
                original = Original(
                    exchange.target, warc_date(response.time), label, fields.get("warc-record-id", "")
                )
                self._note_original(
                    digest.value, body_key(digest.value, response.body), original, response.url
                )
                if stated and stated != digest:
                    self._ledger.note_alias(stated.value, digest.value)
        self.warnings += damage.lines()

    def _load_index(self, path: Path) -> None:
        first_bad = bad = digests = entries = 0
        for entry in read_index(path):
            if isinstance(entry, BadLine):
                first_bad, bad = first_bad or entry.number, bad + 1
                continue
            entries += 1
            if not (entry.digest and (url := web_url(entry.url))):
                continue
            digests += 1
            if entry.is_revisit:
                self._ledger.note_repeat(entry.digest.value, url)
                continue
            self._note_original(
                entry.digest.value, b"", Original(entry.url, warc_date(entry.time), entry.label), url
            )
            if entry.digest.algorithm != "sha1":
                self.algorithms.add(entry.digest.algorithm)
        if bad:
            more = f" and {bad - 1} more" if bad > 1 else ""
            self.warnings.append(
                f"{path}: could not read line {first_bad}{more}; those payloads count as new."
            )
        if entries and not digests:
            self.warnings.append(f"{path} gives no payload digests. Name the WARC files that it indexes.")

    def _note_original(self, digest: bytes, body: bytes, original: Original, url: str) -> None:
        self._ledger.note_original(digest, body, original)
        if url != original.url:
            self._ledger.note_repeat(digest, url)

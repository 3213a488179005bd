"""Finds stray requests: those that an archive does not keep next to their answers."""

from collections.abc import Iterator
from typing import IO

from onefold.crawler.warc.parsing.exchanges import Exchange, paired, uri_in, web_url
from onefold.crawler.warc.parsing.records import ArchiveRecord, Damage, read_records
from onefold.crawler.warc.parsing.requests import carries_credentials, is_get


def read_stray_requests(file: IO[bytes]) -> Iterator[ArchiveRecord | Damage | None]:
    """The requests that are not next to their answers. None stands for other records, to show progress."""
    for found in paired(read_records(file, limit=0)):
        yield found if isinstance(found, Damage) else None if found[1] else found[0]


class StrayRequests:
    """Knows which answers were to a stray request that was no GET, or that carried credentials."""

    def __init__(self) -> None:
        self._not_get: set[str] = set()  # the ids of the requests, and of the answers that they name
        self._private_urls: set[str | None] = set()

    def add(self, request: ArchiveRecord) -> None:
        fields = request.fields
        is_other_method = bool(request.block) and not is_get(request.block)
        if is_other_method:
            self._not_get.update(_ids_in(fields))
        # Record IDs are optional, so privacy goes by URL. A POST that names no answer makes its URL private,
        # since the answer to a form may be a member's page.
        if carries_credentials(request.block) or (is_other_method and "warc-concurrent-to" not in fields):
            self._private_urls.add(web_url(uri_in(fields, "warc-target-uri")))

    def rule_out(self, exchange: Exchange) -> bool:
        return not self._not_get.isdisjoint(_ids_in(exchange.fields))

    def make_private(self, exchange: Exchange) -> bool:
        return exchange.response.url in self._private_urls


def _ids_in(fields: dict[str, str]) -> list[str]:
    return [fields[name] for name in ("warc-record-id", "warc-concurrent-to") if name in fields]

"""Defines a finding of the audit, and the single faults that are grouped into one."""

from enum import Enum
from itertools import zip_longest
from typing import NamedTuple

import xxhash
from msgspec import Struct

from onefold.search.reports.audit.kinds import FindingKind, Severity


class Finding(Struct):
    kind: FindingKind
    url: str  # for a link, as it stands in the page; for a group, the first of `pages`
    detail: str
    target: str | None = None  # the URL that it should name, or does
    chain: list[str] = []  # the URLs that it redirects through
    sources: list[str] = []  # the pages that link to it, or the sitemaps that list it
    anchors: list[str] = []  # the link's text in each source
    pages: list[str] = []  # the pages that share the fault, if it is no link's
    severity: Severity = Severity.NOTE
    id: str = ""  # the same in every audit that finds its cause
    site: str = ""  # The site whose owner can mend it.
    count: int = 0  # how many sources or pages it has
    accepted: bool = False

    @property
    def links(self) -> list[tuple[str, str]]:
        """Each source with the text of its link."""
        return list(zip_longest(self.sources, self.anchors, fillvalue=""))

    @property
    def label(self) -> str:
        """Names it in the list of decisions."""
        return f"{self.kind} {self.url}"


class Fault(NamedTuple):
    """What one check saw in one place. Those with one kind, site and cause are one finding."""

    kind: FindingKind
    url: str
    detail: str
    target: str | None = None
    chain: tuple[str, ...] = ()
    source: str = ""  # the page or sitemap that leads to `url`
    anchor: str = ""
    cause: str = ""  # It defaults to `url`. With a cause and no source, `url` is one page of a group.


class UntestedReason(Enum):
    """Why a URL was not tested, as the end of a sentence."""

    NOT_FOLLOWED = "a crawl follows no outgoing or nofollow link. `onefold crawl --check-links` tests them"
    IMAGE = "a crawl fetches no image. `onefold crawl --check-links` tests them"
    QUEUED = "they still wait to be fetched"
    NO_ANSWER = "their host did not answer. Crawl again to ask for them"
    TURNED_AWAY = "their server turned the crawler away. Try them in a browser"
    FORBIDDEN = "robots.txt, a setting, a trap or the crawler's own caution kept it from them"
    UNREADABLE = "they answered, but could not be read. `onefold why URL` tells the cause"
    PREDICTED = "a URL rule took them for duplicates. `onefold crawl --verify` fetches them"


class Untested(NamedTuple):
    gap: UntestedReason
    url: str
    source: str


def finding_id(kind: FindingKind, site: str, cause: str) -> str:
    return xxhash.xxh3_64_hexdigest(f"{kind} {site} {cause}".encode())[:12]

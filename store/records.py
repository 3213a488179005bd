"""The records of what was fetched and decided. What folding derives from them is in `clusters.py`.

They are encoded as arrays, so a field may be added at the end with a default, and none may move.
URLs are known by a serial number that starts at 1; 0 means "none".
"""

from enum import IntEnum
from typing import Literal

from msgspec import Struct

from onefold.store.reasons import Exclusion, FoundBy, RuleKind, RuleOrigin, RuleState

Headers = list[tuple[str, str]]
"""Header names and values in the order and case they came in, their bytes read as Latin-1."""

REFUSED_HEADER = "onefold-refused"
"""On a rendering: one of the page's requests that was not made, and why."""

Role = Literal["page", "asset", "sitemap", "probe"]
OverrideKind = Literal[
    "pin",
    "split",
    "merge",
    "rule-off",
    "site",
    "site-off",
    "block",
    "refresh",
    "box",
    "best-bet",
    "synonym",
    "accept",
    "forget",
]


class Record(Struct, array_like=True, gc=False):
    """The base of everything stored."""


def header(headers: Headers, name: str) -> str | None:
    """The last value of a header, whose name is given in lower case."""
    for key, value in reversed(headers):
        if key.lower() == name:
            return value
    return None


# Evidence: what was observed.


class Capture(Record):
    """One request and what came of it."""

    url: str
    time: float
    status: int  # 0 when no response came
    status_line: str  # such as "HTTP/1.1 200 OK"
    headers: Headers  # less credentials
    digest: bytes  # SHA-1 of the payload as WARC defines it: de-chunked, content coding kept
    body: bytes  # key of the stored payload; empty when there is none or it was reclaimed
    size: int
    failure: str | None = None
    truncated: bool = False  # the payload was not read to its end, and none of it is stored
    imported: bool = False
    previous: int = 0  # the capture of the same URL that was stored before this one
    role: str = "page"  # a Role, or "robots"
    with_credentials: bool = False  # the owner's secrets or login were sent
    rendered: bool = False  # the body is what a browser made of the capture before it


class Fingerprint(Record):
    """What the duplicate detector needs to find a text's candidates without reading it."""

    simhash: int
    minhash: bytes
    words: int
    heading: str
    sketch: bytes  # estimates the overlap of two texts


class Observation(Record):
    """What a URL's latest conclusive capture said."""

    capture: int
    time: float
    status: int
    size: int = 0
    media_type: str = ""
    checksum: bytes = b""  # of the body without its content coding
    text: bytes = b""  # the key of its text without noise (of an asset's bytes); empty when there is none
    content_key: bytes = b""  # like `text`, but with the readers' comments
    document: bytes = b""  # key of the stored Document
    title: str = ""
    redirect: int = 0
    declared: int = 0  # the URL named by rel=canonical
    excluded: Exclusion | None = None
    failure: str | None = None  # such as http-404
    detail: str | None = None  # a sentence on `excluded` or `failure`
    date: float | None = None  # the document's own date
    etag: str | None = None
    last_modified: str | None = None
    with_credentials: bool = False  # ask `Page.private` whether it is for the public
    rendered: bool = False
    later_headers: Headers = []  # of 304s since the capture, as far as they bear on indexing
    scripted: bool = False  # a 404 or a redirect whose script may yet bring a browser to a page
    main_hash: bytes = b""  # identifies the document without its menus and footers
    is_listing: bool = False  # it is mostly other pages' names, each with a caption
    is_index: bool = False  # it is short lines that lead to many pages
    needs_script: bool = False  # it has no main text, and a script may supply it

    @property
    def lists_others(self) -> bool:
        return self.is_listing or self.is_index

    @property
    def content(self) -> bytes:
        """Identifies what was served, blind to a footer's clock or an ad. Empty if nothing was."""
        return self.content_key or self.checksum

    @property
    def is_readable(self) -> bool:
        return bool(self.document) and not (self.excluded or self.redirect)


class Stage(IntEnum):
    """Where a URL stands with the frontier."""

    QUEUED = 0
    DONE = 1  # asked for, with or without success
    PREDICTED = 2  # not asked for, since a rule says that it equals `twin`
    SKIPPED = 3  # not asked for, for the reason in `skipped`


class Priority(IntEnum):
    """The strongest claim that a URL has to being fetched."""

    NOFOLLOW = 0
    TRAPPED = 1  # linked only from infinite space
    BARREN = 2  # linked only from pages that brought nothing new
    FRUITFUL = 3
    LISTED = 4  # in a sitemap: never stopped as a trap
    REQUIRED = 5  # a seed, or a fruitful page's hreflang alternate


class Page(Record):
    """A known URL. Only `crawler/frontier/transitions.py` changes one."""

    url: str  # as linked, which is how it is requested
    depth: int = 0
    found_on: int = 0
    found_by: FoundBy = FoundBy.LINK
    role: Role = "page"
    priority: Priority = Priority.FRUITFUL
    stage: Stage = Stage.QUEUED
    skipped: Exclusion | None = None
    twin: int = 0  # the URL that `rule` says it equals
    rule: str | None = None  # the rule that predicted it or the trap that stopped it
    seen: Observation | None = None
    failure: str | None = None  # of the latest request, if that was inconclusive
    detail: str | None = None  # a sentence on `skipped` or `failure`
    last_capture: int = 0
    in_sitemap: bool = False
    fruitful: bool = False
    hops: int = 0  # redirects followed to reach it; for a sitemap, indexes
    attempts: int = 0
    lane: int = 0  # where in the frontier it waits
    forced: bool = False  # to be fetched whatever the rules say
    checked: float = 0.0  # when it was last asked for, with a conclusive answer
    interval: float = 0.0  # seconds from then until it is due again
    alternate: bool = False  # named by hreflang, so no guessed or learned rule skips it
    refused: bool = False  # its last answer outside an outage was a 4xx such as 403
    unsafe: bool = False  # a link to it says that it signs out, deletes or adds to a basket
    credentials_sent: bool = False  # with the latest request, or with one since the observation
    no_public_lead: bool = False  # no seed, public sitemap or public page has ever led to it
    behind_sign_in: bool = False  # its host now asks for a login everywhere
    failures: int = 0  # runs in a row in which it gave no conclusive answer
    postponed: float = 0.0  # when a rule first predicted it, or its request last failed
    lastmod: float = 0.0  # as a sitemap or feed last gave it
    idle_lastmods: int = 0  # times in a row that `lastmod` moved and the page did not change
    lapsed: bool = False  # it is dead and nothing links to it, so it is not rechecked

    @property
    def private(self) -> bool:
        """The one test of whether a visitor may know of it."""
        body_took_credentials = self.seen is not None and self.seen.with_credentials
        return body_took_credentials or self.credentials_sent or self.no_public_lead or self.behind_sign_in

    @property
    def is_reported(self) -> bool:
        """Sitemaps and probes count in no report, no figure and no page limit."""
        return self.role in ("page", "asset")


class LinkFlag:
    """The bits of a link's flag byte."""

    POSITION = 0b11  # one of the next three
    FURNITURE = 0  # navigation, header, footer or sidebar
    MAIN = 1
    LEAD = 2  # in the first third of the main text
    NOFOLLOW = 4
    ASSET = 8  # an image, style, script, font or media file
    ALTERNATE = 16  # hreflang
    LISTED = 32  # an entry of a sitemap or feed
    SITEMAP = 64  # a sitemap or feed
    UNSAFE = 128  # it signs out, deletes or adds to a basket


class Links(Record):
    """A page's links as parallel columns, one row for each distinct target."""

    targets: bytes  # little-endian uint32 URL numbers
    flags: bytes
    anchor_hashes: bytes  # little-endian uint32; 0 for a link without text
    anchor_texts: bytes  # the texts, joined by newlines and compressed


class Robots(Record):
    """A host's robots.txt as last read."""

    time: float
    status: int  # 0 when no response came
    body: bytes = b""
    failure: str | None = None
    with_credentials: bool = False  # so the sitemaps that it names are not for the public to know of


# The user's word.


class Override(Record, tag=True):
    """A decision of the owner's. `store/overrides.py` describes each kind."""

    kind: OverrideKind
    subjects: tuple[str, ...]  # the kind's fields; for a split, a URL and the copies that left with it
    undo: bool = False
    serial: int = 0  # later overrides beat earlier ones
    earlier: tuple[int, ...] = ()  # not read: it holds the place of a field that format 2 stored


class Click(Record, tag=True):
    url: str


# What the frontier has learned.


class Rule(Record):
    """A URL rule or a trap."""

    id: str
    origin: RuleOrigin
    kind: RuleKind
    host: str  # scheme, host and port; empty when it holds everywhere
    description: str  # in plain words
    source: str = ""
    target: str = ""
    state: RuleState = RuleState.TESTING
    off: bool = False  # the user switched it off
    support: int = 0  # agreeing pairs; for a trap, the pages fetched in it that brought nothing
    audits: int = 0
    examples: list[tuple[str, str]] = []  # a URL and its twin; for a trap, a URL and ""
    counter_examples: list[tuple[str, str]] = []
    agreed: dict[str, int] = {}  # agreeing pairs by group
    failed_in: list[str] = []  # the group of each pair that differed
    unused_texts: list[bytes] = []  # The three unused fields keep the places that format 2 stored.
    unused_count: int = 0
    absolute_links: list[int] = []  # URLs that a mirror links to as they are, rather than to its own copy
    sample: list[int] = []  # the URLs that it is judged by
    unused_counts: dict[str, int] = {}
    differed: int = 0  # pairs that were not the same


class LaneRecord(Record):
    """URLs of one host that wait in the frontier together, and how their kind has fared."""

    host: str
    kind: int
    shape: str
    pool: str = ""
    tried: int = 0
    barren_streak: int = 0
    stopped: int = 0  # URLs that were stopped since its last fruitful page.


# Summaries of blocks of URLs.


class Tally(Record):
    """A block of URLs as a run's summary counts them."""

    counts: dict[str, int]
    leads_to: list[int]  # the blocks of the URLs whose fate some of these share
    excluded: dict[str, int] = {}  # by reason


class Outlook(Record):
    """When a review may find something to do in a block of URLs."""

    due: float
    waits_for_scope: bool

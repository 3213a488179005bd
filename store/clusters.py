"""The records that folding derives. A migration empties their tables, so they may change freely."""

# ruff: noqa: RUF012  # msgspec gives each record its own copy of an empty list.

from msgspec import Struct

from onefold.store.reasons import FoldReason
from onefold.store.records import Record


class Filing(Record):
    """A URL's evidence as the duplicate detector last saw it, so that it can take the old entries out."""

    text: bytes = b""  # the id of its text; empty for a page that the user split off
    leads_to: int = 0
    redirects: bool = False  # rather than being predicted
    declared: int = 0
    site: str = ""
    date: float | None = None
    related: list[bytes] = []  # the keys under which its views and editions look for it

    @property
    def keys(self) -> list[bytes]:
        """Its keys in `Tables.by_key`."""
        return [self.text, *self.related] if self.text else self.related

    @property
    def target(self) -> int:
        """Its key in `Tables.aliases`."""
        return self.leads_to or self.declared


class Description(Struct, frozen=True, array_like=True):
    """What the pages that have one text say of it."""

    subject: str
    locales: tuple[str, ...]  # each site with each language that its URLs name
    versions: tuple[str, ...]  # of a manual, as the URLs name them
    page_number: int  # in a paginated list, from 0
    url: str  # of one of the pages
    document: bytes  # of that page


class Text(Record):
    """A distinct text."""

    about: Description
    time: float  # when the document was captured
    token_hash: bytes = b""  # empty until it is like another text


class Membership(Record):
    """A URL's place in its cluster."""

    cluster: str
    representative: int
    reason: FoldReason | None = None  # None for a canonical
    via: int = 0  # the member that the evidence connects it to; following these leads to the representative
    evidence: FoldReason | None = None  # like `reason`, but set for a second canonical too
    similarity: float | None = None  # to `via`


class Cluster(Record):
    members: list[int]  # best first: the representative, other pages, then redirects and predicted URLs
    canonicals: int = 1  # how many of the first members are indexed
    searchable: bool = True  # assets are not
    family: str = ""  # empty if it has no variant


class FamilyMember(Record):
    """A cluster's place in its family."""

    cluster: str
    difference: str = ""  # the few words that set it apart
    editions: list[str] = []  # the versions that it holds, the most current first; or its year; or its date
    similarity: float = 1.0  # to the family's first member, as estimated


class Family(Record):
    """Clusters that are alike and not the same. Each is indexed in full, and together they are one result."""

    members: list[FamilyMember]  # the current edition first, or else the one that would represent the others


class ClusterSummary(Record):
    """What a list of clusters filters on. Only a cluster with two members or more has one."""

    cluster: str
    size: int
    hosts: list[str]  # host and port
    reasons: list[FoldReason]


class Signals(Record):
    """What the link graph says of a URL. Links to a redirect or a predicted URL count for its target too."""

    inlinks: int = 0
    outlinks: int = 0
    main_inlinks: int = 0  # weighted by position
    described_inlinks: int = 0  # those with anchor text
    pagerank: float = 0.0  # 1 is the average page
    redirects: int = 0  # URLs that redirect to it
    main_outlinks: int = 0  # from its main text to other pages of its site
    declarations: int = 0  # pages that name it as canonical, itself included
    siblings: int = 0  # pages of its site that it links to and that link back


class Site(Record):
    quality: float = 0.0  # 0 to 1
    age: float = 0.0  # years from its oldest document to the folder's newest

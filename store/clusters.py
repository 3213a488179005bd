"""The records that folding derives. A migration empties their tables, so they may change freely."""

# ruff: noqa: RUF012  # msgspec gives each record its own copy of an empty list.

from onefold.store.reasons import FoldReason
from onefold.store.records import Record


class Filing(Record):
    """A URL's evidence as the duplicate detector last took it in."""

    text: bytes = b""  # its key, and whether it is private; empty for a page that the user split off
    leads_to: int = 0
    redirects: bool = False  # rather than being predicted
    declared: int = 0
    site: str = ""
    date: float | None = None
    related: list[bytes] = []  # its keys in the table of that name


class Text(Record):
    """A distinct text, described by the pages that hold it."""

    subject: str
    title: str
    sites: list[str]
    areas: list[str]  # each site with each language that its URLs name
    part: int  # its number in a paginated list
    url: str  # of one page that holds it, whose document and time of capture follow
    document: bytes
    time: float
    qualified_name: str = ""  # the end of its URL, if the file is named after the subject
    versions: list[str] = []  # of a manual, as the URLs that hold it name them

    # Its group of alike texts, as `dedup/near/pivots.py` forms them.
    pivot: bytes = b""  # the text with the same subject that it joined, or its own id
    group_areas: list[str] = []  # for a pivot, the areas of all texts that joined it
    far_pivot: bytes = b""  # for a pivot, the pivot under another headline that it joined, or its own id

    # The texts of that group that it is the same as.
    form: bytes = b""  # a hash of its tokens, once it is like any other
    leader: bytes = b""  # the first of them, or its own id
    copies: list[bytes] = []  # for a leader, the others
    similarity: float = 1.0  # to its leader


class Membership(Record):
    """A URL's place in its cluster."""

    cluster: str
    representative: int
    reason: FoldReason | None = None  # None for a canonical
    via: int = 0  # the member that the evidence ties it to; following these leads to the representative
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
    """What a list of clusters filters on."""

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

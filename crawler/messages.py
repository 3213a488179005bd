"""What passes from the spider to the content manager, on to the recorder, and back."""

from msgspec import Struct

from onefold.store.reasons import Exclusion
from onefold.store.records import Fingerprint, Headers, Role


class Response(Struct, array_like=True, gc=False):
    """What one request brought, failures too."""

    url: str
    time: float
    status: int = 0  # 0 when no response came
    status_line: str = ""
    headers: Headers = []  # less credentials
    body: bytes = b""  # de-chunked, content coding kept
    failure: str | None = None  # a `Failure`
    detail: str | None = None  # a sentence on `failure`
    truncated: bool = False  # the body was abandoned, being too large or of no use
    role: Role = "page"
    with_credentials: bool = False  # the owner's secrets or login were sent
    rendered: bool = False  # the body is what a browser made of the page, and no server sent it
    cookies: list[str] = []  # Set-Cookie lines for a browser that renders the page; they are never stored


class Reading(Struct, array_like=True, gc=False):
    """What the content manager made of a response. Only a 2xx response has more than its first fields."""

    digest: bytes = b""
    body_key: bytes = b""  # empty for an empty or truncated body
    media_type: str = ""
    redirect: str | None = None  # Location, Refresh or meta refresh, resolved
    excluded: Exclusion | None = None
    failure: str | None = None  # a `Failure`
    detail: str | None = None
    checksum: bytes = b""  # of the body without its content coding
    is_sitemap: bool = False  # a sitemap, sitemap index or feed

    document_key: bytes = b""
    packed_document: bytes = b""
    main_hash: bytes = b""
    title: str = ""
    text: bytes = b""
    content_key: bytes = b""
    fingerprint: Fingerprint | None = None
    phrases: bytes = b""
    images: list[int] = []  # hashes of the URLs of the main content's images
    needs_script: bool = False  # it has no main text, or only a heading, and a script would supply it
    is_shell: bool = False  # it surely needs one, and is not just a page with an empty list
    is_sign_in: bool = False  # it is little but a password form
    is_listing: bool = False
    is_index: bool = False

    declared: str | None = None
    noindex: bool = False
    date: float | None = None  # the document's own
    modified: float | None = None  # by Last-Modified, if the document has no date

    # One row for each distinct http(s) target, without its fragment. A page's nofollow is set on each link.
    link_urls: list[str] = []
    link_flags: bytes = b""
    link_dates: list[float] = []  # of a sitemap's or a feed's entries, 0 where it gives none; else empty
    anchor_hashes: bytes = b""  # as in store.records.Links
    anchor_texts: bytes = b""

    cpu: float = 0.0
    # As the store will keep them, if a worker has compressed them.
    compressed_body: bytes = b""
    compressed_document: bytes = b""


class Yield(Struct, gc=False):
    """What a recorded response brought the crawl."""

    fruitful: bool
    new_urls: int
    copies: int  # URLs known to have this content
    is_sitemap: bool
    is_redirect: bool

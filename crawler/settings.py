"""The `[crawl]` table of the configuration."""

from typing import Annotated

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(ge=0, le=86_400)]
Timeout = Annotated[float, Meta(gt=0, le=86_400)]
Hours = Annotated[float, Meta(ge=0, le=1_000_000)]


class InfiniteSpace(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool = True
    url_check: bool = True
    identical_urls: Annotated[int, Meta(ge=2)] = 5


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    body_bytes: Count = 64 * 2**20  # after decompression
    request_seconds: Timeout = 60.0
    parse_seconds: Timeout = 10.0
    parse_memory_bytes: Count = 768 * 2**20
    url_length: Count = 4096
    links_per_page: Count = 100_000
    redirect_hops: Count = 20
    sitemap_bytes: Count = 64 * 2**20
    sitemap_depth: Count = 5


class Recrawl(Struct, frozen=True, forbid_unknown_fields=True):
    first_hours: Hours = 24.0
    min_hours: Hours = 1.0
    max_hours: Hours = 720.0
    duplicate_factor: Annotated[float, Meta(ge=1, le=1000)] = 4.0
    keep_versions: Annotated[int, Meta(ge=0)] = 0  # 0 keeps every body
    outage_days: Annotated[float, Meta(gt=0, le=100_000)] = 14.0  # then its answers are taken as true


class ContentRule(Struct, frozen=True, forbid_unknown_fields=True):
    """What to read of some pages."""

    urls: tuple[str, ...] = ()  # URL patterns; none stands for every page
    keep: tuple[str, ...] = ()  # CSS selectors
    drop: tuple[str, ...] = ()
    links_only: bool = False


class Rendering(Struct, frozen=True, forbid_unknown_fields=True):
    always: tuple[str, ...] = ()  # URL patterns
    never: tuple[str, ...] = ()
    browser: str | None = None  # unset: Chromium or Chrome on PATH, or else Playwright's own
    sandbox: bool = True
    tabs: Annotated[int, Meta(ge=1, le=64)] = 2
    seconds: Timeout = 20.0
    memory_bytes: Count = 2**30


class Login(Struct, frozen=True, forbid_unknown_fields=True):
    """A sign-in form, and what to type into it."""

    url: str
    fields: dict[str, str] = {}
    fields_env: dict[str, str] = {}


class HostAccess(Struct, frozen=True, forbid_unknown_fields=True):
    """What to send to one host. Secrets are named by their environment variable."""

    headers: dict[str, str] = {}
    headers_env: dict[str, str] = {}
    username: str | None = None
    password_env: str | None = None
    login: Login | None = None
    cookies_file: str | None = None  # a browser's cookies.txt


class CrawlSettings(Struct, frozen=True, forbid_unknown_fields=True):
    seeds: tuple[str, ...] = ()
    follow: tuple[str, ...] = ()
    block: tuple[str, ...] = ()
    max_pages: Count | None = None
    max_depth: Annotated[int, Meta(ge=0)] | None = None
    concurrency: Annotated[int, Meta(ge=1, le=1000)] = 32
    delay: Seconds | None = None  # unset: from POLITE_DELAY down to FASTEST_DELAY; none on loopback
    host_connections: Count | None = None  # unset: 1, or POLITE_CONNECTIONS with a delay; any on loopback
    retries: Annotated[int, Meta(ge=0, le=10)] = 2
    workers: Annotated[int, Meta(ge=1, le=256)] | None = None  # unset: one for each core
    user_agent: str = "Onefold/0.2"
    assets: bool = False
    sitemaps: bool = True
    obey_robots: bool = True
    obey_nofollow: bool = True
    obey_noindex: bool = True
    allow_private: bool = False
    proxy: str | None = None
    ca_file: str | None = None
    stand_ins: dict[str, str] = {}  # an address, and the folder or staging URL that is read in its place
    hosts: dict[str, HostAccess] = {}
    infinite_space: InfiniteSpace = InfiniteSpace()
    limits: Limits = Limits()
    recrawl: Recrawl = Recrawl()
    render: bool = False
    rendering: Rendering = Rendering()
    content: tuple[ContentRule, ...] = ()


POLITE_DELAY = 1.0
FASTEST_DELAY = 0.2
POLITE_CONNECTIONS = 2

"""The named reasons and states of the crawl. Their values are stored, and are shown in JSON."""

from enum import StrEnum


class UrlState(StrEnum):
    """What has become of a known URL. It is never stored: `dedup/states.py` works it out."""

    CANONICAL = "canonical"
    DUPLICATE = "duplicate"
    EXCLUDED = "excluded"
    FAILED = "failed"
    QUEUED = "queued"


class FoldReason(StrEnum):
    """The evidence that puts a URL in its cluster."""

    CHECKSUM = "checksum"
    TEXT = "text"
    NEAR = "near"
    REDIRECT = "redirect"
    DECLARED = "declared"
    PREDICTED = "predicted"
    MANUAL = "manual"
    VIEW = "view"


class Exclusion(StrEnum):
    """Why a URL is not in the index. `search/reports/wording.py` puts each into words."""

    # It was not asked for.
    ROBOTS = "robots"
    NOFOLLOW = "nofollow"
    SCOPE = "scope"
    BLOCKED = "blocked"
    PRIVATE = "private"  # Its address is a private one. This has nothing to do with a login.
    UNSAFE = "unsafe"
    TRAP = "trap"
    DROPPED = "dropped"
    FORGOTTEN = "forgotten"

    # It answered, but not with a page to index.
    NOINDEX = "noindex"
    LINKS_ONLY = "links-only"
    EMPTY = "empty"
    SOFT_404 = "soft-404"
    GONE = "gone"
    SIGN_IN = "sign-in"
    ACCESS = "access"

    # These can show before a request, or in its answer.
    LIMIT = "limit"
    TYPE = "type"
    OUTAGE = "outage"


class FoundBy(StrEnum):
    """How the crawl came to know of a URL."""

    SEED = "seed"
    LINK = "link"
    REDIRECT = "redirect"
    CANONICAL = "canonical"
    ALTERNATE = "alternate"
    SITEMAP = "sitemap"
    ASSET = "asset"
    RULE = "rule"
    IMPORT = "import"


class RuleOrigin(StrEnum):
    """Where a rule comes from. The first two are believed at once."""

    TRACKING = "tracking"
    USER = "user"
    GUESSED = "guessed"
    LEARNED = "learned"
    TRAP = "trap"


class RuleKind(StrEnum):
    # A URL rule is named after what it changes in a URL.
    TRACKING = "tracking"
    HOST = "host"
    PREFIX = "prefix"
    TAIL = "tail"
    SEGMENT = "segment"
    PARAMS = "params"
    ORDER = "order"

    # A trap is named after the set of URLs that it stops.
    SHAPE = "shape"
    POOL = "pool"
    FAMILY = "family"
    INFINITE_SPACE = "infinite-space"


class RuleState(StrEnum):
    TESTING = "testing"
    ACTIVE = "active"
    ENDED = "ended"


class Failure(StrEnum):
    """A `failure` field holds one of these, or "http-" and a status, so its type is `str`."""

    CONNECTION = "connection"
    DNS = "dns"
    TIMEOUT = "timeout"
    TLS = "tls"
    PROXY = "proxy"
    PROTOCOL = "protocol"  # The answer was not valid HTTP.
    PRIVATE = "private"  # The host has a private address.
    REFUSED = "refused"  # The crawler's own rules forbade the test of a link.
    ROBOTS_UNREACHABLE = "robots-unreachable"
    BAD_REDIRECT = "bad-redirect"  # Its Location is missing, or is no web address.
    REDIRECT_LOOP = "redirect-loop"
    TOO_MANY_REDIRECTS = "too-many-redirects"
    LIMIT = "limit"  # The body is larger than the settings allow.
    ENCODING = "encoding"  # The body cannot be decompressed.
    PARSE = "parse"
    RENDER = "render"
    OUTAGE = "outage"
    UNCONFIRMED = "unconfirmed"  # The answer is very unlike the page, and waits for a second one.
    TRUNCATED = "truncated"  # An archive holds the headers and not the body.
    NO_ORIGINAL = "no-original"  # An archive holds a revisit, whose original has not been imported.

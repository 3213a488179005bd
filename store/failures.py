"""The reasons why a request told nothing about its page."""

from enum import StrEnum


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

"""Puts states and reasons into plain words, for the terminal and the web alike."""

from collections.abc import Iterable, Iterator
from http import HTTPStatus
from string import Formatter

from onefold.store.overrides import OVERRIDE_FORMS, URL_FIELDS
from onefold.store.progress import Command, Progress
from onefold.store.reasons import Exclusion, Failure, FoldReason, FoundBy, UrlState
from onefold.store.records import OverrideKind

_PHRASES = {str(status.value): status.phrase for status in HTTPStatus}

FOLDED: dict[str, str] = {
    FoldReason.CHECKSUM: "the same bytes",
    FoldReason.TEXT: "the same main text",
    FoldReason.NEAR: "the same main text, but for differences that do not count",
    FoldReason.REDIRECT: "a redirect",
    FoldReason.DECLARED: "rel=canonical, and the content agrees",
    FoldReason.VIEW: "a view of the page, such as its comments, a form or another order",
    FoldReason.PREDICTED: "a URL rule, without a fetch",
    FoldReason.MANUAL: "your merge",
}

EXCLUDED: dict[str, str] = {
    Exclusion.ROBOTS: "robots.txt does not allow it",
    Exclusion.NOINDEX: "it asks not to be indexed",
    Exclusion.NOFOLLOW: "only nofollow links lead to it",
    Exclusion.SCOPE: "it is outside the crawl's scope",
    Exclusion.BLOCKED: "a block pattern matches it",
    Exclusion.PRIVATE: "it is at a private address",
    Exclusion.ACCESS: "it leads to a page, but one of the two is private and the other is public",
    Exclusion.TRAP: "it lies in a crawler trap",
    Exclusion.LIMIT: "it is past a limit",
    Exclusion.TYPE: "it is of a type that is not read",
    Exclusion.EMPTY: "it has no text",
    Exclusion.SOFT_404: "it is an error page sent with status 200",
    Exclusion.GONE: "it was a page, and is gone",
    Exclusion.SIGN_IN: "it is or leads to a sign-in page; a login under [crawl.hosts] gets past that",
    Exclusion.LINKS_ONLY: "a rule in crawl.content says to read it only for its links",
    Exclusion.UNSAFE: "asking for it would sign out, delete something or fill a basket",
    Exclusion.OUTAGE: "it only stood in for pages while their site was down",
    Exclusion.FORGOTTEN: "you had it erased",
    Exclusion.DROPPED: (
        "it is a seed that you dropped, or a copy or a failing page that nothing links to any more"
    ),
}

FAILED: dict[str, str] = {
    Failure.CONNECTION: "the connection failed",
    Failure.DNS: "the host's name could not be resolved",
    Failure.OUTAGE: "its site seemed to be down",
    Failure.UNCONFIRMED: "its answer was very unlike the page, and is not confirmed yet",
    Failure.RENDER: "a browser could not show it",
    Failure.PROTOCOL: "the answer was not valid HTTP",
    Failure.PROXY: "the proxy failed",
    Failure.REDIRECT_LOOP: "its redirects go round in a circle",
    Failure.ROBOTS_UNREACHABLE: "robots.txt could not be read",
    Failure.TIMEOUT: "the server took too long",
    Failure.TLS: "no secure connection could be made",
}

REMEDIES: dict[str, str] = {
    Exclusion.ROBOTS: "If the site is yours, set crawl.obey_robots = false.",
    Exclusion.NOINDEX: "If the site is yours, set crawl.obey_noindex = false.",
    Exclusion.NOFOLLOW: "If the site is yours, set crawl.obey_nofollow = false.",
    Exclusion.SCOPE: "To fetch it, give it as a seed or cover it with crawl.follow.",
    Exclusion.FORGOTTEN: "To fetch it again, undo that decision; `onefold overrides` lists it.",
    Exclusion.BLOCKED: "To fetch it, change crawl.block.",
    Exclusion.PRIVATE: "To fetch it, set crawl.allow_private = true.",
    Exclusion.SIGN_IN: "To get past it, set a login for its host under [crawl.hosts].",
    Exclusion.LINKS_ONLY: "To index it, change that rule and run `onefold rebuild`.",
    Exclusion.UNSAFE: "If it is only a page, give it as a seed or list it in a sitemap.",
    Exclusion.OUTAGE: "If the site has really changed, run `onefold crawl --refresh --accept-changes`.",
    FoldReason.PREDICTED: "To fetch it, run `onefold crawl --verify`.",
}

CHOSEN_BY = {
    "pin": "you pinned it",
    "prefer": "a prefer pattern matches it",
    "declared": "rel=canonical names it",
    "view": "it is the page itself, and the other only a view of it",
    "version": "it is the most current version or edition",
    "original": "it is the original, and the other a copy",
    "language": "it is in the language of its address, and the other is not",
    "address": "the other only adds a file name or a parameter to an address",
    "score": "it has the best quality score",
    "length": "the quality scores are tied, and its URL is shorter",
    "url": "the quality scores are tied, and its URL, no longer than the other, comes first in the alphabet",
    "alone": "no other member is known to serve the page itself",
    "pending": "it led when the cluster was last ranked, which the next crawl or override will do again",
}

FOUND_BY: dict[str, str] = {
    FoundBy.SEED: "given as a seed",
    FoundBy.LINK: "linked from",
    FoundBy.REDIRECT: "a redirect from",
    FoundBy.CANONICAL: "named as canonical by",
    FoundBy.ALTERNATE: "named as an hreflang alternate by",
    FoundBy.SITEMAP: "listed in",
    FoundBy.ASSET: "used by",
    FoundBy.RULE: "put by a URL rule in the place of",
    FoundBy.IMPORT: "imported from an archive",
}


def meaning(state: str, reason: str | None) -> str:
    """A reason as a phrase."""
    if state == UrlState.DUPLICATE:
        return FOLDED.get(reason or "", reason or "")
    if state == UrlState.EXCLUDED:
        return EXCLUDED.get(reason or "", reason or "")
    if reason and reason.startswith("http-"):
        status = reason.removeprefix("http-")
        return f"the server answered {status} {_PHRASES.get(status, '')}".rstrip()
    return FAILED.get(reason or "", (reason or "").replace("-", " "))


def run_counts(run: Progress) -> list[tuple[int, str]]:
    """What a run has done so far, as the terminal and the pages show it while it lasts."""
    work = (
        [(run.fetched, "fetched"), (run.queued, "queued")]
        if run.command == Command.CRAWL
        else [(run.fetched, "read")]
    )
    return [*work, (run.folded, "folded"), (run.failed, "failed")]


def fields_of(kind: OverrideKind, subjects: Iterable[str]) -> dict[str, str]:
    """A decision's subjects by the names that a form gives them."""
    return dict(zip(OVERRIDE_FORMS[kind].fields, subjects, strict=False))


def phrases(kind: OverrideKind, subjects: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """A decision's sentence in pieces, each with whether it is a URL."""
    named = fields_of(kind, subjects)
    for text, field, _, _ in Formatter().parse(OVERRIDE_FORMS[kind].sentence):
        yield text, False
        if field:
            yield named[field], field in URL_FIELDS


def sentence(text: str) -> str:
    """The text with a capital and a full stop, unless it starts with a URL or a file name."""
    if not text:
        return ""
    if text.split(maxsplit=1)[0].isalpha():
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!")) else f"{text}."

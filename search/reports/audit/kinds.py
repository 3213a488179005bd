"""The kinds of finding, how grave each is, and the words for it."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from onefold.store.errors import UsageError


class Severity(StrEnum):
    ERROR = "error"  # a visitor or a search engine meets a dead end
    WARNING = "warning"
    NOTE = "note"


class Kind(StrEnum):
    BROKEN_LINK = "broken-link"
    BROKEN_IMAGE = "broken-image"
    BROKEN_OUTGOING = "broken-outgoing"
    REDIRECT_LOOP = "redirect-loop"
    SITEMAP_BROKEN = "sitemap-broken"
    HREFLANG_BROKEN = "hreflang-broken"
    BROKEN_ANCHOR = "broken-anchor"
    REDIRECT_CHAIN = "redirect-chain"
    WWW_AND_BARE = "www-and-bare"
    CANONICAL_OVERRULED = "canonical-overruled"
    NO_CANONICAL = "no-canonical"
    HREFLANG_NOT_RETURNED = "hreflang-not-returned"
    UNTRANSLATED = "untranslated"
    NEEDS_JAVASCRIPT = "needs-javascript"
    NEEDS_BROWSER = "needs-browser"
    MISSING_TITLE = "missing-title"
    DUPLICATE_TITLE = "duplicate-title"
    MISSING_ALT = "missing-alt"
    ORPHAN = "orphan"
    SITEMAP_REDIRECT = "sitemap-redirect"
    SITEMAP_DUPLICATE = "sitemap-duplicate"
    SITEMAP_EXCLUDED = "sitemap-excluded"
    SAME_TEXT = "same-text"
    MISSING_H1 = "missing-h1"
    MISSING_DESCRIPTION = "missing-description"
    DUPLICATE_DESCRIPTION = "duplicate-description"
    REDIRECTED_LINK = "redirected-link"
    THIN = "thin"


class About(NamedTuple):
    severity: Severity
    heading: str
    remedy: str
    target: str = "see"  # what a finding's `target` is to it
    source: str = "linked from"  # and what each of its `sources` is


def _about_sitemaps(severity: Severity, heading: str, remedy: str, target: str = "see") -> About:
    return About(severity, heading, remedy, target, "listed in")


_ERROR, _WARNING, _NOTE = Severity
KINDS = {
    Kind.BROKEN_LINK: About(_ERROR, "Broken links", "Correct or remove the link, or redirect its URL."),
    Kind.BROKEN_IMAGE: About(
        _ERROR, "Broken images", "Restore the file, or correct its URL.", source="shown on"
    ),
    Kind.BROKEN_OUTGOING: About(_ERROR, "Broken links to other sites", "Correct or remove the link."),
    Kind.REDIRECT_LOOP: About(_ERROR, "Redirect loops", "Let one of the redirects lead to a page."),
    Kind.SITEMAP_BROKEN: _about_sitemaps(
        _ERROR, "Sitemap entries that fail", "Take them out of the sitemap."
    ),
    Kind.HREFLANG_BROKEN: About(
        _ERROR,
        "hreflang links that fail",
        "Name the translation's URL, or remove the link.",
        source="named by",
    ),
    Kind.BROKEN_ANCHOR: About(
        _WARNING, "Links to a part that the page lacks", "Correct the #fragment, or give the part that id."
    ),
    Kind.REDIRECT_CHAIN: About(
        _WARNING, "Redirect chains", "Redirect straight to the last URL, and link to it."
    ),
    Kind.WWW_AND_BARE: About(
        _WARNING, "www and the bare host both serve pages", "Redirect one to the other.", "and"
    ),
    Kind.CANONICAL_OVERRULED: About(
        _WARNING,
        "Canonicals that were overruled",
        "Name the representative. If the tag is right, pin what it names.",
        "it names",
    ),
    Kind.NO_CANONICAL: About(
        _WARNING,
        "Duplicates with no rel=canonical",
        "`onefold fixes` writes the rules for them.",
        "it should name",
    ),
    Kind.HREFLANG_NOT_RETURNED: About(
        _WARNING,
        "hreflang links that are not returned",
        "Let the translation name these pages too, or search engines ignore the link.",
        source="named by",
    ),
    Kind.UNTRANSLATED: About(
        _WARNING,
        "Pages that are not translated",
        "Translate them, or link to the original.",
        "its original is",
    ),
    Kind.NEEDS_JAVASCRIPT: About(
        _WARNING, "Pages that are empty without JavaScript", "Render their text on the server."
    ),
    Kind.NEEDS_BROWSER: About(
        _WARNING,
        "Links that only a browser can follow",
        "Serve the page with status 200, so that crawlers get it too.",
    ),
    Kind.MISSING_TITLE: About(_WARNING, "Pages with no title", "Add a <title> that says what the page is."),
    Kind.DUPLICATE_TITLE: About(
        _WARNING, "Pages that share a title", "Give each a title that tells it from the others."
    ),
    Kind.MISSING_ALT: About(
        _WARNING,
        "Images with no alt text",
        'Say what each shows, or write alt="" if it only adorns.',
        source="shown on",
    ),
    Kind.ORPHAN: _about_sitemaps(
        _WARNING, "Pages that only a sitemap leads to", "Link to them, or take them out of the sitemap."
    ),
    Kind.SITEMAP_REDIRECT: _about_sitemaps(
        _WARNING, "Sitemap entries that redirect", "List the last URL instead."
    ),
    Kind.SITEMAP_DUPLICATE: _about_sitemaps(
        _WARNING, "Sitemap entries that are duplicates", "List only the canonical.", "list"
    ),
    Kind.SITEMAP_EXCLUDED: _about_sitemaps(
        _WARNING, "Sitemap entries that may not be indexed", "Allow them, or take them out."
    ),
    Kind.SAME_TEXT: About(
        _NOTE,
        "Different pages with nearly the same text",
        "Give each a text of its own, or make them one page.",
    ),
    Kind.MISSING_H1: About(_NOTE, "Pages with no h1", "Mark each page's main heading as <h1>."),
    Kind.MISSING_DESCRIPTION: About(
        _NOTE, "Pages with no description", "Add a meta description for search engines to show."
    ),
    Kind.DUPLICATE_DESCRIPTION: About(
        _NOTE, "Pages that share a description", "Describe each page in its own words."
    ),
    Kind.REDIRECTED_LINK: About(_NOTE, "Links that redirect", "Link to the last URL."),
    Kind.THIN: About(
        _NOTE, "Pages with little text", "Say more, join them to another page, or mark them noindex."
    ),
}
"""The most urgent first."""

SHARED = frozenset((Kind.DUPLICATE_TITLE, Kind.DUPLICATE_DESCRIPTION, Kind.SAME_TEXT))
"""It takes two pages to make a finding of these kinds."""

MENDED_BY_PAGE = SHARED | {Kind.MISSING_H1, Kind.MISSING_DESCRIPTION, Kind.UNTRANSLATED}
"""A page that joins a finding of these kinds is new work, as one more page with the same footer is not."""


def kinds_named(names: str | Iterable[str] | None, *, or_graver: bool = False) -> frozenset[Kind]:
    """From kinds and severities as a user lists them, such as "errors,thin". None stands for all."""
    if names is None:
        return frozenset(Kind)
    words = (names if isinstance(names, str) else " ".join(names)).lower().replace(",", " ").split()
    severities, chosen = list(Severity), set[Kind]()
    for word in words or [""]:
        if word in KINDS:
            chosen.add(Kind(word))
        elif word.removesuffix("s") in severities:
            last = severities.index(Severity(word.removesuffix("s")))
            wanted = severities[0 if or_graver else last : last + 1]
            chosen.update(kind for kind, about in KINDS.items() if about.severity in wanted)
        else:
            raise UsageError(
                f"There is no kind {word!r}. Choose from errors, warnings, notes, {', '.join(KINDS)}."
            )
    return frozenset(chosen)

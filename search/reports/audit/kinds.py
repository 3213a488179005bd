"""Lists the kinds of finding, with the severity and the wording of each."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from onefold.store.errors import UsageError


class Severity(StrEnum):
    ERROR = "error"  # a visitor or a search engine meets a dead end
    WARNING = "warning"
    NOTE = "note"


class FindingKind(StrEnum):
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


class KindInfo(NamedTuple):
    severity: Severity
    heading: str
    remedy: str
    target: str = "see"  # The words that introduce a finding's `target`.
    source: str = "linked from"  # The words that introduce each of its `sources`.


def _about_sitemaps(severity: Severity, heading: str, remedy: str, target: str = "see") -> KindInfo:
    return KindInfo(severity, heading, remedy, target, "listed in")


_ERROR, _WARNING, _NOTE = Severity
FINDING_KINDS = {
    FindingKind.BROKEN_LINK: KindInfo(
        _ERROR, "Broken links", "Correct or remove the link, or redirect its URL."
    ),
    FindingKind.BROKEN_IMAGE: KindInfo(
        _ERROR, "Broken images", "Restore the file, or correct its URL.", source="shown on"
    ),
    FindingKind.BROKEN_OUTGOING: KindInfo(
        _ERROR, "Broken links to other sites", "Correct or remove the link."
    ),
    FindingKind.REDIRECT_LOOP: KindInfo(_ERROR, "Redirect loops", "Let one of the redirects lead to a page."),
    FindingKind.SITEMAP_BROKEN: _about_sitemaps(
        _ERROR, "Sitemap entries that fail", "Take them out of the sitemap."
    ),
    FindingKind.HREFLANG_BROKEN: KindInfo(
        _ERROR,
        "hreflang links that fail",
        "Name the translation's URL, or remove the link.",
        source="named by",
    ),
    FindingKind.BROKEN_ANCHOR: KindInfo(
        _WARNING, "Links to a part that the page lacks", "Correct the #fragment, or give the part that id."
    ),
    FindingKind.REDIRECT_CHAIN: KindInfo(
        _WARNING, "Redirect chains", "Redirect straight to the last URL, and link to it."
    ),
    FindingKind.WWW_AND_BARE: KindInfo(
        _WARNING, "www and the bare host both serve pages", "Redirect one to the other.", "and"
    ),
    FindingKind.CANONICAL_OVERRULED: KindInfo(
        _WARNING,
        "Canonicals that were overruled",
        "Name the representative. If the tag is right, pin what it names.",
        "it names",
    ),
    FindingKind.NO_CANONICAL: KindInfo(
        _WARNING,
        "Duplicates with no rel=canonical",
        "`onefold fixes` writes the rules for them.",
        "it should name",
    ),
    FindingKind.HREFLANG_NOT_RETURNED: KindInfo(
        _WARNING,
        "hreflang links that are not returned",
        "Let the translation name these pages too, or search engines ignore the link.",
        source="named by",
    ),
    FindingKind.UNTRANSLATED: KindInfo(
        _WARNING,
        "Pages that are not translated",
        "Translate them, or link to the original.",
        "its original is",
    ),
    FindingKind.NEEDS_JAVASCRIPT: KindInfo(
        _WARNING, "Pages that are empty without JavaScript", "Render their text on the server."
    ),
    FindingKind.NEEDS_BROWSER: KindInfo(
        _WARNING,
        "Links that only a browser can follow",
        "Serve the page with status 200, so that crawlers get it too.",
    ),
    FindingKind.MISSING_TITLE: KindInfo(
        _WARNING, "Pages with no title", "Add a <title> that says what the page is."
    ),
    FindingKind.DUPLICATE_TITLE: KindInfo(
        _WARNING, "Pages that share a title", "Give each a title that tells it from the others."
    ),
    FindingKind.MISSING_ALT: KindInfo(
        _WARNING,
        "Images with no alt text",
        'Say what each shows, or write alt="" if it only adorns.',
        source="shown on",
    ),
    FindingKind.ORPHAN: _about_sitemaps(
        _WARNING, "Pages that only a sitemap leads to", "Link to them, or take them out of the sitemap."
    ),
    FindingKind.SITEMAP_REDIRECT: _about_sitemaps(
        _WARNING, "Sitemap entries that redirect", "List the last URL instead."
    ),
    FindingKind.SITEMAP_DUPLICATE: _about_sitemaps(
        _WARNING, "Sitemap entries that are duplicates", "List only the canonical.", "list"
    ),
    FindingKind.SITEMAP_EXCLUDED: _about_sitemaps(
        _WARNING, "Sitemap entries that may not be indexed", "Allow them, or take them out."
    ),
    FindingKind.SAME_TEXT: KindInfo(
        _NOTE,
        "Different pages with nearly the same text",
        "Give each a text of its own, or make them one page.",
    ),
    FindingKind.MISSING_H1: KindInfo(_NOTE, "Pages with no h1", "Mark each page's main heading as <h1>."),
    FindingKind.MISSING_DESCRIPTION: KindInfo(
        _NOTE, "Pages with no description", "Add a meta description for search engines to show."
    ),
    FindingKind.DUPLICATE_DESCRIPTION: KindInfo(
        _NOTE, "Pages that share a description", "Describe each page in its own words."
    ),
    FindingKind.REDIRECTED_LINK: KindInfo(_NOTE, "Links that redirect", "Link to the last URL."),
    FindingKind.THIN: KindInfo(
        _NOTE, "Pages with little text", "Say more, join them to another page, or mark them noindex."
    ),
}
"""The kinds are listed and reported in this order, the most urgent first."""

NEEDING_TWO_PAGES = frozenset(
    (FindingKind.DUPLICATE_TITLE, FindingKind.DUPLICATE_DESCRIPTION, FindingKind.SAME_TEXT)
)
"""It takes two pages to make a finding of these kinds."""

MENDED_BY_PAGE = NEEDING_TWO_PAGES | {
    FindingKind.MISSING_H1,
    FindingKind.MISSING_DESCRIPTION,
    FindingKind.UNTRANSLATED,
}
"""For these kinds each page needs its own fix, so a page that joins a known finding counts as new."""


def kinds_named(names: str | Iterable[str] | None, *, or_graver: bool = False) -> frozenset[FindingKind]:
    """From kinds and severities as a user lists them, such as "errors,thin". None stands for all."""
    if names is None:
        return frozenset(FindingKind)
    words = (names if isinstance(names, str) else " ".join(names)).lower().replace(",", " ").split()
    severities, chosen = list(Severity), set[FindingKind]()
    for word in words or [""]:
        if word in FINDING_KINDS:
            chosen.add(FindingKind(word))
        elif word.removesuffix("s") in severities:
            last = severities.index(Severity(word.removesuffix("s")))
            wanted = severities[0 if or_graver else last : last + 1]
            chosen.update(kind for kind, about in FINDING_KINDS.items() if about.severity in wanted)
        else:
            raise UsageError(
                f"There is no kind {word!r}. Choose from errors, warnings, notes, {', '.join(FINDING_KINDS)}."
            )
    return frozenset(chosen)

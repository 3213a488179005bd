"""A finding of the audit, and the words for each kind."""

from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

from msgspec import Struct


class Kind(NamedTuple):
    heading: str
    remedy: str
    target: str = "see"  # what a finding's `target` is to it


KINDS = {
    "broken-link": Kind("Broken links", "Correct or remove the link, or redirect its URL."),
    "redirect-loop": Kind("Redirect loops", "Let one of the redirects lead to a page."),
    "sitemap-broken": Kind("Sitemap entries that fail", "Take them out of the sitemap."),
    "redirect-chain": Kind("Redirect chains", "Redirect straight to the last URL, and link to it."),
    "www-and-bare": Kind("www and the bare host both serve pages", "Redirect one to the other.", "and"),
    "canonical-overruled": Kind(
        "Canonicals that were overruled",
        "Name the representative. If the tag is right, pin what it names.",
        "it names",
    ),
    "no-canonical": Kind(
        "Duplicates with no rel=canonical", "`onefold fixes` writes the rules for them.", "it should name"
    ),
    "same-text": Kind(
        "Different pages with nearly the same text", "Give each a text of its own, or make them one page."
    ),
    "needs-javascript": Kind("Pages that are empty without JavaScript", "Render their text on the server."),
    "needs-browser": Kind(
        "Links that only a browser can follow", "Serve the page with status 200, so that crawlers get it too."
    ),
    "missing-title": Kind("Pages with no title", "Add a <title> that says what the page is."),
    "duplicate-title": Kind("Pages that share a title", "Give each a title that tells it from the others."),
    "duplicate-description": Kind("Pages that share a description", "Describe each page, or leave it out."),
    "orphan": Kind("Pages that only a sitemap leads to", "Link to them, or take them out of the sitemap."),
    "sitemap-redirect": Kind("Sitemap entries that redirect", "List the last URL instead."),
    "sitemap-duplicate": Kind("Sitemap entries that are duplicates", "List only the canonical.", "list"),
    "sitemap-excluded": Kind("Sitemap entries that may not be indexed", "Allow them, or take them out."),
    "redirected-link": Kind("Links that redirect", "Link to the last URL."),
    "thin": Kind("Pages with little text", "Say more, join them to another page, or mark them noindex."),
}
"""The most urgent first."""


class Finding(Struct):
    kind: str
    url: str  # for a link, as it stands in the page; for a group, the first of `pages`
    detail: str
    target: str | None = None  # the URL that it should name, or does
    chain: list[str] = []  # of redirects
    sources: list[str] = []  # the pages that link to it, or the sitemaps that list it
    anchors: list[str] = []  # the link's text in each source
    pages: list[str] = []  # of a group

    @property
    def links(self) -> list[tuple[str, str]]:
        """Each source with the text of its link."""
        return list(zip_longest(self.sources, self.anchors, fillvalue=""))

    @property
    def reach(self) -> int:
        """How many pages it touches."""
        return len(self.pages) or len(self.sources) or 1


def of_kind(findings: list[Finding], kind: str | None) -> list[Finding]:
    return [finding for finding in findings if finding.kind == kind] if kind else findings


def count_by_kind(findings: list[Finding]) -> dict[str, int]:
    return dict(Counter(finding.kind for finding in findings))

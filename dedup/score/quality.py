"""The quality score: a weighted sum of signals that each run from 0 to 1."""

import re

from msgspec.structs import asdict

from onefold.dedup.settings import DedupSettings
from onefold.dedup.urls.keys import site_of
from onefold.store.clusters import Site
from onefold.store.records import Page
from onefold.store.tables import Tables

_SYMBOL = re.compile(r"[^a-zA-Z0-9/._-]")
_TOKEN = re.compile(r"[a-zA-Z0-9]+")
YEAR = 365.25 * 86_400


def saturate(value: float, half: float) -> float:
    """0 for nothing, a half at `half`, and never quite 1."""
    return value / (value + half)


def url_looks(url: str) -> float:
    """High for a short URL made of words, low for a long one full of symbols and numbers."""
    host, _, rest = url.partition("://")[2].partition("/")
    shortness = 1 - saturate(len(rest) + len(host) / 4, 30)
    plainness = 1 - saturate(len(_SYMBOL.findall(rest)), 2)
    wordiness = 1 - saturate(sum(len(token) for token in _TOKEN.findall(rest) if not token.isalpha()), 6)
    return 0.5 * shortness + 0.3 * plainness + 0.2 * wordiness


def recency(date: float) -> float:
    """From 1995 to 2045. The scale is fixed, so the score of an unchanged page never moves with the clock."""
    year = 1970 + date / YEAR
    return min(max((year - 1995) / 50, 0), 1)


class Scorer:
    def __init__(self, tables: Tables, settings: DedupSettings) -> None:
        self._tables = tables
        self._weights: dict[str, float] = asdict(settings.weights)
        self._sites: dict[str, Site] = {}
        self.maximum = sum(weight for weight in self._weights.values() if weight > 0)

    def score(self, number: int, page: Page) -> float:
        return sum(self.shares(number, page).values())

    def shares(self, number: int, page: Page) -> dict[str, float]:
        """What each signal adds to a page's score."""
        return {name: self._weights[name] * value for name, value in self._signals(number, page).items()}

    def _signals(self, number: int, page: Page) -> dict[str, float]:
        tables = self._tables
        links = tables.signals(number)
        name = site_of(page.url)
        if name not in self._sites:
            self._sites[name] = tables.sites.get(name) or Site()
        site = self._sites[name]
        date = page.seen.date if page.seen else None
        names_itself = bool(page.seen and page.seen.declared == number)
        popularity = (tables.clicks.get(number) or 0) + (tables.visits.get(number) or 0)
        return {
            "inlinks": saturate(links.inlinks, 5),
            "outlinks": saturate(links.outlinks, 10),
            "link_position": saturate(links.main_inlinks, 8),
            "anchor_text": saturate(links.described_inlinks, 5),
            "pagerank": saturate(links.pagerank, 2),
            "date": recency(date) if date else 0.0,
            "url": url_looks(page.url),
            "popularity": saturate(popularity**0.5, 3),
            "site_quality": site.quality,
            "site_age": saturate(site.age, 5),
            "redirect_target": float(links.redirects > 0),
            # Every copy may name itself, so that says little beside being named by another page.
            "declared_canonical": 1.0 if links.declarations > names_itself else 0.25 * names_itself,
            "sitemap": float(page.in_sitemap),
            "https": float(page.url.startswith("https:")),
        }

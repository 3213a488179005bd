"""Which of the user's settings keep a URL out of the frontier."""

from onefold.crawler.settings import CrawlSettings
from onefold.store.records import Page


def is_unwanted_type(page: Page, settings: CrawlSettings) -> bool:
    if page.role == "asset":
        return not settings.assets
    return page.role == "sitemap" and not settings.sitemaps


def limit_passed(page: Page, settings: CrawlSettings) -> str | None:
    """A sentence on the limit that a URL lies beyond, if there is one."""
    limits, max_depth = settings.limits, settings.max_depth
    if len(page.url) > limits.url_length:
        return f"The URL is longer than crawl.limits.url_length ({limits.url_length})."
    if page.role == "sitemap" and page.hops > limits.sitemap_depth:
        return f"Sitemap indexes nest deeper than crawl.limits.sitemap_depth ({limits.sitemap_depth})."
    if page.hops > limits.redirect_hops:
        return f"It lies more than crawl.limits.redirect_hops ({limits.redirect_hops}) redirects away."
    # A sitemap is of no use if the pages that it lists would lie too deep.
    deepest = page.depth + 1 if page.role == "sitemap" else page.depth
    if max_depth is not None and deepest > max_depth:
        return f"It lies deeper than --max-depth ({max_depth})."
    return None

"""Finds what answers for a URL: its own host, or a build folder or staging server that stands in for it."""

from collections.abc import Mapping
from typing import NamedTuple

from onefold.crawler.fetch.addresses import is_loopback
from onefold.crawler.settings import FASTEST_DELAY, CrawlSettings
from onefold.dedup.urls.keys import origin_of, path_of, site_of


class StandIn(NamedTuple):
    address: str  # ends in a slash
    source: str  # a URL that ends in a slash, or a folder's absolute path

    @property
    def is_folder(self) -> bool:
        return not self.source.startswith(("http://", "https://"))

    @property
    def prefixes(self) -> tuple[str, str]:
        """The prefixes to swap: the site's and the staging server's.

        If their paths are equal, they are the origins.
        """
        if path_of(self.address) == path_of(self.source):
            return f"{origin_of(self.address)}/", f"{origin_of(self.source)}/"
        return self.address, self.source


def stand_in_for(url: str, stand_ins: Mapping[str, str]) -> StandIn | None:
    """Finds a URL's stand-in. One covers its whole site, so that the real site is sent no request."""
    on_site = [address for address in stand_ins if site_of(address) == site_of(url)]
    if not on_site:
        return None
    address = max(on_site, key=lambda each: (f"{path_of(url)}/".startswith(path_of(each)), len(each)))
    return StandIn(address, stand_ins[address])


def server_of(url: str, stand_ins: Mapping[str, str]) -> str | None:
    """The URL that is really asked for; None if a folder answers."""
    if (stand_in := stand_in_for(url, stand_ins)) is None:
        return url
    if stand_in.is_folder:
        return None
    address, source = stand_in.prefixes
    return source + url[len(address) :] if url.startswith(address) else origin_of(source) + path_of(url)


def is_local(url: str, stand_ins: Mapping[str, str]) -> bool:
    """Whether this machine answers, so that no pace need be kept. The URL may be an origin."""
    server = server_of(f"{url}/" if url == origin_of(url) else url, stand_ins) if stand_ins else url
    return server is None or is_loopback(server)


def delay_of(url: str, settings: CrawlSettings) -> float:
    """The shortest delay between two requests to this URL's host."""
    if settings.delay is not None:
        return settings.delay
    return 0.0 if is_local(url, settings.stand_ins) else FASTEST_DELAY

"""Chooses the sitemaps to ask a host for, and reports those that could not be read."""

from dataclasses import dataclass, field

from onefold.crawler.fetch.robots import RobotsRules
from onefold.crawler.frontier.discovery import Discovery
from onefold.crawler.frontier.leads import Lead
from onefold.crawler.frontier.roots import Roots
from onefold.crawler.record.observations import IS_SITEMAP
from onefold.dedup.states import destination
from onefold.dedup.urls.keys import site_of, without_route
from onefold.store.reasons import FoundBy
from onefold.store.records import LinkFlag, Page, Priority
from onefold.store.views import LinkTables

_DIRECTORIES_ASKED = 10
_PROBLEMS_LISTED = 5
_LEAD = Lead(0, FoundBy.SITEMAP, 0, Priority.REQUIRED, "sitemap")


@dataclass(slots=True)
class Sitemaps:
    tables: LinkTables
    roots: Roots
    discovery: Discovery
    _offered: dict[int, bool] = field(default_factory=dict)  # whether robots.txt named it

    def offer(self, origin: str, robots: RobotsRules) -> None:
        """Offers the sitemaps that robots.txt names, or else /sitemap.xml, and one in each
        seed's directory.
        """
        is_root = site_of(origin) in self.roots.sites
        usual = f"{origin}/sitemap.xml"
        if not is_root and self.roots.scope.refusal(usual):
            return
        for url in robots.sitemaps:
            self.roots.allow_sitemaps_beside(url)
            self._offered[self.discovery.offer(url, _LEAD._replace(is_private=robots.is_private))] = True
        own = [f"{directory}sitemap.xml" for directory in self._seed_directories(origin)]
        for url in own if robots.sitemaps else [usual, *own]:
            self._offered.setdefault(self.discovery.offer(url, _LEAD), False)

    def _seed_directories(self, origin: str) -> list[str]:
        """The outermost directories that hold an origin's roots, apart from "/"."""
        paths = (without_route(url).partition("?")[0] for url in self.roots.by_origin[origin])
        outermost: list[str] = []
        for directory in sorted({path[: path.rfind("/") + 1] for path in paths}):
            if not (outermost and directory.startswith(outermost[-1])):
                outermost.append(directory)
        return [each for each in outermost[:_DIRECTORIES_ASKED] if each != f"{origin}/"]

    def problems(self) -> list[str]:
        """A line for each of this run's sitemaps, or those that they list, that could not be read."""
        lines, unvisited, visited = [], list(self._offered.items()), set(self._offered)
        while unvisited:
            start, is_named = unvisited.pop()
            number, page = destination(self.tables, start) or (start, self.tables.pages[start])
            if cause := _fault_of(page, is_named=is_named or number in self.tables.links):
                lines.append(f"The sitemap {self.tables.pages[start].url} could not be read in full: {cause}")
            if links := self.tables.links.get(number):
                flagged = zip(self.tables.link_targets(number), links.flags, strict=True)
                listed = {target for target, flag in flagged if flag & LinkFlag.SITEMAP} - visited
                unvisited += ((target, True) for target in listed if page.role == "sitemap")
                visited |= listed
        if len(lines) > _PROBLEMS_LISTED:
            lines[_PROBLEMS_LISTED:] = [f"{len(lines) - _PROBLEMS_LISTED:,} more sitemaps could not be read."]
        return lines


def _fault_of(page: Page, *, is_named: bool) -> str | None:
    """Why a sitemap could not be read. A guessed one that is missing, or is a web page, is no fault."""
    seen, failure = page.seen, page.failure or (page.seen.failure if page.seen else None)
    if failure:
        is_absent = failure.startswith("http-4") or not page.last_capture
        cause = page.detail or f"it {failure.replace('http-', 'answered ')}"
        return None if is_absent and not is_named else f"{cause.rstrip('.')}."
    if seen is None or seen.detail in (None, IS_SITEMAP) or (not is_named and "xml" not in seen.media_type):
        return None
    return seen.detail

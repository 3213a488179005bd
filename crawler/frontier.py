"""The frontier: takes in URLs, and decides for each whether it is queued, stood in for or left out."""

from collections import deque
from typing import NamedTuple

from onefold.crawler.lanes import TAKEN, WAITING, Lanes
from onefold.crawler.rulebook import Rulebook
from onefold.crawler.scope import Scope
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.settings import DedupSettings
from onefold.dedup.states import destination, holds_text
from onefold.dedup.trusted import TrustedRules
from onefold.dedup.urls import seen_key, site_of
from onefold.store.records import LinkFlag, Page, Role, Rule, Stage, Standing
from onefold.store.seen import SeenSet
from onefold.store.tables import Tables

_CACHED_LINKS = 200_000
_SPECIAL = LinkFlag.ASSET | LinkFlag.ALTERNATE | LinkFlag.LISTED | LinkFlag.SITEMAP


class Lead(NamedTuple):
    """How a URL was come upon."""

    found_on: int
    found_by: str
    depth: int
    standing: Standing
    role: Role = "page"
    hops: int = 0


SEED = Lead(0, "seed", 0, Standing.REQUIRED)


class Frontier:
    def __init__(self, tables: Tables, settings: CrawlSettings, dedup: DedupSettings) -> None:
        self.tables = tables
        self.settings = settings
        self.rulebook = Rulebook(tables)
        self.lanes = Lanes(tables, self.rulebook, stop_traps=settings.infinite_space.enabled)
        self.seeds = tables.recall("seeds", list[str]) or []
        self.roots = tables.recall("roots", list[str]) or []
        """The seeds, and the URLs that they redirect to or are stood in for by."""
        self.scope = Scope(self.roots, settings.follow, settings.block)
        self.scope_grew = False
        self.offline = False
        """Set for an import: what the archive links to but does not hold is not to be fetched."""
        self.verifying = False
        self._dedup = dedup
        self._root_set = set(self.roots)
        self._root_sites = set(map(site_of, self.roots))
        self._roots_saved = len(self.roots)
        self._seen = SeenSet(tables)
        self._count = tables.pages.last_key() or 0
        self._offered: dict[str, tuple[int, int, int, int]] = {}
        self._follow_ups: deque[tuple[int, Lead]] = deque()
        self.load_trusted_rules()

    def load_trusted_rules(self) -> None:
        self.trusted = TrustedRules(self._dedup, self.rulebook.switched_off)
        for rule in self.trusted.rules:
            if rule.origin == "user":
                self.rulebook.touch(rule)

    def save(self) -> None:
        """Writes what is held in memory. Call it before every checkpoint."""
        self.rulebook.save()
        self.lanes.save()
        if len(self.roots) != self._roots_saved:
            self.tables.remember("roots", self.roots)
            self._roots_saved = len(self.roots)

    @property
    def known(self) -> int:
        return self._count

    # Taking URLs in.

    def add_seeds(self, urls: list[str]) -> None:
        self.seeds = list(dict.fromkeys([*self.seeds, *urls]))
        self.tables.remember("seeds", self.seeds)
        for url in urls:
            self._add_root(url)
        for url in urls:
            self.offer(url, SEED)

    def _add_root(self, url: str) -> None:
        if url not in self._root_set:
            self._root_set.add(url)
            self._root_sites.add(site_of(url))
            self.roots.append(url)
            self.scope.add_seed(url)
            self.scope_grew = True

    def offer(self, url: str, lead: Lead) -> int:
        """A URL's number. It is entered if new, and reconsidered if this lead is better than the earlier ones."""
        number = self._offer(url, lead)
        while self._follow_ups:
            self._improve(*self._follow_ups.popleft())
        return number

    def offer_links(
        self, source: int, page: Page, urls: list[str], flags: bytes, standing: Standing
    ) -> list[int]:
        numbers = []
        offered, depth = self._offered, page.depth + 1
        needed_depth = depth if self.settings.max_depth is not None else 1 << 30
        if len(offered) > _CACHED_LINKS:
            offered.clear()
        for url, flag in zip(urls, flags, strict=True):
            before = offered.get(url)
            if (
                before
                and before[1] >= standing
                and before[2] <= needed_depth
                and not flag & _SPECIAL & ~before[3]
            ):
                numbers.append(before[0])
                continue
            lead = self._lead(source, page, flag, standing)
            numbers.append(number := self.offer(url, lead))
            offered[url] = (number, lead.standing, depth, flag | (before[3] if before else 0))
        return numbers

    def offer_stored_links(self, source: int, page: Page) -> None:
        """Offers a fetched page's links again, now that it is fruitful or nearer to a seed."""
        self._queue_stored_links(source, page)
        while self._follow_ups:
            self._improve(*self._follow_ups.popleft())

    def _queue_stored_links(self, source: int, page: Page) -> None:
        if links := self.tables.links.get(source):
            standing = Standing.FRUITFUL if page.fruitful else Standing.BARREN
            for target, flag in zip(self.tables.link_targets(source), links.flags, strict=True):
                self._follow_ups.append((target, self._lead(source, page, flag, standing)))

    def _lead(self, source: int, page: Page, flag: int, standing: Standing) -> Lead:
        depth = page.depth + 1
        if flag & LinkFlag.ASSET:
            return Lead(source, "asset", page.depth, max(standing, Standing.BARREN), "asset")
        if flag & LinkFlag.NOFOLLOW and self.settings.obey_nofollow:
            return Lead(
                source, "link", depth, Standing.NOFOLLOW, "sitemap" if flag & LinkFlag.SITEMAP else "page"
            )
        # A feed that a page links to may be one of thousands, so it vouches for no more than a page does.
        vouches = page.found_by != "link" or "sitemap" in page.url
        if flag & LinkFlag.SITEMAP:
            if page.seen and page.seen.document:
                return Lead(source, "link", depth, standing, "sitemap")
            return Lead(source, "sitemap", page.depth, standing, "sitemap", page.hops + 1)
        if flag & LinkFlag.LISTED:
            return Lead(source, "sitemap", depth, Standing.LISTED if vouches else standing)
        if flag & LinkFlag.ALTERNATE:
            # Only a fruitful page's alternates escape the traps, or a calendar in two languages would not end.
            return Lead(
                source, "alternate", depth, Standing.REQUIRED if standing >= Standing.FRUITFUL else standing
            )
        return Lead(source, "link", depth, standing)

    def _offer(self, url: str, lead: Lead) -> int:
        if lead.depth == 0 and lead.role == "page" and not self.offline:
            self._add_root(url)
        number = self._seen.number_or_enter(seen_key(url), self._count + 1)
        if number <= self._count:
            self._improve(number, lead)
            return number
        self._count = number
        page = Page(url, lead.depth, lead.found_on, lead.found_by, lead.role, lead.standing, hops=lead.hops)
        page.in_sitemap, page.alternate = lead.standing == Standing.LISTED, lead.found_by == "alternate"
        # A twin is entered while this URL is placed, and `append` needs this one to come first.
        if "?" in url or self.trusted.rewrites_paths or ";" in url:
            self.tables.pages.append(number, page)
            self._place(number, page)
            self.tables.pages.put(number, page)
        else:
            self._place(number, page)
            self.tables.pages.append(number, page)
        return number

    def _improve(self, number: int, lead: Lead) -> None:
        page = self.tables.pages[number]
        if lead.depth == 0 and lead.role == "page" and not self.offline:
            self._add_root(page.url)
        nearer = lead.depth < page.depth and lead.standing > Standing.NOFOLLOW
        listed = lead.standing == Standing.LISTED and not page.in_sitemap
        alternate = lead.found_by == "alternate" and not page.alternate
        unfetched = page.seen is None and page.stage != Stage.DONE
        direct = unfetched and lead.role == "page" and lead.hops < page.hops
        recast = unfetched and page.role != lead.role and page.skipped == "scope"
        if not (nearer or listed or alternate or direct or recast or lead.standing > page.standing):
            return
        if page.standing <= Standing.TRAPPED < lead.standing or lead.found_by == "seed":
            page.found_on, page.found_by = lead.found_on, lead.found_by
        page.standing = max(page.standing, lead.standing)
        page.depth = lead.depth if nearer else page.depth
        page.hops = lead.hops if direct else page.hops
        page.role = lead.role if recast else page.role
        page.in_sitemap |= listed
        page.alternate |= alternate
        if listed and page.seen:
            self.tables.loose.put(number, b"")
        if unfetched and page.lane != TAKEN:
            self.requeue(number, page)
            return
        self.tables.pages.put(number, page)
        if page.seen and page.seen.redirect:
            onward = Lead(number, "redirect", page.depth, page.standing, page.role, page.hops + 1)
            self._follow_ups.append((page.seen.redirect, onward))
        elif nearer and self.settings.max_depth is not None:
            self._queue_stored_links(number, page)

    # Deciding.

    def requeue(self, number: int, page: Page) -> None:
        """Decides afresh on a URL, whatever was decided before."""
        self.withdraw(number, page)
        self._place(number, page)
        self.tables.pages.put(number, page)

    def requeue_all_of(self, rule: Rule) -> None:
        for number in self.tables.rule_urls.get(rule.id):
            self.requeue(number, self.tables.pages[number])

    def withdraw(self, number: int, page: Page) -> None:
        """Takes a URL out of its lane, or from under its rule. The caller gives it a stage and stores it."""
        if page.lane:
            self.lanes.remove(number, page)
        if page.rule:
            self.tables.rule_urls.remove(page.rule, number)
        if page.twin or (page.seen and page.stage == Stage.SKIPPED):
            self.tables.dirty.put(number, b"")
        page.stage, page.skipped, page.rule, page.twin = Stage.QUEUED, None, None, 0
        page.failure = page.detail = None

    def skip(
        self, number: int, page: Page, reason: str, detail: str | None = None, trap: Rule | None = None
    ) -> None:
        page.stage, page.skipped, page.detail = Stage.SKIPPED, reason, detail
        if page.seen:
            self.tables.dirty.put(number, b"")
        if trap:
            page.rule = trap.id
            self.tables.rule_urls.add(trap.id, number)
            self.rulebook.note_example(trap, page.url)
        self.release(number)

    def predict(self, number: int, page: Page, twin: int, rule: Rule) -> None:
        page.stage, page.twin, page.rule = Stage.PREDICTED, twin, rule.id
        if page.seen is None:
            self.tables.rule_urls.add(rule.id, number)
        self.tables.dirty.put(number, b"")
        self.release(number)

    def stand_in(self, page: Page) -> tuple[str, Rule] | None:
        """The twin that a trusted rule puts in a URL's place. A duplicate host is not even asked to verify."""
        found = self.trusted.twin_of(page.url)
        if (
            found
            and found[1].kind != "host"
            and (page.forced or self.verifying or page.role in ("sitemap", "probe"))
        ):
            return None
        return found

    def refusal(self, page: Page, url: str) -> str | None:
        if page.role in ("sitemap", "probe") and site_of(url) in self._root_sites and page.found_by != "link":
            return self.scope.refusal(url, asset=True)
        return self.scope.refusal(url, asset=page.role == "asset")

    def _place(self, number: int, page: Page) -> None:
        settings = self.settings
        refusal = self.refusal(page, page.url)
        found = self.stand_in(page) if refusal != "blocked" else None
        if (
            found
            and (page.depth == 0 or not self.refusal(page, found[0]))
            and self.replace(number, page, *found)
        ):
            return
        if refusal:
            self.skip(number, page, refusal)
        elif self.offline:
            self.skip(number, page, "scope", "An imported archive links to it but does not hold it.")
        elif page.seen or page.forced:
            self.lanes.add(number, page)
        elif page.standing == Standing.NOFOLLOW and settings.obey_nofollow:
            self.skip(number, page, "nofollow")
        elif page.standing == Standing.TRAPPED and (
            trap := self.infinite_space(self.tables.pages[page.found_on])
        ):
            self.skip(number, page, "trap", trap=trap)
        elif (page.role == "asset" and not settings.assets) or (
            page.role == "sitemap" and not settings.sitemaps
        ):
            self.skip(number, page, "type")
        elif limit := self.limit_passed(page):
            self.skip(number, page, "limit", limit)
            page.failure = "too-many-redirects" if page.hops > settings.limits.redirect_hops else None
        else:
            self.lanes.add(number, page)

    def replace(self, number: int, page: Page, twin_url: str, rule: Rule) -> bool:
        """Queues a twin in a URL's place. A fetched page gives way only to the user's rule and a fetched twin."""
        if page.seen and rule.origin != "user":
            return False
        lead = Lead(number, "rule", page.depth, page.standing, page.role, page.hops)
        if page.standing == Standing.TRAPPED:
            lead = lead._replace(found_on=page.found_on)
        twin = self._offer(twin_url, lead)
        end = destination(self.tables, twin)
        if end and end[0] == number and rule.kind != "host":
            return False  # the clean URL redirects to this one
        self.rulebook.note_example(rule := self.rulebook.touch(rule), page.url, twin_url)
        if page.seen and not (end and holds_text(end[1])):
            page.stage = Stage.DONE
            self.tables.waiting.add(twin, number)
        else:
            self.predict(number, page, twin, rule)
        return True

    def limit_passed(self, page: Page) -> str | None:
        limits, max_depth = self.settings.limits, self.settings.max_depth
        if len(page.url) > limits.url_length:
            return f"The URL is longer than crawl.limits.url_length ({limits.url_length})."
        if page.role == "sitemap" and page.hops > limits.sitemap_depth:
            return f"Sitemap indexes nest deeper than crawl.limits.sitemap_depth ({limits.sitemap_depth})."
        if page.hops > limits.redirect_hops:
            return f"It lies more than crawl.limits.redirect_hops ({limits.redirect_hops}) redirects away."
        if max_depth is not None and page.depth + (page.role == "sitemap") > max_depth:
            return f"It lies deeper than --max-depth ({max_depth})."
        return None

    def infinite_space(self, page: Page) -> Rule | None:
        """The trap of the URLs that share this page's content, unless it is switched off."""
        if not (self.settings.infinite_space.enabled and page.seen):
            return None
        first = self.tables.gists.get(page.seen.gist or page.seen.checksum or b"-", 1)
        if not first:
            return None
        url = self.tables.pages[first[0]].url
        description = (
            f"Infinite space: ever more URLs repeat the content of {url}, so their links are not followed"
        )
        trap = self.rulebook.trap("infinite-space", url[: url.find("/", 8)], url, description)
        return None if trap.off else trap

    # Waiting.

    def set_aside(self, number: int, page: Page, shelf: int) -> None:
        self.lanes.remove(number, page)
        page.lane = shelf
        self.tables.queue.add(shelf, number)
        self.tables.pages.put(number, page)

    def wait_for(self, number: int, page: Page, other: int) -> None:
        """Holds a URL back until `release(other)`."""
        self.set_aside(number, page, WAITING)
        self.tables.waiting.add(other, number)

    def release(self, other: int) -> None:
        waiting = self.tables.waiting.get(other)
        if waiting:
            self.tables.waiting.delete(other)
        for number in waiting:
            page = self.tables.pages[number]
            if page.lane == WAITING or (page.stage == Stage.DONE and self.stand_in(page)):
                self.requeue(number, page)

    def recover(self, shelf: int) -> bool:
        """Puts the URLs that were taken or held back in line again."""
        numbers = self.tables.queue.get(shelf)
        for number in numbers:
            self.requeue(number, self.tables.pages[number])
        return bool(numbers)

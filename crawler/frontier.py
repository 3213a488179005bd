"""The frontier: takes in URLs, and decides for each whether it is queued, stood in for or left out."""

from collections import deque

from onefold.crawler.admission import is_unwanted_type, limit_passed
from onefold.crawler.lanes import TAKEN, WAITING, Lanes
from onefold.crawler.leads import SEED, Lead, improve, is_unfetched, lead_of_link, new_page
from onefold.crawler.rulebook import Rulebook
from onefold.crawler.scope import Scope
from onefold.crawler.settings import CrawlSettings
from onefold.crawler.traps import infinite_space
from onefold.dedup.settings import DedupSettings
from onefold.dedup.states import destination, holds_text
from onefold.dedup.trusted import TrustedRules
from onefold.dedup.urls import seen_key, site_of
from onefold.store.records import LinkFlag, Page, Rule, Stage, Standing
from onefold.store.seen import SeenSet
from onefold.store.tables import Tables

__all__ = ["Frontier", "Lead"]

_CACHED_LINKS = 200_000
_SPECIAL = LinkFlag.ASSET | LinkFlag.ALTERNATE | LinkFlag.LISTED | LinkFlag.SITEMAP
_ANY_DEPTH = 1 << 30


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
        self.known = tables.pages.last_key() or 0
        """How many URLs there are, which is also the number of the newest."""
        self._dedup = dedup
        self._root_set = set(self.roots)
        self._root_sites = set(map(site_of, self.roots))
        self._roots_saved = len(self.roots)
        self._seen = SeenSet(tables)
        self._offered: dict[str, tuple[int, int, int, int]] = {}  # URL: number, standing, depth, flags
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
        """A URL's number. It is entered if new, and reconsidered if this is its best lead so far."""
        number = self._offer(url, lead)
        while self._follow_ups:
            self._reconsider(*self._follow_ups.popleft())
        return number

    def offer_links(
        self, source: int, page: Page, urls: list[str], flags: bytes, standing: Standing
    ) -> list[int]:
        """Most links were offered before, on terms as good, and cost only a look into a cache."""
        numbers = []
        offered, depth = self._offered, page.depth + 1
        needed_depth = _ANY_DEPTH if self.settings.max_depth is None else depth
        if len(offered) > _CACHED_LINKS:
            offered.clear()
        for url, flag in zip(urls, flags, strict=True):
            earlier_flags = 0
            if earlier := offered.get(url):
                number, earlier_standing, earlier_depth, earlier_flags = earlier
                is_no_better = earlier_standing >= standing and earlier_depth <= needed_depth
                if is_no_better and not flag & _SPECIAL & ~earlier_flags:
                    numbers.append(number)
                    continue
            lead = lead_of_link(source, page, flag, standing, obey_nofollow=self.settings.obey_nofollow)
            number = self.offer(url, lead)
            offered[url] = (number, lead.standing, depth, flag | earlier_flags)
            numbers.append(number)
        return numbers

    def offer_stored_links(self, source: int, page: Page) -> None:
        """Offers a fetched page's links again, now that it is fruitful."""
        self._follow_up_links(source, page)
        while self._follow_ups:
            self._reconsider(*self._follow_ups.popleft())

    def _follow_up_links(self, source: int, page: Page) -> None:
        if links := self.tables.links.get(source):
            standing = Standing.FRUITFUL if page.fruitful else Standing.BARREN
            for target, flag in zip(self.tables.link_targets(source), links.flags, strict=True):
                lead = lead_of_link(source, page, flag, standing, obey_nofollow=self.settings.obey_nofollow)
                self._follow_ups.append((target, lead))

    def _offer(self, url: str, lead: Lead) -> int:
        if lead.is_from_seed and not self.offline:
            self._add_root(url)
        number = self._seen.number_or_enter(seen_key(url), self.known + 1)
        if number <= self.known:
            self._reconsider(number, lead)
            return number
        self.known = number
        page = new_page(url, lead)
        if self.trusted.may_rewrite(url):
            # Placing it may enter its twin, and `append` needs this URL to come first.
            self.tables.pages.append(number, page)
            self._place(number, page)
            self.tables.pages.put(number, page)
        else:
            self._place(number, page)
            self.tables.pages.append(number, page)
        return number

    def _reconsider(self, number: int, lead: Lead) -> None:
        """Takes in another lead to a known URL, and passes what it gains on to the URLs behind it."""
        page = self.tables.pages[number]
        if lead.is_from_seed and not self.offline:
            self._add_root(page.url)
        depth, was_listed = page.depth, page.in_sitemap
        if not improve(page, lead):
            return
        if page.seen and page.in_sitemap != was_listed:
            self.tables.loose.put(number, b"")
        if is_unfetched(page) and page.lane != TAKEN:
            self.requeue(number, page)
            return
        self.tables.pages.put(number, page)
        if page.seen and page.seen.redirect:
            onward = Lead(number, "redirect", page.depth, page.standing, page.role, page.hops + 1)
            self._follow_ups.append((page.seen.redirect, onward))
        elif page.depth < depth and self.settings.max_depth is not None:
            self._follow_up_links(number, page)

    # Deciding.

    def requeue(self, number: int, page: Page) -> None:
        """Decides afresh on a URL, whatever was decided before."""
        self.withdraw(number, page)
        self._place(number, page)
        self.tables.pages.put(number, page)

    def requeue_all_of(self, rule: Rule) -> None:
        for number in self.tables.rule_urls.get(rule.id):
            self.requeue(number, self.tables.pages[number])

    def _place(self, number: int, page: Page) -> None:
        refusal = self.refusal(page, page.url)
        if refusal != "blocked" and (found := self.stand_in(page)):
            twin_url, rule = found
            twin_refusal = self.refusal(page, twin_url) if page.depth else None
            if twin_refusal == "blocked" or (twin_refusal and rule.kind == "host"):
                refusal = twin_refusal
            elif not twin_refusal and self.replace(number, page, twin_url, rule):
                return
        if refusal:
            self.skip(number, page, refusal)
        elif self.offline:
            self.skip(number, page, "scope", "An imported archive links to it but does not hold it.")
        elif page.seen or page.forced:
            self.lanes.add(number, page)
        else:
            self._admit(number, page)

    def _admit(self, number: int, page: Page) -> None:
        """Queues a URL that is in scope and was never fetched, unless something else speaks against it."""
        settings = self.settings
        is_trapped = page.standing == Standing.TRAPPED
        if page.standing == Standing.NOFOLLOW and settings.obey_nofollow:
            self.skip(number, page, "nofollow")
        elif is_trapped and (trap := self.infinite_space(self.tables.pages[page.found_on])):
            self.skip(number, page, "trap", trap=trap)
        elif is_unwanted_type(page, settings):
            self.skip(number, page, "type")
        elif limit := limit_passed(page, settings):
            self.skip(number, page, "limit", limit)
            page.failure = "too-many-redirects" if page.hops > settings.limits.redirect_hops else None
        else:
            self.lanes.add(number, page)

    def refusal(self, page: Page, url: str) -> str | None:
        """Why the scope bars `url` in this page's role. A root's sitemaps may lie anywhere on its site."""
        is_errand = page.role in ("sitemap", "probe") and page.found_by != "link"
        anywhere = page.role == "asset" or (is_errand and site_of(url) in self._root_sites)
        return self.scope.refusal(url, asset=anywhere)

    def stand_in(self, page: Page) -> tuple[str, Rule] | None:
        """The twin that a trusted rule puts in a URL's place. Only a duplicate host's is never verified."""
        found = self.trusted.twin_of(page.url)
        if found is None or found[1].kind == "host":
            return found
        is_asked_itself = page.forced or self.verifying or page.role in ("sitemap", "probe")
        return None if is_asked_itself else found

    def replace(self, number: int, page: Page, twin_url: str, rule: Rule) -> bool:
        """Queues a twin in a URL's place. A fetched page yields only to a user's rule and a fetched twin."""
        if page.seen and rule.origin != "user":
            return False
        found_on = page.found_on if page.standing == Standing.TRAPPED else number
        twin = self._offer(twin_url, Lead(found_on, "rule", page.depth, page.standing, page.role, page.hops))
        end = destination(self.tables, twin)
        if end and end[0] == number and rule.kind != "host":
            return False  # the clean URL redirects to this one
        rule = self.rulebook.touch(rule)
        self.rulebook.note_example(rule, page.url, twin_url)
        if page.seen and not (end and holds_text(end[1])):
            page.stage = Stage.DONE
            self.tables.waiting.add(twin, number)
        else:
            self.predict(number, page, twin, rule)
        return True

    def infinite_space(self, page: Page) -> Rule | None:
        """The trap of the URLs that share this page's content, unless it is switched off."""
        enabled = self.settings.infinite_space.enabled
        return infinite_space(self.tables, self.rulebook, page) if enabled else None

    # Changing a URL's stage. The caller stores the page.

    def withdraw(self, number: int, page: Page) -> None:
        """Takes a URL out of its lane, or from under its rule, for the caller to give it a stage."""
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

    # Waiting.

    def set_aside(self, number: int, page: Page, shelf: int) -> None:
        """Moves a URL from its lane to TAKEN or WAITING."""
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

"""Predicts duplicates from their URLs: guesses and learns rules, audits them, and takes them back."""

from collections import Counter, defaultdict
from itertools import chain

import xxhash

from onefold.crawler.frontier import Frontier, Lead
from onefold.crawler.lanes import Line
from onefold.dedup import trust
from onefold.dedup.params import params_of, without_params
from onefold.dedup.states import destination, holds_text
from onefold.dedup.url_rules import guesses, proposal, reduce
from onefold.dedup.urls import origin_of, seen_key, site_of
from onefold.store.records import Page, Rule, Stage, Standing

_RULES_PER_HOST = 48
_TESTED_AT_ONCE = 500  # a new rule is tried on this many of its host's latest pages
_COPIES_THAT_PROPOSE = 12
_FRUITLESS_TESTS = 8
_ABSOLUTE_LINKS = 100
_ANOTHER_HOST = 0  # what a URL waits for while its twin's host may yet find the twin


class Predictor:
    def __init__(self, frontier: Frontier, *, enabled: bool) -> None:
        self._frontier = frontier
        self._tables = frontier.tables
        self._rulebook = frontier.rulebook
        self._enabled = enabled
        self._by_host: dict[str, list[Rule]] = defaultdict(list)
        self._origins: dict[str, set[str]] = defaultdict(set)
        self._precedence: dict[str, int] = {}
        self._on_trial: dict[int, tuple[Rule, trust.Scope]] = {}
        self._tests: Counter[str] = Counter()  # by rule: fetched since it last gained from one
        self._awaited: set[str] = set()
        for rule in self._rulebook.rules.values():
            if rule.origin in ("guessed", "learned") and not trust.is_over(rule):
                self._list(rule)

    # Before a fetch.

    def intercept(self, number: int, page: Page, line: Line) -> bool:
        """Predicts a URL or holds it back, if a rule bears on it. False means that it is to be fetched."""
        if not self._enabled or page.role != "page":
            return False
        exempt = page.forced or page.alternate or page.depth == 0 or self._frontier.verifying
        self._guess(page.url)
        queued_twin, testable, unknown = 0, None, []
        for rule, reduced in self._matches(page.url):
            end = self._twin(rule, reduced, number)
            if end is None:
                if reduced != page.url and not self._is_barred(rule, page.url):
                    unknown.append((rule, reduced))
            elif end[1].stage == Stage.QUEUED:
                queued_twin = queued_twin or end[0] * (not self._is_barred(rule, page.url))
            elif holds_text(end[1]) and not (exempt or page.seen):
                scope = self._scope(rule, number, page, end[0])
                if not trust.is_barred(rule, scope):
                    if not trust.pairs_missing(rule, scope):
                        return self._predict_or_audit(number, page, line, rule, end)
                    testable = testable or (rule, scope)
        if page.depth == 0 or (not queued_twin and (exempt or page.seen)):
            return False
        plainer, is_queued = self._plainer(page.url)
        if other := queued_twin or (testable and self._trial_to_await(*testable)) or plainer * is_queued:
            self._frontier.wait_for(number, page, other)
            return True
        # The first URL of a shape goes at once, so that its rule is known early.
        is_suspect = testable or unknown or (plainer and line.lane.tried + line.in_flight)
        if is_suspect and not line.lane.later and line.lane.shape:
            self._frontier.lanes.remove(number, page)
            self._frontier.lanes.add(number, page, later=True)
            self._tables.pages.put(number, page)
            return True
        return self._await_other_host(number, page, unknown) or self._begin(number, testable, unknown)

    def _begin(
        self, number: int, testable: tuple[Rule, trust.Scope] | None, unknown: list[tuple[Rule, str]]
    ) -> bool:
        for rule, reduced in unknown:
            self._tables.twins.put(rule.id + reduced, number)
        if testable:
            self._on_trial[number] = testable
        return False

    def _await_other_host(self, number: int, page: Page, unknown: list[tuple[Rule, str]]) -> bool:
        for rule, reduced in unknown:
            origin = origin_of(reduced)
            if origin != rule.host and rule.support >= 4 and self._frontier.lanes.is_busy(origin):
                self._awaited.add(origin)
                self._frontier.wait_for(number, page, _ANOTHER_HOST)
                return True
        return False

    def release_held(self) -> None:
        """Lets go of the URLs that waited for a host that has now run dry."""
        idle = {origin for origin in self._awaited if not self._frontier.lanes.is_busy(origin)}
        if idle:
            self._awaited -= idle
            self._frontier.release(_ANOTHER_HOST)

    def _trial_to_await(self, rule: Rule, scope: trust.Scope) -> int:
        """A URL on its way whose outcome may spare this one, if enough are on their way."""
        if self._tests[rule.id] >= _FRUITLESS_TESTS:
            return 0
        proven = rule.support >= trust.pairs_needed(rule)
        alike = [
            n for n, (r, s) in self._on_trial.items() if r is rule and (not proven or s.whole == scope.whole)
        ]
        return alike[-1] if len(alike) >= trust.pairs_missing(rule, scope) else 0

    def _plainer(self, url: str) -> tuple[int, bool]:
        """A known URL that lacks one of this one's parameters, and whether it is still to be fetched."""
        for name, _ in params_of(url)[:6] if "?" in url or ";" in url else ():
            if other := self._tables.number_of(seen_key(without_params(url, name.__eq__))):
                page = self._tables.pages[other]
                if page.stage == Stage.QUEUED or holds_text(page):
                    return other, page.stage == Stage.QUEUED
        return 0, False

    def _predict_or_audit(
        self, number: int, page: Page, line: Line, rule: Rule, twin: tuple[int, Page]
    ) -> bool:
        self._rulebook.touch(rule)
        # One of every so many is audited, at a place that no regular pattern of a site keeps step with.
        round_, place = divmod(rule.since_audit, trust.audit_interval(rule))
        rule.since_audit += 1
        chosen = xxhash.xxh32_intdigest(b"%d" % round_) % trust.audit_interval(rule)
        if place == chosen and not self._frontier.lanes.is_stopped(line):
            rule.audits += 1
            return False
        self._frontier.withdraw(number, page)
        self._frontier.predict(number, page, twin[0], rule)
        self._tables.pages.put(number, page)
        if rule.kind == "prefix" and len(rule.absolute_links) < _ABSOLUTE_LINKS:
            lead = Lead(number, "rule", page.depth + 1, page.standing)
            for _, mirrored in self._mirrored_links(rule, twin[0]):
                if not self._tables.number_of(seen_key(mirrored)):
                    self._frontier.offer(mirrored, lead)
        return True

    def _mirrored_links(self, rule: Rule, twin: int) -> list[tuple[int, str]]:
        """Where a twin's links would lead from its copy."""
        found = []
        for target in self._tables.link_targets(twin):
            page = self._tables.pages[target]
            wanted = page.role == "page" and (page.stage == Stage.QUEUED or holds_text(page))
            if wanted and page.url.startswith(rule.target) and not reduce(rule, page.url):
                found.append((target, rule.source + page.url[len(rule.target) :]))
        return [link for link in found if link[0] not in rule.absolute_links]

    def audit(self, *, all_rules: bool) -> None:
        """Queues a sample of what each rule skipped; unless `all_rules`, only for rules never audited."""
        for rule in list(self._rulebook.rules.values()):
            if rule.origin in ("guessed", "learned") and (all_rules or not rule.audits):
                skipped = self._tables.rule_urls.get(rule.id)
                skipped.sort(key=lambda number: xxhash.xxh32_intdigest(b"%d" % number, rule.audits))
                for number in skipped[: len(skipped) // trust.audit_interval(rule) + 1]:
                    page = self._tables.pages[number]
                    page.forced = True
                    self._rulebook.touch(rule).audits += 1
                    self._frontier.requeue(number, page)

    # After a fetch.

    def learn(self, number: int, page: Page) -> None:
        """Takes in what a fetch showed, or that it showed nothing."""
        if trial := self._on_trial.pop(number, None):
            self._tests[trial[0].id] += 1
        if not self._enabled or page.role != "page" or page.seen is None or page.failure:
            return
        if witnessed := self._tables.witnesses.get(number):
            self._tables.witnesses.delete(number)
            for name, copy, twin in witnessed if page.fruitful else ():
                if rule := self._rulebook.rules.get(name):
                    self._refute(rule, copy, self._tables.pages[copy], twin)
        explained = False
        for rule in list(self._by_host.get(origin_of(page.url), ())):
            explained |= not rule.off and self._test(rule, number, page, both_ways=True)
        if not holds_text(page):
            self._orphans(number)
        elif not explained and page.seen.gist:
            self._propose(number, page, page.seen.gist)

    def _orphans(self, number: int) -> None:
        """A twin that is no page any more vouches for nothing."""
        for pointer in self._tables.pointers.get(number):
            page = self._tables.pages[pointer]
            if page.stage == Stage.PREDICTED and not self._frontier.stand_in(page):
                self._frontier.requeue(pointer, page)

    def _propose(self, number: int, page: Page, gist: bytes) -> None:
        copies = self._tables.gists.get(gist, _COPIES_THAT_PROPOSE + 1)
        if not 1 < len(copies) <= _COPIES_THAT_PROPOSE:
            return
        others = sorted((self._tables.pages[copy].url for copy in copies if copy != number), key=self._merit)
        for other in others[:3]:
            twin, url = sorted((page.url, other), key=self._merit)
            rule = proposal(url, twin)
            if rule and rule.id not in self._rulebook.rules:
                self._adopt(rule)

    def _test(self, rule: Rule, number: int, page: Page, *, both_ways: bool) -> bool:
        """Compares a fetched URL with its fetched twin under a rule. True if they agree."""
        reduced = reduce(rule, page.url) if page.url.startswith(rule.host + "/") else None
        if reduced is not None:
            end = self._twin(rule, reduced, number)
            if holds_text(page) and not (end and end[1].stage == Stage.DONE and holds_text(end[1])):
                self._tables.twins.put(rule.id + reduced, number)
            return end is not None and self._compare(rule, number, page, *end)
        copy = self._tables.twins.get(rule.id + page.url) if both_ways else None
        return copy is not None and self._compare(rule, copy, self._tables.pages[copy], number, page)

    def _compare(self, rule: Rule, number: int, page: Page, twin: int, twin_page: Page) -> bool:
        ours, theirs = page.seen, twin_page.seen
        if not (ours and theirs and page.stage == twin_page.stage == Stage.DONE and holds_text(twin_page)):
            return False
        if page.failure or twin_page.failure or trust.is_over(rule):
            return False
        if ours.redirect:
            end = destination(self._tables, number)
            if end is None or end[0] == twin or end[1].stage == Stage.QUEUED:
                return False  # the server knows that they are one, and says so itself
            ours = end[1].seen
        if ours is None or ours.gist != theirs.gist:
            self._refute(rule, number, page, twin)
            return False
        scope = self._scope(rule, number, page, twin)
        missing = trust.pairs_missing(rule, scope)
        trust.note_agreement(self._rulebook.touch(rule), scope, theirs.gist, (page.url, twin_page.url))
        if trust.pairs_missing(rule, scope) < missing:
            self._tests[rule.id] = 0
        self._compare_links(rule, number, twin)
        return True

    def _compare_links(self, rule: Rule, number: int, twin: int) -> None:
        """A link that only the copy has is a witness against the rule, should it lead somewhere new."""
        tables = self._tables
        ours = {target: tables.pages[target] for target in tables.link_targets(number)}
        twin_urls = [tables.pages[target].url for target in (twin, *tables.link_targets(twin))]
        theirs = {reduce(rule, url) or url for url in twin_urls}
        for target, page in ours.items():
            if (
                page.found_on == number
                and page.seen is None
                and (reduce(rule, page.url) or page.url) not in theirs
            ):
                tables.witnesses.put(
                    target, [*(tables.witnesses.get(target) or []), (rule.id, number, twin)][-8:]
                )
                if page.standing == Standing.BARREN:
                    self._frontier.offer(
                        page.url, Lead(number, "link", page.depth, Standing.FRUITFUL, page.role)
                    )
        if rule.kind == "prefix" and len(rule.absolute_links) < _ABSOLUTE_LINKS:
            linked = {page.url for page in ours.values()} | {tables.pages[number].url}
            rule.absolute_links += [
                link for link, url in self._mirrored_links(rule, twin) if url not in linked
            ]

    def _refute(self, rule: Rule, number: int, page: Page, twin: int) -> None:
        scope = self._scope(rule, number, page, twin)
        if trust.is_over(rule) or (rule.barred and scope.whole in rule.barred):
            return
        trust.note_counter_example(
            self._rulebook.touch(rule), scope, (page.url, self._tables.pages[twin].url)
        )
        if trust.is_over(rule):
            self._unlist(rule)
            self._frontier.release(_ANOTHER_HOST)
        self._frontier.requeue_all_of(rule)

    # The rules.

    def _guess(self, url: str) -> None:
        origin, origins = origin_of(url), self._origins[site_of(url)]
        origins.add(origin)
        better = (
            [o for o in origins if self._merit(f"{o}/") < self._merit(f"{origin}/")]
            if len(origins) > 1
            else []
        )
        for rule in guesses(url, better):
            if rule.id not in self._rulebook.rules:
                reduced = reduce(rule, url)
                if reduced and (rule.kind == "params" or self._tables.number_of(seen_key(reduced))):
                    self._adopt(rule)

    def _adopt(self, rule: Rule) -> None:
        listed = [known for known in self._by_host[rule.host] if known.host == rule.host]
        if len(listed) >= _RULES_PER_HOST:
            idle = [
                known
                for known in listed
                if known.support <= 1 and known.origin == "learned" and not known.off
            ]
            if not idle:
                return
            self._unlist(idle[0])
            self._rulebook.discard(idle[0])
        self._list(self._rulebook.touch(rule))
        for number in reversed(self._tables.host_pages.last(rule.host, _TESTED_AT_ONCE)):
            self._test(rule, number, self._tables.pages[number], both_ways=False)

    def _hosts_of(self, rule: Rule) -> set[str]:
        return {rule.host, origin_of(rule.target or rule.host)}

    def _list(self, rule: Rule) -> None:
        for host in self._hosts_of(rule):
            self._by_host[host].append(rule)

    def _unlist(self, rule: Rule) -> None:
        for host in self._hosts_of(rule):
            self._by_host[host] = [listed for listed in self._by_host[host] if listed is not rule]

    def _matches(self, url: str) -> list[tuple[Rule, str]]:
        origin = origin_of(url)
        rules = (rule for rule in self._by_host.get(origin, ()) if rule.host == origin and not rule.off)
        return [(rule, reduced) for rule in rules if (reduced := reduce(rule, url))]

    def _twin(self, rule: Rule, reduced: str, number: int) -> tuple[int, Page] | None:
        """The URL's twin under a rule: the reduced URL itself, or another that reduces to it. A page if possible."""
        tables = self._tables
        named = tables.number_of(seen_key(reduced)), tables.twins.get(rule.id + reduced)
        ends = (destination(tables, other) for other in named if other and other != number)
        found = [end for end in ends if end and end[0] != number and end[1].stage != Stage.SKIPPED]
        return next(chain((end for end in found if holds_text(end[1])), found), None)

    def _scope(self, rule: Rule, number: int, page: Page, twin: int) -> trust.Scope:
        return trust.scope_of(rule, page.url, twin_links_to_it=number in self._tables.link_targets(twin))

    def _is_barred(self, rule: Rule, url: str) -> bool:
        return bool(rule.barred) and trust.is_barred(rule, trust.scope_of(rule, url, twin_links_to_it=False))

    def _merit(self, url: str) -> tuple[int, bool, int, str]:
        """Orders the addresses of one page, best first: the one below the earlier seed, then the shorter."""
        roots = self._frontier.roots
        for rank in range(len(self._precedence), len(roots)):
            self._precedence[roots[rank]] = rank
        below = [
            (len(root), -rank)
            for root, rank in self._precedence.items()
            if url.startswith(root[: root.rfind("/") + 1])
        ]
        return -max(below)[1] if below else len(roots), not url.startswith("https"), len(url), url

"""Checks the owner's decisions on sites, blocks and search, and applies those that change the scope."""

from collections.abc import Callable

from onefold.config.loading import build_config
from onefold.config.remembered import last_file
from onefold.crawler.frontier.frontier import Frontier
from onefold.crawler.frontier.scope import Scope
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.states import holds_text, page_behind, redirect_chain
from onefold.dedup.urls.keys import is_bare, origin_of, parse_url, seen_key
from onefold.dedup.urls.patterns import Patterns
from onefold.search.reports.seeds import TROUBLE, full_address, keys_of
from onefold.search.reports.urls import look_up
from onefold.store.errors import UsageError
from onefold.store.overrides import overrides_of
from onefold.store.reasons import Exclusion
from onefold.store.records import Override, OverrideKind
from onefold.store.tables import Tables

ON_SCOPE: tuple[OverrideKind, ...] = ("site", "site-off", "block")


def apply_to_scope(tables: Tables, frontier: Frontier, override: Override) -> None:
    """Applies a block, or adds or removes a site.

    A new site becomes a seed only in the next crawl, since choosing its scheme takes the network.
    """
    roots = frontier.roots
    if override.kind == "block":
        roots.block([each.subjects[0] for each in overrides_of(tables, "block")])
    elif (override.kind == "site") != override.undo:
        frontier.discovery.add_seeds(roots.restore(keys_of(override.subjects[0])))
    elif not _is_configured(_settings(tables), override.subjects[0]):
        for seed in _seeds_named(tables, override.subjects[0]):
            before = list(roots.urls)
            frontier.discovery.drop_seed(seed)
            roots.exclude(seed, [url for url in before if url not in roots.urls])
        tables.remember(TROUBLE, [])  # Removing a site that fails mends the run, so its warning goes.
    frontier.review.run()


def pages_removed(tables: Tables, settings: CrawlSettings, kind: OverrideKind, typed: str) -> list[str]:
    """The pages that would leave the search if this pattern were blocked, or this site removed."""
    is_removed: Callable[[str], bool]
    if kind == "block":
        is_removed = Patterns([*settings.block, *check_block(tables, typed)]).matches
    else:
        is_removed = _left_behind(tables, settings, typed)
    pages = (tables.pages[number] for number, _ in tables.memberships.items())
    return [page.url for page in pages if holds_text(page) and is_removed(page.url)]


def page_to_refresh(tables: Tables, settings: CrawlSettings, typed: str) -> str:
    """Checks an address to refresh.

    One that no crawl would fetch is refused here, so that a typo does not count as a failed run.
    """
    address = full_address(tables, typed)
    url = tables.pages[number].url if (number := look_up(tables, address)) else parse_url(address)
    blocks = [*settings.block, *(each.subjects[0] for each in overrides_of(tables, "block"))]
    refusal = Scope(tables.recall("roots", list[str]) or (), settings.follow, blocks).refusal(url)
    if refusal == Exclusion.BLOCKED:
        raise UsageError(f"{url} is blocked. Lift the block first.")
    if refusal:
        raise UsageError(f"{url} is on none of your sites. Check the address, or add it as a site.")
    return url if number else address  # The crawl chooses the scheme of an address that has none.


def check_site(_: Tables, typed: str) -> tuple[str]:
    url = parse_url(typed)
    return (url.partition("://")[2] if is_bare(typed) else url,)


def check_site_off(tables: Tables, typed: str) -> tuple[str]:
    if _is_configured(_settings(tables), typed):
        raise UsageError(f"{typed} stands under seeds in the config file. Take it out there first.")
    return (next(iter(_seeds_named(tables, typed)), parse_url(typed)),)


def check_block(_: Tables, typed: str) -> tuple[str]:
    """Refuses an exception ("-"), since it could lift a block that the config file sets."""
    if (pattern := typed.strip()).startswith(("-", "#")):
        raise UsageError(f"{pattern} blocks nothing. Give a path, such as /drafts/.")
    Patterns([pattern])
    return (pattern,)


def check_box(_: Tables, typed: str) -> tuple[str]:
    return (origin_of(parse_url(typed)),)


def check_best_bet(tables: Tables, query: str, typed: str) -> tuple[str, str]:
    number = look_up(tables, full_address(tables, typed))
    if not (end := number and page_behind(tables, number)):
        raise UsageError(f"{typed} is not a page that the search has. Copy the address from your browser.")
    return _plain(query), end[1].url


def check_synonym(_: Tables, word: str, same: str) -> tuple[str, str]:
    if _plain(word) == _plain(same):
        raise UsageError("Those are the same words. Give what the site calls it.")
    return _plain(word), _plain(same)


def _plain(words: str) -> str:
    if not any(map(str.isalnum, words)):
        raise UsageError(f"There is no word in {words!r}. Give one or more.")
    return " ".join(words.lower().split())


def _left_behind(tables: Tables, settings: CrawlSettings, typed: str) -> Callable[[str], bool]:
    """Returns a test for the URLs that only this site brings into scope."""
    seeds = [number for seed in _seeds_named(tables, typed) if (number := tables.number_of(seen_key(seed)))]
    own = {tables.pages[each].url for seed in seeds for each in redirect_chain(tables, seed)}
    others = [url for url in tables.recall("roots", list[str]) or () if url not in own]
    site, rest = Scope(own), Scope(others, settings.follow)
    return lambda url: site.refusal(url) is None and rest.refusal(url) is not None


def _seeds_named(tables: Tables, typed: str) -> list[str]:
    keys = keys_of(typed)
    return [seed for seed in tables.recall("seeds", list[str]) or () if seen_key(seed) in keys]


def _is_configured(settings: CrawlSettings, typed: str) -> bool:
    return any(keys_of(seed) & keys_of(typed) for seed in settings.seeds)


def _settings(tables: Tables) -> CrawlSettings:
    return build_config(last_file(tables)).crawl

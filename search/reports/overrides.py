"""Lists the owner's overrides, each with whether it is in force."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from msgspec import Struct, convert

from onefold.dedup.clusters.comparison import compare
from onefold.dedup.clusters.overrides import Overrides
from onefold.dedup.same.outcomes import Outcome
from onefold.dedup.states import holds_text, observed, state_of
from onefold.dedup.urls.keys import seen_key
from onefold.search.reports.seeds import keys_of
from onefold.search.reports.wording import fields_of, meaning, phrases
from onefold.search.settings import SearchSettings
from onefold.store.overrides import URL_FIELDS, overrides_of
from onefold.store.reasons import UrlState
from onefold.store.records import Override, OverrideKind
from onefold.store.tables import Tables

_TEXTS_COMPARED = 20


class OverrideRow(Struct, omit_defaults=True):
    id: int  # for `onefold overrides --undo`
    kind: OverrideKind
    subjects: list[str]
    urls: list[str]  # those of the subjects that are URLs
    description: str
    in_force: bool
    note: str | None = None  # why it is not in force, or what came of it
    overruled: bool = False  # A later override wins over it, until that is undone.


class Effect(NamedTuple):
    """What has come of a decision."""

    in_force: bool = True
    note: str | None = None
    overruled: bool = False


def overrides(tables: Tables, naming: Collection[str] | None = None) -> list[OverrideRow]:
    """The decisions, the oldest first: all, or those that name one of these URLs."""
    keys, folding = set(map(seen_key, naming or ())), Overrides(tables)
    return [
        _row(tables, folding, each)
        for each in overrides_of(tables)
        if naming is None or not keys.isdisjoint(map(seen_key, _urls(each)))
    ]


def latest_note(tables: Tables, kind: OverrideKind) -> str | None:
    """What came of the decision of this kind that was made last."""
    made = overrides_of(tables, kind)
    return _row(tables, Overrides(tables), made[-1]).note if made else None


def describe(override: Override) -> str:
    return "".join(text for text, _ in phrases(override.kind, override.subjects))


def _row(tables: Tables, folding: Overrides, override: Override) -> OverrideRow:
    find = EFFECTS.get(override.kind)
    return OverrideRow(
        override.serial,
        override.kind,
        list(override.subjects),
        _urls(override),
        describe(override),
        *(find(tables, folding, override) if find else Effect()),
    )


def _urls(override: Override) -> list[str]:
    if override.kind == "split":
        return list(override.subjects)
    named = fields_of(override.kind, override.subjects).items()
    return [subject for field, subject in named if field in URL_FIELDS]


def _of_pin(tables: Tables, folding: Overrides, override: Override) -> Effect:
    (number,) = folding.subjects(override)
    if lack := _lack_of_page(tables, number):
        return lack
    winner = tables.memberships[number].representative
    if winner == number:
        return Effect()
    return Effect(False, f"Your later pin of {tables.pages[winner].url} overrules it.", overruled=True)


def _of_split(tables: Tables, folding: Overrides, override: Override) -> Effect:
    """A split stays in force after a later merge, unless that put the page back with a text like its own."""
    number, *copies = folding.subjects(override)
    if lack := _lack_of_page(tables, number):
        return lack
    for other in _texts_beside(tables, number, copies):
        if compare(tables, number, other).outcome != Outcome.DIFFERENT:
            note = f"A later merge has put it back with {tables.pages[other].url}."
            return Effect(False, note, overruled=True)
    if copies:
        return Effect(note=f"Its {'copy' if len(copies) == 1 else f'{len(copies):,} copies'} left with it.")
    return Effect()


def _texts_beside(tables: Tables, number: int, copies: list[int]) -> list[int]:
    """One page for each of the first texts that merges have brought into a split page's cluster."""
    members = tables.clusters[tables.memberships[number].cluster].members
    pages = ((each, tables.pages[each]) for each in members if each != number and each not in copies)
    by_text = {observed(page).text: each for each, page in pages if holds_text(page)}
    return list(by_text.values())[:_TEXTS_COMPARED]


def _of_merge(tables: Tables, folding: Overrides, override: Override) -> Effect:
    first, second = folding.subjects(override)
    if second not in folding.merges.get(first, ()):
        return Effect(False, "A later split of one of them overrules it.", overruled=True)
    if lack := _lack_of_page(tables, first) or _lack_of_page(tables, second):
        return lack
    return Effect(note=f"{tables.pages[tables.memberships[first].representative].url} represents them.")


def _lack_of_page(tables: Tables, number: int) -> Effect | None:
    """Says why a URL cannot be pinned, split or merged, if it serves no page itself."""
    if not (page := tables.pages.get(number)):
        return Effect(False, "The folder no longer knows its URL.")
    if holds_text(page) and number in tables.memberships:
        return None
    state, reason = state_of(tables, number, page)
    if state == UrlState.QUEUED:
        return Effect(False, f"A crawl must fetch {page.url} first: until then it is in no result.")
    return Effect(False, f"{page.url} is no longer a page of its own: {meaning(state, reason)}.")


def _of_best_bet(tables: Tables, _: Overrides, override: Override) -> Effect:
    query, url = override.subjects
    if other := convert(_configured(tables, "search"), SearchSettings).bet_for(query):
        return Effect(False, f"The config file wins, and makes {other} the best bet.")
    number = tables.number_of(seen_key(url))
    return Effect() if number in tables.memberships else Effect(False, "Its page is no longer in the search.")


def _of_block(tables: Tables, _: Overrides, override: Override) -> Effect:
    kept = [each[1:] for each in _configured(tables, "crawl").get("block", ()) if each.startswith("-")]
    return Effect(note=f"The config file wins, and excepts {', '.join(kept)}." if kept else None)


def _of_site(tables: Tables, _: Overrides, override: Override) -> Effect:
    keys = keys_of(override.subjects[0])
    is_seed = any(seen_key(seed) in keys for seed in tables.recall("seeds", list[str]) or ())
    if override.kind == "site":
        return Effect(note=None if is_seed else "The next crawl reads it.")
    return Effect(False, "The config file or a command has added it again.") if is_seed else Effect()


def _configured(tables: Tables, table: str) -> dict[str, Any]:
    """A table of the config file that the folder was last written with."""
    return dict((tables.recall("config", dict[str, Any]) or {}).get(table, {}))


EFFECTS: dict[OverrideKind, Callable[[Tables, Overrides, Override], Effect]] = {
    "pin": _of_pin,
    "split": _of_split,
    "merge": _of_merge,
    "best-bet": _of_best_bet,
    "block": _of_block,
    "site": _of_site,
    "site-off": _of_site,
}
"""A decision of any other kind is in force for as long as it is stored."""

"""A hit's title and label, which must tell it from its neighbours where many pages have the same title."""

from collections import Counter, defaultdict

from msgspec.structs import replace
from whoosh.query import And, Term

from onefold.indexer.engines.interface import Field
from onefold.indexer.receipts import Row
from onefold.indexer.words import composed, words_of
from onefold.search.hits.catalog import Catalog, Indexed
from onefold.search.hits.choosing import Choice
from onefold.search.query.view import View
from onefold.search.results import Hit

_MOST_WORDS = 12
_LOOKED_AT = 5  # pages with all of a title's words; those with no other words rank first
_OPENING_BLOCKS = 8
_DETAIL_CHARACTERS = 40


def telling_title(catalog: Catalog, view: View, cluster: Indexed, title: str, heading: str) -> str:
    """The title, after the heading if another result has this title and it lacks that one's rarest word."""
    if heading in title or catalog.traits(cluster).is_listing:  # a listing's heading may be its first item
        return title
    lexicon, words = view.lexicon, words_of(title)
    if not words or any(lexicon.frequency(Field.TITLE, word) == 1 for word in words):
        return title
    rarest = min(
        words_of(heading)[:_MOST_WORDS], key=lambda word: lexicon.frequency(Field.MAIN, word), default=""
    )
    if not rarest or rarest in words:
        return title
    terms = lexicon.visible(And([Term(Field.TITLE.value, word) for word in words[:_MOST_WORDS]]))
    found = (catalog.cluster_of(each.key) for each in view.pages.search(terms, _LOOKED_AT))
    others = (each.rows[0] for each in found if each and each.group != cluster.group)
    own = cluster.rows[0]
    # Another version or language of the page is told from it by its label.
    is_shared = any(
        (row.version, row.locale) == (own.version, own.locale) and composed(catalog.title(row)) == title
        for row in others
    )
    return f"{composed(heading)} – {title}" if is_shared else title


def told_apart(catalog: Catalog, made: list[tuple[Hit, Choice]]) -> list[Hit]:
    """Hits with one title carry their version or language, or else a short line, such as a price."""
    namesakes = defaultdict[str, list[Row]](list)
    for hit, choice in made:
        namesakes[hit.title or hit.url].append(choice.shown)
    labels: dict[str, str] = {}
    details: dict[str, str] = {}
    for rows in namesakes.values():
        labels |= _labels(rows)
        same = Counter(labels[row.url] for row in rows)
        details |= _details({row.url: _opening(catalog, row) for row in rows if same[labels[row.url]] > 1})
    return [
        replace(
            hit,
            label=labels[hit.url] or None,
            title=" – ".join(filter(None, (hit.title, details.get(hit.url)))),
        )
        for hit, _ in made
    ]


def _labels(rows: list[Row]) -> dict[str, str]:
    by_version, by_locale = len({row.version for row in rows}) > 1, len({row.locale for row in rows}) > 1
    return {
        row.url: " · ".join(filter(None, (row.version * by_version, row.locale * by_locale))) for row in rows
    }


def _opening(catalog: Catalog, row: Row) -> list[str]:
    seen = catalog.content(row)
    # A line of a listing is about one of its items, and would mislead in the title.
    document = catalog.tables.document(seen.document) if seen and not seen.lists_others else None
    return [*document.blocks[:_OPENING_BLOCKS], *document.details[:_OPENING_BLOCKS]] if document else []


def _details(openings: dict[str, list[str]]) -> dict[str, str]:
    holders = Counter(block for blocks in openings.values() for block in set(blocks))
    return {
        url: composed(own[0])
        for url, blocks in openings.items()
        if (own := [block for block in blocks if holders[block] == 1 and len(block) <= _DETAIL_CHARACTERS])
    }

"""A hit's title, which must tell it from its neighbours on a site that gives many pages the same one."""

from collections import Counter, defaultdict

from msgspec.structs import replace
from whoosh.query import And, Term

from onefold.dedup.urls.keys import seen_key
from onefold.indexer.engines.interface import Field
from onefold.indexer.receipts import roster_of
from onefold.indexer.sources import searchable_content
from onefold.indexer.words import composed, words_of
from onefold.search.query.view import View
from onefold.search.results import Hit
from onefold.store.tables import Tables

_MOST_WORDS = 12
_LOOKED_AT = 5  # pages with all of a title's words; those with no other words rank first
_OPENING_BLOCKS = 8
_DETAIL_CHARACTERS = 40


def telling_title(tables: Tables, view: View, cluster: str, title: str, heading: str) -> str:
    """The title, after the page's heading if another page has this title and it lacks the heading's gist."""
    if heading in title:
        return title
    words = words_of(title)
    if any(view.lexicon.frequency(Field.TITLE, word) == 1 for word in words):
        return title
    gist = min(words_of(heading)[:_MOST_WORDS], key=view.lexicon.pages, default="")
    if words and gist and gist not in words and _is_shared(tables, view, cluster, title, words):
        return f"{composed(heading)} – {title}"
    return title


def _is_shared(tables: Tables, view: View, cluster: str, title: str, words: list[str]) -> bool:
    terms = And([Term(Field.TITLE.value, word) for word in words[:_MOST_WORDS]])
    found = view.pages.search(view.lexicon.visible(terms), _LOOKED_AT).best
    others = (row for name, _ in found if name != cluster for row in roster_of(tables, name)[:1])
    return any((seen := tables.pages[row.number].seen) and composed(seen.title) == title for row in others)


def told_apart(tables: Tables, hits: list[Hit]) -> list[Hit]:
    """Neighbours that share their title even so each gain a short line of their own, such as a price."""
    namesakes = defaultdict[str, list[str]](list)
    for hit in hits:
        namesakes[hit.title].append(hit.url)
    details: dict[str, str] = {}
    for title, urls in namesakes.items():
        if title and len(urls) > 1:
            details |= _details({url: _opening(tables, url) for url in urls})
    return [
        replace(hit, title=f"{hit.title} – {details[hit.url]}") if hit.url in details else hit for hit in hits
    ]


def _opening(tables: Tables, url: str) -> list[str]:
    page = tables.pages.get(tables.number_of(seen_key(url)))
    seen = searchable_content(page) if page else None
    return tables.document(seen.document).blocks[:_OPENING_BLOCKS] if seen else []


def _details(openings: dict[str, list[str]]) -> dict[str, str]:
    holders = Counter(block for blocks in openings.values() for block in set(blocks))
    return {
        url: composed(own[0])
        for url, blocks in openings.items()
        if (own := [block for block in blocks if holders[block] == 1 and len(block) <= _DETAIL_CHARACTERS])
    }

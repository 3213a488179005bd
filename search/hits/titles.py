"""A hit's title, which must tell it from its neighbours on a site that gives many pages the same one."""

from whoosh.query import And, Term

from onefold.indexer.engines.interface import Field
from onefold.indexer.receipts import roster_of
from onefold.indexer.words import composed, words_of
from onefold.search.query.view import View
from onefold.store.tables import Tables

_MOST_WORDS = 12
_LOOKED_AT = 5  # pages with all of a title's words; those with no other words rank first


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

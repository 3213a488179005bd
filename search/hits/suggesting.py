"""What to offer while someone types: titles, and ways to finish the last word."""

import re

from whoosh.query import And, Prefix, Query, Term

from onefold.indexer.engines.interface import Field
from onefold.indexer.words import words_of
from onefold.search.query.view import View
from onefold.search.results import Suggestions, TitleMatch
from onefold.store.tables import Tables

_MOST_WORDS = 12
_IN_TEXT_FROM = 3  # letters; fewer start too many words of the text to count them all
_LAST_WORD = re.compile(r"[^\W_]+$")


def suggestions(tables: Tables, view: View, typed: str, limit: int) -> Suggestions:
    words = words_of(typed)[-_MOST_WORDS:]
    if not words:
        return Suggestions()
    unfinished = _LAST_WORD.search(typed)
    finished = words[:-1] if unfinished else words
    in_title: list[Query] = [Term("title", word) for word in finished]
    in_title += [Prefix("title", words[-1])] if unfinished else []
    query = view.lexicon.visible(view.in_pages.expand(And(in_title)))
    titles = {
        each.title: each
        for name, _ in view.pages.search(query, 3 * limit).best
        for each in _title(tables, view, name)
    }
    endings = _endings(view, finished, words[-1], limit) if unfinished else []
    head = typed[: unfinished.start()] if unfinished else ""
    best = sorted(
        titles.values(), key=lambda each: not " ".join(words_of(each.title)).startswith(" ".join(words))
    )
    return Suggestions(tuple(best[:limit]), tuple(head + ending for ending in endings))


def _title(tables: Tables, view: View, cluster: str) -> list[TitleMatch]:
    seen = (row := next(iter(view.roster(tables, cluster)), None)) and tables.pages[row.number].seen
    return [TitleMatch(seen.title, row.url)] if row and seen and seen.title else []


def _endings(view: View, before: list[str], start: str, limit: int) -> list[str]:
    """Words of titles first, and only those that find something with the words before them."""
    fields = (Field.TITLE, Field.MAIN) if len(start) >= _IN_TEXT_FROM else (Field.TITLE,)
    found = dict.fromkeys(
        word for field in fields for word, _ in view.lexicon.starting(field, start, limit + 1)
    )
    endings: list[str] = []
    for word in found:
        if len(endings) < limit and word != start and (not before or _together(view, before, word)):
            endings.append(word)
    return endings


def _together(view: View, before: list[str], word: str) -> bool:
    terms = [Term(Field.MAIN.value, each) for each in (*before, word)]
    return view.pages.count(view.lexicon.visible(And(terms))) > 0

"""What to offer while someone types: titles, and ways to finish the last word."""

import re
from collections.abc import Sequence

from whoosh.query import And, ConstantScoreQuery, Prefix, Query, Term

from onefold.indexer.engines.interface import Field
from onefold.indexer.words import words_of
from onefold.search.hits.catalog import Catalog
from onefold.search.query.filters import passes, passing
from onefold.search.query.scope import Scope
from onefold.search.query.trees import all_of, maybe
from onefold.search.query.view import View
from onefold.search.results import Suggestions, TitleMatch

_MOST_WORDS = 12
_IN_TEXT_FROM = 3  # letters; fewer start too many words of the text to count them all
_LAST_WORD = re.compile(r"[^\W_]+$")
_LOOKED_AT = 8  # times as many as are offered
_LIFT = 4096.0  # above any score


def suggestions(
    view: View, catalog: Catalog, typed: str, limit: int, filters: Sequence[Query], scope: Scope
) -> Suggestions:
    words = words_of(typed)[-_MOST_WORDS:]
    if not words or limit <= 0:
        return Suggestions()
    unfinished = _LAST_WORD.search(typed)
    finished = words[:-1] if unfinished else words
    slots = view.lexicon.slots
    within = [passing(filters, slots)] if filters else []
    in_scope = [passing([*filters, *scope.filters], slots)] if scope.filters else []
    in_title: list[Query] = [Term("title", word) for word in finished]
    in_title += [Prefix("title", words[-1])] if unfinished else []
    matching = view.lexicon.visible(all_of([view.matching.expand(And(in_title)), *within]))
    query = maybe(matching, [ConstantScoreQuery(each, _LIFT) for each in in_scope])
    titles = _titles(view, catalog, query, " ".join(words), limit, filters, scope)
    endings = _endings(view, finished, words[-1], limit, within, in_scope) if unfinished else []
    head = typed[: unfinished.start()] if unfinished else ""
    return Suggestions(titles, tuple(head + ending for ending in endings))


def _titles(
    view: View, catalog: Catalog, query: Query, typed: str, limit: int, filters: Sequence[Query], scope: Scope
) -> tuple[TitleMatch, ...]:
    """Each once, under the URL that belongs where the reader is, or else under its family's first."""
    found = []
    for key, _, score in view.pages.search(query, _LOOKED_AT * limit):
        cluster = catalog.cluster_of(key)
        rows = [
            row for row in (cluster.rows if cluster else ()) if all(passes(row, each) for each in filters)
        ]
        if cluster and rows and (title := catalog.title(row := max(rows, key=scope.fit))):
            member = catalog.family(cluster).get(cluster.name)
            starts = " ".join(words_of(title)).startswith(typed)
            is_leading = row.locale in view.lexicon.languages[:1]
            belongs = scope.fit(row), is_leading, -member.place if member else 0, row is cluster.rows[0]
            found.append((belongs, (scope.holds(row), starts, score), TitleMatch(title, row.url)))
    best = {match.title: (fit, match) for _, fit, match in sorted(found, key=lambda each: each[:2])}
    return tuple(match for _, match in sorted(best.values(), key=lambda each: each[0], reverse=True)[:limit])


def _endings(
    view: View, before: list[str], start: str, limit: int, within: list[Query], in_scope: list[Query]
) -> list[str]:
    """Words of titles first, and only those that find something with the words before them."""
    lexicon = view.lexicon
    fields = (Field.TITLE, Field.MAIN) if len(start) >= _IN_TEXT_FROM else (Field.TITLE,)
    most = (_LOOKED_AT if before or within or in_scope else 1) * limit + 1
    found = [word for field in fields for word, _ in lexicon.starting(field, start, most) if word != start]
    earlier = [view.matching.expand(Term("text", word)) for word in before]
    endings: dict[str, None] = {}
    for conditions in ([*earlier, *in_scope], [*earlier, *within])[not in_scope :]:
        for word in found:
            is_wanted = len(endings) < limit and word not in endings
            if is_wanted and (
                not conditions or lexicon.count(all_of([Term(Field.MAIN.value, word), *conditions]))
            ):
                endings[word] = None
    return list(endings)

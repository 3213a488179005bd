"""What to offer while someone types: titles, and ways to finish the last word."""

import re

from onefold.indexer.engines.queries import EVERYTHING, Field, Words, all_of
from onefold.indexer.words import words_of
from onefold.search.hits.retrieval import Search
from onefold.search.query.clauses import AllOf, Qualifier, clause_of
from onefold.search.results import Suggestions, TitleMatch

_MOST_WORDS = 12
_IN_TEXT_FROM = 3  # Fewer letters start too many words of the text to count them all.
_LAST_WORD = re.compile(r"[^\W_]+$")
_LOOKED_AT = 8  # times as many as are offered


def suggestions(search: Search, typed: str, limit: int) -> Suggestions:
    words = words_of(typed)[-_MOST_WORDS:]
    if not words or limit <= 0:
        return Suggestions()
    unfinished = _LAST_WORD.search(typed)
    titles = _titles(search, words, limit, is_unfinished=bool(unfinished))
    endings = _endings(search, words, limit) if unfinished else []
    return Suggestions(titles, tuple(_LAST_WORD.sub(each, typed) for each in endings))


def _titles(search: Search, words: list[str], limit: int, *, is_unfinished: bool) -> tuple[TitleMatch, ...]:
    """Each once, under the URL that belongs where the reader is, or else under its family's first."""
    catalog, context = search.catalog, search.context
    clauses = [clause_of(each, Qualifier.TITLE) for each in words[:-1]]
    last = clause_of(words[-1], Qualifier.TITLE, starred=is_unfinished)
    in_title = search.expander.expand(AllOf((*clauses, last)))
    found = []
    for key, _, score in search.lexicon.search(search.context_first(in_title), _LOOKED_AT * limit):
        cluster = catalog.cluster_of(key)
        members = search.passing(cluster.members) if cluster else []
        if cluster and members and (title := catalog.title(member := search.nearest_to_reader(members))):
            place, _ = catalog.family(cluster).get(cluster.name, (0, None))
            is_leading = member.locale in search.lexicon.languages[:1]
            of_url = context.fit(member), is_leading, -place, member is cluster.members[0]
            of_title = context.includes(member), " ".join(words_of(title)).startswith(" ".join(words)), score
            found.append((of_url, of_title, TitleMatch(title, member.url)))
    best = {match.title: (fit, match) for _, fit, match in sorted(found, key=lambda each: each[:2])}
    return tuple(match for _, match in sorted(best.values(), key=lambda each: each[0], reverse=True)[:limit])


def _endings(search: Search, words: list[str], limit: int) -> list[str]:
    """Words of titles first, and only those that find something with the words before them."""
    lexicon, expander, (*before, start) = search.lexicon, search.expander, words
    fields = (Field.TITLE, Field.MAIN) if len(start) >= _IN_TEXT_FROM else (Field.TITLE,)
    is_narrowed = bool(before or search.filters or search.context.filters)
    most = (_LOOKED_AT if is_narrowed else 1) * limit + 1
    found = [word for field in fields for word in lexicon.starting(start, field, most) if word != start]
    earlier = [expander.expand(clause_of(word)) for word in before]
    endings: dict[str, None] = {}
    for filters in dict.fromkeys([(*search.filters, *search.context.filters), tuple(search.filters)]):
        conditions = search._replace(filters=filters).filtered(all_of(*earlier) if before else EVERYTHING)
        for word in found:
            if len(endings) == limit:
                break
            if conditions is EVERYTHING or lexicon.count(all_of(Words(Field.MAIN, (word,)), conditions)):
                endings[word] = None
    return list(endings)

"""The parts of a query that each URL passes or fails by itself: in the engine, and for a single member."""

from collections.abc import Sequence

from onefold.indexer.engines import queries as engine
from onefold.indexer.engines.queries import Field, Query, all_of, any_of, tag
from onefold.indexer.records import IndexedMember
from onefold.indexer.tags import address_tags, of_url, text_tags, url_words
from onefold.search.query.clauses import AllOf, AnyOf, Clause, Node, Not, Qualifier, clause_of, clauses_of


def is_filter(node: Node) -> bool:
    return not any(clause.is_about_words for clause in clauses_of(node, with_excluded=True))


def is_about_address(node: Node) -> bool:
    """Whether URLs that share an entry may fare differently."""
    return any(clause.is_about_address for clause in clauses_of(node, with_excluded=True))


def path_filters(path: str) -> list[Node]:
    """For a path, or for a whole URL, that every hit must start with."""
    if "://" not in path:
        return [clause_of(f"/{path.lstrip('/')}", Qualifier.PATH)] if path else []
    host, _, rest = path.partition("://")[2].partition("/")
    return [clause_of(host, Qualifier.HOST), clause_of(f"/{rest}", Qualifier.PATH)]


def passing(filters: Sequence[Node], urls_per_entry: int) -> Query:
    """Matches the entries of which one URL passes all the filters."""
    parts = [_for_url(each, 0) for each in filters if not is_about_address(each)]
    if by_address := tuple(filter(is_about_address, filters)):
        parts.append(any_of(_for_url(AllOf(by_address), ordinal) for ordinal in range(urls_per_entry)))
    return engine.constant(all_of(*parts))


def in_url(clause: Clause, ordinal: int) -> list[Query]:
    words = [of_url(ordinal, word) for word in clause.words]
    parts = [engine.sequence(Field.URL, words, clause.slack)] if words else []
    return [*parts, engine.Prefix(Field.URL, of_url(ordinal, clause.prefix))] if clause.prefix else parts


def _for_url(node: Node, ordinal: int) -> Query:
    if isinstance(node, Not):
        every = tag(of_url(ordinal)) if ordinal else engine.EVERYTHING
        return engine.without(every, _for_url(node.part, ordinal))
    if not isinstance(node, Clause):
        parts = [_for_url(each, ordinal) for each in node.parts]
        return any_of(parts) if isinstance(node, AnyOf) else all_of(*parts)
    if not node.is_about_address:
        return engine.Days(*node.days) if node.days else tag(node.tag)
    if node.qualifier is Qualifier.PATH:
        return engine.Prefix(Field.TAGS, of_url(ordinal, node.tag))
    return all_of(*[tag(of_url(ordinal, node.tag))] if node.tag else [], *in_url(node, ordinal))


def passes(member: IndexedMember, node: Node) -> bool:
    if isinstance(node, Not):
        return not passes(member, node.part)
    if not isinstance(node, Clause):
        return (any if isinstance(node, AnyOf) else all)(passes(member, each) for each in node.parts)
    if not node.is_about_address:
        return node.days[0] <= member.day <= node.days[1] if node.days else node.tag in text_tags(member)
    if node.qualifier is Qualifier.PATH:
        return any(each.startswith(node.tag) for each in address_tags(member))
    if node.tag and node.tag not in address_tags(member):
        return False
    address = f" {' '.join(url_words(member) if node.words or node.prefix else ())} "
    runs = node.words if node.slack else [" ".join(node.words)]
    return all(f" {run} " in address for run in runs if run) and f" {node.prefix}" in address

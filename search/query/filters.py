"""The parts of a query that each member of a cluster passes or fails by itself."""

from whoosh.query import Not, Or, Query

from onefold.indexer.addresses import site_terms, split_address
from onefold.indexer.receipts import Row
from onefold.indexer.words import words_of
from onefold.search.query.clauses import Clause, clause_of


def is_filter(part: Query) -> bool:
    return not any(clause_of(leaf).in_words for leaf in _leaves(part))


def goes_by_profile(part: Query) -> bool:
    """Whether a member's site, type and language decide it."""
    return not any(each.words or each.prefix or each.day for each in map(clause_of, _leaves(part)))


def excludes(part: Query) -> bool:
    return isinstance(part, Not) or (not part.is_leaf() and any(map(excludes, part.children())))


def passes(row: Row, part: Query) -> bool:
    if isinstance(part, Not):
        return not passes(row, part.query)
    if part.is_leaf():
        return _passes(row, clause_of(part))
    verdicts = (passes(row, child) for child in part.children())
    return any(verdicts) if isinstance(part, Or) else all(verdicts)


def _passes(row: Row, clause: Clause) -> bool:
    if clause.day:
        return clause.admits(row.day)
    if clause.tag:
        return clause.tag in row.tags
    if clause.site and clause.site not in site_terms(row.site):
        return False
    if not (clause.words or clause.prefix):
        return True
    address = f" {' '.join(words_of(''.join(split_address(row.url))))} "
    runs = clause.words if clause.slack else [" ".join(clause.words)]
    return all(f" {run} " in address for run in runs if run) and f" {clause.prefix}" in address


def _leaves(part: Query) -> list[Query]:
    return [part] if part.is_leaf() else [leaf for child in part.children() for leaf in _leaves(child)]

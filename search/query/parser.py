"""Parses what a person typed into a Whoosh tree of And, Or, Not, Term, Prefix and Phrase."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from whoosh import qparser
from whoosh.query import And, Not, Or, Prefix, Query, Term

from onefold.indexer.words import UNSPACED, words_of
from onefold.search.query.clauses import clause_of, is_punctuation
from onefold.store.errors import UsageError

MAX_LENGTH = 2_500
MAX_DEPTH = 20
MAX_SLACK = 1_000

_QUOTES = str.maketrans(dict.fromkeys("“”„«»＂", '"'))
_PHRASE = r'"(?P<text>[^"]*)(?:"(?:~(?P<slop>[0-9]+))?|$)'
_START = r"(?<![^\s(])"
_PREFIX = re.compile(r"(.*[^\s*])\*")
# A comma between words parts them as a space does, except in a phrase or an address.
_COMMA = re.compile(r'("[^"]*"?|(?:\burl:|\bsite:|://)\S*)|(?<=\w)[,;，；、。](?=[^\W\d])', re.IGNORECASE)
_HIRAGANA, _KATAKANA = "[\u3041-\u309f]", "[\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f]"
_SCRIPT_RUN = re.compile(
    f"{_HIRAGANA}+|{_KATAKANA}+|(?:(?!{_HIRAGANA}|{_KATAKANA}){UNSPACED.pattern})+|(?:(?!{UNSPACED.pattern}).)+"
)
_BARE_TERM = re.compile(r'\S*"[^"]*"?\S*|(?P<bare>[^\s"():-][^\s"():]*(?!\S))|\S+')
_MOST_PARTED = 8  # terms of a query
_HYPHENATED = re.compile(r"\w-\w")


class _Phrases(qparser.PhrasePlugin):  # type: ignore[misc]
    """`~N` allows N other words between two neighbours, and the closing quote may be missing."""

    class PhraseTagger(qparser.PhrasePlugin.PhraseTagger):  # type: ignore[misc]
        def create(self, parser: Any, match: re.Match[str]) -> Any:
            slack = min(int(match["slop"] or 0), MAX_SLACK)
            return qparser.PhrasePlugin.PhraseNode(match["text"], match.start("text"), slack + 1)


class _Operators(qparser.OperatorsPlugin):  # type: ignore[misc]
    """Drops stray operators and punctuation first, on which Whoosh's own plugin would raise."""

    def filters(self, parser: Any) -> list[tuple[Any, int]]:
        return [(self._tidy, 550), *super().filters(parser)]

    def _tidy(self, parser: Any, group: Any) -> Any:
        kept = group.empty_copy()
        infix = negation = None
        for node in group:
            if isinstance(node, qparser.syntax.PrefixOperator):
                negation = None if negation else node
            elif isinstance(node, qparser.syntax.InfixOperator):
                infix, negation = node if len(kept) else None, None
            elif (operand := self._operand(parser, node)) is not None:
                kept.extend([each for each in (infix, negation, operand) if each is not None])
                infix = negation = None
            else:
                negation = None
        return kept

    def _operand(self, parser: Any, node: Any) -> Any:
        if isinstance(node, qparser.syntax.GroupNode):
            group = self._tidy(parser, node)
            return group if len(group) else None
        quoted = isinstance(node, qparser.PhrasePlugin.PhraseNode)
        if not quoted and is_punctuation(node.text):
            return None
        if not quoted and (starred := _PREFIX.fullmatch(node.text)) and words_of(starred[1][-1]):
            node.text, node.qclass = starred[1], Prefix
        clause = clause_of(node.query(parser))
        return node if clause.words or clause.symbols or clause.prefix or clause.tag or clause.day else None


@cache
def _parser() -> Any:
    plugins = [
        _Phrases(_PHRASE),
        qparser.GroupPlugin(),
        qparser.FieldsPlugin(
            r"(?<![^\s(-])(?P<text>(?i:title|site|url|type|lang|(?:after|before)(?=:\d))):(?![\s:)]|$)"
        ),
        _Operators(
            And=r"(?<![^\s)])AND(?![^\s(])",
            Or=r"(?<![^\s)])OR(?![^\s(])",
            Not=_START + r'(?:NOT(?![^\s(])|-(?=[^\W_]|["(]))',
            AndNot=None,
            AndMaybe=None,
            Require=None,
        ),
    ]
    return qparser.QueryParser("text", None, plugins)


def tidied(typed: str) -> str:
    """With plain quotes. A query past the limits is refused."""
    if len(typed) > MAX_LENGTH:
        raise UsageError(
            f"The query has {len(typed):,} characters, and the limit is {MAX_LENGTH:,}. Shorten it."
        )
    text = typed.encode(errors="replace").decode().translate(_QUOTES)
    if _depth(text) > MAX_DEPTH:
        raise UsageError(f"The query's brackets are more than {MAX_DEPTH} deep. Use fewer.")
    return text


def parse(text: str) -> Query | None:
    """Takes a tidied query. None when it asks for nothing."""
    nodes = _parser().process(_COMMA.sub(lambda found: found[1] or " ", text))
    if len(nodes):
        return _flattened(nodes.query(_parser()))
    # Nothing but operators and punctuation, such as AND or %: then that is what is sought.
    terms = [Term("text", each) for each in text.split()]
    terms = [term for term in terms if (clause := clause_of(term)).words or clause.symbols]
    return _flattened(And(terms)) if terms else None


def _depth(text: str) -> int:
    brackets = re.findall(r"[()]", re.sub(_PHRASE, "", text))
    return max(
        accumulate(brackets, lambda depth, each: depth + 1 if each == "(" else max(depth - 1, 0), initial=0)
    )


def _flattened(tree: Query) -> Query:
    """Whoosh's `normalize` would also rewrite phrases and negations."""
    if isinstance(tree, Not):
        inner = _flattened(tree.query)
        return inner.query if isinstance(inner, Not) else Not(inner)
    if not isinstance(tree, And | Or):
        return tree
    children: list[Query] = []
    for child in map(_flattened, tree.subqueries):
        children += child.subqueries if type(child) is type(tree) else [child]
    return children[0] if len(children) == 1 else type(tree)(children)


def conjuncts(tree: Query) -> list[Query]:
    return list(tree.subqueries) if isinstance(tree, And) else [tree]


def parted_by_script(query: str, finds: Callable[[str], bool]) -> str:
    """Where words are not spaced, a change of script parts them. A term that a page has whole stays whole."""
    tries = iter(range(_MOST_PARTED))

    def parted(term: re.Match[str]) -> str:
        runs = _SCRIPT_RUN.findall(term["bare"] or "")
        is_whole = len(runs) < 2 or next(tries, None) is None or finds(term[0])
        return term[0] if is_whole else " ".join(run.strip("-") for run in runs)

    return query if query.isascii() else _BARE_TERM.sub(parted, query)


def is_particle(text: str) -> bool:
    """Japanese writes its particles and endings in hiragana, and most words that matter in other scripts."""
    return bool(re.fullmatch(f"{_HIRAGANA}+", text))


def pieces_of(part: Query) -> Iterator[Query]:
    """The words of a hyphenated term, or the pairs of a run of characters that may be several words."""
    clause = clause_of(part) if type(part) is Term else None
    if clause is None or clause.symbols or clause.address:
        yield part
    elif len(clause.words) > 2 and any(map(UNSPACED.match, clause.words)):
        yield from (Term(part.fieldname, " ".join(pair)) for pair in dict.fromkeys(pairwise(clause.words)))
    elif _HYPHENATED.search(part.text):
        yield from (Term(part.fieldname, each) for each in part.text.split("-") if words_of(each))
    else:
        yield part

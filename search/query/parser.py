"""Parses what a person typed. Any text is a query: stray operators, brackets and punctuation are dropped."""

import re
from collections.abc import Iterator, Sequence

from onefold.indexer.words import words_of
from onefold.search.query.clauses import PROSE_MARKS, AllOf, AnyOf, Node, Not, Qualifier, clause_of
from onefold.store.errors import UsageError

MAX_LENGTH = 2_500
MAX_DEPTH = 20
MAX_SLACK = 1_000

_QUOTES = str.maketrans(dict.fromkeys("“”„«»＂", '"'))
_TOKEN = re.compile(
    r"""(?<![^\s(]) (?P<negation> NOT(?![^\s(]) | -(?=[^\W_]|["(]) )
      | (?<![^\s)]) (?P<infix> AND | OR ) (?![^\s(])
      | (?P<closing> \) )
      | (?: (?P<qualifier> (?ai: title | site | url | type | lang | (?:after|before)(?=:\d) ) ) :(?!:) )?
        (?: (?P<opening> \( ) | "(?P<phrase>[^"]*) (?:"(?:~(?P<slack>[0-9]+))?|$) | (?P<word>[^\s()"]+) )""",
    re.VERBOSE,
)
# A comma between words parts them as a space does, except in a phrase or an address.
_COMMA = re.compile(r'("[^"]*"?|(?:\burl:|\bsite:|://)\S*)|(?<=\w)[,;，；、。](?=[^\W\d])', re.IGNORECASE)


def tidied(typed: str) -> str:
    """The query with plain quotes. One that is too long is refused."""
    if len(typed) > MAX_LENGTH:
        raise UsageError(
            f"The query has {len(typed):,} characters, and the limit is {MAX_LENGTH:,}. Shorten it."
        )
    return typed.encode(errors="replace").decode().translate(_QUOTES)


def parse(text: str) -> list[Node]:
    """The parts of a tidied query that must all hold. There are none if it asks for nothing."""
    tokens = _TOKEN.finditer(_COMMA.sub(lambda found: found[1] or " ", text))
    if tree := _bracket(tokens, Qualifier.TEXT, 0):
        return list(tree.parts) if isinstance(tree, AllOf) else [tree]
    # If there is nothing but operators and punctuation, such as AND or %, that is what is sought.
    return [clause for clause in map(clause_of, text.split()) if clause.words or clause.symbols]


def _bracket(tokens: Iterator[re.Match[str]], qualifier: Qualifier, depth: int) -> Node | None:
    """Reads up to the closing bracket. NOT binds tightest, then AND, then OR, and then a space."""
    if depth > MAX_DEPTH:
        raise UsageError(f"The query's brackets are more than {MAX_DEPTH} deep. Use fewer.")
    parts: list[list[list[Node]]] = []
    infix, is_negated = "", False
    for token in tokens:
        if token["closing"]:
            if depth:
                break
            continue
        own = Qualifier(token["qualifier"].lower()) if token["qualifier"] else qualifier
        if token["infix"] and parts:
            infix = token["infix"]
        elif node := _bracket(tokens, own, depth + 1) if token["opening"] else _leaf(token, own):
            if not infix:
                parts.append([])
            if infix != "AND":
                parts[-1].append([])
            negated = node.part if isinstance(node, Not) else Not(node)
            parts[-1][-1].append(negated if is_negated else node)
            infix = ""
        is_negated = bool(token["negation"]) and not is_negated
    choices = [_joined(AnyOf, [_joined(AllOf, each) for each in part]) for part in parts]
    return _joined(AllOf, choices) if choices else None


def _leaf(token: re.Match[str], qualifier: Qualifier) -> Node | None:
    if token["phrase"]:
        slack = min(int(token["slack"] or 0), MAX_SLACK)
        clause = clause_of(token["phrase"], qualifier, quoted=True, slack=slack)
    else:
        word = token["word"] or ""
        if not words_of(word) and all(map(PROSE_MARKS.fullmatch, clause_of(word).symbols)):
            return None
        is_starred = word.endswith("*") and bool(words_of(word[-2]))
        clause = clause_of(word[:-1] if is_starred else word, qualifier, starred=is_starred)
    return clause if clause.words or clause.symbols or clause.prefix or clause.tag or clause.days else None


def _joined(kind: type[AllOf | AnyOf], nodes: Sequence[Node]) -> Node:
    parts = tuple(part for node in nodes for part in (node.parts if isinstance(node, kind) else [node]))
    return parts[0] if len(parts) == 1 else kind(parts)

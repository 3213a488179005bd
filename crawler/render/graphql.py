"""Tells a GraphQL request that only reads, though it is sent by POST, from one that may change the site."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

import msgspec

_TOKEN = re.compile(r'"""(?:\\"""|.)*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*"?|#[^\r\n]*|([A-Za-z_]\w*|[{}()])', re.S)
_IDS = ("id", "documentId", "doc_id", "queryId")

Operation = dict[str, Any]


def operations_in(body: bytes, content_type: str) -> list[Operation]:
    """Returns the operations in a request's body, or none if it is no GraphQL request."""
    try:
        if content_type.partition(";")[0].strip().lower() == "application/graphql":
            return [{"query": body.decode()}]
        sent = msgspec.json.decode(body, type=Operation | list[Operation])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return []
    operations: list[Operation] = sent if isinstance(sent, list) else [sent]
    return operations


def is_query(operation: Operation) -> bool:
    text = operation.get("query")
    # Without braces it may be a site search for words such as "query tuning".
    has_selection = isinstance(text, str) and "}" in text
    kinds = set(_definitions(str(text))) if has_selection else set()
    return bool(kinds) and kinds <= {"query", "fragment", "{"}


def is_persisted(operation: Operation) -> bool:
    """Whether an operation only names a text that the server holds, which could be a mutation."""
    extensions = operation.get("extensions")
    has_hash = isinstance(extensions, dict) and "persistedQuery" in extensions
    has_id = any(name in operation for name in _IDS) and operation.keys() & {"variables", "operationName"}
    return not operation.get("query") and bool(has_hash or has_id)


def as_get(url: str, operation: Operation) -> str:
    """The same request by GET, which GraphQL servers must refuse for a mutation."""
    params = {
        name: value if isinstance(value, str) else msgspec.json.encode(value).decode()
        for name, value in operation.items()
        if value is not None
    }
    return f"{url}{'&' if '?' in url else '?'}{urlencode(params)}"


def spells_mutation(url: str) -> bool:
    texts = parse_qs(urlsplit(url).query).get("query", [])
    return any("{" in text and "mutation" in _definitions(text) for text in texts)


def _definitions(text: str) -> Iterator[str]:
    """The first token of each definition. Comments and strings are passed over."""
    depth, is_next = 0, True
    for token in filter(None, _TOKEN.findall(text)):
        if is_next:
            yield token
        depth += (token in "{(") - (token in "})")
        is_next = token == "}" and depth <= 0

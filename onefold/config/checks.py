"""Finds what is wrong with a configuration, and says it in one line that names the setting."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec import Struct, inspect

from onefold.crawler.fetch.access import check_header, check_login, origins_named, proxy_url
from onefold.crawler.settings import CrawlSettings, HostAccess
from onefold.dedup.settings import DedupSettings
from onefold.dedup.urls.keys import parse_host, parse_url
from onefold.dedup.urls.patterns import Patterns
from onefold.store.errors import UsageError


def nearest(word: str, candidates: Iterable[str], cutoff: float) -> str | None:
    from difflib import get_close_matches  # Only a faulty config pays for this import.

    by_plain_form = {candidate.lower(): candidate for candidate in candidates}
    close = get_close_matches(word.lower().replace("-", "_"), by_plain_form, n=1, cutoff=cutoff)
    return by_plain_form[close[0]] if close else None


@cache
def _shape_of(kind: type[Struct]) -> inspect.Type:
    return inspect.type_info(kind)


def check_shape(tables: Mapping[str, Any], kind: type[Struct]) -> None:
    """Refuses unknown keys, wrong types and numbers out of range."""
    if fault := next(_faults(tables, kind, "", _shape_of(kind)), None):
        raise UsageError(fault)


def _faults(value: object, annotation: Any, name: str, root: inspect.Type) -> Iterator[str]:
    """Describes each faulty value. msgspec decides what is valid, but its messages name no key of a table, so
    the walk down to the fault is done here.
    """
    with suppress(msgspec.ValidationError):
        msgspec.convert(value, annotation)
        return
    kind, parts = inspect.type_info(annotation), get_args(annotation)
    if isinstance(kind, inspect.UnionType):
        yield from _faults(value, parts[0], name, root)
    elif isinstance(kind, inspect.StructType) and isinstance(value, Mapping):
        fields = {field.name: field.type for field in msgspec.structs.fields(kind.cls)}
        for key, item in value.items():
            if key in fields:
                yield from _faults(item, fields[key], _joined(name, key), root)
            else:
                yield _unknown(name, key, list(fields), root)
        yield from (f"{name} lacks {f.name}." for f in kind.fields if f.required and f.name not in value)
    elif isinstance(kind, inspect.DictType) and isinstance(value, Mapping):
        for key, item in value.items():
            if isinstance(item, Mapping) and not isinstance(kind.value_type, inspect.StructType):
                yield f'{_joined(name, key)} is a table. Put a name with dots in quotes, as in "example.com".'
            yield from _faults(item, parts[1], _joined(name, key), root)
    elif _is_list_of_tables(kind) and isinstance(value, list):
        for item in value:
            yield from _faults(item, parts[0], name, root)
    # What stands under crawl.hosts may be a secret.
    found = "" if name.startswith("crawl.hosts") else f", not {_written(value)}"
    yield f"{name} must be {_expected(kind)}{found}."


def _is_list_of_tables(kind: inspect.Type) -> bool:
    return isinstance(kind, inspect.VarTupleType) and isinstance(kind.item_type, inspect.StructType)


def _expected(kind: inspect.Type) -> str:
    match kind:
        case inspect.BoolType():
            return "true or false, without quotes"
        case inspect.StrType():
            return "text in quotes"
        case inspect.LiteralType():
            *others, last = map(_written, kind.values)
            return f"{', '.join(others)} or {last}"
        case inspect.VarTupleType(item_type=inspect.StructType()):
            return "tables under headers in [[double brackets]]"
        case inspect.VarTupleType(item_type=inspect.VarTupleType()):
            return 'a list of lists of texts, such as [["a", "b"]]'
        case inspect.VarTupleType():
            return 'a list of texts, such as ["a", "b"]'
        case inspect.IntType() | inspect.FloatType():
            bounds = (("at least", kind.ge), ("above", kind.gt), ("at most", kind.le))
            stated = " and ".join(f"{words} {bound:.15g}" for words, bound in bounds if bound is not None)
            number = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
            return f"{number} ({stated})" if stated else number
    return "a table"


def _unknown(table: str, key: str, known: list[str], root: inspect.Type) -> str:
    start = f"{_joined(table, key)} is not a setting."
    homes = {name: home for home, name in reversed(list(_settings(root, "")))}
    if table.startswith("crawl.hosts") and key == "password":
        return f"{start} Keep the password in an environment variable, and name that in password_env."
    if close := nearest(key, known, cutoff=0.8):
        return f"{start} Did you mean {_joined(table, close)}?"
    if (close := nearest(key, homes, cutoff=0.8)) and homes[close]:
        return f"{start} Did you mean {close} under [{homes[close]}]?"
    if close := nearest(key, known, cutoff=0.6):
        return f"{start} Did you mean {_joined(table, close)}?"
    if table.startswith("crawl.hosts"):
        start += ' Put a host in quotes, as in [crawl.hosts."example.com"].'
    return f"{start} {f'[{table}] takes' if table else 'The tables are'} {', '.join(known)}."


def _settings(kind: inspect.Type, table: str) -> Iterator[tuple[str, str]]:
    """Yields every setting as its table's name and its own."""
    if isinstance(kind, inspect.StructType):
        for field in kind.fields:
            yield table, field.name
            yield from _settings(field.type, _joined(table, field.name))


def _joined(table: str, key: str) -> str:
    shown = key if key.replace("-", "_").isidentifier() else _written(key)
    return f"{table}.{shown}" if table else shown


def _written(value: object) -> str:
    text = msgspec.json.encode(value, enc_hook=str).decode() if not isinstance(value, float) else str(value)
    return text if len(text) <= 80 else f"{text[:80]}..."


@contextmanager
def _setting(name: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None


def check_meaning(crawl: CrawlSettings, dedup: DedupSettings) -> None:
    """Refuses values of the right type that cannot mean anything, or contradict each other."""
    with _setting("crawl.seeds"):
        for seed in crawl.seeds:
            parse_url(seed)
    with _setting("crawl.stand_ins"):
        for address, source in crawl.stand_ins.items():
            urls = [address] if Path(source).is_absolute() else [address, source]
            if not all(url.endswith("/") and url == parse_url(url) for url in urls):
                raise UsageError(
                    "Write each URL in full, ending in a slash, and a folder by its absolute path."
                )
    lists = {"crawl.follow": crawl.follow, "crawl.block": crawl.block, "dedup.prefer": dedup.prefer}
    lists |= {
        "crawl.rendering.always": crawl.rendering.always,
        "crawl.rendering.never": crawl.rendering.never,
    }
    for name, patterns in lists.items():
        with _setting(name):
            Patterns(patterns)
    with _setting("crawl.content"):
        for rule in crawl.content:
            from onefold.crawler.content.owner import check_rule  # It loads the HTML parser.

            check_rule(rule)
    with _setting("crawl.user_agent"):
        check_header("User-Agent", crawl.user_agent)
        if not crawl.user_agent[:1].isalnum():
            raise UsageError('It must begin with the crawler\'s name, as in "Onefold/0.2".')
    if crawl.proxy:
        with _setting("crawl.proxy"):
            proxy_url(crawl.proxy)
    for host, access in crawl.hosts.items():
        with _setting("crawl.hosts"):
            origins_named(host)
        with _setting(_joined("crawl.hosts", host)):
            _check_access(access)
    if crawl.recrawl.min_hours > crawl.recrawl.max_hours:
        raise UsageError("crawl.recrawl.min_hours is above max_hours. Lower the one or raise the other.")
    with _setting("dedup.duplicate_hosts"):
        _check_one_canonical_each(dedup.duplicate_hosts, parse_host)
    with _setting("dedup.address_pairs"):
        _check_one_canonical_each(dedup.address_pairs, parse_url)


def _check_access(access: HostAccess) -> None:
    for name, value in (access.headers | access.headers_env).items():
        check_header(name, value)
    if access.password_env and access.username is None:
        raise UsageError("password_env is set without a username. Add one.")
    if ":" in (access.username or ""):
        raise UsageError("A username cannot hold a colon. Name the password's variable in password_env.")
    for variable in filter(None, (*access.headers_env.values(), access.password_env)):
        if not variable.isidentifier():
            raise UsageError("headers_env and password_env take the name of a variable, such as WIKI_TOKEN.")
    if access.login:
        check_login(access.login)


def _check_one_canonical_each(table: Mapping[str, Iterable[str]], parse: Callable[[str], str]) -> None:
    canonicals = {parse(canonical) for canonical in table}
    owners: dict[str, str] = {}
    for written, duplicates in table.items():
        canonical = parse(written)
        for duplicate in map(parse, duplicates):
            if duplicate in canonicals:
                raise UsageError(f"{duplicate} is listed both as a canonical and as a duplicate. Choose one.")
            if owners.setdefault(duplicate, canonical) != canonical:
                raise UsageError(
                    f"{duplicate} is listed under both {owners[duplicate]} and {canonical}. Choose one."
                )

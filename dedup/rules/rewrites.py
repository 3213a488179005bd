"""Applies guessed and learned URL rules, and derives new ones from a URL or from a pair of copies."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

import xxhash

from onefold.dedup.urls.keys import origin_of, path_of, site_of
from onefold.dedup.urls.parameters import base_of, has_params, params_of, with_sorted_params, without_params
from onefold.store.reasons import RuleKind, RuleOrigin
from onefold.store.records import Rule

INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.(?:html?|php|aspx?|jsp)$", re.IGNORECASE)
_SESSION = re.compile(r"s_?id|\w{0,20}sess(?:ion)?_?(?:id)?|cfid|cftoken|oscsid|zenid", re.IGNORECASE)
_TOKEN = re.compile(
    r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9]{8,}|\w{1,40}[-_=][0-9a-f]{8,}|[0-9a-f-]{32,}|\d{10,}|\(\w\(\w+\)\)"
)
_LONGEST_TAIL = 24
_PARAMS_GUESSED = 6
_EXCEPTIONS_NAMED = 3


def rule_id(kind: str, host: str, source: str, target: str) -> str:
    return xxhash.xxh3_64_hexdigest("\n".join((kind, host, source, target)).encode())[:10]


# Applying a rule.


def reduce(rule: Rule, url: str) -> str | None:
    """A URL's Predictive ID under a rule, or None if the rule says nothing of it."""
    if not url.startswith(f"{rule.host}/"):
        return None
    return _REDUCERS[rule.kind](rule, url)


def _swap_prefix(rule: Rule, url: str) -> str | None:
    is_below_target = len(rule.target) > len(rule.source) and url.startswith(rule.target)
    if is_below_target or not url.startswith(rule.source):
        return None
    return rule.target + url.removeprefix(rule.source)


def _drop_tail(rule: Rule, url: str) -> str | None:
    path, mark, query = url.partition("?")
    shorter = path.removesuffix(rule.source)
    return shorter + mark + query if len(rule.host) < len(shorter) < len(path) else None


def _drop_segment(rule: Rule, url: str) -> str | None:
    if not url.startswith(rule.source):
        return None
    token, slash, rest = url.removeprefix(rule.source).partition("/")
    return rule.target + rest if slash and _TOKEN.fullmatch(token) else None


def _sort_params(rule: Rule, url: str) -> str | None:
    return with_sorted_params(url) if has_params(url) and len(params_of(url)) > 1 else None


def _drop_params(rule: Rule, url: str) -> str | None:
    if not has_params(url):
        return None
    shorter = without_params(url, rule.source.split("&").__contains__)
    return shorter if shorter != url else None


_REDUCERS = {
    RuleKind.PREFIX: _swap_prefix,
    RuleKind.TAIL: _drop_tail,
    RuleKind.SEGMENT: _drop_segment,
    RuleKind.ORDER: _sort_params,
    RuleKind.PARAMS: _drop_params,
}


# Making rules.


def _rule(kind: RuleKind, host: str, source: str = "", target: str = "") -> Rule:
    name, description, is_common = _identity(kind, host, source, target)
    return Rule(
        name, RuleOrigin.GUESSED if is_common else RuleOrigin.LEARNED, kind, host, description, source, target
    )


@lru_cache(maxsize=4096)  # The same guess comes up for most URLs of a host.
def _identity(kind: RuleKind, host: str, source: str, target: str) -> tuple[str, str, bool]:
    """A rule's id, its description, and whether it holds on many sites."""
    if kind == RuleKind.PARAMS:
        names = source.split("&")
        subject = f"parameters {' and '.join(names)} make" if names[1:] else f"parameter {source} makes"
        description, is_common = (
            f"On {host}, the {subject} no difference",
            all(map(_SESSION.fullmatch, names)),
        )
    elif kind == RuleKind.ORDER:
        description, is_common = f"On {host}, the order of parameters makes no difference", True
    elif kind == RuleKind.TAIL:
        description = f"On {host}, a final {'slash' if source == '/' else source} makes no difference"
        is_common = source == "/" or INDEX_FILE.search(f"/{source}") is not None
    elif kind == RuleKind.SEGMENT:
        description, is_common = f"The token that follows {source} makes no difference", False
    else:
        description = f"What is below {source} is also below {target}"
        is_common = site_of(source) == site_of(target) and path_of(source) == path_of(target)
    return rule_id(kind, host, source, target), description, is_common


def describe(rule: Rule, exceptions: list[str]) -> str:
    claim = _identity(rule.kind, rule.host, rule.source, rule.target)[1]
    named = ", ".join(sorted(map(path_of, exceptions))[:_EXCEPTIONS_NAMED])
    rest = len(exceptions) - _EXCEPTIONS_NAMED
    return claim + (f", except on {named}" if named else "") + (f" and {rest} more" if rest > 0 else "")


def guesses(url: str, better_origins: list[str]) -> Iterator[Rule]:
    """The rules that a URL's spelling suggests.

    `better_origins` are the preferred www or https forms of its site.
    """
    host, path = origin_of(url), url.partition("?")[0]
    if index_file := INDEX_FILE.search(path):
        yield _rule(RuleKind.TAIL, host, index_file[0])
    elif path.endswith("/") and path != f"{host}/":
        yield _rule(RuleKind.TAIL, host, "/")
    if has_params(url):
        names = sorted({name for name, _ in params_of(url)})
        likeliest_first = sorted(names, key=lambda name: not _SESSION.fullmatch(name))[:_PARAMS_GUESSED]
        yield from (_rule(RuleKind.PARAMS, host, name) for name in likeliest_first)
        if 1 < len(names) <= _PARAMS_GUESSED:
            yield _rule(RuleKind.PARAMS, host, "&".join(names))
    for origin in better_origins:
        yield _rule(RuleKind.PREFIX, host, f"{host}/", f"{origin}/")


def proposal(url: str, twin: str) -> Rule | None:
    """The rule that would have told that `url` is `twin`, which is the better address of the two."""
    host = origin_of(url)
    if base_of(url) == base_of(twin):
        differing = {name for name, _ in set(params_of(url)) ^ set(params_of(twin))}
        return (
            _rule(RuleKind.PARAMS, host, "&".join(sorted(differing)))
            if differing
            else _rule(RuleKind.ORDER, host)
        )
    path, _, query = url.partition("?")
    twin_path, _, twin_query = twin.partition("?")
    if query != twin_query:
        return None
    if prefixes := _differing_prefixes(path, twin_path):
        return _segment_rule(*prefixes) or _rule(RuleKind.PREFIX, host, *prefixes)
    shorter, longer = sorted((path, twin_path), key=len)
    tail = longer.removeprefix(shorter)
    starts_at_a_boundary = tail.startswith(("/", ".")) or shorter.endswith("/")
    if tail != longer and len(tail) <= _LONGEST_TAIL and starts_at_a_boundary:
        return _rule(RuleKind.TAIL, host, tail)
    return None


def _differing_prefixes(url: str, twin: str) -> tuple[str, str] | None:
    """What is left of two URLs without the segments that both end in, if there are any."""
    ours, theirs = url.split("/"), twin.split("/")
    from_the_end = map(str.__eq__, reversed(ours[3:]), reversed(theirs[3:]))
    shared = sum(takewhile(bool, from_the_end))
    return ("/".join(ours[:-shared]) + "/", "/".join(theirs[:-shared]) + "/") if shared else None


def _segment_rule(source: str, target: str) -> Rule | None:
    """The rule for two directories of one host, if either is named by a token such as a session id."""
    if origin_of(source) != origin_of(target):
        return None
    for directory, other in ((source, target), (target, source)):
        if parent := _parent_of_token(directory):
            return _rule(
                RuleKind.SEGMENT,
                origin_of(source),
                parent,
                parent if _parent_of_token(other) == parent else other,
            )
    return None


def _parent_of_token(directory: str) -> str | None:
    parent, _, name = directory.removesuffix("/").rpartition("/")
    return f"{parent}/" if path_of(directory) != "/" and _TOKEN.fullmatch(name) else None

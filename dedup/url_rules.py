"""Guessed and learned URL rules: what each does to a URL, and which ones a pair of URLs suggests."""

import re
from collections.abc import Iterator
from os.path import commonprefix
from typing import Literal

import xxhash

from onefold.dedup.params import base_of, params_of, with_sorted_params, without_params
from onefold.dedup.urls import origin_of, path_of, site_of
from onefold.store.records import Rule

_SESSION = re.compile(r"sid|s_?id|\w*sess(?:ion)?_?(?:id)?|cfid|cftoken|oscsid|zenid", re.IGNORECASE)
_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.(?:html?|php|aspx?|jsp)$", re.IGNORECASE)
_TOKEN = re.compile(
    r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9]{8,}|\w+[-_=][0-9a-f]{8,}|[0-9a-f-]{32,}|\d{10,}|\(\w\(\w+\)\)"
)
_LONGEST_TAIL = 24


def rule_id(kind: str, host: str, source: str, target: str) -> str:
    return xxhash.xxh3_64_hexdigest("\n".join((kind, host, source, target)).encode())[:10]


def reduce(rule: Rule, url: str) -> str | None:
    """A URL's Predictive ID under a rule of its host, or None if the rule says nothing of it."""
    if rule.kind == "prefix":
        nested = len(rule.target) > len(rule.source) and url.startswith(rule.target)
        return rule.target + url[len(rule.source) :] if url.startswith(rule.source) and not nested else None
    if rule.kind == "tail":
        path, mark, query = url.partition("?")
        shorter = path.removesuffix(rule.source)
        return shorter + mark + query if shorter != path and len(shorter) > len(rule.host) else None
    if rule.kind == "segment":
        token, slash, rest = url[len(rule.source) :].partition("/")
        return (
            rule.target + rest if url.startswith(rule.source) and slash and _TOKEN.fullmatch(token) else None
        )
    if "?" not in url and ";" not in url:
        return None
    if rule.kind == "order":
        return with_sorted_params(url) if len(params_of(url)) > 1 else None
    names = rule.source.split("&")
    return (
        without_params(url, names.__contains__)
        if {name for name, _ in params_of(url)} >= set(names)
        else None
    )


def _rule(kind: str, url: str, source: str = "", target: str = "") -> Rule:
    host = origin_of(url)
    names = source.split("&")
    description, common = {
        "params": (
            f"On {host}, the parameter{'s' * (len(names) > 1)} {' and '.join(names)} "
            f"make{'s' * (len(names) == 1)} no difference",
            all(map(_SESSION.fullmatch, names)),
        ),
        "order": (f"On {host}, the order of parameters makes no difference", True),
        "tail": (
            f"On {host}, a final {'slash' if source == '/' else source} makes no difference",
            source == "/" or bool(_INDEX_FILE.search("/" + source)),
        ),
        "segment": (f"The token that follows {source} makes no difference", False),
        "prefix": (
            f"What is below {source} is also below {target}",
            kind == "prefix" and site_of(source) == site_of(target) and path_of(source) == path_of(target),
        ),
    }[kind]
    origin: Literal["guessed", "learned"] = "guessed" if common else "learned"
    return Rule(rule_id(kind, host, source, target), origin, kind, host, description, source, target)


def guesses(url: str, better_origins: list[str]) -> Iterator[Rule]:
    """Rules that hold on many sites and fit this URL. `better_origins` are its site's, by www or https."""
    path = url.partition("?")[0]
    if index_file := _INDEX_FILE.search(path):
        yield _rule("tail", url, index_file[0])
    elif path.endswith("/") and path.count("/") > 3:
        yield _rule("tail", url, "/")
    if path != url or ";" in url:
        yield from (_rule("params", url, name) for name, _ in params_of(url) if _SESSION.fullmatch(name))
    for origin in better_origins:
        yield _rule("prefix", url, f"{origin_of(url)}/", f"{origin}/")


def proposal(url: str, twin: str) -> Rule | None:
    """The rule that would have told that `url` is `twin`, which is the better address of the two."""
    if base_of(url) == base_of(twin):
        differing = {name for name, _ in set(params_of(url)) ^ set(params_of(twin))}
        return _rule("params", url, "&".join(sorted(differing))) if differing else _rule("order", url)
    (path, _, query), (twin_path, _, twin_query) = url.partition("?"), twin.partition("?")
    if query != twin_query:
        return None
    shorter, longer = sorted((path, twin_path), key=len)
    ours, theirs = path.split("/"), twin_path.split("/")
    shared = len(commonprefix([ours[:2:-1], theirs[:2:-1]]))
    source, target = ("/".join(parts[: len(parts) - shared]) + "/" for parts in (ours, theirs))
    if shared and origin_of(url) == origin_of(twin):
        for first, second in ((source, target), (target, source)):
            directory, _, token = first[:-1].rpartition("/")
            if first.count("/") > 3 and _TOKEN.fullmatch(token):
                other_directory, _, other_token = second[:-1].rpartition("/")
                both = other_directory == directory and _TOKEN.fullmatch(other_token)
                return _rule("segment", url, f"{directory}/", f"{directory}/" if both else second)
    if shared:
        return _rule("prefix", url, source, target)
    tail = longer.removeprefix(shorter)
    if tail != longer and len(tail) <= _LONGEST_TAIL and (tail[0] in "/." or shorter.endswith("/")):
        return _rule("tail", url, tail)
    return None

"""Applies the URL rules that need no evidence: tracking parameters, and what the user has configured."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from functools import partial
from typing import NamedTuple

from onefold.dedup.rules.rewrites import rule_id
from onefold.dedup.settings import DedupSettings
from onefold.dedup.urls.keys import (
    host_of,
    is_bare,
    name_and_port,
    parse_host,
    parse_url,
    path_of,
    readings_of,
)
from onefold.dedup.urls.parameters import has_params, without_params
from onefold.store.reasons import RuleKind, RuleOrigin, RuleState
from onefold.store.records import Rule

# Only names that no site uses for anything else. "ref", "source" and their like have to be learned.
_TRACKING = re.compile(
    r"utm_\w+|[dg]clid|gclsrc|[gw]braid|gad_(?:source|campaignid)|srsltid|_ga|_gl|fbclid|igshid|msclkid"
    r"|twclid|ttclid|yclid|li_fat_id|mc_[ce]id|mkt_tok|_hsenc|_hsmi|__hs(?:sc|tc|fp)|hsctatracking"
    r"|vero_(?:id|conv)|oly_(?:anon|enc)_id|(?:pk|mtm)_(?:campaign|source|medium|content|keyword|kwd|cid)",
    re.IGNORECASE,
)
_MOST_STEPS = 64


class _UrlRewrite(NamedTuple):
    rule: Rule
    apply: Callable[[str], str]
    host_name: str = ""  # The host whose URLs it may change. It is empty for a rule on parameters.


class FixedRules:
    def __init__(self, settings: DedupSettings, switched_off: Container[str]) -> None:
        rewrites = []
        if settings.predict:
            rewrites = [*_host_rewrites(settings), *_pair_rewrites(settings), *_param_rewrites(settings)]
        self.rules = [rewrite.rule for rewrite in rewrites]
        by_host_name = defaultdict(list)
        for rewrite in rewrites:
            if rewrite.rule.id not in switched_off:
                by_host_name[rewrite.host_name].append(rewrite)
        self._on_params = by_host_name.pop("", [])
        self._by_host_name = dict(by_host_name)

    def may_rewrite(self, url: str) -> bool:
        """A quick test. If it is false, `twin_of` returns None."""
        return bool(self._by_host_name) or has_params(url)

    def twin_of(self, url: str) -> tuple[str, Rule] | None:
        """The URL that these rules turn this one into, and the first rule on the way to it."""
        if not self.may_rewrite(url):
            return None
        first = None
        for _ in range(_MOST_STEPS):
            step = self._step(url)
            if step is None:
                return (url, first) if first else None
            url, first = step[0], first or step[1]
        return None  # The rules go round in a circle.

    def _step(self, url: str) -> tuple[str, Rule] | None:
        rewrites = self._by_host_name.get(name_and_port(url)[0], [])
        for rewrite in rewrites + self._on_params if has_params(url) else rewrites:
            if (twin := rewrite.apply(url)) != url:
                return twin, rewrite.rule
        return None


def _rule(kind: RuleKind, source: str, target: str, description: str) -> Rule:
    name = rule_id(f"trusted {kind}", "", source, target)
    rule = Rule(name, RuleOrigin.USER, kind, "", description, source, target, RuleState.ACTIVE)
    if kind == RuleKind.TRACKING:
        rule.origin = RuleOrigin.TRACKING
    return rule


def _host_rewrites(settings: DedupSettings) -> Iterator[_UrlRewrite]:
    for typed, duplicates in settings.duplicate_hosts.items():
        canonical = parse_host(typed)
        scheme = None if is_bare(typed) else parse_url(typed).partition(":")[0]
        for written in duplicates:
            duplicate, (name, port) = parse_host(written), name_and_port(parse_url(written))
            rule = _rule(RuleKind.HOST, duplicate, canonical, f"{duplicate} is a duplicate of {canonical}")
            has_port = re.search(r":\d+\W*$", written) is not None
            yield _UrlRewrite(rule, partial(_swap_host, port if has_port else None, canonical, scheme), name)


def _swap_host(port: int | None, canonical: str, scheme: str | None, url: str) -> str:
    """A duplicate that is written without a port is one on any port."""
    if port not in (None, name_and_port(url)[1]) or host_of(url) == canonical:
        return url
    return f"{scheme or url.partition(':')[0]}://{canonical}{path_of(url)}"


def _pair_rewrites(settings: DedupSettings) -> Iterator[_UrlRewrite]:
    pairs = [(alias, typed) for typed, aliases in settings.address_pairs.items() for alias in aliases]
    for alias, typed in sorted(pairs, key=lambda pair: -len(pair[0])):
        sources, target = readings_of(alias), parse_url(typed)
        rule = _rule(
            RuleKind.PREFIX, sources[0], target, f"What is below {sources[0]} is also below {target}"
        )
        yield _UrlRewrite(rule, partial(_swap_prefix, sources, target), name_and_port(sources[0])[0])


def _swap_prefix(sources: list[str], target: str, url: str) -> str:
    for source in sources:
        is_below_target = target.startswith(source) and _rest_below(target, url) is not None
        if not is_below_target and (rest := _rest_below(source, url)) is not None:
            return target.removesuffix("/") + rest if rest.startswith("/") else target + rest
    return url


def _rest_below(prefix: str, url: str) -> str | None:
    """What follows a prefix that ends at a boundary: /docs holds /docs/a and /docs?a, but not /docs2."""
    if not url.startswith(prefix):
        return None
    rest = url[len(prefix.removesuffix("/")) :]
    return rest if rest[:1] in ("", "/", "?") else None


def _param_rewrites(settings: DedupSettings) -> Iterator[_UrlRewrite]:
    for name in settings.ignore_params:
        pattern = re.compile(re.escape(name).replace(r"\*", ".*"), re.IGNORECASE)
        rule = _rule(RuleKind.PARAMS, name, "", f"The parameter {name} makes no difference")
        yield _UrlRewrite(rule, partial(without_params, unwanted=pattern.fullmatch))
    rule = _rule(RuleKind.TRACKING, "", "", "Tracking parameters, such as utm_source, make no difference")
    yield _UrlRewrite(rule, partial(without_params, unwanted=_TRACKING.fullmatch))

"""The URL rules that need no evidence: tracking parameters, and what the user has written down."""

import re
from collections.abc import Callable, Container
from functools import partial

from onefold.dedup.params import without_params
from onefold.dedup.settings import DedupSettings
from onefold.dedup.url_rules import rule_id
from onefold.dedup.urls import host_of, name_and_port, parse_host, path_of, readings_of
from onefold.store.records import Rule

# Only names that no site uses for anything else. "ref", "source" and their like have to be learned.
_TRACKING = re.compile(
    r"utm_\w+|[dg]clid|gclsrc|[gw]braid|gad_(?:source|campaignid)|srsltid|_ga|_gl|fbclid|igshid|msclkid|twclid"
    r"|ttclid|yclid|li_fat_id|mc_[ce]id|mkt_tok|_hsenc|_hsmi|__hs(?:sc|tc|fp)|hsctatracking|vero_(?:id|conv)"
    r"|oly_(?:anon|enc)_id|(?:pk|mtm)_(?:campaign|source|medium|content|keyword|kwd|cid)",
    re.IGNORECASE,
)

Rewrite = Callable[[str], str]


def _rule(kind: str, source: str, target: str, description: str) -> Rule:
    name = rule_id(f"trusted {kind}", "", source, target)
    return Rule(
        name, "tracking" if kind == "tracking" else "user", kind, "", description, source, target, "active"
    )


def _drop(unwanted: Callable[[str], object], url: str) -> str:
    return without_params(url, unwanted) if "?" in url or ";" in url else url


def _swap_host(duplicate: str, canonical: str, scheme: str | None, url: str) -> str:
    # A duplicate that is written without a port is one on any port.
    if duplicate not in (host_of(url), name_and_port(url)[0]) or host_of(url) == canonical:
        return url
    return f"{scheme or url.partition(':')[0]}://{canonical}{path_of(url)}"


def _swap_prefix(sources: list[str], target: str, url: str) -> str:
    for source in sources:
        if url.startswith(source) and not (target.startswith(source) and url.startswith(target)):
            rest = url[len(source) :]
            if source.endswith("/"):
                return f"{target.removesuffix('/')}/{rest}"
            if rest[:1] in ("", "/", "?"):
                return target.removesuffix("/") + rest if rest[:1] == "/" else target + rest
    return url


class TrustedRules:
    def __init__(self, settings: DedupSettings, switched_off: Container[str]) -> None:
        rewrites: list[tuple[Rule, Rewrite]] = []
        for typed, duplicates in settings.duplicate_hosts.items():
            canonical = parse_host(typed)
            scheme = typed.strip().partition("://")[0].lower() if "://" in typed else None
            for duplicate in map(parse_host, duplicates):
                rule = _rule("host", duplicate, canonical, f"{duplicate} is a duplicate of {canonical}")
                rewrites.append((rule, partial(_swap_host, duplicate, canonical, scheme)))
        pairs = [(alias, typed) for typed, aliases in settings.address_pairs.items() for alias in aliases]
        for alias, typed in sorted(pairs, key=lambda pair: -len(pair[0])):
            sources, target = readings_of(alias), readings_of(typed)[0]
            rule = _rule("prefix", sources[0], target, f"What is below {sources[0]} is also below {target}")
            rewrites.append((rule, partial(_swap_prefix, sources, target)))
        for name in settings.ignore_params:
            rule = _rule("params", name, "", f"The parameter {name} makes no difference")
            pattern = re.compile(re.escape(name).replace(r"\*", ".*"), re.IGNORECASE)
            rewrites.append((rule, partial(_drop, pattern.fullmatch)))
        rule = _rule("tracking", "", "", "Tracking parameters, such as utm_source, make no difference")
        rewrites.append((rule, partial(_drop, _TRACKING.fullmatch)))
        self.rewrites_paths = bool(settings.duplicate_hosts or settings.address_pairs)
        self.rules = [rule for rule, _ in rewrites] if settings.predict else []
        self._rewrites = [pair for pair in rewrites if settings.predict and pair[0].id not in switched_off]

    def twin_of(self, url: str) -> tuple[str, Rule] | None:
        """The URL that stands in for this one, and the first rule on the way to it."""
        first, visited = None, {url}
        for _ in range(len(self._rewrites) + 1):
            before = url
            for rule, rewrite in self._rewrites:
                if (twin := rewrite(url)) != url:
                    if twin in visited:
                        return None
                    visited.add(url := twin)
                    first = first or rule
            if url == before:
                return (url, first) if first else None
        return None  # rules that go round in a circle say nothing

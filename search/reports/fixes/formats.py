"""Writes the fixes as files. Their URLs come from crawled pages, so nothing in one may act as syntax."""

import re
from collections.abc import Callable, Container, Iterator
from html import escape
from typing import NamedTuple
from urllib.parse import quote

from onefold.dedup.urls.keys import host_of, path_of, site_of
from onefold.search.reports.audit.duplicates import Duplicates, Fix, FixAction
from onefold.search.reports.export import csv_lines
from onefold.search.reports.fixes.sitemap import sitemap_urls, sitemap_xml
from onefold.search.reports.sites import require_crawled, site_test
from onefold.store.tables import Tables

_LONGEST_VALUE = 3500  # nginx refuses a parameter of 4,096 bytes, and Apache a line of 8,192
_NOT_LITERAL = re.compile(r"[^A-Za-z0-9/_=:,-]")
_READING = "(?:GET|HEAD)"  # A redirect of a POST would lose what the form sent.
_NGINX_LINK = """\
# For the canonicals, also put this line into each block that has add_header lines of its own (http, server
# or location), or into the server block if none has any. Written here, it would switch off those above it.
#   add_header Link $onefold_link;
set $onefold_link "";
"""


class Format(NamedTuple):
    file: str
    media_type: str


FORMATS = {
    "csv": Format("onefold-fixes.csv", "text/csv"),
    "nginx": Format("onefold-nginx.conf", "text/plain"),
    "apache": Format("onefold-apache.conf", "text/plain"),
    "sitemap": Format("sitemap.xml", "application/xml"),
}


def fixes(tables: Tables, host: str | None = None) -> list[Fix]:
    """The fixes for the duplicates on one host, or on all."""
    require_crawled(tables, host)
    is_wanted = site_test(host)
    return [fix for fix in Duplicates(tables).fixes() if is_wanted(site_of(fix.url))]


def lines_of(tables: Tables, form: str, host: str | None = None, part: int = 0) -> Iterator[str]:
    """The lines of a file in one of FORMATS."""
    if form == "sitemap":
        require_crawled(tables, host)
        return sitemap_xml(sitemap_urls(tables, host), part)
    return {"csv": fixes_csv, "nginx": nginx_rules, "apache": apache_rules}[form](fixes(tables, host))


def line_of(fix: Fix) -> str:
    """What the page's head should hold, or the server should answer."""
    if fix.action == FixAction.REDIRECT:
        return f"301 {fix.target}"
    return f'<link rel="canonical" href="{escape(fix.target)}">'


def fixes_csv(found: list[Fix]) -> Iterator[str]:
    rows = ((fix.url, fix.action, fix.target, fix.reason, line_of(fix)) for fix in found)
    return csv_lines(("url", "action", "target", "reason", "line"), rows)


def nginx_rules(found: list[Fix], any_query: Container[str] = ()) -> Iterator[str]:
    """Writes nginx rules as `if` blocks.

    A `map` would ignore case, and a `location` sees neither the query nor the escapes. A redirect from a URL
    in `any_query` also matches that URL with a query, and passes the query on.
    """
    by_host = _spans_hosts(found)

    def rule(fix: Fix, target: str) -> list[str]:
        pattern = _literal((host_of(fix.url) if by_host else "") + path_of(fix.url))
        if fix.url in any_query:
            pattern, target = rf"{pattern}(?:\x3f.*)?", f"{target}$is_args$args"
        effect = f'return 301 "{target}"'
        if fix.action == FixAction.CANONICAL:
            effect = f"set $onefold_link {_link(target)}"
        return [f'if ($onefold_url ~ "^{_READING} {pattern}$") {{ {effect}; }}']

    yield "# Written by Onefold. Include it in the site's server block, above its own rewrite rules.\n"
    yield f'set $onefold_url "$request_method {"$http_host" if by_host else ""}$request_uri";\n'
    yield _NGINX_LINK
    yield from _rules(found, rule)


def apache_rules(found: list[Fix], any_query: Container[str] = ()) -> Iterator[str]:
    """Writes Apache rules.

    They test the request line, so that the site's own rewriting cannot make a loop.
    """
    by_host = _spans_hosts(found)

    def rule(fix: Fix, target: str) -> list[str]:
        end, flags = (r"[\x3f\x20]", "R=301,L,NE") if fix.url in any_query else (r"\x20", "R=301,L,NE,QSD")
        tests = {"THE_REQUEST": rf"^{_READING}\x20{_literal(path_of(fix.url))}{end}"}
        if by_host:
            tests["HTTP_HOST"] = f"^{_literal(host_of(fix.url))}$"
        if fix.action == FixAction.CANONICAL:
            condition = " && ".join(f"%{{{name}}} =~ m#{pattern}#" for name, pattern in tests.items())
            link = _link(target).replace("%", "%%")
            return [f'Header merge Link {link} "expr={condition}"']
        escaped = target.replace("%", r"\%")
        conditions = (f"RewriteCond %{{{name}}} {pattern}" for name, pattern in tests.items())
        return [*conditions, f"RewriteRule ^ {escaped} [{flags}]"]

    yield "# Written by Onefold. Include it in the site's <VirtualHost>, above its own rewrite rules.\n"
    yield "# It needs mod_rewrite and mod_headers.\n"
    yield "RewriteEngine On\n"
    yield from _rules(found, rule)


def _spans_hosts(found: list[Fix]) -> bool:
    """Whether the fixes name several hosts.

    One server block may answer for them all, so each rule must then test its host.
    """
    return len({host_of(url) for fix in found for url in (fix.url, fix.target)}) > 1


def _rules(found: list[Fix], rule: Callable[[Fix, str], list[str]]) -> Iterator[str]:
    for fix in found:
        lines = rule(fix, _inert(fix.target))
        if max(map(len, lines)) > _LONGEST_VALUE:
            lines = [f"# Too long for a rule, see the CSV: {_inert(fix.url)[:200]}"]
        yield from (f"{line}\n" for line in lines)


def _link(target: str) -> str:
    """The value of a Link header, in quotes."""
    return f"""'<{target}>; rel="canonical"'"""


def _literal(text: str) -> str:
    """A regular expression for just this text, with no character that a config file treats specially."""
    return _NOT_LITERAL.sub(lambda found: "".join(rf"\x{byte:02x}" for byte in found[0].encode()), text)


def _inert(url: str) -> str:
    """The URL with quotes, variables, braces and backslashes percent-encoded."""
    return quote(url, safe="/:?&=%;,+@!*()[]~")

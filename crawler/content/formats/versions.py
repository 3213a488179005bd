"""The list of versions that a manual publishes for its menu, which a script fills and no link leads to."""

import json
import re
from collections.abc import Iterator

from onefold.crawler.content.maintext.outline import Outline
from onefold.dedup.urls.keys import resolve
from onefold.dedup.urls.versions import split_version

_LIST_NAME = r"(?:versions|switcher)\.json"
_NAMED_LIST = re.compile(rf"""["']([^"'\s]{{0,300}}{_LIST_NAME})["']""")
_IS_LIST = re.compile(rf"{_LIST_NAME}(?:\?|$)")
_VERSION_SETTING = re.compile(r"""["']versions?["']\s*:\s*[{\[]""")
_LONGEST_SCRIPT = 20_000
_MOST_VERSIONS = 200


def version_lists(page: Outline, url: str) -> Iterator[str]:
    """The list that a script names, or the usual one beside the versions if a script configures them."""
    for script in page.scripts:
        code = script.code
        if len(code) > _LONGEST_SCRIPT:
            continue
        if "s.json" in code or "r.json" in code:
            yield from _NAMED_LIST.findall(code)[:1]
        if "version" in code and _VERSION_SETTING.search(code) and (version := split_version(url).version):
            above, found, _ = url.partition(f"/{version}/")
            if found:
                yield f"{above}/versions.json"


def is_version_list(url: str) -> bool:
    return _IS_LIST.search(url) is not None


def listed_versions(content: bytes, url: str) -> list[list[str]]:
    """The addresses of each version: its own, then those of its aliases."""
    try:
        listed = json.loads(content)
    except (ValueError, RecursionError):
        return []
    versions = []
    for entry in listed[:_MOST_VERSIONS] if isinstance(listed, list) else ():
        fields = entry if isinstance(entry, dict) else {"version": entry}
        aliases = fields.get("aliases")
        names = [fields.get("version"), *(aliases if isinstance(aliases, list) else ())]
        hrefs = (
            [fields["url"]] if "url" in fields else [f"./{name}/" for name in names if isinstance(name, str)]
        )
        if urls := [
            to
            for href in hrefs
            if isinstance(href, str) and href.isprintable() and (to := resolve(url, href))
        ]:
            versions.append(urls)
    return versions

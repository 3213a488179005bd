"""Keeps a config.toml that merely lies in the working directory from lifting a folder's restrictions."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from onefold.config.loading import DEFAULT_FILE, SHAPING, build_config, read_config
from onefold.config.remembered import last_file
from onefold.crawler.fetch.access import origins_with_credentials
from onefold.crawler.settings import CrawlSettings
from onefold.store.errors import UsageError
from onefold.store.tables import Tables

_PATH = "config_path"


def check_found_file(tables: Tables, config_file: Path | None) -> None:
    """Refuses a ./config.toml that would lift a restriction.

    A file that the user named, or that the folder's settings came from, may change anything.
    """
    found = None if config_file else _shaping_file(None)
    earlier = tables.recall(_PATH, str)
    if found is None or found == earlier:
        return
    before, after = (build_config(each or {}).crawl for each in (last_file(tables), read_config(None)))
    if lost := list(_restrictions_lost(before, after)):
        keep = f"--config {shlex.quote(earlier)}" if earlier else "that file with --config"
        raise UsageError(
            f"The folder was last crawled under {earlier or 'another config file'}, and the {DEFAULT_FILE} "
            f"found here would drop {' and '.join(lost)}. To keep that, give {keep}. "
            f"To drop it, give --config {DEFAULT_FILE}."
        )


def note_file(tables: Tables, config_file: Path | None) -> None:
    if path := _shaping_file(config_file):
        tables.remember(_PATH, path)


def _shaping_file(config_file: Path | None) -> str | None:
    """The config file's full path, or None if it leaves the folder's remembered settings as they are."""
    written = read_config(config_file)
    if written is None or (written and not written.keys() & SHAPING):
        return None
    return str((config_file or DEFAULT_FILE).resolve()).encode(errors="replace").decode()


def _restrictions_lost(before: CrawlSettings, after: CrawlSettings) -> Iterator[str]:
    if _may_match_less(before.block, after.block):
        yield "a block"
    if before.follow and (not after.follow or _may_match_less(after.follow, before.follow)):
        yield "a limit that `follow` sets"
    if before.max_depth is not None and (after.max_depth is None or after.max_depth > before.max_depth):
        yield "max_depth"
    if set(before.content) - set(after.content):
        yield "a content rule"
    if origins_with_credentials(before) - origins_with_credentials(after):
        yield "a login"


def _may_match_less(patterns: tuple[str, ...], others: tuple[str, ...]) -> bool:
    """Whether `others` may miss a URL that `patterns` match: they lack a pattern, or add an exception."""
    lacking = [each for each in set(patterns) - set(others) if not each.strip().startswith(("-", "#"))]
    excepted = [each for each in set(others) - set(patterns) if each.strip().startswith("-")]
    return bool(lacking or (patterns and excepted))

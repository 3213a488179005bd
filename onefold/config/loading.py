"""Reads the configuration file and lays settings over one another.

The parser and the checks are imported where they are used: a search with no config file needs neither.
"""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from onefold.crawler.settings import CrawlSettings
from onefold.crawler.warc.settings import ArchiveSettings
from onefold.dedup.settings import DedupSettings
from onefold.indexer.settings import IndexSettings
from onefold.search.settings import SearchSettings, ServeSettings
from onefold.store.errors import UsageError

DEFAULT_FILE = Path("config.toml")
SHAPING = {"crawl", "dedup", "index"}
"""These tables decide what a folder holds, so the folder remembers them."""
_BOUNDS = ("seeds", "follow", "block", "max_depth", "max_pages")
_FILE_SETTINGS = (("crawl", "ca_file"), ("dedup", "visits"))


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    crawl: CrawlSettings = msgspec.field(default_factory=CrawlSettings)
    dedup: DedupSettings = msgspec.field(default_factory=DedupSettings)
    index: IndexSettings = msgspec.field(default_factory=IndexSettings)
    search: SearchSettings = msgspec.field(default_factory=SearchSettings)
    serve: ServeSettings = msgspec.field(default_factory=ServeSettings)
    archive: ArchiveSettings = msgspec.field(default_factory=ArchiveSettings)


def load_config(config_file: Path | None) -> Config:
    written = read_config(config_file)
    return build_config(written) if written else Config()


def read_config(config_file: Path | None) -> dict[str, Any] | None:
    """The validated tables of a file, or of ./config.toml; None if that is absent or another program's."""
    path = config_file or DEFAULT_FILE
    if config_file is None and not path.is_file():
        return None
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read the config file {path}: {error.strerror}. Check its path.") from None
    try:
        tables = _parse(raw)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    if config_file is None and not _is_ours(tables):
        return None
    try:
        build_config(tables)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    files = [(tables.get(table, {}), key) for table, key in _FILE_SETTINGS]
    files += [(host, "cookies_file") for host in tables.get("crawl", {}).get("hosts", {}).values()]
    if (model := tables.get("index", {}).get("model")) and (path.parent / model).is_dir():
        files.append((tables["index"], "model"))  # Otherwise it names a model on the hub.
    for settings, key in files:
        if named := settings.get(key):
            settings[key] = str((path.parent / Path(named).expanduser()).resolve())
    return tables


def build_config(*layers: Mapping[str, Any]) -> Config:
    """The defaults under each layer in turn. Tables merge; any other value replaces the one before."""
    from onefold.config.checks import check_meaning, check_shape

    merged: dict[str, Any] = {}
    for layer in layers:
        merged = _merge(merged, layer)
    check_shape(merged, Config)
    config = msgspec.convert(merged, Config)
    check_meaning(config.crawl, config.dedup)
    config.serve.check()
    return config


def _parse(raw: bytes) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(io.TextIOWrapper(io.BytesIO(raw), encoding="utf-8-sig").read())
    except UnicodeDecodeError:
        raise UsageError("it is not in UTF-8, as TOML must be. Save it again as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        advice = "Text goes in straight quotes, and true and false in lower case."
        if "\\" in str(error) or "hex value" in str(error):
            advice = "Put text that holds a backslash in 'single quotes'."
        elif "\u00a0".encode() in raw:
            advice = "It holds no-break spaces, as text copied from a web page may. Type plain ones."
        elif "twice" in str(error) or "overwrite" in str(error):
            advice = "Give each table and each setting once."
        raise UsageError(f"not valid TOML: {error}. {advice}") from None


def _is_ours(tables: Mapping[str, Any]) -> bool:
    """Whether a found config.toml is meant for Onefold.

    One with a slip in its headings counts, so that the user is told of the slip.
    """
    from onefold.config.checks import nearest

    if any(isinstance(tables.get(name), dict) for name in Config.__struct_fields__):
        return True
    # A heading may be missing or wrong. Other programs have a `delay` or a `proxy` too, but hardly ever only
    # keys of ours.
    keys = {key.lower() for key in tables}
    if keys and keys <= {*CrawlSettings.__struct_fields__, *DedupSettings.__struct_fields__}:
        return True
    lists = [key for key, value in tables.items() if isinstance(value, list)]
    if keys.intersection(_BOUNDS) or any(nearest(key, _BOUNDS, cutoff=0.8) for key in lists):
        return True
    inner = (table for table in tables.values() if isinstance(table, dict))
    if any(isinstance(table.get(name), list) for table in inner for name in _BOUNDS):
        return True
    # [serve] is left out, since many programs have a [server] with a host and a port.
    for name, kind in (("crawl", CrawlSettings), ("dedup", DedupSettings), ("index", IndexSettings)):
        table = tables.get(nearest(name, tables, cutoff=0.75) or "")
        if (
            isinstance(table, dict)
            and table
            and {key.lower() for key in table} <= set(kind.__struct_fields__)
        ):
            return True
    return False


def _merge(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(below)
    for key, value in above.items():
        if isinstance(value, Mapping):
            earlier = merged.get(key)
            value = _merge(earlier if isinstance(earlier, Mapping) else {}, value)
        merged[key] = value
    return merged

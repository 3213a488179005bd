"""Combines the settings that a folder remembers with today's config file and flags."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from onefold.config.loading import SHAPING, Config, build_config
from onefold.dedup.clusters.detector import DuplicateDetector
from onefold.dedup.settings import DedupSettings
from onefold.indexer.settings import IndexSettings
from onefold.store.tables import Tables

Written = dict[str, Any]
"""The tables of a config file."""


_MAY_HOLD_SECRETS = ("crawl.hosts", "crawl.proxy")
_LONGEST_SHOWN = 80


def last_file(tables: Tables) -> Written:
    return tables.recall("config", Written) or {}


def configure(
    tables: Tables, written: Written | None, flags: Mapping[str, object]
) -> tuple[Config, list[str]]:
    """The settings in force, and a line for each that the file has changed.

    The file wins over remembered index settings, and a flag, given now or before, wins over the file.
    """
    # A file for `serve` alone keeps the folder's other settings.
    if written is None or (written and not written.keys() & SHAPING):
        written = last_file(tables) | (written or {})
    index = tables.recall("index", IndexSettings)
    remembered = {"index": msgspec.to_builtins(index or {})}
    in_force = _with_flags(_flags_in_force(tables, written), flags)
    config = build_config(remembered, written, {"crawl": in_force})
    changes = []
    if dedup := tables.recall("dedup", DedupSettings):
        _mark_for_folding(tables, config, dedup, index or config.index)
        if written != last_file(tables):
            earlier = build_config(
                remembered, last_file(tables), {"crawl": _with_flags(_last_flags(tables), flags)}
            )
            changes = _changes(earlier, config)
    tables.remember("config", written)
    tables.remember("dedup", config.dedup)
    tables.remember("flags", {name: value for name, value in in_force.items() if name != "max_pages"})
    return config, changes


def _changes(before: Config, after: Config) -> list[str]:
    old, new = _by_name(before), _by_name(after)
    return [
        f"The setting {name} has changed"
        + (
            "."
            if name.startswith(_MAY_HOLD_SECRETS)
            else f" from {_shown(old.get(name))} to {_shown(new.get(name))}."
        )
        for name in old | new
        if name.partition(".")[0] in SHAPING and old.get(name) != new.get(name)
    ]


def _by_name(settings: Struct, prefix: str = "") -> dict[str, object]:
    named: dict[str, object] = {}
    for name, value in msgspec.structs.asdict(settings).items():
        named |= _by_name(value, f"{prefix}{name}.") if isinstance(value, Struct) else {prefix + name: value}
    return named


def _shown(value: object) -> str:
    text = "unset" if value is None else msgspec.json.encode(value).decode()
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def _with_flags(remembered: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Each `--as` adds to the earlier ones. Giving an address as its own source removes its stand-in."""
    flags = remembered | dict(given)
    if "stand_ins" in given:
        stand_ins = remembered.get("stand_ins", {}) | given["stand_ins"]
        flags["stand_ins"] = {address: source for address, source in stand_ins.items() if address != source}
    return flags


def _last_flags(tables: Tables) -> dict[str, Any]:
    return tables.recall("flags", dict[str, Any]) or {}


def _flags_in_force(tables: Tables, written: Written) -> dict[str, object]:
    """The remembered flags, less those whose setting the user has since edited in the file."""
    now, before = written.get("crawl", {}), last_file(tables).get("crawl", {})
    edited = {name for name, value in now.items() if value != before.get(name)}
    return {name: value for name, value in _last_flags(tables).items() if name not in edited}


def _mark_for_folding(tables: Tables, config: Config, dedup: DedupSettings, index: IndexSettings) -> None:
    """Marks the clusters that changed settings affect. `dedup` and `index` are the earlier settings."""
    if dedup.similarity != config.dedup.similarity:
        DuplicateDetector.forget(tables)
    before = (dedup.weights, dedup.prefer, index.canonicals_per_cluster)
    if before != (config.dedup.weights, config.dedup.prefer, config.index.canonicals_per_cluster):
        # A family has the id of one of its clusters.
        for name in (*(each.cluster for each in tables.clusters_by_size.values()), *tables.families.keys()):
            tables.to_recluster.put(tables.clusters[name].members[0], b"")

"""The settings that a folder remembers, and how they combine with today's."""

from collections.abc import Mapping
from typing import Any

import msgspec

from onefold.config.loading import Config, build_config
from onefold.dedup.clusters.detector import DuplicateDetector
from onefold.dedup.settings import DedupSettings
from onefold.indexer.settings import IndexSettings
from onefold.store.tables import Tables

Written = dict[str, Any]
"""The tables of a config file."""


def last_file(tables: Tables) -> Written:
    return tables.recall("config", Written) or {}


def configure(tables: Tables, written: Written, flags: Mapping[str, object]) -> Config:
    """The file wins over remembered index settings, and a flag, given now or before, wins over the file."""
    flags = _flags_in_force(tables, written) | dict(flags)
    index = tables.recall("index", IndexSettings)
    config = build_config({"index": msgspec.to_builtins(index or {})}, written, {"crawl": flags})
    if dedup := tables.recall("dedup", DedupSettings):
        _mark_for_folding(tables, config, dedup, index or config.index)
    tables.remember("config", written)
    tables.remember("dedup", config.dedup)
    tables.remember("flags", {name: value for name, value in flags.items() if name != "max_pages"})
    return config


def _flags_in_force(tables: Tables, written: Written) -> dict[str, object]:
    """A setting that the user has just edited is newer than any remembered flag."""
    now, before = written.get("crawl", {}), last_file(tables).get("crawl", {})
    edited = {name for name, value in now.items() if value != before.get(name)}
    flags = tables.recall("flags", dict[str, Any]) or {}
    return {name: value for name, value in flags.items() if name not in edited}


def _mark_for_folding(tables: Tables, config: Config, dedup: DedupSettings, index: IndexSettings) -> None:
    """One folder never holds clusters made under two settings. `dedup` and `index` are the earlier ones."""
    if dedup.similarity != config.dedup.similarity:
        DuplicateDetector.forget(tables)
    before = (dedup.weights, dedup.prefer, index.canonicals_per_cluster)
    if before != (config.dedup.weights, config.dedup.prefer, config.index.canonicals_per_cluster):
        for summary in tables.folded.values():
            tables.loose.put(tables.clusters[summary.cluster].members[0], b"")

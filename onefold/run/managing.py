"""Implements `Management` for the web frontend, which may not import the crawler or the config itself."""

from pathlib import Path

from onefold.config.loading import Config, build_config, read_config
from onefold.config.remembered import last_file
from onefold.crawler.render.installation import find_chromium
from onefold.run import forgetting
from onefold.run.background import BackgroundCrawls
from onefold.run.sites import page_to_refresh, pages_removed
from onefold.search.web.management import Configured, Removal
from onefold.store.errors import UsageError
from onefold.store.records import OverrideKind
from onefold.store.store import Store
from onefold.store.tables import Tables


class Manager:
    def __init__(self, store: Store, config_file: Path | None, *, always_refreshes: bool = False) -> None:
        self.crawls = BackgroundCrawls(store, config_file, always_refreshes=always_refreshes)
        self._store = store
        self._written = read_config(config_file) or {}

    def configured(self, tables: Tables) -> Configured:
        config = self._config(tables)
        return Configured(config.crawl.seeds, config.crawl.block, config.crawl.follow, config.search)

    def lack_of_browser(self, tables: Tables) -> str | None:
        try:
            find_chromium(self._config(tables).crawl.rendering)
        except UsageError as error:
            return str(error)
        return None

    def page_to_refresh(self, typed: str, tables: Tables) -> str:
        return page_to_refresh(tables, self._config(tables).crawl, typed)

    def removal(self, kind: OverrideKind, subject: str) -> Removal:
        if kind == "forget":
            found = forgetting.preview(self._store, [subject])
            return Removal(found.urls, found.copies)
        with self._store.read() as tables:
            return Removal(pages_removed(tables, self._config(tables).crawl, kind, subject))

    def _config(self, tables: Tables) -> Config:
        return build_config(last_file(tables) | self._written)

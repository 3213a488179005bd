"""A data folder as a test drives and reads it."""

from contextlib import contextmanager

from onefold.crawler.frontier import transitions
from onefold.dedup.states import state_of
from onefold.run import checking, overriding, pipeline
from onefold.search.searcher import Searcher
from onefold.store.store import Store


class Folder:
    def __init__(self, path):
        self.path = path
        self._config = None

    def _configure(self, config):
        """A configuration, once given, holds for the later calls too."""
        if config is not None:
            self._config = self.path.with_suffix(".toml")
            self._config.write_text(config)
        return self._config

    def crawl(
        self,
        *seeds,
        config=None,
        refresh=False,
        due=False,
        verify=False,
        accept_changes=False,
        only=(),
        **flags,
    ):
        return pipeline.crawl(
            self.path,
            self._configure(config),
            seeds=seeds,
            flags=flags,
            refresh=refresh,
            due=due,
            verify=verify,
            accept_changes=accept_changes,
            only=only,
        )

    def make_due(self, urls):
        with Store(self.path) as store, store.write() as tables:
            for number, page in tables.pages.items():
                if page.url in urls:
                    transitions.schedule(page, 0.0, page.interval)
                    tables.pages.put(number, page)

    def rebuild(self, config=None):
        return pipeline.rebuild(self.path, self._configure(config))

    def override(self, kind, *subjects, undo=False):
        with Store(self.path) as store:
            return overriding.override(store, kind, subjects, undo=undo)

    def check(self):
        return checking.check(self.path)

    def search(self, query, **options):
        with Store(self.path) as store:
            return Searcher(store).search(query, **options)

    @contextmanager
    def tables(self):
        with Store(self.path) as store, store.read() as tables:
            yield tables

    def states(self, site=None):
        """Each URL's state and reason; by path, if a site is given."""
        with self.tables() as tables:
            return {
                _short(page.url, site): state_of(tables, number, page)
                for number, page in tables.pages.items()
                if page.role in ("page", "asset")
            }

    def canonicals(self, site=None):
        return {url for url, (state, _) in self.states(site).items() if state == "canonical"}

    def clusters(self, site=None):
        """The clusters of two or more: each representative with the set of its other members."""
        with self.tables() as tables:
            named = (
                [_short(tables.pages[member].url, site) for member in cluster.members]
                for cluster in tables.clusters.values()
            )
            return {urls[0]: set(urls[1:]) for urls in named if len(urls) > 1}

    def rules(self):
        with self.tables() as tables:
            return list(tables.rules.values())


def _short(url, site):
    return url.removeprefix(site.url("")) if site else url

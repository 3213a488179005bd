"""The Python API: crawl into a data folder, search it and inspect its clusters."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Literal

from onefold.config.loading import load_config
from onefold.export.feed import Exported, canonical_pages, export_pages, export_urls
from onefold.export.pages import PageText, find_text
from onefold.export.targets import ExportFormat, format_named_by, require_replaceable
from onefold.run.migration import is_outdated, migrate
from onefold.run.notebooks import outside_event_loop
from onefold.search.reports.audit.duplicates import Fix
from onefold.search.reports.audit.files import read_baseline
from onefold.search.reports.audit.findings import Finding
from onefold.search.reports.audit.kinds import kinds_named
from onefold.search.reports.audit.report import Audit, FindingFilter
from onefold.search.reports.audit.survey import audit
from onefold.search.reports.clusters import ClusterFilter, ClusterRow, cluster_rows
from onefold.search.reports.families import FamilyRow, family_rows
from onefold.search.reports.fixes.formats import fixes
from onefold.search.reports.fixes.relaunch import Successor, redirect_map
from onefold.search.reports.history.changes import Change, ChangeFilter, changes
from onefold.search.reports.history.kinds import change_kind
from onefold.search.reports.overrides import OverrideRow, overrides
from onefold.search.reports.pair import Pair, why_pair
from onefold.search.reports.sites import require_crawled
from onefold.search.reports.stats import Stats, stats
from onefold.search.reports.times import microseconds
from onefold.search.reports.urls import UrlFilter, UrlRow, url_rows
from onefold.search.reports.why import Why, why
from onefold.search.results import Hit as Hit
from onefold.search.results import Results
from onefold.search.searcher import Searcher
from onefold.store.errors import OnefoldError as OnefoldError
from onefold.store.errors import UsageError
from onefold.store.progress import OnProgress, Progress
from onefold.store.reasons import FoldReason
from onefold.store.records import OverrideKind
from onefold.store.store import Store
from onefold.store.tables import Tables


class Onefold:
    """A data folder. It is open only during a call, so there is nothing to close.

    `data` and `config` are the command line's --data and --config. Every method raises OnefoldError
    when it fails, and its subclass UsageError when an argument or a setting is wrong.
    """

    def __init__(
        self, data: str | os.PathLike[str] = "onefold-data", config: str | os.PathLike[str] | None = None
    ) -> None:
        self._data = Path(data).expanduser()
        self._config = None if config is None else Path(config).expanduser()

    def __repr__(self) -> str:
        return f"Onefold({str(self._data)!r})"

    def crawl(
        self,
        seeds: str | Iterable[str] = (),
        *,
        max_pages: int | None = None,
        max_depth: int | None = None,
        delay: float | None = None,
        concurrency: int | None = None,
        refresh: bool = False,
        verify: bool = False,
        render: bool | None = None,
        accept_changes: bool = False,
        only: Sequence[str] = (),
        address: str | None = None,
        check_links: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Progress:
        """Crawls, folds and indexes, and returns the summary. With no seed, resumes.

        With `address`, the one seed is a build folder or a staging URL that is read as that site.
        """
        from onefold.run import pipeline  # A script that only searches never loads the crawler.

        given = {"max_pages": max_pages, "max_depth": max_depth, "delay": delay, "concurrency": concurrency}
        given["render"] = render

        def run(listener: OnProgress | None) -> Progress:
            return pipeline.crawl(
                self._folder(),
                self._config,
                seeds=[seeds] if isinstance(seeds, str) else list(seeds),
                flags={name: value for name, value in given.items() if value is not None},
                refresh=refresh,
                verify=verify,
                accept_changes=accept_changes,
                only=[only] if isinstance(only, str) else only,
                address=address,
                check_links=check_links,
                on_progress=listener,
            )

        return outside_event_loop(run, on_progress)

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        offset: int = 0,
        host: str | None = None,
        type: str | None = None,
        lang: str | None = None,
        sort: Literal["relevance", "date"] = "relevance",
        context: str | None = None,
        path: str | None = None,
        explain: bool = False,
        expected: str | None = None,
    ) -> Results:
        """One hit for each cluster or family, the best first.

        The language and version of the URL `context` come first, and every hit starts with `path`.
        `explain` says why each hit stands where it does, and also what became of the URL `expected`.
        """
        _check_counts(limit=limit, offset=offset)
        if sort not in ("relevance", "date"):
            raise UsageError(f'sort must be "relevance" or "date", not {sort!r}.')
        with Store(self._folder()) as store:
            searcher = Searcher(store, load_config(self._config).search)
            return searcher.search(
                query,
                limit=limit,
                offset=offset,
                host=host,
                type=type,
                lang=lang,
                sort=sort,
                context=context,
                path=path,
                explain=explain,
                expected=expected,
            )

    def clusters(
        self,
        *,
        host: str | None = None,
        reason: FoldReason | str | None = None,
        min_size: int = 2,
        limit: int | None = None,
    ) -> list[ClusterRow]:
        """Clusters of two or more URLs, the largest first."""
        _check_counts(limit=limit or 0)
        with self._tables() as tables:
            return list(cluster_rows(tables, ClusterFilter(host, reason, min_size), limit=limit))

    def families(
        self, *, host: str | None = None, min_size: int = 2, limit: int | None = None
    ) -> list[FamilyRow]:
        """Pages that are alike and not the same, with what sets each apart. The largest come first."""
        _check_counts(limit=limit or 0)
        with self._tables() as tables:
            return list(family_rows(tables, host, min_size, limit))

    def urls(self, state: str | None = None) -> list[UrlRow]:
        """Every known URL, in the order they were found."""
        with self._tables() as tables:
            return list(url_rows(tables, UrlFilter(state)))

    def why(self, url: str) -> Why:
        """What happened to a URL. Its state is "unknown" if the crawl never met it."""
        with self._tables() as tables:
            return why(tables, url)

    def compare(self, url: str, other: str) -> Pair:
        """Why two URLs are together or apart."""
        with self._tables() as tables:
            return why_pair(tables, url, other)

    def page(self, url: str) -> PageText | None:
        """A page as Markdown, with its sections. None if no text is stored for the URL."""
        with self._tables() as tables:
            return find_text(tables, url)

    def pages(self) -> Iterator[PageText]:
        """Every canonical page, one at a time."""
        with Store(self._folder()) as store:
            yield from canonical_pages(store)

    def audit(
        self,
        *,
        host: str | None = None,
        kind: str | Iterable[str] | None = None,
        baseline: str | os.PathLike[str] | None = None,
        accepted: bool = False,
    ) -> list[Finding]:
        """What the site's owner should fix, the most urgent first. `kind` may be "errors" too."""
        wanted, report = FindingFilter(kinds_named(kind), host, accepted), self._audit(host)
        if baseline is not None:
            report.keep_what_is_new(read_baseline(Path(baseline).expanduser()))
        return list(report.findings(wanted))

    def untested(self, *, host: str | None = None) -> list[str]:
        """A sentence for each thing that the audit could not look at."""
        return self._audit(host).untested(host)

    def _audit(self, host: str | None) -> Audit:
        with self._tables() as tables:
            require_crawled(tables, host)
            return audit(tables)

    def accept(self, finding: str, *, undo: bool = False) -> bool:
        """Leaves a finding, named by its `id`, out of later audits."""
        from onefold.run.overriding import accept_findings

        with Store(self._folder()) as store:
            return all(applied for _, _, applied in accept_findings(store, [finding], undo=undo))

    def fixes(self, *, host: str | None = None) -> list[Fix]:
        """The redirects and canonicals that would remove a site's duplicates."""
        with self._tables() as tables:
            return fixes(tables, host)

    def map(self, old: str, new: str, *, address: str | None = None) -> list[Successor]:
        """Each URL of an old site with its successor on a new one, which will be published at `address`."""
        with self._tables() as tables:
            return redirect_map(tables, old, new, address)

    def changes(
        self, *, host: str | None = None, kind: str | None = None, since: str | float | datetime | None = None
    ) -> list[Change]:
        """What the runs since then changed, or else the latest run that changed anything."""
        wanted = ChangeFilter(change_kind(kind), host, None if since is None else microseconds(since))
        with self._tables() as tables:
            return list(changes(tables, wanted))

    def stats(self) -> Stats:
        """The crawl in figures."""
        with self._tables() as tables:
            return stats(tables)

    def export(
        self,
        file: str | os.PathLike[str],
        *,
        since: str | float | datetime | None = None,
        public: bool = False,
    ) -> Exported:
        """Writes a .jsonl of pages, a .csv of URLs or a .warc.gz. `since` is for the first.

        With `public`, it holds only the pages that a visitor may see.
        """
        target = Path(file).expanduser()
        require_replaceable(target)
        form = format_named_by(target)
        if form is ExportFormat.PAGES:
            with Store(self._folder()) as store:
                return export_pages(
                    store, target, None if since is None else microseconds(since), public=public
                )
        if since is not None:
            raise UsageError("`since` is for JSON Lines. Name a file that ends in .jsonl.")
        if form is ExportFormat.URLS:
            with Store(self._folder()) as store:
                return export_urls(store, target, public=public)
        from onefold.run.archiving import export_archive

        summary = export_archive(self._folder(), self._config, target, public=public)
        return Exported(summary.file, summary.responses + summary.revisits)

    def pin(self, url: str, *, undo: bool = False) -> bool:
        """Makes a URL its cluster's representative. False if that was left for a running crawl to apply."""
        return self._override("pin", [url], undo=undo)

    def split(self, url: str, other: str | None = None, *, undo: bool = False) -> bool:
        """Takes a URL out of its cluster. With `other`, two texts part: the URL's copies leave with it."""
        return self._override("split", [url, other] if other else [url], undo=undo)

    def merge(self, url: str, other: str, *, undo: bool = False) -> bool:
        """Puts two URLs in one cluster."""
        return self._override("merge", [url, other], undo=undo)

    def rule_off(self, rule: str, *, undo: bool = False) -> bool:
        """Switches off a URL rule or a trap, by its id, and queues what it skipped."""
        return self._override("rule-off", [rule], undo=undo)

    def forget(self, *urls: str, undo: bool = False) -> list[str]:
        """Erases the pages at these URLs or URL patterns, without asking. Returns the URLs that it erased."""
        from onefold.run.forgetting import forget

        if undo:
            for each in urls:
                self._override("forget", [each], undo=True)
            return []
        with Store(self._folder()) as store:
            return forget(store, urls).urls

    def overrides(self) -> list[OverrideRow]:
        """Every decision of the owner's, the oldest first, with whether it is in force."""
        with self._tables() as tables:
            return overrides(tables)

    def undo(self, decision: int) -> bool:
        """Takes back a decision, by its `id` in `overrides()`."""
        from onefold.run.overriding import undo_by_id

        with Store(self._folder()) as store:
            return undo_by_id(store, decision)[1]

    def _override(self, kind: OverrideKind, subjects: list[str], *, undo: bool) -> bool:
        from onefold.run.overriding import override

        with Store(self._folder()) as store:
            return override(store, kind, subjects, undo=undo)

    @contextmanager
    def _tables(self) -> Iterator[Tables]:
        with Store(self._folder()) as store, store.read() as tables:
            yield tables

    def _folder(self) -> Path:
        """The data folder, migrated first if an older Onefold wrote it."""
        if is_outdated(self._data):
            outside_event_loop(partial(migrate, self._data, logging.getLogger("onefold").warning))
        return self._data


def _check_counts(**counts: int) -> None:
    for name, count in counts.items():
        if count < 0:
            raise UsageError(f"{name} must be 0 or more, not {count}.")

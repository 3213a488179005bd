"""Gives each stage of the crawler the parts of the frontier and the tables that it uses."""

from onefold.crawler.content.options import ReadOptions
from onefold.crawler.fetch.access import origins_with_credentials
from onefold.crawler.outage.held import HeldAnswers
from onefold.crawler.outage.watch import OUTAGES, Watch
from onefold.crawler.predict.precedence import Precedence
from onefold.crawler.predict.predictor import Predictor
from onefold.crawler.predict.traps import Traps
from onefold.crawler.record.adoption import Adoption
from onefold.crawler.record.captures import Captures
from onefold.crawler.record.lastmods import Lastmods
from onefold.crawler.record.links import Linker
from onefold.crawler.record.noise import NoiseProbes
from onefold.crawler.record.novelty import Novelty
from onefold.crawler.record.observations import Observer
from onefold.crawler.record.probes import Soft404Probes
from onefold.crawler.record.recorder import Recorder
from onefold.crawler.record.revalidation import Revalidation
from onefold.crawler.record.schedule import Schedule
from onefold.crawler.record.soft404 import Soft404s
from onefold.crawler.spider.dispatcher import Dispatcher
from onefold.crawler.spider.intake import Intake
from onefold.crawler.spider.sitemaps import Sitemaps
from onefold.run.folder import Run


def recorder_of(run: Run) -> Recorder:
    tables, frontier, settings = run.tables, run.frontier, run.config.crawl
    soft404s = Soft404s(tables)
    return Recorder(
        tables.pages,
        tables.dirty,
        Observer(tables, frontier.roots, obey_noindex=settings.obey_noindex),
        soft404s,
        Novelty(tables, offline=frontier.admission.offline),
        Schedule(settings.recrawl, run.progress),
        Linker(tables, settings.infinite_space, frontier.discovery, frontier.admission.infinite_space),
        Lastmods(tables, frontier.admission, run.progress.started),
        Soft404Probes(tables, frontier.roots.scope, frontier.discovery, soft404s),
    )


def adoption_of(run: Run) -> Adoption:
    tables, frontier = run.tables, run.frontier
    captures = Captures(tables)
    return Adoption(tables.pages, captures, frontier.discovery, frontier.admission, recorder_of(run))


def intake_of(run: Run, recorder: Recorder, *, accept_changes: bool) -> Intake:
    """Builds the intake, and with it the dispatcher and the policies that both use."""
    tables, frontier, settings = run.tables, run.frontier, run.config.crawl
    parts = (frontier.queues, frontier.rulebook, frontier.admission, frontier.discovery)
    queues, rulebook, admission, discovery = parts
    traps = Traps(tables, *parts, run.progress, enabled=settings.infinite_space.enabled)
    predictor = Predictor(
        tables,
        *parts,
        Precedence(frontier.roots.urls),
        enabled=run.config.dedup.predict,
        with_credentials=origins_with_credentials(settings),
    )
    judges = (predictor, traps, run.progress)
    sitemaps = Sitemaps(tables, frontier.roots, discovery)
    dispatcher = Dispatcher(
        tables.pages, settings, frontier.roots, queues, admission, sitemaps, frontier.review, *judges
    )
    captures = Captures(tables)
    revalidation = Revalidation(tables, ReadOptions.of(settings), recorder)
    if accept_changes:
        tables.remember(OUTAGES, {})  # The next outage begins anew.
    watch = None if accept_changes else _watch_of(run)
    stages = (captures, recorder, revalidation, watch)
    noise = NoiseProbes(tables, run.progress)
    return Intake(tables, settings, rulebook, admission, dispatcher, *stages, *judges, noise)


def _watch_of(run: Run) -> Watch:
    tables, frontier, days = run.tables, run.frontier, run.config.crawl.recrawl.outage_days
    parts = (frontier.admission, frontier.discovery, frontier.review.rechecks)
    return Watch(tables, HeldAnswers(tables), *parts, run.progress, days)

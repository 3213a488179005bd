"""Wires the frontier's parts together. A stage is given only the parts that it uses."""

from onefold.crawler.frontier.admission import Admission
from onefold.crawler.frontier.discovery import Discovery
from onefold.crawler.frontier.leads import Lead
from onefold.crawler.frontier.queues import Queues
from onefold.crawler.frontier.review import Review
from onefold.crawler.frontier.roots import Roots
from onefold.crawler.frontier.rulebook import Rulebook
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.settings import DedupSettings
from onefold.store.tables import Tables


class Frontier:
    def __init__(
        self, tables: Tables, settings: CrawlSettings, dedup: DedupSettings, *, offline: bool
    ) -> None:
        self.roots = roots = Roots(tables, settings)
        self.rulebook = rulebook = Rulebook(tables.rules, dedup)
        self.queues = Queues(tables, stop_traps=settings.infinite_space.enabled)
        self.admission = Admission(
            tables, settings, roots, rulebook, self.queues, self._enter_twin, offline=offline
        )
        self.discovery = Discovery(tables, settings, roots, rulebook, self.admission)
        self.review = Review(tables, settings, roots, rulebook, self.admission, dedup)
        tables.before_checkpoint.append(self.save)

    def save(self) -> None:
        self.rulebook.save()
        self.queues.save()
        self.roots.save()

    def _enter_twin(self, url: str, lead: Lead) -> int:
        return self.discovery.enter(url, lead)

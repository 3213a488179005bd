"""Whether the stored clusters are those that the evidence gives."""

from collections import Counter
from collections.abc import Iterator

from onefold.dedup.clusters.deriving import Deriver
from onefold.dedup.clusters.detector import filing_of, new_record
from onefold.dedup.near.candidates import Groups
from onefold.dedup.near.copies import Copies
from onefold.dedup.near.likeness import obstacle_between
from onefold.dedup.settings import settings_of
from onefold.dedup.states import has_words
from onefold.store.tables import Tables


def cluster_problems(tables: Tables, canonicals: int) -> Iterator[str]:
    if waiting := len(tables.dirty) + len(tables.to_recluster):
        yield f"{waiting:,} URLs are not folded yet. If no crawl is running, resume it with `onefold crawl`."
        return
    deriver = Deriver(tables, settings_of(tables), canonicals)
    # Each step relies on what the ones before it found sound.
    for step in (_url_problems, _text_problems, _copy_problems, _row_problems):
        if problems := list(step(tables, deriver)):
            yield from problems
            return


def _url_problems(tables: Tables, deriver: Deriver) -> Iterator[str]:
    for number, page in tables.pages.items():
        filing = filing_of(deriver.texts, number, page, deriver.overrides)
        if filing != tables.filings.get(number):
            yield f"{page.url} was folded on evidence that has since changed."
        elif filing and any(tables.by_key.get(key, 1, number) != [number] for key in filing.keys):
            yield f"{page.url} is not filed under its text."
        elif filing and filing.leads_to not in (0, number):
            if tables.aliases.get(filing.leads_to, 1, number) != [number]:
                yield f"{page.url} is not filed under its target."
        elif filing and filing.text and has_words(page) and filing.text not in tables.texts:
            yield f"The text of {page.url} is not filed."


def _text_problems(tables: Tables, deriver: Deriver) -> Iterator[str]:
    texts, groups = deriver.texts, Groups(deriver.texts)
    for text, record in tables.texts.items():
        pivot, url = groups.by_subject.head_of(text) or text, record.about.url
        if not (now := new_record(texts, text)) or now.about != record.about:
            yield f"The text of {url} was folded on evidence that has since changed."
        elif pivot != text and obstacle_between(texts.load(record), texts.of_id(pivot), texts.similarity):
            yield f"The text of {url} is joined to one that it does not match."


def _copy_problems(tables: Tables, deriver: Deriver) -> Iterator[str]:
    groups, copies, checked = Groups(deriver.texts), Copies(tables), set[bytes]()
    for text, record in tables.texts.items():
        if text not in checked:
            checked.update(group := groups.of(text))
            if copies.changes(deriver.texts, group):
                yield f"The text of {record.about.url} is folded with the wrong texts."


def _row_problems(tables: Tables, deriver: Deriver) -> Iterator[str]:
    checked, expected = set[int](), Counter[str]()
    for number in tables.filings.keys():  # noqa: SIM118
        if number in checked:
            continue
        urls, stored, derived = deriver.around(number)
        if number in derived.memberships:  # A redirect from a private URL leads to a cluster without it.
            checked |= urls
            expected.update({table: len(rows) for table, rows in vars(derived).items()})
        if stored != derived:
            yield f"The cluster or family of {tables.pages[number].url} does not follow from the evidence."
    for table, count in expected.items():
        if count != (stored_count := len(getattr(tables, table))):
            yield f"The table {table} has {stored_count:,} rows, and the evidence gives {count:,}."

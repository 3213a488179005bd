"""Applies `crawl --as` to a run: its seed, its settings, and what is fetched again."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from onefold.crawler.fetch.sources import stand_in_for
from onefold.crawler.fetch.stand_ins import parse_stand_in
from onefold.dedup.urls.keys import parse_url, seen_key
from onefold.run.folder import Run
from onefold.store.errors import UsageError


def with_stand_in(
    sources: Sequence[str], address: str, flags: Mapping[str, object]
) -> tuple[list[str], dict[str, object]]:
    """The seeds and the flags of a crawl that reads its one source as the address."""
    if len(sources) != 1:
        raise UsageError(
            "--as takes one folder or staging URL, as in `onefold crawl ./site --as https://a.test/`."
        )
    stand_in = parse_stand_in(sources[0], address)
    return [stand_in.address], {**flags, "stand_ins": {stand_in.address: stand_in.source}}


def refuse_folder(seed: str) -> None:
    if seed.startswith((".", "/")) and Path(seed).is_dir():
        raise UsageError(
            f"{seed} is a folder. Say where it will be published: add --as https://example.com/."
        )


def announce_stand_ins(run: Run, typed: list[str]) -> None:
    """Notes which stand-ins are in use, since the folder remembers them.

    A build folder that is gone is an error, or the site would seem deleted.
    """
    seeds = [*run.frontier.roots.seeds, *map(parse_url, typed)]
    in_use = filter(None, (stand_in_for(seed, run.config.crawl.stand_ins) for seed in seeds))
    for stand_in in dict.fromkeys(in_use):
        address, source = stand_in
        if stand_in.is_folder and not Path(source).is_dir():
            raise UsageError(
                f"{address} is read from the folder {source}, which is gone. Build it again, "
                f"or crawl the site itself with `onefold crawl {address} --as {address}`."
            )
        run.progress.notes.append(f"{address} is read from {source}.")


def was_crawled(run: Run, address: str) -> bool:
    number = run.tables.number_of(seen_key(address))
    return bool(number and run.tables.pages[number].last_capture)


def reads_only_folders(run: Run) -> bool:
    """Whether every seed is read from a build folder. Then a missing page is gone, and never an outage."""
    stand_ins = (stand_in_for(seed, run.config.crawl.stand_ins) for seed in run.frontier.roots.seeds)
    return bool(run.frontier.roots.seeds) and all(each and each.is_folder for each in stand_ins)

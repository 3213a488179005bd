"""Formats numbers, sizes and times for the terminal."""

from collections.abc import Mapping
from datetime import datetime

from onefold.store.progress import Progress


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def listed_counts(counts: Mapping[str, int]) -> str:
    """Such as "12 scope, 3 robots"; what is zero is left out."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def size(count: float) -> str:
    if count < 1000:
        return counted(int(count), "byte")
    for unit in ("kB", "MB", "GB"):
        count /= 1000
        if count < 999.95:
            return f"{count:.1f} {unit}"
    return f"{count / 1000:,.1f} TB"


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def moment(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M}"


def percent(share: float) -> str:
    """Formats a share, and never rounds one below 1 up to 100%."""
    return f"{min(share, 0.999):.1%}" if 0.99 < share < 1 else f"{share:.0%}"


def changes_of(run: Progress) -> str:
    """What a run changed, such as "3 new, 1 gone"; empty if nothing."""
    kinds = ("new", "changed", "unchanged", "gone", "merged", "split")
    return listed_counts({kind: getattr(run, kind) for kind in kinds})

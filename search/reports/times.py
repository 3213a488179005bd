"""Parses the times that a user gives, and formats those in reports and exports."""

import re
import time
from datetime import UTC, datetime, timedelta

from onefold.store.errors import UsageError

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AGE = re.compile(r"(\d{1,9}) ?([smhdw])")
_UNIX_TIME = re.compile(r"0|\d{9,10}(\.\d*)?")


def microseconds(since: str | float | datetime) -> int:
    """Converts a time to microseconds since 1970. One without a zone is local."""
    try:
        return (_moment(since).astimezone(UTC) - _EPOCH) // _MICROSECOND
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"{since!r} is not a time. Give one such as 2026-05-01, 2026-05-01T12:00:00Z, "
            "seconds since 1970, or an age such as 24h or 7d."
        ) from None


def _moment(since: str | float | datetime) -> datetime:
    if isinstance(since, datetime):
        return since
    if not isinstance(since, str) or _UNIX_TIME.fullmatch(since):
        return datetime.fromtimestamp(float(since), UTC)
    if age := _AGE.fullmatch(since.lower()):
        return datetime.fromtimestamp(time.time() - int(age[1]) * _SECONDS_IN[age[2]], UTC)
    return datetime.fromisoformat(since.upper())


def exact_time(when: int) -> str:
    """`when` is in microseconds since 1970."""
    return f"{_EPOCH + when * _MICROSECOND:%Y-%m-%dT%H:%M:%S.%f}Z"


def plain_time(seconds: float) -> str:
    return f"{_EPOCH + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%S}Z"

"""Times as exported rows state them."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


def exact_time(when: int) -> str:
    return f"{_EPOCH + when * _MICROSECOND:%Y-%m-%dT%H:%M:%S.%f}Z"


def plain_time(seconds: float) -> str:
    return f"{_EPOCH + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%S}Z"

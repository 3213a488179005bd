"""Defines the records that the audit and the history of changes keep."""

from onefold.store.records import Record


class LinkCheck(Record):
    """What became of a request that only tested a link, after its redirects."""

    time: float
    status: int = 0  # 0 when no response came
    failure: str | None = None


class Event(Record):
    """One change. Its key in the history holds its kind and its time."""

    number: int  # the page, or a cluster's representative; 0 for a finding
    detail: str = ""
    title: str = ""  # the last title of a page that is gone
    others: tuple[int, ...] = ()  # the URLs that joined or left a cluster
    finding: str = ""  # The kind of the finding, if the event is about one.
    url: str = ""  # a finding's URL, which may have no number
    site: str = ""  # a finding's site
    source: str = ""  # The first page that links to `url`. Forgetting it erases the event too.


class OpenFinding(Record):
    """A finding that an audit had, and that has not been seen mended."""

    event: Event
    urls: list[str]  # a sample of those that it involves
    answers: bytes  # A hash of what those URLs answered, which changes when the site is mended.

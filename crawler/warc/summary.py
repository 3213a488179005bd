"""What an export reports."""

from msgspec import Struct

from onefold.store.archive.repeats import Repeats


class ExportSummary(Struct):
    file: str
    responses: int = 0  # records that hold their payload
    revisits: int = 0
    bytes: int = 0  # the size of the file
    predicted: int = 0  # URLs that are missing because a rule saved their fetch
    warnings: list[str] = []
    repeats: Repeats | None = None  # when exported against earlier crawls

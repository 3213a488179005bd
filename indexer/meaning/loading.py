"""What is said when meaning cannot be had. It needs no extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from onefold.store.errors import OnefoldError

FILE = "meaning.usearch"


class NoMeaningError(OnefoldError):
    """The extra, the model or the vectors are missing, so searches go by words."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"Searches go by words alone. {cause}")


@contextmanager
def needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise NoMeaningError('index.semantic needs an extra: pip install ".[semantic]"') from error

"""What the pool needs of a place where workers run: a stream of bytes to each, and one back."""

from collections.abc import Callable
from typing import Protocol

from onefold.store.errors import OnefoldError


class Listener(Protocol):
    def received(self, data: bytes) -> None: ...
    def ended(self, status: int | None) -> None:
        """The worker has exited. There is no status if its machine was lost."""


class Channel(Protocol):
    is_near: bool  # on the coordinator's machine, so that loopback means the same there

    def write(self, data: bytes) -> None: ...
    def rest(self, seconds: float) -> None:
        """Stop receiving for a moment, so that answers gather into a batch."""


class WorkerHost(Protocol):
    capacity: int  # how many responses keep its workers busy

    async def open(self, on_change: Callable[[OnefoldError | None], None]) -> None:
        """`on_change` is called when there may be room for more workers, or with an error that is final."""

    async def close(self) -> None: ...
    def start(self, listener: Listener, *, must_be_near: bool) -> Channel | None:
        """None if there is no room for another worker."""

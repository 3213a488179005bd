"""A limit on each client's requests. Addresses are held in memory only, and for a minute or two."""

import ipaddress
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

_WINDOW_SECONDS = 60
_GUESSES_OF_ONE, _GUESSES_OF_ALL = 10, 100  # a minute
_FORWARDED_FOR = re.compile(r'\bfor="?([^";,\s]+)', re.IGNORECASE)  # RFC 7239


class RateLimit:
    """A token bucket for each client, which holds a minute's requests."""

    def __init__(self, per_minute: int) -> None:
        self._cost = _WINDOW_SECONDS / per_minute if per_minute else 0.0
        self._full_at: dict[str, float] = {}
        self._next_sweep = 0.0

    def wait(self, client: str, now: float) -> float:
        """0 if the request may go ahead, and then it is counted; else the seconds until one may."""
        if now >= self._next_sweep:
            self._full_at = {each: full for each, full in self._full_at.items() if full > now}
            self._next_sweep = now + _WINDOW_SECONDS
        if not (wait := self.peek(client, now)):
            self._full_at[client] = max(self._full_at.get(client, now), now) + self._cost
        return wait

    def peek(self, client: str, now: float) -> float:
        """What `wait` would answer. Nothing is counted."""
        owed = max(self._full_at.get(client, now) - now, 0) + self._cost
        return max(round(owed - _WINDOW_SECONDS, 6), 0)


class GuessLimit:
    """Wrong tokens are limited for each client, and for all together, since an address can be made up."""

    def __init__(self) -> None:
        self._of_one, self._of_all = RateLimit(_GUESSES_OF_ONE), RateLimit(_GUESSES_OF_ALL)

    def wait(self, client: str, now: float) -> float:
        """The seconds until a token from this client is looked at again."""
        return max(self._of_one.peek(client, now), self._of_all.peek("", now))

    def note_wrong(self, client: str, now: float) -> None:
        self._of_one.wait(client, now)
        self._of_all.wait("", now)


def forwarded_hops(header: Callable[[str, list[str]], Sequence[str]]) -> list[str]:
    """The addresses that a request has passed, the last nearest. `header` gives a header's lines."""
    return (
        [hop.strip() for line in header("X-Forwarded-For", []) for hop in line.split(",")]
        or [hop for line in header("Forwarded", []) for hop in _FORWARDED_FOR.findall(line)]
        or [line.strip() for line in header("X-Real-IP", [])]
    )


def client_of(peer: str, hops: Sequence[str], proxies: int) -> str:
    """Only the hops that the owner's proxies added are believed. A client can forge the rest."""
    with suppress(ValueError):
        if proxies and hops and not _address(peer).is_global:
            peer = hops[-min(proxies, len(hops))]
        address = _address(peer)
        # One household has a whole /64.
        return str(address if address.version == 4 else ipaddress.ip_network((address, 64), strict=False))
    return ""


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    """Some proxies add the port."""
    host = text.partition(":")[0] if text.count(":") == 1 else text.lstrip("[").partition("]")[0]
    address = ipaddress.ip_address(host)
    return getattr(address, "ipv4_mapped", None) or address

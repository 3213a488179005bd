"""A limit on each client's requests. Addresses are held in memory only, and for a minute or two."""

import ipaddress
from collections.abc import Sequence
from contextlib import suppress

_WINDOW_SECONDS = 60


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
        owed = max(self._full_at.get(client, now) - now, 0) + self._cost
        if (wait := round(owed - _WINDOW_SECONDS, 6)) > 0:
            return wait
        self._full_at[client] = now + owed
        return 0


def client_of(peer: str, forwarded_for: Sequence[str], proxies: int) -> str:
    """Only what the owner's proxies added to X-Forwarded-For is believed. A client can forge the rest."""
    hops = [hop.strip() for header in forwarded_for for hop in header.split(",")]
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

"""Turns an exception of a request into a `Failure` and a sentence for the user."""

import os
import ssl

import aiohttp

from onefold.store.reasons import Failure


class PrivateAddressError(OSError):
    """The address guard refused to connect."""


class DroppedError(aiohttp.ClientConnectionError):
    """The server closed the connection before it answered."""


def describe(error: Exception, host: str, proxy: str | None) -> tuple[Failure, str]:
    """The `failure` and `detail` of a response."""
    cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
    if isinstance(cause, PrivateAddressError):
        return Failure.PRIVATE, f"{host} has a private address; set allow_private under [crawl] to crawl it"
    if isinstance(error, TimeoutError):
        return Failure.TIMEOUT, f"{host} did not answer in full within the time limit"
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return Failure.PROXY, f"the proxy {proxy} answered {error.status} when asked for {host}"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", "it is not trusted").rstrip(".")
        return (
            Failure.TLS,
            f"the certificate of {host} was refused ({reason}); ca_file under [crawl] adds a CA",
        )
    if isinstance(cause, ssl.SSLError):
        return Failure.TLS, f"no secure connection to {host} could be made ({cause.reason})"
    if proxy and isinstance(error, aiohttp.ClientConnectorError):
        return Failure.PROXY, f"the proxy {proxy} could not be reached ({_reason(cause)})"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return Failure.DNS, f"the name {host} could not be resolved"
    if isinstance(error, aiohttp.ClientConnectorError):
        return Failure.CONNECTION, f"no connection to {host} could be made ({_reason(cause)})"
    if isinstance(error, aiohttp.ClientPayloadError):
        return Failure.CONNECTION, f"the response of {host} broke off before its end"
    if isinstance(error, aiohttp.ClientConnectionError | OSError):
        return Failure.CONNECTION, f"{host} closed the connection without a full answer"
    # aiohttp's own message quotes the server's bytes, which are not fit to be stored or shown.
    if isinstance(error, aiohttp.ClientResponseError):
        return Failure.PROTOCOL, f"the response of {host} is not valid HTTP, or its headers are too large"
    return Failure.PROTOCOL, f"the request to {host} could not be completed ({type(error).__name__})"


def _reason(error: Exception) -> str:
    number = getattr(error, "errno", None)
    return os.strerror(number).lower() if number and number > 0 else "no address answered"

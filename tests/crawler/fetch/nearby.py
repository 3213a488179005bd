"""A fetcher whose requests are made in the test's own process."""

from contextlib import asynccontextmanager

from onefold.crawler.fetch.access import read_authorities
from onefold.crawler.fetch.fetcher import Fetcher
from onefold.crawler.fetch.transport import Transport


@asynccontextmanager
async def open_fetcher(settings, may_be_private):
    transport = Transport(settings, read_authorities(settings.ca_file))
    try:
        yield Fetcher(settings, may_be_private, transport.send)
    finally:
        await transport.close()

"""The few settings that reading a response depends on, small enough to send to every worker."""

import re
from typing import Self

from msgspec import Struct

from onefold.crawler.settings import CrawlSettings, Limits


class ReadOptions(Struct, frozen=True):
    agent: str  # the crawler's product token in lower case, as robots directives address it
    assets: bool
    limits: Limits

    @classmethod
    def of(cls, settings: CrawlSettings) -> Self:
        token = re.split(r"[^\w-]", settings.user_agent.strip(), maxsplit=1)[0]
        return cls(token.lower(), settings.assets, settings.limits)

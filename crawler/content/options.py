"""The few settings that reading a response depends on, small enough to send to every worker."""

import re
from typing import Self

from msgspec import Struct

from onefold.crawler.settings import ContentRule, CrawlSettings, Limits


class ReadOptions(Struct, frozen=True):
    agent: str  # the crawler's product token in lower case, as robots directives address it
    assets: bool
    limits: Limits
    routes: bool = False  # a fragment such as "#/about" names a page, which a browser will render
    rules: tuple[ContentRule, ...] = ()

    @classmethod
    def of(cls, settings: CrawlSettings) -> Self:
        agent = product_token(settings.user_agent)
        return cls(agent, settings.assets, settings.limits, settings.render, settings.content)


def product_token(user_agent: str) -> str:
    """The name by which a site addresses a crawler, also in "Mozilla/5.0 (compatible; Name/1.0)"."""
    name = user_agent.rpartition("compatible;")[2].strip()
    return re.split(r"[^\w-]", name, maxsplit=1, flags=re.ASCII)[0].lower()

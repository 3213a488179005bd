"""Defines the result of rendering a page, apart from the modules that import Playwright, which is slow."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class BrowserResult:
    markup: str = ""
    forward: str | None = None  # where its scripts sent the browser
    with_credentials: bool = False
    trouble: str | None = None  # A temporary failure, because of which some content may be missing.
    refusals: list[str] = field(default_factory=list)  # the first of its requests that our guards stopped


class RenderingError(Exception):
    """One page could not be rendered. The message says why."""

"""What comes of rendering a page. It needs no Playwright, which is slow to import."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class BrowserResult:
    markup: str = ""
    forward: str | None = None  # where its scripts sent the browser
    with_credentials: bool = False
    trouble: str | None = None  # why it may lack something that it will have another time
    refusals: list[str] = field(default_factory=list)  # the first of its requests that our guards stopped


class RenderingError(Exception):
    """One page could not be rendered. The message says why."""

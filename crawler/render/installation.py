"""Finds Playwright and a Chromium, without starting either."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from onefold.crawler.settings import Rendering
from onefold.store.errors import UsageError

INSTALL = "In Onefold's folder, run: pip install '.[render]' && playwright install chromium"
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def find_chromium(settings: Rendering) -> str | None:
    """Returns the browser that the settings name, or one on PATH. With None, Playwright uses its own."""
    if find_spec("playwright") is None:
        raise UsageError(f"Rendering needs Playwright. {INSTALL}")
    if settings.browser is None:
        return next(filter(None, map(shutil.which, _NAMES)), None)
    if found := shutil.which(str(Path(settings.browser).expanduser())):
        return found
    raise UsageError(f"crawl.rendering.browser: {settings.browser} is not a program. Give Chromium's path.")

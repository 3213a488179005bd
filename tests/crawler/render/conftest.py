import pytest

from onefold.crawler.render.installation import find_chromium
from onefold.crawler.settings import Rendering


@pytest.fixture
def chromium():
    pytest.importorskip("playwright")
    if find_chromium(Rendering()) is None:
        pytest.skip("Chromium is not on PATH")

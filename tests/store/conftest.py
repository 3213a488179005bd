import pytest

from onefold.store.store import Store


@pytest.fixture
def store(data):
    with Store(data, create=True) as opened:
        yield opened


@pytest.fixture
def tables(store):
    with store.write() as opened:
        yield opened

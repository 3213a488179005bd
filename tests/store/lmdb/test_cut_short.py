import os
import random

import pytest

from onefold.store.errors import OnefoldError
from onefold.store.store import Store


def test_a_file_that_was_cut_short_is_refused(data):
    with Store(data, create=True) as store, store.write() as tables:
        tables.documents.put(b"large", random.Random(0).randbytes(2_000_000))
    os.truncate(data / "store.lmdb", 1_000_000)
    with pytest.raises(OnefoldError, match="cut short"):
        Store(data)


def test_pages_that_were_freed_unwritten_are_no_damage(data):
    with Store(data, create=True) as store, store.write() as tables:
        tables.documents.put(b"large", random.Random(0).randbytes(2_000_000))
        tables.documents.delete(b"large")
    with Store(data) as store, store.read() as tables:
        assert len(tables.documents) == 0

"""`compact`."""

from onefold.cli.amounts import size
from onefold.cli.invocation import Invocation
from onefold.store.store import Store


def compact(call: Invocation) -> None:
    with Store(call.data) as store:
        before, after = store.compact()
    if call.json:
        call.out.json({"bytes_before": before, "bytes_after": after})
    else:
        call.out.line(f"The store took {size(before)} and now takes {size(after)}.")

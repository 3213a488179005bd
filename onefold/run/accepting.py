"""Accepts findings of the audit, as decisions that are listed and undone like any other."""

from collections.abc import Iterable, Iterator

from onefold.run.overriding import override
from onefold.search.reports.audit.survey import audit
from onefold.store.errors import OnefoldError
from onefold.store.overrides import overrides_of
from onefold.store.store import Store


def accept_findings(store: Store, typed: Iterable[str], *, undo: bool) -> Iterator[tuple[str, str, bool]]:
    """Each id with the finding in words, and whether the decision is applied yet."""
    names = [name.strip().strip("[]").lower() for name in typed]
    with store.read() as tables:
        if undo:
            labels = {each.subjects[0]: each.subjects[1] for each in overrides_of(tables, "accept")}
        else:
            report = audit(tables)
            found = filter(None, (report.finding(name, slice(0)) for name in names))
            labels = {finding.id: finding.label for finding in found}
    if unknown := [name for name in names if name not in labels]:
        lister = "`onefold audit --accepted`" if undo else "`onefold audit`"
        raise OnefoldError(
            f"There is no {'accepted ' * undo}finding {unknown[0]!r}. {lister} shows their ids."
        )
    for name in names:
        yield name, labels[name], override(store, "accept", [name, labels[name]], undo=undo)

"""Writes an audit as CSV or JSON Lines, and reads an earlier one back."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from w3lib.encoding import read_bom

from onefold.dedup.urls.keys import site_of
from onefold.search.reports.audit.findings import Finding, finding_id
from onefold.search.reports.audit.report import Audit, FindingFilter
from onefold.search.reports.export import csv_lines, json_line
from onefold.store.errors import UsageError

_COLUMNS = ("kind", "url", "target", "detail", "chain", "source", "anchor", "severity", "id")
_MEMBERS_AT_ONCE = 50
_decode = msgspec.json.Decoder(Finding | list[Finding]).decode


def audit_csv(report: Audit, wanted: FindingFilter) -> Iterator[str]:
    """One row for each finding and each page that links to it or is in its group."""
    rows = (
        (each.kind, each.url, target, each.detail, " ".join(each.chain), page, anchor, each.severity, each.id)
        for each in report.findings(wanted, members=0)
        for page, anchor, target in (report.members(each.id) if each.count else [("", "", each.target)])
    )
    return csv_lines(_COLUMNS, rows)


def audit_json(report: Audit, wanted: FindingFilter) -> Iterator[str]:
    """Writes one finding a line. A large one is yielded in pieces, since it may list every page of a site."""
    for finding in report.findings(wanted, members=_MEMBERS_AT_ONCE):
        if finding.count <= _MEMBERS_AT_ONCE:
            yield f"{json_line(finding)}\n"
            continue
        fields = msgspec.structs.asdict(finding)
        columns = {"pages": 0} if finding.pages else {"sources": 0, "anchors": 1}
        yield json_line({name: value for name, value in fields.items() if name not in columns}).removesuffix(
            "}"
        )
        for name, column in columns.items():
            yield f',"{name}":['
            for at, member in enumerate(report.members(finding.id)):
                yield f"{',' if at else ''}{json_line(member[column])}"
            yield "]"
        yield "}\n"


def read_baseline(path: Path) -> Iterator[Finding]:
    """Reads what `audit --json` or `/api/audit` gave, in any encoding that a shell may have saved it in."""
    number = 1
    try:
        with path.open("rb") as file:
            encoding = (read_bom(file.read(4))[0] or "utf-8").removesuffix("-le").removesuffix("-be")
        with path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding) as file:
            for number, line in enumerate(file, 1):  # noqa: B007  the error names it
                # A list, or an object that is set out over several lines, is read whole.
                text = line + file.read() if line.strip() in ("[", "{") else line
                found = _decode(text) if text.strip() else []
                yield from map(_with_id, found if isinstance(found, list) else [found])
    except OSError as error:
        raise UsageError(f"Cannot read the baseline {path}: {error.strerror}. Check its path.") from None
    except (msgspec.DecodeError, UnicodeError, IndexError) as error:
        raise UsageError(
            f"The baseline {path} is not what `onefold audit --json` prints, one finding a line "
            f"(from line {number:,}: {error})."
        ) from None


def _with_id(finding: Finding) -> Finding:
    site = site_of(next(iter(finding.sources), finding.url))
    finding.id = finding.id or finding_id(finding.kind, site, finding.url)
    return finding

"""What should a site's owner fix, and which of our decisions deserve a second look?"""

from onefold.search.reports.audit.findings import KINDS, Finding
from onefold.search.reports.audit.survey import audit

__all__ = ["KINDS", "Finding", "audit"]

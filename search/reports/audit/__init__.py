"""What should a site's owner fix?"""

from onefold.search.reports.audit.findings import Finding
from onefold.search.reports.audit.kinds import KINDS

__all__ = ["KINDS", "Finding"]

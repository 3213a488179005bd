"""The limits that stand in for the kernel's outside Linux."""

import subprocess
import sys

import pytest

from onefold.system import cause_of_death

SCRIPT = """
from onefold.system import JobLimits

limits, kept = JobLimits(0.5, 2**26, by_kernel=False), b"x" * 2**27
with limits.applied():
    {}
"""


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ("import time; more = b'x' * 2**27; time.sleep(30)", "memory"),
        ("10**10**9", "time"),
        ("pass", "other"),
    ],
)
def test_a_job_past_a_limit_ends_its_process_with_the_cause(job, cause):
    status = subprocess.run([sys.executable, "-c", SCRIPT.format(job)], timeout=120).returncode
    assert (cause_of_death(status), status == 0) == (cause, cause == "other")

"""How many `java` pages a second the coordinator can take when a Dask cluster does the reading.

The cluster runs on this machine and shares its cores, so the figure is one of CPU time: pages for each
second that the coordinator itself computes. Run `realweb up` first.
"""

import tempfile
from pathlib import Path

from distributed import LocalCluster

from benchmarks.measuring import REAL_SITES, crawl

ELSEWHERE = ("content", "index_writer")


def main() -> None:
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, tempfile.TemporaryDirectory() as name:
        run, summary = crawl(Path(name), REAL_SITES["java"], "--cluster", cluster.scheduler_address)
    pages = summary["new"]
    stages = {stage: cpu for stage, cpu in summary["cpu"].items() if stage not in ELSEWHERE}
    listed = ", ".join(f"{stage} {1000 * cpu / pages:.2f}" for stage, cpu in stages.items())
    print(f"{pages} pages in {run.seconds:.0f} s. The coordinator's CPU ms a page: {listed}")
    print(f"It can take {pages / sum(stages.values()):.0f} pages a CPU second.")
    print(f"The index's own process takes {1000 * summary['cpu']['index_writer'] / pages:.2f} ms a page.")


if __name__ == "__main__":
    main()

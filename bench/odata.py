"""An initial load from the stand-in for SAP Analytics Cloud, beside only downloading its pages."""

import http.client
import re
import statistics
from collections.abc import Callable
from pathlib import Path

from bench.measure import Job, median, print_head, print_row, require_equal, timed
from tools.odata.sac import Sac, planning_model
from tools.odata.server import Reply, Request


def download(service: Sac) -> None:
    """Follows the links and looks at nothing else."""
    connection = http.client.HTTPConnection(service.origin.removeprefix("http://"))
    link: str | None = f"{service.url}/FactData?pagesize=10000"
    while link:
        headers = {"Prefer": "odata.track-changes, odata.maxpagesize=10000"}
        connection.request("GET", link.removeprefix(service.origin), headers=headers)
        found = re.search(rb'nextLink": "(.*?)"', connection.getresponse().read()[-300:])
        link = found[1].decode() if found else None


def run(directory: Path, rows: int, repeats: int) -> None:
    service = Sac(*planning_model(rows))
    service.oauth = None
    rendered: dict[str, Reply] = {}

    def from_memory(request: Request, answer: Callable[[], Reply]) -> Reply:
        name = f"{request.path}?{request.options}"
        return rendered.get(name) or rendered.setdefault(name, answer())

    print_head(
        f"OData: an initial load of {rows:,} facts", "The server", "anydelta", "Memory", "Download", "Ours ÷ download"
    )
    with service.running():
        for label in ("renders each page", "sends ready pages from memory"):
            download(service)
            runs, downloads = [], []
            for _ in range(repeats):
                job = Job(directory)
                source = 'source = { connection = "sac", entity = "FactData" }\ndelta = { method = "odata" }'
                job.configure(f'[connections.sac]\nurl = "{service.url}"\n[feeds.f]\n{source}\n')
                runs.append(job.run("run"))
                downloads.append(timed(lambda: download(service)))
            ours, theirs = median(runs), statistics.median(downloads)
            require_equal("facts", ours.report()["inserted"], rows)
            print_row(
                label,
                f"{ours.seconds:.2f} s",
                f"{ours.megabytes:.0f} MB",
                f"{theirs:.2f} s",
                f"{ours.seconds / theirs:.2f}",
            )
            service.intercept = from_memory

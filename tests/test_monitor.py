"""The monitor's page, in headless Chromium."""

import subprocess

from tests.project import ROOT

HOSTILE = "<img src=x onerror=alert(1)> #?/&%"


def test_an_operator_s_morning_by_keyboard(project):
    sources = {"stock": "stock.csv", "large": "large.csv", HOSTILE: "in.csv"} | {
        f"feed{n}": "in.csv" for n in range(197)
    }
    feeds = "".join(f'[feeds."{name}"]\nsource = {{ file = "{file}" }}\n' for name, file in sources.items())
    project.configure(f'[defaults]\nkey = ["id"]\n{feeds}[targets.files]\nfeed = "stock"\ndirectory = "out"')
    project.write("in.csv", "id,v\n1,old\n")
    project.write("large.csv", "id\n" + "".join(f"{n}\n" for n in range(1_000_000)))
    for count, status in ((100, 0), (40, 4)):
        project.write("stock.csv", "id\n" + "".join(f"{n}\n" for n in range(count)))
        project.cli("run", *(["stock", HOSTILE] if status else ["--jobs", 4]), status=status)
        project.write("in.csv", f"id,v\n1,{HOSTILE}\n")
    with project.serve() as server:
        subprocess.run(["node", ROOT / "tests/clients/monitor.js", server.url, HOSTILE], check=True)
        assert [event["action"] for event in server.events("action")] == ["approve", "run", "resend", "rollback"]
    assert len(project.image("stock")) == 100

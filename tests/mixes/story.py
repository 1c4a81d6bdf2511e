"""Feeds of every method read one source, beside a `snapshot`. Whatever is done to them all, they must end up alike."""

import json
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing

from tests.mixes.settings import Mix
from tests.mixes.tables import LONG

ANY_DELETES = "--allow-mass-delete"


def tell(words):
    """pytest shows the story of a seed that fails."""
    print(str(words).replace(LONG[0], "LONG0").replace(LONG[1], "LONG1"))


class Story:
    def __init__(self, project, table, dice):
        self.project, self.table, self.dice = project, table, dice
        self.feeds = ["snapshot", *table.methods]
        self.mix = Mix(dice, table)
        #: For each run after which all feeds were alike, their requests.
        self.moments = []
        self.has_same_past = True

    def play(self, steps):
        self.table.fill()
        self.configure()
        for _ in range(steps):
            self.run_and_judge()
            for _ in range(self.dice.choice([0, 0, 1, 2])):
                self.table.edit()
                self.dice.choice(self.happenings())()
            self.table.edit()
            self.table.edit()
        if self.run_and_judge():
            self.judge_by_a_new_store()

    def happenings(self):
        usual = [self.stage, self.stage, self.repair, self.write_during_a_run, self.write_during_a_run, self.kill_a_run]
        return usual + [self.discard, self.roll_back, self.erase, self.edit_settings, self.alter, self.clean_up]

    def call(self, *args):
        """Returns the reports. A feed may be red, but the program must neither crash nor doubt itself."""
        process = self.project.start(*args, "--json")
        return self.outcome_of(process, args)

    def outcome_of(self, process, args):
        try:
            out, err = (stream.decode() for stream in process.communicate(timeout=120))
        finally:
            process.kill()
        tell(f"$ anydelta {' '.join(map(str, args))}\n{err}")
        assert process.returncode >= 0 and "internal" not in out + err
        return [json.loads(line) for line in out.splitlines()]

    def configure(self):
        toml = self.table.stanza + '[connections.out]\nurl = "sqlite:out.db"\n'
        for feed in self.feeds:
            toml += self.mix.stanza(feed)
            toml += f'[targets.{feed}_copy]\nfeed = "{feed}"\nconnection = "out"\ntable = "{feed}"\n'
        self.project.configure(toml)
        tell(f"settings: {self.mix.settings}, renamed: {self.mix.renamed}")
        if "change_table" in self.feeds and self.mix.suits("change_table"):
            self.call("trigger", "install", "change_table")

    def copy_of(self, feed, without=()):
        """A column that one feed has never met is empty in the others, and a type that was once wider stays so."""
        with closing(sqlite3.connect(self.project.dir / "out.db")) as out:
            cursor = out.execute(f'select *, cast(n as real) as n from "{feed}"')
            names = [column[0].removesuffix("2") for column in cursor.description]
            rows = [dict(zip(names, row, strict=True)) for row in cursor]
        return Counter(frozenset((n, v) for n, v in row.items() if v is not None and n not in without) for row in rows)

    def run_and_judge(self):
        reports = {report["feed"]: report for report in self.call("run", ANY_DELETES)}
        assert set(reports) == set(self.feeds)
        for feed, report in reports.items():
            tell(f"{feed}: {report['status']} {report['kind']} {report['reason']} {report['error'] or ''}")
        if error := reports["snapshot"]["error"]:
            assert "twice" in error or "duplicate" in error, error
            assert [feed for feed in self.feeds if reports[feed]["status"] == "green"] == []
            self.has_same_past = False
            self.mix.settings["on_duplicate"] = self.dice.choice(["first", "last"])
            self.configure()
            return False
        assert [report["error"] for report in reports.values() if report["error"]] == []
        stopped = [target for report in reports.values() for target in report["targets"] if target["error"]]
        if stopped:
            assert all("resend" in target["error"] for target in stopped), stopped
            self.project.cli("resend", *(target["target"] for target in stopped))
        # An ignored column keeps the value that came with the last change that the feed happened to see.
        unjudged = () if self.has_same_past else self.mix.named("ignore")
        expected = self.copy_of("snapshot", unjudged)
        for feed in self.table.methods:
            self.require_alike(feed, self.copy_of(feed, unjudged), expected)
        self.moments.append({feed: report["request"] for feed, report in reports.items()})
        return True

    @staticmethod
    def require_alike(feed, rows, expected):
        for word, extra in (("has", rows - expected), ("lacks", expected - rows)):
            for row in extra.elements():
                tell(f"{feed} {word} {sorted(row)}")
        is_alike = rows == expected
        assert is_alike, feed

    def judge_by_a_new_store(self):
        """The snapshot has lived through the story too, so a first load judges it in turn."""
        self.project.cli("verify")
        aged = self.copy_of("snapshot", self.mix.named("ignore"))
        shutil.rmtree(self.project.dir / ".anydelta")
        (self.project.dir / "out.db").unlink()
        self.project.cli("run", "snapshot")
        self.require_alike("snapshot", aged, self.copy_of("snapshot", self.mix.named("ignore")))

    def stage(self):
        self.call("run", "--no-activate")

    def discard(self):
        self.stage()
        for feed in self.feeds:
            self.call("activate", feed, "--discard")

    def repair(self):
        self.call("run", "--where", self.dice.choice(["n = 1", "u > 5", "a = 'x'"]), ANY_DELETES)

    def roll_back(self):
        self.has_same_past = False
        for feed, request in self.dice.choice(self.moments or [{}]).items():
            self.call("rollback", feed, "--to", request)

    def erase(self):
        keys = ["--key", f"u={self.dice.randrange(12)}"] if self.mix.key == ["u"] else ["--all-keys"]
        for feed in self.feeds:
            self.call("erase", feed, *keys)

    def clean_up(self):
        self.call("cleanup")

    def edit_settings(self):
        self.mix.edit()
        self.configure()

    def alter(self):
        self.mix.renamed = self.table.alter()
        self.configure()

    def write_during_a_run(self):
        self.has_same_past = False
        process = self.project.start("run", ANY_DELETES, "--json", "--jobs", self.dice.choice([1, 4]))
        for _ in range(12):
            time.sleep(self.dice.random() * 0.03)
            self.table.edit()
        self.outcome_of(process, ["run"])

    def kill_a_run(self):
        self.has_same_past = False
        with self.project.start("run", ANY_DELETES, "--jobs", 4) as process:
            time.sleep(self.dice.random() * 0.25)
            process.kill()
        tell("a run is killed")

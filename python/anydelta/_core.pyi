from anydelta.calls import Progress
from anydelta.results import Counts, Explanation, FeedStatus, Outcome

class Control:
    def __init__(self, threads: int, memory: int, progress: Progress | None, /) -> None: ...
    def stop(self) -> None: ...

class SideOptions:
    def __init__(self, types: dict[str, str], file_options: dict[str, str], /) -> None: ...

class DiffOptions:
    key: list[str]
    columns: list[str]
    exclude: list[str]
    ignore: list[str]
    measures: list[str]
    types: dict[str, str]
    where: str
    on_duplicate: str
    file_options: dict[str, str]
    old_side: SideOptions
    new_side: SideOptions
    ignore_case: list[str]
    ignore_blanks: list[str]

class RunOptions:
    dry_run: bool
    full: bool
    where: str
    allow_mass_delete: bool
    deliver: bool
    jobs: int

class Rows:
    def stream(self, control: Control, /) -> object: ...
    def write(
        self,
        descriptor: int,
        format: str,
        for_spreadsheet: bool,
        title: str,
        notes: list[str],
        control: Control,
        /,
    ) -> None: ...

class Changes:
    def counts(self) -> Counts: ...
    def notes(self) -> list[str]: ...
    def rows(self, shape: str, /) -> Rows: ...
    def advice(self, control: Control, /) -> list[str]: ...
    def explain(self, control: Control, /) -> Explanation: ...

class Project:
    def __init__(self, path: str, /) -> None: ...
    def run(self, feeds: list[str], options: RunOptions, control: Control, /) -> list[Outcome]: ...
    def status(self) -> list[FeedStatus]: ...
    def changes(self, feed: str, request: int | None, /) -> Changes: ...
    def changes_since(self, feed: str, request: int, /) -> Changes: ...
    def show(self, feed: str, request: int | None, /) -> Rows: ...

def diff(old: object, new: object, options: DiffOptions, control: Control, /) -> Changes: ...

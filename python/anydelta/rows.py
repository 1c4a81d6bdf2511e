"""Results that hold rows. They lie on disk, and are read anew for each use."""

import os
import uuid
from pathlib import Path
from typing import Literal, get_args

from anydelta import _core
from anydelta.calls import interruptible
from anydelta.errors import UsageError
from anydelta.results import Counts, Explanation

Format = Literal["csv", "tsv", "jsonl", "parquet", "html", "xlsx"]


class Rows:
    """Pass it to `polars.DataFrame`, `pyarrow.table` or `pandas.DataFrame.from_arrow`, or name it in DuckDB's SQL."""

    def __init__(self, rows: _core.Rows) -> None:
        self._rows = rows

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return interruptible(self._rows.stream)

    def write(
        self,
        path: str | os.PathLike[str],
        *,
        format: Format | None = None,
        title: str = "",
        for_spreadsheet: bool = False,
    ) -> None:
        """Writes a local file, whole or not at all. Its ending gives the format.

        `title` heads a page or a workbook. With `for_spreadsheet`, no cell of a CSV file can become a formula.
        """
        target = Path(path).resolve()
        chosen = format or Path(path).suffix[1:].lower()
        if chosen not in get_args(Format):
            raise UsageError(f"{path} has no known format. Set `format`, or end the name in one of {get_args(Format)}")
        notes = self._report_notes() if chosen in ("html", "xlsx") else []
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("wb") as file:
                interruptible(lambda c: self._rows.write(file.fileno(), chosen, for_spreadsheet, title, notes, c))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def _report_notes(self) -> list[str]:
        return []


class Changes(Rows):
    """One row for each change, with I, U or D in the column `_op`. An update has its new values."""

    def __init__(self, changes: _core.Changes) -> None:
        super().__init__(changes.rows("rows"))
        self._changes = changes
        self.counts: Counts = changes.counts()
        self.notes: list[str] = changes.notes()
        """What else was found, such as a column that only one side has."""

    def __len__(self) -> int:
        return self.counts.inserted + self.counts.updated + self.counts.deleted

    def __repr__(self) -> str:
        counts = self.counts
        return f"<Changes: {counts.inserted:,} inserted, {counts.updated:,} updated, {counts.deleted:,} deleted>"

    def rows(self, shape: str) -> Rows:
        """The same changes in another shape, such as "flags", which has the old values too."""
        return Rows(self._changes.rows(shape))

    def explain(self) -> Explanation:
        """Which columns changed, how totals moved, and whether many rows differ only in spelling."""
        return interruptible(self._changes.explain)

    def _report_notes(self) -> list[str]:
        return interruptible(self._changes.advice)

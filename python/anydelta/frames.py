"""Data in memory as an Arrow stream, without the habits of pandas and Polars that would pass for values."""

import datetime
import json
import sys
from collections.abc import Callable
from typing import Any

from anydelta.errors import SourceError

type IsWanted = Callable[[str], bool]


def open_stream(source: Any, side: str, is_wanted: IsWanted) -> object:
    """A capsule. Columns that are not wanted keep their names and lose their values, which Arrow may not take."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(source, pandas.DataFrame):
        return _pandas_stream(pandas, source, side, is_wanted)
    if polars and isinstance(source, polars.DataFrame):
        source = source.with_columns(**{name: polars.lit(None) for name in source.columns if not is_wanted(name)})
        for name, dtype in source.schema.items():
            if dtype == polars.Object:
                raise SourceError(f"the column {name!r} of `{side}` holds Python objects. Convert it, or `exclude` it")
    if (duckdb := sys.modules.get("duckdb")) and isinstance(source, duckdb.DuckDBPyRelation):
        # After a fetch, the relation itself would give only the rest of its rows.
        source = source.select("*")
    if not hasattr(source, "__arrow_c_stream__"):
        step = "Call its collect() first" if hasattr(source, "collect") else "Give a path, a URL or a data frame"
        raise TypeError(f"`{side}` is a {type(source).__name__}, which has no rows to read as an Arrow stream. {step}")
    return source.__arrow_c_stream__()


def _pandas_stream(pandas: Any, frame: Any, side: str, is_wanted: IsWanted) -> object:
    # pandas exports an index as a column or not, depending on how the frame was filtered. A name decides here.
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    for place, (name, column) in enumerate(list(frame.items())):
        # pandas calls a column with no values a float, and the other side would have to take that type.
        if not is_wanted(str(name)) or (column.dtype.kind == "f" and column.isna().all()):
            frame.isetitem(place, pandas.Series(None, index=frame.index, dtype=object))
        elif isinstance(getattr(column.dtype, "categories", column).dtype, pandas.PeriodDtype):
            frame.isetitem(place, column.map(str, na_action="ignore"))
        elif column.dtype == object and pandas.api.types.infer_dtype(column) in ("mixed", "date", "datetime", "time"):
            frame.isetitem(place, _whole_objects(column, f"the column {name!r} of `{side}`"))
    try:
        return frame.__arrow_c_stream__()
    except (ValueError, TypeError, NotImplementedError, OverflowError) as error:
        cause = "; ".join(map(str, error.args))
        raise SourceError(f"`{side}` cannot be read: {cause}. Give each column one type, or `exclude` it") from error


def _whole_objects(column: Any, place: str) -> Any:
    """Arrow gives a column of objects one type, and cuts or fills each value to fit it."""
    values = column.dropna()
    if all(isinstance(value, dict) for value in values) and len({frozenset(value) for value in values}) > 1:
        spell = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True, default=str).encode
        return column.map(spell, na_action="ignore")
    if any(isinstance(value, datetime.time) and value.tzinfo for value in values):
        raise SourceError(f"{place} holds times with a zone, which would be lost. Convert it, or `exclude` it")
    dates = (value for value in values if isinstance(value, datetime.date))
    if len({(isinstance(value, datetime.datetime), not getattr(value, "tzinfo", None)) for value in dates}) > 1:
        raise SourceError(f"{place} mixes dates, and timestamps with and without a zone. Give it one type")
    # As objects, timestamps would lose their nanoseconds.
    return column.infer_objects()

"""The Polars peer: prints the seconds that the join took with day 1 already in memory."""

import sys
import time

import polars as pl

KEY = ["MANDT", "CUOBJ"]

old = pl.read_parquet("day1.parquet")
begun = time.perf_counter()
name = sys.argv[1]
new = pl.scan_csv(name, infer_schema=False) if name.endswith(".csv") else pl.scan_parquet(name)
differs = pl.any_horizontal(pl.col(c).ne_missing(pl.col(f"{c}_right")) for c in old.columns if c not in KEY)
new.join(old.lazy(), on=KEY, how="full").filter(differs).sink_parquet("polars.parquet")
print(time.perf_counter() - begun)

"""Time pandas on one case of tables.go, with categories for factors and no needless sorting."""

import json
import resource
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped, unused-ignore]
from timing import seconds  # type: ignore[import-not-found, unused-ignore]

question = json.loads(Path(sys.argv[1]).read_text())


def read(path: str, **dtypes: Any) -> pd.DataFrame:
    return pd.read_csv(path, engine=question["Engine"], dtype=dtypes or None)


def prepare() -> Callable[[], pd.DataFrame]:
    verb, keys = question["Verb"], question["Keys"]
    if verb == "read":
        return lambda: read(question["Path"])
    rows = read(question["Path"], observer="category", surface="category")
    if verb.endswith("join"):
        lookup = read(question["Lookup"], **{key: rows[key].dtype for key in keys})
        if verb == "join":
            return lambda: rows.merge(lookup, on=keys)
        return lambda: rows.merge(lookup, on=keys, how="left")
    summaries = ["median"] if verb == "median" else ["mean", "std", "count"]
    return lambda: rows.groupby(keys, sort=False)["rt"].agg(summaries).reset_index()


def weighted_sum(column: Any) -> float:
    if not pd.api.types.is_numeric_dtype(column):
        column = column.str.len()
    weights = np.arange(len(column)) % 7 + 1
    return float(np.nansum(column.to_numpy(float) * weights))


do = prepare()
result = do()
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
answer = {
    "Bytes": peak if sys.platform == "darwin" else 1024 * peak,
    "Rows": len(result),
    "Sums": {name: weighted_sum(result[name]) for name in result.columns},
}
del result
Path(sys.argv[2]).write_text(json.dumps(answer | {"Seconds": seconds(do)}))

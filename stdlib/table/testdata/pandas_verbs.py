"""Write seeded tables with ties and gaps, and what pandas makes of them, to pandas_verbs.json.

Run it in this folder: python pandas_verbs.py [ROWS...]
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped, unused-ignore]

KEYS = ["who", "level"]


def draw(rng: np.random.Generator, rows: int, value: str) -> pd.DataFrame:
    levels = 2 + int(rng.integers(rows // 6 + 1))
    frame = pd.DataFrame(
        {
            "who": [f"s{i}" for i in rng.integers(8, 12, rows)],
            "level": rng.integers(-1, levels, rows) * [1.0, 0.5][rows % 2],
            value: rng.normal(size=rows).round(1),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1)


def joins(a: pd.DataFrame, b: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Pandas matches missing keys with each other, so they are set aside first."""
    complete = b.dropna(subset=KEYS)
    numbered = a.assign(i=range(len(a))).merge(
        complete.assign(j=complete.index), on=KEYS, how="left"
    )
    pairs = numbered.sort_values(["i", "j"])
    left = pairs.drop(columns=["i", "j"])
    return {
        "join": left[pairs.j.notna()],
        "left": left,
        "outer": pd.concat([left, b[~b.index.isin(pairs.j)]]),
        "semi": a[a.index.isin(pairs.i[pairs.j.notna()])],
        "anti": a[a.index.isin(pairs.i[pairs.j.isna()])],
    }


def results(a: pd.DataFrame, b: pd.DataFrame) -> dict[str, pd.DataFrame]:
    cells = a.groupby(KEYS, sort=False, dropna=False).x
    within = a.groupby("who", sort=False, dropna=False).x
    simple = "size count nunique first last mean median min max std sem var"
    summaries = cells.agg(simple.split()).assign(
        sum=cells.sum(min_count=1), quantile=cells.quantile(0.3)
    )
    windows = {
        "row": within.cumcount(),
        "lag": within.shift(),
        "lead": within.shift(-2),
        "down": within.ffill(),
        "up": within.bfill(),
        "sum": within.cumsum(),
        "high": within.cummax(),
        "rank": within.rank(),
        "z": (a.x - within.transform("mean")) / within.transform("std"),
        "bin": pd.cut(a.x, [-1, 0, 0.55], right=False).astype("str"),
    }
    windows["bin"] = windows["bin"].str.replace(".0", "").where(a.x.between(-1, 0.55))
    means = a.dropna().groupby(["level", "who"], sort=False).x.mean().reset_index()
    wide = means.pivot(index="level", columns="who", values="x")
    long = a.melt("who", ignore_index=False).sort_index(kind="stable")
    described = a[["level", "x"]].describe().T
    return joins(a, b) | {
        "summarise": summaries.reset_index(),
        "windows": pd.DataFrame(windows),
        "sort": a.sort_values(KEYS, ascending=[False, True], kind="stable"),
        "filter": a[(a.x > 0) | (a.who < "s8")],
        "distinct": a[KEYS].drop_duplicates(),
        "last": a.loc[within.tail(1).index].sort_values("who"),
        "wider": wide.loc[means.level.unique(), means.who.unique()].reset_index(),
        "longer": long,
        "fill": a.fillna({"x": 9, "who": "?"}),
        "describe": described,
    }


def by_column(frame: pd.DataFrame) -> Any:
    return json.loads(frame.T.to_json(orient="values", double_precision=11))


lines = []
for seed, rows in enumerate([int(word) for word in sys.argv[1:]] or [24, 37]):
    rng = np.random.default_rng(seed)
    a, b = draw(rng, rows, "x"), draw(rng, rows, "y")
    frames = {"a": a, "b": b} | results(a, b)
    tables = {
        name: by_column(frame.reset_index(drop=True)) for name, frame in frames.items()
    }
    lines.append(json.dumps(tables, separators=(",", ":")))
Path("pandas_verbs.json").write_text("[" + ",\n".join(lines) + "]\n")

"""Time pingouin on the cases of stats.go, with the tables in memory."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pingouin as pg
from timing import seconds

pg.options["round"] = None

ANOVAS: dict[str, Callable[[Any], Any]] = {
    "one-way ANOVA": lambda d: pg.anova(d, "y", "group"),
    "Welch ANOVA": lambda d: pg.welch_anova(d, "y", "group"),
    "two-way ANOVA": lambda d: pg.anova(d, "y", ["group", "level"]),
    "three-way ANOVA": lambda d: pg.anova(d, "y", ["group", "level", "light"]),
    "repeated ANOVA": lambda d: pg.rm_anova(d, "y", "level", "subject", True),
    "repeated ANOVA of trials": lambda d: pg.rm_anova(d, "y", "level", "subject", True),
    "two-way repeated ANOVA": lambda d: pg.rm_anova(
        d, "y", ["level", "light"], "subject", True
    ),
    "mixed ANOVA": lambda d: pg.mixed_anova(d, "y", "level", "subject", "group", True),
}
# SciPy computes each of these for all resamples at once.
STATISTICS = {"mean": "mean", "sd": "std", "median": np.median, "cor": "pearson"}


def answer(case: str, path: str) -> dict[str, Any]:
    labels = dict.fromkeys(["group", "level", "light"], "category")
    data = pd.read_csv(path, dtype=labels)
    if case in ANOVAS:
        do = partial(ANOVAS[case], data)
        return {"seconds": seconds(do), "values": do()["F"].dropna().tolist()}
    name = case.removeprefix("bootstrap ").partition("(")[0]
    do = partial(
        pg.compute_bootci,
        data.y.to_numpy(),
        data.x.to_numpy() if name == "cor" else None,
        func=STATISTICS[name],
        method=case.rpartition(" ")[2],
        paired=name == "cor",
        n_boot=10_000,
        decimals=12,
        seed=1,
    )
    return {"seconds": seconds(do), "values": do().tolist()}


def main() -> None:
    questions = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    answers = [answer(**question) for question in questions]
    Path(sys.argv[2]).write_text(json.dumps(answers), encoding="utf-8")


if __name__ == "__main__":
    main()

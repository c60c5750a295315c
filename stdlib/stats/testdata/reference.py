"""Write the seeded designs in designs.csv, and what SciPy and pingouin make of them in reference.csv.

Run it in this folder: python reference.py
"""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped, unused-ignore]
import pingouin as pg  # type: ignore[import-untyped, unused-ignore]
from numpy.typing import NDArray
from scipy import (  # type: ignore[import-untyped, unused-ignore]
    optimize,
    special,
    stats,
)

Floats = NDArray[np.float64]
Result = tuple[str, dict[str, Any]]

DESIGNS = 6
pg.options["round"] = None


def design(seed: int) -> pd.DataFrame:
    """Subjects in conditions: shuffled, rescaled, with ties and with missing cells."""
    rng = np.random.default_rng(seed)
    subjects, levels = int(rng.integers(9, 16)), int(rng.integers(3, 6))
    subject = np.repeat(np.arange(subjects), levels)
    level = np.tile(np.arange(levels), subjects)
    y = rng.normal(size=subjects)[subject] + 0.4 * seed * level
    y += rng.normal(size=y.size) * (1 + level / 2)
    y = np.round(y, 0 if seed == 1 else 3) * [1, 1, 1e-6, 1e6, 1, 1][seed]
    y[rng.choice(y.size, seed % 3 * 2, replace=False)] = np.nan
    x = np.round(rng.uniform(0, 10, y.size), 3)
    noise = rng.normal(scale=0.1, size=y.size)
    return pd.DataFrame(
        {
            "design": seed,
            "subject": subject,
            "level": level,
            "x": x,
            "y": y,
            "sigmoid": np.round(logistic(x, 1, (-1) ** seed * 3, 1.5, 4) + noise, 4),
            "decay": np.round(decay(x, 5, 2 + seed) + noise, 4),
        }
    ).sample(frac=1, random_state=seed)


def logistic(
    x: Floats, base: float, rise: float, steepness: float, midpoint: float
) -> Floats:
    return np.asarray(base + rise * special.expit(steepness * (x - midpoint)))


def decay(x: Floats, a: float, tau: float) -> Floats:
    return a * np.exp(-x / tau)


def t_test(result: Any, mu: float = 0) -> dict[str, Any]:
    low, high = result.confidence_interval()
    return {
        "t": result.statistic,
        "df": result.df,
        "p": result.pvalue,
        "low": low - mu,
        "high": high - mu,
    }


def comparisons(data: pd.DataFrame) -> Iterator[Result]:
    y = data.y.dropna()
    yield "one sample", t_test(stats.ttest_1samp(y, 0.5), 0.5)
    yield "one sample", {"d": pg.compute_effsize(y, [0.5])}

    wide = data.pivot(index="subject", columns="level", values="y")
    pairs = wide[[0, 1]].dropna()
    yield "paired", t_test(stats.ttest_rel(pairs[0], pairs[1]))
    yield "paired", {"d": pg.compute_effsize(pairs[0], pairs[1], paired=True)}

    a, b = data.y[data.subject < 3].dropna(), data.y[data.subject >= 3].dropna()
    yield "welch", t_test(stats.ttest_ind(a, b, equal_var=False))
    yield "student", t_test(stats.ttest_ind(a, b))
    yield "student", {"d": pg.compute_effsize(a, b)}

    for size, name in [("np2", "eta2_partial"), ("ng2", "eta2_general")]:
        anova = pg.rm_anova(data, "y", "level", "subject", effsize=size).iloc[0]
        yield "anova", {name: anova[size]}
    yield "anova", {"F": anova.F, "df1": anova.ddof1, "df2": anova.ddof2}
    yield "anova", {"p": anova.p_unc}


def relations(data: pd.DataFrame) -> Iterator[Result]:
    both = data.dropna()
    pearson = stats.pearsonr(both.x, both.y)
    low, high = pearson.confidence_interval(0.9)
    yield "pearson", {"r": pearson.statistic, "p": pearson.pvalue}
    yield "pearson", {"low": low, "high": high}

    line = stats.linregress(both.x, both.y)
    yield "line", {"slope": line.slope, "intercept": line.intercept}
    yield "line", {"r2": line.rvalue**2}

    tight = {"ftol": 1e-14, "xtol": 1e-14}
    best, _ = optimize.curve_fit(decay, data.x, data.decay, [1, 1], **tight)
    yield "curve", dict(zip(["a", "tau"], best, strict=True))
    rise = 3 * np.sign(data.x.corr(data.sigmoid))
    best, _ = optimize.curve_fit(
        logistic, data.x, data.sigmoid, [1, rise, 1, 4], **tight
    )
    names = ["base", "rise", "steepness", "midpoint"]
    yield "logistic", dict(zip(names, best, strict=True))


def intervals(data: pd.DataFrame) -> Iterator[Result]:
    boot = stats.bootstrap(
        (data.decay,), np.mean, n_resamples=200_000, method="percentile", rng=1
    )
    low, high = boot.confidence_interval
    yield "bootstrap", {"low": low, "high": high, "se": boot.standard_error}


def main() -> None:
    designs = [design(seed) for seed in range(DESIGNS)]
    pd.concat(designs).to_csv("designs.csv", index=False)
    with Path("reference.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["design", "analysis", "statistic", "value"])
        for seed, data in enumerate(designs):
            for name, values in [
                *comparisons(data),
                *relations(data),
                *intervals(data),
            ]:
                writer.writerows([seed, name, k, float(v)] for k, v in values.items())


if __name__ == "__main__":
    main()

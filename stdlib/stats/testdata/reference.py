"""Write seeded designs to designs.csv, and the peers' results to reference.jsonl.

Run it in this folder: python reference.py [NUMBER OF DESIGNS]
The results are for those designs and for the tables that pingouin ships.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from peers import PEERS, Table, decay, sigmoid

SHARED = Path("../../../../shared/data/statistics")
Case = tuple[str, ...]  # the name of an analysis, then its arguments


def design(seed: int) -> Table:
    """Unequal groups in conditions: shuffled, rescaled, with ties, gaps and repeats."""
    rng = np.random.default_rng(seed)
    n, k = int(rng.integers(15, 24)), int(rng.integers(3, 5))
    subjects = pd.DataFrame({"subject": range(n)})
    cells = np.concatenate([np.arange(12) % 6, rng.integers(0, 6, n - 12)])
    subjects["group"] = [f"g{cell % 3}" for cell in cells]
    subjects["sex"] = ["fm"[cell % 2] for cell in cells]
    levels = pd.DataFrame({"level": range(k)})
    lights = pd.DataFrame({"light": ["dim", "sun", "lamp"][: 2 + seed % 2]})
    data = subjects.merge(levels, how="cross").merge(lights, how="cross")
    repeats = data.sample(frac=0.3 * (seed % 3 == 2), random_state=seed)
    data = pd.concat([data, repeats], ignore_index=True)
    size = len(data)
    y = rng.normal(size=n)[data.subject] + 0.5 * (seed % 4) * data.level
    y += rng.normal(size=size) * (1 + data.level / 2) + (data.group == "g1")
    y = np.round(y, [3, 0, 1, 3, 3][seed % 5]) * [1, 1, 1, 1e-9, 1e9][seed % 5]
    y[(data.subject >= 12) & (rng.random(size) < 0.03 * (seed % 2))] = np.nan
    x, noise = np.round(rng.uniform(0, 10, size), 2), rng.normal(0, 0.1, size)
    trials, chance = rng.integers(1, 9, size), sigmoid(x, 0, 1, 0.4, 4 + data.level)
    return (
        data.assign(
            design=seed,
            x=x,
            y=[float(f"{v:.6g}") for v in y],
            sigmoid=np.round(sigmoid(x, 1, (-1) ** seed * 3, 1.5, 4) + noise, 3),
            decay=np.round(decay(x, 5, 2 + seed % 5) + noise, 3),
            yes=rng.binomial(1, chance),
            hits=rng.binomial(trials, chance),
            trials=trials,
        )
        .drop(data.index[(data.subject == n - 1) & (data.level == seed % 8)])
        .sample(frac=1, random_state=seed)
    )


def between(y: str, factor: str) -> list[Case]:
    tests = ["ANOVA", "Welch ANOVA", "Kruskal-Wallis", "Welch t", "Student t"]
    return [(test, y, factor) for test in [*tests, "Mann-Whitney"]]


def factorial(y: str, factors: str) -> list[Case]:
    return [(test, y, factors) for test in ("ANOVA", "ANOVA 2", "ANOVA 3")]


def within(y: str, factor: str, subject: str) -> list[Case]:
    tests = ["repeated", "Friedman", "paired t", "Wilcoxon"]
    return [(test, y, factor, subject) for test in tests]


def mixed(*columns: str) -> list[Case]:
    return [("mixed", *columns), ("multivariate", *columns)]


def related(x: str, y: str) -> list[Case]:
    return [(test, x, y) for test in ("Pearson", "Spearman", "Kendall")]


def design_cases(seed: int) -> Iterator[tuple[str, list[Case]]]:
    """Each list comes with a condition that pandas and sheen read alike."""
    yield (
        "",
        [
            ("one sample", "x"),
            *between("y", "group"),
            *factorial("y", "group * sex * light"),
            ("ANOVA 2", "y", "group + level"),
            ("ANOVA 3", "y", "group * sex", "x"),
            *within("y", "level", "subject"),
            ("repeated", "y", "level * light", "subject"),
            *mixed("y", "level", "group", "subject"),
            ("multivariate", "y", "level * light", "group * sex", "subject"),
            *related("x", "y"),
            ("linear", "y", "group * x + light"),
            ("cubic", "y", "x"),
            ("logit", "yes", "sex * x + level"),
            ("probit", "hits", "x + group", "trials"),
            ("curve", "decay", "x"),
            ("curve", "sigmoid", "x"),
        ],
    )

    yield "subject != level", [("ANOVA with gaps", "y", "subject * level")]
    yield "subject * 9 + level * 40 < 70", related("x", "y")
    small: list[Case] = [("permuted pairs", "y", "level", "subject")]
    yield "subject < 11", [*small, ("Wilcoxon", "y", "light", "subject")]
    small = [("permuted groups", "y", "group"), ("Mann-Whitney", "y", "group")]
    yield "subject + level * 99 < 5", small
    small = [*related("x", "y"), ("permuted", "x", "y")]
    yield f"subject + level * 99 < {4 - 2 * (seed % 2)}", small
    statistics = [("mean", "decay"), ("sd", "decay"), ("cor", "x", "decay")]
    if seed < 3:
        yield (
            "level == 1",
            [(m, *s) for m in ("percentile", "BCa") for s in statistics],
        )


SHIPPED: dict[str, list[Case]] = {
    "ancova": [
        ("ANOVA 2", "Scores", "Method", "Income BMI"),
        ("linear", "Scores", "Method * Income + BMI"),
    ],
    "anova": [
        *between("Pain threshold", "Hair color"),
        ("permuted groups", "Pain threshold", "Hair color"),
    ],
    "anova2": factorial("Yield", "Blend * Crop"),
    "anova3_unbalanced": factorial("Cholesterol", "Sex * Risk * Drug"),
    "chi2_independence": [
        ("logit", "target", "age + sex * thalach + chol"),
        ("probit", "target", "age + oldpeak"),
        *related("age", "cp"),
    ],
    "chi2_mcnemar": related("treatment_X", "treatment_Y"),
    "circular": [
        *related("N1Spikes", "N2Spikes"),
        ("permuted", "N1Spikes", "N3Spikes"),
        ("cubic", "N1Spikes", "Orientation"),
    ],
    "cochran": within("Energetic", "Time", "Subject"),
    "cronbach_alpha": within("Scores", "Items", "Subj")[:2],
    "icc": [
        *within("Scores", "Judge", "Wine"),
        ("permuted pairs", "Scores", "Judge", "Wine"),
    ],
    "mediation": [("linear", "Y", "X * M + W1"), ("logit", "Ybin", "X + M")],
    "mixed_anova": [
        *mixed("Scores", "Time", "Group", "Subject"),
        *within("Scores", "Time", "Subject"),
    ],
    "multivariate": between("Fever", "Condition"),
    "pairwise_corr": [*related("Neuroticism", "Openness"), ("one sample", "Openness")],
    "pairwise_tests": [
        *mixed("Scores", "Drug", "Gender", "Subject"),
        *within("Scores", "Drug", "Subject"),
    ],
    "partial_corr": [
        *related("x", "y"),
        ("linear", "y", "x + cv1 + cv2 + cv3"),
        ("BCa", "cor", "x", "y"),
    ],
    "penguins": [
        *between("body_mass_g", "species"),
        *between("bill_depth_mm", "sex"),
        *factorial("body_mass_g", "species * sex"),
        ("linear", "body_mass_g", "species * flipper_length_mm + sex"),
    ],
    "rm_anova": [
        *within("DesireToKill", "Disgustingness", "Subject"),
        ("repeated", "DesireToKill", "Disgustingness * Frighteningness", "Subject"),
        *mixed("DesireToKill", "Frighteningness", "Gender", "Subject"),
    ],
    "rm_anova2": [
        ("repeated", "Performance", "Time * Metric", "Subject"),
        ("multivariate", "Performance", "Time * Metric", "", "Subject"),
    ],
    "rm_corr": [*related("pH", "PacO2"), ("ANOVA 2", "pH", "Subject", "PacO2")],
    "rm_missing": [
        *within("BOLD", "Session", "Subj"),
        ("repeated", "Memory", "Session * Time", "Subj"),
    ],
    "tips": [
        ("linear", "tip", "smoker * total_bill + day + size"),
        ("cubic", "tip", "total_bill"),
        ("ANOVA with gaps", "tip", "day * time"),
        *between("tip", "day"),
        ("BCa", "mean", "tip"),
        ("BCa", "median", "total_bill"),
    ],
}


def brief(value: Any) -> Any:
    return value if isinstance(value, str) else float(f"{value:.10g}")


def line(source: str, data: Table, condition: str, case: Case) -> str:
    rows = PEERS[case[0]](data.query(condition) if condition else data, *case[1:])
    columns = list(dict.fromkeys(name for row in rows for name in row))
    values = [[brief(row[c]) if c in row else None for c in columns] for row in rows]
    record = {"data": source, "where": condition, "call": case}
    record |= {"columns": columns, "rows": values}  # type: ignore[dict-item]
    return json.dumps(record, separators=(",", ":"), allow_nan=False) + "\n"


def main() -> None:
    designs = [design(seed) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 5)]
    pd.concat(designs).to_csv("designs.csv", index=False, float_format="%.6g")
    with Path("reference.jsonl").open("w", encoding="utf-8") as file:
        for seed, data in enumerate(designs):
            for condition, cases in design_cases(seed):
                file.writelines(line(str(seed), data, condition, c) for c in cases)
        for name, cases in SHIPPED.items():
            data = pd.read_csv(SHARED / f"{name}.csv")
            file.writelines(line(f"{name}.csv", data, "", case) for case in cases)


if __name__ == "__main__":
    main()

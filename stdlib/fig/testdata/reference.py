"""Write reference.json: what NumPy, SciPy and matplotlib make of some samples."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import cbook
from scipy import stats


def sample(count: int) -> Any:
    """Skewed values that distributions_test.go can make too."""
    steps = np.arange(count)
    return np.exp(np.sin(steps) + np.sin(0.37 * steps) + np.cos(1.91 * steps))


def case(count: int) -> dict[str, Any]:
    values = sample(count)
    counts, edges = np.histogram(values, "auto")
    box = cbook.boxplot_stats(values)[0]
    ends = [values.min(), values.max()]
    x = np.arange(count, dtype=float)
    line = stats.linregress(x, values)
    half = stats.t.ppf(0.975, count - 2) * line.intercept_stderr
    return {
        "Count": count,
        "Bins": len(counts),
        "FirstCounts": counts[:5].tolist(),
        "SecondEdge": edges[1],
        "Seven": np.histogram(values, 7)[0].tolist(),
        "Density": stats.gaussian_kde(values)(ends).tolist(),
        "Box": [box[key] for key in ("whislo", "q1", "med", "q3", "whishi")],
        "Interval": stats.t.interval(0.95, count - 1, values.mean(), stats.sem(values)),
        "Band": [line.intercept - half, line.intercept + half],
    }


lines = ",\n".join(json.dumps(case(count)) for count in (5, 40, 1000, 50_000))
Path(__file__).with_name("reference.json").write_text(f"[\n{lines}\n]\n")

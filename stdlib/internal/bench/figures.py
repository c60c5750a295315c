"""Time matplotlib on one case of figures.go, from arrays to a PNG file.

It is used in its quickest ways: Agg without pyplot, fixed margins in place of a layout engine,
plot rather than scatter for dots of one colour, and NumPy for the sums.
"""

import json
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from scipy import stats
from timing import seconds

question = json.loads(Path(sys.argv[1]).read_text())
count, side = question["count"], question["side"]
numbers = np.fromfile(question["data"])
x, y = numbers[: 2 * count].reshape(2, count)
group, observer = numbers[2 * count : 4 * count].astype(int).reshape(2, count)
step = np.arange(count)
images = numbers[4 * count :].astype(np.float32).reshape(-1, side, side, 3)
BLUE, PALE = "#0072b2", "#99c7e0"
BAR = {"fraction": 0.07, "pad": 0.02, "shrink": 0.67, "aspect": 24}
matplotlib.rcParams.update(
    {
        "font.size": 7,
        "axes.linewidth": 0.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "agg.path.chunksize": 10_000,
    }
)


def dots(axes: Any, across: Any, up: Any) -> None:
    crowds = [(50_000, 0.9, 0.4), (5000, 1.2, 0.35), (0, 3.8, 0.88)]
    size, alpha = next(look for least, *look in crowds if len(across) > least)
    axes.plot(across, up, "o", ms=size, mew=0, alpha=alpha, color=BLUE)


def coloured(axes: Any) -> None:
    size = 0.9 if count > 50_000 else 3.8
    shown = axes.scatter(x, y, size**2, step, lw=0, alpha=0.9)
    axes.figure.colorbar(shown, **BAR)


def line(axes: Any) -> None:
    axes.plot(step, y, color=BLUE, lw=0.6 if count > 1000 else 1.1)


def band(axes: Any) -> None:
    axes.fill_between(step, y - 0.5, y + 0.5, color=BLUE, alpha=0.2, lw=0)
    line(axes)


def bars(axes: Any) -> None:
    cell = group * 20 + observer
    means = (np.bincount(cell, y) / np.bincount(cell)).reshape(4, 20)
    errors = means.std(1, ddof=1) / math.sqrt(20)
    axes.bar(range(4), means.mean(1), 0.71, yerr=errors, color=PALE)
    places = np.arange(4)[:, None] + np.linspace(-0.23, 0.23, 20)
    axes.plot(places.ravel(), means.ravel(), "o", ms=2.1, mew=0, color=BLUE)


def histogram(axes: Any) -> None:
    axes.stairs(*np.histogram(y, 40), fill=True, color=BLUE)


def violins(axes: Any) -> None:
    samples = [y[group == i] for i in range(4)]
    parts = axes.violinplot(samples, widths=0.62, showmedians=True, showextrema=False)
    for body in parts["bodies"]:
        body.set(facecolor=PALE, edgecolor=BLUE, alpha=1, linewidth=0.6)


def boxes(axes: Any) -> None:
    axes.boxplot(
        [y[group == i] for i in range(4)],
        widths=0.55,
        patch_artist=True,
        showcaps=False,
        boxprops={"facecolor": PALE, "edgecolor": BLUE, "linewidth": 0.6},
        flierprops={"ms": 2, "mew": 0, "mfc": BLUE},
    )


def fit(axes: Any) -> None:
    dots(axes, x, y)
    result = stats.linregress(x, y)
    at = np.linspace(x.min(), x.max(), 51)
    fitted = result.intercept + result.slope * at
    error = result.stderr * np.sqrt(x.var() + (at - x.mean()) ** 2)
    half = stats.t.ppf(0.975, count - 2) * error
    axes.fill_between(at, fitted - half, fitted + half, color=BLUE, alpha=0.2, lw=0)
    axes.plot(at, fitted, color=BLUE, lw=1.1)


def heat_map(axes: Any) -> None:
    shown = axes.imshow(y.reshape(math.isqrt(count), -1), interpolation_stage="data")
    axes.figure.colorbar(shown, **BAR)


def images_as_points(axes: Any) -> None:
    axes.plot(x, y, "o", ms=1.6, mew=0, alpha=0.6, color=BLUE)
    share = min(0.18, max(0.09, 0.7 / math.sqrt(count)))
    axes.margins(0.52 * share / (1 - 1.04 * share))
    places = np.column_stack([1.27 * x / np.ptp(x), y / np.ptp(y)]) * (1 - share)
    free = np.ones(count, bool)
    for i in range(count):
        if free[i]:
            free &= np.abs(places - places[i]).max(1) >= share
            picture = OffsetImage(images[i], zoom=0.96 * share * 255 / side)
            axes.add_artist(AnnotationBbox(picture, (x[i], y[i]), frameon=False))


def image_grid(figure: Any) -> None:
    columns = count if count <= 8 else math.ceil(math.sqrt(1.5 * count))
    spaced = np.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=1)
    rows = spaced.reshape(-1, columns, side + 2, side + 2, 3).swapaxes(1, 2)
    axes = figure.add_axes((0.01, 0.01, 0.98, 0.98))
    axes.imshow(rows.reshape(-1, columns * (side + 2), 3), interpolation="nearest")
    axes.set_axis_off()


KINDS: dict[str, Callable[[Any], None]] = {
    "points": lambda axes: dots(axes, x, y),
    "coloured points": coloured,
    "line": line,
    "band": band,
    "bars": bars,
    "histogram": histogram,
    "violins": violins,
    "boxes": boxes,
    "fit": fit,
    "heat map": heat_map,
    "images as points": images_as_points,
}


def draw() -> None:
    figure = Figure((5, 4), dpi=300)
    figure.subplots_adjust(0.09, 0.095, 0.98, 0.97, 0.05, 0.12)
    if question["kind"] == "image grid":
        image_grid(figure)
    elif question["kind"] == "facets":
        for i, panel in enumerate(figure.subplots(2, 2, sharex=True, sharey=True).flat):
            dots(panel, x[group == i], y[group == i])
            panel.set_title(f"group {i}", size=7, y=1, pad=2)
    else:
        axes = figure.subplots()
        KINDS[question["kind"]](axes)
        if question["kind"] != "heat map":
            axes.set(xlabel="x", ylabel="y")
    figure.savefig(question["picture"], dpi=300)


Path(sys.argv[2]).write_text(json.dumps(seconds(draw)))
